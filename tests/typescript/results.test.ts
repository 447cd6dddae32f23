// Long results, by every way in. test_http_and_results.py has the specs, and runs this file.
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { createMcpHandler, McpServer } from "@modelcontextprotocol/server";
import assert from "node:assert/strict";
import { test } from "node:test";
import { connected, converse, mcpClient } from "./clients.ts";
import { ToolError } from "./web/_runtime/index.ts";
import { tools } from "./web/integrations/ai.ts";
import { bind } from "./web/integrations/http.ts";
import { register } from "./web/integrations/mcp.ts";
import * as targets from "./web/targets.ts";
import * as api from "./web/toolsets/api.ts";
import * as desk from "./web/toolsets/desk.ts";

const ROWS = Array.from({ length: 100 }, (_, id) => ({ id, title: `Ticket number ${id}` }));
const GONE = /not one that you were given/;
const rows = desk.TOOLS.rows.bind(() => ROWS);
const whole = desk.TOOLS.whole.bind(() => ROWS);
const handleIn = (page) => /res_[\w-]+/.exec(JSON.stringify(page))?.[0];
const rowsOf = (pages) => pages.flat().filter((row) => typeof row !== "string");
const read = (bound, call, options?) => targets.openai.find("read_result", bound).run(call, undefined, options);
const readOn = (output) => handleIn(output) && ["read_result", { handle: handleIn(output) }];

async function allPages(first, next) {
  const pages = [first];
  while (handleIn(pages.at(-1))) pages.push(await next({ handle: handleIn(pages.at(-1)) }));
  return pages;
}

test("read_result is offered only beside a bound tool that has a limit", async () => {
  const names = (source) => targets.openai.tools(source).map(({ name }) => name);
  assert.deepEqual(names([rows, whole]), ["rows", "whole", "read_result"]);
  assert.deepEqual([names(whole), names(desk.TOOLS.rows)], [["whole"], ["rows"]]);
  assert.deepEqual(await whole.run({}), ROWS);
});

test("a direct run is read to its end, in a strict target's form too", async () => {
  const target = targets.openai_strict;
  const pages = await allPages(await rows.run({}), (call) => target.find("read_result", rows).run({ ...call, fields: null, find: null }, target));
  assert(pages.length > 5);
  assert.deepEqual(rowsOf(pages), ROWS);
});

