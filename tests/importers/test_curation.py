"""`--flatten`, `--hide` and `--effect`, at a first import and at an update."""

import json
from urllib.parse import parse_qsl

import pytest
import yaml

from tests.http.conftest import Api
from tests.http.test_requests import parts_of
from tests.importers.test_openapi import TEXT, api, posting, ref
from tests.importers.test_openapi_closing import having
from tests.support.projects import Project

FILE = {"type": "string", "format": "binary"}
NAMED = {"required": ["name"]}
SCHEMAS = {"Pet": having("id", "name", state=TEXT | {"default": "new"}) | NAMED}


def parameter(name, where, required=False, **schema):
    return {"name": name, "in": where, "required": required, "schema": TEXT | schema}


def operation(
    name, schema, *parameters, media="application/json", required=True, **more
):
    body = {"required": required, "content": {media: {"schema": schema, **more}}}
    return {"operationId": name, "parameters": list(parameters), "requestBody": body}


def description(**paths):
    return api(
        {f"/{path}": {"post": each} for path, each in paths.items()}, schemas=SCHEMAS
    )


SHOP = api(
    {
        "/pets/{id}": {
            "patch": operation(
                "edit",
                {"allOf": [ref("Pet"), having("body", "tenant")]},
                parameter("id", "path"),
                parameter("name", "query"),
                parameter("X-Version", "header", True, default="2"),
                parameter("X-Trace", "header"),
            ),
            "delete": operation(
                "remove",
                {"anyOf": [having("reason"), {"type": "null"}]},
                parameter("id", "path"),
                parameter("tenant", "query", True),
                required=False,
            ),
        },
        "/form": {
            "post": operation(
                "form",
                having("a", tags={"type": "array"}),
                media="application/x-www-form-urlencoded",
                encoding={"tags": {"explode": False}},
            )
        },
        "/upload": {
            "post": operation(
                "upload",
                having(sheet=FILE | {"contentMediaType": "text/csv"}),
                parameter("filename", "query"),
                media="multipart/form-data",
            )
        },
        "/union": {
            "post": operation(
                "union",
                having("tenant", "a")
                | {"minProperties": 0}
                | {"patternProperties": {"^x": TEXT}},
            )
        },
    },
    schemas=SCHEMAS,
)


@pytest.fixture(scope="module")
def shop(build, tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("shop"))
    project.configure(["mcp"])
    project.write("api.json", json.dumps(SHOP))
    hidden = "--hide", "x-*", "--hide", "tenant", "--hide", "state"
    done = project.run("import", "api.json", "--flatten", *hidden)
    assert "toolbox.given(tenant=...)" in done.err
    package = build({"api": project.read("specs/api.yaml")})
    return Api(package, "httpx", False, given={"tenant": "acme"})


def test_fields_are_arguments_and_a_clashing_one_keeps_its_name_in_the_body(shop):
    call = {"id": "7", "name": "q", "body_id": "8", "body_name": "Rex", "body": "b"}
    request = shop.request("edit", call)
    assert request.url.raw_path == b"/v1/pets/7?name=q"
    assert json.loads(request.content) == {"id": "8", "name": "Rex", "body": "b"}
    assert shop.call("edit", {"id": "7"}).status == "invalid"
    request = shop.request("remove", {"id": "7", "reason": "sold"})
    assert json.loads(request.content) == {"reason": "sold"}


def test_forms_keep_their_encodings(shop):
    request = shop.request("form", {"a": "1", "tags": ["x", "y"]})
    assert parse_qsl(request.content.decode()) == [("a", "1"), ("tags", "x,y")]
    for names, name in ({}, "sheet.csv"), ({"body_filename": "may.csv"}, "may.csv"):
        request = shop.request("upload", {"sheet": "a", "filename": "q", **names})
        assert parts_of(request) == [("sheet", name, "text/csv", b"a")]


