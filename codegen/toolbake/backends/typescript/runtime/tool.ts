/** Tools and toolsets as a program uses them: each call checked and, once its tool is bound, handed to a handler. */

import { Decoder } from "./decode.ts";
import { Defaults } from "./defaults.ts";
import { InvalidArguments, ToolError, unlessInvalid, type Fault } from "./errors.ts";
import { faultsOf } from "./faults.ts";
import { getKey, nearlyWholeReadings, readArguments, withPlainNumbers, type Json, type JsonObject } from "./json.ts";
import { firstPart, leaveNameToUser, type Caller } from "./paging.ts";
import type { DecodePlan, Patterns, Policy, RepairPlan, SchemaRecord, TargetToolRecord, ToolRecord } from "./records.ts";
import { redacted } from "./redaction.ts";
import { droppedBy, repairCall, type Repair } from "./repair.ts";
import { asData, Relayed, resultOf, type ReplyFile } from "./results.ts";
import { Slots, type HostValues } from "./slots.ts";
import { Validator } from "./validator.ts";

export type Awaitable<T> = T | PromiseLike<T>;
/** One of `targets`. Without one, arguments are read as the spec has them. */
type OnTarget = { readonly name: string } | undefined;

/** In tokens. */
const LEAST_FOR_AN_ERROR = 1000;

/** The records as generated code holds them: JSON text, which is parsed on first use. */
export interface ToolText {
  key: string;
  name: string;
  tool: string;
  schemas: string;
  defaults?: string;
  definitions?: string;
  patterns?: string;
  /** For a tool with `http:` and fields of the host's: a repair plan that has those fields too. */
  layout?: string;
  takesReadersName?: boolean;
}
export type TargetTexts = { readonly [target: string]: readonly { name: string; record: string }[] };

interface CheckOptions {
  /** Whether to mend an invalid call that has one clear meaning. Only a read may lose a field by that. */
  repair?: boolean;
  /** Is told of each repair, once the call is known to be valid. */
  onRepair?: (repair: Repair) => void;
}

export interface RunOptions extends CheckOptions {
  /** Whether a person has approved this call. */
  approved?: boolean;
  /** Names the caller, such as a user's id. The handle of a cut result opens only under the same scope. */
  scope?: string;
  /** Ends the request and the retries of a tool with `http:`. */
  signal?: AbortSignal;
  /** Is given a reply that is not text. It returns true if it passes the file on to the model. */
  onFile?: (file: ReplyFile) => unknown;
  /** Whether an earlier result of this conversation holds the text, where a framework can tell. */
  _wasShown?: (text: string) => boolean;
}

/** What stands behind a bound tool: a handler, an HTTP request, or the results that were cut. */
export interface Runner {
  /** Takes a decoded call before any approval, and gives the function that runs it. */
  prepare(tool: Tool, call: JsonObject): (options: RunOptions) => unknown;
  /** Throws InvalidArguments for a valid call that cannot be run. */
  check?(tool: Tool, call: JsonObject): void;
  /** Tells callers apart, as the host's values do. */
  identity?: Json;
}

/**
 * A tool of a spec. Generated code makes these; find them in `<toolset>.TOOLS`.
 *
 * Members with a leading underscore are for the rest of the runtime.
 */
