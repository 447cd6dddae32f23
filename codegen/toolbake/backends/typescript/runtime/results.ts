/** A handler's value as the model may read it: JSON data, checked against `returns` and trimmed to `keep`. */

import type { CompiledTool } from "./compiled.ts";
import { faultsOf } from "./explain.ts";
import { fieldName, ToolError } from "./faults.ts";
import type { Json } from "./json.ts";
import { trimmed } from "./keep.ts";

export function resultOf(tool: CompiledTool, value: unknown): Json {
  const { name, returns, record } = tool.parts;
  let data: Json;
  try {
    data = JSON.parse(JSON.stringify(value, asData) ?? "null");
  } catch (error) {
    throw unusable(tool.redacted(error));
  }
  const faults = faultsOf(returns(), data);
  if (faults.length) {
    // A log holds no result. A fault's words quote it, and so does a key that `returns` does not name.
    const declared = JSON.stringify(returns().schema);
    const shown = (step: string | number) => (typeof step === "number" || declared.includes(JSON.stringify(step)) ? step : "*");
    const places = faults.map(({ path }) => fieldName(path.map(shown)) || "the whole");
    const message = `a result of ${name} breaks \`returns\` at ${[...new Set(places)].join(", ")}`;
    if (record().policy.check_returns === "error") throw unusable(new TypeError(message));
    console.warn(message);
  }
  return trimmed(data, record().keep);
}

/** `JSON.stringify` alone writes a Map or a Set as `{}`. */
function asData(_key: string, value: unknown): unknown {
  return value instanceof Map ? Object.fromEntries(value) : value instanceof Set ? [...value] : value;
}

const unusable = (cause: unknown) => new ToolError("The tool ran, but what it returned is not usable. Do not repeat the call.", { cause });
