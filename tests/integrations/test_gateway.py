"""`call` and `serve` on the upstreams of config: their keys, their failures, their questions."""

import asyncio
import json
import os
import signal
import socket
import sys
from contextlib import AsyncExitStack, suppress
from pathlib import Path

import psutil
import pytest

from tests.integrations import upstreams
from tests.integrations.test_serve import ERAS, TOOLBAKE, started
from tests.support.projects import Project
from tests.support.stdio import stdio

pytestmark = pytest.mark.external

KEYS = {name: f"dummy-{name.lower()}-0123456789" for name in ("WEB", "API", "GIT")}
CONFIG = f"""
[tool.toolbake.upstream.web]
url = "${{WEB_URL}}"
headers = {{ Authorization = "Bearer ${{WEB}}", X-App = "notes" }}

[tool.toolbake.upstream.api]
url = "http://127.0.0.1:${{API_PORT}}/v1?key=${{ODD}}"
headers = {{ Authorization = "token ${{API}}" }}

[tool.toolbake.upstream.git]
command = {json.dumps([sys.executable, upstreams.__file__, "${LOG}", "${MODE}"])}
env = {{ GIT_TOKEN = "${{GIT}}", COLOUR = "never" }}

[tool.toolbake.upstream.new]
command = {json.dumps([sys.executable, "new_server.py"])}

[tool.toolbake.upstream.sdk]
command = {json.dumps([sys.executable, "eliciting.py", "mcp.server.mcpserver", "MCPServer"])}

[tool.toolbake.upstream.fast]
command = {json.dumps([sys.executable, "eliciting.py", "fastmcp", "FastMCP"])}
env = {{ FASTMCP_CHECK_FOR_UPDATES = "off", FASTMCP_SHOW_SERVER_BANNER = "false" }}

[tool.toolbake.upstream.old]
command = {json.dumps([sys.executable, "eliciting.py", "mcp.server.mcpserver", "MCPServer"])}
handshake = true
"""
API = "tools: {me: {description: Me., effect: read, http: {method: GET, path: /me}}}"
NEW_SERVER = """
import anyio
from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

async def call_tool(context, params):
    if params.request_state == "asked":
        book = params.input_responses["which"].content["book"]
        return types.CallToolResult(content=[types.TextContent(text=book)])
    about = params.arguments.get("about", "book")
    form = {"message": f"Which {about}?", "requestedSchema": {"type": "object", "properties": {}}}
    which = types.ElicitRequest(params=form)
    return types.InputRequiredResult(input_requests={"which": which}, request_state="asked")

async def main():
    server = Server("new", on_call_tool=call_tool)
    async with stdio_server() as streams:
        await server.run(*streams, server.create_initialization_options())

anyio.run(main)
"""
ELICITING = """
import importlib, sys, pydantic
library = importlib.import_module(sys.argv[1])
server = getattr(library, sys.argv[2])("eliciting")

class Form(pydantic.BaseModel):
    book: str

@server.tool()
async def ask(context: library.Context):
    return (await context.elicit("Which book?", Form)).data.book

server.run()
"""
UNKNOWN = "The outcome is unknown"


@pytest.fixture(scope="module")
def gateway(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("gateway"))
    project.configure(["mcp"], CONFIG)
    names = "web", "git", "new", "sdk", "fast", "old"
    specs = {n: upstreams.SPEC.replace("NAME", n) for n in names}
    project.write_specs({**specs, "api": API})
    project.write("new_server.py", NEW_SERVER)
    project.write("eliciting.py", ELICITING)
    done = project.run("generate")
    assert done.code == 0, done.err
    return project


@pytest.fixture(autouse=True)
def web(monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "path", list(sys.path))
    with upstreams.HttpUpstream() as server:
        places = {"WEB_URL": server.url, "API_PORT": str(server.server_port)}
        others = {"LOG": str(tmp_path / "log"), "MODE": "plain", "ODD": "a+b&c=d"}
        for name, value in (KEYS | places | others).items():
            monkeypatch.setenv(name, value)
        yield server


def log():
    path = Path(os.environ["LOG"])
    return path.read_text().splitlines() if path.exists() else []


def pids():
    return [int(line.split()[1]) for line in log() if line.startswith("start")]


async def until(condition):
    while not condition():
        await asyncio.sleep(0.02)


def served(gateway, toolsets, work, **options):
    """Gives `work` a client of `serve`, which is started in another folder."""
    from mcp import Client

    async def main():
        words = ["-C", str(gateway.root / "specs"), "serve", toolsets]
        server = stdio(command=TOOLBAKE, args=words, env=dict(os.environ))
        async with Client(server, **options) as client:
            return await work(client)

    return asyncio.run(asyncio.wait_for(main(), 90))


