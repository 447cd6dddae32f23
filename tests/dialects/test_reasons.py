"""The committed report and `show` say why a tool changes, in sentences, and each reason once."""

import json

CLOSED = {"required": ["n"], "properties": {"n": {"type": "integer"}}}
FIELDS = {
    "a": {"type": "string", "maxLength": 5},
    "b": {"type": "string", "maxLength": 9},
    "tags": {"type": "object", "additionalProperties": {"type": "integer"}},
}
SPEC = {
    "closed": True,
    "tools": {
        "find": {"parameters": {"required": list(FIELDS), "properties": FIELDS}},
        **{f"plain_{n}": {"parameters": CLOSED} for n in range(5)},
    },
}


def test_the_report_lists_a_common_reason_once(project):
    project.configure(["anthropic_strict", "ollama"])
    project.write_specs({"s": SPEC})
    assert project.run("generate").code == 0
    own, common = project.read("generated/reports/s.md").split("## In several tools")
    assert "plain_" not in own and common.count("which other keys") == 1
    assert all(f"plain_{n}" in common for n in range(5))
    (row,) = (line for line in own.splitlines() if "limit on length" in line)
    assert row.endswith(
        "locally. (`constraint-moved`) | a, b | anthropic_strict, ollama |"
    )
    assert own.index("**Re-encoded.**") < own.index("limit on length")


def test_show_marks_what_must_be_decoded(project):
    project.write_specs({"s": SPEC})
    done = project.run("show", "find", "--target", "anthropic_strict")
    assert json.loads(done.out)["name"] == "find"
    assert "Re-encoded" in done.err and "  tags\n" in done.err
    assert "limit on length" not in done.err
    assert not project.run("show", "find", "--target", "ollama").err
    diff = project.run("show", "find", "--target", "anthropic_strict", "--diff").out
    re_encoded, restated = diff.split("Re-encoded")[1].split("Restated")
    assert "  tags\n" in re_encoded and "  a, b\n" in restated


def test_mcp_is_never_told_that_a_write_only_adds(build):
    effects = ["read", "idempotent", "write", "destructive"]
    pkg = build({"s": {"tools": {e: {"effect": e} for e in effects}}}, ["mcp"])
    assert [tool["annotations"] for tool in pkg.targets.mcp.tools(pkg.s)] == [
        {"readOnlyHint": True},
        {"readOnlyHint": False, "idempotentHint": True},
        {"readOnlyHint": False},
        {"readOnlyHint": False, "destructiveHint": True},
    ]
