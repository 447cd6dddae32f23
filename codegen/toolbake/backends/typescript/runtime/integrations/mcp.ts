/** Bound tools on a server of the official MCP SDK. */

import { base64 } from "../bytes.ts";
import { hasMembers, isObject, withPlainNumbers, type JsonObject } from "../json.ts";
import { checked, type ReplyFile } from "../results.ts";
import { offeredTools, withReader, type Target } from "../target.ts";
import { boundTools, errorForModel, type Awaitable, type BoundTool } from "../tool.ts";

/** The part of the SDK's `McpServer` that is used. */
interface Server {
  registerTool(name: string, config: any, callback: any): unknown;
}

/** Of each server: a name for its connection, our tools on it, and the SDK's handle of their one `read_result`. */
const SERVERS = new WeakMap<Server, { id: string; tools: BoundTool[]; reader?: any }>();

export interface RegisterOptions {
  /** Is given each valid call that needs approval, with its defaults, and the SDK's context. Without it, all are denied. */
  approve?: (call: { name: string; arguments: JsonObject }, context: any) => Awaitable<boolean>;
}

/** `register(server, targets.mcp, weather.bind(handlers))`. Clients get the compiled JSON, and `read_result`. */
export function register(
  server: Server,
  target: Target,
  bound: BoundTool | readonly (BoundTool | readonly BoundTool[])[],
  { approve }: RegisterOptions = {},
): void {
  const own = boundTools([bound]);
  const state = SERVERS.get(server) ?? { id: crypto.randomUUID(), tools: [] };
  const tools = [...state.tools, ...own];
  const reader = withReader(target, tools)[tools.length];
  const offered = offeredTools(target, reader ? [...own, reader] : own);
  state.reader?.remove?.();
  SERVERS.set(server, Object.assign(state, { tools }));
  for (const { tool, name, entry, wrapped } of offered) {
    const { title, description, annotations, inputSchema, outputSchema } = entry;
    if (!inputSchema) throw new TypeError(`register takes targets.mcp, not targets.${target.name}`);

    const isApproved = async (args: JsonObject, context: unknown) => {
      try {
        return (await approve?.({ name: tool.name, arguments: tool._withoutHost(args) }, context)) === true;
      } catch (error) {
        console.error(`approve failed for ${tool.name}:`, tool._redacted(error));
        return false;
      }
    };
    const call = async (input: unknown, context: any) => {
      try {
        const args = tool.parse(input, target, { repair: tool.policy.repair });
        const approved = tool.needsApprovalFor(args) && (await isApproved(args, context));
        // Stateless HTTP has a new server for each request, so there the caller is its token.
        const scope = context?.sessionId ?? (context?.http ? context.http.authInfo?.token : state.id);
        const files: ReplyFile[] = [];
        const onFile = (file: ReplyFile) => files.push(file) > 0;
        const { shown, result, hasJson } = await tool._answer(input, target, { approved, scope, onFile, signal: context?.mcpReq?.signal });
        const text = typeof shown === "string" ? shown : JSON.stringify(shown);
        // Clients check an `outputSchema`, so there the value is whole, and only the text tells what came beside it.
        const value = withPlainNumbers(!outputSchema ? shown : hasJson ? result : checked(tool, null));
        const structured = wrapped ? { result: value } : value;
        const content = [{ type: "text", text }, ...(await Promise.all(files.map(blockOf)))];
        return { content, ...(isObject(structured) && hasMembers(structured) && { structuredContent: structured }) };
      } catch (error) {
        return { content: [{ type: "text", text: errorForModel(tool, error).message }], isError: true };
      }
    };
    const schemas = { inputSchema: asItIs(inputSchema), outputSchema: outputSchema && asItIs(outputSchema) };
    const registered = server.registerTool(name, { title, description, annotations, ...schemas }, call);
    if (tool === reader) state.reader = registered;
  }
}

/** An image, audio, or a resource that is named by its digest. */
async function blockOf({ data, mediaType: mimeType, isImage }: ReplyFile) {
  if (isImage || mimeType.startsWith("audio/")) return { type: isImage ? "image" : "audio", data: base64(data), mimeType };
  const digest = new Uint8Array(await crypto.subtle.digest("SHA-256", data.slice()));
  const uri = `urn:sha256:${Array.from(digest, (byte) => byte.toString(16).padStart(2, "0")).join("")}`;
  return { type: "resource", resource: { uri, mimeType, blob: base64(data) } };
}

/** A Standard Schema that lists this JSON and passes every value: the tool itself is the judge. */
function asItIs(schema: unknown) {
  const json = () => structuredClone(schema);
  const validate = (value: unknown) => ({ value });
  return { "~standard": { version: 1, vendor: "toolbake", validate, jsonSchema: { input: json, output: json } } };
}
