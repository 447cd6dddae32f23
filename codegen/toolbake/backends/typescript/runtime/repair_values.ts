/**
 * Finds the one reading of an invalid value that fits its type, by following a RepairPlan.
 *
 * The plan knows types, keys and enums, but no bounds. So every valid value fits as it is and is
 * never changed, and what comes out must be validated again.
 */

import { MAX_FAULTS, unlessInvalid, type Repair } from "./faults.ts";
import { getKey, isObject, jsonType, sameJson, type Json, type JsonObject, type Path } from "./json.ts";
import type { ArrayNode, EnumNode, Node, ObjectNode, RepairPlan } from "./records.ts";
import type { RepairingDecoder } from "./repair_decode.ts";
import { readRepairing } from "./repair_text.ts";

const MOST_LAYERS = 8;

/**
 * One that does not fit still holds its repairs, so that the real fault can be told. `faults` counts
 * its parts that do not fit. Past those that a model is told of, the rest is left as it was written.
 */
type Reading = { value: Json; repairs: Repair[]; verdict: "fits" | "ambiguous" | "misfit"; faults: number };

/** Trying them all would take too long, so the call is refused. */
export class TooManyReadings extends Error {}

/** For one call. `lists` are the host's values, and `decoder` the one that read the call. */
export class ValueRepairer {
  readonly #plan: RepairPlan;
  readonly #lists: JsonObject;
  readonly #decoder: RepairingDecoder;
  #stepsLeft: number;
  // Without these, a recursive union would take exponential time.
  readonly #readings = new Map<Node, Map<string, [Json, Reading]>>();
  readonly #parsed = new Map<string, Reading | undefined>();

  constructor(plan: RepairPlan, lists: JsonObject, decoder: RepairingDecoder, steps: number) {
    [this.#plan, this.#lists, this.#decoder, this.#stepsLeft] = [plan, lists, decoder, steps];
  }

  read(given: Node, value: Json, at: Path, mayWrap = true): Reading {
    if (--this.#stepsLeft < 0) throw new TooManyReadings();
    const node = this.#resolved(given);
    if (typeof node === "string") {
      if (node === "any" || hasType(value, node)) return fits(value);
      const parsed = this.#fromText(value, at);
      return parsed && hasType(parsed.value, node) ? parsed : misfit(value);
    }
    const known = this.#readings.get(node) ?? new Map<string, [Json, Reading]>();
    const key = JSON.stringify([at, mayWrap]);
    this.#readings.set(node, known);
    if (known.get(key)?.[0] !== value) {
      const reading =
        node.op === "union" ? this.#asUnion(node.variants, value, at, mayWrap)
        : node.op === "array" ? this.#asArray(node, value, at, mayWrap)
        : node.op === "object" ? this.#asObject(node, value, at)
        : this.#asEnum(node, value, at);
      known.set(key, [value, reading]);
    }
    return known.get(key)![1];
  }

  #resolved(node: Node) {
    while (typeof node !== "string" && node.op === "ref") node = this.#plan.defs![node.name]!;
    return node;
  }

  #asEnum(node: EnumNode, value: Json, at: Path): Reading {
    const members = node.values ?? (this.#lists[node.name!] as Json[]);
    const isMember = (candidate: Json) => members.some((member) => sameJson(candidate, member));
    if (isMember(value)) return fits(value);
    if (typeof value !== "string") return misfit(value);
    const repair: Repair = { path: at, kind: "case", message: "matched an allowed value in another letter case" };
    const alike = members.filter((each) => typeof each === "string" && each.toLowerCase() === value.toLowerCase());
    const parsed = this.#fromText(value, at);
    return only([...alike.map((each) => fits(each, [repair])), ...(parsed && isMember(parsed.value) ? [parsed] : [])], value);
  }

  #asArray(node: ArrayNode, value: Json, at: Path, mayWrap: boolean): Reading {
    const wrapped: Repair[] = [{ path: at, kind: "list", message: "put one item in a list" }];
    if (Array.isArray(value)) {
      const items = this.#asItems(node, value, at, true);
      if (!mayWrap || fitsAsItIs(items)) return items;
      // For a list of lists, [1, 2] may be [[1], [2]] or [[1, 2]].
      const whole = this.#asItems(node, [value], at, false);
      if (whole.verdict === "misfit" || (node.prefix?.[0] ?? node.item) === "any") return items;
      return this.#decoder.place([...at, 0]).undecoded ? misfit(value) : only([items, after(wrapped, whole)], value);
    }
    const parsed = this.#fromText(value, at);
    if (Array.isArray(parsed?.value)) return after(parsed.repairs, this.read(node, parsed.value, at, mayWrap));
    const listed = mayWrap && isOneItem(value) && unlessInvalid(() => this.#decoder.decodeReading([value], at, false));
    const reading = Array.isArray(listed) && this.#asItems(node, listed, at, false);
    return reading && reading.verdict !== "misfit" ? after(wrapped, reading) : misfit(value);
  }

  #asItems(node: ArrayNode, value: Json[], at: Path, mayWrap: boolean): Reading {
    let faults = 0;
    const items = value.map((item, i) => {
      const part = faults < MAX_FAULTS ? this.read(node.prefix?.[i] ?? node.item, item, [...at, i], mayWrap) : misfit(item);
      faults += part.faults;
      return part;
    });
    return joined(items.map((item) => item.value), items);
  }

