/** Fills in the defaults of a valid call, by a plan that the compiler wrote. */

import { refusal, shortJson } from "./faults.ts";
import { getKey, isObject, jsonType, setKey, type Json, type JsonObject } from "./json.ts";
import { Validator, type Schema } from "./validator.ts";

type Step =
  | null
  | { op: "ref"; name: string }
  | { op: "array"; prefix?: Step[]; item?: Step }
  | { op: "object"; defaults?: JsonObject; too_large?: string[]; fields?: { [key: string]: Step }; rest?: Step; no_prototype?: true }
  | { op: "union"; cases: Case[] };
/** `fits` and `keys` are there when another case has the same kind. */
type Case = { kind: string; step: Step; fits?: Schema; keys?: string[] };

export class Defaults {
  readonly #plan: { root: Step; defs?: { [name: string]: Step }; schemas?: JsonObject };
  readonly #validator: Validator;

  constructor(plan: string) {
    this.#plan = JSON.parse(plan);
    this.#validator = new Validator({ $defs: this.#plan.schemas ?? {} });
  }

  /** Changes `value` in place. */
  fill(value: Json, step: Step | undefined = this.#plan.root): void {
    if (step?.op === "ref") this.fill(value, this.#plan.defs![step.name] ?? null);
    if (step?.op === "union") this.fill(value, this.#variant(step.cases, value));
    if (step?.op === "array" && Array.isArray(value)) {
      const { prefix = [], item = null } = step;
      value.forEach((member, index) => this.fill(member, index < prefix.length ? prefix[index] : item));
    }
    if (step?.op === "object" && isObject(value)) {
      for (const [key, fallback] of Object.entries(step.defaults ?? {})) {
        if (Object.hasOwn(value, key)) continue;
        if (step.too_large?.includes(key)) throw refusal([], `the default of ${shortJson(key)} cannot be held exactly`, "give it a value");
        setKey(value, key, isFlat(fallback) ? fallback : structuredClone(fallback));
      }
      for (const key of step.fields || step.rest ? Object.keys(value) : []) {
        const own = getKey(step.fields, key);
        this.fill(value[key]!, own === undefined ? (step.rest ?? null) : own);
      }
      if (step.no_prototype) Object.setPrototypeOf(value, null);
    }
  }

  /** Of the variants that allow the value, the one that lists most of its keys, as in pydantic. */
  #variant(cases: Case[], value: Json): Step {
    const listed = (each: Case) => each.keys?.filter((key) => Object.hasOwn(value as object, key)).length ?? 0;
    const fitting = cases.filter(
      (each) => each.kind === jsonType(value) && (!each.fits || this.#validator.accepts(value, each.fits)),
    );
    return fitting.sort((a, b) => listed(b) - listed(a))[0]?.step ?? null;
  }
}

const isFlat = (value: Json) => typeof value !== "object" || value === null;
