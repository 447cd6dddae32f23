"""For each operation of four real APIs, openapi-core accepts our requests and reads them back.

It cannot judge what `NOT_JUDGED` lists, nor what `on_the_wire` leaves out.
"""

import base64
import json
import os
import random
import re
import subprocess
from pathlib import Path

import jsonschema_rs
import pytest
import yaml

from tests.http.conftest import Api
from tests.importers.drawing import drawn
from tests.support.projects import REPOSITORY
from toolbake.documents import plain, read_document

pytestmark = [pytest.mark.shared, pytest.mark.external]

TOOLS = Path(
    os.environ.get("TOOLBAKE_OPENAPI_TOOLS", REPOSITORY / ".cache/openapi-tools")
)
OPERATIONS = {
    "openapi/qdrant.json": 69,
    "openapi/resend.yaml": 104,
    "apis/kubernetes-apps.json": 77,
    "apis/slack-swagger2.json": 174,
}
NOT_JUDGED = {
    # In OpenAPI 3.1 it reads a file as bytes, and then finds that bytes are no string.
    "contacts/create-import",
}
CALLS = 3
TRICKY = "a&b=c+d %41;é"
HOST_VALUES = {"token": "xoxb-1", "client_secret": "s+1"}


def for_openapi_core(path, folder):
    """The description as OpenAPI 3, served at the root, with no security and no defaults.

    openapi-core fills defaults in, which would hide whether we sent them.
    """
    if "swagger" in path.name:
        converter = TOOLS / "node_modules/.bin/swagger2openapi"
        converted = folder / "converted.json"
        subprocess.run(
            [converter, "--patch", "--warnOnly", "-o", converted, path], check=True
        )
        path = converted

    def stripped(node, has_names=False):
        if isinstance(node, list):
            return [stripped(item) for item in node]
        if not isinstance(node, dict):
            return node
        return {
            key: stripped(value, not has_names and key in ("properties", "responses"))
            for key, value in node.items()
            if has_names or key not in ("default", "security", "servers")
        }

    description = stripped(plain(read_document(path.read_bytes(), path.name)))
    (folder / "description.json").write_text(json.dumps(description))
    return folder / "description.json"


def with_tricky_text(value):
    if isinstance(value, dict):
        return {key: with_tricky_text(member) for key, member in value.items()}
    if isinstance(value, list):
        return [with_tricky_text(item) for item in value]
    return TRICKY if value == "abc" else value


def sampled_calls(name, tool, definitions):
    """Valid calls, as the handler gets them."""
    schema, draw = {**tool["parameters"], "$defs": definitions}, random.Random(name)
    is_valid = jsonschema_rs.validator_for(schema, validate_formats=True).is_valid
    calls = (with_tricky_text(drawn(schema, definitions, draw)) for _ in range(60))
    return list({json.dumps(call): call for call in calls if is_valid(call)}.values())[
        :CALLS
    ]


def split_host_values(call, schema, definitions):
    """What the model writes. The call itself gets the host's values."""
    if "$ref" in schema:
        schema = definitions[schema["$ref"].rpartition("/")[2]]
    written = dict(call)
    for key, field in schema.get("properties", {}).items():
        if "valueFrom" in field:
            call[key] = HOST_VALUES[field["valueFrom"]]
            written.pop(key, None)
        elif key == "body" and isinstance(call.get(key), dict):
            written[key] = split_host_values(call[key], field, definitions)
    return written


def on_the_wire(call, http):
    """HTTP has no way to write an empty list in a query, or to tell an empty form from none.

    A file's name is no field of its form.
    """
    is_form = "urlencoded" in http.get("content_type", "")
    fields = http.get("encoding", {}).get("body", {}).get("fields", {})
    if fields and "body" in call:
        names = {own.get("filename_from") for own in fields.values()}
        call = call | {
            "body": {k: v for k, v in call["body"].items() if k not in names}
        }
    return {
        name: value
        for name, value in call.items()
        if not (value == {} and is_form if name == http.get("body") else value == [])
    }


