/**
 * Arguments as a model wrote them for a target, back in the form of the spec.
 *
 * On a strict target `{"note": null, "tags": [{"key": "a", "value": 1}]}` gives `{"tags": {"a": 1}}`.
 * A value that is not in its wire form is passed on as it is, for the validator to judge.
 */

import { fault, InvalidArguments, refusal, type Fault } from "./errors.ts";
import { isTypeFault, LEAVE_OUT } from "./faults.ts";
import { copy, getKey, hasJustKeys, isObject, jsonType, readText, setKey, shortJson, startsWith } from "./json.ts";
import type { Json, JsonObject, JsonPath } from "./json.ts";
import type { Case, DecodePlan, ObjectStep, Step } from "./records.ts";

/** What a model writes to leave out a field for which null has a meaning of its own. */
const OMIT = "__omit__";
const PAIRS = 'a list of {"key": text, "value": ...} pairs';
const AS_TEXT = 'write the value as JSON inside the string; text needs its own "quotes"';

/** How the value at one path of the spec was written. */
interface Place {
  wire?: JsonPath;
  /** The field's name on the target, if it is renamed. */
  key?: string;
  absent?: "null" | "marker";
  /** It was written without the `{"value": ...}` that belongs around it. */
  unwrapped?: true;
  isText?: true;
  inPairs?: true;
  /** The step that was due, if the value was not in its wire form. */
  undecoded?: Step;
}

/** Decodes one call. `at` is a value's path in the spec's form, and `wire` its path as it was written. */
export class Decoder {
  readonly #plan: DecodePlan;
  readonly #places: Map<string, Place> | undefined;
  readonly #towards: readonly JsonPath[] | undefined;
  #hasText = false;

  /**
   * Faults and repairs need a decoder that `remembers`; a valid call is quicker without. Given the
   * paths of some faults, it decodes only what lies on the way to them.
   */
  constructor(plan: DecodePlan, remembers: boolean | readonly JsonPath[] = false) {
    this.#plan = plan;
    this.#places = remembers ? new Map() : undefined;
    this.#towards = typeof remembers === "boolean" ? undefined : remembers;
  }

  decode(written: Json): Json {
    const data = this.value(this.#plan.root, written, [], []);
    return this.#hasText ? copy(data, true) : data; // parts that are shallow may add up to too deep
  }

  place(at: JsonPath): Place {
    return this.#places?.get(JSON.stringify(at)) ?? {};
  }

  #note(at: JsonPath, place: Place): void {
    if (!this.#places) return;
    const key = JSON.stringify(at);
    this.#places.set(key, Object.assign(this.#places.get(key) ?? {}, place));
  }

  #isAside(at: JsonPath): boolean {
    return this.#towards?.some((path) => startsWith(path, at)) === false;
  }

