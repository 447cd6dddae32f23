/** Repairs an invalid call that has one clear meaning: first its text, then its wire form, then its values. */

import { Decoder, isPair } from "./decode.ts";
import { fieldName, InvalidArguments, refusal, unlessInvalid } from "./errors.ts";
import { MAX_FAULTS } from "./faults.ts";
import { copy, getKey, hasJustKeys, hasType, isObject, jsonType, MAX_SIZE, readArguments, readText, sameJson } from "./json.ts";
import type { Json, JsonObject, JsonPath } from "./json.ts";
import type { ArrayNode, DecodePlan, EnumNode, ObjectNode, RepairNode, RepairPlan, Step } from "./records.ts";

/** What was mended in a call. The message holds no argument's value. */
export interface Repair {
  readonly path: JsonPath;
  readonly kind: "text" | "absent" | "list" | "parsed" | "case";
  readonly message: string;
}

// The work of reading the values is bounded: so much for each character, up to a limit.
const READS_PER_CHARACTER = 20;
const [LEAST_READS, MOST_READS] = [10_000, 1_000_000];
/** Of quotes around one value. */
const MOST_LAYERS = 8;

/** The call in the spec's form, not yet validated; undefined if nothing could be mended. */
export function repairCall(input: unknown, decodePlan: DecodePlan | undefined, plan: RepairPlan, hostValues: JsonObject) {
  const [written, ofText] = typeof input === "string" && input.trim() ? readRepairing(input, []) : [readArguments(input), []];
  const decoder = new RepairingDecoder(decodePlan ?? { root: null }, true);
  const data = decoder.decode(written);
  const reads = Math.min(LEAST_READS + READS_PER_CHARACTER * JSON.stringify(data).length, MOST_READS);
  let reading;
  try {
    reading = new ValueRepairer(plan, hostValues, decoder, reads).read(plan.root, data, []);
  } catch (error) {
    if (error instanceof TooManyReadings || error instanceof RangeError) return undefined; // or the stack is full
    throw error;
  }
  const all = [...ofText, ...decoder.repairs, ...reading.repairs];
  const leftOut = new Set(all.filter(({ kind }) => kind === "absent").map(({ path }) => JSON.stringify(path)));
  if (!all.length || decoder.emptyTexts.some((path) => !leftOut.has(JSON.stringify(path)))) return undefined;
  const repairs = [...new Map(all.map((repair) => [JSON.stringify(repair), repair])).values()];
  return { data: copy(reading.value, true), repairs, decoder };
}

/** The fields that these repairs left out of a call. */
export function droppedBy(repairs: readonly Repair[]): string[] {
  return repairs.filter(({ kind }) => kind === "absent").map(({ path }) => fieldName(path));
}

