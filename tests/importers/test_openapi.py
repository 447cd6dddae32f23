"""OpenAPI operations as tools."""

import pytest

TEXT = {"type": "string"}


def ref(name, section="schemas"):
    return {"$ref": f"#/components/{section}/{name}"}


def content(schema, media="application/json", **more):
    return {"content": {media: {"schema": schema}}, **more}


def api(paths, version="3.0.3", **components):
    return {
        "openapi": version,
        "info": {"title": "Pets"},
        "paths": paths,
        "components": components,
    }


def posting(schema, **schemas):
    operation = {"operationId": "t", "requestBody": content(schema, required=True)}
    return api({"/": {"post": operation}}, schemas=schemas)


def test_each_operation_is_a_tool_with_the_effect_of_its_method(importing):
    item = {
        "get": {
            "operationId": "pets/get",
            "summary": "One pet.",
            "description": "By id.",
        },
        "put": {"operationId": "same"},
        "post": {"operationId": "same", "deprecated": True},
        "patch": {},
        "delete": {},
    }
    got = importing(api({"/pets/{id}": item, "x-note": 1}, "3.1.0"))
    assert got.code == 0 and got.spec["description"] == "Pets"
    assert {name: tool["effect"] for name, tool in got.tools.items()} == {
        "pets/get": "read",
        "same": "idempotent",
        "same_2": "write",
        "patch_pets_id": "write",
        "delete_pets_id": "destructive",
    }
    assert got.tools["pets/get"]["description"] == "One pet.\n\nBy id."
    assert got.tools["same_2"]["deprecated"] is True
    assert got.accepts("same", {"id": "1"}) and not got.accepts("same", {})
    assert 'undeclared parameter "id"' in got.err


def test_parameters_of_every_place_and_clashing_names(importing):
    operation = {
        "operationId": "t",
        "parameters": [
            {
                "name": "id",
                "in": "query",
                "schema": {"type": "integer"},
                "required": True,
            },
            {"name": "body", "in": "query", **content({"type": "boolean"})},
            {"name": "query_id", "in": "cookie", "schema": TEXT},
            {"name": "Authorization", "in": "header", "schema": TEXT},
            {**ref("Trace", "parameters"), "description": "Mine."},
        ],
        "requestBody": content({"properties": {"id": {"type": "null"}}}, required=True),
    }
    shared = [
        {"name": "id", "in": where, "schema": TEXT} for where in ("query", "path")
    ]
    trace = {"name": "X-Trace", "in": "header", "schema": TEXT, "example": "a"}
    paths = {"/{id}": {"parameters": shared, "put": operation}}
    got = importing(api(paths, parameters={"Trace": trace}))
    assert got.tools["t"]["http"] == {
        "method": "PUT",
        "path": "/{id}",
        "body": "body",
        "query": ["query_query_id", "query_body"],
        "header": ["X-Trace"],
        "cookie": ["query_id"],
        "encoding": {
            "query_query_id": {"name": "id"},
            "query_body": {"name": "body", "content_type": "application/json"},
        },
    }
    assert got.tools["t"]["parameters"] == {
        "type": "object",
        "required": ["id", "body", "query_query_id"],
        "additionalProperties": False,
        "properties": {
            "id": TEXT,
            "body": {"properties": {"id": {"type": "null"}}},
            "query_query_id": {"type": "integer"},
            "query_body": {"type": "boolean"},
            "X-Trace": {**TEXT, "description": "Mine.", "examples": ["a"]},
            "query_id": TEXT,
        },
    }
    assert got.err.count("import-renamed") == 2


@pytest.mark.parametrize(
    "schema",
    [
        {**TEXT, "nullable": True},
        {**TEXT, "enum": ["a"], "nullable": True},
        {**ref("Text"), "nullable": True},
        {"allOf": [ref("Text")], "nullable": True},
        {"anyOf": [ref("Text"), {"nullable": True}]},
        {"oneOf": [ref("Text"), {"type": "array"}], "nullable": True},
    ],
)
def test_nullable_admits_null_and_nothing_more(importing, schema):
    got = importing(posting(schema, Text=TEXT))
    assert [got.accepts("t", {"body": v}) for v in ("a", None, 1)] == [
        True,
        True,
        False,
    ]


