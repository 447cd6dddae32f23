// HTTP tools against loopback servers. test_http_and_results.py has the specs, and runs this file.
import { generateText } from "ai";
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { afterEach, test } from "node:test";
import { format } from "node:util";
import { gzipSync } from "node:zlib";
import { connected, converse, scripted } from "./clients.ts";
import { api, InvalidArguments, targets, ToolError } from "./web/index.ts";
import { tools } from "./web/integrations/ai.ts";
import { bind } from "./web/integrations/http.ts";

const KEY = "dummy key/0123456789&x";
const JSON_TYPE = { "content-type": "application/json" };
const UNKNOWN = /may or may not have been made/;
const PNG = Buffer.from("89504e470d0a1a0a00ff", "hex");
const servers = [];
// The waits between tries are noted, and skipped.
const [waits, { setTimeout: realTimeout }] = [[], globalThis];
globalThis.setTimeout = (then, ms, ...rest) => realTimeout(then, ms >= 1000 && ms < 10_000 ? (waits.push(ms), 1) : ms, ...rest);
afterEach(() => servers.splice(0).forEach((server) => server.close().closeAllConnections()));

/** A server that gives the replies in turn, and repeats the last. Each is `[status, headers, body]` or a function. */
async function served(replies, options = {}, root = "/v1") {
  const seen = [];
  const server = createServer(async (request, response) => {
    const reply = replies[Math.min(seen.length, replies.length - 1)];
    seen.push({ method: request.method, url: request.url, headers: request.headers, body: await text(request), closed: once(response, "close") });
    if (typeof reply === "function") reply(response);
    else response.writeHead(reply[0], reply[1]).end(reply[2]);
  }).listen(0, "127.0.0.1");
  servers.push(server);
  await once(server, "listening");
  const origin = `http://127.0.0.1:${server.address().port}`;
  const bound = bind(api.given({ tenant: "acme", api_key: "host-key-42" }), { baseUrl: origin + root, ...options });
  const run = (name, input = {}, more = {}) => bound.find((tool) => tool.name === name).run(input, undefined, more);
  const told = (...call) => run(...call).then(assert.fail, (error) => (assert(error instanceof ToolError, error), error.message));
  return { seen, origin, bound, run, told, server };
}

test("the programmer's mistakes throw at once, and quote no secret", async () => {
  const baseUrl = "http://127.0.0.1";
  assert(!bind(api, { baseUrl }).some(({ name }) => name === "by_hand"));
  assert.throws(() => bind(api.TOOLS.by_hand, { baseUrl }), /none of these tools/);
  const wrong = [{ headers: { key: `${KEY}\nx` } }, { headers: { key: undefined } }, { maxReplyBytes: 0 }, { fetch: 1 }, { secrets: { key: undefined } }];
  for (const options of [undefined, {}, { baseUrl: `/v1?key=${KEY}` }, { baseUrl: "file:///" }, ...wrong.map((each) => ({ baseUrl, ...each }))]) {
    assert.throws(() => bind(api, options), (error) => error instanceof TypeError && !format(error).includes("0123456789"));
  }
});

