"""An `allOf` of closed objects, as Zod writes an intersection."""

import pytest

TEXT = {"type": "string"}


def closed(*required, **fields):
    return {**opened(*required, **fields), "additionalProperties": False}


def opened(*required, **fields):
    fields = {**dict.fromkeys(required, TEXT), **fields}
    return {"type": "object", "required": list(required), "properties": fields}


def imported(importing, schema, **root):
    root = {"required": ["v"], "properties": {"v": schema}, **root}
    got = importing({"name": "t", "input_schema": root})
    assert got.code == 0, got.err
    return got.err, lambda value: got.accepts("t", {"v": value})


ID = {"$ref": "#/$defs/Id"}


@pytest.mark.parametrize(
    "schema",
    [
        {"allOf": [opened("id"), closed("text")]},
        {"allOf": [closed("id"), closed("text")]},
        {"allOf": [ID, {"allOf": [closed("text"), {}]}]},
        {"allOf": [ID], **closed("text")},
        {**ID, **closed("text")},
        {"allOf": [closed("id", "text"), closed("text")]},
    ],
)
def test_the_parts_become_one_closed_object(importing, schema):
    said, accepts = imported(importing, schema, **{"$defs": {"Id": closed("id")}})
    assert "warning[import-repaired]" in said and '"id"' in said
    assert accepts({"id": "a", "text": "b"})
    for wrong in {"id": "a"}, {"id": 1, "text": ""}, {"id": "", "text": "", "x": 1}:
        assert not accepts(wrong)


def test_an_optional_key_stays(importing):
    _, accepts = imported(importing, {"allOf": [opened(id=TEXT), closed("text")]})
    assert accepts({"id": "a", "text": "b"}) and accepts({"text": "b"})


def test_each_branch_of_a_union_gains_the_other_keys(importing):
    union = {"anyOf": [closed("a"), closed("b")]}
    _, accepts = imported(importing, {"allOf": [opened("id"), union]})
    assert accepts({"id": "", "a": ""}) and accepts({"id": "", "b": ""})
    assert not accepts({"a": ""}) and not accepts({"id": "", "a": "", "b": ""})


def test_a_key_of_both_parts_satisfies_both(importing):
    left = closed("id", name={"minLength": 2}, inner=closed("a"))
    right = {**closed(name={"maxLength": 3}, inner=closed("b")), "maxProperties": 2}
    _, accepts = imported(importing, {"allOf": [left, right]})
    names = [accepts({"id": "", "name": name}) for name in ("a", "ab", "abcd")]
    assert names == [False, True, False]
    inner = {"a": "", "b": ""}
    assert accepts({"id": "", "inner": inner})
    assert not accepts({"id": "", "inner": inner, "name": "ab"})


def test_a_sound_intersection_is_left_alone(importing):
    said, accepts = imported(importing, {"allOf": [opened("a"), closed("a", "b")]})
    assert said == "" and accepts({"a": "", "b": ""})


def test_recursive_parts_end(importing):
    a, b = ({"$ref": f"#/$defs/{name}"} for name in "AB")
    types = {"A": closed(a=TEXT, next=a), "B": closed(b=TEXT, next=b)}
    said, _ = imported(importing, {"allOf": [a, b]}, **{"$defs": types})
    assert "warning[import-incomplete]" in said and "write it as one object" in said