def as_call(reading, http):
    """openapi-core's reading, under the names of the tool's arguments."""
    renamed = {own.get("name"): name for name, own in http.get("encoding", {}).items()}
    call = {} if reading["body"] is None else {http["body"]: reading["body"]}
    for place in ("path", "query", "header", "cookie"):
        for name, value in reading[place].items():
            call[renamed[name] if name in call else name] = value
    return call


@pytest.mark.parametrize("file", OPERATIONS)
def test_every_operation(file, shared, project, build, tmp_path):
    source = shared / "corpus" / file
    assert project.run("import", source, "--name", "api", "--no-returns").code == 0
    spec = yaml.load(project.read("specs/api.yaml"), yaml.CSafeLoader)
    tools, definitions = spec["tools"], spec.get("$defs", {})
    assert len(tools) == OPERATIONS[file]
    package = build({"api": project.read("specs/api.yaml")}, targets=["mcp"])
    given = HOST_VALUES if "slack" in file else None
    api = Api(package, "httpx", False, base_url="http://127.0.0.1", given=given)

    cases = []
    for name, tool in tools.items():
        calls = sampled_calls(name, tool, definitions)
        assert calls, name
        for call in calls:
            api.request(name, split_host_values(call, tool["parameters"], definitions))
            cases.append((name, call))
    sent = [
        {
            "method": request.method,
            "target": request.url.raw_path.decode(),
            "headers": request.headers.multi_items(),
            "content": base64.b64encode(request.content).decode(),
        }
        for request in api.requests
    ]
    script, description = Path(__file__).with_name("read_back.py"), for_openapi_core(
        source, tmp_path
    )
    done = subprocess.run(
        [TOOLS / "bin/python", script, description],
        input=json.dumps(sent).encode(),
        stdout=subprocess.PIPE,
        check=True,
    )

    faults = []
    for (name, call), reading in zip(cases, json.loads(done.stdout), strict=True):
        http = tools[name]["http"]
        if name in NOT_JUDGED:
            assert reading["errors"], f"{name} can be judged now"
        elif reading["errors"] or as_call(reading, http) != on_the_wire(call, http):
            faults.append((name, reading["errors"] or (call, as_call(reading, http))))
    print(f"{file}: {len(cases)} calls of {len(tools)} operations")
    assert not faults, "\n".join(str(fault)[:500] for fault in faults[:10])


@pytest.mark.parametrize("file", OPERATIONS)
def test_a_flattened_tool_makes_the_same_request(
    file, shared, project, build, monkeypatch
):
    monkeypatch.setattr("secrets.token_hex", lambda size: "0" * 2 * size)  # a boundary
    specs, apis = [], []
    for flags in [], ["--flatten"]:
        words = shared / "corpus" / file, "--name", "api", "--no-returns", "--force"
        assert project.run("import", *words, *flags).code == 0
        specs.append(yaml.load(project.read("specs/api.yaml"), yaml.CSafeLoader))
        package = build({"api": project.read("specs/api.yaml")}, targets=["mcp"])
        given = HOST_VALUES if "slack" in file else None
        apis.append(Api(package, "httpx", False, given=given))

    def sent(api, name, call):
        request = api.request(name, call)
        is_json = "json" in request.headers.get("content-type", "")
        lines = sorted(re.split(rb"&|\r\n", request.content))
        return request.url, json.loads(request.content) if is_json else lines

    count, definitions = 0, specs[0].get("$defs", {})
    for name, tool in specs[0]["tools"].items():
        flat = specs[1]["tools"][name]["http"]
        if flat.get("body") == tool["http"].get("body"):
            continue
        renamed = {own.get("name"): k for k, own in flat.get("encoding", {}).items()}
        for call in sampled_calls(name, tool, definitions):
            call = {"body": {}} | split_host_values(
                call, tool["parameters"], definitions
            )
            fields = {renamed.get(k, k): v for k, v in (call["body"] or {}).items()}
            others = {k: v for k, v in call.items() if k != "body"}
            whole = call | {"body": call["body"] or {}}
            assert sent(apis[1], name, others | fields) == sent(apis[0], name, whole)
            count += 1
    assert count
    print(f"{file}: {count} flattened calls")
