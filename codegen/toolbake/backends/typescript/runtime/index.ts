/** The runtime's public names. */

export { InvalidArguments, type Fault, type Repair } from "./faults.ts";
export type { Json, JsonObject } from "./json.ts";
export type { Policy } from "./records.ts";
export type { Target } from "./target.ts";
export { ToolError, type BoundTool, type Tool } from "./tool.ts";