def pet(field, *bases):
    return {"allOf": [*bases, {"properties": {field: {"type": "boolean"}}}]}


TAG = {"propertyName": "kind", "mapping": {"cat": "Cat", "tom": ref("Cat")["$ref"]}}
BASE = {"type": "object", "properties": {"kind": TEXT, "name": TEXT}}
BRANCHES = {"oneOf": [ref("Cat"), ref("Dog")], "discriminator": TAG}
HEIRS = {"Cat": pet("purrs", ref("Pet")), "Dog": pet("barks", ref("Pet"))}


@pytest.mark.parametrize(
    "schemas",
    [
        {"Pet": BRANCHES, "Cat": pet("purrs", BASE), "Dog": pet("barks", BASE)},
        {"Pet": {**BASE, "discriminator": TAG}, **HEIRS},
        {"Pet": {**BASE, **BRANCHES}, **HEIRS},
    ],
    ids=["union", "heirs", "both"],
)
def test_the_discriminator_chooses_the_branch(importing, schemas):
    got = importing(posting(ref("Pet"), **schemas))
    assert got.code == 0
    for body in (
        {"kind": "cat", "purrs": True},
        {"kind": "tom"},
        {"kind": "Dog", "purrs": 1},
    ):
        assert got.accepts("t", {"body": body})
    for body in (
        {"kind": "cat", "purrs": 1},
        {"kind": "Cat"},
        {"kind": "Dog", "name": 1},
        {},
    ):
        assert not got.accepts("t", {"body": body})


def test_a_branch_that_states_its_tag_is_left_alone(importing):
    branches = {
        n: {"properties": {"kind": {"enum": [n.lower()]}}} for n in ("Cat", "Dog")
    }
    union = {
        "oneOf": [ref("Cat"), ref("Dog")],
        "discriminator": {"propertyName": "kind"},
    }
    body = importing(posting(union, **branches)).tools["t"]["parameters"]["properties"][
        "body"
    ]
    assert body == {"oneOf": [{"$ref": "#/$defs/Cat"}, {"$ref": "#/$defs/Dog"}]}


def test_requests_and_responses_differ_by_read_only_and_write_only(importing):
    fields = {"id": {**TEXT, "readOnly": True}, "secret": {**TEXT, "writeOnly": True}}
    document = posting(
        ref("User"), User={"required": list(fields), "properties": fields}
    )
    responses = {"201": content(ref("User")), "204": {}, "404": content(TEXT)}
    document["paths"]["/"]["post"]["responses"] = responses
    got = importing(document)
    assert list(got.spec["$defs"]) == ["ResponseUser", "User"]
    assert got.accepts("t", {"body": {"secret": "s"}}) and not got.accepts(
        "t", {"body": {}}
    )
    verdicts = [got.accepts("t", v, "returns") for v in ({"id": "1"}, None, {})]
    assert verdicts == [True, True, False]


@pytest.mark.parametrize(
    "schema",
    [
        {"required": ["id", "name"], "properties": {"id": ref("Id")}},
        {"required": ["id", "name"], "properties": {"id": {"allOf": [ref("Id")]}}},
        {"required": ["id", "name"], "allOf": [ref("Base")]},
        {"allOf": [ref("Base"), {"required": ["id", "name"]}]},
    ],
)
def test_read_only_counts_wherever_it_is_said(importing, schema):
    types = {
        "Id": {**TEXT, "readOnly": True},
        "Base": {"properties": {"id": ref("Id")}},
    }
    got = importing(posting(schema, **types))
    verdicts = [got.accepts("t", {"body": body}) for body in ({"name": "a"}, {})]
    assert verdicts == [True, False]


