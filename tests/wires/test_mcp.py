"""A server of the user's own: what `targets.mcp` lists and what it answers agree."""

from dataclasses import replace

import jsonschema
import pytest

SPEC = """
tools:
  numbers:
    description: A.
    effect: read
    parameters: {type: object}
    returns: {type: array, items: {type: integer}}
  record:
    description: B.
    effect: read
    parameters: {type: object}
    returns: {type: object, properties: {ids: {type: array, items: {type: integer}}}}
  maybe:
    description: C.
    effect: read
    parameters: {type: object}
    returns: {type: [object, "null"]}
"""
MANY = list(range(5000))


@pytest.fixture(scope="module")
def pkg(build):
    return build({"data": SPEC}, targets=["mcp"])


def serve(pkg, name, value, **options):
    target = pkg.targets.mcp
    tools = pkg.Toolbox(pkg.data.TOOLS[name].bind(lambda args: value), **options)
    listed, _ = target.tools(tools)
    (answer,) = target.results(tools.run(target.calls({"name": name})))
    return listed, answer


@pytest.mark.parametrize(
    ("name", "value", "structured"),
    [
        ("numbers", MANY, {"result": MANY}),
        ("record", {"ids": MANY}, {"ids": MANY}),
        ("maybe", {"a": 1}, {"result": {"a": 1}}),
        ("maybe", None, {"result": None}),
    ],
)
def test_structured_content_is_whole_and_fits_its_schema(pkg, name, value, structured):
    listed, answer = serve(pkg, name, value)
    assert answer["structuredContent"] == structured
    jsonschema.validate(structured, listed["outputSchema"])
    assert "4999" not in answer["content"][0]["text"]


def test_structured_content_is_the_value_that_a_hook_leaves(pkg):
    def giving(value):
        return lambda call, proceed: replace(proceed(), value=value)

    _, hidden = serve(pkg, "numbers", [1], around=giving([]))
    _, broken = serve(pkg, "numbers", [1], around=giving("one"))
    assert hidden["structuredContent"] == {"result": []}
    assert broken["isError"] and "structuredContent" not in broken


def rewriting(change):
    def around(call, proceed):
        result = proceed()
        return replace(result, content=change(result.content))

    return around


def test_a_hook_that_redacts_the_text_redacts_the_structured_content(pkg):
    hook = rewriting(lambda text: text.replace("4111", "0"))
    _, answer = serve(pkg, "record", {"ids": [4111, *MANY]}, around=hook)
    assert answer["structuredContent"]["ids"][:2] == [0, 0]
    assert "4111" not in str(answer)
    _, answer = serve(
        pkg, "record", {"ids": [4111]}, around=rewriting(lambda _: "[hidden]")
    )
    assert "4111" not in str(answer) and "ran and succeeded" in str(answer)
    _, answer = serve(pkg, "record", {"ids": [1]}, around=rewriting("Note: {}".format))
    assert answer["structuredContent"] == {"ids": [1]}


def test_structured_content_that_nothing_promises_is_bounded(pkg):
    policy = {"*": {"check_returns": "warn"}}
    _, answer = serve(pkg, "record", {"ids": MANY}, policy=policy)
    assert not answer["isError"] and "4999" not in str(answer)


@pytest.mark.parametrize("alone", [True, False])
def test_a_hook_that_redacts_is_not_bypassed_by_a_text_file(build, alone):
    pkg = build(
        {"data": {"tools": {"file": {"description": "A file."}}}}, targets=["mcp"]
    )
    file = pkg.Attachment("card 4111", "text/plain")
    value = file if alone else ["Here.", file, pkg.Attachment(b"1", "audio/wav")]
    hook = rewriting(lambda text: text.replace("4111", "****"))
    _, redacted = serve(pkg, "file", value, around=hook)
    assert "4111" not in str(redacted) and "card ****" in str(redacted)
    assert [block["type"] for block in redacted["content"][1:]] == (
        [] if alone else ["audio"]
    )
    assert serve(pkg, "file", value, around=rewriting(str)) == serve(pkg, "file", value)