  #asObject(node: ObjectNode, value: Json, at: Path): Reading {
    if (!isObject(value)) {
      const parsed = this.#fromText(value, at);
      return parsed && isObject(parsed.value) ? after(parsed.repairs, this.read(node, parsed.value, at)) : misfit(value);
    }
    const { required = [], null_by_default = [] } = node;
    const members: [string, Json][] = [];
    const parts = required.filter((key) => !Object.hasOwn(value, key)).map(() => misfit(null));
    let faults = 0;
    for (const key of Object.keys(value)) {
      const [member, field, place] = [value[key]!, getKey(node.fields, key), [...at, key]];
      if (faults >= MAX_FAULTS) {
        members.push([key, member]);
        continue;
      }
      const part = this.read(field ?? node.rest ?? "any", member, place);
      const unwanted = field && !required.includes(key) && part.verdict === "misfit" && isEmpty(member);
      // Where null differs from leaving out, "" may mean either.
      if (unwanted && (this.read(field, null, place).verdict !== "fits" || null_by_default.includes(key))) {
        parts.push(fits(null, [leftOut(member, place)]));
      } else {
        members.push([key, part.value]);
        parts.push(part);
        faults += part.faults;
      }
    }
    return joined(Object.fromEntries(members), parts);
  }

  #asUnion(variants: Node[], value: Json, at: Path, mayWrap: boolean): Reading {
    const readings: Reading[] = [];
    for (const variant of variants) {
      const reading = this.read(variant, value, at, mayWrap);
      if (fitsAsItIs(reading)) return reading;
      readings.push(reading);
    }
    // An integer in quotes may mean that integer, even if it is too large to be read here.
    const isNumeric = (each: Node) => ["integer", "number"].includes(this.#resolved(each) as string);
    if (typeof value === "string" && /^-?[1-9]\d*$/.test(value) && !this.#fromText(value, at) && variants.some(isNumeric)) {
      return misfit(value);
    }
    const source = this.#fromText(value, at) ?? fits(value);
    const others = isObject(source.value) ? this.#withoutOtherVariants(variants, source.value, at) : [];
    return only([...readings, ...others.map((reading) => after(source.repairs, reading))], value);
  }

  /** For "by id or by email", `{"id": 1, "email": ""}` is `{"id": 1}`. */
  #withoutOtherVariants(variants: Node[], value: JsonObject, at: Path): Reading[] {
    const objects = variants.map((each) => this.#resolved(each)).filter((each) => typeof each !== "string" && each.op === "object");
    const unused = Object.keys(value).filter((key) => {
      const fields = isEmpty(value[key]!) ? objects.flatMap((node) => getKey(node.fields, key) ?? []) : [];
      return fields.length && fields.every((field) => this.read(field, value[key]!, [...at, key]).verdict === "misfit");
    });
    return objects.flatMap((node) => {
      const foreign = unused.filter((key) => !getKey(node.fields, key));
      if (!foreign.length || node.rest !== "nothing") return [];
      const kept = Object.fromEntries(Object.entries(value).filter(([key]) => !foreign.includes(key)));
      return after(foreign.map((key) => leftOut(value[key]!, [...at, key])), this.#asObject(node, kept, at));
    });
  }

  /** The number, boolean, list or object that a string spells, through any layers of quotes. */
  #fromText(text: Json, at: Path): Reading | undefined {
    if (typeof text !== "string") return undefined;
    const key = JSON.stringify(at) + text;
    if (!this.#parsed.has(key)) this.#parsed.set(key, unlessInvalid(() => this.#parse(text, at)));
    return this.#parsed.get(key);
  }

  #parse(text: string, at: Path): Reading | undefined {
    const repairs: Repair[] = [];
    for (let layer = 0; layer < MOST_LAYERS; layer++) {
      const [value, ofText] = readRepairing(/^\s*(true|false)\s*$/i.test(text) ? text.toLowerCase() : text, at);
      repairs.push(...ofText);
      if (value === null) break;
      if (typeof value !== "string") {
        repairs.push({ path: at, kind: "parsed", message: `read the text as a JSON ${jsonType(value)}` });
        return fits(this.#decoder.decodeReading(value, at, true), repairs);
      }
      text = value;
    }
    return undefined;
  }
}

