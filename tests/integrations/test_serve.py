"""`toolbake serve` in a process of its own, with the SDK's client."""

import asyncio
import itertools
import json
import re
import signal
import socket
import subprocess
import sys
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path

import pytest

from tests.integrations import sample
from tests.support.stdio import stdio
from toolbake.cli import serve

TOOLBAKE = str(Path(sys.executable).with_name("toolbake"))
ERAS = {"legacy": "2025-11-25", "auto": "2026-07-28"}


def exercise(server, mode):
    from mcp import Client

    async def main():
        async with Client(server, mode=mode) as client:
            assert client.protocol_version == ERAS[mode]
            assert client.server_info.name == "sample"
            assert len((await client.list_tools()).tools) == 8
            found = await client.call_tool("get_weather", {"city": "北京"})
            assert found.structured_content == {"temperature": 21.5}
            counted = await client.call_tool("count", {"to": 2})
            assert counted.structured_content == {"result": [0, 1]}
            assert (await client.call_tool("get_weather", {"city": ""})).is_error
            assert await sample.count_to_its_end(client, 300) == list(range(300))

    asyncio.run(asyncio.wait_for(main(), 60))


@pytest.mark.external
@pytest.mark.parametrize("mode", ERAS)
def test_stdio_from_another_folder(app, tmp_path_factory, mode):
    words = ["serve", f"{app}:tools", "--name", "sample"]
    elsewhere = tmp_path_factory.mktemp("elsewhere")
    exercise(stdio(command=TOOLBAKE, args=words, cwd=elsewhere), mode)


@contextmanager
def started(*words):
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([TOOLBAKE, "serve", *words], text=True, **pipes) as process:
        try:
            said = ""
            while "Serving" not in said:
                said += next(process.stderr)
            yield process, said
        finally:
            process.kill()


@pytest.mark.external
def test_standard_output_holds_the_protocol_alone(app):
    meta = {
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {},
    }
    params = {"name": "get_weather", "arguments": {"city": "Paris"}, "_meta": meta}
    request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
    with started(f"{app}:tools") as (process, _):
        print(json.dumps(request), file=process.stdin, flush=True)
        assert json.loads(process.stdout.readline())["result"]["isError"] is False
        out, err = process.communicate(timeout=30)
    assert (process.returncode, out) == (0, "")
    assert "a handler may print" in err


@pytest.mark.external
def test_an_interrupt_ends_a_stdio_server_that_waits_for_input(app):
    with started(f"{app}:tools") as (process, _):
        print(
            '{"jsonrpc":"2.0","id":1,"method":"ping"}', file=process.stdin, flush=True
        )
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        assert process.wait(10) == -signal.SIGINT
        assert "Traceback" not in process.stderr.read()


@asynccontextmanager
async def over_http(url, token=None):
    """For `mcp.Client`."""
    import httpx2
    from mcp.client.streamable_http import streamable_http_client

    headers = {"Authorization": f"Bearer {token}"} if token else {}
    async with (
        httpx2.AsyncClient(headers=headers, timeout=60) as http,
        streamable_http_client(url, http_client=http) as streams,
    ):
        yield streams


@pytest.mark.external
@pytest.mark.parametrize("given", ["the-hosts-token", ""])
def test_http_takes_only_its_token(app, monkeypatch, given):
    import httpx2

    monkeypatch.setenv("TOOLBAKE_TOKEN", given)
    words = f"{app}:make", "--name", "sample", "--http", "--port", "0"
    with started(*words) as (_, said):
        url, printed = said.split()[-1], re.findall(r"Bearer (\S+)", said)
        [token] = [given, *printed] if given else printed
        for mode in ERAS:
            exercise(over_http(url, token), mode)
        wrong = [
            "",
            "Bearer",
            token,
            f"Basic {token}",
            f"Bearer {token[:-1]}",
            "Bearer é",
        ]
        for header, method in itertools.product(wrong, ["POST", "GET", "DELETE"]):
            headers = {"Authorization": header.encode()} if header else {}
            reply = httpx2.request(method, url, headers=headers)
            assert reply.status_code == 401
            assert reply.headers["WWW-Authenticate"] == "Bearer"


@pytest.mark.external
def test_http_on_loopback(app):
    import httpx2

    words = f"{app}:make", "--name", "sample", "--http", "--port", "0"
    with started(*words, "--no-auth") as (process, line):
        url = line.split()[-1]
        assert url.startswith("http://127.0.0.1:")
        for mode in ERAS:
            exercise(url, mode)
        foreign = httpx2.post(url, json={}, headers={"Origin": "http://page.example"})
        assert foreign.status_code == 403
        process.send_signal(signal.SIGINT)
        _, err = process.communicate(timeout=30)
    assert process.returncode == 130 and "Traceback" not in err


def test_a_port_in_use(app, project):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        ran = project.run("serve", "app:make", "--http", "--port", str(port))
    assert ran.code == 1
    assert f"[serve-bad-address]: cannot listen on 127.0.0.1:{port}: Address" in ran.err


@pytest.mark.parametrize(
    "words, said",
    [
        (["app:make"], []),
        (["app:tools"], ["[needs-approval]: every call of wipe will be denied"]),
        (["app:tools", "--approval", "ask"], []),
        (["app:make", "--host", "0.0.0.0"], ["[serve-exposed]"]),
    ],
)
def test_warnings(app, project, monkeypatch, words, said):
    monkeypatch.setattr(
        serve, "_over_http", lambda *given: asyncio.sleep(0)
    )  # nothing listens
    ran = project.run("serve", *words, "--http")
    warnings = [line for line in ran.err.splitlines() if line.startswith("warning")]
    assert all(part in line for part, line in zip(said, warnings, strict=True))


def test_without_the_sdk(project, monkeypatch):
    monkeypatch.setitem(sys.modules, "mcp", None)
    ran = project.run("serve", "app:tools")
    assert ran.code == 1 and 'pip install "mcp' in ran.err


@pytest.mark.parametrize(
    "words",
    [
        ["app"],
        ["app:tools", "--port", "1"],
        ["a:b", "--http", "--port", "70000"],
        ["a:b", "--no-auth"],
        ["a:b", "--http", "--no-auth", "--host", "0.0.0.0"],
        ["a:b", "--max-calls", "0"],
    ],
)
def test_wrong_usage(project, words):
    assert project.run("serve", *words).code == 2
