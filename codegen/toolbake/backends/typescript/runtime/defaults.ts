/** Fills in the defaults of a valid call, by a plan that the compiler wrote. */

import { refusal } from "./errors.ts";
import { getKey, isObject, jsonType, setKey, shortJson, type Json, type JsonObject } from "./json.ts";
import type { Patterns, Schema } from "./records.ts";
import { Validator } from "./validator.ts";

/** A part of the type that has defaults or leads to some; null for any other. */
type DefaultsNode =
  | null
  | { op: "ref"; name: string }
  | { op: "array"; prefix?: DefaultsNode[]; item?: DefaultsNode }
  | {
      op: "object";
      defaults?: JsonObject;
      too_large?: string[];
      fields?: { [key: string]: DefaultsNode };
      rest?: DefaultsNode;
      no_prototype?: true;
    }
  | { op: "union"; variants: Variant[] };
/** `fits` and `keys` are there when another variant has the same kind. */
type Variant = { kind: string; node: DefaultsNode; fits?: Schema; keys?: string[] };

export class Defaults {
  readonly #plan: { root: DefaultsNode; defs?: { [name: string]: DefaultsNode }; schemas?: { [name: string]: Schema } };
  readonly #validator: Validator;

  constructor(plan: string, patterns: Patterns) {
    this.#plan = JSON.parse(plan);
    this.#validator = new Validator(true, patterns, this.#plan.schemas);
  }

  /** Changes `value` in place. */
  fill(value: Json, node: DefaultsNode | undefined = this.#plan.root): void {
    if (node?.op === "ref") this.fill(value, this.#plan.defs![node.name] ?? null);
    if (node?.op === "union") this.fill(value, this.#variant(node.variants, value));
    if (node?.op === "array" && Array.isArray(value)) {
      const { prefix = [], item = null } = node;
      value.forEach((member, index) => this.fill(member, index < prefix.length ? prefix[index] : item));
    }
    if (node?.op === "object" && isObject(value)) {
      for (const [key, fallback] of Object.entries(node.defaults ?? {})) {
        if (Object.hasOwn(value, key)) continue;
        if (node.too_large?.includes(key)) throw refusal([], `the default of ${shortJson(key)} cannot be held exactly`, "give it a value");
        setKey(value, key, typeof fallback === "object" ? structuredClone(fallback) : fallback);
      }
      for (const key of node.fields || node.rest ? Object.keys(value) : []) {
        const own = getKey(node.fields, key);
        this.fill(value[key]!, own === undefined ? (node.rest ?? null) : own);
      }
      if (node.no_prototype) Object.setPrototypeOf(value, null);
    }
  }

  /** Of the variants that allow the value, the one that lists most of its keys, as in pydantic. */
  #variant(variants: Variant[], value: Json): DefaultsNode {
    const listed = (each: Variant) => each.keys?.filter((key) => Object.hasOwn(value as object, key)).length ?? 0;
    const fitting = variants.filter(
      (each) => each.kind === jsonType(value) && (!each.fits || this.#validator.accepts(value, each.fits)),
    );
    return fitting.sort((a, b) => listed(b) - listed(a))[0]?.node ?? null;
  }
}
