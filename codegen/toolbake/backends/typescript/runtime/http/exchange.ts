/** One call's request on `fetch`: its redirects, the limit on its reply, its timeout and its retries. */

import { bytesOf, joinedBytes } from "../bytes.ts";
import { ToolError } from "../errors.ts";
import type { JsonObject } from "../json.ts";
import type { Relayed } from "../results.ts";
import type { Tool } from "../tool.ts";
import { Credentials, hiddenValues } from "./credentials.ts";
import { Reply, Temporary } from "./reply.ts";
import { inSpecOrder, parsedCookies, PLAIN_HEADERS, PlannedRequest, unquoted, type Client } from "./request.ts";
import type { NamedText } from "./styles.ts";

const MAX_REDIRECTS = 5;
const MAX_ERROR_BYTES = 65_536;
const LONGEST_WAIT_SECONDS = 60;
/** A timer of more milliseconds fires at once. */
const LONGEST_TIMER = 2 ** 31 - 1;
const REDIRECTS = [301, 302, 303, 307, 308];
const SAFE_METHODS = ["GET", "HEAD", "OPTIONS", "TRACE", "QUERY"];
const NEVER_SHOWN = ["set-cookie", "set-cookie2", "authorization"];
/** The codes of errors that come before the request is written. */
const UNREACHED = /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|UND_ERR_CONNECT_TIMEOUT|ConnectionRefused|ERR_SSL_WRONG_VERSION_NUMBER|UNABLE_TO_VERIFY_LEAF_SIGNATURE|\w*CERT\w*)$/;
const UNSENDABLE = /^UND_ERR_(INVALID_ARG|NOT_SUPPORTED)$/;
const UNREADABLE = "is compressed in a way that cannot be read";
const INTERRUPTED = "The program was interrupted before this call had its answer.";
const UNKNOWN = "The outcome is unknown: the change may or may not have been made. Do not repeat the call: check what it did first, or tell the user.";

export interface Connection extends Client {
  readonly fetch: (url: string, init: RequestInit) => Promise<Response>;
  readonly maxReplyBytes: number;
  readonly secrets: NamedText[];
}

export class Exchange {
  readonly #connection: Connection;
  readonly #tool: Tool;
  readonly #request: PlannedRequest;
  readonly #hidden: NamedText[];

  /** `shown` is the call as the model wrote it. Throws InvalidArguments if it cannot be sent as it is. */
  constructor(connection: Connection, tool: Tool, shown: JsonObject) {
    const call = inSpecOrder(tool._withHost(structuredClone(shown)), tool._records.layout()) as JsonObject;
    this.#connection = connection;
    this.#tool = tool;
    this.#request = new PlannedRequest(connection, tool._records.record().http!, call, shown);
    this.#hidden = hiddenValues(call, shown);
  }

  /** Tries as often as the policy allows. A call that may have changed something is repeated only if that is harmless. */
  async send(signal: AbortSignal | undefined): Promise<Relayed> {
    const { effect, retries, backoff } = this.#tool.policy;
    let mayHaveRun = false;
    for (let attempt = 0; ; attempt++) {
      let failure;
      try {
        return await this.#attempt(signal);
      } catch (error) {
        if (!(error instanceof Temporary)) throw error;
        failure = error;
      }
      mayHaveRun ||= failure.mayHaveRun;
      const isHarmless = effect === "read" || effect === "idempotent" || !failure.mayHaveRun;
      if (!isHarmless || attempt >= retries || failure.wait > LONGEST_WAIT_SECONDS || signal?.aborted) {
        throw new ToolError(withAdvice(failure, mayHaveRun && effect !== "read"));
      }
      const doubled = Math.min(backoff * 2 ** Math.min(attempt, 30), Math.max(backoff, LONGEST_WAIT_SECONDS));
      await new Promise<void>((resolve) => after(Math.max(doubled * (1 + Math.random() / 2), failure.wait), signal, resolve));
    }
  }

