/** A tool as a program uses it: its calls checked and, once it is bound, handed to a handler. */

import type { CheckOptions, CompiledTool } from "./compiled.ts";
import { droppedBy, InvalidArguments, ToolError, type Repair } from "./faults.ts";
import type { Json, JsonObject } from "./json.ts";
import type { Policy } from "./records.ts";
import { resultOf } from "./results.ts";
import type { HostValues } from "./slots.ts";

export type Awaitable<T> = T | PromiseLike<T>;
/** One of `targets`. Without one, arguments are read as the spec has them. */
type OnTarget = { readonly name: string } | undefined;

/** For the rest of the runtime. */
export let compiled: (tool: Tool) => CompiledTool;

/** A tool of a spec. Generated code makes these; find them in `<toolset>.TOOLS`. */
export class Tool<Args = any, Result = any> {
  /** As the spec gives it, with its file's prefix. A target may spell it otherwise. */
  readonly name: string;
  readonly #compiled: CompiledTool;

  static {
    compiled = (tool) => tool.#compiled;
  }

  constructor(tool: CompiledTool) {
    this.name = tool.parts.name;
    this.#compiled = tool;
  }

  get description(): string {
    return this.#compiled.parts.record().description;
  }

  get tags(): readonly string[] {
    return this.#compiled.parts.record().tags ?? [];
  }

  get policy(): Policy {
    return this.#compiled.parts.record().policy;
  }

  /** Whether the spec has `approval: true` or `effect: destructive`. */
  get needsApproval(): boolean {
    return this.policy.approval || this.policy.effect === "destructive";
  }

  /** JSON data or text, as a model wrote it for `target`, as the valid call with just the keys given. */
  decode(input: unknown, target?: OnTarget, options?: CheckOptions): JsonObject {
    return this.#compiled.check(input, nameOf(target), options);
  }

  /** As `decode`, typed, with the defaults and the host's values filled in. */
  parse(input: unknown, target?: OnTarget, options?: CheckOptions): Args {
    return this.#compiled.complete(this.decode(input, target, options)) as Args;
  }

  /** This tool with values for its `valueFrom` and `enumFrom` slots. */
  given(values: HostValues): Tool<Args, Result> {
    return new Tool(this.#compiled.given(values));
  }

  bind(handler: (args: Args) => Awaitable<Result>): BoundTool<Args, Result> {
    if (typeof handler !== "function") throw new TypeError(`${this.name} needs a function`);
    return new BoundTool(this.#compiled, handler);
  }
}

export class BoundTool<Args = any, Result = any> extends Tool<Args, Result> {
  readonly #handler: (args: Args) => Awaitable<Result>;

  constructor(tool: CompiledTool, handler: (args: Args) => Awaitable<Result>) {
    super(tool);
    this.#handler = handler;
  }

  override given(values: HostValues): BoundTool<Args, Result> {
    return super.given(values).bind(this.#handler);
  }

  /**
   * Parses the call, repairing it if the policy says so, and calls the handler once. Gives its result
   * as JSON data, checked against `returns` and trimmed to `keep`. If repair left fields out of a
   * read, it gives `{ result, dropped }`. What the handler throws loses the host's values.
   */
  async run(input: unknown, target?: OnTarget, options: CheckOptions & { approved?: boolean } = {}): Promise<Json> {
    const repairs: Repair[] = [];
    const { repair = this.policy.repair, onRepair, approved } = options;
    const args = this.parse(input, target, { repair, onRepair: (each) => repairs.push(each) });
    if (onRepair) repairs.forEach((each) => onRepair(each));
    else if (repairs.length) console.warn(`a call of ${this.name} was repaired: ${[...new Set(repairs.map(({ message }) => message))].join("; ")}`);
    if (this.needsApproval && approved !== true) {
      throw new ToolError("The call did not run: it needs the user's approval, and that was not given.");
    }
    let value;
    try {
      value = await this.#handler(args);
    } catch (error) {
      throw compiled(this).redacted(error);
    }
    const result = resultOf(compiled(this), value);
    const dropped = droppedBy(repairs);
    return dropped.length ? { result, dropped } : result;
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

function nameOf(target: OnTarget): string | undefined {
  if (typeof target === "string") throw new TypeError(`give the target itself, such as targets.${target}`);
  return target?.name;
}
