// A scripted model for the AI SDK, and a client of the MCP SDK, both in this process.
import { Client, InMemoryTransport } from "@modelcontextprotocol/client";
import { CfWorkerJsonSchemaValidator } from "@modelcontextprotocol/client/validators/cf-worker";
import { McpServer } from "@modelcontextprotocol/server";
import { generateText, stepCountIs } from "ai";
import { MockLanguageModelV4 } from "ai/test";
import * as targets from "./web/targets.ts";
import { register } from "./web/integrations/mcp.ts";

/** `next` is given the output that the prompt ends with, if any, and gives the model's call as `[name, input]`, if any. */
export function scripted(next) {
  const doGenerate = async ({ prompt }) => {
    const call = next(prompt.at(-1).content[0].output);
    const content = call ? [{ type: "tool-call", toolCallId: `call_${prompt.length}`, toolName: call[0], input: JSON.stringify(call[1]) }] : [];
    return { content, warnings: [], finishReason: { unified: call ? "tool-calls" : "stop" }, usage: { inputTokens: {}, outputTokens: {} } };
  };
  return new MockLanguageModelV4({ doGenerate });
}

/** The outputs that the model read. */
export async function converse(tools, first, next = (_output) => undefined) {
  const outputs = [];
  const model = scripted((output) => (output ? (outputs.push(output), next(output)) : first));
  await generateText({ model, prompt: "Go.", tools, stopWhen: stepCountIs(100) });
  return outputs;
}

export function mcpClient() {
  return new Client({ name: "test", version: "1" }, { jsonSchemaValidator: new CfWorkerJsonSchemaValidator() });
}

/** A client of a new server, on which each group of tools is registered by itself. */
export async function connected(...groups) {
  const [server, client] = [new McpServer({ name: "test", version: "1" }), mcpClient()];
  for (const bound of groups) register(server, targets.mcp, bound);
  const [near, far] = InMemoryTransport.createLinkedPair();
  await Promise.all([server.connect(far), client.connect(near)]);
  return client;
}