function hasType(value: Json, name: string): boolean {
  if (name === "non-empty string") return typeof value === "string" && value !== "";
  return name === "integer" ? Number.isInteger(value) : name === jsonType(value);
}

/** False for what may be no item, or several: "", "null", '["a", "b' and "red, blue". */
function isOneItem(value: Json): boolean {
  if (typeof value !== "string") return value !== null && !sameJson(value, {});
  const text = value.trim();
  if (/^(|null|none|undefined|\{\})$|^(\[|"|```)/i.test(text)) return false;
  const pieces = text.split(/[,;\n，、]/); // pieces of over three words are prose
  return text[0] === "{" || pieces.length < 2 || pieces.some((piece) => piece.trim().split(/\s+/).length > 3);
}

const isEmpty = (value: Json) => value === null || value === "";
const fits = (value: Json, repairs: Repair[] = []): Reading => ({ value, repairs, verdict: "fits", faults: 0 });
const misfit = (value: Json): Reading => ({ value, repairs: [], verdict: "misfit", faults: 1 });
const fitsAsItIs = (reading: Reading) => reading.verdict === "fits" && !reading.repairs.length;
const after = (repairs: Repair[], reading: Reading): Reading => ({ ...reading, repairs: [...repairs, ...reading.repairs] });

function leftOut(value: Json, path: Path): Repair {
  return { path, kind: "absent", message: `left out ${JSON.stringify(value)}, which the field does not allow` };
}

function joined(value: Json, parts: Reading[]): Reading {
  const verdict = (["misfit", "ambiguous"] as const).find((worst) => parts.some((part) => part.verdict === worst));
  const faults = parts.reduce((sum, part) => sum + part.faults, 0);
  return { value, repairs: parts.flatMap((part) => part.repairs), verdict: verdict ?? "fits", faults };
}

/** The one reading that fits. Readings that come to the same value count as one. */
function only(readings: Reading[], value: Json): Reading {
  const possible = readings.filter((reading) => reading.verdict !== "misfit");
  const begun = readings.filter((reading) => reading.repairs.length);
  if (!possible.length) return begun.length === 1 ? begun[0]! : misfit(value);
  const agree = possible.every((reading) => reading.verdict === "fits" && sameJson(reading.value, possible[0]!.value));
  return agree ? possible[0]! : { value, repairs: [], verdict: "ambiguous", faults: 1 };
}
