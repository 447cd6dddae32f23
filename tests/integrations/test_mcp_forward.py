"""`integrations.mcp.bind`: to a server in this process, and to MCP's reference server."""

import asyncio
import json
import signal
import subprocess
import sys
from importlib import import_module

import pytest

from tests.integrations.test_serve import TOOLBAKE, started
from tests.support.stdio import stdio

pytestmark = pytest.mark.external

SPEC = """
tools:
  patch:
    description: Echo the arguments.
    mcp: upstream.patch
    parameters:
      required: [token]
      properties:
        token: {type: string, valueFrom: token}
        note: {type: [string, "null"]}
        size: {type: integer, default: 3}
        labels: {type: object, additionalProperties: {type: string}}
  chart:
    description: Give a total and an image.
    mcp: chart
    effect: read
    cache: true
    returns: &total {type: object, required: [total], properties: {total: {type: integer}}}
  sloppy: {description: Break the schema., mcp: sloppy, check_returns: warn, returns: *total}
  refuse:
    description: Give an error result.
    mcp: refuse
    parameters: {properties: {token: {type: string, valueFrom: token}}}
  gone: {description: Give a protocol error., mcp: gone}
  local: {description: Have no route.}
"""


@pytest.fixture(scope="module")
def pkg(build):
    return build({"remote": SPEC}, targets=["openai_strict", "mcp"])


def upstream():
    from mcp import MCPError, types
    from mcp.server.lowlevel import Server

    image = {"type": "image", "data": "/w==", "mimeType": "image/gif"}
    results = {
        "chart": {"content": [image], "structuredContent": {"total": 7}},
        "sloppy": {"content": [], "structuredContent": {"total": None}},
        "refuse": {"content": [{"type": "text", "text": "Not t."}], "isError": True},
    }

    async def list_tools(context, params):
        total = {"type": "object", "properties": {"total": {"type": "integer"}}}
        sloppy = types.Tool(name="sloppy", input_schema=total, output_schema=total)
        return types.ListToolsResult(tools=[sloppy])

    async def call_tool(context, params):
        await context.session.report_progress(1, 2, "half")
        if params.name == "upstream.patch":
            text = types.TextContent(text=json.dumps(params.arguments))
            return types.CallToolResult(content=[text])
        if params.name not in results:
            raise MCPError(types.INVALID_PARAMS, "Unknown tool.")
        return types.CallToolResult.model_validate(results[params.name])

    return Server("upstream", on_list_tools=list_tools, on_call_tool=call_tool)


@pytest.fixture(params=["legacy", "2026-07-28"])
def forwarded(request, pkg):
    """Runs `work(toolbox)` while the client is open."""
    from mcp import Client

    integration = import_module(f"{pkg.__name__}.integrations.mcp")

    async def main(work):
        async with Client(upstream(), mode=request.param) as client:
            tools = pkg.Toolbox(integration.bind(pkg.remote, client))
            return await work(tools.given(token="t"))

    return lambda work: asyncio.run(main(work))


def test_the_server_gets_the_call_in_the_specs_form(pkg, forwarded):
    target, arguments = pkg.targets.openai_strict, {"note": None, "labels": {"a": "b"}}
    written = pkg.remote.TOOLS["patch"].encode(arguments, target)
    assert written != arguments
    calls = [pkg.Call("patch", written, "1", target)]
    [result] = forwarded(lambda tools: asyncio.to_thread(tools.run, calls))
    assert json.loads(result.content) == {**arguments, "token": "t"}


def test_images_errors_and_structured_content(pkg, forwarded):
    calls = [pkg.Call(name) for name in "chart chart sloppy refuse gone local".split()]
    *charts, sloppy, refused, gone, local = forwarded(lambda tools: tools.arun(calls))
    for chart in charts:
        assert chart.content == '{"total":7}'
        assert chart.images == (pkg.Image(b"\xff", "image/gif"),)
    assert (sloppy.status, sloppy.value) == ("ok", {"total": None})
    assert json.loads(refused.content) == {
        "error": "failed",
        "message": "Not [redacted].",
    }
    assert "Unknown tool." in gone.content and local.status == "not_found"


