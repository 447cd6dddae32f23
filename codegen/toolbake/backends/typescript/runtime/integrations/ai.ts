/**
 * Bound tools as the `tools` of the Vercel AI SDK.
 *
 * Approvals are judged by the SDK's history alone. That it executes a call is no sign of consent:
 * its `toolApproval` option replaces `needsApproval`, a history can be sent twice, and the tools may
 * have changed since the question.
 *
 * The SDK saves two forms of a call's input: what `validate` gave, which the person and the model
 * see, and what `validate` was given, as the request's `inputSchemaInput`. The second carries a seal,
 * a salted digest of the call as it will run.
 */

// @ts-ignore: the folder is type-checked also where this package is not installed.
import { jsonSchema, type ToolSet } from "ai";
import { base64 } from "../bytes.ts";
import { InvalidArguments, refusal, ToolError, unlessInvalid } from "../errors.ts";
import { canonicalJson, exactNumbers, getKey, isExactNumber, isObject, sameJson, type Json, type JsonObject } from "../json.ts";
import type { ReplyFile } from "../results.ts";
import { offeredTools, withReader, type Target } from "../target.ts";
import { boundTools, errorForModel, type BoundTool, type Tool } from "../tool.ts";

const SEAL = "toolbake:seal";
/** The key of an output that holds an image. An output is plain JSON, since the SDK may save it. */
const IMAGE = "toolbake:image";
/** A digest for each approval that this process has used. To forget one would let it run again. */
const CLAIMED = new Set<string>();

/** The SDK's options of `execute`, as far as they are read. */
interface Execution {
  toolCallId: string;
  messages: readonly { content: unknown }[];
  abortSignal?: AbortSignal;
}

/**
 * For `generateText` or `streamText`: `tools(targets.openai_strict, weather.bind(handlers))`.
 *
 * The model is sent the target's JSON as it was compiled. A tool that needs approval is marked so,
 * and runs only when the history holds a person's answer, whatever `toolApproval` says. `read_result`
 * is added, and opens only the handles that the history's results hold.
 */
export function tools(target: Target, ...bound: (BoundTool | readonly BoundTool[])[]): ToolSet {
  const entries = offeredTools(target, withReader(target, boundTools(bound))).map(({ tool, name, description, schema, strict }) => {
    // The SDK writes the value that `validate` gives into the history. So it gives what the model
    // wrote: decoded arguments would not fit the target's schema, and hold the host's values.
    const validate = async (value: unknown) => {
      try {
        return { success: true as const, value: asks(tool, target, value) ? await presented(tool, target, value) : value };
      } catch (error) {
        if (!(error instanceof InvalidArguments)) throw error;
        return { success: false as const, error };
      }
    };
    const execute = async (input: unknown, execution: Execution) => {
      try {
        const approved = tool.needsApproval && (await claim(tool, target, name, input, execution));
        return await outputOf(tool, target, input, approved, execution);
      } catch (error) {
        throw errorForModel(tool, error);
      }
    };
    const definition = {
      description,
      inputSchema: jsonSchema(schema, { validate }),
      needsApproval: tool.policy.approval === "when" ? (input: unknown) => asks(tool, target, input) : tool.needsApproval,
      execute,
      ...(tool._records.record().http && { toModelOutput }),
      ...(strict === undefined ? {} : { strict }),
    };
    return [name, definition] as const;
  });
  return Object.fromEntries(entries);
}

async function outputOf(tool: BoundTool, target: Target, input: unknown, approved: boolean, execution: Execution): Promise<Json> {
  let image: JsonObject | undefined;
  // Chat Completions takes no image in a result, and the SDK would send its base64 as text.
  const seesImages = tool._records.on(target.name).wire !== "chat";
  const onFile = ({ isImage, data, mediaType }: ReplyFile) => isImage && seesImages && Boolean((image = { data: base64(data), mediaType }));
  const isShown = (text: string) => partsOf(execution).some((part) => part.type === "tool-result" && JSON.stringify(part).includes(text));
  const _wasShown = execution?.messages?.length ? isShown : undefined;
  const { shown } = await tool._answer(input, target, { approved, onFile, signal: execution?.abortSignal, _wasShown });
  if (image) return { [IMAGE]: image, text: typeof shown === "string" ? shown : JSON.stringify(shown) };
  // The SDK parses an output's JSON again, which would round an exact number.
  const isFragile = isExactNumber(shown) || !exactNumbers(shown).next().done || (isObject(shown) && IMAGE in shown);
  return isFragile ? JSON.stringify(shown) : shown;
}

