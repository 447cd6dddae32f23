/**
 * The exact check of a value against JSON Schema 2020-12. It gives a verdict alone; faults.ts says why.
 *
 * Each keyword becomes a closure on first use, so it needs no `eval`. A check stops at the first
 * fault, so an invalid value never costs more than a valid one.
 */

import { FORMATS } from "./formats.ts";
import { canonicalJson, getKey, hasType, isObject, sameJson, type Json, type JsonKey, type JsonObject } from "./json.ts";
import type { Keywords, Patterns, Schema } from "./records.ts";

/** The keys or positions of a value that a schema has looked at. Only `unevaluated*` asks for them. */
type Evaluated = Set<JsonKey>;
type Check<T = Json> = (value: T, evaluated?: Evaluated) => boolean;

/** For a schema whose references are all `#/$defs/NAME`. */
export class Validator {
  readonly schema: Schema;
  readonly definitions: { [name: string]: Schema };
  readonly #patterns: Patterns;
  readonly #checks = new WeakMap<Keywords, Check>();
  readonly #regexes = new Map<string, RegExp>();
  #refused: Map<Json, Schema[]> | undefined;

  /** `definitions` are given for a schema that shares its `$defs` with others. */
  constructor(schema: Schema, patterns: Patterns, definitions = (schema as Keywords)["$defs"]) {
    this.schema = schema;
    this.definitions = definitions;
    this.#patterns = patterns;
  }

  /** `node` is the whole schema, or one that stands in it. */
  accepts(value: Json, node: Schema = this.schema): boolean {
    return this.#check(node)(value);
  }

  /** Whether the value meets one keyword of a node. */
  meets(value: Json, node: Keywords, keyword: string): boolean {
    return this.#keyword(node, keyword)?.(value) ?? true;
  }

  /** What a node's `$ref` names. */
  target(node: Keywords): Schema {
    return this.definitions[node["$ref"].slice("#/$defs/".length)]!;
  }

  /** `pattern` is as the spec wrote it. */
  regex(pattern: string): RegExp {
    if (!this.#regexes.has(pattern)) this.#regexes.set(pattern, new RegExp(getKey(this.#patterns, pattern) ?? pattern, "u"));
    return this.#regexes.get(pattern)!;
  }

  /** The keys or positions of `value` that `unevaluatedProperties` or `unevaluatedItems` refuses. */
  unevaluated(value: Json, node: Keywords): JsonKey[] {
    const evaluated: Evaluated = new Set();
    this.#siblings(node)(value, evaluated);
    const rest = node[unevaluatedKeyword(value)] ?? true;
    return keysOf(value).filter((key) => !evaluated.has(key) && !this.accepts((value as any)[key], rest));
  }

  /** For work that asks about each level of one unchanging value: no definition refuses a part twice. */
  remembering<T>(work: () => T): T {
    this.#refused = new Map();
    try {
      return work();
    } finally {
      this.#refused = undefined;
    }
  }

  #check(node: Schema): Check {
    if (typeof node === "boolean") return node ? always : never;
    if (!this.#checks.has(node)) this.#checks.set(node, this.#compiled(node));
    return this.#checks.get(node)!;
  }

  #compiled(node: Keywords): Check {
    const others = this.#siblings(node);
    if (!("unevaluatedProperties" in node || "unevaluatedItems" in node)) return others;
    return (value, evaluated) => {
      const rest = node[unevaluatedKeyword(value)];
      if (rest === undefined) return others(value, evaluated);
      const own: Evaluated = new Set();
      for (const key of keysOf(value)) evaluated?.add(key);
      return others(value, own) && keysOf(value).every((key) => own.has(key) || this.accepts((value as any)[key], rest));
    };
  }