def test_progress_and_content_pass_through_a_server_of_ours(pkg, forwarded):
    from mcp import Client

    async def work(tools):
        async def note(*report):
            reports.append(report)

        server = import_module(f"{pkg.__name__}.integrations.mcp").server(tools)
        async with Client(server) as client:
            return await client.call_tool("chart", progress_callback=note)

    reports = []
    result = forwarded(work)
    assert (reports, result.structured_content) == ([(1, 2, "half")], {"total": 7})
    assert result.content[1].data == "/w=="


EVERYTHING = "mcp-server-everything stdio"
THROUGH_STRICT = """
import asyncio, json
from mcp import Client, StdioServerParameters
from generated import Call, Toolbox, everything, targets
from generated.integrations.mcp import bind

def call(name, **arguments):
    target, tool = targets.openai_strict, everything.TOOLS[name]
    [entry] = target.tools(tool)
    assert entry["strict"]
    return Call(entry["name"], json.dumps(tool.encode(arguments, target)), "1", target)

async def main():
    server = StdioServerParameters(command="mcp-server-everything", args=["stdio"])
    async with Client(server) as client:
        tools = Toolbox(bind(everything, client), approve=lambda call: True)
        results = await tools.arun([
            call("get-sum", a=2, b=3),
            call("get-tiny-image"),
            call("get-structured-content", location="Chicago"),
            call("get-resource-links"),
            call("get-resource-reference", resourceId=0.5),
        ])
    print(json.dumps([[r.status, r.content, len(r.images)] for r in results]))

asyncio.run(main())
"""


@pytest.fixture
def everything(project):
    """A project that has imported the reference server, which CI installs with npm."""
    project.configure(["openai_strict", "mcp"])
    for words in (
        ["import", "--mcp", EVERYTHING, "--name", "everything"],
        ["generate"],
    ):
        done = project.run(*words)
        assert done.code == 0, done.err
    return project


def test_a_real_server_through_openai_strict(everything):
    printed = subprocess.check_output(
        [sys.executable, "-c", THROUGH_STRICT], timeout=120
    )
    total, image, weather, links, refused = json.loads(printed)
    assert total[0] == "ok" and "is 5" in total[1]
    assert (image[0], image[2]) == ("ok", 1)
    assert json.loads(weather[1]).keys() == {"temperature", "conditions", "humidity"}
    assert links[1].count('"uri"') == 3  # the server's own default
    assert refused[0] == "failed" and "resourceId" in refused[1]


def test_a_real_server_is_served_again_with_no_python(everything):
    from mcp import Client

    async def note(done, total, message):
        reports.append(done)

    async def main():
        slow = "trigger-long-running-operation"
        words = ["serve", "everything", "--command", EVERYTHING, "--only", slow]
        async with Client(stdio(command=TOOLBAKE, args=words)) as client:
            assert [tool.name for tool in (await client.list_tools()).tools] == [
                slow,
                "read_result",
            ]
            arguments = {"duration": 0.3, "steps": 3}
            return await client.call_tool(slow, arguments, progress_callback=note)

    reports = []
    assert not asyncio.run(main()).is_error
    assert reports[:2] == [1, 2]


def test_call_reaches_a_server_by_its_address(everything):
    words = "everything", "--command", EVERYTHING, "--http", "--no-auth", "--port", "0"
    with started(*words) as (process, line):
        command = [TOOLBAKE, "call", "everything", "echo", '{"message": "北京"}']
        printed = subprocess.check_output([*command, "--url", line.split()[-1]])
        process.send_signal(signal.SIGINT)
        _, err = process.communicate(timeout=30)
    assert printed.decode() == "Echo: 北京\n"
    assert process.returncode == 130 and "Traceback" not in err
