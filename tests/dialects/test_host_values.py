"""What the model is offered of a tool with hidden fields, host lists, aliases and `keep`."""

import json

import pytest

from tests.support import laws
from toolbake.jsonschema.keywords import walk

SPEC = """
$defs:
  Line:
    type: object
    required: [sku, tenant_key]
    properties:
      sku: {type: string}
      tenant_key: {type: string, valueFrom: tenant, description: Secret words.}
      parts: {type: array, items: {type: string}}
tools:
  order:
    description: Order things.
    tags: [private_tag]
    aliases: [former_name]
    deprecated: Use buy.
    examples: [{lines: [{sku: a}]}]
    parameters:
      required: [lines]
      properties:
        lines: {type: array, items: {$ref: "#/$defs/Line"}}
        api_version: {type: string, default: v2-secret, hidden: true}
"""
RETURNS = {
    "type": "object",
    "required": ["id", "owner", "labels", "body"],
    "minProperties": 4,
    "properties": {
        "id": {"type": "integer", "minimum": 1},
        "body": {"type": "string"},
        "owner": {
            "type": ["object", "null"],
            "required": ["name", "email"],
            "properties": {"name": {"type": "string"}, "email": {"type": "string"}},
        },
        "labels": {
            "type": "array",
            "uniqueItems": True,
            "items": {
                "oneOf": [
                    {
                        "type": "object",
                        "required": [key],
                        "properties": {key: {}, "name": {}},
                    }
                    for key in ("color", "icon")
                ]
            },
        },
    },
}


@pytest.fixture(scope="module")
def pkg(build):
    tools = {
        "whole": {"returns": RETURNS},
        "warned": {"returns": RETURNS, "check_returns": "warn"},
        "trimmed": {"returns": RETURNS, "keep": ["id", "owner.name", "labels.name"]},
    }
    return build({"s": SPEC, "results": {"tools": tools}}, laws.TARGETS)


def filed(pkg, target, toolset):
    with open(f"{pkg.__path__[0]}/schemas/{target}/{toolset}.json") as file:
        return file.read()


@pytest.mark.parametrize("target", laws.TARGETS)
def test_nothing_of_the_hosts_is_offered_and_deprecation_is(pkg, target):
    text = filed(pkg, target, "s")
    for private in ("tenant", "ecret", "api_version", "private_tag", "former_name"):
        assert private not in text
    assert "sku" in text and "Deprecated: Use buy.\\nOrder things." in text


def test_the_output_schema_promises_only_what_is_delivered(pkg):
    whole, warned, trimmed = json.loads(filed(pkg, "mcp", "results"))
    assert whole["outputSchema"] == RETURNS and "outputSchema" not in warned
    allows = laws.oracle(trimmed["outputSchema"]).is_valid
    assert allows({"id": 1, "owner": {"name": "a"}, "labels": [{}, {}]})
    assert allows({"id": 1, "owner": None, "labels": [{"name": 1}]})
    assert not allows({"id": 0, "owner": None, "labels": []})
    assert not allows({"id": 1, "owner": {}, "labels": []})
    assert "email" not in json.dumps(trimmed) and "body" not in json.dumps(trimmed)


SLOTS = """
$defs:
  Tree:
    type: object
    properties:
      tag: {type: string, enumFrom: tags}
      kids: {type: array, items: {$ref: "#/$defs/Tree"}}
tools:
  file:
    examples: [{tag: other}, {tag: null}]
    parameters:
      properties:
        tag: {type: [string, "null"], enumFrom: tags}
        ids: {type: object, additionalProperties: {type: integer, enumFrom: ids}}
  grow: {parameters: {properties: {tree: {$ref: "#/$defs/Tree"}}}}
"""


def test_a_hosts_list_is_an_enum_only_where_the_provider_takes_that_one(build):
    names = ["openai_strict", "anthropic", "gemini_openapi", "xai"]
    pkg = build({"s": SLOTS}, names)

    def sent(target, tool, tags):
        box = pkg.Toolbox(pkg.s.TOOLS[tool].bind(str)).given(tags=tags, ids=[1, 2])
        return laws.declaration(getattr(pkg.targets, target), box)

    def enums(target, tags):
        entry = sent(target, "file", tags)
        nodes = walk(entry.get("parameters") or entry["input_schema"])
        listed = [node["enum"] for node in nodes if "enum" in node]
        assert tags in listed or f"One of {json.dumps(tags[0])}" in str(entry)
        return [values for values in listed if values != ["__omit__"]]

    many = [f"t{n}" for n in range(1000)]
    assert enums("openai_strict", many[:499]) == [many[:499], [1, 2]]
    assert enums("openai_strict", many) == [[1, 2]]
    assert enums("anthropic", many) == [many, [1, 2]]
    assert enums("xai", ["a/b"]) == [[1, 2]]
    assert enums("gemini_openapi", ["a"]) == [["a"]]
    assert enums("gemini_openapi", [""]) == []
    assert sent("anthropic", "file", ["a"])["input_examples"] == [{"tag": None}]
    words = sent("gemini_openapi", "grow", ["a"])["description"]
    assert 'tag?: string (from the list "tags")' in words
    assert words.endswith('The list "tags" is: "a".')
