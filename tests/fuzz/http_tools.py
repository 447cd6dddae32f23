"""Fuzz what HTTP tools read, with atheris: descriptions, arguments and replies.

    python -m tests.fuzz.http_tools -max_total_time=600

A description may be refused, but only with diagnostics. Arguments become a request with the
plan's own shape, or a ValueError. A reply becomes a value or an error, with no credential.
"""

import gzip
import json
import sys
import tempfile
from pathlib import Path
from typing import Any, get_args

import atheris
import httpx

with atheris.instrument_imports(
    include=["toolbake.importers", "toolbake.runtime.integrations"]
):
    from toolbake.importers import openapi, slimming
    from toolbake.runtime.integrations.http.exchange import Exchange

from toolbake.diagnostics import Failure
from toolbake.documents import read_document
from toolbake.importers.selection import Selection
from toolbake.runtime.core.calls import ToolError
from toolbake.runtime.integrations._request_plan import RequestPlan, Style

PET = {"$ref": "b.json#/Pet"}
LIST = {"name": "a", "in": "query", "type": "array", "items": {"type": "string"}}
FORM = {"multipart/form-data": {"schema": PET, "encoding": {"x": {"style": "form"}}}}
TAG = {"propertyName": "x", "mapping": {"cat": "#/Cat"}, "defaultMapping": "Cat"}
BESIDE = {
    "Pet": {"properties": {"x": {"format": "binary"}, "y": PET}, "discriminator": TAG},
    "Cat": {"allOf": [{"$ref": "#/Pet"}], "oneOf": [PET], "description": "A. B."},
    "Get": {"parameters": [{"name": "id", "in": "path", "schema": PET}], "tags": ["a"]},
}
SWAGGER_POST = {
    "parameters": [LIST, {**LIST, "name": "token", "in": "formData"}],
    "responses": {"200": {"schema": PET}},
}
POST = {"requestBody": {"content": FORM}, "responses": {"200": {"content": FORM}}}
ITEM = {"get": {"$ref": "b.json#/Get"}, "additionalOperations": {"COPY": POST}}
DESCRIPTIONS = [
    {"swagger": "2.0", "paths": {"/a": {"post": SWAGGER_POST}}, "definitions": BESIDE},
    {"openapi": "3.2.0", "paths": {"/{id}": ITEM}, "components": {"schemas": BESIDE}},
]
WORDS = [
    *"$ref $self $id $anchor name in body formData header cookie querystring path".split(),
    *"schema itemSchema content encoding contentType style explode required type".split(),
    *"file array collectionFormat consumes produces x-nullable securitySchemes servers".split(),
    *"parameters tags parent properties anyOf not b.json a.json # ../ #/paths */*".split(),
    *"/ \\ .. . % ? & = ; , | [ ] { } + é text/plain application/jsonl".split(),
    *("", " ", "\r\n", "\ud800", *get_args(Style)),
]
FOLDER = tempfile.TemporaryDirectory()
KEY = "sk-0123456789"
CLIENT = httpx.Client(
    base_url="http://127.0.0.1/v1",
    headers={"Authorization": f"Bearer {KEY}"},
    transport=httpx.MockTransport(lambda request: httpx.Response(200)),
)


def value(source: Any, depth: int = 0) -> Any:
    kind = source.ConsumeIntInRange(0, 6 if depth < 2 else 4)
    count = range(source.ConsumeIntInRange(1, 3))
    if kind == 5:
        return [value(source, depth + 1) for _ in count]
    if kind == 6:
        return {source.PickValueInList(WORDS): value(source, depth + 1) for _ in count}
    if kind == 4:
        return "".join(source.PickValueInList(WORDS) for _ in count)
    if kind == 3:
        return source.PickValueInList([None, True, 0, 1.5, [], {}, dict(PET)])
    return source.PickValueInList(WORDS) if kind else source.ConsumeUnicode(6)


