/** The exact check of a value against JSON Schema, by @cfworker/json-schema, which needs no `eval`. */

import { encodePointer, format, validate } from "@cfworker/json-schema";
import { FORMATS } from "./formats.ts";
import { mapValues, type Json } from "./json.ts";
import { javaScriptPattern } from "./patterns.ts";

export type Schema = boolean | { [keyword: string]: any };

const BY_NAME = ["properties", "patternProperties", "dependentSchemas"];
const IN_LIST = ["allOf", "anyOf", "oneOf", "prefixItems"];
const SINGLE = "items contains additionalProperties propertyNames unevaluatedItems unevaluatedProperties not if then else".split(" ");

/** For a schema whose references are all `#/$defs/NAME`. */
export class Validator {
  readonly schema: Schema;
  readonly #lookup: { [reference: string]: any } = {};
  readonly #prepared = new WeakMap<object, Schema>();

  constructor(schema: Schema) {
    this.schema = schema;
    for (const [name, definition] of Object.entries<Schema>((schema as any).$defs ?? {})) {
      this.#lookup[`#/$defs/${name}`] = this.#prepare(definition);
    }
  }

  /** `node` is the whole schema, or one that stands in it. */
  accepts(value: Json, node: Schema = this.schema): boolean {
    return validate(value, this.#prepare(node), "2020-12", this.#lookup).valid;
  }

  /** The keys or positions of `value` that `unevaluatedProperties` or `unevaluatedItems` refuses. */
  unevaluated(value: Json, node: Schema): (string | number)[] {
    const { errors } = validate(value, this.#prepare(node), "2020-12", this.#lookup, false);
    const refused = new Set(errors.map((error) => error.instanceLocation));
    const steps = Array.isArray(value) ? [...value.keys()] : Object.keys(value ?? {});
    return steps.filter((step) => refused.has(`#/${encodePointer(String(step))}`));
  }

  /** The schema with our formats and regexes in place of the library's. */
  #prepare(node: Schema): Schema {
    if (typeof node === "boolean") return node;
    let prepared = this.#prepared.get(node);
    if (prepared === undefined) {
      prepared = mapValues(node, (value, keyword) => this.#keyword(keyword, value));
      this.#prepared.set(node, prepared);
    }
    return prepared;
  }

  #keyword(keyword: string, value: any): unknown {
    if (SINGLE.includes(keyword)) return this.#prepare(value);
    if (IN_LIST.includes(keyword)) return value.map((each: Schema) => this.#prepare(each));
    if (BY_NAME.includes(keyword)) {
      const keyOf = keyword === "patternProperties" ? javaScriptPattern : String;
      const members = Object.entries<Schema>(value);
      return Object.fromEntries(members.map(([key, each]) => [keyOf(key), this.#prepare(each)]));
    }
    if (keyword === "pattern") return javaScriptPattern(value);
    if (keyword !== "format") return value;
    // The library's table is global, so ours go in under names that no other user of it has.
    if (FORMATS.has(value)) format[`toolbake:${value}`] = FORMATS.get(value)!;
    return `toolbake:${value}`;
  }
}
