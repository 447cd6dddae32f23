/** Microseconds from JSON text to typed arguments: the best of many short runs, the sides taking turns. */

import { deepStrictEqual } from "node:assert";
import { z } from "zod";
import { bench, targets } from "./web/index.ts";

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
console.log(JSON.stringify(best));
