/**
 * Values from the host: the fields that it fills in, and the lists that it allows.
 *
 * A wrong value is the programmer's mistake, so it throws a TypeError, which never quotes the value.
 */

import { fault, type Fault } from "./errors.ts";
import { faultsOf, LEAVE_OUT, UNKNOWN_KEY } from "./faults.ts";
import { copy, getKey, hasType, isObject, setKey, valueAt, type Json, type JsonObject, type JsonPath } from "./json.ts";
import type { EntrySlot, HostField, Patterns, Schema, ToolRecord } from "./records.ts";
import { Validator } from "./validator.ts";

/** By the names that `valueFrom` and `enumFrom` use. */
export type HostValues = { readonly [name: string]: unknown };

const MAX_LIST = 10_000;

/** One tool's slots, filled with one set of values. */
export class Slots {
  readonly values: JsonObject = {};
  /** Of what the model writes, with each list in its place. */
  readonly #validator: Validator;
  readonly #fields: HostField[];

  constructor(tool: string, record: ToolRecord, offered: Schema, patterns: Patterns, given: HostValues) {
    const wrong = (name: string, problem: string) => new TypeError(`${tool}: the host's "${name}" ${problem}`);
    for (const name of record.uses ?? []) {
      const value = getKey(given, name);
      if (value === undefined) throw wrong(name, `is missing; use <toolset>.given({ ${name}: ... })`);
      try {
        setKey(this.values, name, copy(value instanceof Set ? [...value] : value));
      } catch {
        throw wrong(name, "is not JSON data that can be held exactly");
      }
    }
    const filled = structuredClone(offered);
    const unfilled = new Validator(offered, patterns);
    for (const { name, kind, pointer, nullable } of record.enum_slots ?? []) {
      const list = this.values[name];
      if (!Array.isArray(list) || list.length > MAX_LIST) throw wrong(name, "must be a list of at most 10,000 values");
      const isAllowed = (each: Json) => hasType(each, kind) && unfilled.accepts(each, valueAt(offered, pointer));
      if (!list.every(isAllowed)) throw wrong(name, `must hold only ${kind}s that meet its schema`);
      setKey(this.values, name, [...new Set(list)]);
      valueAt(filled, pointer).enum = [...new Set(list), ...(nullable ? [null] : [])];
    }
    this.#fields = record.host_fields ?? [];
    for (const { value_from: name, schema = true } of this.#fields) {
      if (name && !new Validator(schema, patterns).accepts(this.values[name]!)) throw wrong(name, "does not meet its schema");
    }
    this.#validator = new Validator(filled, patterns);
  }

  /** To the model, a field of the host's is a key that does not exist. */
  faults(data: Json): Fault[] {
    const hidden = this.#fields.flatMap((field) =>
      [...places(field.path, data, [])]
        .filter(({ holder, key }) => Object.hasOwn(holder, key))
        .map(({ path, key }) => fault([...path, key], UNKNOWN_KEY, LEAVE_OUT)),
    );
    const told = new Set(hidden.map(({ path }) => JSON.stringify(path)));
    return [...hidden, ...faultsOf(this.#validator, data).filter(({ path }) => !told.has(JSON.stringify(path)))];
  }

  /** Sets the host's fields in a valid call. */
  fillCall(data: Json): void {
    for (const field of this.#fields) {
      const value = field.value_from ? this.values[field.value_from] : field.default;
      if (value === undefined) continue;
      for (const { holder, key } of places(field.path, data, [])) setKey(holder, key, structuredClone(value));
    }
  }

  /** Takes the host's fields out of a completed call. */
  emptyCall(data: Json): void {
    for (const field of this.#fields) for (const { holder, key } of places(field.path, data, [])) delete holder[key];
  }

  /** A list goes in as an `enum` where the provider takes it, and otherwise in words. */
  fillEntry(entry: JsonObject, slots: EntrySlot[]): void {
    for (const slot of slots) {
      const [place, list] = [valueAt(entry, slot.path), this.values[slot.name] as (string | number)[]];
      const { values = Infinity, characters = Infinity, refused } = slot.enum ?? { values: 0 };
      const fits = list.length && list.length <= values && [...list.join("")].length <= characters;
      if (fits && !(refused && list.some((each) => typeof each === "string" && new RegExp(refused).test(each)))) {
        place.enum = [...list];
      } else {
        const listed = list.map((each) => JSON.stringify(each)).join(", ") || "(no values at present)";
        place.description = [place.description, `${slot.words}${listed}.`].filter(Boolean).join("\n");
      }
    }
  }
}

/** Each object of a call in which a field belongs. A key of null is every item, or every value of a map. */
function* places(keys: HostField["path"], value: Json, path: JsonPath): Generator<{ holder: JsonObject; key: string; path: JsonPath }> {
  const [key, ...rest] = keys;
  if (!rest.length) {
    if (isObject(value)) yield { holder: value, key: String(key), path };
    return;
  }
  for (const [own, member] of Array.isArray(value) ? value.entries() : isObject(value) ? Object.entries(value) : []) {
    if (key === null || key === own) yield* places(rest, member, [...path, own]);
  }
}
