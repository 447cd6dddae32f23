"""Faults that users have reported in other converters, and the official suite, on every target."""

import json
import re
import sys

import pytest

from tests.support import laws
from tests.support.random_schemas import drawn_tools

pytestmark = pytest.mark.shared


@pytest.fixture(scope="module")
def conformance(shared):
    """The check's own modules, whose provider rules are written apart from the compiler's."""
    sys.path.insert(0, str(shared / "conformance"))
    sys.dont_write_bytecode, usual = True, sys.dont_write_bytecode
    import measures
    import provider_rules

    sys.dont_write_bytecode = usual
    yield measures, provider_rules
    sys.path.remove(str(shared / "conformance"))


@pytest.fixture(scope="module")
def reports(shared, build):
    files = sorted((shared / "corpus/reports").glob("*.json"))
    cases = {path.stem: json.loads(path.read_bytes()) for path in files}
    tools = {
        name: {"parameters": case["tool"]["inputSchema"]}
        for name, case in cases.items()
    }
    return build({"s": {"tools": tools}}, laws.TARGETS), cases


def assert_accepted(rules, target, tool):
    ((declaration, schema),) = rules.declarations(target.name, target.tools(tool))
    assert not rules.refusals(target.name, declaration, schema), (tool, schema)


@pytest.mark.parametrize("name", laws.TARGETS)
def test_each_report_keeps_the_laws_and_every_fact(reports, conformance, name):
    (pkg, cases), (measures, rules) = reports, conformance
    target = getattr(pkg.targets, name)
    for key, case in cases.items():
        tool, schema = pkg.s.TOOLS[key], case["tool"]["inputSchema"]
        assert_accepted(rules, target, tool)
        laws.assert_sayable(tool, target, case["valid"])
        laws.assert_enforced(tool, target, schema, case["invalid"])
        facts = measures.facts(schema, laws.declaration(target, tool))
        assert not [fact for _, fact, held in facts if not held], key
        for call in case.get("valid_undeclared", ()):
            assert laws.parsed(tool, call) == call
        assert all(laws.parsed(tool, call) is None for call in case["invalid"])


@pytest.mark.parametrize("name", laws.TARGETS)
def test_references_that_fan_out_stay_small(reports, name):
    pkg, cases = reports
    sent = getattr(pkg.targets, name).tools(pkg.s.TOOLS["ref-fan-out"])
    assert len(json.dumps(sent)) < 10 * len(json.dumps(cases["ref-fan-out"]["tool"]))


def test_only_xai_loses_an_enum_with_a_slash(reports):
    pkg, _ = reports
    for name in laws.TARGETS:
        schema = laws.wire_schema(
            getattr(pkg.targets, name), pkg.s.TOOLS["enum-with-slash"]
        )
        enums = [
            field["enum"] for field in schema["properties"].values() if "enum" in field
        ]
        assert ("/" in json.dumps(enums)) is (name != "xai")


def test_the_official_suites_schemas_keep_the_laws(shared, build, conformance):
    measures, rules = conformance
    sets = measures.suite_toolsets(shared / "corpus", "*")
    cases = {f"{name}_{case['name']}": case for name, tools in sets for case in tools}
    spec = {
        "tools": {
            name: {"parameters": case["inputSchema"]} for name, case in cases.items()
        }
    }
    pkg = build({"open": spec, "shut": {"closed": True, **spec}}, laws.TARGETS)
    assert len(cases) > 300
    for name, case in cases.items():
        tool, shut = pkg.open.TOOLS[name], pkg.shut.TOOLS[name]
        declared = [
            call for call in case["valid"] if laws.parsed(shut, call) is not None
        ]
        # `closed` leaves an object open if one of its conditions speaks of other keys.
        if "dependentSchemas" in (text := json.dumps(case["inputSchema"])):
            declared = [
                c
                for c in declared
                if all(k in text for k in re.findall(r'"\w+":', json.dumps(c)))
            ]
        for target in (getattr(pkg.targets, name) for name in laws.TARGETS):
            assert_accepted(rules, target, tool)
            laws.assert_sayable(tool, target, declared)
            laws.assert_enforced(tool, target, case["inputSchema"], case["invalid"])


def test_random_schemas_meet_the_checks_provider_rules(build, conformance):
    tools = {
        name: {"parameters": schema}
        for name, (schema, _) in drawn_tools(100, 150).items()
    }
    pkg = build({"s": {"tools": tools}}, laws.TARGETS)
    for tool in pkg.s.TOOLS.values():
        for name in laws.TARGETS:
            assert_accepted(conformance[1], getattr(pkg.targets, name), tool)
