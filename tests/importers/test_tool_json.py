"""The shapes that tool JSON comes in, and what becomes of a tool that is broken."""

import json

import pytest

CITY = {
    "type": "object",
    "required": ["city"],
    "properties": {"city": {"type": "string"}},
}
NAMED = {"name": "get.weather-now", "description": "Weather."}
MCP = {**NAMED, "inputSchema": CITY}
FUNCTION = {**NAMED, "parameters": CITY}
BEDROCK = {"toolSpec": {**NAMED, "inputSchema": {"json": CITY}}}
UPPER = {
    "type": "OBJECT",
    "required": ["city"],
    "properties": {"city": {"type": "STRING"}},
}
COHERE = {"city": {"type": "str", "required": True}}
SHAPES = {
    "mcp": MCP,
    "mcp result": {"tools": [MCP], "nextCursor": None},
    "mcp reply": {"jsonrpc": "2.0", "id": 1, "result": {"tools": [MCP]}},
    "responses": [{"type": "function", "strict": False, **FUNCTION}],
    "chat": {"type": "function", "function": FUNCTION},
    "chat request": {
        "model": "m",
        "tools": [{"type": "function", "function": FUNCTION}],
    },
    "functions": {"functions": [FUNCTION]},
    "anthropic": [{**NAMED, "type": "custom", "input_schema": CITY}],
    "gemini": [{"functionDeclarations": [{**NAMED, "parameters": UPPER}]}],
    "gemini sdk": {
        "function_declarations": [{**NAMED, "parameters_json_schema": CITY}]
    },
    "bedrock": [BEDROCK, {"cachePoint": {"type": "default"}}],
    "bedrock request": {"toolConfig": {"tools": [BEDROCK]}},
    "cohere": [{**NAMED, "parameter_definitions": COHERE}],
}


def tool(schema, name="t", **more):
    return {"name": name, "inputSchema": schema, **more}


@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_gives_the_same_spec(importing, shape):
    got = importing(SHAPES[shape])
    assert got.code == 0
    assert got.tools == {
        "get.weather-now": {"description": "Weather.", "parameters": CITY}
    }
    header = "# yaml-language-server: $schema=../generated/spec.schema.json\n"
    assert got.text.startswith(header)


def test_hints_become_the_effect(importing):
    hints = {
        "read": {"readOnlyHint": True, "destructiveHint": True},
        "destructive": {"destructiveHint": True, "idempotentHint": True},
        "idempotent": {"destructiveHint": False, "idempotentHint": True},
        "write": {"destructiveHint": False},
    }
    got = importing([{"name": name, "annotations": hints[name]} for name in hints])
    assert got.tools == {name: {"effect": name} for name in hints}


@pytest.mark.parametrize(
    "hints",
    [
        {"readOnlyHint": False},
        {"idempotentHint": True},
        {"openWorldHint": False},
        {"title": "Wipe"},
        {"readOnlyHint": "true", "destructiveHint": 0},
        {"readOnlyHint": False, "destructiveHint": None},
    ],
)
def test_a_tool_is_destructive_unless_its_hints_say_otherwise(importing, hints):
    got = importing(tool(CITY, annotations=hints))
    assert got.tools["t"]["effect"] == "destructive" and "no-annotations" not in got.err


def test_one_warning_names_the_mcp_tools_with_no_annotations(importing):
    got = importing(
        [
            tool(CITY, "absent"),
            tool(CITY, "empty", annotations={}),
            tool(CITY, "null", annotations={"readOnlyHint": None}),
            tool(CITY, "told", annotations={"readOnlyHint": True}),
            {**FUNCTION, "name": "openai"},
            BEDROCK,
        ]
    )
    assert got.code == 0 and got.err.count("warning[") == 1
    assert ': "absent", "empty", "null"; give each' in got.err
    assert got.tools["absent"] == {"parameters": CITY}


def test_an_import_repairs_calls_and_only_warns_of_results(importing):
    assert importing(FUNCTION).spec["defaults"] == {
        "repair": True,
        "check_returns": "warn",
    }