function toModelOutput({ output }: { output: any }) {
  if (typeof output === "string") return { type: "text" as const, value: output };
  if (!output?.[IMAGE]) return { type: "json" as const, value: output };
  const { data, mediaType } = output[IMAGE];
  const file = { type: "file" as const, data: { type: "data" as const, data }, mediaType };
  return { type: "content" as const, value: [{ type: "text" as const, text: output.text }, file] };
}

function partsOf({ messages }: Execution): any[] {
  return messages.flatMap(({ content }) => (Array.isArray(content) ? content : []));
}

/** Whether a person is to be asked, or has been. Throws for an invalid call. */
function asks(tool: Tool, target: Target, input: unknown): boolean {
  if (tool.needsApproval && isObject(input) && SEAL in input) return true;
  return tool.needsApprovalFor(asItRuns(tool, target, input));
}

/** Seals `input` in place, and gives what the person is shown: the call as it was written, with its defaults. */
async function presented(tool: Tool, target: Target, input: unknown): Promise<JsonObject> {
  if (!isObject(input)) throw refusal([], "the arguments must be one JSON object");
  const { seal, written } = opened(input);
  const call = asItRuns(tool, target, written);
  if (seal === undefined && !sameJson(call, written)) Reflect.set(input, SEAL, await sealOf(call, crypto.randomUUID()));
  const decoded = tool.decode(written, target, { repair: tool.policy.repair });
  const { http } = tool._records.record();
  let shown = written;
  for (const [key, value] of Object.entries(tool._withoutHost(structuredClone(call)))) {
    if (Object.hasOwn(decoded, key) && sameJson(value, decoded[key]!)) continue;
    // What is shown is what runs, and a request sends only the defaults of its path and its headers.
    if (http && getKey(http.encoding, key)?.default === undefined) continue;
    // This is the spec's form of the value, which most targets read too.
    const fuller = { ...shown, [key]: value };
    if (sameJson(unlessInvalid(() => asItRuns(tool, target, fuller)), call)) shown = fuller;
  }
  return shown;
}

/** Whether a person approved this call. Throws if that approval is used up, or was for another call. */
async function claim(tool: Tool, target: Target, name: string, input: unknown, execution: Execution): Promise<boolean> {
  const request = approvedRequest(name, input, execution);
  if (!request) return false;
  const { seal, written } = opened(request.inputSchemaInput ?? input);
  const key = await digest([request.approvalId, request.toolCallId, name, input as Json]);
  const call = asItRuns(tool, target, written);
  const isSame = seal === undefined ? sameJson(call, written) : seal === (await sealOf(call, String(seal).split(":")[0]!));
  if (CLAIMED.has(key)) throw new ToolError("The call was already started once with this approval, so it did not run again. Do not repeat it.");
  if (!isSame) throw new ToolError("The call did not run: what it would do has changed since the user approved it. Make it again, to ask anew.");
  CLAIMED.add(key);
  return true;
}

/** A provider may give two calls one id, so only what follows the latest of them counts. */
function approvedRequest(name: string, input: unknown, execution: Execution) {
  const [parts, { toolCallId }] = [partsOf(execution), execution];
  const isOwn = (type: string) => (part: any) => part.type === type && part.toolCallId === toolCallId;
  const at = parts.findLastIndex(isOwn("tool-call"));
  const later = parts.slice(at + 1);
  if (parts[at]?.toolName !== name || !sameJson(parts[at].input, input) || later.some(isOwn("tool-result"))) return undefined;
  const request = later.find(isOwn("tool-approval-request"));
  const answers = later.filter((part) => part.type === "tool-approval-response" && part.approvalId === request?.approvalId);
  return answers.length && answers.every(({ approved }) => approved === true) ? request : undefined;
}

function opened({ [SEAL]: seal, ...written }: JsonObject): { seal: Json | undefined; written: JsonObject } {
  return { seal, written };
}

function asItRuns(tool: Tool, target: Target, written: unknown): JsonObject {
  return tool.parse(written, target, { repair: tool.policy.repair });
}

async function sealOf(call: JsonObject, salt: string): Promise<string> {
  return `${salt}:${await digest([salt, call])}`;
}

async function digest(value: Json): Promise<string> {
  const bytes = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(canonicalJson(value)));
  return btoa(String.fromCharCode(...new Uint8Array(bytes)));
}
