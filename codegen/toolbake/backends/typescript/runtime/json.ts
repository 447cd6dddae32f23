/**
 * JSON data: access in which a key such as `__proto__` is like any other, and the reading of
 * arguments, as text or as data, with nothing rounded or dropped.
 */

import { refusal } from "./errors.ts";

export { deepCompareStrict as sameJson } from "@cfworker/json-schema";

export type Json = null | boolean | number | string | Json[] | JsonObject;
export type JsonObject = { [key: string]: Json };
/** A key of an object, or a position in a list. */
export type JsonKey = string | number;
/** The way from the root of a JSON value to one of its parts. */
export type JsonPath = readonly JsonKey[];

/** Characters of JSON text; of data, characters of its strings plus one for each value. */
export const MAX_SIZE = 4_000_000;
const MAX_DEPTH = 200;
const LONE_SURROGATE = /[\ud800-\udfff]/u;
const NUMBER = /-?(\d+)(?:\.(\d+))?(?:[eE]([+-]?\d+))?/y;
const MAY_ROUND = /[\d.]{16}|\d[eE]/;
/** By the words of the engine's error. */
const ADVICE: [RegExp, string][] = [
  [/control character/, "inside a string, write a line break as \\n and a tab as \\t"],
  [/Bad (escaped character|Unicode escape)/, "inside a string, write a backslash as \\\\"],
  [/token '`'/, "send the JSON alone, with no code fence or words around it"],
];

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** The value's JSON type, in which an integer is a "number". */
export function jsonType(value: unknown): string {
  return value === null ? "null" : Array.isArray(value) ? "array" : typeof value;
}

/** `type` is a JSON Schema type. */
export function hasType(value: Json, type: string): boolean {
  return type === "integer" ? Number.isInteger(value) : type === jsonType(value);
}

export function hasJustKeys(value: Json, ...keys: string[]): value is JsonObject {
  return isObject(value) && Object.keys(value).length === keys.length && keys.every((key) => Object.hasOwn(value, key));
}

const { rawJSON, isRawJSON } = JSON as any;

/** As `JSON.parse`, but a number that JavaScript spells otherwise is held so that `JSON.stringify` gives its digits back, on engines that can. */
export function parseExactly(text: string): Json {
  return JSON.parse(text, (_key, value, ...[context]: any[]) =>
    typeof value === "number" && rawJSON && String(value) !== context.source ? rawJSON(context.source) : value,
  );
}

export function isExactNumber(value: unknown): boolean {
  return typeof value === "object" && isRawJSON?.(value) === true;
}

/** Whether it is an object or a list. */
export function hasMembers(value: unknown): value is JsonObject | Json[] {
  return typeof value === "object" && value !== null && !isExactNumber(value);
}

/** The data of a JSON text, if `JSON.stringify` can write all of it back; otherwise the text. */
export function parsedResult(text: string): Json {
  try {
    const data = JSON.parse(text);
    let isPlain = true;
    checkText(text, (digits) => (isPlain &&= String(Number(digits)) === digits));
    return isPlain ? data : rawJSON ? parseExactly(text) : text;
  } catch {
    return text;
  }
}

/** The object or list, and the key, of each exact number in `value`. */
export function* exactNumbers(value: Json): Generator<[holder: any, key: string]> {
  const holders: any[] = hasMembers(value) ? [value] : [];
  for (const holder of holders) {
    for (const key of Object.keys(holder)) {
      if (isExactNumber(holder[key])) yield [holder, key];
      else if (hasMembers(holder[key])) holders.push(holder[key]);
    }
  }
}

/**
 * Changes `value` so that a program reads 19.90 as the number 19.9, while `JSON.stringify` still
 * writes 19.90. A number above 2^53 stays a `JSON.rawJSON`, since its nearest float is another id.
 */