test("a call that cannot be sent is invalid before any approval", async () => {
  const { run, bound, seen } = await served([[200]]);
  // The second would be `.%2E`, which `URL` resolves as `..`.
  for (const id of ["", ["."]]) await assert.rejects(run("remove", { id }), InvalidArguments);
  await assert.rejects(run("search", { body: { a: 1 } }), /gives a GET no body/);
  const [output] = await converse(tools(targets.openai, bound), ["remove", { id: "" }]);
  assert.match(output.value, /cannot be empty or a dot/);
  const client = await connected(bound);
  assert.match((await client.callTool({ name: "remove", arguments: { id: "" } })).content[0].text, /cannot be empty or a dot/);
  await assert.rejects(run("remove", { id: "a" }), /needs the user's approval/);
  assert.deepEqual(seen, []);
});

test("an approval in the AI SDK shows the defaults that are sent, and adds no other to the request", async () => {
  const { bound, seen } = await served([[204]]);
  const [options, messages] = [{ tools: tools(targets.openai, bound) }, [{ role: "user", content: "Go." }]];
  const asked = await generateText({ model: scripted(() => ["edit", { patch: {} }]), messages, ...options });
  const { approvalId, toolCall } = asked.content.find(({ type }) => type === "tool-approval-request");
  assert.deepEqual([toolCall.input, seen], [{ patch: {}, folder: "all" }, []]);
  messages.push(...asked.responseMessages, { role: "tool", content: [{ type: "tool-approval-response", approvalId, approved: true }] });
  await generateText({ model: scripted(() => undefined), messages: JSON.parse(JSON.stringify(messages)), ...options });
  assert.deepEqual(seen.map(({ url, body }) => [url, body]), [["/v1/all", '{"patch":{}}']]);
});

test("each kind of reply", async () => {
  const typed = (type, body) => [200, { "content-type": type }, body];
  const cases = [
    [typed("application/problem+json", '\ufeff{"__proto__": 1}'), JSON.parse('{"__proto__": 1}')],
    [[200, {}, "[1]"], [1]],
    [[200, JSON_TYPE, "{broken"], "{broken"],
    [[200, JSON_TYPE, '{"a": 1, "a": 2}'], '{"a": 1, "a": 2}'],
    [typed("text/plain", "[1]"), "[1]"],
    [typed("text/plain; charset=iso-8859-1", Buffer.from([0xe9])), "é"],
    [typed("text/plain; charset=rot13", "é"), "é"],
    [typed("application/octet-stream", "words"), "words"],
    [typed("application/pdf", "%PDF"), [{ media_type: "application/pdf", note: "4 bytes, not shown" }]],
    [[200, { ...JSON_TYPE, "content-encoding": "gzip" }, gzipSync("[2]")], [2]],
    [[204], null],
    [[304], { result: null, note: "HTTP 304 Not Modified" }],
    [[201, { location: "/v1/7", link: "<a>", "x-left": "9", "set-cookie": "s=1" }], { result: null, headers: { Location: "/v1/7", Link: "<a>", "X-Left": "9" } }],
  ];
  const { run, seen } = await served(cases.map(([reply]) => reply));
  for (const [, value] of cases) assert.deepEqual(await run("get"), value);
  await run("get");
  assert.equal(seen.at(-1).headers.cookie, undefined);
});

test("numbers reach the model as they were written", async () => {
  const body = '{"id":9007199254740993,"price":19.90,"zero":-0,"list":[1E3]}';
  const { run, bound } = await served([[200, JSON_TYPE, body]]);
  const result = await run("typed");
  assert.deepEqual([JSON.stringify(result), result.price, result.list], [body, 19.9, [1000]]);
  assert.equal(JSON.stringify(await run("kept")), '{"id":9007199254740993}');
  assert.deepEqual(await converse(tools(targets.openai, bound), ["get", {}]), [{ type: "text", value: body }]);
  const { content, structuredContent } = await (await connected(bound)).callTool({ name: "typed", arguments: {} });
  assert.equal(content[0].text, body);
  assert.match(JSON.stringify(structuredContent), /"id":9007199254740993,/);
});

test("files go to those that take them, and keep withholds them", async () => {
  const [image, pdf] = [await served([[200, { "content-type": "image/png" }, PNG]]), await served([[200, { "content-type": "application/pdf" }, PNG]])];
  let file;
  assert.equal(await image.run("get", {}, { onFile: (given) => ((file = given), true) }), "[images attached: 1]");
  assert.deepEqual(Buffer.from(file.data), PNG);
  const [{ value }] = await converse(tools(targets.openai, image.bound), ["get", {}]);
  assert.deepEqual([value[1].mediaType, value[1].data.data], ["image/png", PNG.toString("base64")]);
  const blocks = async ({ bound }, name) => (await (await connected(bound)).callTool({ name, arguments: {} })).content;
  assert.equal((await blocks(image, "get"))[1].data, PNG.toString("base64"));
  assert.equal((await blocks(pdf, "get"))[1].resource.blob, PNG.toString("base64"));
  assert.match(JSON.stringify(await blocks(pdf, "kept")), /^\[\{"type":"text","text":"\[withheld[^}]*\}\]$/);
  assert.match((await blocks(pdf, "typed"))[0].text, /The tool ran, but/);
});

test("a reply that is too large or unreadable", async () => {
  const endless = (response) => {
    const timer = setInterval(() => response.write("x".repeat(600)), 1);
    response.on("close", () => clearInterval(timer));
  };
  const cases = [
    [endless, /is larger than 1,000 bytes/],
    [[200, { "content-encoding": "gzip" }, gzipSync(Buffer.alloc(500_000))], /is larger than 1,000 bytes/],
    [[200, { "content-encoding": "gzip" }, "not gzip at all"], /cannot be read/],
    [[200, { "content-encoding": "other" }, "x"], /cannot be read/],
  ];
  for (const [reply, words] of cases) {
    const { run, told, seen } = await served([reply], { maxReplyBytes: 1000 });
    assert.match(await told("get"), words);
    assert.match((await run("post")).note, /succeeded, so do not repeat it/);
    assert.equal((await Promise.all(seen.map(({ closed }) => closed))).length, 2);
  }
});

test("a redirect is followed only on the same origin, and never hides a lost write", async () => {
  const other = await served([[200]]);
  const redirect = (status, location = "/next") => served([[status, { location }], [200, {}, "done"]], { headers: { "x-api-key": KEY } });
  for (const [status, name, method, body] of [[307, "post", "POST", '{"n":1}'], [303, "post", "GET", ""], [302, "post", "GET", ""], [301, "put", "PUT", '{"n":1}']]) {
    const { run, seen } = await redirect(status);
    assert.equal(await run(name, { n: 1 }), "done");
    assert.deepEqual([seen[1].method, seen[1].url, seen[1].body, seen[1].headers["x-api-key"]], [method, "/next", body, KEY]);
  }
  assert.match(await (await redirect(301)).told("post"), /would turn the POST into a GET.*may have been made/s);
  assert.match(await (await redirect(302)).told("put"), /would turn the PUT into a GET/);
  for (const location of [other.origin, other.origin.slice(5), other.origin.replace("http://", "/\\"), "http://["]) {
    assert.match(await (await redirect(307, location)).told("get"), /leads to another server, so it was not followed.\nLocation: /);
  }
  assert.deepEqual(other.seen, []);
  const loop = await served([[302, { location: "get" }]]);
  assert.match(await loop.told("get"), /more than 5/);
  assert.equal(loop.seen.length, 6);
  const inBrowser = await served([], { fetch: async () => ({ type: "opaqueredirect", status: 0, headers: new Headers(), body: null }) });
  assert.match(await inBrowser.told("post"), /hides where it leads.*may have been made/s);
});

test("retries follow the effect, and the model is told whether a write may have happened", async () => {
  const broken = (response) => response.destroy();
  const half = (response) => response.writeHead(200, { "content-length": 9 }).write("x", () => response.destroy());
  const cases = [
    ["get", [[503]], 3, false],
    ["get", [half], 3, false],
    ["get", [[404]], 1, false],
    ["put", [[503], [429]], 3, true],
    ["post", [[429]], 3, false],
    ["post", [[401]], 1, false],
    ["post", [[503]], 1, true],
    ["post", [broken], 1, true],
    ["post", [half], 1, true],
    ["post", [[303, { location: "/next" }], [429]], 2, true],
  ];
  for (const [name, replies, requests, isUnknown] of cases) {
    const { told, seen } = await served(replies);
    assert.deepEqual([name, UNKNOWN.test(await told(name)), seen.length], [name, isUnknown, requests]);
  }
  assert.equal(await (await served([[429, { "retry-after": "7" }], [200, {}, "done"]])).run("post"), "done");
  assert(waits.includes(7000));
  const date = "Wed, 21 Oct 2015 07:28:00 GMT";
  for (const after of ["120", date.replace("28", "30")]) {
    assert.equal(await (await served([[429, { date, "retry-after": after }]])).told("get"), "HTTP 429 Too Many Requests\nTry again in 120 s, or tell the user.");
  }
  assert.equal(await (await served([[404, JSON_TYPE, '{\n "why": "\\u00e9"}']])).told("get"), 'HTTP 404 Not Found: {"why":"é"}');
  assert.equal(await (await served([[400, {}, "x".repeat(99_999)]])).told("get"), `HTTP 400 Bad Request: ${"x".repeat(600)}...`);
  const down = await served([]);
  await once(down.server.close(), "close");
  assert.equal(await down.told("post"), "The server could not be reached (ECONNREFUSED).");
});

test("the timeout and the caller's signal close the connection", async () => {
  const drips = (response) => response.write("x");
  for (const reply of [() => {}, drips]) {
    const { told, seen } = await served([reply]);
    assert.equal(await told("slow_get"), "The tool gave no answer within 0.2 s. Try a smaller request, or tell the user.");
    assert.match(await told("slow_post"), UNKNOWN);
    await Promise.all(seen.map(({ closed }) => closed));
  }
  assert.match(await (await served([], { fetch: () => new Promise(() => {}) })).told("slow_get"), /no answer/);
  const caller = new AbortController();
  const { told, seen } = await served([() => caller.abort()]);
  assert.match(await told("put", {}, { signal: caller.signal }), /interrupted.*may or may not/s);
  assert.doesNotMatch(await told("post", {}, { signal: caller.signal }), UNKNOWN);
  assert.equal((await Promise.all(seen.map(({ closed }) => closed))).length, 1);
});

test("a result loses the credentials, and nothing else", async () => {
  const headers = { "X-Api-Key": KEY, Cookie: "session=cookie-0123", "X-Auth-Mode": "standard", "X-Team": "team-12345" };
  const deep = JSON.parse(`${"[".repeat(50)}"fine"${"]".repeat(50)}`);
  const plain = { mode: "standard", team: "team-12345", tenant: "acme", deep };
  const secrets = [KEY, encodeURIComponent(KEY), "cookie-0123", "host-key-42", "named-secret-7", "pass word 1"];
  const body = JSON.stringify({ plain, secrets }).replace("&", "\\u0026");
  const { origin, seen } = await served([[200, JSON_TYPE, body], [200, { "content-type": "application/pdf" }, `\0${KEY}`]]);
  const options = { baseUrl: origin.replace("//", "//me:pass%20word%201@"), headers, secrets: { shop: "named-secret-7" } };
  const [mine] = bind(api.TOOLS.mine, options).map((tool) => tool.given({ tenant: "acme", api_key: "host-key-42" }));
  assert.deepEqual(await mine.run({}), { plain, secrets: secrets.map(() => "[redacted]") });
  assert.equal(seen[0].headers.authorization, `Basic ${btoa("me:pass word 1")}`);
  let file;
  await mine.run({}, undefined, { onFile: ({ data }) => (file = Buffer.from(data).toString()) });
  assert.equal(file, "\0[redacted]");
});

test("an error or a link loses whatever may be a credential", async () => {
  const options = { headers: { Authorization: "Bearer abc", "X-Team": "team-12345" } };
  const link = { link: "</get?k=opaque-4567&page=2>" };
  const { told, run } = await served([[403, link, "abc team-12345 acme opaque-4567"], [403, {}, "x".repeat(595) + "team-12345"], [200, link]], options, "/?k=opaque-4567");
  assert.equal(await told("mine"), "HTTP 403 Forbidden: [redacted] [redacted] [redacted] [redacted]\nLink: </get?k=[redacted]&page=2>");
  assert.doesNotMatch(await told("mine"), /team/);
  assert.equal((await run("get")).headers.Link, "</get?k=[redacted]&page=2>");
  for (const thrown of [new TypeError(KEY), new Error("no", { cause: new Error(KEY) }), new ToolError(KEY)]) {
    const failing = await served([], { headers: { "x-api-key": KEY }, fetch: () => Promise.reject(thrown) });
    assert.doesNotMatch(format(await failing.run("post").then(assert.fail, (error) => error)), /0123456789/);
  }
});
