/** A server's reply as a tool's value, or as an error that the model can read. The rules are those of Python's reply.py. */

import { bytesOf, byteString } from "../bytes.ts";
import { ToolError } from "../errors.ts";
import { parsedResult, type Json, type JsonObject } from "../json.ts";
import { Relayed, type ReplyFile } from "../results.ts";
import { isJson, mediaTypeOf, type NamedText } from "./styles.ts";

const MAX_ERROR_CHARACTERS = 600;
const IMAGES = ["image/png", "image/jpeg", "image/gif", "image/webp"];
const BINARY = /^((image|audio|video|font)\/(?!.*(xml|mpegurl)).*|application\/(pdf|msword|(.*[-+.])?(g?zip|tar|cbor|msgpack|protobuf|wasm)))$/;
const TEMPORARY = [408, 429, 500, 502, 503, 504];
/** The server's own phrase could hold anything. */
const PHRASES: { [status: number]: string } = {
  200: "OK", 201: "Created", 202: "Accepted", 203: "Non-Authoritative Information", 204: "No Content", 206: "Partial Content",
  207: "Multi-Status", 300: "Multiple Choices", 301: "Moved Permanently", 302: "Found", 303: "See Other", 304: "Not Modified",
  307: "Temporary Redirect", 308: "Permanent Redirect", 400: "Bad Request", 401: "Unauthorized", 402: "Payment Required",
  403: "Forbidden", 404: "Not Found", 405: "Method Not Allowed", 406: "Not Acceptable", 408: "Request Timeout", 409: "Conflict",
  410: "Gone", 411: "Length Required", 412: "Precondition Failed", 413: "Content Too Large", 414: "URI Too Long",
  415: "Unsupported Media Type", 416: "Range Not Satisfiable", 417: "Expectation Failed", 421: "Misdirected Request",
  422: "Unprocessable Entity", 423: "Locked", 424: "Failed Dependency", 425: "Too Early", 426: "Upgrade Required",
  428: "Precondition Required", 429: "Too Many Requests", 431: "Request Header Fields Too Large", 451: "Unavailable For Legal Reasons",
  500: "Internal Server Error", 501: "Not Implemented", 502: "Bad Gateway", 503: "Service Unavailable", 504: "Gateway Timeout",
  505: "HTTP Version Not Supported", 507: "Insufficient Storage", 511: "Network Authentication Required",
};

/** A failure that may pass, such as a 503 or a timeout. The model never gets it in this form. */
export class Temporary extends Error {
  readonly mayHaveRun: boolean;
  /** The seconds of a `Retry-After`. */
  readonly wait: number;

  constructor(message: string, mayHaveRun = true, wait = 0) {
    super(message);
    this.mayHaveRun = mayHaveRun;
    this.wait = wait;
  }
}

export class Reply {
  /** `HTTP 404 Not Found`. */
  readonly summary: string;
  readonly #response: Response;
  readonly #content: Uint8Array;
  readonly #shownHeaders: NamedText[];

  /** `content` is the body, as far as it was read. `shownHeaders` are those that the model reads, redacted. */
  constructor(response: Response, content: Uint8Array, shownHeaders: NamedText[]) {
    this.summary = `HTTP ${response.status} ${PHRASES[response.status] ?? ""}`.trimEnd();
    this.#response = response;
    this.#content = content;
    this.#shownHeaders = shownHeaders;
  }

  relayed(data?: Json, extras: JsonObject = {}, file?: ReplyFile): Relayed {
    return new Relayed(data, this.#shownHeaders.length ? { ...extras, headers: Object.fromEntries(this.#shownHeaders) } : extras, file);
  }

  /** The error, the headers and the advice, each on its own line. */
  told(error: string, advice = ""): string {
    return [error, ...this.#shownHeaders.map((header) => header.join(": ")), advice].filter(Boolean).join("\n");
  }

  /** JSON data, text, a file, or nothing for an empty reply. */
  value(redact: (text: string) => string): Relayed {
    const mediaType = mediaTypeOf(this.#response.headers.get("content-type") ?? "");
    if (!this.#content.length) return this.relayed();
    const text = this.#asText(mediaType);
    if (text !== undefined) return this.relayed(isJson(mediaType) || !mediaType ? parsedResult(redact(text)) : redact(text));
    const data = bytesOf(redact(byteString(this.#content)));
    return this.relayed(undefined, {}, { data, mediaType: redact(mediaType) || "application/octet-stream", isImage: IMAGES.includes(mediaType) });
  }

  /** The status and the start of the body. It is `Temporary` if another try may succeed. */
  error(redact: (text: string) => string, wasRedirected: boolean): Error {
    const { status, headers } = this.#response;
    const [excerpt, wait] = [this.#excerpt(redact), retryAfter(headers)];
    const message = excerpt ? `${this.summary}: ${excerpt}` : this.summary;
    // Only 429 says that nothing was done. A proxy can send 503 after the server has acted.
    if (TEMPORARY.includes(status)) return new Temporary(this.told(message), status !== 429 || wasRedirected, wait);
    return new ToolError(this.told(wasRedirected ? `After a redirect, ${message}` : message, wait ? `Try again in ${Math.ceil(wait)} s.` : ""));
  }

  /** Where the media type does not say whether it is text, the bytes do. */
  #asText(mediaType: string): string | undefined {
    const isDeclared = mediaType.startsWith("text/") || isJson(mediaType);
    const text = isDeclared || !BINARY.test(mediaType) ? this.#decoded(!isDeclared) : undefined;
    return (isDeclared ? /\0/ : /[\0-\x08\x0e-\x1a]/).test(text ?? "") ? undefined : text;
  }

  #decoded(fatal: boolean): string | undefined {
    const [, charset = "utf-8"] = /;\s*charset="?([\w.:-]+)/i.exec(this.#response.headers.get("content-type") ?? "") ?? [];
    for (const each of [charset, "utf-8"]) {
      try {
        return new TextDecoder(each, { fatal }).decode(this.#content);
      } catch {
        // The charset is unknown, or wrong.
      }
    }
    return undefined;
  }

  #excerpt(redact: (text: string) => string): string {
    const text = this.#decoded(false)!;
    if (text.includes("\0")) return "";
    // One line, with no needless escape.
    const data = parsedResult(text);
    const line = [...redact(data === text ? text : JSON.stringify(data)).trim().replace(/\s+/g, " ")];
    return line.slice(0, MAX_ERROR_CHARACTERS).join("") + (line.length > MAX_ERROR_CHARACTERS ? "..." : "");
  }
}

/** Seconds, from a number or a date. A date is measured by the server's own clock. */
function retryAfter(headers: Headers): number {
  const text = headers.get("retry-after") ?? "";
  const seconds = Number.isNaN(Number(text)) ? (Date.parse(text) - (Date.parse(headers.get("date") ?? "") || Date.now())) / 1000 : Number(text);
  return Number.isFinite(seconds) ? Math.max(seconds, 0) : 0;
}
