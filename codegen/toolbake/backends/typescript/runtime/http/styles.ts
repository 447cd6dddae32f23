/**
 * One value in one of OpenAPI's styles, so that its text stays text. The rules are those of Python's request.py.
 *
 * A value that the server could not read back throws `Unsendable`.
 */

import { percentEncoded } from "../bytes.ts";
import { isObject, type Json, type JsonObject } from "../json.ts";
import type { Encoding } from "../records.ts";

/** A name and its value, such as those of a header, a cookie or a query parameter. */
export type NamedText = [name: string, text: string];
type Escape = (text: string) => string;

/** The message is for the model. It follows the argument's name, and never holds the value. */
export class Unsendable extends Error {}

const DELIMITERS: { [style: string]: string } = { spaceDelimited: " ", pipeDelimited: "|", tabDelimited: "\t" };
const SAFE_IN_COOKIE = "!#$&'()*+/:<=>?@[]^`{|}";
/** The reserved characters that neither part parameters nor end the query. */
const SAFE_IN_QUERY = ":/?@!$'()*,";

export const unescaped: Escape = (text) => text;

/** A small number is spelled as Python does: 0.00001 gives `1e-05`. */
export function jsonText(value: Json): string {
  const { rawJSON } = JSON as any;
  return JSON.stringify(value, (_key, each) => {
    const isSmall = typeof each === "number" && each !== 0 && Math.abs(each) < 1e-4;
    return isSmall && rawJSON ? rawJSON(each.toExponential().replace(/e-(\d)$/, "e-0$1")) : each;
  });
}

/** A string as it is, and any other value as JSON. */
export function textOf(value: Json): string {
  return typeof value === "string" ? value : jsonText(value);
}

/** `Text/HTML; charset=utf-8` gives `text/html`. */
export function mediaTypeOf(contentType: string): string {
  return contentType.split(";")[0]!.trim().toLowerCase();
}

export function isJson(contentType: string): boolean {
  return /[/+]json$/.test(mediaTypeOf(contentType));
}

/** RFC 6570 counts null, an empty list and an empty object as undefined. */
export function isUndefined(value: Json): boolean {
  return value === null || (typeof value === "object" && !Object.keys(value).length);
}

/** What stands for `{name}` in a path. `["a", "b"]` in the style `label` gives `.a,b`. */
export function pathText(name: string, given: Json, encoding: Encoding): string {
  const [value, { style = "simple", explode = false }] = [asContent(given, encoding), encoding];
  if (value === null) throw new Unsendable("is part of the path, so it cannot be null");
  // Some servers decode %2F before they resolve "..".
  if (itemsOf(value).some((text) => text.split(/[/\\;]/).includes(".."))) throw new Unsendable('is part of the path, so it cannot hold ".."');
  if (style === "matrix") return pairsOf(name, value, "form", explode, percentEncoded).map(([key, text]) => (text ? `;${key}=${text}` : `;${key}`)).join("");
  if (style === "label") return `.${joined(value, explode ? "." : ",", explode, percentEncoded)}`;
  if (encoding.allow_reserved && typeof value === "string") return percentEncoded(value, "/");
  return joined(value, DELIMITERS[style] ?? ",", explode, percentEncoded);
}

export function headerText(value: Json, encoding: Encoding): string {
  const text = joined(asContent(value, encoding), DELIMITERS[encoding.style ?? "simple"] ?? ",", encoding.explode ?? false, unescaped);
  if (!/[\0-\x08\n-\x1f\x7f]|^[ \t]|[ \t]$/.test(text)) return text;
  throw new Unsendable("goes in a header, so it cannot hold a line break or another control character, nor begin or end with a space");
}

/** Percent-encoded keys and values. `["a", "b"]` gives `[[name, "a"], [name, "b"]]`. */
export function queryPairs(name: string, value: Json, encoding: Encoding): NamedText[] {
  return styledPairs(name, value, encoding, (text) => percentEncoded(text, encoding.allow_reserved ? SAFE_IN_QUERY : ""));
}