async def said(client, tool, **arguments):
    return (await client.call_tool(tool, arguments)).content[0].text


def test_each_upstream_gets_its_own_key_and_no_other(gateway, web, monkeypatch):
    async def work(client):
        tools = "web_look", "me", "git_settings"
        return client.instructions, [await said(client, tool) for tool in tools]

    monkeypatch.setenv("MODE", 'a b" --admin')
    instructions, (looked, me, settings) = served(gateway, "web,api,git", work)
    assert instructions == "## web\n\nLook first.\n\n## git\n\nMind the branch."
    assert (looked, me) == ("fine", '{"saw":"[redacted]"}')
    sent = {(p, h["Authorization"], h.get("X-App")) for p, h in web.requests}
    assert sent == {
        ("/mcp", f"Bearer {KEYS['WEB']}", "notes"),
        ("/v1/me?key=a%2Bb%26c%3Dd", f"token {KEYS['API']}", None),
    }
    given = json.loads(settings)
    assert (given["env"]["GIT_TOKEN"], given["env"]["COLOUR"]) == (
        "[redacted]",
        "never",
    )
    assert not given["env"].keys() & {*KEYS, "WEB_URL"}
    assert len(given["words"]) == 1 and Path(given["cwd"]).samefile(gateway.root)


def test_options_take_the_place_of_the_whole_upstream(gateway, web):
    with upstreams.HttpUpstream() as other:
        assert gateway.run("call", "web", "web_look", "--url", other.url).code == 0
    assert not web.requests
    assert not any("Authorization" in headers for _, headers in other.requests)


@pytest.mark.parametrize(
    "tool, troubles, sent, words",
    [
        ("pay", [429], 2, "fine"),
        ("pay", [(429, "3600")], 1, "Try again in 3600 s"),
        ("pay", ["forget"], 2, "fine"),
        ("once", [404], 2, "fine"),
        ("once", [404, 404], 2, "ended its session"),
        ("look", [401], 1, "HTTP 401 Unauthorized: No, [redacted]."),
        *(("look", [each], 2, "fine") for each in (408, 500, 504, "drop", "garble")),
        *(("pay", [each], 1, UNKNOWN) for each in (503, 504, "drop", "garble", "cut")),
    ],
)
def test_a_failure_means_what_it_does_for_http_tools(
    gateway, web, tool, troubles, sent, words
):
    web.troubles[:] = troubles
    ran = gateway.run("call", "web", f"web_{tool}")
    assert words in ran.out and (UNKNOWN in ran.out) == (words == UNKNOWN)
    assert len(web.calls) == sent


def test_call_starts_only_the_server_of_its_tool(gateway):
    assert gateway.run("call", "web,git", "web_look").out == "fine\n"
    assert log() == []


