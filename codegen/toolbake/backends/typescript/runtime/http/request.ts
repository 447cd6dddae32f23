/** A valid call, its tool's plan and the application's settings, to a request. It does no I/O. */

import { base64, byteString, percentEncoded, utf8 } from "../bytes.ts";
import { refusal } from "../errors.ts";
import { getKey, isObject, setKey, type Json, type JsonObject } from "../json.ts";
import type { Encoding, Location, RepairNode, RepairPlan, RequestPlan } from "../records.ts";
import { bodyOf, formText, type Body } from "./body.ts";
import { cookiePairs, headerText, isJson, isUndefined, jsonText, pathText, queryPairs, textOf, Unsendable, type NamedText } from "./styles.ts";

const PLACEHOLDER = /\{([^{}]+)\}/g;
/** Every client has these. They hold no credential, and a tool may set its own. */
export const PLAIN_HEADERS = ["accept", "accept-encoding", "connection", "content-length", "content-type", "cookie", "host", "user-agent"];

/** What the application sets for every request. */
export interface Client {
  /** With no user or password. */
  readonly root: URL;
  /** As `fetch` holds them: one character for each byte. */
  readonly headers: Headers;
}

/** Its errors quote nothing, since an address or a header can hold a key. */
export function clientOf(baseUrl: string | URL, given: ConstructorParameters<typeof Headers>[0]): Client {
  const root = URL.canParse(baseUrl) ? new URL(baseUrl) : undefined;
  if (!root || !/^https?:$/.test(root.protocol)) throw new TypeError('bind needs a baseUrl, such as "https://host/v1"');
  let headers;
  try {
    if (isObject(given) && Object.values<unknown>(given).includes(undefined)) throw new TypeError();
    headers = new Headers(given);
  } catch {
    throw new TypeError("a header has no value, or a name or a value that HTTP does not allow, such as one with a line break");
  }
  // `fetch` takes no address with a password.
  if (root.username || root.password) headers.set("authorization", `Basic ${base64(utf8(unquoted(`${root.username}:${root.password}`)))}`);
  root.username = root.password = root.hash = "";
  return { root, headers };
}

/** Throws InvalidArguments if the call cannot be sent as it is. */
export class PlannedRequest {
  readonly url: URL;
  readonly method: string;
  readonly headers: Headers;
  body: Body | undefined;
  /** Each query parameter, header and cookie that the model wrote. */
  readonly fromModel: NamedText[] = [];
  readonly #plan: RequestPlan;
  readonly #shown: JsonObject;
  readonly #query: string[] = [];
  readonly #cookies: NamedText[] = [];
  /** By location and name, as in "query limit": the argument that has it, or null for the path's own query. */
  readonly #owners = new Map<string, string | null>();
  /** Likewise: what the application sets, and what the call sets. */
  readonly #clients = new Set<string>();
  readonly #written = new Set<string>();

  /** `call` has the host's values, and `shown` only what the model wrote. */
  constructor(client: Client, plan: RequestPlan, call: JsonObject, shown: JsonObject) {
    this.#plan = plan;
    this.#shown = shown;
    this.method = plan.method;
    this.url = new URL(client.root);
    this.headers = new Headers(client.headers);
    const [, path = "", fixedQuery = ""] = /^([^?]*)\??(.*)$/s.exec(plan.path)!;
    const clientsCookies = parsedCookies(client.headers.get("cookie"));
    for (const key of queryOf(fixedQuery).keys()) this.#owners.set(`query ${key}`, null);
    for (const [argument, location] of Object.entries(plan.arguments)) this.#owners.set(`${location} ${this.#name(argument)}`, argument);
    for (const key of client.root.searchParams.keys()) this.#clients.add(`query ${key}`);
    for (const [key] of clientsCookies) this.#clients.add(`cookie ${key}`);
    for (const key of client.headers.keys()) if (!PLAIN_HEADERS.includes(key)) this.#clients.add(`header ${key}`);

    this.headers.delete("cookie");
    // Node's `fetch` takes a gzip stream that ends early for a whole one.
    this.headers.set("accept-encoding", "identity");
    if (plan.accept) this.headers.set("accept", plan.accept);
    this.url.pathname = client.root.pathname.replace(/\/+$/, "") + this.#path(path, call);
    if (fixedQuery) this.#query.push(this.#filled(fixedQuery, call));
    this.#writeRest(call);

    const isKept = (pair: string) => pair && !this.#written.has(`query ${[...queryOf(pair).keys()][0]}`);
    const query = [...this.#query, ...client.root.search.slice(1).split("&").filter(isKept)].join("&");
    this.url.search = query && `?${query}`;
    // A later cookie takes the name.
    const cookies = [parsedCookies(this.headers.get("cookie")), clientsCookies, this.#cookies].reduce((earlier, later) => {
      const names = new Map(later);
      return [...earlier.filter(([name]) => !names.has(name)), ...later];
    });
    if (cookies.length) this.headers.set("cookie", cookies.map((pair) => pair.join("=")).join("; "));
  }

