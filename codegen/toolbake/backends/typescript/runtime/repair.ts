/** Repairs an invalid call: first its text, then its wire form, then its values. */

import type { Json, JsonObject } from "./json.ts";
import { copy, readArguments } from "./json_input.ts";
import type { DecodePlan, RepairPlan } from "./records.ts";
import { RepairingDecoder } from "./repair_decode.ts";
import { readRepairing } from "./repair_text.ts";
import { ValueRepairer } from "./repair_values.ts";

/** The call in the spec's form, not yet validated; undefined if nothing could be mended. */
export function repairCall(input: unknown, decodePlan: DecodePlan | undefined, plan: RepairPlan, hostValues: JsonObject) {
  const [written, ofText] = typeof input === "string" && input.trim() ? readRepairing(input, []) : [readArguments(input), []];
  const decoder = new RepairingDecoder(decodePlan ?? { root: null }, true);
  const reading = new ValueRepairer(plan, hostValues, decoder).read(plan.root, decoder.decode(written), []);
  const all = [...ofText, ...decoder.repairs, ...reading.repairs];
  const leftOut = new Set(all.filter(({ kind }) => kind === "absent").map(({ path }) => JSON.stringify(path)));
  if (!all.length || decoder.emptyTexts.some((path) => !leftOut.has(JSON.stringify(path)))) return undefined;
  const repairs = [...new Map(all.map((repair) => [JSON.stringify(repair), repair])).values()];
  return { data: copy(reading.value, true) satisfies Json, repairs, decoder };
}
