/** Bound tools as the `tools` of the Vercel AI SDK. */

// @ts-ignore: the folder is type-checked also where this package is not installed.
import { jsonSchema, type ToolSet } from "ai";
import { claim, presented, type Execution } from "../ai_approval.ts";
import { InvalidArguments } from "../faults.ts";
import { declarations, type Target } from "../target.ts";
import { boundTools, errorForModel, type BoundTool } from "../tool.ts";

/**
 * For `generateText` or `streamText`: `tools(targets.openai_strict, weather.bind(handlers))`.
 *
 * The model is sent the target's JSON as it was compiled. A tool that needs approval is marked so,
 * and runs only when the history holds a person's answer, whatever `toolApproval` says.
 */
export function tools(target: Target, ...bound: (BoundTool | readonly BoundTool[])[]): ToolSet {
  const entries = declarations(target, boundTools(bound)).map(({ tool, name, description, schema, strict }) => {
    // The SDK writes the value that `validate` gives into the history. So it gives what the model
    // wrote: decoded arguments would not fit the target's schema, and hold the host's values.
    const validate = async (value: unknown) => {
      try {
        if (tool.needsApproval) return { success: true as const, value: await presented(tool, target, value) };
        tool.parse(value, target, { repair: tool.policy.repair });
        return { success: true as const, value };
      } catch (error) {
        if (!(error instanceof InvalidArguments)) throw error;
        return { success: false as const, error };
      }
    };
    const execute = async (input: unknown, execution: Execution) => {
      try {
        const approved = tool.needsApproval && (await claim(tool, target, name, input, execution));
        return await tool.run(input, target, { approved });
      } catch (error) {
        throw errorForModel(tool, error);
      }
    };
    const definition = {
      description,
      inputSchema: jsonSchema(schema, { validate }),
      needsApproval: tool.needsApproval,
      execute,
      ...(strict === undefined ? {} : { strict }),
    };
    return [name, definition] as const;
  });
  return Object.fromEntries(entries);
}
