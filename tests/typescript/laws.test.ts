// Guarded, Whole and Apart in TypeScript. test_laws.py has the specs, and runs this file.
import { convertToModelMessages, generateText, readUIMessageStream, simulateReadableStream, streamText } from "ai";
import { MockLanguageModelV4 } from "ai/test";
import assert from "node:assert/strict";
import { beforeEach, mock, test } from "node:test";
import { format } from "node:util";
import { changed, InvalidArguments, shop, targets, ToolError } from "./web/index.ts";
import { tools } from "./web/integrations/ai.ts";
import { register } from "./web/integrations/mcp.ts";

const WITHHELD = "[withheld: only some fields of this result may be shown, and it is not JSON]";
const KEY = "dummy key/0123456789";
const given = shop.given({ tenant: "acme", key: KEY, queues: ["billing-queue"], unused: "another-secret" });
const plain = (value) => JSON.parse(JSON.stringify(value));

let ran, log;
const record = (args) => (ran.push(plain(args)), "done");
for (const level of ["warn", "error"]) mock.method(console, level, (...parts) => (log += format(...parts)));
beforeEach(() => void ([ran, log] = [[], ""]));

/** A model that makes these calls, all with one id, as some providers do. */
function model(...calls) {
  const content = calls.map(([toolName, input]) => ({ type: "tool-call", toolCallId: "call_0", toolName, input: JSON.stringify(input) }));
  const end = { finishReason: { unified: calls.length ? "tool-calls" : "stop" }, usage: { inputTokens: {}, outputTokens: {} } };
  return new MockLanguageModelV4({
    doGenerate: async () => ({ content, warnings: [], ...end }),
    doStream: async () => ({ stream: simulateReadableStream({ chunks: [...content, { type: "finish", ...end }] }) }),
  });
}

function served(tool, options) {
  let call;
  register({ registerTool: (_name, _config, callback) => (call ??= callback) }, targets.mcp, tool, options);
  return call;
}

const answer = (messages, approved = true) => {
  const { approvalId } = messages.flatMap(({ content }) => content).findLast((part) => part.type === "tool-approval-request");
  return { role: "tool", content: [{ type: "tool-approval-response", approvalId, approved }] };
};

