"""The `mcp` target is compiled for what MCP's clients take, and calls find their way back."""

import asyncio
import json
from importlib import import_module

import pytest

from tests.support import laws
from tests.typescript.both import CONFIG, Both
from toolbake.lower.dialect_check import name_refusals, refusals
from toolbake.lower.dialects import MCP

LONG = "list_the_selected_repositories_that_are_enabled_for_an_organization"
INTEGERS = {"type": "array", "items": {"type": "integer"}}
PAIR = {"type": "array", "prefixItems": [{"type": "string"}, {"type": "integer"}]}
ARGUMENTS = {
    "required": ["ids[]"],
    "properties": {
        "ids[]": INTEGERS,
        "ids": {"type": "string"},
        "page": {"properties": {"size[max]": {"type": "integer", "maximum": 9}}},
        "any": {"type": "array"},
        "open": PAIR,
        "closed": PAIR | {"items": False},
    },
}
CALL = {
    "ids[]": [1],
    "ids": "all",
    "page": {"size[max]": 5},
    "any": [None, {}],
    "open": ["a", 1, True],
    "closed": ["a", 1],
}
FORBIDDEN = [{"ids_2": ["x"]}, {"ids_2": [], "closed": ["a", 1, 2]}, {"ids": "all"}]
EITHER = {
    "properties": {"a": {"type": "integer"}, "b": {"type": "integer"}},
    "oneOf": [{"required": ["a"]}, {"required": ["b"]}],
}
RESULT = {"type": "object", "required": ["ids[]"], "properties": {"ids[]": INTEGERS}}
SPEC = {
    "tools": {
        LONG: {"parameters": ARGUMENTS, "returns": RESULT, "mcp": LONG},
        f"{LONG}_too": {"parameters": EITHER},
        "x" * 59: {},
        "x" * 60: {},
        "1 " + "y" * 56: {},
    }
}
SHORT = "list_the_selected_re__for_an_organization_bcc2b9ea"


@pytest.fixture(scope="module")
def pkg(build):
    return build({"s": SPEC}, ["mcp", "anthropic"], CONFIG)


def names(pkg, target="mcp"):
    return [entry["name"] for entry in getattr(pkg.targets, target).tools(pkg.s)]


def test_no_tool_is_dropped(pkg):
    listed = pkg.targets.mcp.tools(pkg.s)
    assert not any(map(laws.dropped_by_mcp_clients, listed))
    assert len(set(names(pkg))) == 5
    assert names(pkg)[0] == SHORT and names(pkg)[2] == "x" * 59
    assert LONG in listed[0]["description"] and names(pkg, "anthropic")[0] == LONG


def test_calls_are_sayable_and_enforced(pkg):
    tool, either, target = (
        pkg.s.TOOLS[LONG],
        pkg.s.TOOLS[f"{LONG}_too"],
        pkg.targets.mcp,
    )
    assert tool.encode(CALL, target) == tool.encode(CALL, pkg.targets.anthropic) != CALL
    laws.assert_sayable(tool, target, [CALL])
    laws.assert_sayable(either, target, [{"a": 1}, {"b": 2}])
    assert not any(laws.parsed(tool, call, target) for call in FORBIDDEN)
    assert laws.parsed(either, {"a": 1, "b": 2}, target) is None


def test_a_key_that_a_map_beside_it_could_hold_is_not_renamed(build):
    search = {"type": "object", "properties": {"$search": INTEGERS}}
    stage = {"anyOf": [search, {"type": "object"}]}
    tools = {"t": {"parameters": {"properties": {"stage": stage}}}}
    built = build({"s": {"tools": tools}}, ["mcp"])
    tool, target = built.s.TOOLS["t"], built.targets.mcp
    [entry] = target.tools(tool)
    assert not laws.dropped_by_mcp_clients(entry) and "$search" in json.dumps(entry)
    calls = [{"stage": {"$search": [1]}}, {"stage": {"search": "a"}}]
    assert [tool.encode(call, target) for call in calls] == calls
    laws.assert_sayable(tool, target, calls)


def test_a_short_name_gives_way_to_a_tool_that_has_it(build):
    both = build({"s": {"tools": {LONG: {}, SHORT: {}}}}, ["mcp"])
    assert names(both) == [f"{SHORT}_2", SHORT]


