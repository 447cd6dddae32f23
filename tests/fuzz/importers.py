"""Fuzz the importers of tool JSON and OpenAPI with atheris.

    python -m tests.fuzz.importers -max_total_time=600

The input is `--flatten`, `--hide` and `--effect`, and a list of edits to a seed document:
random bytes would rarely get past the JSON reader. An import may refuse, but only with
diagnostics. What it writes must read alike under PyYAML and the compiler's reader, and
must compile.
"""

import json
import sys
from functools import lru_cache
from pathlib import Path
from typing import Any

import atheris
import yaml

with atheris.instrument_imports(include=["toolbake.importers"]):
    from toolbake.importers import openapi, spec_writer, tool_json
    from toolbake.importers.curation import EFFECTS, Curation, curated
    from toolbake.importers.selection import Selection

from toolbake.cli.import_.trial_build import TrialBuild
from toolbake.config import load_config
from toolbake.diagnostics import Diagnostic, Failure, has_errors
from toolbake.documents import read_document
from toolbake.jsonschema.keywords import KEYWORDS, words

PET = {"$ref": "#/components/schemas/Pet"}
TEXT = {"type": "string", "nullable": True}
POINT = {"type": "object", "required": ["x"], "properties": {"x": TEXT, "y": TEXT}}
CONTENT = {"content": {"application/json": {"schema": PET}}}
SCHEMA = {
    "$schema": "http://json-schema.org/draft-07/schema#",
    "properties": {"a": {"$ref": "#/definitions/A"}, "b": POINT, "c": POINT},
    "definitions": {"A": {"anyOf": [{"items": [{"$ref": "#"}]}, {"enum": [1, "a"]}]}},
}
OPERATION = {
    "parameters": [{"name": "id", "in": "query", "schema": TEXT}],
    "requestBody": CONTENT,
    "responses": {"200": CONTENT},
}
TAG = {"propertyName": "x", "mapping": {"cat": "Cat"}}
FIELDS = {"id": {"const": 1}, "x": {"format": "binary"}, "y": {"default": "a"}}
FORM = {
    "schema": {"allOf": [POINT, {"properties": FIELDS}]},
    "encoding": {"y": {"contentType": "text/plain"}},
}
UPLOAD = {
    "parameters": [{"name": "X-Y", "in": "header", "required": True, "schema": TEXT}],
    "requestBody": {"required": True, "content": {"multipart/form-data": FORM}},
}
SEEDS: list[Any] = [
    {"tools": [{"name": "a", "inputSchema": SCHEMA, "outputSchema": POINT}]},
    [{"type": "function", "function": {"name": "a", "parameters": POINT}}],
    {
        "name": "a",
        "input_schema": {"allOf": [SCHEMA, {**POINT, "additionalProperties": False}]},
    },
    {"functionDeclarations": [{"name": "a", "parameters": POINT}]},
    {"toolSpec": {"name": "a", "inputSchema": {"json": {"q": TEXT, "r": "int"}}}},
    {
        "openapi": "3.0.0",
        "paths": {"/a/{id}": {"post": OPERATION}},
        "components": {
            "schemas": {"Pet": {**POINT, "discriminator": TAG}, "Cat": {"allOf": [PET]}}
        },
    },
    {
        "openapi": "3.1.0",
        "paths": {"/a/{id}": {"patch": OPERATION, "put": UPLOAD}},
        "components": {"schemas": {"Pet": {"type": "object", "properties": FIELDS}}},
    },
]
PATTERNS = "* a b id x y x-y body body_* ? [ [!a] [z-a] =".split() + ["P* /a/*"]
WORDS = sorted(KEYWORDS | words("""
    $id id definitions defs ref dependencies additionalItems example nullable
    discriminator mapping propertyName optional name tools function parameters
    annotations input_examples readOnlyHint json in path header content schema get
    tags operationId object array null dict INTEGER any uuid body Cat Pet # #a
    #/properties/a #/definitions/A #/properties #/components/schemas/Cat
    #/components/schemas/Pet #/paths/~1a~1{id}
    http://json-schema.org/draft-04/schema# http://[ 1e3 << 200 image/png
    """))
VALUES = [None, True, False, 0, -1, 1.5, 10**30, 1e308, "", [], {}, PET, TEXT, TAG]
SOURCE = str(
    Path(__file__).parent / "no-such-folder/source.json"
)  # so no file is beside it
CONFIG = load_config(Path(__file__).parent)  # no project is here: the defaults


def containers(value: Any) -> list[Any]:
    nodes = [value]
    for node in nodes:
        members = node.values() if isinstance(node, dict) else node
        nodes += [member for member in members if isinstance(member, dict | list)]
    return nodes


def edited(source: Any) -> Any:
    def word() -> str:
        if source.ConsumeIntInRange(0, 7):
            return source.PickValueInList(WORDS)
        return source.ConsumeUnicode(6)

    document = json.loads(json.dumps(source.PickValueInList(SEEDS)))
    for _ in range(12):
        if not source.remaining_bytes():
            break
        nodes = containers(document)
        node, kind = source.PickValueInList(nodes), source.ConsumeIntInRange(0, 2)
        value = (
            source.PickValueInList(nodes if kind == 1 else VALUES) if kind else word()
        )
        value = json.loads(
            json.dumps(value if source.ConsumeIntInRange(0, 3) else [value])
        )
        if isinstance(node, list):
            node.append(value)
        else:
            node[
                (
                    source.PickValueInList(list(node))
                    if node and source.ConsumeBool()
                    else word()
                )
            ] = value
    return document


@lru_cache(maxsize=1)
def check(text: str) -> list[Diagnostic]:
    return TrialBuild(CONFIG, "fuzzed.yaml").check(text)


def options(source: Any) -> Curation:
    def patterns() -> list[str]:
        count = source.ConsumeIntInRange(0, 2)
        return [source.PickValueInList(PATTERNS) for _ in range(count)]

    effects = [f"{each}={source.PickValueInList(list(EFFECTS))}" for each in patterns()]
    return Curation(source.ConsumeBool(), patterns(), effects)


def one_input(data: bytes) -> None:
    choices = atheris.FuzzedDataProvider(data)
    curation, text = options(choices), json.dumps(edited(choices))
    try:
        document = read_document(text.encode(), "source.json")
        if openapi.is_openapi(document):
            source = openapi.read_tools(document, SOURCE, Selection())
        else:
            source = tool_json.read_tools(document, "source.json")
        written = spec_writer.write_spec(curated(source, curation), check)
        if written.document["tools"]:
            ours = read_document(written.text.encode(), "fuzzed.yaml")
            theirs = yaml.load(written.text, yaml.CSafeLoader)
            assert json.dumps(ours) == json.dumps(theirs)
            assert not has_errors(check(written.text))
        assert not written.left_out or has_errors(written.diagnostics)
    except Failure:
        return
    except Exception:
        print(curation, text, file=sys.stderr)
        raise


if __name__ == "__main__":
    atheris.Setup(
        [sys.argv[0], "-len_control=0", "-max_len=128", *sys.argv[1:]], one_input
    )
    atheris.Fuzz()
