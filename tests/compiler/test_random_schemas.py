"""Seeded random schemas: `parse` agrees with jsonschema-rs, and every target keeps the laws.

TOOLBAKE_SEEDS=100-200 runs more of them.
"""

import os

import pytest

from tests.support import laws
from tests.support.random_schemas import Drawer, drawn_tools

FIRST, LAST = map(int, os.environ.get("TOOLBAKE_SEEDS", "1-3").split("-"))
SEEDS = [
    pytest.param(seed, marks=[pytest.mark.external] * (seed in (2, 3)))
    for seed in range(FIRST, LAST + 1)
]


@pytest.fixture(scope="module", params=SEEDS)
def drawn(request, build):
    tools = drawn_tools(request.param, 25)
    spec = {
        "tools": {name: {"parameters": schema} for name, (schema, _) in tools.items()}
    }
    # The build holds the first law: it fails on what a dialect's record refuses.
    package = build({"open": spec, "shut": {"closed": True, **spec}}, laws.TARGETS)
    return package, tools


def test_parse_agrees_with_jsonschema_rs(drawn):
    package, tools = drawn
    verdicts = []
    for name, (schema, calls) in tools.items():
        allowed, tool = laws.oracle(schema), package.open.TOOLS[name]
        for call in calls:
            verdicts.append(allowed.is_valid(call))
            wanted = call if verdicts[-1] else None
            got = laws.parsed(tool, call)
            assert laws.canonical(got) == laws.canonical(wanted), (schema, call)
    assert 0.15 < sum(verdicts) / len(verdicts) < 0.85


def test_every_call_without_undeclared_keys_is_sayable(drawn):
    package, tools = drawn
    for name, (schema, calls) in tools.items():
        declared = [
            c for c in calls if laws.parsed(package.shut.TOOLS[name], c) is not None
        ]
        valid = list(filter(laws.oracle(schema).is_valid, declared))
        for target in laws.TARGETS:
            on = getattr(package.targets, target)
            laws.assert_sayable(package.open.TOOLS[name], on, valid[:10])
            laws.assert_sayable(package.shut.TOOLS[name], on, declared[:10])


def test_nothing_forbidden_gets_through(drawn):
    package, tools = drawn
    drawer = Drawer(0)
    for name, (schema, calls) in tools.items():
        tool = package.open.TOOLS[name]
        for target in laws.TARGETS:
            on = getattr(package.targets, target)
            wire = laws.wire_schema(on, tool)
            written = [drawer.value(wire, wire.get("$defs", {})) for _ in range(5)]
            laws.assert_enforced(tool, on, schema, [*calls[:5], *written])