test("a text is never cut inside a character", async () => {
  const tool = desk.TOOLS.rows.bind(() => "a😀".repeat(900));
  const pages = await allPages(await tool.run({}), (call) => read(tool, call));
  assert(pages.every((page) => page.isWellFormed()));
  assert.equal(pages.map((page) => page.replace(/… \[cut.*/, "")).join(""), "a😀".repeat(900));
});

test("a reply keeps its digits on every page", async () => {
  const items = Array.from({ length: 400 }, (_, n) => `{"id":${2n ** 60n + BigInt(n)},"price":19.90}`);
  const fetch = async () => new Response(`[${items}]`, { headers: { "content-type": "application/json" } });
  const bound = bind(api.TOOLS.get, { baseUrl: "http://127.0.0.1", fetch });
  const direct = await allPages(await bound[0].run({}), (call) => read(bound, call));
  const throughAi = await converse(tools(targets.openai, bound), ["get", {}], readOn);
  assert.deepEqual(JSON.stringify(direct).match(/\{.*?\}/g), items);
  assert.deepEqual(throughAi.flatMap(({ value }) => value.match(/\{.*?\}/g)), items);
});

test("a long error is cut too", async () => {
  const tool = desk.TOOLS.rows.bind(() => Promise.reject(new ToolError("wrong ".repeat(1500) + "END")));
  const error = await tool.run({}).catch((error) => error);
  assert(error instanceof ToolError && !error.message.includes("END"));
  assert.match(await read(tool, { handle: handleIn(error.message) }), /END$/);
});

test("a handle opens only under the same values, credentials and scope", async () => {
  const [ann, bob] = ["ann", "bob"].map((user) => rows.given({ user }));
  const call = { handle: handleIn(await ann.run({}, undefined, { scope: "chat 1" })) };
  assert((await read(rows.given({ user: "ann" }), call, { scope: "chat 1" })).length);
  for (const [tool, scope] of [[bob, "chat 1"], [rows, "chat 1"], [ann, "chat 2"], [ann, undefined]]) {
    await assert.rejects(read(tool, call, { scope }), GONE);
  }
  const withKey = (key) => bind(api.TOOLS.get, { baseUrl: "http://127.0.0.1", headers: { key }, fetch: async () => new Response("word ".repeat(5000)) });
  const handle = handleIn(await withKey("a")[0].run({}));
  assert.match(await read(withKey("a"), { handle }), /^word/);
  await assert.rejects(read(withKey("b"), { handle }), GONE);
  for (const wrong of ["", "res_x", `${handle}-1`, handle.replace(/-\d+/, "-999999")]) await assert.rejects(read(withKey("a"), { handle: wrong }), GONE);
});

test("the AI SDK reads to the end, with joined tools too, and only in its own conversation", async () => {
  const joined = { ...tools(targets.openai, rows.given({ user: "ann" })), ...tools(targets.openai, desk.TOOLS.typed.bind(() => [])) };
  const outputs = await converse(joined, ["rows", {}], readOn);
  assert.deepEqual(rowsOf(outputs.map(({ value }) => value)), ROWS);
  const [stolen] = await converse(joined, readOn(outputs[0]));
  assert.match(stolen.value, GONE);
});

test("an MCP connection reads to the end, and another cannot", async () => {
  const groups = [rows, desk.TOOLS.typed.bind(() => ROWS)];
  const [client, other] = [await connected(...groups), await connected(...groups)];
  assert.deepEqual((await client.listTools()).tools.map(({ name }) => name), ["rows", "typed", "read_result"]);
  const call = async (name, input) => JSON.parse((await client.callTool({ name, arguments: input })).content[0].text);
  const pages = await allPages(await call("rows", {}), (input) => call("read_result", input));
  assert.deepEqual(rowsOf(pages), ROWS);
  assert.match((await other.callTool({ name: "read_result", arguments: { handle: handleIn(pages[0]) } })).content[0].text, GONE);
  const typed = await client.callTool({ name: "typed", arguments: {} });
  assert(handleIn(typed.content));
  assert.deepEqual(typed.structuredContent, { result: ROWS });
});

test("over stateless HTTP a handle serves the same token", async () => {
  const handler = createMcpHandler(() => {
    const server = new McpServer({ name: "test", version: "1" });
    register(server, targets.mcp, desk.TOOLS.rows.bind(() => ROWS));
    return server;
  });
  async function call(token, name, input) {
    const authInfo = token && { token, clientId: "app", scopes: [] };
    const client = mcpClient();
    await client.connect(new StreamableHTTPClientTransport(new URL("http://127.0.0.1/mcp"), { fetch: (url, init) => handler.fetch(new Request(url, init), { authInfo }) }));
    return client.callTool({ name, arguments: input }).finally(() => client.close());
  }
  for (const token of [undefined, "dummy-ann"]) {
    const handle = handleIn(await call(token, "rows", {}));
    assert(!(await call(token, "read_result", { handle })).isError);
    assert((await call("dummy-bob", "read_result", { handle })).isError);
  }
});

test("what is kept is bounded in size and time, and one caller cannot push another out", async (context) => {
  const sized = (millions) => desk.TOOLS.rows.bind(() => "word ".repeat(millions * 200_000)).given({ user: "greedy" });
  const modest = { handle: handleIn(await rows.run({})) };
  const first = { handle: handleIn(await sized(12).run({})) };
  for (const tool of [sized(12), sized(12)]) await tool.run({});
  await assert.rejects(read(sized(1), first), GONE);
  assert.match(await sized(17).run({}), /could not be kept/);
  assert((await read(rows, modest)).length);
  context.mock.timers.enable({ apis: ["Date"], now: Date.now() + 3_601_000 });
  await assert.rejects(read(rows, modest), GONE);
});

// Last, since the toolset takes the name as it loads.
test("a user's read_result keeps its name", async () => {
  const own = (await import("./web/toolsets/own.ts")).bind({ read_result: () => ROWS });
  assert.deepEqual(Object.keys(tools(targets.openai, own)), ["read_result", "toolbake_read_result"]);
  const first = await targets.openai.find("read_result", own).run({});
  assert.match(first.at(-1), /call toolbake_read_result with/);
  assert((await targets.openai.find("toolbake_read_result", own).run({ handle: handleIn(first) })).length);
});
