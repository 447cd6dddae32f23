/**
 * A result over its limit is cut, and kept in this process for `read_result` to go on with.
 *
 * A handle is `res_<token>-<position>`. The token is random, and finds the result only under the
 * scope, the host's values and the credentials that it was kept under.
 */

import { ToolError } from "./errors.ts";
import { hasMembers, isObject, parsedResult, type Json, type JsonObject } from "./json.ts";
import { BadPosition, CURSOR, fits, page, type Position } from "./pages.ts";
import type { BoundTool, RunOptions } from "./tool.ts";

const LIFE_MS = 3_600_000;
/** In characters: of one result, of all together, and the least that one counts for. */
const [LARGEST, ROOM, SMALLEST] = [16_000_000, 32_000_000, 8000];
const HANDLE = /res_([a-z]{24})((?:-[0-9]{1,9}){0,99})/;
/** Characters of a row that is shown whole if it has a match. */
const WHOLE = 2000;
/** Characters on each side of a match in a longer text. */
const AROUND = 200;
const MOST_NAMES = 40;
const NOT_KEPT = "the rest could not be kept, so ask the tool for less";
const GONE =
  "This handle has expired, or is not one that you were given. " +
  "Copy the handle exactly. If that fails and the tool only reads, call the tool again.";

export interface Caller {
  tool: BoundTool;
  scope: string | undefined;
}

/** A result, or a narrowing of the one that `source` names. */
interface Held {
  value: Json;
  limit: number;
  tool: string;
  owner: string;
  scope: string | undefined;
  source?: string;
  fields?: string[];
  find?: string;
}

/** By token, the oldest first. */
const KEPT = new Map<string, Held & { size: number; expires: number }>();
let used = 0;
let reader = "read_result";

export function readerName(): string {
  return reader;
}

/** For a toolset that has a `read_result` of its own. A tool that is run alone cannot see what is offered beside it, so this holds for all. */
export function leaveNameToUser(): void {
  reader = "toolbake_read_result";
}

/** The value itself if it fits. Text that is JSON is cut as that JSON. */
export function firstPart(whole: Json, limit: number, { tool, scope }: Caller): Json {
  if (limit === Infinity) return whole;
  const text = typeof whole === "string" ? whole : JSON.stringify(whole);
  if (fits(text, limit)) return whole;
  const data = parsedResult(text);
  const held = { value: hasMembers(data) ? data : text, limit, tool: tool.name, owner: tool._owner(), scope };
  return pageOf(keep(held, text.length), held, []);
}

/** Answers a valid call of `read_result`, which was offered beside `tools`. */
export function nextPart(call: JsonObject, tools: readonly BoundTool[], { scope, _wasShown }: RunOptions): Json {
  const { handle, fields, find } = call as { handle: string; fields?: string[]; find?: string };
  const [, token = "", position = ""] = HANDLE.exec(handle) ?? [];
  const held = lookUp(token);
  const isOwn = tools.some((tool) => tool._owner() === held.owner);
  // Where a framework's tools were joined from several calls, one reader serves them all, and the history vouches for the handle.
  const isForOthers = _wasShown && !tools.some(({ name }) => name === held.tool);
  if (held.scope !== scope || !(isOwn || isForOthers) || _wasShown?.(token) === false) throw new ToolError(GONE);
  const question = { fields: fields?.length ? fields : undefined, find: find || undefined };
  if (JSON.stringify([question.fields ?? held.fields, question.find ?? held.find]) === JSON.stringify([held.fields, held.find])) {
    return pageOf(token, held, position.split("-").slice(1).map(Number));
  }
  const source = held.source ?? token;
  const answer = { ...held, ...question, source, value: narrowed(lookUp(source).value, question.fields, question.find) };
  return pageOf(keep(answer, JSON.stringify([answer.value, question]).length), answer, []);
}

function pageOf(token: string | undefined, { value, limit }: Held, start: Position): Json {
  const advice = (position: Position) => (token ? `for more, call ${reader} with handle ${[`res_${token}`, ...position].join("-")}` : NOT_KEPT);
  try {
    return parsedResult(page(value, start, limit, advice));
  } catch (error) {
    throw error instanceof BadPosition ? new ToolError(GONE) : error;
  }
}

function lookUp(token: string): Held {
  const held = KEPT.get(token);
  if (!held || held.expires < Date.now()) throw new ToolError(GONE);
  return held;
}

/** The token, or undefined for a result that is too large. */
function keep(held: Held, characters: number): string | undefined {
  if (characters > LARGEST) return undefined;
  const size = Math.max(characters + held.owner.length, SMALLEST);
  for (const [token, { expires }] of KEPT) {
    if (expires >= Date.now()) break;
    drop(token);
  }
  while (KEPT.size && used + size > ROOM) drop(oldestOfLargestShare());
  // Of letters alone, so that its estimate, and with it each page, is always the same.
  const token = String.fromCharCode(...crypto.getRandomValues(new Uint16Array(24)).map((number) => 97 + (number % 26)));
  KEPT.set(token, { ...held, size, expires: Date.now() + LIFE_MS });
  used += size;
  return token;
}

