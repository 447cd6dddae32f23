/**
 * Why a schema refuses a value: each fault at its field, in words that a model can act on.
 *
 * The validator gives every verdict; this only finds the part of the value that is at fault.
 */

import * as words from "./fault_wording.ts";
import { fault, LEAVE_OUT, MAX_FAULTS, shortJson, type Fault } from "./faults.ts";
import { getKey, isObject, jsonType, sameJson, type Json, type JsonObject, type Path } from "./json.ts";
import type { Schema, Validator } from "./validator.ts";

type Keywords = { [keyword: string]: any };
/** A variant of a union, with its `$ref` merged in. */
type Variant = { schema: Schema; flat: Keywords };

/** Empty for a valid value. */
export function faultsOf(validator: Validator, value: Json): Fault[] {
  if (validator.accepts(value)) return [];
  const faults = new Map<string, Fault>();
  validator.remembering(() => {
    for (const each of new Explainer(validator).faults(validator.schema, value, [])) {
      if (faults.set(JSON.stringify(each), each).size === MAX_FAULTS) break;
    }
  });
  return [...faults.values()];
}

class Explainer {
  readonly #validator: Validator;

  constructor(validator: Validator) {
    this.#validator = validator;
  }

  *faults(node: Schema, value: Json, path: Path): Generator<Fault> {
    if (node === false) yield fault(path, "is not allowed", LEAVE_OUT);
    if (typeof node === "boolean" || this.#validator.accepts(value, node)) return;
    let explained = false;
    for (const [keyword, each] of this.#byKeyword(node, value, path)) {
      explained = true;
      yield words.withErrorMessage(node, keyword, each, path);
    }
    if (explained) return;
    // Only keywords that depend on the others are left.
    const keyword = isObject(value) ? "unevaluatedProperties" : "unevaluatedItems";
    const steps = this.#validator.unevaluated(value, node);
    for (const at of steps.length ? steps.slice(0, MAX_FAULTS).map((step) => [...path, step]) : [path]) {
      const each = fault(at, "is not allowed beside the other keys and values", LEAVE_OUT);
      yield words.withErrorMessage(node, keyword, each, path);
    }
  }

  *#byKeyword(node: Keywords, value: Json, path: Path): Generator<[string, Fault]> {
    if ("type" in node && !this.#validator.accepts(value, { type: node["type"] })) {
      return yield ["type", words.wrongType(typesOf(node), value, path)];
    }
    for (const keyword of Object.keys(node)) {
      for (const each of this.#ofKeyword(node, keyword, value, path)) yield [keyword, each];
    }
    if (isObject(value)) yield* this.#ofObject(node, value, path);
    for (const [index, item] of Array.isArray(value) ? value.entries() : []) {
      const schema = node["prefixItems"]?.[index] ?? node["items"] ?? true;
      if (this.#validator.accepts(item, schema)) continue;
      for (const each of this.faults(schema, item, [...path, index])) yield ["items", each];
    }
  }

  *#ofKeyword(node: Keywords, keyword: string, value: Json, path: Path): Generator<Fault> {
    const given = node[keyword];
    const fails = () => !this.#validator.accepts(value, { [keyword]: given });
    if (keyword === "$ref") {
      yield* this.faults(this.#validator.target(node), value, path);
    } else if (keyword === "allOf") {
      for (const member of given) yield* this.faults(member, value, path);
    } else if (keyword === "if") {
      yield* this.faults(node[this.#validator.accepts(value, given) ? "then" : "else"] ?? true, value, path);
    } else if (keyword === "contains" && Array.isArray(value)) {
      const count = value.filter((item) => this.#validator.accepts(item, given)).length;
      const { minContains: low = 1, maxContains: high = count } = node;
      const bound = count < low ? `at least ${low}` : count > high ? `at most ${high}` : "";
      if (bound) yield fault(path, `must hold ${bound} item(s) matching ${shortJson(given, 200)}`);
    } else if (Object.hasOwn(words.LIMITS, keyword) && fails()) {
      yield words.beyondLimit(keyword, given, value, path);
    } else if (keyword === "not" && fails()) {
      const keys = Object.keys(given).join() === "required" ? given.required : [];
      yield fault(path, keys.length ? `must not have ${words.listedKeys(keys)}` : `must not match ${shortJson(given, 200)}`);
    } else if ((keyword === "enum" || keyword === "const") && fails()) {
      yield words.notListed(keyword === "enum" ? given : [given], value, path);
    } else if ((keyword === "anyOf" || keyword === "oneOf") && fails()) {
      yield* this.#ofUnion(given, value, path);
    }
  }

  *#ofObject(node: Keywords, value: JsonObject, path: Path): Generator<[string, Fault]> {
    const { required = [], properties = {}, additionalProperties = true } = node;
    const lacks = (key: string) => !Object.hasOwn(value, key);
    for (const name of required.filter(lacks)) yield ["required", fault([...path, name], "is required", "add it")];
    for (const [key, names] of Object.entries<string[]>(node["dependentRequired"] ?? {})) {
      for (const name of lacks(key) ? [] : names.filter(lacks)) {
        yield ["dependentRequired", fault([...path, name], `is required with ${shortJson(key)}`, "add it")];
      }
    }
    for (const [key, schema] of Object.entries<Schema>(node["dependentSchemas"] ?? {})) {
      for (const each of this.faults(lacks(key) || schema, value, path)) yield ["dependentSchemas", each];
    }
    for (const key of Object.keys(value)) {
      const [member, at] = [value[key]!, [...path, key]];
      for (const each of this.faults(node["propertyNames"] ?? true, key, at)) {
        yield ["propertyNames", { ...each, message: `as a key, ${each.message}` }];
      }
      const schemas: Schema[] = Object.hasOwn(properties, key) ? [properties[key]] : [];
      for (const [pattern, schema] of Object.entries<Schema>(node["patternProperties"] ?? {})) {
        if (this.#validator.regex(pattern).test(key)) schemas.push(schema);
      }
      if (!schemas.length && additionalProperties === false) {
        const advice = words.didYouMean(key, Object.keys(properties).filter(lacks)) || LEAVE_OUT;
        yield ["additionalProperties", fault(at, words.UNKNOWN_KEY, advice)];
        continue;
      }
      const omit = (member === null || member === "") && !required.includes(key);
      for (const schema of schemas.length ? schemas : [additionalProperties]) {
        for (const each of this.faults(schema, member, at)) {
          yield ["properties", omit ? { ...each, suggestion: LEAVE_OUT } : each];
        }
      }
    }
  }

  *#ofUnion(schemas: Schema[], value: Json, path: Path): Generator<Fault> {
    const all = schemas.map((schema) => ({ schema, flat: this.#flattened(schema) }));
    const met = all.filter(({ schema }) => this.#validator.accepts(value, schema));
    const near = all.filter(
      ({ flat }) => !("type" in flat) || typesOf(flat).some((type) => type.replace("integer", "number") === jsonType(value)),
    );
    if (met.length) {
      yield words.severalMatch(met.map(({ flat }) => flat["required"] ?? []), path);
    } else if (all.every(({ flat }) => valuesOf(flat))) {
      yield words.notListed(all.flatMap(({ flat }) => valuesOf(flat)!), value, path);
    } else if (!near.length) {
      yield words.wrongType(all.flatMap(({ flat }) => typesOf(flat)), value, path);
    } else if (!isObject(value) || near.length === 1) {
      yield* this.faults(near[0]!.schema, value, path);
    } else {
      const tagged = this.#byTag(near, value, path);
      yield* Array.isArray(tagged) ? this.#byKeys(tagged, near, value, path) : [tagged];
    }
  }

  /** The variants that the value's tag allows, or what is wrong with that tag. */
  #byTag(near: Variant[], value: JsonObject, path: Path): Variant[] | Fault {
    for (const key of Object.keys(near[0]!.flat["properties"] ?? {})) {
      const allowed = near.map(({ flat }) => this.#tag(flat, key));
      if (!allowed.every((each) => each !== undefined) || allowed.every((each) => sameJson(each, allowed[0]!))) continue;
      if (Object.hasOwn(value, key)) {
        const chosen = near.filter((_, index) => allowed[index]!.some((each) => sameJson(each, value[key]!)));
        return chosen.length ? chosen : words.notListed(allowed.flat(), value[key]!, [...path, key]);
      }
      if (near.every(({ flat }) => flat["required"]?.includes(key))) {
        return fault([...path, key], "is required", `give ${words.oneOf(allowed.flat())}`);
      }
    }
    return near;
  }

  /** The faults of the variant, among `near`, whose keys are most like the value's. */
  *#byKeys(near: Variant[], every: Variant[], value: JsonObject, path: Path): Generator<Fault> {
    const keys = Object.keys(value);
    const field = ({ flat }: Variant, key: string) => getKey<Schema>(flat["properties"], key);
    const missing = near.map(({ flat }) => (flat["required"] ?? []).filter((key: string) => !keys.includes(key)));
    const whole = near.filter((_, index) => !missing[index].length);
    if (near.length > 1 && !whole.length) return yield fault(path, `needs ${missing.map(words.listedKeys).join(" or ")}`);
    const ranked = (whole.length ? whole : near).map((variant) => ({
      variant,
      unknown: keys.filter((key) => field(variant, key) === undefined).length,
      refused: keys.filter((key) => !this.#validator.accepts(value[key]!, field(variant, key) ?? true)).length,
    }));
    const { variant } = ranked.sort((a, b) => a.unknown - b.unknown || a.refused - b.refused)[0]!;
    for (const each of this.faults(variant.schema, value, path)) {
      const misplaced = each.path.length === path.length + 1 && each.message === words.UNKNOWN_KEY;
      const homes = misplaced ? every.filter((other) => field(other, String(each.path.at(-1))) !== undefined) : [];
      if (!homes.length) {
        yield each;
        continue;
      }
      // The tool has this key, but not together with the value's tag or other keys.
      const own = keys.filter((key) => field(variant, key) !== undefined);
      const tag = own.find(
        (key) => this.#tag(variant.flat, key) && homes.every(({ flat }) => this.#tag(flat, key)?.includes(value[key]!) === false),
      );
      const rivals = own.filter((key) => homes.some((home) => field(home, key) === undefined));
      const message = tag
        ? `is not allowed when ${shortJson(tag)} is ${shortJson(value[tag])}`
        : `cannot be given together with ${rivals.length ? words.listedKeys(rivals) : "the other keys"}`;
      yield fault(each.path, message, LEAVE_OUT);
    }
  }

  /** A node's keywords together with those behind its reference. */
  #flattened(node: Schema): Keywords {
    if (typeof node === "boolean") return node ? {} : { type: [] };
    return "$ref" in node ? { ...this.#flattened(this.#validator.target(node)), ...node } : node;
  }

  #tag(flat: Keywords, key: string): Json[] | undefined {
    return valuesOf(this.#flattened(getKey<Schema>(flat["properties"], key) ?? true));
  }
}

const typesOf = (node: Keywords): string[] => [node["type"]].flat();
const valuesOf = (node: Keywords): Json[] | undefined => node["enum"] ?? ("const" in node ? [node["const"]] : undefined);
