"""The server in this process, with the SDK's client, in both eras of the protocol."""

import asyncio
import base64
import dataclasses
import json
from importlib import import_module
from pathlib import Path

import pytest

from tests.integrations import sample


@pytest.fixture(params=["legacy", "2026-07-28"])
def talk(request, integration):
    """Runs `work(client)` against a server of a Toolbox."""
    from mcp import Client

    def run(toolbox, work):
        async def main():
            server = integration("mcp").server(toolbox)
            async with Client(server, mode=request.param) as client:
                return await work(client)

        return asyncio.run(main())

    return run


@pytest.fixture
def call(talk, tools):
    return lambda *given, toolbox=tools: talk(toolbox, lambda c: c.call_tool(*given))


def test_the_list_is_the_static_json(pkg, talk, tools):
    *listed, reader = talk(tools, lambda client: client.list_tools()).tools
    assert reader.name == "read_result" and reader.annotations.read_only_hint
    static = json.loads(Path(pkg.__path__[0], "schemas/mcp/sample.json").read_bytes())
    assert [t.model_dump(by_alias=True, exclude_none=True) for t in listed] == static
    hints = {tool.name: tool.annotations for tool in listed}
    assert hints["get_weather"].read_only_hint is True
    assert hints["notes.edit"].idempotent_hint is True
    assert (hints["plant"].destructive_hint, hints["wipe"].destructive_hint) == (
        None,
        True,
    )
    assert listed[0].output_schema["required"] == ["temperature"]


def test_structured_content(call, ran):
    result = call("get_weather", {"city": "北京"})
    assert not result.is_error
    assert (
        result.structured_content
        == json.loads(result.content[0].text)
        == {"temperature": 21.5}
    )
    assert ran == [("get_weather", {"city": "北京"})]


def test_a_result_that_is_no_object_is_wrapped_and_only_its_text_is_shortened(call):
    result = call("count", {"to": 500})
    assert result.structured_content == {"result": list(range(500))}
    assert "cut: the first" in result.content[0].text


def test_null_and_absent_stay_apart(call, ran):
    call("notes.edit", {"due": None})
    call("notes.edit")
    assert ran == [("notes.edit", {"due": None}), ("notes.edit", {})]


def test_an_image(call):
    _, image = call("draw").content
    assert (base64.b64decode(image.data), image.mime_type) == (sample.PNG, "image/png")


@pytest.mark.parametrize(
    "name, arguments, said, runs",
    [
        ("get_weather", {"city": "Paris", "days": 8}, '"field":"days"', 0),
        ("get_weather", None, '"error":"invalid"', 0),
        ("wipe", {}, '"error":"denied"', 0),
        ("get_weather", {"city": "Atlantis"}, "No station in Atlantis.", 1),
        ("get_weather", {"city": "Crash"}, "internal error", 1),
        ("stall", {}, '"error":"timeout"', 1),
    ],
)
def test_a_fault_is_a_result(call, ran, name, arguments, said, runs):
    result = call(name, arguments)
    assert (result.is_error, result.structured_content, len(ran)) == (True, None, runs)
    assert said in result.content[0].text and "secret" not in result.content[0].text


def test_an_unknown_tool_is_a_protocol_error(talk, tools):
    from mcp import MCPError

    async def work(client):
        with pytest.raises(MCPError, match="Did you mean get_weather") as caught:
            await client.call_tool("get_wether", {})
        return caught.value.code

    assert talk(tools, work) == -32602


def test_a_hooks_value_is_held_to_the_output_schema(pkg, call):
    def around(call, proceed):
        return dataclasses.replace(proceed(), value="withheld")

    result = call("count", {"to": 1}, toolbox=sample.toolbox(pkg, [], around=around))
    assert result.is_error and "not usable" in result.content[0].text


def test_writes_of_simultaneous_requests_do_not_overlap(pkg, talk):
    events = []

    async def edit(args):
        events.append("in")
        await asyncio.sleep(0.01)
        events.append("out")

    def work(client):
        return asyncio.gather(*(client.call_tool("notes.edit") for _ in range(3)))

    talk(pkg.Toolbox(pkg.sample.TOOLS["notes.edit"].bind(edit)), work)
    assert events == ["in", "out"] * 3


def test_options_reach_the_sdks_server(integration, tools):
    server = integration("mcp").server(tools, "notes", instructions="Be brief.")
    assert (server.name, server.instructions) == ("notes", "Be brief.")
    with pytest.raises(TypeError, match="expected a Toolbox"):
        integration("mcp").server([])


def test_the_target_to_add_is_named(build):
    other = build(
        {"sample": "tools: {ping: {description: Ping.}}"}, targets=["anthropic"]
    )
    tools = other.Toolbox(other.sample.TOOLS["ping"].bind(print))
    with pytest.raises(
        ValueError, match='without the target "mcp"; add it to `targets`'
    ):
        import_module(f"{other.__name__}.integrations.mcp").server(tools)