def test_a_hidden_parameter_is_filled_or_left_out(shop):
    call = {"id": "7", "body_name": "Rex"}
    request = shop.request("edit", call)
    assert request.headers["x-version"] == "2" and "x-trace" not in request.headers
    assert json.loads(request.content) == {"name": "Rex"}
    assert shop.request("remove", {"id": "7"}).url.query == b"tenant=acme"
    for name in "X-Version", "X-Trace", "tenant", "state":
        assert shop.call("edit", call | {name: "x"}).status == "invalid"
    assert shop.call("union", {"body": {"a": "x"}}).status == "ok"
    assert shop.call("union", {"body": {"tenant": "x"}}).status == "invalid"


def test_a_body_that_would_change_its_meaning_stays(importing):
    bodies = {
        "is not an object": operation("a", {"type": "array"}),
        "lists no fields": operation("b", {"type": "object"}),
        "takes keys": operation("c", having("a") | {"additionalProperties": TEXT}),
        'has "oneOf"': operation("d", {"oneOf": [ref("Pet"), TEXT]}),
        'has "minProperties"': operation("e", having("a") | {"minProperties": 1}),
        "may be null": operation("f", having("a") | {"nullable": True}),
        "may be left out, but": operation("g", ref("Pet"), required=False),
    }
    paths = {each["operationId"]: each for each in bodies.values()}
    got = importing(description(**paths), "--flatten")
    for reason, each in bodies.items():
        name = each["operationId"]
        assert got.tools[name]["http"]["body"] == "body"
        assert f'"{name}" keeps its argument "body", a body that {reason}' in got.err


def test_a_field_with_an_empty_name_is_flattened(importing):
    got = importing(description(a=operation("a", having("", "b"))), "--flatten")
    assert list(got.tools["a"]["parameters"]["properties"]) == ["", "b"]


def test_a_fault_in_a_flattened_type_still_leaves_the_tool_out(importing):
    source = description(a=operation("a", ref("Bad")), b=operation("b", ref("Pet")))
    source["components"] = {"schemas": SCHEMAS | {"Bad": having(a=ref("Nowhere"))}}
    got = importing(source, "--flatten")
    assert got.code == 1 and list(got.tools) == ["b"]


def test_the_last_matching_effect_counts(importing):
    source = description(
        **{n: {"operationId": n} for n in ("purge_list", "filter", "x")}
    )
    rules = "*=destructive", "POST /filt*=read", "purge_*=read"
    got = importing(source, *(word for rule in rules for word in ("--effect", rule)))
    assert [tool["effect"] for tool in got.tools.values()] == [
        "read",
        "read",
        "destructive",
    ]
    assert "import-effect" not in got.err


def test_tool_json_and_what_matches_nothing(importing):
    schema = having("query", "api_version") | {"required": ["api_version"]}
    tool = {
        "name": "find",
        "inputSchema": {"$ref": "#/$defs/A", "$defs": {"A": schema}},
    }
    tool["input_examples"] = [{"query": "a", "api_version": "1"}]
    options = "--hide api_version --hide qurey --effect find=read --effect zap*=read --flatten"
    got = importing(tool, *options.split())
    assert got.code == 0 and got.err.count("warning[import-unmatched]") == 3
    assert 'did you mean "query"' in got.err and '"zap*" matches no tool' in got.err
    assert got.tools["find"]["effect"] == "read"
    assert got.tools["find"]["examples"] == [{"query": "a"}]
    assert (
        got.spec["$defs"]["A"]["properties"]["api_version"]["valueFrom"]
        == "api_version"
    )


@pytest.mark.parametrize("words", ["--effect read", "--effect a=reed", "--hide="])
def test_a_bad_option(importing, words):
    got = importing({"name": "t"}, *words.split())
    assert (got.code, got.text) == (2, "")


def spec_of(project):
    return yaml.safe_load(project.read("specs/got.yaml"))


