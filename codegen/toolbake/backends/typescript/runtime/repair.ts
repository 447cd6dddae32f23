/** Repairs an invalid call: first its text, then its wire form, then its values. */

import type { Json, JsonObject } from "./json.ts";
import { copy, readArguments } from "./json_input.ts";
import type { DecodePlan, RepairPlan } from "./records.ts";
import { RepairingDecoder } from "./repair_decode.ts";
import { readRepairing } from "./repair_text.ts";
import { TooManyReadings, ValueRepairer } from "./repair_values.ts";

// The work of reading the values is bounded: so much for each character, up to a limit.
const STEPS_PER_CHARACTER = 20;
const [LEAST_STEPS, MOST_STEPS] = [10_000, 1_000_000];

/** The call in the spec's form, not yet validated; undefined if nothing could be mended. */
export function repairCall(input: unknown, decodePlan: DecodePlan | undefined, plan: RepairPlan, hostValues: JsonObject) {
  const [written, ofText] = typeof input === "string" && input.trim() ? readRepairing(input, []) : [readArguments(input), []];
  const decoder = new RepairingDecoder(decodePlan ?? { root: null }, true);
  const data = decoder.decode(written);
  const steps = Math.min(LEAST_STEPS + STEPS_PER_CHARACTER * JSON.stringify(data).length, MOST_STEPS);
  let reading;
  try {
    reading = new ValueRepairer(plan, hostValues, decoder, steps).read(plan.root, data, []);
  } catch (error) {
    if (error instanceof TooManyReadings || error instanceof RangeError) return undefined; // or the stack is full
    throw error;
  }
  const all = [...ofText, ...decoder.repairs, ...reading.repairs];
  const leftOut = new Set(all.filter(({ kind }) => kind === "absent").map(({ path }) => JSON.stringify(path)));
  if (!all.length || decoder.emptyTexts.some((path) => !leftOut.has(JSON.stringify(path)))) return undefined;
  const repairs = [...new Map(all.map((repair) => [JSON.stringify(repair), repair])).values()];
  return { data: copy(reading.value, true) satisfies Json, repairs, decoder };
}
