/** Takes secrets out of an error or a reply, before a model or a log gets it. */

import { percentEncoded } from "./bytes.ts";
import { isExactNumber, parseExactly } from "./json.ts";

const MARK = "[redacted]";
/** A secret of this length is not inside other text by chance. */
export const LONG = 8;
const MAX_DEPTH = 500;
const HTML: { [character: string]: string } = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "'": "&#x27;" };

/**
 * A copy of what was thrown, of the same class, in which no value holds a secret. Each of the other
 * arguments holds secrets at any depth. Of `others`, which are less likely to be quoted, only the
 * long ones are looked for.
 */
export function redacted<T>(thrown: T, secrets: unknown, others: unknown): T {
  const texts = [...textsOf(secrets), ...textsOf(others).filter((text) => text.length >= LONG)];
  return texts.length ? (new Redactor(texts).data(thrown, 0) as T) : thrown;
}

/** As `standard` and `read-only` are, and `hunter2` is not. */
export function isWords(text: string): boolean {
  return /^(([A-Z]?[a-z]{1,15}|[A-Z]{1,15})([-_ ]|$)){1,4}$/.test(text);
}

class Redactor {
  readonly #any: RegExp;
  readonly #veryLong: RegExp;
  readonly #copies = new Map<object, unknown>();

  constructor(secrets: string[]) {
    const longestFirst = [...new Set(secrets.flatMap(spellings))].sort((a, b) => b.length - a.length);
    this.#any = anyOf(longestFirst);
    this.#veryLong = anyOf(longestFirst.filter((text) => text.length >= 2 * LONG && !isWords(text)));
  }

  data(value: any, depth: number): unknown {
    if (typeof value === "string") return this.#text(value, depth);
    if (typeof value === "number" || typeof value === "bigint" || isExactNumber(value)) {
      return String((value as any).rawJSON ?? value).replace(this.#any, MARK) === MARK ? MARK : value;
    }
    if (typeof value !== "object" || value === null || value instanceof Date) return value;
    if (value instanceof URL) return this.#text(value.href, depth);
    if (depth > MAX_DEPTH || ArrayBuffer.isView(value)) return MARK;
    return this.#copies.get(value) ?? this.#copy(value, depth);
  }

  /** An object that is not an error loses its class, and so the private state that a log would print. */
  #copy(value: any, depth: number): unknown {
    const isList = Array.isArray(value) || value instanceof Set || value instanceof Map;
    const copy = value instanceof Error ? Object.setPrototypeOf(new Error(), Object.getPrototypeOf(value)) : isList ? [] : {};
    this.#copies.set(value, copy);
    const members = isList ? Object.entries([...value]) : Object.entries(value);
    for (const key of value instanceof Error ? ["name", "message", "stack", "code", "cause", "errors"] : []) {
      if (key in value) members.push([key, value[key]]);
    }
    for (const [key, member] of members) {
      const enumerable = isList || Object.prototype.propertyIsEnumerable.call(value, key);
      const own = { value: this.data(member, depth + 1), enumerable, writable: true, configurable: true };
      // A very long secret can also be a key, as in {"<token>": "has expired"}.
      Object.defineProperty(copy, key.replace(this.#veryLong, MARK), own);
    }
    return copy;
  }

  /** Text that is JSON keeps its keys, and stays JSON. */
  #text(text: string, depth: number): string {
    const plain = text.replace(this.#any, MARK);
    // An escape can hide a secret.
    if (!/^\s*[{["]/.test(text) || (plain === text && !text.includes("\\u"))) return plain;
    try {
      const data = parseExactly(text);
      const safe = JSON.stringify(this.data(data, depth));
      return safe === JSON.stringify(data) && plain === text ? text : safe;
    } catch {
      return plain;
    }
  }
}

function textsOf(value: unknown, seen = new Set<unknown>()): string[] {
  if (["string", "number", "bigint"].includes(typeof value)) return String(value).trim() ? [String(value)] : [];
  if (typeof value !== "object" || value === null || seen.has(value)) return [];
  seen.add(value);
  return (value instanceof Set ? [...value] : Object.values(value)).flatMap((member) => textsOf(member, seen));
}

/** The ways in which an error may quote a text: in JSON, a URL or a page. */
function spellings(secret: string): string[] {
  const escape = (text: string) => JSON.stringify(text).slice(1, -1);
  const escaped = escape(secret);
  const whole = secret.replace(/[\ud800-\udfff]/gu, "\ufffd");
  const strictly = percentEncoded(whole);
  const inForm = new URLSearchParams({ "": whole }).toString().slice(1);
  const inUrls = [encodeURI(whole), encodeURIComponent(whole), inForm, strictly, percentEncoded(whole, "/"), strictly.replaceAll("%20", "+")];
  const asCode = (unit: string) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return [
    secret,
    escaped,
    escape(escaped), // a JSON body, quoted in a JSON error
    escaped.replaceAll("/", "\\/"),
    escaped.replace(/[^\0-\x7f]/g, asCode),
    escaped.replace(/[&<>]/g, asCode), // as Go writes JSON
    ...inUrls,
    ...inUrls.map((url) => url.replace(/%../g, (code) => code.toLowerCase())),
    percentEncoded(strictly), // a URL in the query of another
    secret.replace(/[&<>"']/g, (character) => HTML[character]!),
  ];
}

/** The tenant "7" is not in the year 2027, and "standard" is not in "standardise". */
function anyOf(texts: string[]): RegExp {
  const patterns = texts.map((text) => {
    const exact = text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
    const kind = text.length < 2 * LONG && ["\\p{L}", "\\p{N}"].find((each) => new RegExp(`^${each}+$`, "u").test(text));
    const goesOn = text.length < LONG ? "[\\p{L}\\p{N}]" : kind;
    return goesOn ? `(?:(?<!${goesOn})|(?<=%[0-9A-Fa-f]{2}|\\\\[nrt]))${exact}(?!${goesOn})` : exact;
  });
  return new RegExp(patterns.join("|") || "(?!)", "gu");
}
