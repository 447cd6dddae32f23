"""A forwarded result loses nothing, and holds no key that the server was given."""

import asyncio
import json
import shlex
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib import import_module

import pytest

from tests.integrations.test_serve import TOOLBAKE

SPEC = """
tools:
  plain: {description: Read., mcp: plain, effect: read, max_result_tokens: 2000000}
  typed: {description: Read., mcp: typed, returns: {type: object}}
  trimmed: {description: Read., mcp: plain, keep: [a]}
"""
KEY = "dummy-key-0123456789"


@pytest.fixture(scope="module")
def pkg(build):
    return build({"remote": SPEC}, targets=["mcp"])


@pytest.fixture
def forward(pkg):
    from mcp import Client, types
    from mcp.server.lowlevel import Server

    def forward(*blocks, tool="plain", error=None, **fields):
        content = [
            {"type": "text", "text": b} if isinstance(b, str) else b for b in blocks
        ]

        async def list_tools(context, params):
            any_object = {"type": "object"}
            output = any_object | {"properties": {"a": {"type": "number"}}}
            typed = types.Tool(
                name="typed", input_schema=any_object, output_schema=output
            )
            return types.ListToolsResult(
                tools=[typed] if "structuredContent" in fields else []
            )

        async def call_tool(context, params):
            if error:
                raise error
            return types.CallToolResult.model_validate({"content": content, **fields})

        async def main():
            server = Server("up", on_list_tools=list_tools, on_call_tool=call_tool)
            async with Client(server) as client:
                bind = import_module(f"{pkg.__name__}.integrations.mcp").bind
                secrets = {"DESK": KEY, "FOLDER": "/srv/notes"}
                tools = pkg.Toolbox(bind(pkg.remote, client, secrets=secrets))
                return await tools.arun([pkg.Call(tool)])

        return asyncio.run(main())[0]

    return forward


def resource(**fields):
    return {"type": "resource", "resource": {"uri": "file:///a", **fields}}


@pytest.mark.parametrize(
    "structured, texts, content",
    [
        ({"a": 1}, ['{\n "a": 1\n}'], '{"a":1}'),
        ({"a": 1}, ["Stale.", '{"a": 1}'], '{"result":{"a":1},"text":"Stale."}'),
        ({"a": 1}, ['{"a": 2}'], '{"result":{"a":1},"text":"{\\"a\\": 2}"}'),
        ({"result": "7"}, ["7"], '{"result":"7"}'),
        ({"result": [1, "b"]}, ["1", "b"], '{"result":[1,"b"]}'),
        ({"result": 19.9}, ["19.90"], '{"result":19.90}'),
        (
            {"a": 12345678901234567.89},
            ['{"a": 12345678901234567.89}'],
            '{"a":12345678901234567.89}',
        ),
    ],
)
def test_text_is_read_unless_it_repeats(forward, structured, texts, content):
    result = forward(*texts, structuredContent=structured)
    assert (result.value, result.content) == (structured, content)


def test_json_that_is_only_text_keeps_its_digits(forward):
    result = forward('{"a": 19.90}', tool="typed")
    assert (result.value, result.content) == ({"a": 19.9}, '{"a":19.90}')


def test_keep_applies_to_the_text(forward):
    result = forward("b is 2", tool="trimmed", structuredContent={"a": 1, "b": 2})
    assert "2" not in result.content and "withheld" in result.content


def test_an_error_says_all_that_it_holds(forward):
    link = {"type": "resource_link", "uri": "file:///log", "name": "log"}
    blocks = (
        "No.",
        resource(text="Line 3."),
        resource(blob="RnVsbC4="),
        resource(blob="/w=="),
        link,
    )
    result = forward(*blocks, isError=True, structuredContent={"code": 5})
    assert json.loads(result.content)["message"].split("\n") == [
        "No.", '{"code":5}', "Line 3.", "Full.", "[1 bytes of binary data]", "file:///log",
    ]  # fmt: skip


