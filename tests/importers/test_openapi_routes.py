"""The `http` key that an import writes, OpenAPI 3.2's additions, and Swagger 2.0."""

import pytest

from tests.importers.test_openapi import TEXT, api, content, ref

LIST = {"type": "array", "items": TEXT}
FILE = {**TEXT, "format": "binary"}


def operation(method="post", path="/", **fields):
    return api({path: {method: {"operationId": "t", **fields}}}, "3.2.0")


def parameter(name, location="query", schema=TEXT, **more):
    return {"name": name, "in": location, "schema": schema, **more}


def test_only_an_unusual_style_is_written(importing):
    parameters = [
        parameter("id", "path", style="label"),
        parameter("plain", style="form", explode=False),
        parameter("usual", schema=LIST, style="form", explode=True),
        parameter("csv", schema=LIST, explode=False),
        parameter("slip", schema=LIST, style="simple"),
        parameter("deep", schema={"type": "object"}, style="deepObject", explode=True),
        parameter("url", allowReserved=True),
        parameter("c", "cookie", style="cookie"),
        parameter("Content-Length", "header"),
    ]
    got = importing(operation("get", "/{id}#again", parameters=parameters))
    assert got.tools["t"]["http"] == {
        "method": "GET",
        "path": "/{id}",
        "cookie": ["c"],
        "encoding": {
            "id": {"style": "label"},
            "csv": {"explode": False},
            "slip": {"explode": False},
            "deep": {"style": "deepObject"},
            "url": {"allow_reserved": True},
            "c": {"style": "cookie"},
        },
    }


@pytest.mark.parametrize(
    "offered, sent",
    [
        (["application/vnd.a+json", "text/json", "application/json"], None),
        (["*/*"], None),
        (["application/xml", "application/*+json"], None),
        (["application/json-patch+json", "application/merge-patch+json"], 1),
        (["application/xml", "application/x-www-form-urlencoded"], 1),
    ],
)
def test_plain_json_is_preferred(importing, offered, sent):
    body = {"content": {each: {"schema": {"title": each}} for each in offered}}
    tool = importing(operation(requestBody=body, responses={"200": body})).tools["t"]
    assert tool["parameters"]["properties"]["body"] == {"title": offered[-1]}
    assert tool["http"].get("content_type") == (sent and offered[sent])


def test_a_form_says_which_fields_are_files(importing):
    fields = {"a": FILE, "b": {"items": FILE}, "c": LIST, "d": {"type": "object"}}
    form = {
        "schema": {"allOf": [{"properties": fields}]},
        "encoding": {
            "a": {"contentType": "image/png, image/gif"},
            "c": {"explode": False},
        },
    }
    got = importing(operation(requestBody={"content": {"multipart/form-data": form}}))
    assert got.tools["t"]["http"]["encoding"]["body"]["fields"] == {
        "a": {"file": True, "content_type": "image/png", "filename_from": "a_filename"},
        "b": {"file": True, "filename_from": "b_filename"},
        "c": {"explode": False},
    }


def test_credentials_come_from_the_host(importing):
    parameters = [
        parameter("token", "path"),
        parameter("X-API-Key", "header", example="sk-123"),
        parameter("pass"),
        parameter("key", description="Your API key."),
        parameter("token", description="The next page's token."),
        parameter("pageToken"),
        {"name": "has_api_key", "in": "query", "schema": {"type": "boolean"}},
    ]
    form = content(ref("Form"), "application/x-www-form-urlencoded")
    document = operation("post", "/{token}", parameters=parameters, requestBody=form)
    document["components"] = {
        "schemas": {"Form": {"properties": {"accessToken": TEXT, "text": TEXT}}},
        "securitySchemes": {"a": {"type": "apiKey", "in": "query", "name": "pass"}},
    }
    got = importing(document)
    schema = got.tools["t"]["parameters"]
    fields = schema["properties"] | schema["properties"]["body"]["properties"]
    assert {n: f["valueFrom"] for n, f in fields.items() if "valueFrom" in f} == {
        "X-API-Key": "x_api_key",
        "pass": "pass",
        "key": "key",
        "accessToken": "access_token",
    }
    assert "body" in schema["required"] and "sk-123" not in got.text


