"""The specs that the tests of the SDKs, the types and the bundles share."""

SPECS = {
    "desk": """
tools:
  tickets.update:
    description: Change a ticket.
    aliases: [edit_ticket]
    parameters:
      required: [id, tenant]
      properties:
        id: {type: integer, minimum: 1}
        tenant: {type: string, valueFrom: tenant}
        title: {type: string}
        note: {type: [string, "null"]}
        labels: {type: object, additionalProperties: {type: string}}
    returns: {type: object, required: [id], properties: {id: {type: integer}}}
    keep: [id]
  purge:
    description: Delete every ticket.
    effect: destructive
    returns: {type: integer}
  crash:
    description: Always fails.
""",
    "other": "tools: {elsewhere: {description: ONLY_IN_OTHER}}",
}
TARGETS = ["openai_strict", "anthropic", "mcp"]
HANDLERS = """
import { desk, targets } from "./web/index.ts";
const handled: unknown[] = [];
const bound = desk.given({ tenant: "TENANT-1" }).bind({
  "tickets.update": (args) => (handled.push(args), { id: args.id, internal: "x" }),
  purge: async () => (handled.push("purge"), 3),
  crash() {
    throw new Error("password=SECRET");
  },
});
"""
