/** JSON data, and access to it in which a key such as `__proto__` is like any other. */

export { deepCompareStrict as sameJson } from "@cfworker/json-schema";

export type Json = null | boolean | number | string | Json[] | JsonObject;
export type JsonObject = { [key: string]: Json };
export type Path = readonly (string | number)[];

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** The value's JSON type, in which an integer is a "number". */
export function jsonType(value: unknown): string {
  return value === null ? "null" : Array.isArray(value) ? "array" : typeof value;
}

const { rawJSON, isRawJSON } = JSON as any;

/** As `JSON.parse`, but a number is held so that `JSON.stringify` gives its digits back, on engines that can. */
export function parseExactly(text: string): Json {
  return JSON.parse(text, (_key, value, ...[context]: any[]) => (typeof value === "number" && rawJSON ? rawJSON(context.source) : value));
}

export function isExactNumber(value: unknown): boolean {
  return isRawJSON?.(value) === true;
}

/** The same text for values that are equal as JSON, whatever the order of their keys. */
export function canonicalJson(value: Json): string {
  if (Array.isArray(value)) return `[${value.map(canonicalJson)}]`;
  if (!isObject(value)) return JSON.stringify(value);
  return `{${Object.keys(value).sort().map((key) => `${JSON.stringify(key)}:${canonicalJson(value[key]!)}`)}}`;
}

export function startsWith(path: Path, start: Path): boolean {
  return start.every((step, index) => step === path[index]);
}

/** `object[key]`, but never an inherited member such as `constructor`. */
export function getKey<T>(object: { [key: string]: T } | undefined, key: string): T | undefined {
  return object && Object.hasOwn(object, key) ? object[key] : undefined;
}

export function setKey<T>(object: { [key: string]: T }, key: string, value: T): void {
  if (key !== "__proto__") object[key] = value;
  else Object.defineProperty(object, key, { value, enumerable: true, writable: true, configurable: true });
}

export function mapValues<T, U>(
  object: { [key: string]: T },
  change: (value: T, key: string) => U,
): { [key: string]: U } {
  return Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value, key)]));
}

/** What `path` leads to, in a record whose paths the compiler wrote. */
export function valueAt(root: any, path: Path): any {
  return path.reduce((holder, step) => holder[step], root);
}
