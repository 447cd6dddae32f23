/** What the rest of the runtime knows of a tool: its records, and how its calls are checked. */

import { Decoder } from "./decode.ts";
import { Defaults } from "./defaults.ts";
import { faultsOf } from "./explain.ts";
import { droppedBy, InvalidArguments, unlessInvalid, type Fault, type Repair } from "./faults.ts";
import { getKey, type Json, type JsonObject } from "./json.ts";
import { nearlyWholeReadings, readArguments } from "./json_input.ts";
import type { DecodePlan, SchemaRecord, TargetToolRecord, ToolRecord } from "./records.ts";
import { redacted } from "./redaction.ts";
import { repairCall } from "./repair.ts";
import { Slots, type HostValues } from "./slots.ts";
import { Validator } from "./validator.ts";

/** The records as generated code holds them: JSON text, which is parsed on first use. */
export type ToolText = { key: string; name: string; tool: string; schemas: string; defaults?: string; definitions?: string };
export type OnTargetText = { name: string; record: string };

export interface CheckOptions {
  /** Whether to mend an invalid call that has one clear meaning. Only a read may lose a field by that. */
  repair?: boolean;
  /** Is told of each repair, once the call is known to be valid. */
  onRepair?: (repair: Repair) => void;
}

function lazy<T>(make: () => T): () => T {
  let made: [T] | undefined;
  return () => (made ??= [make()])[0];
}

/** The parts of a tool that do not depend on the host's values. */
export function toolParts(text: ToolText, targets: { readonly [target: string]: readonly OnTargetText[] }) {
  const schemas = lazy((): SchemaRecord => JSON.parse(text.schemas));
  const onTargets = new Map<string, TargetToolRecord>();
  return {
    name: text.name,
    record: lazy((): ToolRecord => {
      const record = JSON.parse(text.tool);
      return { ...record, policy: Object.freeze(record.policy) };
    }),
    schemas,
    parameters: lazy(() => new Validator(schemas().parameters)),
    returns: lazy(() => {
      const { returns = true } = schemas();
      return new Validator(text.definitions ? { ...(returns as object), $defs: JSON.parse(text.definitions) } : returns);
    }),
    defaults: lazy(() => (text.defaults ? new Defaults(text.defaults) : undefined)),
    on(target: string): TargetToolRecord {
      if (!onTargets.has(target)) {
        const own = getKey(targets, target)?.find(({ name }) => name === text.name);
        if (!own) throw new TypeError(`${text.name} is not built for the target "${target}"; import both from one file`);
        onTargets.set(target, JSON.parse(own.record));
      }
      return onTargets.get(target)!;
    },
  };
}

export class CompiledTool {
  readonly parts: ReturnType<typeof toolParts>;
  readonly #given: HostValues;
  readonly #slots = lazy(() => {
    const { name, record, schemas } = this.parts;
    const { host_fields, enum_slots } = record();
    if (host_fields || enum_slots) return new Slots(name, record(), schemas().offered ?? schemas().parameters, this.#given);
    return undefined;
  });

  constructor(parts: ReturnType<typeof toolParts>, given: HostValues = {}) {
    this.parts = parts;
    this.#given = given;
  }

  given(values: HostValues): CompiledTool {
    return new CompiledTool(this.parts, { ...this.#given, ...values });
  }

  /** Its element of a request's `tools`, as a copy that the caller may change. */
  entry(target: string): JsonObject {
    const { entry, slots = [] } = this.parts.on(target);
    const own = JSON.parse(JSON.stringify(entry));
    this.#slots()?.fillEntry(own, slots);
    return own;
  }

  /** Reads, decodes and validates what a model wrote. */
  check(input: unknown, target: string | undefined, { repair, onRepair }: CheckOptions = {}): JsonObject {
    const values = this.#slots()?.values ?? {};
    const plan = target === undefined ? undefined : this.parts.on(target).plan;
    try {
      return this.#checked(input, plan);
    } catch (error) {
      if (!(error instanceof InvalidArguments)) throw error;
      // 0.99999999999999999999 may be read as 1 only where a fraction beside 1 would do as well.
      const [rounded, ...beside] = nearlyWholeReadings(input);
      if (beside.some((text) => unlessInvalid(() => this.#checked(text, plan)))) return this.#checked(rounded, plan);
      const repaired = repair && repairCall(input, plan, this.parts.schemas().repair, values);
      // A write that loses its filter changes everything.
      if (!repaired || (this.parts.record().policy.effect !== "read" && droppedBy(repaired.repairs).length)) throw error;
      const faults = this.#faults(repaired.data);
      if (faults.length) throw new InvalidArguments(faults.map((each) => repaired.decoder.inWireTerms(each)));
      for (const each of repaired.repairs) onRepair?.(each);
      return repaired.data as JsonObject;
    }
  }

  #checked(input: unknown, plan: DecodePlan | undefined): JsonObject {
    const written = readArguments(input);
    const data = plan ? new Decoder(plan).decode(written) : written;
    const faults = this.#faults(data);
    if (!faults.length) return data as JsonObject;
    const decoder = new Decoder(plan ?? { root: null }, faults.map(({ path }) => path));
    decoder.decode(written);
    throw new InvalidArguments(faults.map((each) => decoder.inWireTerms(each)));
  }

  #faults(data: Json): Fault[] {
    return this.#slots()?.faults(data) ?? faultsOf(this.parts.parameters(), data);
  }

  /** Sets the host's fields and the defaults in a valid call, and gives it back. */
  complete(data: JsonObject): JsonObject {
    this.#slots()?.fillCall(data);
    this.parts.defaults()?.fill(data);
    return data;
  }

  /** Makes a completed call fit to show to a person, and gives it back. */
  withoutHost(data: JsonObject): JsonObject {
    this.#slots()?.emptyCall(data);
    return data;
  }

  /** What was thrown, without the host's values. A list may be an `enumFrom`, which the model sees. */
  redacted(thrown: unknown): unknown {
    const fields = this.parts.record().host_fields ?? [];
    const own = fields.map(({ value_from }) => value_from && getKey(this.#given, value_from));
    const others = Object.values(this.#given).filter((value) => !Array.isArray(value) && !(value instanceof Set));
    return redacted(thrown, own, [others, fields.map((field) => field.default)]);
  }
}
