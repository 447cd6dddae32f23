/** A handler's value as the model may read it: JSON data, checked against `returns` and trimmed to `keep`. */

import { fieldName, ToolError } from "./errors.ts";
import { faultsOf } from "./faults.ts";
import { isExactNumber, isObject, parseExactly, type Json, type JsonKey, type JsonObject } from "./json.ts";
import type { Tool } from "./tool.ts";

const WITHHELD = "[withheld: only some fields of this result may be shown, and it is not JSON]";

/** A reply that is not text. */
export interface ReplyFile {
  readonly data: Uint8Array;
  readonly mediaType: string;
  /** Whether it is PNG, JPEG, GIF or WebP, which models can see. */
  readonly isImage: boolean;
}

/** What a tool gives that passes on another service's reply. */
export class Relayed {
  /** JSON data, whose numbers stay as they were written. Undefined for a file or an empty reply. */
  readonly data: Json | undefined;
  /** What came beside the data. The model then reads `{ result, ...extras }`. */
  readonly extras: JsonObject;
  readonly file: ReplyFile | undefined;

  constructor(data: Json | undefined, extras: JsonObject = {}, file?: ReplyFile) {
    this.data = data;
    this.extras = extras;
    this.file = file;
  }
}

export function resultOf(tool: Tool, value: unknown, onFile?: (file: ReplyFile) => unknown): Json {
  const { keep } = tool._records.record();
  if (!(value instanceof Relayed)) return trimmed(checked(tool, value), keep);
  const { data = null, file } = value;
  // `returns` describes a reply's JSON, and a file or an empty reply has none.
  if (data !== null) checked(tool, data);
  if (!file) return trimmed(data, keep);
  if (keep && !file.isImage) return WITHHELD;
  if (onFile?.(file) === true) return `[${file.isImage ? "images" : "files"} attached: 1]`;
  return [{ media_type: file.mediaType, note: `${file.data.length} bytes, not shown` }];
}

/** The value as plain JSON data. Throws if it is none, or breaks `returns` where that is an error. */
export function checked(tool: Tool, value: unknown): Json {
  const { returns } = tool._records;
  let data: Json;
  try {
    data = JSON.parse(JSON.stringify(value, asData) ?? "null");
  } catch (error) {
    throw unusable(tool._redacted(error));
  }
  const faults = faultsOf(returns(), data);
  if (faults.length) {
    // A log holds no result. A fault's words quote it, and so does a key that `returns` does not name.
    const declared = JSON.stringify([returns().schema, returns().definitions]);
    const shown = (key: JsonKey) => (typeof key === "number" || declared.includes(JSON.stringify(key)) ? key : "*");
    const places = faults.map(({ path }) => fieldName(path.map(shown)) || "the whole");
    const message = `a result of ${tool.name} breaks \`returns\` at ${[...new Set(places)].join(", ")}`;
    if (tool.policy.check_returns === "error") throw unusable(new TypeError(message));
    console.warn(message);
  }
  return data;
}

/** `JSON.stringify` alone writes a Map or a Set as `{}`. */
export function asData(_key: string, value: unknown): unknown {
  return value instanceof Map ? Object.fromEntries(value) : value instanceof Set ? [...value] : value;
}

const unusable = (cause: unknown) => new ToolError("The tool ran, but what it returned is not usable. Do not repeat the call.", { cause });

/**
 * `{"id": 1, "owner": {"name": "a", "email": "b"}}` with `[["owner", "name"]]` gives `{"owner": {"name": "a"}}`.
 *
 * A path of `keep` passes through lists. Text in the place of an object could hold any field, so it
 * is read as JSON, or else withheld.
 */
function trimmed(value: Json, paths: string[][] | undefined): Json {
  if (!paths || paths.some((path) => !path.length)) return value;
  if (typeof value === "string") return value.trim() ? trimmedText(value.trim(), paths) : value;
  if (Array.isArray(value)) return value.map((item) => trimmed(item, paths));
  if (!isObject(value) || isExactNumber(value)) return value;
  const members = Object.entries(value).flatMap(([key, member]) => {
    const below = paths.filter((path) => path[0] === key).map((path) => path.slice(1));
    return below.length ? [[key, trimmed(member, below)]] : [];
  });
  return Object.fromEntries(members);
}

/** Several objects or lists in a row, as in JSON Lines, are each trimmed. `trim` takes a byte order mark too. */
function trimmedText(text: string, paths: string[][]): string {
  const lines = [];
  try {
    while (/^[{[]/.test(text)) {
      const end = endOfFirst(text);
      lines.push(JSON.stringify(trimmed(parseExactly(text.slice(0, end)), paths)));
      text = text.slice(end).trimStart();
    }
  } catch {
    // What is left of the text is withheld.
  }
  return [...lines, ...(text ? [WITHHELD] : [])].join("\n");
}

/** Where the bracket that opens the text is closed. */
function endOfFirst(text: string): number {
  let [at, depth, inString] = [0, 0, false];
  do {
    const character = text[at++]!;
    if (character === '"') inString = !inString;
    else if (inString) at += character === "\\" ? 1 : 0;
    else depth += "{[".includes(character) ? 1 : "}]".includes(character) ? -1 : 0;
  } while (depth && at < text.length);
  return at;
}
