"""An API's server may ignore a key that it does not know, so an import's arguments refuse it."""

import json
from pathlib import Path

import jsonschema_rs
import pytest

from tests.importers.test_openapi import TEXT, api, content, posting, ref
from toolbake.spec.files import SpecFolder
from toolbake.spec.toolset import load_toolset


def having(*names, **fields):
    return {"type": "object", "properties": {**dict.fromkeys(names, TEXT), **fields}}


def compiled(got):
    assert got.code == 0, got.err
    folder = SpecFolder(Path("specs"), ["got.yaml"], lambda _: got.text.encode())
    return load_toolset(folder, "got.yaml").toolset.tools[0]


def accepts(part, value):
    return jsonschema_rs.is_valid(part.schema, value)


SCHEMAS = {
    "Name": having("name"),
    "Tree": having("name", below={"type": "array", "items": ref("Tree")}),
    "Pet": having("kind") | {"discriminator": {"propertyName": "kind"}},
    "Cat": {"allOf": [ref("Pet"), having("purr")]},
    "Dog": {"allOf": [ref("Pet"), having("bark")]},
}
NAME, TYPO = {"name": "x"}, {"nmae": "x"}
BOTH = {"a": "x", "b": "x"}


@pytest.mark.parametrize(
    "schema, valid, misspelt",
    [
        (having(filter=having("name")), {"filter": NAME}, {"filter": TYPO}),
        (ref("Name"), NAME, TYPO),
        ({**having("name"), "nullable": True}, None, TYPO),
        ({"type": "array", "items": ref("Name")}, [NAME], [NAME, TYPO]),
        ({"additionalProperties": ref("Name")}, {"any": NAME}, {"any": TYPO}),
        (ref("Tree"), {"below": [{"below": [NAME]}]}, {"below": [{"below": [TYPO]}]}),
        ({"allOf": [ref("Name"), having("a")]}, {**NAME, "a": "x"}, {**TYPO, "a": "x"}),
        ({"allOf": [having(n=having("a")), having(n=having("b"))]}, {"n": BOTH}, {"n": TYPO}),
        ({"anyOf": [having("a"), having("b")]}, BOTH, {**BOTH, **TYPO}),
        ({"anyOf": [ref("Name"), TEXT]}, "x", TYPO),
        ({**having("a"), "oneOf": [having("b") | {"required": ["b"]}, ref("Name") | {"required": ["name"]}]}, BOTH, {**BOTH, **TYPO}),
        ({**having(n={"type": "object"}), "oneOf": [having(n=ref("Name"))]}, {"n": NAME}, {"n": TYPO}),
        ({**having("a"), "required": ["b"]}, BOTH, {**BOTH, **TYPO}),
        (ref("Pet"), {"kind": "Cat", "purr": "x"}, {"kind": "Cat", "bark": "x"}),
    ],
)  # fmt: skip
def test_an_unknown_key_is_refused_at_any_depth(importing, schema, valid, misspelt):
    arguments = compiled(importing(posting(schema, **SCHEMAS))).parameters
    assert accepts(arguments, {"body": valid})
    assert not accepts(arguments, {"body": misspelt})
    assert not accepts(arguments, {"body": valid, **TYPO})


@pytest.mark.parametrize(
    "schema, value",
    [
        ({"type": "object"}, TYPO),
        ({**having("a"), "additionalProperties": True}, TYPO),
        ({**having("a"), "additionalProperties": {}}, TYPO),
        ({**having("a"), "x-kubernetes-preserve-unknown-fields": True}, TYPO),
        ({"allOf": [ref("Name"), {"additionalProperties": TEXT}]}, TYPO),
        ({"anyOf": [ref("Name"), {"type": "object"}]}, TYPO),
        ({"allOf": [{"items": having("a")}, {"items": having("b")}]}, [BOTH]),
        ({**having(n=having("a")), "oneOf": [having(n=having("b"))]}, {"n": BOTH}),
    ],
)
def test_what_the_description_allows_stays_allowed(importing, schema, value):
    arguments = compiled(importing(posting(schema, **SCHEMAS))).parameters
    assert accepts(arguments, {"body": value})


def test_a_type_that_a_reply_shares_stays_open_there(importing):
    tree = content(ref("Tree"))
    operation = {"requestBody": tree, "responses": {"200": tree}}
    tool = compiled(importing(api({"/": {"put": operation}}, schemas=SCHEMAS)))
    assert not accepts(tool.parameters, {"body": {"below": [TYPO]}})
    assert accepts(tool.returns, {"below": [TYPO], **TYPO})


def test_an_update_closes_a_spec_that_an_earlier_release_imported(project, importing):
    got = importing(posting(having("name")))
    base = json.loads(project.read("specs/got.imported"))
    del base["spec"]["closed"]
    project.write("specs/got.imported", json.dumps(base))
    project.write("specs/got.yaml", got.text.replace("closed: arguments\n", ""))
    assert project.run("import", "--update").code == 0
    assert project.read("specs/got.yaml") == got.text