def test_an_empty_cursor_means_that_the_file_is_one_page(importing):
    assert "one page" in importing({"tools": [MCP], "nextCursor": ""}).err


def test_results_examples_and_deferral_are_kept(importing):
    more = {"input_examples": [{"city": "Oslo"}], "defer_loading": True}
    got = importing(tool(CITY, outputSchema={"type": "integer"}, **more)).tools["t"]
    assert got["returns"] == {"type": "integer"}
    assert got["examples"] == [{"city": "Oslo"}] and got["defer"] is True


def test_vendor_keys_are_dropped_with_one_note_each(importing):
    field = {"type": "string", "visible": True, "x-order": 1}
    got = importing(tool({"properties": {"a": field, "visible": field}}, _meta={}))
    assert got.code == 0
    kept = {"a": {"type": "string"}, "visible": {"type": "string"}}
    assert got.tools["t"] == {"parameters": {"properties": kept}}
    assert got.err.count('dropped "visible"') == 1 and "(2 places)" in got.err
    assert 'dropped "x-order"' in got.err and 'dropped "_meta"' in got.err


TEXT = {"type": "string"}


@pytest.mark.parametrize(
    "bare, required",
    [
        ({"q": TEXT, "page": {**TEXT, "optional": True}}, ["q"]),
        ({"q": "string", "page": {**TEXT, "default": "1"}}, ["q"]),
        ({"q": TEXT, "page": TEXT, "required": ["page"]}, ["page"]),
        ({"q": {**TEXT, "required": True}, "page": TEXT}, ["q"]),
        ({"type": "object", "q": TEXT, "page": TEXT}, None),
        ({"properties": {**TEXT, "description": "d"}}, ["properties"]),
        (
            {"description": TEXT, "type": TEXT, "items": TEXT},
            ["description", "type", "items"],
        ),
        ({"$filter": TEXT, "title": "string"}, ["$filter", "title"]),
        ({"type": "object", "properties": {}, "q": TEXT}, None),
        ({"json": TEXT}, ["json"]),
        ({"example": TEXT}, ["example"]),
        ({"required": TEXT, "q": TEXT}, ["required", "q"]),
    ],
)
def test_a_bare_property_map_is_repaired(importing, bare, required):
    got = importing(tool(bare))
    assert got.code == 0 and "warning[import-repaired]" in got.err
    schema = got.tools["t"]["parameters"]
    assert schema.get("required") == required
    names = [k for k, v in bare.items() if v == "string" or isinstance(v, dict) and v]
    assert {k: v["type"] for k, v in schema["properties"].items()} == dict.fromkeys(
        names, "string"
    )


@pytest.mark.parametrize("pattern", [r"^[\w-.]+$", r"^[.-\w]+$", r"^[\d-a-z.]+\[?$"])
def test_a_hyphen_beside_a_class_is_a_hyphen(importing, pattern):
    got = importing(tool({"properties": {"a": {"pattern": pattern}}}))
    assert got.code == 0 and "escaped a hyphen" in got.err
    assert [got.accepts("t", {"a": a}) for a in ("a-1.", "a/")] == [True, False]


@pytest.mark.parametrize("pattern", [r"\A[a{,1}]{1,2}\Z", r"^[a{,1}]{,2}$"])
def test_a_pattern_in_pythons_spelling_is_rewritten(importing, pattern):
    got = importing(tool({"properties": {"a": {"pattern": pattern}}}))
    assert got.code == 0 and "rewrote the pattern" in got.err
    verdicts = [got.accepts("t", {"a": a}) for a in ("a,", "aaa", "0")]
    assert verdicts == [True, False, False]


def nested(depth):
    return {"items": nested(depth - 1)} if depth else {}


