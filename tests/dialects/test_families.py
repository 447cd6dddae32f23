"""A family of subtypes stays within 1.5 times its size on `openai`, and keeps the laws."""

import json
import re

import pytest

from tests.support import laws
from tests.support.families import api, family, holding, ref
from tests.support.projects import Project
from toolbake.backends.envelopes import tokens
from toolbake.jsonschema.keywords import walk

TARGETS = ["gemini", "xai", "bedrock", "ollama"]
BODY = holding(first=ref("Step"), rest={"type": "array", "items": ref("Step")})


def narrowed():
    """Each place says a little more than the union does, and may be null."""
    schemas = family("Step", style="named", count=4, own=3)
    for schema in schemas.values():
        for name, field in schema.get("properties", {}).items():
            if field == ref("Step"):
                more = {"allOf": [field, {"required": ["kind"]}], "nullable": True}
                schema["properties"][name] = more | {"description": f"The {name}."}
    return schemas


FAMILIES = {
    "extending": family("Step", count=3, own=3),
    "extending_widely": family("Step"),
    "inline": family("Step", style="inline", count=4),
    "narrowed": narrowed(),
    "mutual": family("Step", style="both", count=4, holds=["Step", "Test"], common=3)
    | family("Test", style="both", count=4, holds=["Step"], common=3),
    "long_descriptions": family("Step", style="both", count=10, common=4),
    "large_base": family("Step", style="both", common=20, described=False),
}
INNER = {"kind": "TextStep", "label0": "a", "conditionText": {"kind": "DateStep"}}
VALID = [{"body": {"first": INNER, "rest": [INNER, {"kind": "NumberStep"}]}}]
INVALID = [
    {"body": {"first": INNER | {"conditionText": wrong}}}
    for wrong in ({"kind": "Other"}, {"kind": "DateStep", "label0": 1}, {})
]


@pytest.fixture(
    scope="module", params=["open", pytest.param("closed", marks=pytest.mark.external)]
)
def pkg(request, build, tmp_path_factory):
    """Without `closed`, a spec keeps its `allOf`s, and so is smallest on `openai`."""
    project, specs = Project(tmp_path_factory.mktemp("families")), {}
    project.configure(["openai"])
    for name, schemas in FAMILIES.items():
        source = project.write(f"{name}.json", json.dumps(api(schemas, BODY)))
        assert project.run("import", source, "--name", name).code == 0
        specs[name] = project.read(f"specs/{name}.yaml")
        if request.param == "open":
            specs[name] = specs[name].replace("closed: arguments\n", "")
    return build(specs, ["openai", "openai_strict", *TARGETS])


def sent(pkg, target, name):
    return laws.declaration(getattr(pkg.targets, target), getattr(pkg, name))


@pytest.mark.parametrize("name", FAMILIES)
def test_it_is_small_and_every_name_and_description_is_sent(pkg, name):
    usual = sent(pkg, "openai", name)
    facts = {
        line
        for node in walk(usual["parameters"])
        for line in (*node.get("properties", ()), node.get("description", ""))
    }
    for target in TARGETS:
        entry = sent(pkg, target, name)
        assert tokens(entry) <= 1.5 * tokens(usual), target
        text = json.dumps(entry)
        assert not [fact for fact in facts if fact not in text], target
        assert not re.search("SaveArgs|StepCondition|StepPrimary", text), target


@pytest.mark.parametrize("name", FAMILIES)
def test_calls_are_sayable_and_enforced(pkg, name):
    tool = getattr(pkg, name).TOOLS["save"]
    for target in (getattr(pkg.targets, t) for t in ("openai_strict", *TARGETS)):
        laws.assert_sayable(tool, target, VALID)
        assert not any(laws.parsed(tool, call, target) for call in INVALID)


def test_a_union_that_stands_at_many_places_is_sent_once(pkg):
    schema = sent(pkg, "gemini", "extending")["parametersJsonSchema"]
    [name] = schema["$defs"]
    assert name.endswith("Step") and len(name) < 10
    assert json.dumps(schema).count('"anyOf"') == 1
    types = sent(pkg, "ollama", "extending")["description"]
    assert re.findall(r"^(\w+) = ", types, re.MULTILINE) == [name]


def test_unions_that_differ_only_deep_inside_stay_apart(build):
    def union(value):
        inner = holding(deep=holding(value=value))
        return {"anyOf": [inner | {"required": ["deep"]}, {"type": "string"}]}

    one, true = {"const": 1}, {"const": True}
    parameters = holding(a=union(one), b=union(one), c=union(true))
    pkg = build({"s": {"tools": {"t": {"parameters": parameters}}}}, ["xai"])
    call = {k: {"deep": {"value": v}} for k, v in {"a": 1, "b": 1, "c": True}.items()}
    laws.assert_sayable(pkg.s.TOOLS["t"], pkg.targets.xai, [call])
    assert len(laws.wire_schema(pkg.targets.xai, pkg.s.TOOLS["t"])["$defs"]) == 1