for (const [way, generate] of Object.entries({ generateText, streamText })) {
  /** The history after one step, as it comes back from a database. */
  async function step(tool, messages, calls = [], { target = targets.openai, ...options } = {}) {
    const result = await generate({ model: model(...calls), messages, tools: tools(target, tool.bind(record)), ...options });
    return plain([...messages, ...(await result.responseMessages)]);
  }
  const start = [{ role: "user", content: "Go." }];
  const { refund, purge } = given.TOOLS;
  async function approved(tool, input, options) {
    const asked = await step(tool, start, [[tool.name, input]], options);
    assert.deepEqual(ran, []);
    return [...asked, answer(asked)];
  }

  test(`${way}: toolApproval cannot stand in for a person`, async () => {
    for (const toolApproval of [() => undefined, () => "approved", { purge: "not-applicable" }, { purge: () => "approved" }]) {
      const once = await step(purge, start, [["purge", {}]], { toolApproval });
      assert.match(JSON.stringify(await step(purge, once, [["purge", {}]], { toolApproval })), /needs the user's approval/);
    }
    assert.deepEqual(ran, []);
    const options = { toolApproval: () => "user-approval", experimental_toolApprovalSecret: "dummy" };
    await step(refund, await approved(refund, { order: 7 }, options), [], options);
    assert.equal(ran.length, 1);
  });

  test(`${way}: only a call that meets the condition is asked about`, async () => {
    const { pay } = given.TOOLS;
    await step(pay, start, [["pay", { amount: 100, to: null }]], { target: targets.openai_strict });
    assert.deepEqual(ran.splice(0), [{ amount: 100, to: "bank", tenant: "acme" }]);
    await step(pay, start, [["pay", { amount: 101 }]], { toolApproval: () => "approved" });
    const messages = await approved(pay, {});
    await step(pay, messages);
    await step(pay, messages);
    assert.deepEqual(ran, [{ amount: 500, to: "bank", tenant: "acme" }]);
  });

  test(`${way}: a refused call does not run`, async () => {
    const asked = await step(purge, start, [["purge", {}]]);
    await step(purge, [...asked, answer(asked, false)], [["purge", {}]], { toolApproval: () => undefined });
    assert.deepEqual(ran, []);
  });

  test(`${way}: an approval runs its call once`, async () => {
    const messages = await approved(purge, {});
    const both = await Promise.all([step(purge, messages), step(purge, messages)]);
    assert.match(JSON.stringify(both), /did not run again/);
    await step(purge, both[0], [["purge", {}]], { toolApproval: () => undefined });
    assert.deepEqual(ran.splice(0), [{}]);
    await step(purge, await approved(purge, {}));
    assert.equal(ran.length, 1);
  });

  test(`${way}: an old answer does not approve a later call with the same id`, async () => {
    const first = await approved(given.TOOLS.drop, { name: "a" });
    const second = await step(given.TOOLS.drop, first, [["drop", { name: "b" }]]);
    await step(given.TOOLS.drop, [...second, first.at(-1)]).catch(() => {});
    assert.deepEqual(ran, [{ name: "a" }]);
    await step(given.TOOLS.drop, [...second, answer(second)]);
    assert.deepEqual(ran, [{ name: "a" }, { name: "b" }]);
  });

  for (const [target, input] of [[targets.openai, { order: 7 }], [targets.openai_strict, { order: 7, amount: null }]]) {
    test(`${way}, ${target.name}: an approval is for the call as it will run`, async () => {
      const messages = await approved(refund, input, { target });
      assert.deepEqual(messages[1].content[0].input, { order: 7, amount: 10 });
      assert.doesNotMatch(JSON.stringify(messages), /acme|v1-hidden/);
      for (const other of [refund.given({ tenant: "other" }), changed.given({ tenant: "acme" }).TOOLS.refund]) {
        assert.match(JSON.stringify(await step(other, messages, [], { target })), /error-text/);
      }
      const unsealed = JSON.parse(JSON.stringify(messages), (key, value) => (key === "inputSchemaInput" ? undefined : value));
      await step(refund, unsealed, [], { target });
      assert.deepEqual(ran, []);
      const last = model();
      await step(refund, messages, [], { target, model: last });
      assert.deepEqual(ran, [{ order: 7, amount: 10, tenant: "acme", version: "v1-hidden" }]);
      assert.doesNotMatch(JSON.stringify([last.doGenerateCalls, last.doStreamCalls]), /seal/);
    });
  }
}

test("an approval survives the messages of a chat UI", async () => {
  const options = { tools: tools(targets.openai, given.TOOLS.refund.bind(record)) };
  const stream = streamText({ model: model(["refund", { order: 7 }]), prompt: "Go.", ...options }).toUIMessageStream();
  const message = plain((await Array.fromAsync(readUIMessageStream({ stream }))).at(-1));
  const part = message.parts.at(-1);
  Object.assign(part, { state: "approval-responded", approval: { ...part.approval, approved: true } });
  await generateText({ model: model(), messages: await convertToModelMessages([message]), ...options });
  assert.equal(ran.length, 1);
});

test("MCP's approve sees the defaults and no host value, and only true is consent", async () => {
  const refund = given.TOOLS.refund.bind(record);
  const fails = () => Promise.reject(new Error("acme is down"));
  for (const approve of [undefined, () => undefined, () => "no", fails]) {
    assert.match((await served(refund, { approve })({ order: 7 })).content[0].text, /did not run/);
  }
  assert.match(log, /\[redacted\] is down/);
  const approve = (call) => (record(call.arguments), (call.arguments.amount = 100), true);
  await served(refund, { approve })({ order: 7 });
  assert.deepEqual(ran, [{ order: 7, amount: 10 }, { order: 7, amount: 10, tenant: "acme", version: "v1-hidden" }]);
});

test("a condition for approval holds in `run` and over MCP", async () => {
  const pay = given.TOOLS.pay.bind(record);
  for (const input of [{}, { amount: 100.01 }, { amount: "500" }, { amount: 1, to: "CASH box" }]) {
    await assert.rejects(pay.run(input), /needs the user's approval/);
    assert.match((await served(pay)(input)).content[0].text, /did not run/);
  }
  await assert.rejects(pay.given({ tenant: "trial" }).run({ amount: 1 }), /needs the user's approval/);
  assert.deepEqual(ran, []);
  await pay.run({ amount: 100 });
  await served(pay, { approve: () => assert.fail("nobody is asked") })({ amount: 100 });
  await served(pay, { approve: () => true })({});
  assert.deepEqual(ran.map(({ amount }) => amount), [100, 100, 500]);
});

test("repair drops no field of a call that is not a read", async () => {
  for (const key of ["archive", "reindex", "wipe"]) {
    const tool = shop.TOOLS[key].bind(record);
    for (const input of [{ folder: "" }, { folder: null, limit: "3" }, { rows: [{ n: "" }] }, { who: { id: 1, email: "" } }]) {
      const original = await tool.run(input, undefined, { repair: false }).catch((error) => error);
      assert(original instanceof InvalidArguments);
      await assert.rejects(tool.run(input, undefined, { approved: true }), { message: original.message });
      assert.throws(() => tool.parse(input, undefined, { repair: true }), InvalidArguments);
    }
    assert.equal(await tool.run({ limit: "3" }, undefined, { approved: true }), "done");
  }
  assert.deepEqual(ran, Array(3).fill({ limit: 3 }));
});

test("a read's result says what repair dropped", async () => {
  const find = shop.TOOLS.find.bind(() => [1]);
  const [input, told] = [{ folder: "", rows: [{ n: null }] }, { result: [1], dropped: ["folder", "rows[0].n"] }];
  assert.deepEqual(await find.run(input), told);
  assert.deepEqual(await find.run({ limit: "3" }), [1]);
  const reply = await generateText({ model: model(["find", input]), prompt: "Go.", tools: tools(targets.openai, find) });
  assert.deepEqual(reply.toolResults[0].output, told);
  const { content, structuredContent } = await served(find)(input);
  assert.deepEqual([JSON.parse(content[0].text), structuredContent], [told, { result: [1] }]);
});

test("keep narrows JSON text, and withholds other text", async () => {
  const row = '{"id": 1, "ssn": "0\\"}"}';
  const cases = [
    [row, '{"id":1}'],
    [`\ufeff${row}`, '{"id":1}'],
    [`${row}\n[${row}]`, '{"id":1}\n[{"id":1}]'],
    [`${row}\n---\n${row}`, `{"id":1}\n${WITHHELD}`],
    ['{"id": 12345678901234567891, "owner": 1.10}', '{"id":12345678901234567891,"owner":1.10}'],
    [[row, "ssn", 1, true, null, ""], ['{"id":1}', WITHHELD, 1, true, null, ""]],
    [{ id: "text", owner: "ssn 0" }, { id: "text", owner: WITHHELD }],
    [{ owner: '{"name": "a", "ssn": 0}' }, { owner: '{"name":"a"}' }],
    [new Set([new Map([["id", 1], ["ssn", 0]])]), [{ id: 1 }]],
    ...[`Found: ${row}`, "id,ssn\n1,0", "<ssn>0</ssn>", row.slice(0, -1), JSON.stringify(row), "[".repeat(1e5)].map((text) => [text, WITHHELD]),
  ];
  for (const [value, shown] of cases) assert.deepEqual(await shop.TOOLS.users.bind(() => value).run({}), shown);
});

test("a log holds no result, and the model is told that the tool ran", async () => {
  const value = { cards: { "ann@example.com": "4111" } };
  assert.deepEqual(await shop.TOOLS.lax.bind(() => value).run({}), value);
  assert.equal(log, "a result of lax breaks `returns` at cards.*");
  for (const result of [value, 1n]) {
    const error = await shop.TOOLS.exact.bind(() => result).run({}).catch((error) => error);
    assert.match(error.message, /The tool ran/);
    assert.doesNotMatch(format(error), /4111|ann@/);
  }
});

const failing = (thrown) => given.TOOLS.lookup.bind(() => Promise.reject(thrown));

test("an error's text loses the host's values, and no key or ordinary word", async () => {
  const cases = {
    [`${KEY} ${encodeURIComponent(KEY)} ${new URLSearchParams({ k: KEY })}`]: "[redacted] [redacted] k=[redacted]",
    "acme/acmes, another-secret, billing-queue": "[redacted]/acmes, [redacted], billing-queue",
    '{"acme": "no acme", "id": 12345678901234567891}': '{"acme":"no [redacted]","id":12345678901234567891}',
    [JSON.stringify({ [KEY]: "expired" })]: '{"[redacted]":"expired"}',
    '{"a": 1}': '{"a": 1}',
  };
  for (const [text, message] of Object.entries(cases)) {
    await assert.rejects(failing(new ToolError(text)).run({}), (error) => error instanceof ToolError && error.message === message);
    assert.equal((await served(failing(new ToolError(text)))({})).content[0].text, message);
  }
});

test("no error takes a host value to the model or the log", async () => {
  class Refused extends Error {}
  const url = new URL(`http://127.0.0.1/?${new URLSearchParams({ key: KEY })}`);
  const nested = Object.assign(new Refused("no", { cause: new AggregateError([new Error(KEY)]) }), {
    status: 401,
    request: { url, headers: new Headers({ key: KEY }), map: new Map([["key", KEY]]), body: Buffer.from(KEY) },
  });
  nested.request.error = nested;
  const invalid = new InvalidArguments([{ path: [], message: KEY, suggestion: KEY }]);
  for (const thrown of [nested, invalid, KEY, { KEY }, new DOMException(KEY), Object.freeze(new ToolError(KEY))]) {
    const reply = await generateText({ model: model(["lookup", {}]), prompt: "Go.", tools: tools(targets.openai, failing(thrown)) });
    const seen = [reply.content, reply.responseMessages, await served(failing(thrown))({}), await failing(thrown).run({}).catch((error) => error)];
    assert.doesNotMatch(format("%o", seen) + log, /0123456789/);
  }
  assert.match(log, /lookup failed.*status: 401/s);
  await assert.rejects(failing(nested).run({}), (error) => error instanceof Refused && error.status === 401);
  assert.equal(nested.request.url, url);
});

test("the model is told that a write which failed may have happened", async () => {
  const told = async (tool) => (await served(tool.bind(() => Promise.reject(new Error("down"))))({})).content[0].text;
  assert.match(await told(shop.TOOLS.archive), /part of its change/);
  assert.doesNotMatch(await told(shop.TOOLS.find), /change/);
});

test("a large invalid call is refused with its first faults", () => {
  const many = Array.from({ length: 150_000 }, (_, n) => n);
  const faults = (input) => {
    try {
      return shop.TOOLS.find.decode(input, undefined, { repair: true }) && [];
    } catch (error) {
      return error.faults.map(({ path }) => path.join("."));
    }
  };
  assert.deepEqual(faults({ rows: many.map((n) => ({ n })) }), []);
  assert.deepEqual(faults({ rows: [{ n: 1, m: 2 }, ...many.map((n) => ({ n })), { m: 2, n: 1 }] }), ["rows"]);
  assert.deepEqual(faults({ rows: many.map((n) => ({ n: n < 30 ? String(n) : `x${n}` })) }), many.slice(30, 50).map((n) => `rows.${n}.n`));
  assert.equal(faults({ rows: [Object.fromEntries(many.map((n) => [n, n]))] }).length, 20);
});