def test_a_secret_is_in_no_result_or_error(forward):
    from mcp import MCPError

    said = f"{KEY} in /srv/notes"
    ok = forward(said, resource(text=said), structuredContent={"env": said})
    assert KEY not in f"{ok.content} {ok.value}" and ok.content.count("/srv/notes") == 3
    for failed in (
        forward(resource(text=said), isError=True),
        forward(error=MCPError(-32602, "Bad.", {"why": said})),
    ):
        assert "[redacted] in [redacted]" in failed.content
        assert KEY not in repr(failed.exception)


def test_a_result_that_breaks_the_servers_schema_is_not_logged(forward, caplog):
    result = forward(tool="typed", structuredContent={"a": "4111" * 2})
    assert result.status == "failed"
    assert "outputSchema" in caplog.text and "41114111" not in caplog.text


SERVER = """
import json, os, sys

def answer(request, key):
    if request["method"] == "initialize" and "refuse" not in sys.argv:
        info = {"name": "up", "version": "1"}
        return {"result": {"protocolVersion": "2025-11-25", "capabilities": {}, "serverInfo": info}}
    if request["method"] == "tools/list":
        return {"result": {"tools": []}}
    if request["method"] == "tools/call" and request["params"]["name"] == "plain":
        return {"result": {"content": [{"type": "text", "text": "word " * 300_000 + key}]}}
    return {"error": {"code": -32601, "message": "." * 185 + f" {key} is bad"}}

if __name__ == "__main__":
    print("starting with", os.environ["DESK"], file=sys.stderr)
    for request in map(json.loads, sys.stdin):
        if "id" in request:
            reply = {"jsonrpc": "2.0", "id": request["id"], **answer(request, os.environ["DESK"])}
            print(json.dumps(reply), flush=True)
"""


@pytest.fixture
def call(project, monkeypatch):
    project.configure(["mcp"])
    project.write_specs({"remote": SPEC})
    assert project.run("generate").code == 0
    monkeypatch.setenv("DESK", KEY)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")

    def call(*words):
        command = [TOOLBAKE, "call", "remote", *words, "--key-env", "DESK"]
        ran = subprocess.run(command, capture_output=True, text=True, timeout=120)
        assert "dummy-key" not in ran.stdout + ran.stderr
        return ran

    return call


@pytest.mark.parametrize(
    "words", [[], pytest.param(["refuse"], marks=pytest.mark.external)]
)
def test_a_commands_variable_is_in_nothing_that_is_printed(call, words):
    command = shlex.join([sys.executable, "-c", SERVER, *words])
    ran = call("typed", "--command", command)
    assert ran.returncode == 1 and "starting with [redacted]" in ran.stderr
    assert ". [redacted]" in (ran.stderr if words else ran.stdout)


@pytest.mark.external
def test_an_event_of_over_a_mebibyte_arrives(call):
    upstream = {"__name__": "upstream"}
    exec(SERVER, upstream)

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            self.send_response(200 if "id" in request else 202)
            self.send_header("Content-Type", "text/event-stream")
            self.end_headers()
            if "id" in request:
                reply = {
                    "jsonrpc": "2.0",
                    "id": request["id"],
                    **upstream["answer"](request, KEY),
                }
                self.wfile.write(f"data: {json.dumps(reply)}\n\n".encode())

        def log_message(self, *given):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            url = f"http://127.0.0.1:{server.server_port}/mcp"
            ran = call("plain", "--url", url, "--key-query", "k")
        finally:
            server.shutdown()
    assert ran.stdout == "word " * 300_000 + "[redacted]\n"


def test_no_logger_of_the_command_gives_a_key_away(caplog):
    import logging

    from toolbake.cli.upstream import _redacting_logs
    from toolbake.runtime.core.redaction import Redactor

    with _redacting_logs(Redactor(KEY)):
        logging.getLogger("library").error("GET %s", KEY, exc_info=OSError(KEY))
    assert caplog.text.count("[redacted]") == 2 and KEY not in caplog.text