BROKEN = {
    "leads nowhere": tool({"properties": {"a": {"$ref": "#/components/schemas/A"}}}),
    "names another document": tool({"properties": {"a": {"$ref": "other.json#/A"}}}),
    '"type" cannot be a mapping': tool({"properties": {"a": {"type": {"2": "x"}}}}),
    '"type" cannot be "text"': tool({"properties": {"a": {"type": "text"}}}),
    "a list is not a schema": tool({"properties": {"a": TEXT, "required": ["a"]}}),
    '"{}" is not a schema': tool("{}"),
    '"$dynamicRef"': tool({"properties": {"a": {"$dynamicRef": "#a"}}}),
    'no schema for "city"': tool({"city": "Its name."}),
    "levels deep": tool({"properties": {"a": nested(100)}}),
    'under "arguments"': {"name": "t", "arguments": CITY},
    '"required" cannot be this list': tool({"required": [1]}),
    'pattern "(" is not': tool({"properties": {"a": {"pattern": "("}}}),
    "error[": tool({"$ref": "#/$defs/A", "$defs": {"A": {"$ref": "#/$defs/A"}}}),
}


@pytest.mark.parametrize("cause", BROKEN)
def test_a_broken_tool_is_named_and_the_rest_are_written(importing, project, cause):
    got = importing([tool(CITY, "before"), BROKEN[cause], tool(CITY, "after")])
    assert got.code == 1
    assert list(got.tools) == ["before", "after"]
    [line] = [line for line in got.err.splitlines() if 'left out tool "t"' in line]
    assert line.startswith("source.json:") and cause in line


def test_nameless_repeated_and_free_text_tools_are_errors(importing):
    custom = {"type": "custom", "name": "sql"}
    got = importing([tool(CITY), tool({}), {"inputSchema": CITY}, 7, custom])
    assert got.code == 1 and got.tools == {"t": {"parameters": CITY}}
    for cause in "name is taken", "has no name", "7 is not a tool", "takes free text":
        assert cause in got.err


def test_a_broken_result_or_example_costs_only_itself(importing):
    got = importing(
        [
            tool(CITY, "a", outputSchema={"$ref": "#/nowhere"}),
            tool(CITY, "b", outputSchema={"pattern": "("}),
            tool(CITY, "c", input_examples=[{"city": 1}]),
        ]
    )
    assert got.code == 0
    assert got.tools == dict.fromkeys("abc", {"parameters": CITY})
    assert got.err.count("warning[import-incomplete]") == 3


def test_hosted_tools_and_further_pages_are_mentioned(importing):
    hosted = [{"type": "web_search"}, {"googleSearch": {}}]
    got = importing({"tools": [MCP, *hosted], "nextCursor": "2"})
    assert got.code == 0 and len(got.tools) == 1
    for words in '"web_search"', '"googleSearch"', "one page of a longer list":
        assert words in got.err


@pytest.mark.parametrize("text", ["", "[]", "7", '{"tools": [', '{"a": 1}'])
def test_a_file_with_no_tools_writes_nothing(importing, project, text):
    project.write("tools.json", text)
    got = importing("tools.json")
    assert (got.code, got.text) == (1, "") and "error[" in got.err


def test_no_spec_is_overwritten_unasked(project):
    project.write("My Tools.json", json.dumps(MCP))
    project.write("specs/old/my-tools.yml", "tools: {}\n")
    mine = project.root / "specs/old/my-tools.yml"
    refused = project.run("import", "My Tools.json")
    assert refused.code == 1 and "--force" in refused.err
    assert mine.read_text() == "tools: {}\n"
    assert project.run("import", "My Tools.json", "--force").code == 0
    assert "get.weather-now" in mine.read_text()
    assert list(project.files("specs")) == ["old/my-tools.imported", "old/my-tools.yml"]


@pytest.mark.parametrize("name", ["../up", "targets", "class", "", "a b", ".hidden"])
def test_a_bad_toolset_name_is_refused(project, name):
    project.write("tools.json", json.dumps(MCP))
    done = project.run("import", "tools.json", "--name", name)
    assert done.code == 1 and "import-bad-name" in done.err
    assert not list(project.root.rglob("*.yaml"))


def test_a_missing_file_and_a_misplaced_option(importing):
    assert "no such file" in importing("tols.json").err
    assert importing(MCP, "--tag", "x").code == 2
