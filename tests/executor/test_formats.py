"""A string bound for a shell, SQL or a path is refused or arrives unchanged."""

import json

import pytest

SPEC = """
tools:
  use:
    description: A.
    parameters:
      type: object
      properties:
        word: {type: string, format: shell-safe}
        name: {type: string, format: sql-identifier}
        path: {type: string, format: relative-path}
"""
ACCEPTED = {
    "word": ["db1", "a@b.example", "v1.2-rc", "北京", "../x", "k=v"],
    "name": ["orders", "_a1", "x" * 63],
    "path": ["a.txt", "a/b c/文件.txt", ".env", "a..b", "./a"],
}
REFUSED = {
    "word": ["", "-rf", "=x", "a\n", *(f"a{c}b" for c in " ;|&$`'\"\\<>(){}*?!#~\t\0")],
    "name": ["", "1a", "a b", "a;", 'a"', "a.b", "a\n", "表", "x" * 64],
    "path": ["", "/a", "\\a", "~/a", "C:a", "..", "a/../b", "a\\..\\b", ".. /a", "a\0"],
}


@pytest.fixture(scope="module")
def use(build):
    pkg = build({"sinks": SPEC})
    tool = pkg.sinks.TOOLS["use"]
    tools = pkg.Toolbox(tool.bind(tool.dump))
    return lambda arguments: tools.run([pkg.Call("use", arguments)])[0]


@pytest.mark.parametrize("field", ACCEPTED)
def test_a_safe_string_arrives_unchanged(use, field):
    for text in ACCEPTED[field]:
        assert use({field: text}).value == {field: text}


@pytest.mark.parametrize("field", REFUSED)
def test_a_risky_string_is_refused(use, field):
    for text in REFUSED[field]:
        result = use({field: text})
        assert (result.status, result.attempts) == ("invalid", 0), text
        assert [f["field"] for f in json.loads(result.content)["faults"]] == [field]
