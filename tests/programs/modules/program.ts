import assert from "node:assert/strict";
import * as strictOnly from "./tools/for/openai_strict.ts";
import { InvalidArguments, notes, targets, ToolError } from "./tools/index.ts";
import type { BoundTool, Fault, Json, JsonObject, Policy, Repair, Target, Tool } from "./tools/index.ts";
import { tools } from "./tools/integrations/ai.ts";
import { register, type RegisterOptions } from "./tools/integrations/mcp.ts";

const plain = (value: unknown): Json => JSON.parse(JSON.stringify(value));
const target: Target = targets.openai_strict;
const mine = notes.given({ user: "u1" });
const update: Tool = notes.TOOLS.update_note.given({ user: "u1" });
const policy: Policy = mine.TOOLS.purge.policy;
assert.deepEqual([update.name, update.tags, update.needsApproval], ["update_note", ["edit"], false]);
assert(update.description.includes("Change a note.") && policy.effect === "destructive");

const written = '{"id": 1, "pinned": null, "labels": [{"key": "a", "value": "b"}]}';
const decoded: JsonObject = update.decode(written, target);
assert.deepEqual(plain(decoded), { id: 1, labels: { a: "b" } });
assert.deepEqual(plain(update.parse({ id: 1 })), { id: 1, owner: "u1", pinned: false });
assert.throws(
  () => update.parse({ id: 0 }),
  (error) => error instanceof InvalidArguments && error.faults.some((fault: Fault) => fault.path[0] === "id"),
);
const repairs: Repair[] = [];
assert.equal(update.parse({ id: "2" }, undefined, { repair: true, onRepair: (each) => repairs.push(each) }).id, 2);
assert(repairs.length === 1 && repairs[0].message);

assert.deepEqual(target.tools(mine).map((entry) => entry.name), ["update_note", "purge"]);
assert.deepEqual(strictOnly.targets.openai_strict.tools(strictOnly.notes.given({ user: "u1" })), target.tools(mine));

const handlers: notes.Handlers = {
  update_note: ({ id, owner }: notes.UpdateNoteArgs) => ({ id, owner }),
  purge: async () => "purged",
};
const bound: BoundTool[] = mine.bind(handlers);
assert.deepEqual(plain(await target.find("edit_note", bound)!.run(written, target)), { id: 1 });
const purge = mine.TOOLS.purge.bind(handlers.purge);
await assert.rejects(purge.run({}), ToolError);
assert.equal(await purge.run({}, undefined, { approved: true }), "purged");

assert.deepEqual(Object.keys(tools(target, bound)), ["update_note", "purge", "read_result"]);

const registered: { [name: string]: (input: unknown, context: unknown) => Promise<any> } = {};
const options: RegisterOptions = { approve: (call) => call.name === "purge" };
register({ registerTool: (name, _, call) => (registered[name] = call) }, targets.mcp, bound, options);
assert.equal((await registered.purge({}, {})).content[0].text, "purged");
