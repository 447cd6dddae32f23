/** Decoding for a call that is being repaired, so that repair works through every re-encoding. */

import { Decoder, hasJustKeys, isPair } from "./decode.ts";
import { refusal, unlessInvalid, type Repair } from "./faults.ts";
import type { Json, JsonObject, Path } from "./json.ts";
import type { Step } from "./records.ts";
import { readRepairing } from "./repair_text.ts";

/** Mends the forms that only a target has: JSON text, and lists of pairs. */
export class RepairingDecoder extends Decoder {
  readonly repairs: Repair[] = [];
  /** Where "" stood for JSON text. That is no value, so it can only be left out. */
  readonly emptyTexts: Path[] = [];

  protected override text(text: string, at: Path, wire: Path): Json {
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

  protected override pairs(step: Step, pairs: Json, into: JsonObject, at: Path, wire: Path): JsonObject {
    pairs = this.#parsed(pairs, at, wire);
    if (Array.isArray(pairs)) {
      pairs = pairs.map((pair) => this.#parsed(pair, at, wire));
    } else if (isPair(pairs)) {
      pairs = [pairs];
      this.repairs.push({ path: at, kind: "list", message: "put one pair in a list" });
    }
    return super.pairs(step, pairs, into, at, wire);
  }

  #parsed(value: Json, at: Path, wire: Path): Json {
    if (typeof value !== "string" || !/^\s*[[{]/.test(value)) return value;
    this.repairs.push({ path: at, kind: "parsed", message: "read the text as pairs" });
    return this.text(value, at, wire);
  }

  /** A new reading of the value at `at`, decoded as that value should have been. */
  decodeReading(value: Json, at: Path, fromText: boolean): Json {
    const { isText, unwrapped, undecoded } = this.place(at);
    if (isText) return value; // what JSON text holds is in the spec's form already
    const wire = this.wirePath(at);
    if (fromText && unwrapped && hasJustKeys(value, "value")) value = value["value"]!;
    return this.value(undecoded, value, at, wire);
  }
}