  /** The check of every keyword but `unevaluated*`. */
  #siblings(node: Keywords): Check {
    const checks = Object.keys(node).flatMap((keyword) => this.#keyword(node, keyword) ?? []);
    const has = (...keywords: string[]) => keywords.some((keyword) => keyword in node);
    if (has("properties", "patternProperties", "additionalProperties")) checks.push(forObjects(this.#members(node)));
    if (has("prefixItems", "items")) checks.push(forArrays(this.#items(node)));
    return all(checks);
  }

  #keyword(node: Keywords, keyword: string): Check | undefined {
    const given = node[keyword];
    const each = (): Check[] => given.map((schema: Schema) => this.#check(schema));
    switch (keyword) {
      case "$ref":
        return this.#reference(this.target(node));
      case "type":
        if (typeof given === "string") return (value) => hasType(value, given);
        return (value) => given.some((type: string) => hasType(value, type));
      case "const":
        return (value) => sameJson(value, given);
      case "enum": {
        const members = new Set<Json>(given);
        const containers = [...members].filter((member) => typeof member === "object");
        return (value) => members.has(value) || containers.some((member) => sameJson(value, member));
      }
      case "allOf":
        return all(each());
      case "anyOf":
      case "oneOf": {
        const variants = each();
        return (value, evaluated) => {
          let met = 0;
          for (const variant of variants) {
            if (attempt(variant, value, evaluated)) met++;
            if (met && keyword === "anyOf" && !evaluated) break;
          }
          return keyword === "anyOf" ? met > 0 : met === 1;
        };
      }
      case "not":
        return (value) => !this.accepts(value, given);
      case "if": {
        const [condition, then, otherwise] = [given, node["then"], node["else"]].map((part) => this.#check(part ?? true));
        return (value, evaluated) => (attempt(condition!, value, evaluated) ? then! : otherwise!)(value, evaluated);
      }
      case "required":
        return requires(given);
      case "dependentRequired":
      case "dependentSchemas": {
        const byKey = Object.entries<any>(given).map(([key, due]) => [key, Array.isArray(due) ? requires(due) : this.#check(due)] as const);
        return forObjects((value, evaluated) => byKey.every(([key, due]) => !Object.hasOwn(value, key) || due(value, evaluated)));
      }
      case "propertyNames":
        return forObjects((value) => Object.keys(value).every((key) => this.accepts(key, given)));
      case "minProperties":
        return forObjects((value) => Object.keys(value).length >= given);
      case "maxProperties":
        return forObjects((value) => Object.keys(value).length <= given);
      case "contains": {
        const [check, { minContains = 1, maxContains = Infinity }] = [this.#check(given), node];
        return forArrays((value, evaluated) => {
          const met = value.filter((item, index) => check(item) && (evaluated?.add(index) ?? true)).length;
          return met >= minContains && met <= maxContains;
        });
      }
      case "uniqueItems":
        return forArrays((value) => !given || areDistinct(value));
      case "minItems":
        return forArrays((value) => value.length >= given);
      case "maxItems":
        return forArrays((value) => value.length <= given);
      case "minimum":
        return (value) => typeof value !== "number" || value >= given;
      case "maximum":
        return (value) => typeof value !== "number" || value <= given;
      case "exclusiveMinimum":
        return (value) => typeof value !== "number" || value > given;
      case "exclusiveMaximum":
        return (value) => typeof value !== "number" || value < given;
      case "multipleOf":
        return (value) => typeof value !== "number" || isMultiple(value, given);
      // A character is one or two units of `length`, so most texts need not be counted.
      case "minLength":
        return (value) => typeof value !== "string" || value.length >= 2 * given || [...value].length >= given;
      case "maxLength":
        return (value) => typeof value !== "string" || value.length <= given || (value.length <= 2 * given && [...value].length <= given);
      case "pattern":
        return (value) => typeof value !== "string" || this.regex(given).test(value);
      case "format": {
        const isValid = FORMATS.get(given);
        return isValid && ((value) => typeof value !== "string" || isValid(value));
      }
    }
    return undefined;
  }

  /** A definition may contain itself, so it is compiled when a value first reaches it. */
  #reference(target: Schema): Check {
    let check: Check | undefined;
    return (value, evaluated) => {
      if (this.#refused?.get(value)?.includes(target)) return false;
      if ((check ??= this.#check(target))(value, evaluated)) return true;
      this.#refused?.set(value, [...(this.#refused.get(value) ?? []), target]);
      return false;
    };
  }

  #members({ properties = {}, patternProperties = {}, additionalProperties }: Keywords): Check<JsonObject> {
    const fields = new Map(Object.entries<Schema>(properties).map(([key, schema]) => [key, this.#check(schema)]));
    const patterns = Object.entries<Schema>(patternProperties).map(([key, schema]) => [this.regex(key), this.#check(schema)] as const);
    const rest = additionalProperties === undefined ? undefined : this.#check(additionalProperties);
    return (value, evaluated) =>
      Object.keys(value).every((key) => {
        let check = fields.get(key);
        for (const [regex, matched] of patterns) if (regex.test(key)) check = check ? all([check, matched]) : matched;
        check ??= rest;
        if (check) evaluated?.add(key);
        return !check || check(value[key]!);
      });
  }

  #items({ prefixItems = [], items }: Keywords): Check<Json[]> {
    const prefix: Check[] = prefixItems.map((schema: Schema) => this.#check(schema));
    const rest = items === undefined ? undefined : this.#check(items);
    return (value, evaluated) =>
      value.every((item, index) => {
        const check = index < prefix.length ? prefix[index] : rest;
        if (check) evaluated?.add(index);
        return !check || check(item);
      });
  }
}

const [always, never] = [() => true, () => false];
const forObjects = (check: Check<JsonObject>): Check => (value, evaluated) => !isObject(value) || check(value, evaluated);
const forArrays = (check: Check<Json[]>): Check => (value, evaluated) => !Array.isArray(value) || check(value, evaluated);
const requires = (keys: string[]) => forObjects((value) => keys.every((key) => Object.hasOwn(value, key)));
export const unevaluatedKeyword = (value: Json) => (isObject(value) ? "unevaluatedProperties" : "unevaluatedItems");
const keysOf = (value: Json): JsonKey[] => (Array.isArray(value) ? [...value.keys()] : isObject(value) ? Object.keys(value) : []);

function all(checks: Check[]): Check {
  if (checks.length === 1) return checks[0]!;
  return (value, evaluated) => {
    for (const check of checks) if (!check(value, evaluated)) return false;
    return true;
  };
}

/** A check that may fail without failing the whole. What it looked at counts only if it passes. */
function attempt(check: Check, value: Json, evaluated: Evaluated | undefined): boolean {
  const own: Evaluated | undefined = evaluated && new Set();
  if (!check(value, own)) return false;
  own?.forEach((key) => evaluated!.add(key));
  return true;
}

function areDistinct(items: Json[]): boolean {
  const scalars = new Set(items.filter((item) => typeof item !== "object"));
  const texts = new Set(items.filter((item) => typeof item === "object").map(canonicalJson));
  return scalars.size + texts.size === items.length;
}

/** By the decimal digits, in which 0.3 is a multiple of 0.1. */
function isMultiple(value: number, divisor: number): boolean {
  const decimal = (number: number) => {
    const [digits, exponent] = number.toExponential().split("e") as [string, string];
    return [BigInt(digits.replace(".", "")), Number(exponent) - (digits.split(".")[1]?.length ?? 0)] as const;
  };
  const [[a, aExponent], [b, bExponent]] = [decimal(value), decimal(divisor)];
  const scale = 10n ** BigInt(Math.abs(aExponent - bExponent));
  return (aExponent > bExponent ? (a * scale) % b : a % (b * scale)) === 0n;
}