def description(source: Any) -> None:
    files = json.loads(json.dumps([source.PickValueInList(DESCRIPTIONS), BESIDE]))
    options = slimming.Slimming(
        source.ConsumeIntInRange(1, 3), source.ConsumeInt(1) % 9
    )
    while source.remaining_bytes():
        nodes = list(files)
        for node in nodes:
            members = node.values() if isinstance(node, dict) else node
            nodes += [member for member in members if isinstance(member, dict | list)]
        node = source.PickValueInList(nodes)
        if isinstance(node, list):
            node.append(value(source))
        else:
            keys = list(node) if node and source.ConsumeBool() else WORDS
            node[source.PickValueInList(keys)] = json.loads(json.dumps(value(source)))
    Path(FOLDER.name, "b.json").write_text(json.dumps(files[1]))
    path = str(Path(FOLDER.name, "a.json"))
    try:
        document = read_document(json.dumps(files[0]).encode(), path)
        slimming.slimmed(openapi.read_tools(document, path, Selection()), options)
    except Failure:
        pass
    except Exception:
        print(json.dumps(files), file=sys.stderr)
        raise


def arguments(source: Any) -> None:
    def styled(*styles: Style) -> Any:
        return {
            "style": source.PickValueInList(list(styles)),
            "explode": source.ConsumeBool(),
        }

    plan: RequestPlan = {
        "method": "POST",
        "path": "/a/{p}/z",
        "arguments": {
            "p": "path",
            "q": "query",
            "h": "header",
            "c": "cookie",
            "b": "body",
        },
        "encoding": {
            "p": styled("simple", "label", "matrix"),
            "q": styled("form", "pipeDelimited", "deepObject"),
            "h": styled("simple"),
            "c": styled("form", "cookie"),
        },
        "content_type": source.PickValueInList(
            [
                "application/json",
                "application/x-www-form-urlencoded",
                "multipart/form-data",
            ]
        ),
    }
    call = {name: value(source) for name in plan["arguments"]}
    try:
        request = Exchange(CLIENT, plan, call, call, 1000, {}).prepared()
    except ValueError:
        return
    segments = request.url.raw_path.partition(b"?")[0].split(b"/")
    assert request.url.host == "127.0.0.1" and not request.url.fragment
    assert segments[:3] + segments[4:] == [b"", b"v1", b"a", b"z"] and segments[3]
    assert not any(b"\n" in text or b"\r" in text for _, text in request.headers.raw)


def reply(source: Any) -> None:
    plan: RequestPlan = {"method": "GET", "path": "/", "arguments": {}}
    exchange = Exchange(CLIENT, plan, {}, {}, 200, {})
    types = ["", "application/json", "text/plain; charset=", "text/html; charset*="]
    charsets = [
        "",
        "utf-16",
        "idna",
        "punycode",
        "hex",
        "\0",
        "unicode_escape",
        "a'b'c",
    ]
    headers = {
        "content-type": source.PickValueInList(types)
        + source.PickValueInList(charsets),
        "content-encoding": source.PickValueInList(["", "", "gzip", "deflate", "br"]),
        "link": source.PickValueInList(["", f"</?page=2&key={KEY}>"]),
        "retry-after": source.PickValueInList(["", "1 Jan "])
        + source.ConsumeUnicodeNoSurrogates(12),
    }
    status, packs = source.PickValueInList([200, 401, 429]), source.ConsumeBool()
    content = source.ConsumeBytes(20) + KEY.encode() + source.ConsumeBytes(200)
    raw = {name: text.encode() for name, text in headers.items()}
    response = httpx.Response(status, headers=raw, request=exchange.request)
    exchange.feed(response, gzip.compress(content, mtime=0) if packs else content)
    try:
        relayed = exchange.value(response, was_read=False)
        shown = json.dumps(relayed, allow_nan=False, default=repr)
    except ToolError as error:
        shown = error.message
    assert KEY not in shown


def one_input(data: bytes) -> None:
    source = atheris.FuzzedDataProvider(data)
    source.PickValueInList([description, arguments, reply])(source)


if __name__ == "__main__":
    atheris.Setup(
        [sys.argv[0], "-len_control=0", "-max_len=96", *sys.argv[1:]], one_input
    )
    atheris.Fuzz()