export function withPlainNumbers(value: Json): Json {
  const spellings = new Map<object, [key: string, exact: any][]>();
  for (const [holder, key] of exactNumbers(value)) {
    const number = Number(holder[key].rawJSON);
    if (Math.abs(number) > Number.MAX_SAFE_INTEGER || Object.hasOwn(holder, "toJSON")) continue;
    if (!spellings.has(holder)) spellings.set(holder, []);
    spellings.get(holder)!.push([key, holder[key]]);
    setKey(holder, key, number);
  }
  for (const [holder, spelled] of spellings) {
    const toJSON = () => {
      const written: any = Array.isArray(holder) ? [...holder] : { ...holder };
      for (const [key, exact] of spelled) if (written[key] === Number(exact.rawJSON)) setKey(written, key, exact);
      return written;
    };
    Object.defineProperty(holder, "toJSON", { value: toJSON });
  }
  return value;
}

/** The same text for values that are equal as JSON, whatever the order of their keys. */
export function canonicalJson(value: Json): string {
  if (Array.isArray(value)) return `[${value.map(canonicalJson)}]`;
  if (!isObject(value)) return JSON.stringify(value);
  return `{${Object.keys(value).sort().map((key) => `${JSON.stringify(key)}:${canonicalJson(value[key]!)}`)}}`;
}

