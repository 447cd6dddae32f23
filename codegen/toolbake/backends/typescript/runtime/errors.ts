/** The errors whose text is meant for a model. */

import type { JsonPath } from "./json.ts";

export interface Fault {
  readonly path: JsonPath;
  readonly message: string;
  /** Empty if there is none. */
  readonly suggestion: string;
}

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

export function fault(path: JsonPath, message: string, suggestion = ""): Fault {
  return { path, message, suggestion };
}

export function refusal(path: JsonPath, message: string, suggestion = ""): InvalidArguments {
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

/** A path as text, such as `steps[2].op`. */
export function fieldName(path: JsonPath): string {
  const parts = path.map((key) => (typeof key === "number" ? `[${key}]` : `.${key.slice(0, 100)}`));
  return parts.join("").replace(/^\./, "");
}

function faultText({ path, message, suggestion }: Fault): string {
  return (path.length ? `${fieldName(path)}: ${message}` : message) + (suggestion && ` (${suggestion})`);
}
