/** What a toolset's generated module is made of. */

import { CompiledTool, toolParts, type OnTargetText, type ToolText } from "./compiled.ts";
import { mapValues } from "./json.ts";
import type { HostValues } from "./slots.ts";
import { Tool, type BoundTool } from "./tool.ts";

export type { Awaitable, Tool } from "./tool.ts";

export interface Toolset<Tools, Handlers> {
  /** By the keys that the spec gives them. */
  readonly TOOLS: Tools;
  /** Every tool tied to its method of `handlers`. */
  bind(handlers: Handlers): BoundTool[];
  /** The same tools, with these values for their `valueFrom` and `enumFrom` slots. */
  given(values: HostValues): Toolset<Tools, Handlers>;
}

export function toolset<Tools, Handlers>(
  texts: readonly ToolText[],
  targets: { readonly [target: string]: readonly OnTargetText[] },
): Toolset<Tools, Handlers> {
  const tools = texts.map((text) => [text.key, new Tool(new CompiledTool(toolParts(text, targets)))]);
  return assembled(Object.fromEntries(tools));
}

function assembled<Tools, Handlers>(tools: { [key: string]: Tool }): Toolset<Tools, Handlers> {
  // With no prototype, TOOLS["constructor"] is undefined like any other unknown name.
  const TOOLS = Object.freeze(Object.setPrototypeOf(tools, null));
  return {
    TOOLS,
    bind: (handlers: any) =>
      Object.entries(tools).map(([key, tool]) => {
        const method = handlers[key];
        if (typeof method !== "function" || method === (Object.prototype as any)[key]) {
          throw new TypeError(`the handlers have no method "${key}"`);
        }
        return tool.bind(method.bind(handlers));
      }),
    given: (values) => assembled(mapValues(tools, (tool) => tool.given(values))),
  };
}
