/** The members of the compiler's records that this runtime reads. Python's records.py explains each. */

import type { Json, JsonKey, JsonObject, JsonPath } from "./json.ts";

export type Keywords = { [keyword: string]: any };
export type Schema = boolean | Keywords;
/** The regexes that JavaScript spells otherwise than the spec does, by the spec's text. */
export type Patterns = { [pattern: string]: string };

/** How a tool may be run, as its spec says. Times are in seconds. */
export interface Policy {
  readonly effect: "read" | "idempotent" | "write" | "destructive";
  readonly timeout: number | null;
  readonly retries: number;
  readonly backoff: number;
  readonly cache: number | null;
  readonly max_result_tokens: number | null;
  /** With "when", only the calls that match the spec's `approval: {when: ...}` need it. */
  readonly approval: boolean | "when";
  readonly after: readonly string[];
  readonly repair: boolean;
  readonly check_returns: "error" | "warn";
}

export interface ToolRecord {
  description: string;
  policy: Policy;
  tags?: string[];
  aliases?: string[];
  keep?: string[][];
  http?: RequestPlan;
  uses?: string[];
  host_fields?: HostField[];
  enum_slots?: EnumSlot[];
}

export type HostField = { path: (JsonKey | null)[]; value_from?: string; schema?: Schema; default?: Json };
export type EnumSlot = { name: string; kind: "string" | "integer"; pointer: JsonPath; nullable?: boolean };

/** Python's _request_plan.py explains each member. */
export interface RequestPlan {
  method: string;
  path: string;
  arguments: { [argument: string]: Location };
  encoding?: { [argument: string]: Encoding };
  others?: "query" | "field";
  content_type?: string;
  accept?: string;
  response_headers?: string[];
}
export type Location = "path" | "query" | "querystring" | "header" | "cookie" | "body" | "field";
export interface Encoding {
  name?: string;
  style?: string;
  explode?: boolean;
  allow_reserved?: boolean;
  content_type?: string;
  file?: boolean;
  filename?: string;
  filename_from?: string;
  base64?: boolean;
  fields?: { [key: string]: Encoding };
  keys?: string[];
  default?: Json;
}

export interface SchemaRecord {
  parameters: Schema;
  offered?: Schema;
  returns?: Schema;
  /** `returns` has no `$defs` here: they are the toolset's `definitions`. */
  returns_shares_definitions?: boolean;
  repair: RepairPlan;
  approval_when?: Schema;
}

export interface EntrySlot {
  name: string;
  path: JsonPath;
  words: string;
  enum?: { values?: number; characters?: number; refused?: string };
}

export interface TargetToolRecord {
  name: string;
  wire: string;
  entry: JsonObject;
  declaration_path?: JsonPath;
  schema_path?: JsonPath;
  aliases?: string[];
  plan?: DecodePlan;
  slots?: EntrySlot[];
  strict?: boolean;
  cost?: { [what: string]: number };
  deferred?: boolean;
  wrapped?: boolean;
}

export interface TargetRecord {
  name: string;
  envelope?: string;
  group?: string;
  limits?: { [what: string]: number };
  search_tool?: JsonObject;
  [other: string]: unknown;
}

export type DecodePlan = { root: Step; defs?: { [name: string]: Step } };
export type Step =
  | null
  | undefined
  | { op: "text" }
  | { op: "ref"; name: string }
  | { op: "array"; prefix?: Step[]; item?: Step }
  | { op: "pairs"; value?: Step }
  | { op: "union"; cases: Case[] }
  | ObjectStep;
export interface ObjectStep {
  op: "object";
  fields?: { [key: string]: { name?: string; absent?: "null" | "marker"; step?: Step } };
  rest?: Step;
  rest_key?: string;
  swap?: { [key: string]: string };
}
export type Case = { kind: string; step?: Step; tags?: { [key: string]: Json[] }; required?: string[]; keys?: string[] };

export type RepairPlan = { root: RepairNode; defs?: { [name: string]: RepairNode } };
/** A string is "any", "nothing", "non-empty string", or the JSON Schema type of a scalar. */
export type RepairNode =
  | string
  | { op: "ref"; name: string }
  | { op: "union"; variants: RepairNode[] }
  | EnumNode
  | ArrayNode
  | ObjectNode;
export type EnumNode = { op: "enum"; values?: Json[]; name?: string };
export type ArrayNode = { op: "array"; prefix?: RepairNode[]; item: RepairNode };
export interface ObjectNode {
  op: "object";
  fields?: { [key: string]: RepairNode };
  required?: string[];
  null_by_default?: string[];
  rest?: RepairNode;
}
