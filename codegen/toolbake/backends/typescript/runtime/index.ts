/** The runtime's public names. */

export { InvalidArguments, ToolError, type Fault } from "./errors.ts";
export type { Json, JsonObject } from "./json.ts";
export type { Policy } from "./records.ts";
export type { Repair } from "./repair.ts";
export type { ReplyFile } from "./results.ts";
export type { Target } from "./target.ts";
export type { BoundTool, Tool } from "./tool.ts";
