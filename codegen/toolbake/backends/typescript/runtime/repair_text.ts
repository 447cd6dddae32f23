/** Reads JSON text, and names, that have a slip with one clear meaning. Nothing is ever completed. */

import { InvalidArguments, type Repair } from "./faults.ts";
import type { Json, Path } from "./json.ts";
import { MAX_SIZE, readText } from "./json_input.ts";

// A string, which may be cut off; a comma that opens a list; or a comma that ends one.
const TOKEN = /"[^"\\]*(?:\\[^][^"\\]*)*"?|[[{]\s*,|,(?=\s*[\]}])/g;
const ESCAPE = /\\(u[0-9A-Fa-f]{4}|[^])/gu;
const isKnown = (escape: string) => /^(["\\/bfnrt]|u....)$/.test(escape);
// Beside an unknown escape these have two readings: is `C:\data\new` broken by a newline?
const isDoubtful = (escape: string) => /^[\\/bfnrt'\r\n]$/.test(escape);

/** `{"a": 1,}` gives `{"a": 1}` and one repair. Throws if the text is not JSON even then. */
export function readRepairing(text: string, path: Path): [Json, Repair[]] {
  try {
    return [readText(text), []];
  } catch (error) {
    if (!(error instanceof InvalidArguments) || text.length > MAX_SIZE) throw error;
    const done = new Set<string>();
    const fenced = /^```(?:json)?([^]*)```$/i.exec(text.trim());
    if (fenced) done.add("removed a code fence");
    const repaired = (fenced?.[1] ?? text).replace(TOKEN, (token) => repairedToken(token, done));
    if (!done.size) throw error;
    return [readText(repaired), [...done].map((message) => ({ path, kind: "text", message }))];
  }
}

function repairedToken(token: string, done: Set<string>): string {
  if (token === ",") {
    done.add("removed a trailing comma");
    return "";
  }
  if (token[0] !== '"') return token;
  const escapes = [...token.matchAll(ESCAPE)].map((match) => match[1]!);
  if (!escapes.every(isKnown)) {
    if (escapes.some(isDoubtful)) return token;
    done.add("kept the backslash of an unknown escape");
    token = token.replace(ESCAPE, (whole, escape) => (isKnown(escape) ? whole : `\\${whole}`));
  }
  if (/[\n\r\t]/.test(token)) done.add("escaped a raw line break or tab");
  return token.replace(/[\n\r\t]/g, (character) => JSON.stringify(character).slice(1, -1));
}

/** The one name of `names` that must be meant: `functions.find_items` and `findItems` mean `find_items`. */
export function repairedName(written: string, names: readonly string[]): string | undefined {
  if (written.length > 300) return undefined;
  // What servers leave on the end, and the namespaces that chat templates put in front.
  const whole = written.trim().replace(/(?::\d{1,4}|<\|channel\|>\w{0,20}|\(\))$/, "");
  const readings = [whole, whole.replace(/^(?:functions?|tools?|default_api|api|multi_tool_use)(?:\.|::?|\/|__)/i, "")];
  const folded = (name: string) => name.replace(/[-_. ]/g, "").toLowerCase();
  let meant = names.filter((name) => readings.includes(name));
  if (!meant.length) meant = names.filter((name) => folded(name) && readings.map(folded).includes(folded(name)));
  return meant.length === 1 ? meant[0] : undefined;
}
