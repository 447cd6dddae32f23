"""A `oneOf` whose branches overlap becomes `anyOf`, and one that is exclusive stays."""

import pytest

from tests.importers.test_openapi import TEXT, api, content, posting, ref
from tests.importers.test_openapi_closing import accepts, compiled, having
from toolbake.documents.yaml_writer import yaml_text
from toolbake.importers.curation import Curation
from toolbake.importers.selection import Selection
from toolbake.importers.slimming import Slimming
from toolbake.importers.sources import Source, read_source

INTEGER = {"type": "integer"}
A, B = {"required": ["a"]}, {"required": ["b"]}


def text(**rules):
    return TEXT | rules


def listing(item, **rules):
    return {"type": "array", "items": item, **rules}


def tagged(tag):
    return having("a", kind={"const": tag}) | {"required": ["kind"]}


@pytest.fixture
def read(tmp_path):
    """The schema, as an import makes it of a description's reply, or else of tool JSON."""

    def run(schema, as_tool_json=False):
        named = {"A": having("a") | A}
        reply = {"responses": {"200": content({"properties": {"v": schema}})}}
        document = api({"/": {"get": reply}}, "3.1.0", schemas=named)
        if as_tool_json:
            document = {"name": "t", "outputSchema": {"properties": {"v": schema}}}
            document["inputSchema"] = {"type": "object"}
        path = tmp_path / "source.yaml"
        path.write_text(yaml_text(document))
        source = Source("file", str(path), Selection(), Slimming(), Curation())
        return read_source(source).tools[0].entry["returns"]["properties"]["v"]

    return run


OVERLAPPING = [
    [INTEGER, {"type": "number"}],
    [TEXT, text(format="date-time")],
    [text(format="uri"), text(format="uri-reference")],
    [text(format="binary"), text(format="uuid")],
    [text(pattern="^a"), text(pattern="^ab?c")],
    [{"enum": ["a", "b"]}, TEXT],
    [{"enum": ["a", "b"]}, {"const": "b"}],
    [{"type": ["string", "null"]}, {"type": ["integer", "null"]}],
    [{"anyOf": [TEXT, {"type": "null"}]}, {"enum": [1, None]}],
    [TEXT, {"properties": {"a": TEXT}}],
    [listing(TEXT), listing(INTEGER)],
    [listing(INTEGER, minItems=1), listing({"type": "number"})],
    [A, {"required": ["a", "b"]}],
    [having("a", "b") | A, having("a", "b") | B],
    [ref("A"), {"allOf": [ref("A"), having("b") | B]}],
    [having("a"), having("b")],
    [having("a") | A, {"type": "object"}],
    [having("a") | A, {"type": "object", "additionalProperties": TEXT}],
    [having("a") | A, having("b") | {"additionalProperties": True}],
]
EXCLUSIVE = [
    [INTEGER, TEXT, {"type": "null"}, listing(TEXT), having("a")],
    [INTEGER | {"maximum": 0}, {"type": "number", "exclusiveMinimum": 0}],
    [INTEGER | {"multipleOf": 3}, INTEGER | {"multipleOf": 5}],
    [text(format="date"), text(format="date-time"), text(format="uuid")],
    [text(pattern="^usr_"), text(pattern="^org_.+")],
    [text(maxLength=2), text(minLength=3)],
    [{"const": "all"}, {"const": "none"}, text(format="email")],
    [listing(TEXT, minItems=1), listing(INTEGER)],
    [A, B],
    [A | {"not": B}, B | {"not": A}, {"not": {"anyOf": [A, B]}}],
    [ref("A"), having("b") | B],
    [tagged("cat"), tagged("dog")],
    [having("a") | A, having(a=INTEGER) | A],
    [having("a") | A | {"additionalProperties": False}, having("a", "b") | B],
    [having("a") | A, {"type": "object", "additionalProperties": INTEGER}],
]


@pytest.mark.parametrize("branches", OVERLAPPING)
def test_branches_that_overlap(read, branches):
    assert read({"oneOf": branches}).keys() == {"anyOf"}


@pytest.mark.parametrize("branches", EXCLUSIVE)
def test_branches_that_are_exclusive(read, branches):
    assert read({"oneOf": branches}).keys() == {"oneOf"}


def test_tool_json_is_changed_only_if_its_objects_require_nothing(read):
    assert read({"oneOf": [having("a"), having("b")]}, True).keys() == {"anyOf"}
    assert read({"oneOf": [INTEGER, {"minimum": 2}]}, True).keys() == {"oneOf"}


def test_null_is_let_in_and_one_of_two_keys_is_still_the_rule(importing):
    value = {"type": ["object", "null"], "oneOf": [A, B]}
    got = importing(posting(value))
    arguments, bodies = compiled(got).parameters, (None, {"a": 1}, {"a": 1, "b": 1})
    verdicts = [accepts(arguments, {"body": body}) for body in bodies]
    assert verdicts == [True, True, False] and "warning[import-repaired]" in got.err


@pytest.mark.parametrize("second", [having("kind", "b"), ref("Second")])
def test_an_api_s_objects_still_do_not_mix(importing, second):
    union = {"oneOf": [having("kind", "a"), second]}
    got = importing(posting(union, Second=having("kind", "b")))
    arguments = compiled(got).parameters
    for body in {"kind": "x"}, {"kind": "x", "a": "x"}, {"b": "x"}:
        assert accepts(arguments, {"body": body})
    assert not accepts(arguments, {"body": {"a": "x", "b": "x"}})


def test_branches_take_the_keys_that_are_listed_beside_them(importing):
    union = {"oneOf": [having("a"), having("b")]}
    got = importing(posting({"allOf": [having("id"), ref("Union")]}, Union=union))
    assert accepts(compiled(got).parameters, {"body": {"id": "x", "a": "x"}})


def test_closed_arguments_are_exclusive_where_open_results_are_not(importing):
    pet = content({"oneOf": [having("a") | A, having("a", "b") | B]})
    got = importing(
        api({"/": {"put": {"requestBody": pet, "responses": {"200": pet}}}})
    )
    assert "oneOf" in got.tools["put"]["parameters"]["properties"]["body"]
    assert got.accepts("put", {"a": "x", "b": "x"}, "returns")
