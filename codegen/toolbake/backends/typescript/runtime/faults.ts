/** What is wrong with a call, in a form that a model can act on. */

import type { Path } from "./json.ts";

export interface Fault {
  readonly path: Path;
  readonly message: string;
  /** Empty if there is none. */
  readonly suggestion: string;
}

/** What was mended in a call. The message holds no argument's value. */
export interface Repair {
  readonly path: Path;
  readonly kind: "text" | "absent" | "list" | "parsed" | "case";
  readonly message: string;
}

/** A model is told of so many faults, and the search for them ends there. */
export const MAX_FAULTS = 20;

/** This advice is reworded for a target on which every key must be written. */
export const LEAVE_OUT = "leave it out";

/** A call that its spec forbids. The message lists each fault, and is meant for the model. */
export class InvalidArguments extends Error {
  override readonly name = "InvalidArguments";
  readonly faults: readonly Fault[];

  constructor(faults: readonly Fault[]) {
    super(faults.map(faultText).join("; "));
    this.faults = faults;
  }
}

/** A failure whose text is meant for the model. */
export class ToolError extends Error {
  override readonly name = "ToolError";
}

/** The fields that these repairs left out of a call. */
export function droppedBy(repairs: readonly Repair[]): string[] {
  return repairs.filter(({ kind }) => kind === "absent").map(({ path }) => fieldName(path));
}

export function fault(path: Path, message: string, suggestion = ""): Fault {
  return { path, message, suggestion };
}

export function refusal(path: Path, message: string, suggestion = ""): InvalidArguments {
  return new InvalidArguments([fault(path, message, suggestion)]);
}

/** What `attempt` gives, or undefined if it refuses its input. */
export function unlessInvalid<T>(attempt: () => T): T | undefined {
  try {
    return attempt();
  } catch (error) {
    if (error instanceof InvalidArguments) return undefined;
    throw error;
  }
}

export function isTypeFault({ message }: Fault): boolean {
  return /^must be (?:(?:string|integer|number|boolean|array|object|null)(?: or )?)+, not /.test(message);
}

/** A path as text, such as `steps[2].op`. */
export function fieldName(path: Path): string {
  const steps = path.map((step) => (typeof step === "number" ? `[${step}]` : `.${step.slice(0, 100)}`));
  return steps.join("").replace(/^\./, "");
}

function faultText({ path, message, suggestion }: Fault): string {
  return (path.length ? `${fieldName(path)}: ${message}` : message) + (suggestion && ` (${suggestion})`);
}

export function shortJson(value: unknown, limit = 60): string {
  // With a space after each comma and colon, as in Python.
  const text = JSON.stringify(value).replace(/"[^"\\]*(?:\\.[^"\\]*)*"|([,:])/g, (token, mark) => (mark ? `${mark} ` : token));
  return text.length <= limit ? text : `${[...text.slice(0, 2 * limit)].slice(0, limit).join("")}…`;
}
