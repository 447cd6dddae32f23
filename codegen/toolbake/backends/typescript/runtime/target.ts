/** A provider's target: the `tools` of a request, picked from the entries that were built, and the tool that a call names. */

import { getKey, valueAt } from "./json.ts";
import { nextPart, readerName } from "./paging.ts";
import type { TargetRecord } from "./records.ts";
import { Relayed } from "./results.ts";
import { BoundTool, Tool, toolset, type TargetTexts, type ToolText } from "./tool.ts";

/** A toolset such as `weather`, a tool, or a list of those, such as what `bind` returns. */
export type ToolSource<T = Tool> = T | { readonly TOOLS: { readonly [key: string]: T } } | readonly ToolSource<T>[];

const RECORDS = new WeakMap<Target, TargetRecord>();
/** `read_result`, under each of its names. */
const READERS = new WeakMap<Target, { [name: string]: Tool }>();

export class Target {
  readonly name: string;

  /** Generated code makes these; find them in `targets`. */
  constructor(record: TargetRecord, readers: readonly ToolText[], onTarget: TargetTexts[string]) {
    this.name = record.name;
    RECORDS.set(this, record);
    READERS.set(this, toolset<{ [name: string]: Tool }, never>(readers, { [record.name]: onTarget }).TOOLS);
  }

  /** The request's `tools`, with `read_result` if a bound tool's result can be cut. It is typed so that any SDK takes it. */
  tools(...sources: ToolSource[]): any[] {
    const { search_tool, group } = RECORDS.get(this)!;
    const offered = offeredTools(this, withReader(this, toolsOf(sources)));
    const entries = inNamespaces(offered);
    if (search_tool && offered.some(({ deferred }) => deferred)) entries.push(structuredClone(search_tool));
    return group && entries.length ? [{ [group]: entries }] : entries;
  }

  /** The tool that a model means by `name`: as this target spells it, as the spec does, or by an alias. */
  find<T extends Tool = Tool>(name: string, ...sources: ToolSource<T>[]): T | undefined {
    const tools = withReader(this, toolsOf(sources));
    const wireName = (tool: Tool) => tool._records.on(this.name).name;
    const aliases = (tool: Tool) => [tool._records.record(), tool._records.on(this.name)];
    const exact =
      tools.find((tool) => wireName(tool) === name) ??
      tools.find((tool) => tool.name === name) ??
      tools.find((tool) => aliases(tool).some((record) => record.aliases?.includes(name)));
    if (exact) return exact;
    const meant = repairedName(name, tools.map(wireName));
    return tools.find((tool) => wireName(tool) === meant && tool.policy.repair);
  }
}

/** The entries, with those that have a namespace gathered in it. Its description names its tools, since the model sees no more of it. */
function inNamespaces(offered: ReturnType<typeof offeredTools>): object[] {
  const groups = new Map<string, { type: string; name: string; description: string; tools: object[] }>();
  return offered.flatMap(({ name: tool, entry, namespace }): object[] => {
    if (!namespace) return [entry];
    const [name, about] = namespace;
    const group = groups.get(name);
    if (group) {
      group.description += `, ${tool}`;
      group.tools.push(entry);
      return [];
    }
    groups.set(name, { type: "namespace", name, description: `${about} Tools: ${tool}`.trimStart(), tools: [entry] });
    return [groups.get(name)!];
  });
}

/** The one name of `names` that must be meant: `functions.find_items` and `findItems` mean `find_items`. */
function repairedName(written: string, names: readonly string[]): string | undefined {
  if (written.length > 300) return undefined;
  // What servers leave on the end, and the namespaces that chat templates put in front.
  const whole = written.trim().replace(/(?::\d{1,4}|<\|channel\|>\w{0,20}|\(\))$/, "");
  const readings = [whole, whole.replace(/^(?:functions?|tools?|default_api|api|multi_tool_use)(?:\.|::?|\/|__)/i, "")];
  const folded = (name: string) => name.replace(/[-_. ]/g, "").toLowerCase();
  let meant = names.filter((name) => readings.includes(name));
  if (!meant.length) meant = names.filter((name) => folded(name) && readings.map(folded).includes(folded(name)));
  return meant.length === 1 ? meant[0] : undefined;
}

export function toolsOf<T extends Tool>(sources: readonly ToolSource<T>[]): T[] {
  const tools = sources.flatMap((source): T[] => {
    if (source instanceof Tool) return [source as T];
    if (Array.isArray(source)) return toolsOf(source);
    if (source && "TOOLS" in Object(source)) return Object.values((source as any).TOOLS);
    throw new TypeError("expected a toolset, a tool, or a list of those");
  });
  return [...new Set(tools)];
}

/** The tools, and `read_result` for those that are bound and have a limit. */
export function withReader<T extends Tool>(target: Target, tools: readonly T[]): T[] {
  const bound = (tools as readonly Tool[]).filter((tool) => tool instanceof BoundTool);
  const reader = READERS.get(target)?.[readerName()];
  if (!reader || !bound.some((tool) => tool.policy.max_result_tokens)) return [...tools];
  const own: Tool = reader._boundTo({ prepare: (_tool, call) => (options) => new Relayed(nextPart(call, bound, options)) });
  return [...tools, own as T];
}

/** Each tool as the target's model sees it. Throws if they cannot go in one request. */
export function offeredTools<T extends Tool>(target: Target, tools: readonly T[]) {
  const record = RECORDS.get(target);
  if (!record) throw new TypeError("expected a target, such as targets.openai");
  const names = new Set<string>();
  const spent: { [what: string]: number } = { tools: tools.length };
  const offered = tools.map((tool) => {
    const { name, strict, cost = {}, deferred, namespace, wrapped, declaration_path = [], schema_path = [] } = tool._records.on(target.name);
    if (names.has(name)) throw new Error(`two tools are called "${name}"; give one of their specs a \`prefix\``);
    names.add(name);
    for (const [what, count] of Object.entries(cost)) spent[what] = (spent[what] ?? 0) + count;
    const entry = tool._entry(target.name);
    const declared = valueAt(entry, declaration_path);
    return {
      tool,
      name,
      entry,
      deferred,
      namespace,
      wrapped,
      description: declared.description as string | undefined,
      strict: strict || (declared.strict as false | undefined),
      get schema() {
        if (record.envelope !== "gemini_openapi") return valueAt(entry, schema_path);
        throw new TypeError(`a framework takes JSON Schema, which ${target.name} does not hold; use "gemini"`);
      },
    };
  });
  const over = Object.entries(record.limits ?? {}).filter(([what, most]) => (getKey(spent, what) ?? 0) > most);
  if (over.length) {
    const listed = over.map(([what, most]) => `${spent[what]} ${what} (at most ${most})`).join(", ");
    throw new Error(`too much for one request to ${target.name}: ${listed}; send fewer tools`);
  }
  return offered;
}