/** The style `form` percent-encodes what a cookie cannot hold. `cookie` refuses it. */
export function cookiePairs(name: string, value: Json, encoding: Encoding): NamedText[] {
  const pairs = styledPairs(name, value, encoding, (text) => {
    if (encoding.style !== "cookie") return percentEncoded(text, SAFE_IN_COOKIE);
    if (!/[^!-~]|[",;\\]/.test(text)) return text;
    throw new Unsendable("goes in a cookie, so it must be ASCII with no space, quote, comma, semicolon or backslash");
  });
  if (pairs.some(([key]) => !key || key.includes("="))) throw new Unsendable('gives cookies, so a key cannot be empty or hold "="');
  return pairs;
}

/** The keys and values of a query, cookie or form argument. */
export function styledPairs(name: string, value: Json, encoding: Encoding, escape: Escape): NamedText[] {
  const { style = "form", explode = style === "form" || style === "cookie", keys } = encoding;
  if (isObject(value) && keys) value = Object.fromEntries(Object.entries(value).filter(([key]) => keys.includes(key)));
  return pairsOf(name, asContent(value, encoding), style, explode, escape);
}

/** An argument with a `content_type` is one text, whatever its style. */
function asContent(value: Json, { content_type }: Encoding): Json {
  return content_type === undefined ? value : isJson(content_type) ? jsonText(value) : textOf(value);
}

function pairsOf(name: string, value: Json, style: string, explode: boolean, escape: Escape): NamedText[] {
  if (isUndefined(value)) return [];
  if (style !== "deepObject" && !explode) return [[escape(name), joined(value, DELIMITERS[style] ?? ",", false, escape)]];
  const pairs = style === "deepObject" ? bracketed(name, value) : isObject(value) ? membersOf(value) : itemsOf(value).map((text) => [name, text]);
  return pairs.map(([key, text]) => [escape(key!), escape(text!)]);
}

/** `{"a": [1]}` gives `[name[a][0], "1"]`. Below the first level, as Stripe and qs do. */
function bracketed(name: string, value: Json): NamedText[] {
  if (value === null || typeof value !== "object") return [[name, value === null ? "" : textOf(value)]];
  return Object.entries(value).flatMap(([key, member]) => {
    if (/^$|[[\]]/.test(key)) throw new Unsendable("cannot have a key that is empty or holds a bracket");
    return bracketed(`${name}[${key}]`, member);
  });
}

/** An object's keys and values. A list gives its key once for each item. */
function membersOf(value: JsonObject): NamedText[] {
  return Object.entries(value).flatMap(([key, member]) => itemsOf(member).map((text): NamedText => [key, text]));
}

function itemsOf(value: Json): string[] {
  return isObject(value) ? membersOf(value).flat() : (Array.isArray(value) ? value : [value]).filter((item) => item !== null).map(textOf);
}

/** `{"a": 1, "b": 2}` gives `a,1,b,2`, or `a=1,b=2` when it is exploded. */
function joined(value: Json, separator: string, explode: boolean, escape: Escape): string {
  if (value === null || typeof value !== "object") return escape(textOf(value));
  // A URL keeps a comma apart from %2C. It has one spelling only for the other separators.
  const written = separator === "," ? separator : escape(separator);
  const pair = ([key, text]: NamedText) => {
    if (escape(key).includes("=")) throw new Unsendable('cannot have a key that holds "="');
    return `${escape(key)}=${escape(text)}`;
  };
  let items = explode && isObject(value) ? membersOf(value).map(pair) : itemsOf(value).map((text) => escape(text));
  if (separator === ".") items = items.map((item) => item.replaceAll(".", "%2E"));
  if (items.some((item) => item.includes(written))) throw new Unsendable(`is joined with ${JSON.stringify(separator)}, so no item can hold that`);
  return items.join(written);
}
