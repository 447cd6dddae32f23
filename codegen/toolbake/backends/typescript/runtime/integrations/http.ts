/** Runs the tools that have an `http` key on `fetch`, with no handler. */

import { Exchange, type Connection } from "../http/exchange.ts";
import { clientOf } from "../http/request.ts";
import { toolsOf, type ToolSource } from "../target.ts";
import type { BoundTool, Runner } from "../tool.ts";

export interface BindOptions {
  /** The API's root, with any prefix such as `/v1`, and any query that every request has. */
  baseUrl: string | URL;
  /** Sent with every request. A model can neither replace nor read the credentials among them. */
  headers?: ConstructorParameters<typeof Headers>[0];
  /** In the place of the global one. It is given `redirect: "manual"` and a `signal`, to pass on. */
  fetch?: (url: string, init: RequestInit) => Promise<Response>;
  /** The most that a reply may hold once it is decompressed: 10,000,000 by default. */
  maxReplyBytes?: number;
  /** Further values, by name, to take out of replies and errors, such as a key that your `fetch` adds. */
  secrets?: { readonly [name: string]: string };
}

/** Looks `fetch` up for each request, since a framework or a test may replace it. */
const globalFetch: Connection["fetch"] = (url, init) => fetch(url, init);

/** Every tool of a toolset, or of a list of tools, that has `http:`: `bind(desk, { baseUrl, headers })`. */
export function bind(toolset: ToolSource, options: BindOptions): BoundTool[] {
  const tools = toolsOf([toolset]).filter((tool) => tool._records.record().http);
  if (!tools.length) throw new TypeError("none of these tools has `http:` in its spec");
  const { baseUrl, headers, fetch = globalFetch, maxReplyBytes = 10_000_000, secrets = {} } = { ...options };
  if (typeof fetch !== "function") throw new TypeError("fetch must be a function");
  if (!(maxReplyBytes >= 1)) throw new TypeError(`maxReplyBytes must be above 0, not ${maxReplyBytes}`);
  if (Object.values(secrets).some((text) => typeof text !== "string")) throw new TypeError("each of the secrets must be a string");
  const connection: Connection = { ...clientOf(baseUrl, headers), fetch, maxReplyBytes, secrets: Object.entries(secrets) };
  const runner: Runner = {
    identity: [connection.root.href, [...connection.headers], connection.secrets],
    check: (tool, call) => void new Exchange(connection, tool, call),
    prepare(tool, call) {
      const exchange = new Exchange(connection, tool, call);
      return ({ signal }) => exchange.send(signal);
    },
  };
  return tools.map((tool) => tool._boundTo(runner));
}
