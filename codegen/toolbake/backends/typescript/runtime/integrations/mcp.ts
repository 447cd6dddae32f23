/** Bound tools on a server of the official MCP SDK. */

import { isObject, type JsonObject } from "../json.ts";
import { droppedBy, type Repair } from "../repair.ts";
import { offeredTools, type Target } from "../target.ts";
import { boundTools, errorForModel, type Awaitable, type BoundTool } from "../tool.ts";

/** The part of the SDK's `McpServer` that is used. */
interface Server {
  registerTool(name: string, config: any, callback: any): unknown;
}

export interface RegisterOptions {
  /** Is given each valid call that needs approval, with its defaults, and the SDK's context. Without it, all are denied. */
  approve?: (call: { name: string; arguments: JsonObject }, context: any) => Awaitable<boolean>;
}

/** `register(server, targets.mcp, weather.bind(handlers))`. Clients get the compiled JSON. */
export function register(
  server: Server,
  target: Target,
  bound: BoundTool | readonly (BoundTool | readonly BoundTool[])[],
  { approve }: RegisterOptions = {},
): void {
  for (const { tool, name, entry, wrapped } of offeredTools(target, boundTools([bound]))) {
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
    const call = async (input: unknown, context: unknown) => {
      try {
        const repairs: Repair[] = [];
        const args = tool.parse(input, target, { repair: tool.policy.repair, onRepair: (each) => repairs.push(each) });
        const approved = tool.needsApproval && (await isApproved(args, context));
        const value = await tool.run(input, target, { approved });
        // What was dropped has no place in an `outputSchema`, so then only the text tells of it.
        const result = outputSchema && droppedBy(repairs).length ? (value as JsonObject)["result"] : value;
        const structured = wrapped ? { result } : result;
        const text = typeof value === "string" ? value : JSON.stringify(value);
        return { content: [{ type: "text", text }], ...(isObject(structured) && { structuredContent: structured }) };
      } catch (error) {
        return { content: [{ type: "text", text: errorForModel(tool, error).message }], isError: true };
      }
    };
    const schemas = { inputSchema: asItIs(inputSchema), outputSchema: outputSchema && asItIs(outputSchema) };
    server.registerTool(name, { title, description, annotations, ...schemas }, call);
  }
}

/** A Standard Schema that lists this JSON and passes every value: the tool itself is the judge. */
function asItIs(schema: unknown) {
  const json = () => structuredClone(schema);
  const validate = (value: unknown) => ({ value });
  return { "~standard": { version: 1, vendor: "toolbake", validate, jsonSchema: { input: json, output: json } } };
}