def test_the_additions_of_3_2(importing):
    form = content({"properties": {"a": LIST}}, "application/x-www-form-urlencoded")
    lines = {"content": {"application/jsonl": ref("Lines", "mediaTypes")}}
    item = {
        "additionalOperations": {"COPY": {"operationId": "t", "requestBody": lines}},
        "query": {
            "operationId": "t",
            "tags": ["cats"],
            "parameters": [{"name": "all", "in": "querystring", **form}],
        },
    }
    own = {"$ref": "https://example.com/api.json#/components/schemas/Text"}
    document = api(
        {"/": item},
        "3.2.0",
        mediaTypes={"Lines": {"itemSchema": own}},
        schemas={"Text": TEXT},
    )
    document |= {
        "$self": "https://example.com/api.json",
        "tags": [
            {"name": "cats", "parent": "pets"},
            {"name": "pets", "parent": "cats"},
        ],
    }
    got = importing(document)
    query, copy = got.tools["t"], got.tools["t_2"]
    assert query["http"] == {"method": "QUERY", "path": "/", "querystring": "all"}
    assert (query["effect"], query["tags"]) == ("read", ["cats", "pets"])
    assert (copy["effect"], copy["http"]["method"]) == ("write", "COPY")
    assert got.accepts("t_2", {"body": ["a"]}) and not got.accepts("t_2", {"body": [1]})


def test_a_default_mapping_takes_every_other_tag(importing):
    union = {
        "oneOf": [ref("Cat"), ref("Other")],
        "discriminator": {"propertyName": "kind", "defaultMapping": "Other"},
    }
    document = operation(requestBody=content(union))
    cat = {"properties": {"purrs": {"type": "boolean"}}}
    document["components"] = {"schemas": {"Cat": cat, "Other": {"type": "object"}}}
    got = importing(document)
    bodies = [
        {},
        {"kind": "Dog", "purrs": 1},
        {"kind": "Cat"},
        {"kind": "Cat", "purrs": 1},
    ]
    assert [got.accepts("t", {"body": b}) for b in bodies] == [True, True, True, False]


@pytest.mark.parametrize(
    "item",
    [
        {"$ref": "missing.yaml"},
        {"get": {"$ref": "missing.yaml#/get"}},
        {"get": {"$ref": "#/nowhere"}},
        {"additionalOperations": {"COPY": {"$ref": "missing.yaml"}}},
        {"additionalOperations": ["COPY"]},
        {"fetch": {"responses": {}}},
        {"post": {"tags": ["a"], "requestBody": {"$ref": "missing.yaml"}}},
        {"post": {"tags": ["a"], "parameters": [{"name": "a", "in": "body"}]}},
        "get",
    ],
)
def test_no_operation_vanishes(importing, item):
    got = importing(api({"/a": {"GET": {"tags": ["a"]}}, "/b": item}), "--tag", "a")
    assert (got.code, list(got.tools)) == (1, ["get_a"]) and "error[" in got.err


SWAGGER = """
swagger: "2.0"
info: {title: Pets}
host: example.com
basePath: /v1
consumes: [application/xml, application/json]
parameters:
  Id: {name: id, in: path, required: true, type: integer, minimum: 0, exclusiveMinimum: true}
paths:
  /pets/{id}:
    parameters: [$ref: "#/parameters/Id"]
    put:
      parameters:
        - {name: pet, in: body, required: true, schema: {$ref: "#/definitions/Pet"}}
        - {name: csv, in: query, type: array, items: {type: string, enum: [a]}}
        - {name: tsv, in: header, type: array, collectionFormat: tsv, items: {type: string}}
        - {name: multi, in: query, type: array, collectionFormat: multi, items: {}}
      responses: {200: {schema: {$ref: "#/definitions/Cat"}}}
    post:
      parameters:
        - {name: photo, in: formData, type: file, required: true}
        - {name: tags, in: formData, type: array, items: {type: string}}
      responses: {200: {description: Done.}}
    patch:
      parameters: [{name: name, in: formData, type: string}]
definitions:
  Pet: {discriminator: kind, required: [kind], properties: {kind: {type: string}}}
  Cat:
    allOf:
      - $ref: "#/definitions/Pet"
      - properties: {age: {type: integer, x-nullable: true}}
"""


def test_swagger(importing, project):
    project.write("api.yaml", SWAGGER)
    got = importing("api.yaml")
    assert got.code == 0 and "https://example.com/v1" in got.err
    put, post, patch = got.tools.values()
    assert put["http"] == {
        "method": "PUT",
        "path": "/pets/{id}",
        "body": "body",
        "query": ["csv", "multi"],
        "header": ["tsv"],
        "accept": "application/json",
        "encoding": {"csv": {"explode": False}, "tsv": {"style": "tabDelimited"}},
    }
    call = {"id": 1, "body": {"kind": "Cat", "age": None}, "csv": ["a"]}
    assert got.accepts("put_pets_id", call)
    for change in ({"id": 0}, {"csv": ["b"]}, {"body": {"kind": "Cat", "age": "old"}}):
        assert not got.accepts("put_pets_id", call | change)
    assert not got.accepts("put_pets_id", {}, "returns") and "returns" not in post
    assert post["http"]["content_type"] == "multipart/form-data"
    assert post["http"]["encoding"]["body"]["fields"] == {
        "photo": {"file": True, "filename_from": "filename"},
        "tags": {"explode": False},
    }
    assert not got.accepts("post_pets_id", {"id": 1})
    assert patch["http"]["content_type"] == "application/x-www-form-urlencoded"