export class Tool<Args = any, Result = any> {
  /** As the spec gives it, with its file's prefix. A target may spell it otherwise. */
  readonly name: string;
  readonly #records: ToolRecords;
  readonly #given: HostValues;
  readonly #slots = lazy(() => {
    const { record, schemas, patterns } = this.#records;
    if (!record().host_fields && !record().enum_slots) return undefined;
    return new Slots(this.name, record(), schemas().offered ?? schemas().parameters, patterns(), this.#given);
  });

  constructor(records: ToolRecords, given: HostValues = {}) {
    this.name = records.name;
    this.#records = records;
    this.#given = given;
  }

  get description(): string {
    return this.#records.record().description;
  }

  get tags(): readonly string[] {
    return this.#records.record().tags ?? [];
  }

  get policy(): Policy {
    return this.#records.record().policy;
  }

  /** Whether any call can need approval: the spec has `approval` or `effect: destructive`. */
  get needsApproval(): boolean {
    return Boolean(this.policy.approval) || this.policy.effect === "destructive";
  }

  /** Whether this call does. `args` is what `parse` gave. */
  needsApprovalFor(args: Args): boolean {
    return this.policy.approval === "when" ? this.#records.approvalWhen().accepts(args as Json) : this.needsApproval;
  }

  /** JSON data or text, as a model wrote it for `target`, as the valid call with just the keys given. */
  decode(input: unknown, target?: OnTarget, { repair, onRepair }: CheckOptions = {}): JsonObject {
    if (typeof target === "string") throw new TypeError(`give the target itself, such as targets.${target}`);
    const values = this.#slots()?.values ?? {};
    const plan = target?.name === undefined ? undefined : this.#records.on(target.name).plan;
    try {
      return this.#checked(input, plan);
    } catch (error) {
      if (!(error instanceof InvalidArguments)) throw error;
      // 0.99999999999999999999 may be read as 1 only where a fraction beside 1 would do as well.
      const [rounded, ...beside] = nearlyWholeReadings(input);
      if (beside.some((text) => unlessInvalid(() => this.#checked(text, plan)))) return this.#checked(rounded, plan);
      const repaired = repair && repairCall(input, plan, this.#records.schemas().repair, values);
      // A write that loses its filter changes everything.
      if (!repaired || (this.policy.effect !== "read" && droppedBy(repaired.repairs).length)) throw error;
      const faults = this.#faults(repaired.data);
      if (faults.length) throw new InvalidArguments(faults.map((each) => repaired.decoder.inWireTerms(each)));
      for (const each of repaired.repairs) onRepair?.(each);
      return repaired.data as JsonObject;
    }
  }

  /** As `decode`, typed, with the defaults and the host's values filled in. */
  parse(input: unknown, target?: OnTarget, options?: CheckOptions): Args {
    return this._completed(this.decode(input, target, options));
  }

  /** This tool with values for its `valueFrom` and `enumFrom` slots. */
  given(values: HostValues): Tool<Args, Result> {
    return new Tool(this.#records, { ...this.#given, ...values });
  }

  bind(handler: (args: Args) => Awaitable<Result>): BoundTool<Args, Result> {
    if (typeof handler !== "function") throw new TypeError(`${this.name} needs a function`);
    return this._boundTo({
      prepare(tool, call) {
        const args = tool._completed(call);
        return () => handler(args);
      },
    });
  }

  _boundTo(runner: Runner): BoundTool<Args, Result> {
    return new BoundTool(this.#records, this.#given, runner);
  }

  /** Fills the host's values into a decoded call, and gives it back. */
  _withHost(call: JsonObject): JsonObject {
    this.#slots()?.fillCall(call);
    return call;
  }

  /** As `_withHost`, with the defaults too. */
  _completed(call: JsonObject): Args {
    this._withHost(call);
    this.#records.defaults()?.fill(call);
    return call as Args;
  }

  get _records(): ToolRecords {
    return this.#records;
  }

  /** Its element of a request's `tools`, as a copy that the caller may change. */
  _entry(target: string): JsonObject {
    const { entry, slots = [] } = this.#records.on(target);
    const own = structuredClone(entry);
    this.#slots()?.fillEntry(own, slots);
    return own;
  }

  /** Makes a completed call fit to show to a person, and gives it back. */
  _withoutHost(data: JsonObject): JsonObject {
    this.#slots()?.emptyCall(data);
    return data;
  }

  /** What was thrown, without the host's values. A list may be an `enumFrom`, which the model sees. */
  _redacted<T>(thrown: T): T {
    const fields = this.#records.record().host_fields ?? [];
    const own = fields.map(({ value_from }) => value_from && getKey(this.#given, value_from));
    const others = Object.values(this.#given).filter((value) => !Array.isArray(value) && !(value instanceof Set));
    return redacted(thrown, own, [others, fields.map((field) => field.default)]);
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
    return this.#slots()?.faults(data) ?? faultsOf(this.#records.parameters(), data);
  }
}

export class BoundTool<Args = any, Result = any> extends Tool<Args, Result> {
  readonly #runner: Runner;
  /** The same text for two tools with the same host's values and credentials. */
  readonly _owner: () => string;

  constructor(records: ToolRecords, given: HostValues, runner: Runner) {
    super(records, given);
    this.#runner = runner;
    this._owner = lazy(() => {
      try {
        const values = Object.keys(given).sort().map((name) => [name, given[name]]);
        return JSON.stringify([values, runner.identity], asData);
      } catch {
        return crypto.randomUUID(); // values that are not JSON data equal no others
      }
    });
  }

  override given(values: HostValues): BoundTool<Args, Result> {
    return super.given(values)._boundTo(this.#runner);
  }

  override decode(input: unknown, target?: OnTarget, options?: CheckOptions): JsonObject {
    const call = super.decode(input, target, options);
    this.#runner.check?.(this, call);
    return call;
  }

  /**
   * Parses the call, repairing it if the policy says so, and calls the handler once. Gives its result
   * as JSON data, checked against `returns`, trimmed to `keep` and cut to `max_result_tokens`. If
   * repair left fields out of a read, it gives `{ result, dropped }`. What the handler throws loses
   * the host's values.
   */
  async run(input: unknown, target?: OnTarget, options?: RunOptions): Promise<Json> {
    return withPlainNumbers((await this._answer(input, target, options)).shown);
  }

  /** `shown` is what the model reads. `result` is uncut, and has nothing beside it. */
  async _answer(input: unknown, target?: OnTarget, options: RunOptions = {}): Promise<{ shown: Json; result: Json; hasJson: boolean }> {
    const repairs: Repair[] = [];
    const { repair = this.policy.repair, onRepair, approved, scope, onFile } = options;
    const call = super.decode(input, target, { repair, onRepair: (each) => repairs.push(each) });
    const isRefused = approved !== true && this.needsApproval && this.needsApprovalFor(this._completed(structuredClone(call)));
    const start = this.#runner.prepare(this, call);
    if (onRepair) repairs.forEach((each) => onRepair(each));
    else if (repairs.length) console.warn(`a call of ${this.name} was repaired: ${[...new Set(repairs.map(({ message }) => message))].join("; ")}`);
    if (isRefused) {
      throw new ToolError("The call did not run: it needs the user's approval, and that was not given.");
    }
    const limit = this.policy.max_result_tokens ?? Infinity;
    const caller: Caller = { tool: this, scope };
    let value;
    try {
      value = await start(options);
    } catch (thrown) {
      const error = this._redacted(thrown);
      if (!(error instanceof ToolError)) throw error;
      const part = firstPart(error.message, Math.max(limit, LEAST_FOR_AN_ERROR), caller);
      throw part === error.message ? error : new ToolError(typeof part === "string" ? part : JSON.stringify(part), { cause: error });
    }
    const result = resultOf(this, value, onFile);
    const dropped = droppedBy(repairs);
    const relayed = value instanceof Relayed ? value : undefined;
    const extras = { ...relayed?.extras, ...(dropped.length ? { dropped } : {}) };
    const whole = Object.keys(extras).length ? { result, ...extras } : result;
    return { shown: firstPart(whole, limit, caller), result, hasJson: !relayed || (relayed.data ?? null) !== null };
  }
}

/** An error that a model may read. Any other's text may hold secrets, so it goes only to the log. */
export function errorForModel(tool: Tool, error: unknown): Error {
  if (error instanceof InvalidArguments || error instanceof ToolError) return error;
  console.error(`${tool.name} failed:`, error);
  const partly = tool.policy.effect === "read" ? "" : " It may have made part of its change.";
  return new ToolError(`The tool failed with an internal error.${partly}`, { cause: error });
}

export function boundTools(groups: readonly unknown[]): BoundTool[] {
  const tools = groups.flat(Infinity);
  if (tools.every((tool) => tool instanceof BoundTool)) return tools;
  throw new TypeError("expected what <toolset>.bind(handlers) or tool.bind(function) returns");
}

export interface Toolset<Tools, Handlers> {
  /** By the keys that the spec gives them. */
  readonly TOOLS: Tools;
  /** Every tool tied to its method of `handlers`. */
  bind(handlers: Handlers): BoundTool[];
  /** The same tools, with these values for their `valueFrom` and `enumFrom` slots. */
  given(values: HostValues): Toolset<Tools, Handlers>;
}

/** What a toolset's generated module is made of. */
export function toolset<Tools, Handlers>(texts: readonly ToolText[], targets: TargetTexts): Toolset<Tools, Handlers> {
  if (texts.some((text) => text.takesReadersName)) leaveNameToUser();
  return assembled(texts.map((text) => [text.key, new Tool(toolRecords(text, targets))]));
}

function assembled<Tools, Handlers>(tools: [key: string, tool: Tool][]): Toolset<Tools, Handlers> {
  // With no prototype, TOOLS["constructor"] is undefined like any other unknown name.
  const TOOLS = Object.freeze(Object.setPrototypeOf(Object.fromEntries(tools), null));
  return {
    TOOLS,
    bind: (handlers: any) =>
      Object.entries<Tool>(TOOLS).map(([key, tool]) => {
        const method = handlers[key];
        if (typeof method !== "function" || method === (Object.prototype as any)[key]) {
          throw new TypeError(`the handlers have no method "${key}"`);
        }
        return tool.bind(method.bind(handlers));
      }),
    given: (values) => assembled(tools.map(([key, tool]) => [key, tool.given(values)])),
  };
}

function lazy<T>(make: () => T): () => T {
  let made: [T] | undefined;
  return () => (made ??= [make()])[0];
}

type ToolRecords = ReturnType<typeof toolRecords>;

/** The parts of a tool that do not depend on the host's values. */
function toolRecords(text: ToolText, targets: TargetTexts) {
  const patterns = lazy((): Patterns => JSON.parse(text.patterns ?? "{}"));
  const schemas = lazy((): SchemaRecord => JSON.parse(text.schemas));
  const onTargets = new Map<string, TargetToolRecord>();
  return {
    name: text.name,
    record: lazy((): ToolRecord => {
      const record = JSON.parse(text.tool);
      return { ...record, policy: Object.freeze(record.policy) };
    }),
    schemas,
    layout: lazy((): RepairPlan => (text.layout ? JSON.parse(text.layout) : schemas().repair)),
    patterns,
    parameters: lazy(() => new Validator(schemas().parameters, patterns())),
    approvalWhen: lazy(() => new Validator(schemas().approval_when ?? true, patterns())),
    returns: lazy(() => new Validator(schemas().returns ?? true, patterns(), text.definitions && JSON.parse(text.definitions))),
    defaults: lazy(() => (text.defaults ? new Defaults(text.defaults, patterns()) : undefined)),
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
