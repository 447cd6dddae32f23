"""A schema means after the import what it meant before, and reads the same everywhere."""

import json
import random

import jsonschema_rs
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from toolbake.documents import read_document
from toolbake.documents.yaml_writer import yaml_text
from toolbake.importers import spec_writer, tool_json

DRAFTS = {
    4: "http://json-schema.org/draft-04/schema#",
    6: "http://json-schema.org/draft-06/schema#",
    7: "http://json-schema.org/draft-07/schema#",
    2019: "https://json-schema.org/draft/2019-09/schema",
    2020: "https://json-schema.org/draft/2020-12/schema",
}
POINT = {
    "type": "object",
    "properties": {"x": {"type": "number"}, "y": {"type": "number"}},
}


def taking(value, **root):
    return {"name": "t", "inputSchema": {**root, "properties": {"v": value}}}


@pytest.mark.parametrize(
    "old, new",
    [
        ({"type": "dict"}, {"type": "object"}),
        ({"type": ["float", "tuple", "number"]}, {"type": ["number", "array"]}),
        ({"type": "any", "description": "d"}, {"description": "d"}),
        ({"minimum": 0, "exclusiveMinimum": True}, {"exclusiveMinimum": 0}),
        ({"maximum": 1, "exclusiveMaximum": False}, {"maximum": 1}),
        (
            {"items": [True], "additionalItems": False},
            {"prefixItems": [True], "items": False},
        ),
        (
            {"dependencies": {"a": ["b"], "c": False}},
            {"dependentRequired": {"a": ["b"]}, "dependentSchemas": {"c": False}},
        ),
        (
            {"properties": {"a": {"required": True}}},
            {"required": ["a"], "properties": {"a": {}}},
        ),
        (
            {"example": 1, "enum": None, "default": None},
            {"examples": [1], "default": None},
        ),
        ({"type": "string", "nullable": True}, {"type": "string"}),
        (
            {"const": {"type": "dict", "$ref": "#"}},
            {"const": {"type": "dict", "$ref": "#"}},
        ),
    ],
)
def test_old_forms_are_upgraded(importing, old, new):
    assert importing(taking(old)).tools["t"]["parameters"]["properties"]["v"] == new


def test_gemini_forms_are_upgraded(importing):
    fields = {
        "a": {"type": "STRING", "format": "enum", "enum": ["x"], "nullable": True},
        "b": {"type": "ARRAY", "min_items": "1", "default": None},
        "c": {"type": "INTEGER", "enum": ["101"]},
        "d": {"ref": "#/defs/D"},
    }
    schema = {
        "type": "OBJECT",
        "properties": fields,
        "defs": {"D": {"type": "BOOLEAN"}},
    }
    got = importing({"name": "t", "parameters": schema})
    assert got.tools["t"]["parameters"]["properties"] == {
        "a": {"type": ["string", "null"], "enum": ["x", None]},
        "b": {"type": "array", "minItems": 1},
        "c": {"type": "integer", "enum": [101]},
        "d": {"$ref": "#/$defs/D"},
    }


def test_draft_7_keeps_annotations_and_gains_no_rule(importing):
    value = {
        "$ref": "#/definitions/Id",
        "maxLength": 1,
        "description": "d",
        "default": "ab",
    }
    defined = {"Id": {"type": "string", "format": "uuid"}, "Unused": {}}
    got = importing(taking(value, definitions=defined, **{"$schema": DRAFTS[7]}))
    assert got.spec["$defs"] == {
        "Id": {"type": "string", "description": "(format: uuid)"}
    }
    expected = {"$ref": "#/$defs/Id", "description": "d", "default": "ab"}
    assert got.tools["t"]["parameters"] == {"properties": {"v": expected}}
    assert 'dropped "maxLength"' in got.err and 'add "format: uuid"' in got.err


@pytest.mark.parametrize(
    "reference, root",
    [
        ("#/$defs/a~1b~0%25%22", {"$defs": {'a/b~%"': {"type": "integer"}}}),
        ("#/$defs//anyOf/1", {"$defs": {"": {"anyOf": [False, {"type": "integer"}]}}}),
        ("#n", {"$defs": {"A": {"$anchor": "n", "type": "integer"}}}),
        (
            "#n",
            {
                "$schema": DRAFTS[4],
                "definitions": {"A": {"id": "#n", "type": "integer"}},
            },
        ),
        (
            "n.json",
            {"$id": "urn:a", "$defs": {"A": {"$id": "n.json", "type": "integer"}}},
        ),
        ("#/components/N", {"components": {"N": {"type": "integer"}}}),
    ],
)
def test_references_are_followed(importing, reference, root):
    got = importing(taking({"$ref": reference}, **root))
    assert got.accepts("t", {"v": 1}) and not got.accepts("t", {"v": "1"})


def test_a_definition_can_lead_back_to_the_root(importing):
    branch = {"type": "array", "items": {"$ref": "#"}}
    got = importing(
        taking({"$ref": "#/$defs/B"}, required=["v"], **{"$defs": {"B": branch}})
    )
    assert got.accepts("t", {"v": [{"v": []}]}) and not got.accepts("t", {"v": [{}]})


def test_equal_definitions_merge_and_different_ones_do_not(importing):
    def tool(name, leaf):
        fields = {"next": {"$ref": "#/$defs/Node"}, "leaf": {"$ref": "#/$defs/Leaf"}}
        defined = {"Node": {"properties": fields}, "Leaf": {"type": leaf}}
        return {**taking({"$ref": "#/$defs/Node"}, **{"$defs": defined}), "name": name}

    got = importing([tool("a", "string"), tool("b", "integer"), tool("c", "string")])
    assert list(got.spec["$defs"]) == ["BLeaf", "BNode", "Leaf", "Node"]
    call = {"v": {"next": {"leaf": "x"}}}
    assert [got.accepts(name, call) for name in "abc"] == [True, False, True]