  async #attempt(signal: AbortSignal | undefined): Promise<Relayed> {
    const { timeout, effect } = this.#tool.policy;
    if (signal?.aborted) throw new Temporary(INTERRUPTED, false);
    const request = new AbortController();
    let forget = () => {};
    // The race ends the call even if the application's `fetch` ignores the signal.
    const stopped = new Promise<never>((_resolve, reject) => {
      const late = `The tool gave no answer within ${timeout} s.${effect === "read" ? " Try a smaller request, or tell the user." : ""}`;
      forget = after(timeout, signal, () => reject(new Temporary(signal?.aborted ? INTERRUPTED : late)));
    });
    try {
      return await Promise.race([stopped, this.#follow(request.signal)]);
    } finally {
      forget();
      request.abort(); // closes a connection whose reply was not read to its end
    }
  }

  /** Redirects are followed here, since `fetch` would take an API's key to another server. */
  async #follow(signal: AbortSignal): Promise<Relayed> {
    let { url, method, body } = this.#request;
    for (let redirects = 0; ; redirects++) {
      const init = { method, headers: Object.fromEntries(this.#request.headers), body: body?.content ?? null, redirect: "manual" as const, signal };
      const response = await this.#fetched(url, init, redirects > 0);
      const [{ status }, location] = [response, headerOf(response.headers, "location")];
      if (response.type === "opaqueredirect") throw this.#notFollowed(response, "The reply is a redirect. This runtime hides where it leads");
      if (!REDIRECTS.includes(status) || location === undefined) return this.#result(response, signal, redirects > 0);
      response.body?.cancel().catch(() => {});
      const next = URL.canParse(location, url) ? new URL(location, url) : undefined;
      const becomesGet = !["GET", "HEAD"].includes(method) && (status === 302 || status === 303 || (status === 301 && method === "POST"));
      const refused = (reason: string) => this.#notFollowed(response, `${this.#reply(response).summary}. The redirect ${reason}`);
      if (next?.protocol !== url.protocol || next.host !== url.host) throw refused("leads to another server");
      if (redirects === MAX_REDIRECTS) throw refused(`is the last of more than ${MAX_REDIRECTS}`);
      // A GET would succeed, and look as if the change had been made.
      if (becomesGet && status !== 303 && !(status === 302 && method === "POST")) throw refused(`would turn the ${method} into a GET`);
      if (becomesGet) [method, body] = ["GET", undefined];
      next.username = next.password = "";
      url = next;
    }
  }

  #notFollowed(response: Response, reason: string): ToolError {
    const caution = SAFE_METHODS.includes(this.#request.method) ? "" : "The change may have been made. Check before you repeat it.";
    return new ToolError(this.#reply(response).told(`${reason}, so it was not followed.`, caution));
  }

  async #fetched(url: URL, init: RequestInit & { method: string }, wasRedirected: boolean): Promise<Response> {
    const unsendable = (why: string) => new ToolError(`The HTTP client could not send the request (${why}).`);
    if (["TRACE", "TRACK", "CONNECT"].includes(init.method)) throw unsendable(`fetch has no ${init.method}`);
    // A browser drops some headers in silence, and the request would then be another.
    const allowed = new Request(url, { headers: this.#request.headers }).headers;
    const dropped = [...this.#request.headers.keys()].find((name) => !allowed.has(name) && !["accept-encoding", "user-agent"].includes(name));
    if (dropped) throw unsendable(`this runtime forbids the header ${dropped}`);
    init.signal?.throwIfAborted();
    const { fetch } = this.#connection; // a browser's may not be called as a method
    try {
      return await fetch(url.href, init);
    } catch (error: any) {
      const kind = this.#kindOf(error);
      const isUnreached = UNREACHED.test(kind) || (error.cause?.errors ?? [error.cause]).every((each: any) => each?.syscall === "connect");
      if (UNSENDABLE.test(kind)) throw unsendable(kind);
      if (isUnreached && !wasRedirected) throw new Temporary(`The server could not be reached (${kind}).`, false);
      throw new Temporary(`The server gave no whole reply (${kind}).`);
    }
  }

  /** Only the kind of a network's error: its text can hold a header or a URL. Any other error is thrown, without the credentials. */
  #kindOf(error: any): string {
    const code = [error?.cause?.code, error?.code].find((each) => typeof each === "string" && /^\w{1,40}$/.test(each));
    if (!(error instanceof ToolError) && (code || error instanceof TypeError || error instanceof DOMException)) return code ?? error.name;
    throw this.#credentials().inError(error);
  }

  async #result(response: Response, signal: AbortSignal, wasRedirected: boolean): Promise<Relayed> {
    const { content, problem } = await this.#read(response, response.ok ? this.#connection.maxReplyBytes : MAX_ERROR_BYTES, signal);
    const [reply, credentials] = [this.#reply(response, content), this.#credentials()];
    if (response.status === 304) return reply.relayed(undefined, { note: reply.summary });
    if (!response.ok) throw reply.error((text) => this.#tool._redacted(credentials.inError(text)), wasRedirected);
    if (!problem) return reply.value((text) => credentials.inResult(text));
    const message = `${reply.summary}, but the reply ${problem}.`;
    if (SAFE_METHODS.includes(this.#request.method)) throw new ToolError(reply.told(message, "Ask for less, if the tool allows it."));
    return reply.relayed(undefined, { note: `${message} The request succeeded, so do not repeat it.` });
  }

  /** `fetch` decompresses as it is read, so a small reply cannot fill the memory. A `problem` follows "the reply". */
  async #read({ body, headers }: Response, limit: number, signal: AbortSignal): Promise<{ content?: Uint8Array; problem?: string }> {
    const [reader, chunks] = [body?.getReader(), [] as Uint8Array[]];
    signal.addEventListener("abort", () => reader?.cancel().catch(() => {}));
    let size = 0;
    try {
      while (reader && size <= limit) {
        const { done, value } = await reader.read();
        if (done) break;
        chunks.push(value);
        size += value.length;
      }
    } catch (error) {
      const kind = this.#kindOf(error);
      if (kind.startsWith("Z_")) return { problem: UNREADABLE };
      throw new Temporary(`The server gave no whole reply (${kind}).`);
    }
    if (size && !/^(|identity|(x-)?gzip|deflate|br)$/i.test(headers.get("content-encoding") ?? "")) return { problem: UNREADABLE };
    const content = joinedBytes(chunks).subarray(0, limit);
    return size > limit ? { content, problem: `is larger than ${limit.toLocaleString("en-US")} bytes` } : { content };
  }

  #reply(response: Response, content: Uint8Array = new Uint8Array()): Reply {
    const names = ["Location", "Link", ...(this.#tool._records.record().http!.response_headers ?? [])];
    const shown = names.flatMap((name, index): NamedText[] => {
      const [lower, text] = [name.toLowerCase(), headerOf(response.headers, name)];
      if (text === undefined || NEVER_SHOWN.includes(lower) || names.findIndex((each) => each.toLowerCase() === lower) < index) return [];
      return [[name, this.#credentials().inLink(text, this.#inAddress())]];
    });
    return new Reply(response, content, shown);
  }

  /** Of all that the model did not write. */
  #credentials(): Credentials {
    const { headers, fromModel } = this.#request;
    const names = [...headers.keys()].filter((name) => !PLAIN_HEADERS.includes(name));
    const inHeaders = names.map((name): NamedText => [name, headerOf(headers, name)!]);
    const sent = [...inHeaders, ...parsedCookies(headers.get("cookie")), ...this.#inAddress(), ...this.#hidden];
    const key = ([name, text]: NamedText) => JSON.stringify([name.toLowerCase(), text]);
    const own = new Set(fromModel.map(key));
    return new Credentials(sent.filter((pair) => !own.has(key(pair))), this.#connection.secrets);
  }

  #inAddress(): NamedText[] {
    const { pathname, searchParams } = this.#connection.root;
    // Some APIs, such as Telegram's, have the key in their address.
    const inPath = (unquoted(pathname).match(/[^/]{20,}/g) ?? []).map((text): NamedText => ["", text]);
    return [...searchParams, ...inPath, ...this.#request.url.searchParams];
  }
}

function withAdvice({ message, wait }: Temporary, isUnknown: boolean): string {
  if (isUnknown) return `${message}\n${UNKNOWN}${wait ? ` The service asks for a wait of ${Math.ceil(wait)} s.` : ""}`;
  return wait ? `${message}\nTry again in ${Math.ceil(wait)} s, or tell the user.` : message;
}

/** Calls `then` when the seconds have passed or the signal aborts. Gives a function that calls that off. */
function after(seconds: number | null, signal: AbortSignal | undefined, then: () => void): () => void {
  const end = () => (forget(), then());
  const timer = seconds === null ? undefined : setTimeout(end, Math.min(seconds * 1000, LONGEST_TIMER));
  const forget = () => (clearTimeout(timer), signal?.removeEventListener("abort", end));
  signal?.addEventListener("abort", end);
  return forget;
}

/** `fetch` gives one character for each byte, and a value may be UTF-8. */
function headerOf(headers: Headers, name: string): string | undefined {
  const text = headers.get(name) ?? undefined;
  try {
    return text && new TextDecoder("utf-8", { fatal: true }).decode(bytesOf(text));
  } catch {
    return text;
  }
}
