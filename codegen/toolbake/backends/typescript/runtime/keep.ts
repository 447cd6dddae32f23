/**
 * Trims a result to the paths of the spec's `keep`. A path passes through lists.
 *
 * Text in the place of an object could hold any field. It is read as JSON, or else withheld.
 */

import { isExactNumber, isObject, parseExactly, type Json } from "./json.ts";

const WITHHELD = "[withheld: only some fields of this result may be shown, and it is not JSON]";

/** `{"id": 1, "owner": {"name": "a", "email": "b"}}` with `[["owner", "name"]]` gives `{"owner": {"name": "a"}}`. */
export function trimmed(value: Json, paths: string[][] | undefined): Json {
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