// A string, which may be cut off; a comma that opens a list; or a comma that ends one.
const TOKEN = /"[^"\\]*(?:\\[^][^"\\]*)*"?|[[{]\s*,|,(?=\s*[\]}])/g;
const ESCAPE = /\\(u[0-9A-Fa-f]{4}|[^])/gu;
const isKnown = (escape: string) => /^(["\\/bfnrt]|u....)$/.test(escape);
// Beside an unknown escape these have two readings: is `C:\data\new` broken by a newline?
const isDoubtful = (escape: string) => /^[\\/bfnrt'\r\n]$/.test(escape);

/** `{"a": 1,}` gives `{"a": 1}` and one repair. Nothing is ever completed: it throws if the text is still not JSON. */
function readRepairing(text: string, path: JsonPath): [Json, Repair[]] {
  try {
    return [readText(text), []];
  } catch (error) {
    if (!(error instanceof InvalidArguments) || text.length > MAX_SIZE) throw error;
    const done = new Set<string>();
    const fenced = /^```(?:json)?([^]*)```$/i.exec(text.trim());
    if (fenced) done.add("removed a code fence");
    const repaired = (fenced?.[1] ?? text).replace(TOKEN, (token) => repairedToken(token, done));
    if (!done.size) throw error;
    return [readText(repaired), [...done].map((message) => ({ path, kind: "text", message }))];
  }
}

function repairedToken(token: string, done: Set<string>): string {
  if (token === ",") {
    done.add("removed a trailing comma");
    return "";
  }
  if (token[0] !== '"') return token;
  const escapes = [...token.matchAll(ESCAPE)].map((match) => match[1]!);
  if (!escapes.every(isKnown)) {
    if (escapes.some(isDoubtful)) return token;
    done.add("kept the backslash of an unknown escape");
    token = token.replace(ESCAPE, (whole, escape) => (isKnown(escape) ? whole : `\\${whole}`));
  }
  if (/[\n\r\t]/.test(token)) done.add("escaped a raw line break or tab");
  return token.replace(/[\n\r\t]/g, (character) => JSON.stringify(character).slice(1, -1));
}

/** Mends the forms that only a target has: JSON text, and lists of pairs. So repair works through every re-encoding. */
class RepairingDecoder extends Decoder {
  readonly repairs: Repair[] = [];
  /** Where "" stood for JSON text. That is no value, so it can only be left out. */
  readonly emptyTexts: JsonPath[] = [];

  protected override text(text: string, at: JsonPath, wire: JsonPath): Json {
    if (!text) {
      this.emptyTexts.push(at);
      return text;
    }
    const [value, repairs] = unlessInvalid(() => readRepairing(text, at)) ?? [super.text(text, at, wire), []];
    if (this.place(at).unwrapped && hasJustKeys(value, "value")) {
      // This may be the value, or the wrapper around it.
      throw refusal(wire, 'must be an object with the key "value", not its text');
    }
    this.repairs.push(...repairs);
    return value;
  }

  protected override pairs(step: Step, pairs: Json, into: JsonObject, at: JsonPath, wire: JsonPath): JsonObject {
    pairs = this.#parsed(pairs, at, wire);
    if (Array.isArray(pairs)) {
      pairs = pairs.map((pair) => this.#parsed(pair, at, wire));
    } else if (isPair(pairs)) {
      pairs = [pairs];
      this.repairs.push({ path: at, kind: "list", message: "put one pair in a list" });
    }
    return super.pairs(step, pairs, into, at, wire);
  }

  #parsed(value: Json, at: JsonPath, wire: JsonPath): Json {
    if (typeof value !== "string" || !/^\s*[[{]/.test(value)) return value;
    this.repairs.push({ path: at, kind: "parsed", message: "read the text as pairs" });
    return this.text(value, at, wire);
  }

  /** A new reading of the value at `at`, decoded as that value should have been. */
  decodeReading(value: Json, at: JsonPath, fromText: boolean): Json {
    const { isText, unwrapped, undecoded } = this.place(at);
    if (isText) return value; // what JSON text holds is in the spec's form already
    const wire = this.wirePath(at);
    if (fromText && unwrapped && hasJustKeys(value, "value")) value = value["value"]!;
    return this.value(undecoded, value, at, wire);
  }
}

/**
 * One that does not fit still holds its repairs, so that the real fault can be told. `faults` counts
 * its parts that do not fit. Past those that a model is told of, the rest is left as it was written.
 */
type Reading = { value: Json; repairs: Repair[]; verdict: "fits" | "ambiguous" | "misfit"; faults: number };

/** Trying them all would take too long, so the call is refused. */
class TooManyReadings extends Error {}

/**
 * Finds the one reading of an invalid value that fits its type. It serves one call: `lists` are the
 * host's values, and `decoder` the one that read the call.
 *
 * The plan knows types, keys and enums, but no bounds. So every valid value fits as it is and is
 * never changed, and what comes out must be validated again.
 */
class ValueRepairer {
  readonly #plan: RepairPlan;
  readonly #lists: JsonObject;
  readonly #decoder: RepairingDecoder;
  #readsLeft: number;
  // Without these, a recursive union would take exponential time.
  readonly #readings = new Map<RepairNode, Map<string, [Json, Reading]>>();
  readonly #parsed = new Map<string, Reading | undefined>();

  constructor(plan: RepairPlan, lists: JsonObject, decoder: RepairingDecoder, reads: number) {
    [this.#plan, this.#lists, this.#decoder, this.#readsLeft] = [plan, lists, decoder, reads];
  }

  read(given: RepairNode, value: Json, at: JsonPath, mayWrap = true): Reading {
    if (--this.#readsLeft < 0) throw new TooManyReadings();
    const node = this.#resolved(given);
    if (typeof node === "string") {
      if (node === "any" || fitsScalar(value, node)) return fits(value);
      const parsed = this.#fromText(value, at);
      return parsed && fitsScalar(parsed.value, node) ? parsed : misfit(value);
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

  #resolved(node: RepairNode) {
    while (typeof node !== "string" && node.op === "ref") node = this.#plan.defs![node.name]!;
    return node;
  }

  #asEnum(node: EnumNode, value: Json, at: JsonPath): Reading {
    const members = node.values ?? (this.#lists[node.name!] as Json[]);
    const isMember = (candidate: Json) => members.some((member) => sameJson(candidate, member));
    if (isMember(value)) return fits(value);
    if (typeof value !== "string") return misfit(value);
    const repair: Repair = { path: at, kind: "case", message: "matched an allowed value in another letter case" };
    const alike = members.filter((each) => typeof each === "string" && each.toLowerCase() === value.toLowerCase());
    const parsed = this.#fromText(value, at);
    return only([...alike.map((each) => fits(each, [repair])), ...(parsed && isMember(parsed.value) ? [parsed] : [])], value);
  }

  #asArray(node: ArrayNode, value: Json, at: JsonPath, mayWrap: boolean): Reading {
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

  #asItems(node: ArrayNode, value: Json[], at: JsonPath, mayWrap: boolean): Reading {
    let faults = 0;
    const items = value.map((item, i) => {
      const part = faults < MAX_FAULTS ? this.read(node.prefix?.[i] ?? node.item, item, [...at, i], mayWrap) : misfit(item);
      faults += part.faults;
      return part;
    });
    return joined(items.map((item) => item.value), items);
  }

  #asObject(node: ObjectNode, value: Json, at: JsonPath): Reading {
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

  #asUnion(variants: RepairNode[], value: Json, at: JsonPath, mayWrap: boolean): Reading {
    const readings: Reading[] = [];
    for (const variant of variants) {
      const reading = this.read(variant, value, at, mayWrap);
      if (fitsAsItIs(reading)) return reading;
      readings.push(reading);
    }
    // An integer in quotes may mean that integer, even if it is too large to be read here.
    const isNumeric = (each: RepairNode) => ["integer", "number"].includes(this.#resolved(each) as string);
    if (typeof value === "string" && /^-?[1-9]\d*$/.test(value) && !this.#fromText(value, at) && variants.some(isNumeric)) {
      return misfit(value);
    }
    const source = this.#fromText(value, at) ?? fits(value);
    const others = isObject(source.value) ? this.#withoutOtherVariants(variants, source.value, at) : [];
    return only([...readings, ...others.map((reading) => after(source.repairs, reading))], value);
  }

  /** For "by id or by email", `{"id": 1, "email": ""}` is `{"id": 1}`. */
  #withoutOtherVariants(variants: RepairNode[], value: JsonObject, at: JsonPath): Reading[] {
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
  #fromText(text: Json, at: JsonPath): Reading | undefined {
    if (typeof text !== "string") return undefined;
    const key = JSON.stringify(at) + text;
    if (!this.#parsed.has(key)) this.#parsed.set(key, unlessInvalid(() => this.#parse(text, at)));
    return this.#parsed.get(key);
  }

  #parse(text: string, at: JsonPath): Reading | undefined {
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

function fitsScalar(value: Json, name: string): boolean {
  return name === "non-empty string" ? typeof value === "string" && value !== "" : hasType(value, name);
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

function leftOut(value: Json, path: JsonPath): Repair {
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