def test_the_options_reach_a_tool_that_arrives_later_and_is_named_first(
    project, importing
):
    add = operation("add", ref("Pet"))
    importing(description(a=add), "--flatten", "--hide", "trace", "--effect", "z*=read")
    wide = operation("add", having(*(f"f{n}" for n in range(210))))
    later = operation("zap", ref("Pet"), parameter("trace", "query"))
    project.write("source.json", json.dumps(description(a=wide, z=later)))
    for flag in "--check", "--update":
        lines = project.run("import", flag).out.splitlines()
        assert lines[1] == "  added tools.zap (read)" and lines[202].endswith(" more")
    fields = spec_of(project)["tools"]["zap"]["parameters"]["properties"]
    assert (
        list(fields) == ["id", "name", "state", "trace"] and fields["trace"]["hidden"]
    )


def test_an_update_adds_options_and_edits_move_with_the_fields(project, importing):
    source = description(a=operation("add", ref("Pet"), parameter("trace", "query")))
    text = importing(source, "--effect", "add=read", "--effect", "a*=write").text
    text = text.replace("name: {type: string}", "name: {type: string, maxLength: 9}")
    text = text.replace("      id: {type: string}\n", "")
    project.write("specs/got.yaml", f"{text}    examples: [{{body: {{name: Rex}}}}]\n")
    options = "--flatten --hide trace --effect add=idempotent".split()
    assert project.run("import", "--check", *options).code == 1
    assert "flatten" not in project.read("specs/got.yaml")
    done = project.run("import", "--update", *options)
    assert done.code == 0, done.err
    spec = spec_of(project)
    assert spec["source"] == {
        "file": "source.json",
        "effects": ["a*=write", "add=idempotent"],
        "flatten": True,
        "hide": ["trace"],
    }
    tool = spec["tools"]["add"]
    assert "$defs" not in spec and tool["examples"] == [{"name": "Rex"}]
    assert tool["effect"] == "idempotent" and tool["parameters"]["properties"] == {
        "name": TEXT | {"maxLength": 9},
        "state": TEXT | {"default": "new"},
        "trace": TEXT | {"hidden": True},
    }
    assert project.run("import", "--check").code == 0


def test_an_option_that_changes_nothing_yet_is_recorded(project, importing):
    importing({"name": "t"})
    done = project.run("import", "--update", "got", "--effect", "purge*=destructive")
    assert done.code == 0 and "import-unmatched" in done.err
    project.write("source.json", json.dumps([{"name": n} for n in ("t", "purge", "u")]))
    out = project.run("import", "--update").out
    assert "tools.purge (destructive)\n  added tools.u (write, by default)" in out


def test_edits_follow_a_one_of_that_the_source_makes_overlap(project, importing):
    def source(second):
        union = {"oneOf": [{"type": "integer"}, {"type": second}]}
        return posting(union)

    text = importing(source("string")).text
    project.write("specs/got.yaml", text.replace("integer", "integer, minimum: 1"))
    project.write("source.json", json.dumps(source("number")))
    assert project.run("import", "--update").code == 0
    [tool] = spec_of(project)["tools"].values()
    assert tool["parameters"]["properties"]["body"] == {
        "anyOf": [{"type": "integer", "minimum": 1}, {"type": "number"}]
    }


def test_a_required_header_with_a_default_is_optional(importing):
    headers = [
        parameter("A", "header", True, default="1"),
        parameter("B", "header", True, default="1", enum=["2", "3"]),
        parameter("C", "header", True),
    ]
    got = importing(description(a={"operationId": "a", "parameters": headers}))
    assert got.tools["a"]["parameters"]["required"] == ["B", "C"]


def test_a_form_s_type_gains_file_names_only_as_a_form(importing):
    form = operation("form", ref("Scan"), media="multipart/form-data")
    source = description(a=form, b=operation("json", ref("Scan")))
    scan = having("filename", pages={"type": "array", "items": FILE})
    source["components"] = {"schemas": {"Scan": scan | {"additionalProperties": False}}}
    got = importing(source)
    call = {"body": {"pages": ["a"], "pages_filename": ["1.txt"]}}
    assert got.accepts("form", call) and not got.accepts("json", call)
