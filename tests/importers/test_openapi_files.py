"""A description that is spread over several files."""

import json
import os

import pytest

from tests.importers.test_openapi import posting, ref

FILES = {
    "api/openapi.yaml": """
openapi: 3.1.0
paths:
  /pets: {$ref: paths/pets.yaml}
  /owners: {get: {$ref: "./paths/owners.json#/list"}}
components:
  schemas: {$ref: my%20types/index.yaml}
  parameters: {Limit: {name: limit, in: query, schema: {type: integer}}}
""",
    "api/paths/pets.yaml": """
post:
  operationId: add
  parameters: [$ref: "../openapi.yaml#/components/parameters/Limit"]
  requestBody:
    content: {application/json: {schema: {$ref: "../openapi.yaml#/components/schemas/Pet"}}}
""",
    "api/paths/owners.json": '{"list": {"operationId": "owners", "tags": ["people"]}}',
    "api/my types/index.yaml": "{Pet: {$ref: pet.yaml}, Dog: {$ref: hound.yaml}}",
    "api/my types/pet.yaml": """
oneOf: [$ref: cat.yaml, $ref: hound.yaml]
discriminator: {propertyName: kind, mapping: {cat: ./cat.yaml}}
""",
    "api/my types/hound.yaml": "{type: object}",
    "api/my types/cat.yaml": """
$id: https://example.com/cat
required: [id]
properties:
  id: {$ref: "#/$defs/Id"}
  value: {$ref: "#age"}
  friend: {$ref: pet.yaml}
$defs:
  Id: {type: string, readOnly: true}
  Age: {$anchor: age, type: integer}
""",
}


def test_references_are_relative_to_their_own_file(importing, project):
    for name, text in FILES.items():
        project.write(name, text)
    got = importing("api/openapi.yaml")
    assert got.code == 0 and list(got.tools) == ["add", "owners"]
    cat = {"kind": "cat", "value": 1, "friend": {"kind": "Dog"}}
    assert got.accepts("add", {"limit": 1, "body": cat})
    for change in (
        {"value": "a"},
        {"friend": {"kind": "cat", "value": "a"}},
        {"kind": "x"},
    ):
        assert not got.accepts("add", {"body": cat | change})
    assert list(importing("api/openapi.yaml", "--tag", "people").tools) == ["owners"]


@pytest.mark.parametrize("base", ["pet.json", "a.json#/components/schemas/Pet"])
@pytest.mark.parametrize("lists_them", [False, True])
def test_subtypes_in_files_of_their_own(importing, project, base, lists_them):
    pet = {"type": "object", "discriminator": {"propertyName": "kind"}}
    if lists_them:
        pet["oneOf"] = [{"$ref": "a.json#/components/schemas/Cat"}]
    cat = {"allOf": [{"$ref": base}, {"properties": {"age": {"type": "integer"}}}]}
    files = {"Pet": {"$ref": "pet.json"}, "Cat": {"$ref": "cat.json"}}
    for name, value in {
        "a": posting(ref("Pet"), **files),
        "pet": pet,
        "cat": cat,
    }.items():
        project.write(f"{name}.json", json.dumps(value))
    got = importing("a.json")
    bodies = [{"kind": "Cat", "age": 1}, {"kind": "Cat", "age": "1"}, {"kind": "Dog"}]
    assert [got.accepts("t", {"body": body}) for body in bodies] == [True, False, False]


@pytest.mark.parametrize(
    "reference, words",
    [
        ("../outside.yaml", "out of the description's folder"),
        ("%2E%2E/outside.yaml", "out of the description's folder"),
        ("{root}/outside.yaml", "out of the description's folder"),
        ("link.yaml", "out of the description's folder"),
        ("up/outside.yaml", "out of the description's folder"),
        ("sub/climbs.yaml", "out of the description's folder"),
        ("file://{root}/outside.yaml", "nothing is fetched"),
        ("http://127.0.0.1/a.yaml", "nothing is fetched"),
        (".env", "no .json, .yaml or .yml file"),
        ("pipe.yaml", "does not exist"),
        ("loop.yaml", "does not exist"),
        ("a%00.yaml", "cannot be read"),
        ("broken.yaml", "broken.yaml:2"),
    ],
)
def test_what_is_not_read(importing, project, reference, words):
    project.write("outside.yaml", "{description: PRIVATE}")
    project.write("api/.env", "PRIVATE=1")
    project.write("api/sub/climbs.yaml", "{$ref: ../../outside.yaml}")
    project.write("api/broken.yaml", "a: 1\nb: ]\n")
    os.symlink("../outside.yaml", "api/link.yaml")
    os.symlink("..", "api/up")
    os.symlink("loop.yaml", "api/loop.yaml")
    os.mkfifo("api/pipe.yaml")
    schema = {"$ref": reference.format(root=project.root)}
    project.write("api/a.json", json.dumps(posting(schema)))
    got = importing("api/a.json")
    assert got.code == 1 and words in got.err and "PRIVATE" not in got.err + got.text