def test_a_repeated_type_is_written_once(importing):
    line = {
        "type": "object",
        "properties": {"point": POINT, "label": {"type": "string"}},
    }
    fields = {"line": {**line, "description": "One."}, "other": {**line, "default": {}}}
    got = importing({"name": "t", "inputSchema": {"properties": fields}})
    assert got.spec["$defs"] == {"Line": line}
    assert got.tools["t"]["parameters"]["properties"] == {
        "line": {"$ref": "#/$defs/Line", "description": "One."},
        "other": {"$ref": "#/$defs/Line", "default": {}},
    }


def test_references_that_fan_out_stay_small(importing):
    def twice(n):
        return {"properties": dict.fromkeys("ab", {"$ref": f"#/$defs/D{n}"})}

    defined = {f"D{n}": twice(n + 1) for n in range(30)} | {"D30": True}
    got = importing(taking({"$ref": "#/$defs/D0"}, **{"$defs": defined}))
    assert got.code == 0 and len(got.text) < 4000


def random_schema(draw, draft, depth):
    def below():
        return random_schema(draw, draft, depth - 1)

    choices = [
        lambda: {"type": draw.choice(["string", "integer", "array", "object", "null"])},
        lambda: {"enum": draw.sample([0, 1, "a", None, [], {}], 4)},
        lambda: {"const": draw.choice([1, "a", None])},
        lambda: {"format": draw.choice(["uuid", "date", "duration"])},
        lambda: {
            "minimum": 1,
            "exclusiveMinimum": draw.random() < 0.5 if draft == 4 else 0,
        },
        lambda: {"required": ["a"]},
        lambda: {"dependentRequired": {"a": ["b"]}},
        lambda: {"dependencies": {"b": ["a"]}},
        lambda: {"$ref": "#/definitions/D"},
    ]
    if depth:
        tuples = (
            "prefixItems" if draft == 2020 else draw.choice(["items", "prefixItems"])
        )
        holders = "items not contains additionalProperties propertyNames unevaluatedProperties unevaluatedItems additionalItems"
        choices += [
            lambda: {draw.choice(holders.split()): below()},
            lambda: {
                draw.choice(["anyOf", "oneOf", "allOf", tuples]): [below(), below()]
            },
            lambda: {"allOf": [below()]},
            lambda: {"if": below(), "then": below()},
            lambda: {"properties": {"a": below(), "b": {"$ref": "#"}}},
            lambda: {"dependencies": {"a": below()}},
        ] * 2
    return {
        k: v
        for make in draw.choices(choices, k=draw.randint(1, 2))
        for k, v in make().items()
    }


def random_value(draw, depth):
    kind = draw.randrange(3) if depth else 0
    if kind == 0:
        return draw.choice([0, 1, 2, "a", "2026-01-01", None, True])
    keys = draw.sample("abv", draw.randrange(3))
    members = {key: random_value(draw, depth - 1) for key in keys}
    return members if kind == 1 else list(members.values())


@pytest.mark.parametrize("draft", DRAFTS)
def test_random_schemas_keep_the_meaning_of_their_draft(draft):
    draw = random.Random(draft)
    tools = []
    for number in range(60):
        root = {
            "$schema": DRAFTS[draft],
            "definitions": {"D": {"type": ["string", "object"]}},
        }
        tools.append(
            {**taking(random_schema(draw, draft, 2), **root), "name": f"t{number}"}
        )
    text = spec_writer.write_spec(
        tool_json.read_tools(tools, "tools"), lambda _: []
    ).text
    written = yaml.load(text, yaml.CSafeLoader)
    calls = [{"v": random_value(draw, 2)} for _ in range(100)]
    for tool in tools:
        after = {
            **written["tools"][tool["name"]]["parameters"],
            "$defs": written["$defs"],
        }
        old, new = (
            jsonschema_rs.validator_for(schema, validate_formats=True)
            for schema in (tool["inputSchema"], after)
        )
        for call in calls:
            assert old.is_valid(call) == new.is_valid(call), (tool, call)


TRICKY = [
    "no",
    "on",
    "~",
    "null",
    "Null",
    "1e3",
    "0o7",
    "0x1F",
    "1_000",
    "12:30",
    ".5",
    "5.",
    "-.inf",
    ".NaN",
    "2026-01-01",
    "<<",
    "=",
    "#a",
    "a:b",
    "-",
]
ODD = st.text(
    " \n\t\r\0\x85\u2028\ufeff\xa0:#-?'\"\\a1.e,[{&*!|>%😀城"
) | st.sampled_from(TRICKY)
LONG = st.lists(ODD | st.just("word " * 20), max_size=4).map("".join)
NUMBERS = st.integers() | st.floats(allow_nan=False, allow_infinity=False)
DATA = st.recursive(
    st.none() | st.booleans() | NUMBERS | ODD | LONG,
    lambda inner: st.lists(inner, max_size=3)
    | st.dictionaries(LONG, inner, max_size=3),
    max_leaves=6,
)


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(DATA)
def test_the_yaml_reads_back_alike_under_both_rules(value):
    data = {"a": value, "b": {"c": {"d": {"e": value, "f": TRICKY}}}}
    text = yaml_text(data)
    assert json.dumps(yaml.safe_load(text)) == json.dumps(data)
    assert json.dumps(read_document(text.encode(), "spec.yaml")) == json.dumps(data)
