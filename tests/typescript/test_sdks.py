"""The generated TypeScript with the real AI SDK, MCP SDK, openai and Anthropic, on loopback."""

import json
import tomllib

import pytest

from tests.support.pages import blocks
from tests.support.projects import REPOSITORY
from tests.support.servers import Say, serve
from tests.typescript.desk import HANDLERS, SPECS, TARGETS

pytestmark = pytest.mark.external

CALL = {"id": 7, "note": None, "labels": {"a b": "c"}}
HANDLED = CALL | {"tenant": "TENANT-1"}

AI_SDK = """
import { createAnthropic } from "@ai-sdk/anthropic";
import { createOpenAI } from "@ai-sdk/openai";
import { generateText, stepCountIs, type ModelMessage } from "ai";
import { tools } from "./web/integrations/ai.ts";

const [url, name] = process.argv.slice(2);
const options = { baseURL: `${url}/v1`, apiKey: "dummy" };
const model = name === "anthropic" ? createAnthropic(options)("claude") : createOpenAI(options)("gpt");
const target = name === "anthropic" ? targets.anthropic : targets.openai_strict;
const messages: ModelMessage[] = [{ role: "user", content: "Go." }];
const run = () =>
  generateText({
    model,
    messages,
    tools: tools(target, bound),
    stopWhen: stepCountIs(5),
    maxOutputTokens: 100,
    maxRetries: 0,
    providerOptions: { openai: { store: false } },
  });

const paused = await run();
const beforeApproval = handled.length;
const request = paused.content.find((part) => part.type === "tool-approval-request")!;
messages.push(...paused.responseMessages, {
  role: "tool",
  content: [{ type: "tool-approval-response", approvalId: request.approvalId, approved: true }],
});
console.log(JSON.stringify({ text: (await run()).text, beforeApproval, handled }));
"""

PLAIN_SDKS = """
import Anthropic from "@anthropic-ai/sdk";
import OpenAI from "openai";

const [url] = process.argv.slice(2);
const { openai_strict, anthropic } = targets;
const response = await new OpenAI({ baseURL: `${url}/v1`, apiKey: "dummy" }).responses.create({
  model: "gpt",
  input: "Go.",
  tools: openai_strict.tools(bound),
});
for (const item of response.output) {
  if (item.type === "function_call") await openai_strict.find(item.name, bound)!.run(item.arguments, openai_strict);
}
const message = await new Anthropic({ baseURL: url, apiKey: "dummy" }).messages.create({
  model: "claude",
  max_tokens: 100,
  messages: [{ role: "user", content: "Go." }],
  tools: anthropic.tools(bound),
});
for (const block of message.content) {
  if (block.type === "tool_use") await anthropic.find(block.name, bound)!.run(block.input, anthropic);
}
console.log(JSON.stringify({ handled, unknown: anthropic.find("constructor", bound) ?? null }));
"""

MCP = """
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { CfWorkerJsonSchemaValidator } from "@modelcontextprotocol/client/validators/cf-worker";
import { toNodeHandler } from "@modelcontextprotocol/node";
import { createMcpHandler, McpServer } from "@modelcontextprotocol/server";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { register } from "./web/integrations/mcp.ts";

let allowed = false;
const handler = createMcpHandler(() => {
  const server = new McpServer({ name: "desk", version: "1" });
  register(server, targets.mcp, bound, { approve: () => allowed });
  return server;
});
const http = createServer(toNodeHandler(handler)).listen(0, "127.0.0.1");
await new Promise((resolve) => http.once("listening", resolve));
const client = new Client({ name: "test", version: "1" }, { jsonSchemaValidator: new CfWorkerJsonSchemaValidator() });
const url = new URL(`http://127.0.0.1:${(http.address() as AddressInfo).port}/mcp`);
await client.connect(new StreamableHTTPClientTransport(url));

const { tools } = await client.listTools();
const results = [];
for (const [name, input] of JSON.parse(process.argv[2])) {
  results.push(await client.callTool({ name, arguments: input ?? undefined }));
  allowed ||= name === "purge";
}
console.log(JSON.stringify({ tools, results, handled }));
await client.close();
http.close().closeAllConnections();
"""


@pytest.fixture(scope="module")
def desk(both):
    return both(SPECS, TARGETS)


def offered(desk, name):
    """A target's tools as Python sends them, and the call as its model would write it."""
    python, target = desk.python, getattr(desk.python.targets, name)
    toolbox = python.Toolbox([tool.bind(print) for tool in python.desk.TOOLS.values()])
    tools = target.tools(toolbox.given(tenant="TENANT-1"))
    return tools, python.desk.TOOLS["tickets.update"].encode(CALL, target)