function drop(token: string): void {
  used -= KEPT.get(token)!.size;
  KEPT.delete(token);
}

/** The caller that holds the most makes room, so that it cannot push the others out. */
function oldestOfLargestShare(): string {
  const shares = new Map<string, { oldest: string; size: number }>();
  for (const [token, { owner, scope, size }] of KEPT) {
    const share = shares.get(owner + scope) ?? { oldest: token, size: 0 };
    share.size += size;
    shares.set(owner + scope, share);
  }
  return [...shares.values()].reduce((most, share) => (share.size > most.size ? share : most)).oldest;
}

/** A smaller value of the same shape. `find` can match a field that `fields` leaves out. */
function narrowed(value: Json, fields: string[] | undefined, find: string | undefined): Json {
  if (find) {
    // No engine compiles a pattern of any length.
    if (find.length > WHOLE) throw new ToolError(`Give \`find\` at most ${WHOLE} characters.`);
    const needle = new RegExp(find.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "giu");
    if (!has(value, needle)) return "The result does not hold that text.";
    value = found(value, needle);
  }
  if (!fields) return value;
  const names = namesIn(value, new Set());
  if (!fields.some((name) => names.has(name) || names.has(name.split(".").at(-1)!))) {
    const listed = [...names].slice(0, MOST_NAMES).map((name) => name.slice(0, 100)).join(", ");
    throw new ToolError(`The result has none of these fields. ${listed ? `Its fields include: ${listed}.` : "Leave out `fields`."}`);
  }
  return withFields(value, fields.map((name) => name.replaceAll("[]", "")), true);
}

function membersOf(value: Json): Json[] {
  return hasMembers(value) ? Object.values(value) : [];
}

function keysOf(value: Json): string[] {
  return hasMembers(value) && isObject(value) ? Object.keys(value) : [];
}

function namesIn(value: Json, names: Set<string>): Set<string> {
  for (const key of keysOf(value)) names.add(key);
  for (const member of membersOf(value)) namesIn(member, names);
  return names;
}

/**
 * A name is looked for at the outermost level that has it, so "id" is a row's own id. The service's
 * cursor stays: without it the rows would look like all that there are.
 */
function withFields(value: Json, paths: string[], isTop: boolean): Json {
  if (!hasMembers(value)) return null;
  if (Array.isArray(value)) return value.map((item) => withFields(item, paths, false)).filter((row) => membersOf(row).length);
  const deeper = paths.filter((path) => !Object.hasOwn(value, path) && !Object.hasOwn(value, path.split(".")[0]!));
  const kept = Object.entries(value).flatMap(([key, member]) => {
    if (paths.includes(key) || (isTop && CURSOR.test(key))) return [[key, member]];
    const below = [...paths.filter((path) => path.startsWith(`${key}.`)).map((path) => path.slice(key.length + 1)), ...deeper];
    const part = below.length ? withFields(member, below, isTop) : null;
    return membersOf(part).length ? [[key, part]] : [];
  });
  return Object.fromEntries(kept);
}

function has(value: Json, needle: RegExp): boolean {
  if (hasMembers(value)) return [...keysOf(value), ...membersOf(value)].some((part) => has(part, needle));
  return (typeof value === "string" ? value : JSON.stringify(value)).search(needle) >= 0;
}

/** Of a list, the rows with a match. An object keeps its short values, which name it. */
function found(value: Json, needle: RegExp): Json {
  const size = (part: Json) => (typeof part === "string" ? part : JSON.stringify(part)).length;
  if (!hasMembers(value)) return typeof value === "string" && value.length > AROUND ? [...passages(value, needle)].join("\n") : value;
  if (Array.isArray(value)) return value.filter((row) => has(row, needle)).map((row) => (size(row) <= WHOLE ? row : found(row, needle)));
  const kept = Object.entries(value).flatMap(([key, member], _index, all) => {
    const isShort = !membersOf(member).length && size(member) <= AROUND;
    if (has(key, needle) || (isShort && all.length <= 5 * MOST_NAMES)) return [[key, member]];
    if (!has(member, needle)) return [];
    return [[key, isObject(member) && size(member) <= AROUND ? member : found(member, needle)]];
  });
  return Object.fromEntries(kept);
}

/** The lines with a match; of a long line, what is near the match. */
function* passages(text: string, needle: RegExp): Generator<string> {
  let end = 0;
  for (const { 0: match, index } of text.matchAll(needle)) {
    if (index < end) continue;
    const before = text.slice(Math.max(index - AROUND, 0), index).split("\n").at(-1)!;
    const [after, ...later] = text.slice(index + match.length, index + match.length + AROUND).split("\n");
    yield (before + match + after).replace(/^[\udc00-\udfff]|[\ud800-\udbff]$/gu, "");
    end = index + match.length + (later.length ? after!.length : 0);
  }
}