@pytest.mark.parametrize(
    "fields",
    [{"ids[]": INTEGERS}, {"a": {"type": "array"}}, {"a": PAIR | {"items": False}}],
)
def test_the_compilers_own_check_refuses_each(fields):
    assert refusals({"type": "object", "properties": fields}, MCP)
    assert name_refusals("x" * 60, MCP) and not name_refusals("x" * 59, MCP)


@pytest.mark.external
@pytest.mark.parametrize("mode", ["legacy", "2026-07-28"])
def test_an_upstream_server_gets_its_own_names(pkg, mode):
    from mcp import Client, types
    from mcp.server.lowlevel import Server

    mcp, got, asked = import_module(f"{pkg.__name__}.integrations.mcp"), [], []

    async def list_tools(context, params):
        return types.ListToolsResult(tools=[])

    async def call_tool(context, params):
        got.append((params.name, params.arguments))
        return types.CallToolResult(content=[], structured_content={"ids[]": [7]})

    async def user(context, params):
        asked.append(params.message)
        return types.ElicitResult(action="accept")

    async def main():
        upstream = Server("up", on_list_tools=list_tools, on_call_tool=call_tool)
        async with Client(upstream, mode=mode) as there:
            policy = {LONG: {"approval": True}}
            tools = pkg.Toolbox(mcp.bind(pkg.s, there), policy=policy)
            server = mcp.server(tools, ask_approval=True)
            async with Client(server, mode=mode, elicitation_callback=user) as client:
                await client.list_tools()  # so that it checks results against their schema
                return [await client.call_tool(SHORT, c) for c in (written, *FORBIDDEN)]

    written = pkg.s.TOOLS[LONG].encode(CALL, pkg.targets.mcp)
    done, *refused = asyncio.run(main())
    assert got == [(LONG, CALL)] and done.structured_content == {"ids[]": [7]}
    # A person approves the call as it will run.
    assert len(asked) == 1 and LONG in asked[0] and '"ids[]"' in asked[0]
    assert all(result.is_error for result in refused)
    for result in refused[0], refused[2]:
        text = result.content[0].text
        assert "ids_2" in text and "ids[]" not in text and LONG not in text


TYPESCRIPT = """
import { Client, InMemoryTransport } from "@modelcontextprotocol/client";
import { CfWorkerJsonSchemaValidator } from "@modelcontextprotocol/client/validators/cf-worker";
import { McpServer } from "@modelcontextprotocol/server";
import { s, targets } from "./web/index.ts";
import { register } from "./web/integrations/mcp.ts";

const [long, short, calls] = JSON.parse(process.argv[2]);
const got = [];
const server = new McpServer({ name: "s", version: "1" });
register(server, targets.mcp, s.TOOLS[long].bind((args) => (got.push(args), { "ids[]": [7] })));
const [here, there] = InMemoryTransport.createLinkedPair();
const client = new Client({ name: "test", version: "1" }, { jsonSchemaValidator: new CfWorkerJsonSchemaValidator() });
await Promise.all([server.connect(there), client.connect(here)]);
const { tools } = await client.listTools();
const results = [];
for (const call of calls) results.push(await client.callTool({ name: short, arguments: call }));
console.log(JSON.stringify({ tools, got, results }));
await client.close();
"""


@pytest.mark.external
def test_typescripts_server_decodes_them(pkg):
    calls = [pkg.s.TOOLS[LONG].encode(CALL, pkg.targets.mcp), *FORBIDDEN]
    printed = Both(pkg).run(TYPESCRIPT, json.dumps([LONG, SHORT, calls]))
    assert not any(map(laws.dropped_by_mcp_clients, printed["tools"]))
    done, *refused = printed["results"]
    assert printed["got"] == [CALL] and done["structuredContent"] == {"ids[]": [7]}
    assert all(result["isError"] for result in refused)
    assert "ids_2" in refused[0]["content"][0]["text"]


def test_a_renamed_tool_is_found_by_its_old_short_name(build):
    old = "archive_" * 8
    before = build({"t": {"tools": {old: {"description": "Archive."}}}}, ["mcp"])
    [listed] = before.targets.mcp.tools(before.t)
    spec = {"tools": {"archive": {"description": "Archive.", "aliases": [old]}}}
    pkg = build({"t": spec}, ["mcp"])
    tools = pkg.Toolbox(pkg.t.TOOLS["archive"].bind(lambda _: "Done."))
    [result] = tools.run([pkg.Call(listed["name"], {}, target=pkg.targets.mcp)])
    assert (len(listed["name"]), result.content) == (50, "Done.")