def test_servers_that_are_down_leave_the_others_working(gateway, web, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    monkeypatch.setenv("WEB_URL", f"http://127.0.0.1:{port}/mcp")
    monkeypatch.setenv("MODE", "mute")

    async def work(client):
        assert "saw" in await said(client, "me")
        down = await said(client, "web_pay")
        assert "(ConnectError), so nothing was sent" in down and UNKNOWN not in down
        for _ in range(2):  # it comes up, and then restarts with no session
            with upstreams.HttpUpstream(port) as late:
                assert await said(client, "web_pay") == "fine"
                assert late.calls == ["pay"]
            down = await said(client, "web_pay")
            assert "could not be reached" in down and UNKNOWN not in down
        assert "still starting), so nothing was sent" in await said(client, "git_pay")

    served(gateway, "web,api,git", work)
    assert not psutil.pid_exists(*pids())


def test_a_server_that_exits_is_started_again(gateway):
    async def work(client):
        assert client.instructions == "Mind the branch."
        assert await said(client, "git_look") == "fine"
        os.kill(pids()[0], signal.SIGKILL)
        await until(lambda: len(pids()) == 2)
        assert await said(client, "git_once") == "fine"
        assert UNKNOWN in await said(client, "git_die")
        assert await said(client, "git_pay") == "fine"

    served(gateway, "git", work)
    assert [line.split()[0] for line in log()] == [
        "start", "look", "start", "pay", "die", "start", "pay",
    ]  # fmt: skip


def test_a_server_that_keeps_crashing_is_started_ever_more_slowly(gateway, monkeypatch):
    async def work(client):
        await until(lambda: len(pids()) == 5)  # the next start is 4 s off
        return [await said(client, "git_pay") for _ in range(3)], len(pids())

    monkeypatch.setenv("MODE", "crash")
    failures, starts = served(gateway, "git", work)
    assert all("(it exited), so nothing was sent" in each for each in failures)
    assert starts < 8


@pytest.mark.parametrize(
    "words, end",
    [
        ([], None),
        ([], signal.SIGINT),
        ([], signal.SIGTERM),
        (["--http", "--port", "0"], signal.SIGINT),
        (["--http", "--port", "0"], signal.SIGTERM),
    ],
)
def test_a_server_that_would_stay_ends_with_serve(gateway, monkeypatch, words, end):
    import httpx2

    monkeypatch.setenv("MODE", "stay")
    with started("git", "-C", gateway.root, *words) as (process, line):
        if words:
            assert httpx2.post(line.split()[-1], timeout=60).status_code == 401
        process.send_signal(end) if end else process.stdin.close()
        process.wait(30)
        assert "Traceback" not in process.stderr.read()
    assert not psutil.pid_exists(*pids())


def user(name, asked, before=None):
    from mcp import types

    async def answer(context, params):
        asked.append(params.message)
        await (before() if before else asyncio.sleep(0))
        content = {"book": name} if params.mode == "form" and params.message else None
        return types.ElicitResult(action="accept", content=content)

    return answer


@pytest.mark.parametrize("mode", ERAS)
def test_a_question_passes_through_and_the_call_is_sent_once(gateway, web, mode):
    async def think():  # the first time, for longer than the tool's timeout
        await asyncio.sleep(3.5 * (len(asked) == 1))

    async def work(client):
        return [
            await said(client, "git_ask", rounds=2),
            await said(client, "web_ask", about=KEYS["WEB"]),
            await said(client, "web_ask", about="page"),
            await said(client, "git_wipe"),
        ]

    asked = []
    answer = user("Emma", asked, think)
    results = served(gateway, "web,git", work, mode=mode, elicitation_callback=answer)
    assert results == ["Emma, Emma", "Emma", "accept", "Emma"]
    assert [question.split(" to run")[0] for question in asked] == [
        "Which book?", "Which book?", "Which [redacted]?", "Sign in.",
        "Allow git_wipe", "Which book?",
    ]  # fmt: skip
    assert (log()[1:], web.calls) == (["ask", "ask"], ["ask", "ask"])


@pytest.mark.parametrize("toolset", ["sdk", "fast", "old"])
def test_a_server_that_asks_only_after_a_handshake(gateway, toolset):
    async def work(client):
        results = []
        while "Emma" not in results:
            if "still starting" not in (text := await said(client, f"{toolset}_ask")):
                results.append(text)
                assert len(results) < 3, results
        return results[:-1]

    failures = served(gateway, toolset, work, elicitation_callback=user("Emma", []))
    assert len(failures) == (toolset != "old")
    assert all("stopped at a question" in each for each in failures)


def test_the_server_is_told_if_the_client_cannot_ask(gateway):
    result = served(gateway, "git", lambda client: said(client, "git_ask"))
    assert result == "The client cannot ask its user this."


def test_an_answer_that_is_sent_twice_sends_no_second_call(gateway):
    from mcp import types

    async def work(client):
        call = client.session.call_tool
        first = await call("git_ask", {}, allow_input_required=True)
        yes = types.ElicitResult(action="accept", content={"book": "Emma"})
        state = {"request_state": first.request_state}
        answers = dict.fromkeys(first.input_requests, yes)
        return [
            (await call("git_ask", {}, input_responses=given, **state)).content[0].text
            for given in (answers, answers, None)
        ]

    done, *again = served(gateway, "git", work, elicitation_callback=user("", []))
    assert done == "Emma" and all(UNKNOWN in each for each in again)
    assert log()[1:] == ["ask"]


@pytest.mark.parametrize("mode", ERAS)
def test_a_question_goes_to_the_client_that_called_and_no_other(gateway, mode):
    from mcp import Client

    async def main(url):
        asked, both = {"Ann": [], "Bob": []}, asyncio.Barrier(2)
        async with AsyncExitStack() as stack:
            ann, bob = [
                await stack.enter_async_context(
                    Client(url, mode=mode, elicitation_callback=user(n, to, both.wait))
                )
                for n, to in asked.items()
            ]
            for tool in ("web_ask", "new_ask"):
                calls = said(ann, tool, about="hat"), said(bob, tool, about="tie")
                assert await asyncio.gather(*calls) == ["Ann", "Bob"]
            # Nothing in a question on stdio says which of two open calls it is for.
            hanging = asyncio.create_task(said(bob, "git_hang"))
            await until(lambda: "hang" in log())
            assert "cannot tell which client" in await said(ann, "git_ask")
            hanging.cancel()
            with suppress(asyncio.CancelledError):
                await hanging
        assert asked == {"Ann": ["Which hat?"] * 2, "Bob": ["Which tie?"] * 2}

    words = "web,git,new", "-C", gateway.root, "--http", "--no-auth", "--port", "0"
    with started(*words) as (_, line):
        asyncio.run(asyncio.wait_for(main(line.split()[-1]), 90))