def test_it_says_what_it_could_not_carry(importing):
    operation = {
        "requestBody": content({}, "image/png"),
        "responses": {"200": content({}, "application/zip")},
        "callbacks": {"done": {}},
    }
    other = {"servers": [{"url": "/uploads"}]}
    item = {"post": operation, "get": other}
    document = api({"/": item}, securitySchemes={"key": {}})
    got = importing({**document, "webhooks": {"sent": {}}, "servers": [{"url": "/"}]})
    assert got.code == 0 and got.tools["post"]["parameters"]["properties"] == {
        "body": TEXT
    }
    for words in (
        "image/png",
        "application/zip",
        "callbacks",
        "security schemes",
        "webhooks",
        "servers",
        "/uploads",
    ):
        assert words in got.err


def test_a_broken_shared_type_costs_only_the_tools_that_take_it(importing):
    paths = {
        "/a": {"post": {"requestBody": content(ref("Bad"))}},
        "/b": {"get": {"responses": {"200": content(ref("Bad"))}}},
        "/c": {"get": {"parameters": [ref("Loop", "parameters")]}},
        "/d": {"get": None},
    }
    components = {
        "schemas": {"Bad": {"items": {"$ref": "other.yaml#/X"}}},
        "parameters": {"Loop": ref("Loop", "parameters")},
    }
    got = importing(api(paths, **components))
    assert got.code == 1 and list(got.tools) == ["get_b"]
    assert "returns" not in got.tools["get_b"] and "in a circle" in got.err


def test_filters(importing):
    tags = {"listPets": ["pets"], "addPet": ["pets", "admin"], "listUsers": []}
    document = api(
        {f"/{n}": {"get": {"operationId": n, "tags": tags[n]}} for n in tags}
    )
    assert list(importing(document, "--tag", "pets").tools) == ["listPets", "addPet"]
    both = importing(document, "--tag", "admin", "--operation", "*Users")
    assert list(both.tools) == ["addPet", "listUsers"]
    mistyped = importing(document, "--tag", "pet")
    assert (mistyped.code, mistyped.text) == (
        1,
        "",
    ) and 'did you mean "pets"' in mistyped.err


def test_yaml_with_bare_numbers(importing, project):
    answer = "{200: {content: {text/plain: {}}}}"
    project.write(
        "api.yml", f"openapi: 3.0\npaths:\n  /on:\n    get: {{responses: {answer}}}\n"
    )
    assert importing("api.yml").tools["get_on"]["returns"] == TEXT


def test_an_unknown_version_is_refused_with_a_fix(importing):
    got = importing({"swagger": "1.2", "paths": {}})
    assert got.code == 1 and "convert it to Swagger 2.0 or OpenAPI 3" in got.err


@pytest.mark.parametrize("version", [{"openapi": "3.1.0"}, {"swagger": "2.0"}])
def test_the_headers_of_successful_replies_are_listed_but_for_credentials(
    importing, version
):
    shown = ["ETag", "X-Next-Page-Token", "X-Remaining-Tokens"]
    others = "Set-Cookie Authorization X-Api-Key X-Refresh-Token X-Pass Content-Type"
    responses = {
        "200": {"headers": {name: {} for name in (*shown, *others.split(), "a b")}},
        "201": {"$ref": "#/x-made"},
        "429": {"headers": {"Retry-After": {}}},
    }
    schemes = {"pass": {"type": "apiKey", "in": "header", "name": "X-Pass"}}
    got = importing(
        {
            **version,
            "paths": {"/": {"post": {"responses": responses}}},
            "x-made": {"headers": {"etag": {}, "X-Id": {"$ref": "#/gone"}}},
            "securityDefinitions": schemes,
            "components": {"securitySchemes": schemes},
        }
    )
    assert got.tools["post"]["http"]["response_headers"] == [*shown, "X-Id"]
    assert got.code == 0 and '"X-Refresh-Token", which may be a credential' in got.err