@pytest.mark.parametrize("target", ["openai_strict", "anthropic"])
def test_the_ai_sdk(desk, target):
    tools, written = offered(desk, target)
    update = tools[0]["name"]
    too_big = json.dumps(written | {"id": 2**53 + 1})
    calls = [(update, written), (update, written | {"id": 0}), ("crash", {})]
    script = [
        Say(
            calls=[
                *calls,
                (update, too_big if target != "anthropic" else json.loads(too_big)),
            ]
        ),
        Say(calls=[("purge", {})]),
        Say("Done."),
    ]
    with serve(script) as server:
        printed = desk.run(HANDLERS + AI_SDK, server.url, target)
    assert printed == {
        "text": "Done.",
        "beforeApproval": 1,
        "handled": [HANDLED, "purge"],
    }
    first, second, third = server.seen
    assert first.body["tools"] == tools
    ok, invalid, crashed, rounded = (result.content for result in second.results)
    assert (
        json.loads(ok) == {"id": 7} and "at least 1" in invalid and "exactly" in rounded
    )
    assert "internal error" in crashed and third.results[0].content == "3"
    assert not any(word in json.dumps(third.body) for word in ("TENANT-1", "SECRET"))


def test_the_openai_and_anthropic_packages(desk):
    tools, written = offered(desk, "openai_strict")

    def model(seen):
        is_openai = "responses" in seen.path
        return Say(
            calls=[(tools[0]["name"], written) if is_openai else ("edit_ticket", CALL)]
        )

    with serve(model) as server:
        printed = desk.run(HANDLERS + PLAIN_SDKS, server.url)
    assert printed == {"handled": [HANDLED, HANDLED], "unknown": None}
    assert server.seen[0].body["tools"] == tools


def test_the_mcp_server_and_client(desk):
    tools, _ = offered(desk, "mcp")
    update = tools[0]["name"]
    calls = [(update, CALL), (update, CALL | {"tenant": "other"}), ("crash", {})]
    printed = desk.run(
        HANDLERS + MCP, json.dumps([*calls, ("purge", None), ("purge", {})])
    )
    for listed, ours in zip(printed["tools"], tools, strict=True):
        assert {key: listed[key] for key in ours} == ours
    ok, hidden, crashed, denied, approved = printed["results"]
    assert ok["structuredContent"] == {"id": 7}
    assert approved["content"][0]["text"] == "3" and not approved.get("isError")
    assert hidden["isError"] and crashed["isError"] and denied["isError"]
    assert "SECRET" not in json.dumps(crashed)
    assert printed["handled"] == [HANDLED, "purge"]


def test_the_manuals_examples(both):
    page = blocks(REPOSITORY / "docs/how-to/typescript.md")
    files = {block.title: block.text for block in page if block.title}
    specs = {name: files.pop(f"specs/{name}.yaml") for name in ("notes", "shop")}
    config = tomllib.loads(files.pop("pyproject.toml"))["tool"]["toolbake"]
    project = both(specs, config["targets"])
    for name, text in files.items():
        (project.root / name).write_text(text.replace("./tools/", "./web/"), "utf-8")
    program = """/// <reference types="node" />
import { createOpenAI } from "@ai-sdk/openai";
import OpenAI from "openai";
import { ask } from "./with_ai.ts";
import { server } from "./with_mcp.ts";
import { answer } from "./with_openai.ts";

const options = { baseURL: `${process.argv[2]}/v1`, apiKey: "dummy" };
const { text } = await ask(createOpenAI(options).chat("gpt"), "Go.");
const outputs = await answer(new OpenAI(options), "gpt", "Go.");
console.log(JSON.stringify([text, outputs.map((each) => each.output), server.isConnected()]));
"""
    tool, target = (
        project.tool("notes", "update_note"),
        project.python.targets.openai_strict,
    )
    call = Say(calls=[("update_note", tool.encode({"id": 1}, target))])
    missing = ("update_note", tool.encode({"id": 101}, target))
    three = Say(calls=[*call.calls, missing, ("other", {})])
    outputs = ['{"id":1}', "There is no note 101.", "No such tool."]
    with serve([call, Say("Done."), three]) as server:
        assert project.run(program, server.url) == ["Done.", outputs, False]
    assert project.type_errors(program) == ""
    assert project.run((project.root / "parse.ts").read_text()) == {"id": 1}
    program = """/// <reference types="node" />
import { once } from "node:events";
import { createServer } from "node:http";
import { openOrders } from "./orders.ts";

const server = createServer(({ url, headers }, response) => {
  const orders = Array.from({ length: 900 }, (_, id) => ({ id, url, key: headers.authorization }));
  response.end(JSON.stringify(orders));
}).listen(0, "127.0.0.1");
await once(server, "listening");
console.log(JSON.stringify(await openOrders(`http://127.0.0.1:${(server.address() as any).port}/v1`, "dummy-key")));
server.close().closeAllConnections();
"""
    first, second = map(json.loads, project.run(program))
    assert first[0] == {"id": 0, "url": "/v1/orders?status=open", "key": "[redacted]"}
    assert second[0]["id"] == first[-2]["id"] + 1
    assert project.type_errors(program) == ""
