/**
 * Why a schema refuses a value: each fault at its field, in words that a model can act on.
 *
 * The validator gives every verdict; this finds the part of the value that is at fault. The words
 * and the advice are those of Python's runtime.
 */

import { fault, type Fault } from "./errors.ts";
import { SINK_FORMATS } from "./formats.ts";
import { getKey, isObject, jsonType, sameJson, shortJson, type Json, type JsonObject, type JsonPath } from "./json.ts";
import type { Keywords, Schema } from "./records.ts";
import { unevaluatedKeyword, type Validator } from "./validator.ts";

/** A model is told of so many faults, and the search for them ends there. */
export const MAX_FAULTS = 20;

/** This advice is reworded for a target on which every key must be written. */
export const LEAVE_OUT = "leave it out";
export const UNKNOWN_KEY = "is not a known key";
const MOST_LISTED = 20;
const UNQUOTE = "send it without quotes";
const ADD_OFFSET = 'add the offset from UTC at the end, such as "Z" or "+02:00"';
const NOT_CONSTRAINTS = "type errorMessage title description default examples deprecated $defs".split(" ");

/** `#` stands for the limit, and `(s)` for a plural. */
const LIMITS: { [keyword: string]: string } = {
  minimum: "be at least #",
  maximum: "be at most #",
  exclusiveMinimum: "be greater than #",
  exclusiveMaximum: "be less than #",
  multipleOf: "be a multiple of #",
  minLength: "have at least # character(s)",
  maxLength: "have at most # character(s)",
  minItems: "have at least # item(s)",
  maxItems: "have at most # item(s)",
  minProperties: "have at least # key(s)",
  maxProperties: "have at most # key(s)",
  uniqueItems: "have no item repeated",
  pattern: "be text that matches the regex #",
  format: "be in # format",
};
const FORMAT_EXAMPLES: { [format: string]: string } = {
  date: "2027-01-31",
  time: "09:30:00Z",
  "date-time": "2027-01-31T09:30:00Z",
  duration: "P1DT2H",
  email: "name@example.com",
  uri: "https://example.com/a%20b",
  uuid: "123e4567-e89b-12d3-a456-426614174000",
};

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

  *faults(node: Schema, value: Json, path: JsonPath): Generator<Fault> {
    if (node === false) yield fault(path, "is not allowed", LEAVE_OUT);
    if (typeof node === "boolean" || this.#validator.accepts(value, node)) return;
    let explained = false;
    for (const [keyword, each] of this.#byKeyword(node, value, path)) {
      explained = true;
      yield withErrorMessage(node, keyword, each, path);
    }
    if (explained) return;
    // Only keywords that depend on the others are left.
    const keyword = unevaluatedKeyword(value);
    const keys = this.#validator.unevaluated(value, node);
    for (const at of keys.length ? keys.slice(0, MAX_FAULTS).map((key) => [...path, key]) : [path]) {
      const each = fault(at, "is not allowed beside the other keys and values", LEAVE_OUT);
      yield withErrorMessage(node, keyword, each, path);
    }
  }

  *#byKeyword(node: Keywords, value: Json, path: JsonPath): Generator<[string, Fault]> {
    if ("type" in node && !this.#validator.meets(value, node, "type")) {
      return yield ["type", wrongType(typesOf(node), value, path)];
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

  *#ofKeyword(node: Keywords, keyword: string, value: Json, path: JsonPath): Generator<Fault> {
    const given = node[keyword];
    const fails = () => !this.#validator.meets(value, node, keyword);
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
    } else if (Object.hasOwn(LIMITS, keyword) && fails()) {
      yield beyondLimit(keyword, given, value, path);
    } else if (keyword === "not" && fails()) {
      const keys = Object.keys(given).join() === "required" ? given.required : [];
      yield fault(path, keys.length ? `must not have ${listedKeys(keys)}` : `must not match ${shortJson(given, 200)}`);
    } else if ((keyword === "enum" || keyword === "const") && fails()) {
      yield notListed(keyword === "enum" ? given : [given], value, path);
    } else if ((keyword === "anyOf" || keyword === "oneOf") && fails()) {
      yield* this.#ofUnion(given, value, path);
    }
  }

  *#ofObject(node: Keywords, value: JsonObject, path: JsonPath): Generator<[string, Fault]> {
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
        const advice = didYouMean(key, Object.keys(properties).filter(lacks)) || LEAVE_OUT;
        yield ["additionalProperties", fault(at, UNKNOWN_KEY, advice)];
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

  *#ofUnion(schemas: Schema[], value: Json, path: JsonPath): Generator<Fault> {
    const all = schemas.map((schema) => ({ schema, flat: this.#flattened(schema) }));
    const met = all.filter(({ schema }) => this.#validator.accepts(value, schema));
    const near = all.filter(
      ({ flat }) => !("type" in flat) || typesOf(flat).some((type) => type.replace("integer", "number") === jsonType(value)),
    );
    if (met.length) {
      yield severalMatch(met.map(({ flat }) => flat["required"] ?? []), path);
    } else if (all.every(({ flat }) => valuesOf(flat))) {
      yield notListed(all.flatMap(({ flat }) => valuesOf(flat)!), value, path);
    } else if (!near.length) {
      yield wrongType(all.flatMap(({ flat }) => typesOf(flat)), value, path);
    } else if (!isObject(value) || near.length === 1) {
      yield* this.faults(near[0]!.schema, value, path);
    } else {
      const tagged = this.#byTag(near, value, path);
      yield* Array.isArray(tagged) ? this.#byKeys(tagged, near, value, path) : [tagged];
    }
  }

  /** The variants that the value's tag allows, or what is wrong with that tag. */
  #byTag(near: Variant[], value: JsonObject, path: JsonPath): Variant[] | Fault {
    for (const key of Object.keys(near[0]!.flat["properties"] ?? {})) {
      const allowed = near.map(({ flat }) => this.#tag(flat, key));
      if (!allowed.every((each) => each !== undefined) || allowed.every((each) => sameJson(each, allowed[0]!))) continue;
      if (Object.hasOwn(value, key)) {
        const chosen = near.filter((_, index) => allowed[index]!.some((each) => sameJson(each, value[key]!)));
        return chosen.length ? chosen : notListed(allowed.flat(), value[key]!, [...path, key]);
      }
      if (near.every(({ flat }) => flat["required"]?.includes(key))) {
        return fault([...path, key], "is required", `give ${oneOf(allowed.flat())}`);
      }
    }
    return near;
  }

  /** The faults of the variant, among `near`, whose keys are most like the value's. */
  *#byKeys(near: Variant[], every: Variant[], value: JsonObject, path: JsonPath): Generator<Fault> {
    const keys = Object.keys(value);
    const field = ({ flat }: Variant, key: string) => getKey<Schema>(flat["properties"], key);
    const missing = near.map(({ flat }) => (flat["required"] ?? []).filter((key: string) => !keys.includes(key)));
    const whole = near.filter((_, index) => !missing[index].length);
    if (near.length > 1 && !whole.length) return yield fault(path, `needs ${missing.map(listedKeys).join(" or ")}`);
    const ranked = (whole.length ? whole : near).map((variant) => ({
      variant,
      unknown: keys.filter((key) => field(variant, key) === undefined).length,
      refused: keys.filter((key) => !this.#validator.accepts(value[key]!, field(variant, key) ?? true)).length,
    }));
    const { variant } = ranked.sort((a, b) => a.unknown - b.unknown || a.refused - b.refused)[0]!;
    for (const each of this.faults(variant.schema, value, path)) {
      const misplaced = each.path.length === path.length + 1 && each.message === UNKNOWN_KEY;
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
        : `cannot be given together with ${rivals.length ? listedKeys(rivals) : "the other keys"}`;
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

function wrongType(wanted: string[], value: Json, path: JsonPath): Fault {
  const spelled = { number: /^-?\d[\d.eE+-]*$/, array: /^\[/, object: /^\{/, boolean: /^(true|false)$/ };
  const quoted =
    typeof value === "string" && wanted.some((type) => getKey(spelled, type.replace("integer", "number"))?.test(value));
  const advice = quoted ? UNQUOTE : wanted.includes("array") && value !== null ? "send a list, also for one item" : "";
  return fault(path, `must be ${[...new Set(wanted)].join(" or ") || "absent"}, not ${shortJson(value)}`, advice);
}

export function isTypeFault({ message }: Fault): boolean {
  return /^must be (?:(?:string|integer|number|boolean|array|object|null)(?: or )?)+, not /.test(message);
}

function beyondLimit(keyword: string, limit: any, value: Json, path: JsonPath): Fault {
  const words = LIMITS[keyword]!.replace("(s)", limit === 1 ? "" : "s").replace("#", () => limit);
  if (keyword !== "format") return fault(path, `must ${words}`);
  if (SINK_FORMATS.has(limit)) return fault(path, `must be ${SINK_FORMATS.get(limit)![1]}`);
  const local = /^(\d{4}-\d\d-\d\d[Tt])?\d\d:\d\d:\d\d(\.\d+)?$/.exec(value as string);
  if (local && limit === (local[1] ? "date-time" : "time")) return fault(path, `must ${words}`, ADD_OFFSET);
  const example = FORMAT_EXAMPLES[limit];
  const offset = limit.endsWith("time") ? ", with an offset from UTC" : "";
  return fault(path, `must ${words}`, example && `write it like "${example}"${offset}`);
}

function oneOf(values: Json[]): string {
  return `${values.length === 1 ? "exactly" : "one of"} ${values.map((value) => JSON.stringify(value)).join(", ")}`;
}

function notListed(values: Json[], value: Json, path: JsonPath): Fault {
  if (!values.length) return fault(path, "has no allowed value at present", LEAVE_OUT);
  const more = values.length > MOST_LISTED ? ` (${values.length - MOST_LISTED} more)` : "";
  const quoted = values.some((each) => typeof each !== "string" && value === shortJson(each));
  const message = `must be ${oneOf(values.slice(0, MOST_LISTED))}${more}, not ${shortJson(value)}`;
  return fault(path, message, quoted ? UNQUOTE : didYouMean(value, values));
}

function severalMatch(required: string[][], path: JsonPath): Fault {
  const own = required.map((keys) => keys.filter((key) => !required.every((other) => other.includes(key))).sort());
  const distinct = own.every((keys) => keys.length);
  const advice = distinct ? `give only one of ${own.map(listedKeys).join(", ")}` : "make it match exactly one";
  return fault(path, "matches several alternatives", advice);
}

/** `"a"`, or `("a" and "b")`. */
function listedKeys(keys: string[]): string {
  const text = keys.map((key) => shortJson(key)).join(" and ");
  return keys.length === 1 ? text : `(${text})`;
}

/** Names the known text that shares most pairs of letters with `word`, if it shares half. */
function didYouMean(word: Json, known: Json[]): string {
  if (typeof word !== "string" || word.length > 100) return "";
  const pairsOf = (text: string) => new Set([...` ${text.toLowerCase()}`].map((c, i, all) => c + (all[i + 1] ?? " ")));
  const own = pairsOf(word);
  let [best, bestScore] = ["", 0.5];
  for (const text of known.filter((each) => typeof each === "string")) {
    const theirs = pairsOf(text);
    const score = (2 * [...own].filter((pair) => theirs.has(pair)).length) / (own.size + theirs.size);
    if (score > bestScore) [best, bestScore] = [`did you mean ${shortJson(text)}?`, score];
  }
  return best;
}

/** The fault in the words of the spec's `errorMessage`, if those are about this fault. */
function withErrorMessage(schema: Keywords, keyword: string, plain: Fault, path: JsonPath): Fault {
  let own = schema["errorMessage"];
  if (isObject(own)) {
    own = own[keyword];
    if (isObject(own)) own = getKey(own, String(plain.path.at(-1))); // `required`, by property
  } else if (plain.path.length !== path.length && ["properties", "items", "$ref", "allOf"].includes(keyword)) {
    return plain; // a member's fault, which has words of its own
  } else if (isTypeFault(plain) && Object.keys(schema).some((word) => !NOT_CONSTRAINTS.includes(word))) {
    return plain; // "Give 1 to 5" does not say what is wrong with "3"
  }
  return own ? fault(plain.path, own, [ADD_OFFSET, UNQUOTE].includes(plain.suggestion) ? plain.suggestion : "") : plain;
}
