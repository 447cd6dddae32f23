/** A request's body: JSON, a form, multipart, JSON lines, or plain text or bytes. */

import { bytesOf, joinedBytes, percentEncoded, utf8 } from "../bytes.ts";
import { getKey, isObject, type Json, type JsonObject } from "../json.ts";
import type { Encoding } from "../records.ts";
import { isJson, jsonText, mediaTypeOf, queryPairs, styledPairs, textOf, unescaped, Unsendable } from "./styles.ts";

export interface Body {
  contentType: string;
  content: Uint8Array<ArrayBuffer>;
}

interface Part {
  name: string;
  content: Uint8Array;
  filename?: string | undefined;
  contentType?: string;
}

const RECORD_SEPARATORS = { "application/jsonl": "", "application/x-ndjson": "", "application/json-seq": "\x1e" };

export function bodyOf(value: Json, contentType: string, encoding: Encoding): Body {
  const mediaType = mediaTypeOf(contentType);
  const start = getKey(RECORD_SEPARATORS, mediaType);
  if (mediaType.startsWith("multipart/")) return multipart(value, contentType, encoding.fields ?? {});
  if (mediaType === "application/x-www-form-urlencoded" && isObject(value)) return { contentType, content: utf8(formText(value, encoding)) };
  if (start !== undefined && Array.isArray(value)) return { contentType, content: utf8(value.map((item) => `${start}${jsonText(item)}\n`).join("")) };
  return { contentType, content: contentOf(value, contentType, encoding) };
}

/** `{"a": [1, 2], "b": {"c": 3}}` gives `a=1&a=2&b={"c":3}`, percent-encoded. */
export function formText(values: JsonObject, { fields }: Encoding): string {
  const pairs = Object.entries(values).flatMap(([name, value]) => {
    const encoding = getKey(fields, name) ?? {};
    const isDocument = isObject(value) && !hasStyle(encoding) && encoding.content_type === undefined;
    // A form has no null. An empty value is how one clears a field.
    return queryPairs(name, isDocument ? jsonText(value) : (value ?? ""), encoding);
  });
  return pairs.map((pair) => pair.join("=")).join("&");
}

function hasStyle({ style, explode }: Encoding): boolean {
  return style !== undefined || explode !== undefined;
}

function contentOf(value: Json, contentType: string, encoding: Encoding): Uint8Array<ArrayBuffer> {
  if (!encoding.base64 || typeof value !== "string") return utf8(isJson(contentType) && !encoding.file ? jsonText(value) : textOf(value));
  const text = value.replace(/\s+/g, "");
  if (text.length % 4 || !/^[A-Za-z0-9+/]*={0,2}$/.test(text)) throw new Unsendable("must hold base64 text");
  return bytesOf(atob(text));
}

/** `FormData` would not do: it rewrites line breaks, and gives a part a type only if it is a file. */
function multipart(form: Json, contentType: string, fields: { [key: string]: Encoding }): Body {
  if (!isObject(form)) throw new Unsendable("is a form, so it must be an object");
  const unsent = Object.values(fields).map((own) => own.filename_from);
  const parts = Object.keys(form).flatMap((name) => (unsent.includes(name) ? [] : partsOf(name, form, getKey(fields, name) ?? {})));
  const boundary = crypto.randomUUID().replaceAll("-", ""); // random, so no argument can hold it
  const quoted = (text: string) => `"${text.replaceAll("\\", "\\\\").replace(/["\0-\x1a\x1c-\x1f]/g, (character) => percentEncoded(character))}"`;
  const pieces = parts.flatMap((part) => {
    const named = `name=${quoted(part.name)}${part.filename ? `; filename=${quoted(part.filename)}` : ""}`;
    const typed = part.contentType ? `\r\nContent-Type: ${part.contentType}` : "";
    return [utf8(`--${boundary}\r\nContent-Disposition: form-data; ${named}${typed}\r\n\r\n`), part.content, utf8("\r\n")];
  });
  return { contentType: `${contentType}; boundary=${boundary}`, content: joinedBytes([...pieces, utf8(`--${boundary}--\r\n`)]) };
}

/** A list gives one part for each item. */
function partsOf(name: string, form: JsonObject, encoding: Encoding): Part[] {
  const [value, { file }] = [form[name]!, encoding];
  if (hasStyle(encoding) && !file) return styledPairs(name, value, encoding, unescaped).map(([key, text]) => ({ name: key, content: utf8(text) }));
  const filenames = givenFilenames(form, encoding);
  return (Array.isArray(value) ? value : [value]).flatMap((item, index): Part[] => {
    if (item === null) return file ? [] : [{ name, content: utf8("") }];
    const contentType = encoding.content_type ?? (typeof item === "object" ? "application/json" : file ? "application/octet-stream" : "");
    const filename = file ? (filenames[index] ?? encoding.filename ?? name) : undefined;
    return [{ name, filename, contentType, content: contentOf(item, contentType, encoding) }];
  });
}

/** The names that the call gives to a field's files, by position. */
function givenFilenames(form: JsonObject, { filename_from: key }: Encoding): (string | null)[] {
  const names: unknown[] = key === undefined ? [] : [(getKey(form, key) as unknown) ?? null].flat();
  const isUsable = (name: unknown): name is string | null => name === null || (typeof name === "string" && !/[/\\\0-\x1f\x7f]|^\.{0,2}$/.test(name));
  if (names.every(isUsable)) return names;
  throw new Unsendable(
    `takes a file's name from ${JSON.stringify(key)}, so that cannot be empty, "." or "..", nor hold a slash, a backslash or a control character`,
  );
}