  #path(path: string, call: JsonObject): string {
    const segments = path.split(/\/(?![^{}]*\})/).map((template) => {
      const [segment, [first]] = [this.#filled(template, call), template.matchAll(PLACEHOLDER)];
      // /users/{id} with no id would be another operation. To `URL`, %2E is a dot too.
      if (!first || !segment.split("/").some((part) => /^(\.|%2e){0,2}$/i.test(part))) return segment;
      throw refused(this.#owners.get(`path ${first[1]}`)!, "is part of the path, so it cannot be empty or a dot");
    });
    return segments.join("/");
  }

  #filled(template: string, call: JsonObject): string {
    return template.replace(PLACEHOLDER, (_match, name) => {
      const argument = this.#owners.get(`path ${name}`)!;
      const encoding = this.#encoding(argument);
      return naming(argument, () => pathText(name, Object.hasOwn(call, argument) ? call[argument]! : (encoding.default ?? null), encoding));
    });
  }

  /** The query, the headers, the cookies and the body. */
  #writeRest(call: JsonObject): void {
    const [plan, form] = [this.#plan, {}];
    for (const [argument, value] of Object.entries(call)) {
      naming(argument, () => this.#write(argument, getKey(plan.arguments, argument) ?? plan.others, value, form));
    }
    const fields: { [key: string]: Encoding } = {};
    for (const [argument, own] of Object.entries(plan.encoding ?? {})) {
      const [name, location, { default: fallback, filename_from: key }] = [this.#name(argument), plan.arguments[argument], own];
      if (location === "field") setKey(fields, name, key === undefined ? own : { ...own, filename_from: this.#name(key) });
      // What the application sets comes before an argument's default.
      if (location !== "header" || fallback === undefined || Object.hasOwn(call, argument) || this.#clients.has(`header ${name.toLowerCase()}`)) continue;
      naming(argument, () => this.#setHeader(name, headerText(fallback, own)));
    }
    if (plan.content_type && !Object.values(plan.arguments).includes("body")) naming("body", () => this.#writeBody(form, { fields }));
  }

  #write(argument: string, location: Location | undefined, value: Json, form: JsonObject): void {
    const [name, encoding] = [this.#name(argument), this.#encoding(argument)];
    if (location === "field") {
      this.#claim(location, name, argument);
      setKey(form, name, value);
    } else if (location === "body") {
      this.#writeBody(value, encoding);
    } else if (location === "querystring" && value !== null) {
      const query = wholeQuery(value, encoding);
      if (query) this.#query.push(query);
      for (const [key, text] of queryOf(query)) this.#record(argument, "query", key, text);
    } else if (location === "query") {
      for (const [key, text] of queryPairs(name, value, encoding)) {
        this.#record(argument, location, unquoted(key), unquoted(text));
        this.#query.push(`${key}=${text}`);
      }
    } else if (location === "cookie") {
      for (const pair of cookiePairs(name, value, encoding)) {
        this.#record(argument, location, ...pair);
        this.#cookies.push(pair);
      }
    } else if (location === "header" && !isUndefined(value)) {
      this.#record(argument, location, name, this.#setHeader(name, headerText(value, encoding)));
    }
  }

  #setHeader(name: string, text: string): string {
    this.headers.set(name, byteString(utf8(text)));
    this.#written.add(`header ${name.toLowerCase()}`);
    return text;
  }

  #writeBody(value: Json, encoding: Encoding): void {
    if (this.method === "GET" || this.method === "HEAD") {
      if (isUndefined(value)) return;
      throw new Unsendable(`cannot be sent, since this HTTP client gives a ${this.method} no body. Leave it out`);
    }
    this.body = bodyOf(value, this.#plan.content_type!, encoding);
    if (!this.#written.has("header content-type")) this.headers.set("content-type", this.body.contentType);
  }

  #record(argument: string, location: Location, name: string, text: string): void {
    this.#claim(location, name, argument);
    const place = `${location} ${location === "header" ? name.toLowerCase() : name}`;
    this.#written.add(place);
    if (!Object.hasOwn(this.#shown, argument)) return;
    // The model never replaces what the application sets, such as a key or a tenant.
    if (this.#clients.has(place)) throw new Unsendable(`cannot set ${JSON.stringify(name)}, which the application sets itself. Leave it out`);
    this.fromModel.push([name, text]);
  }

  /** A key of an exploded object must not stand in for a parameter with its own checks. */
  #claim(location: Location, name: string, argument: string): void {
    const place = `${location} ${name}`;
    if (!this.#owners.has(place)) this.#owners.set(place, argument);
    if (this.#owners.get(place) !== argument) throw new Unsendable(`cannot set ${JSON.stringify(name)}, which is another parameter`);
  }

  #encoding(argument: string): Encoding {
    return getKey(this.#plan.encoding, argument) ?? {};
  }

  #name(argument: string): string {
    return this.#encoding(argument).name ?? argument;
  }
}

/** A copy with each object's keys in the spec's order, as Python sends them. Some servers need a form's file last. */
export function inSpecOrder(value: Json, plan: RepairPlan, node: RepairNode | undefined = plan.root): Json {
  if (typeof value !== "object" || value === null) return value;
  const variants = variantsOf(node, plan);
  if (Array.isArray(value)) {
    const lists = variants.filter((each) => each.op === "array");
    return value.map((item, index) => inSpecOrder(item, plan, { op: "union", variants: lists.map((list) => list.prefix?.[index] ?? list.item) }));
  }
  // Of a union's objects, as in pydantic: one that takes anything, or else the one that lists most of the keys.
  const has = (key: string) => Object.hasOwn(value, key);
  const isTag = ([key, field]: [string, RepairNode]) => typeof field === "string" || field.op !== "enum" || field.values?.includes(value[key]!) !== false;
  const listed = ({ fields = {} }) => Object.entries<RepairNode>(fields).filter((field) => has(field[0]) && isTag(field)).length;
  const objects = variants.filter((each) => each.op === "object").filter(({ required = [] }) => required.every(has));
  if (objects.some(({ fields = {}, rest = "any" }) => rest === "any" && !Object.keys(fields).length)) return value;
  const { fields = {}, rest = "any" } = objects.sort((a, b) => listed(b) - listed(a))[0] ?? {};
  const keys = new Set([...Object.keys(fields).filter(has), ...Object.keys(value)]);
  return Object.fromEntries([...keys].map((key) => [key, inSpecOrder(value[key]!, plan, getKey(fields, key) ?? rest)]));
}

function variantsOf(node: RepairNode | undefined, plan: RepairPlan): Exclude<RepairNode, string>[] {
  if (typeof node !== "object") return [];
  if (node.op === "ref") return variantsOf(plan.defs?.[node.name], plan);
  return node.op === "union" ? [...new Set(node.variants.flatMap((variant) => variantsOf(variant, plan)))] : [node];
}

export function parsedCookies(header: string | null): NamedText[] {
  const pairs = (header ?? "").split(";").map((cookie) => /^([^=]*)=?(.*)$/s.exec(cookie.trim())!.slice(1) as NamedText);
  return pairs.filter(([name]) => name);
}

export function unquoted(text: string): string {
  return new URLSearchParams(`=${text.replace(/[+&]/g, encodeURIComponent)}`).get("")!;
}

/** `URLSearchParams` drops a question mark at the start. */
function queryOf(text: string): URLSearchParams {
  return new URLSearchParams(`?${text}`);
}

/** OpenAPI 3.2's `querystring`: a form, unless `content_type` says otherwise. */
function wholeQuery(value: Json, encoding: Encoding): string {
  if (isJson(encoding.content_type ?? "")) return percentEncoded(jsonText(value));
  return isObject(value) ? formText(value, encoding) : percentEncoded(textOf(value));
}

function refused(argument: string, words: string): Error {
  return refusal([], `${JSON.stringify(argument)} ${words}`);
}

function naming<T>(argument: string, write: () => T): T {
  try {
    return write();
  } catch (error) {
    throw error instanceof Unsendable ? refused(argument, error.message) : error;
  }
}