  protected value(due: Step, value: Json, at: JsonPath, wire: JsonPath): Json {
    if (this.#isAside(at)) return value;
    if (this.#places && !(at.length === wire.length && startsWith(at, wire))) this.#note(at, { wire });
    if (!due) return value;
    const step = this.#resolved(due, value);
    if (step?.op === "text" && typeof value === "string") {
      this.#hasText = true;
      this.#note(at, { isText: true });
      return this.text(value, at, wire);
    }
    if (step?.op === "object" && isObject(value)) return this.#object(step, value, at, wire);
    // One pair without its list must not pass for a map with those two keys.
    if (step?.op === "pairs" && (Array.isArray(value) || isPair(value))) return this.pairs(step.value, value, {}, at, wire);
    if (step?.op === "array" && Array.isArray(value)) {
      const { prefix = [], item } = step;
      return value.map((each, i) => this.value(i < prefix.length ? prefix[i] : item, each, [...at, i], [...wire, i]));
    }
    this.#note(at, { undecoded: due });
    return value;
  }

  #resolved(step: Step, value: Json): Step {
    while (step?.op === "ref" || step?.op === "union") {
      step = step.op === "ref" ? this.#plan.defs![step.name] : nearestCase(step.cases, value);
    }
    return step;
  }

  protected text(text: string, _at: JsonPath, wire: JsonPath): Json {
    try {
      return readText(text);
    } catch (error) {
      if (!(error instanceof InvalidArguments)) throw error;
      const { message, suggestion } = error.faults[0]!;
      throw refusal(wire, message, /^\s*[{["]/.test(text) ? suggestion : AS_TEXT);
    }
  }

  #object(step: ObjectStep, value: JsonObject, at: JsonPath, wire: JsonPath): JsonObject {
    for (const [key, { name }] of this.#places ? Object.entries(step.fields ?? {}) : []) {
      if (name !== undefined) this.#note([...at, name], { wire: [...wire, key], key });
    }
    const decoded: JsonObject = {};
    for (const key of Object.keys(value)) {
      let [member, where] = [value[key]!, [...wire, key]];
      if (key === step.rest_key) {
        this.pairs(step.rest, member, decoded, at, where);
        continue;
      }
      const field = getKey(step.fields, key);
      const name = (field ? field.name : getKey(step.swap, key)) ?? key;
      const path = [...at, name];
      if (field?.absent) {
        this.#note(path, { absent: field.absent });
        if (member === null || (field.absent === "marker" && member === OMIT)) continue;
        if (field.absent === "marker" && hasJustKeys(member, "value")) {
          [member, where] = [member["value"]!, [...where, "value"]];
        } else if (field.absent === "marker") {
          this.#note(path, { unwrapped: true });
        }
      }
      put(decoded, name, this.value(field ? field.step : step.rest, member, path, where), where);
    }
    return decoded;
  }

  protected pairs(step: Step, pairs: Json, into: JsonObject, at: JsonPath, wire: JsonPath): JsonObject {
    if (!Array.isArray(pairs) || !pairs.every(isPair)) throw refusal(wire, `must be ${PAIRS}`);
    (pairs as { key: string; value: Json }[]).forEach(({ key, value }, index) => {
      if (this.#isAside([...at, key])) return;
      this.#note([...at, key], { inPairs: true });
      put(into, key, this.value(step, value, [...at, key], [...wire, index, "value"]), wire);
    });
    return into;
  }

  protected wirePath(at: JsonPath): JsonPath {
    let depth = at.length;
    while (depth && !this.place(at.slice(0, depth)).wire) depth--;
    return [...(this.place(at.slice(0, depth)).wire ?? []), ...at.slice(depth)];
  }

  /** A fault of the decoded value, with the names and forms that the model was shown. */
  inWireTerms(original: Fault): Fault {
    const at = original.path;
    const renamed = (text: string) =>
      text.replace(/"((?:[^"\\]|\\.)*)"/g, (quoted, name) => {
        const key = this.place([...at, name]).key ?? this.place([...at.slice(0, -1), name]).key;
        return key === undefined ? quoted : shortJson(key);
      });
    const { absent, inPairs, isText, undecoded } = this.place(at);
    let [path, message, advice] = [this.wirePath(at), renamed(original.message), renamed(original.suggestion)];
    if (inPairs && /^(as a key|is not a known)/.test(message)) path = [...path.slice(0, -1), "key"];
    if (isTypeFault(original) && (isText || this.#resolved(undecoded, "")?.op === "text")) {
      message = message.replace("must be", "must be the JSON text of");
      if (advice !== LEAVE_OUT) advice = AS_TEXT;
    } else if (isTypeFault(original) && this.#resolved(undecoded, [])?.op === "pairs") {
      message = message.replace(/object(?=.*, not )/, PAIRS);
    }
    if (advice === LEAVE_OUT && absent) advice = `send ${absent === "null" ? absent : `"${OMIT}"`} to leave it out`;
    else if (advice === LEAVE_OUT && inPairs) advice = "leave this pair out";
    return fault(path, message, advice);
  }
}

export function isPair(value: Json): boolean {
  return hasJustKeys(value, "key", "value") && typeof value["key"] === "string";
}

function put(into: JsonObject, key: string, value: Json, wire: JsonPath): void {
  if (Object.hasOwn(into, key)) throw refusal(wire, `the key ${shortJson(key)} is given twice`, "give it once");
  setKey(into, key, value);
}

/** The step of the variant that `value` is written as, or else of the nearest. */
function nearestCase(cases: Case[], value: Json): Step {
  const alike = cases.filter((each) => each.kind === jsonType(value));
  if (alike.length < 2 || !isObject(value)) return alike[0]?.step;
  const has = (key: string) => Object.hasOwn(value, key);
  const ranked = alike.map(({ step, tags = {}, required = [], keys }) => ({
    step,
    wrongTags: Object.entries(tags).filter(([key, allowed]) => has(key) && !allowed.includes(value[key]!)).length,
    missing: required.filter((key) => !has(key)).length,
    unknown: keys ? Object.keys(value).filter((key) => !keys.includes(key)).length : 0,
  }));
  return ranked.sort((a, b) => a.wrongTags - b.wrongTags || a.missing - b.missing || a.unknown - b.unknown)[0]!.step;
}