/** For a fault's words: cut off after `limit` characters. */
export function shortJson(value: unknown, limit = 60): string {
  // With a space after each comma and colon, as in Python.
  const text = JSON.stringify(value).replace(/"[^"\\]*(?:\\.[^"\\]*)*"|([,:])/g, (token, mark) => (mark ? `${mark} ` : token));
  return text.length <= limit ? text : `${[...text.slice(0, 2 * limit)].slice(0, limit).join("")}…`;
}

export function startsWith(path: JsonPath, start: JsonPath): boolean {
  return start.every((key, index) => key === path[index]);
}

/** `object[key]`, but never an inherited member such as `constructor`. */
export function getKey<T>(object: { [key: string]: T } | undefined, key: string): T | undefined {
  return object && Object.hasOwn(object, key) ? object[key] : undefined;
}

export function setKey<T>(object: { [key: string]: T }, key: string, value: T): void {
  if (key !== "__proto__") object[key] = value;
  else Object.defineProperty(object, key, { value, enumerable: true, writable: true, configurable: true });
}

/** What `path` leads to, in a record whose paths the compiler wrote. */
export function valueAt(root: any, path: JsonPath): any {
  return path.reduce((holder, key) => holder[key], root);
}

/** Data that shares no array or object with `input`. */
export function readArguments(input: unknown): Json {
  const data = typeof input !== "string" ? copy(input ?? null) : input.trim() ? readText(input) : null;
  return data ?? {}; // providers write a call without arguments as "", null or nothing
}

export function readText(text: string): Json {
  if (text.length > MAX_SIZE) throw tooLarge();
  let data: Json;
  try {
    data = JSON.parse(text);
  } catch (error) {
    const fix = ADVICE.find(([cause]) => cause.test(String(error)))?.[1] ?? "send one complete JSON object";
    throw refusal([], `not valid JSON: ${(error as Error).message.slice(0, 200)}`, fix);
  }
  checkText(text, checkNumber);
  return text.includes("\\u") || LONE_SURROGATE.test(text) ? copy(data, true) : data;
}

/** Finds what `JSON.parse` lets pass in silence. It refuses a key given twice, and gives each number as it was written. */
function checkText(text: string, onNumber: (written: string) => void): void {
  const open: Set<string>[] = [];
  let [start, end] = [0, 0]; // of the latest string
  for (let at = 0; at < text.length; at++) {
    const character = text[at]!;
    if (character === '"') {
      for (start = at++; text[at] !== '"'; at++) if (text[at] === "\\") at++;
      end = at + 1;
    } else if (character === ":") {
      const written = text.slice(start + 1, end - 1);
      const key = written.includes("\\") ? JSON.parse(`"${written}"`) : written;
      const keys = open[open.length - 1]!;
      if (keys.has(key)) throw refusal([], `the key ${shortJson(key)} is given twice`, "give each key once");
      keys.add(key);
    } else if (character === "{" || character === "[") {
      if (open.push(character === "{" ? new Set() : open[0]!) > MAX_DEPTH) throw tooDeep();
    } else if (character === "}" || character === "]") {
      open.pop();
    } else if (character === "-" || (character >= "0" && character <= "9")) {
      NUMBER.lastIndex = at;
      NUMBER.test(text);
      const number = text.slice(at, NUMBER.lastIndex);
      at += number.length - 1;
      onNumber(number);
    }
  }
}

function checkNumber(written: string): void {
  if (!MAY_ROUND.test(written)) return;
  const value = Number(written);
  if (!Number.isFinite(value)) throw refusal([], `${written.slice(0, 20)} is not a JSON number`);
  if (Number.isInteger(value) && exactValue(written) !== exactValue(String(value))) throw wouldRound([], written);
}

/**
 * For text with numbers such as 0.99999999999999999999, which round to whole ones: the text with
 * them rounded, then with a fraction just above each, then just below. Empty for other input.
 */
export function nearlyWholeReadings(input: unknown): string[] {
  if (typeof input !== "string" || input.length > MAX_SIZE || !MAY_ROUND.test(input)) return [];
  const reading = (side: number) =>
    input.replace(/"[^"\\]*(?:\\[^][^"\\]*)*"?|\d+(?:\.\d+)?(?:[eE][+-]?\d+)?/g, (token) => {
      const value = Number(token);
      if (!MAY_ROUND.test(token) || !Number.isSafeInteger(value) || exactValue(token) === exactValue(String(value))) return token;
      return String(Math.abs(value + side * Math.max(value * Number.EPSILON, Number.MIN_VALUE)));
    });
  const rounded = reading(0);
  return rounded === input ? [] : [rounded, reading(1), reading(-1)];
}

/** The same text for every spelling of a number: "1.50e2" and "150" give "15e1". */
function exactValue(number: string): string {
  NUMBER.lastIndex = 0;
  const [, whole, fraction = "", exponent = "0"] = NUMBER.exec(number)!;
  const digits = (whole + fraction).replace(/^0+/, "");
  let end = digits.length;
  while (digits[end - 1] === "0") end--;
  return end ? `${digits.slice(0, end)}e${Number(exponent) - fraction.length + digits.length - end}` : "0";
}

/** A copy that is plain JSON data, within the limits. `exact` says that the numbers were read from text here, and so have been checked. */
export function copy(input: unknown, exact = false): Json {
  let room = MAX_SIZE;
  const path: JsonKey[] = [];

  function whole(text: string): string {
    if ((room -= text.length) < 0) throw tooLarge();
    if (!LONE_SURROGATE.test(text)) return text;
    throw refusal(path, "holds text that is not valid Unicode", "write whole characters");
  }

  function member(key: JsonKey, value: unknown): Json {
    path.push(key);
    const result = visit(value);
    path.pop();
    return result;
  }

  function visit(value: unknown): Json {
    if (--room < 0) throw tooLarge();
    if (typeof value === "string") return whole(value);
    if (value === null || typeof value === "boolean") return value;
    if (typeof value === "number" && Number.isFinite(value)) {
      // Whoever parsed it may have rounded it. From 1e21 on it is written, and meant, as a float.
      const size = Math.abs(value);
      if (!exact && size > Number.MAX_SAFE_INTEGER && size < 1e21) throw wouldRound(path, String(value));
      return value;
    }
    if (path.length >= MAX_DEPTH) throw tooDeep();
    if (Array.isArray(value)) return Array.from(value, (item, index) => member(index, item));
    const kind = Object.prototype.toString.call(value).slice(8, -1);
    if (kind !== "Object") throw refusal(path, `is not JSON data (${kind === "Number" ? value : kind})`);
    const object: JsonObject = {};
    for (const key of Object.keys(value as object)) {
      const given = (value as JsonObject)[key];
      if (given !== undefined) setKey(object, whole(key), member(key, given));
    }
    return object;
  }

  return visit(input);
}

const tooLarge = () => refusal([], "the arguments are over 4,000,000 characters", "send less in one call");
const tooDeep = () => refusal([], `the arguments are nested more than ${MAX_DEPTH} levels deep`, "flatten them");
const wouldRound = (path: JsonPath, number: string) =>
  refusal(path, `the number ${number.slice(0, 40)} cannot be held exactly`, "use at most 15 digits");
