/** The time from JSON text to typed arguments, or to their faults: the best of many runs, the sides taking turns. */

import { deepStrictEqual } from "node:assert";
import { z } from "zod";
import { bench, InvalidArguments, targets } from "./web/index.ts";

const schema = z.strictObject({
  city: z.string(),
  days: z.int().min(1).max(7).default(3),
  unit: z.enum(["celsius", "fahrenheit"]).default("celsius"),
});
const whole = '{"city": "Beijing", "days": 3, "unit": "celsius"}';
const withNull = '{"city": "Beijing", "days": null, "unit": "celsius"}';
const sides = {
  zod: () => schema.parse(JSON.parse(whole)),
  openai: () => bench.TOOLS.forecast.parse(whole, targets.openai),
  openai_strict: () => bench.TOOLS.forecast.parse(withNull, targets.openai_strict),
};

const CALLS = 500;
const best: { [side: string]: number } = {};
for (let round = 0; round < 100; round++) {
  for (const [side, call] of Object.entries(sides)) {
    deepStrictEqual({ ...call() }, JSON.parse(whole));
    const start = performance.now();
    for (let count = 0; count < CALLS; count++) call();
    best[side] = Math.min(best[side] ?? Infinity, ((performance.now() - start) * 1000) / CALLS);
  }
}

// The calls above are in microseconds, and these in milliseconds.
const ids = Array.from({ length: 300_000 }, (_, index) => index);
const large = { valid: { ids }, bad: { ids: ids.map(() => "x") }, last: { ids: [...ids, "x"] }, unique: { unique: ids } };
for (let round = 0; round < 10; round++) {
  for (const [side, call] of Object.entries(large)) {
    const text = JSON.stringify(call);
    const start = performance.now();
    try {
      bench.TOOLS.lists.parse(text, targets.openai_strict, { repair: true });
    } catch (error) {
      if (!(error instanceof InvalidArguments) || side === "valid" || side === "unique") throw error;
    }
    best[side] = Math.min(best[side] ?? Infinity, performance.now() - start);
  }
}
console.log(JSON.stringify(best));
