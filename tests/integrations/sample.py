"""Tools that every integration is tried with."""

import asyncio
import json
import re

SPEC = """
closed: true
$defs:
  Node:
    title: A node
    type: object
    required: [label]
    properties:
      label: {type: string}
      children: {type: array, items: {$ref: "#/$defs/Node"}}
tools:
  get_weather:
    description: Weather for a city, such as 北京.
    effect: read
    cache: 60
    retries: 0
    parameters:
      type: object
      required: [city]
      properties:
        city: {type: string, minLength: 1}
        days: {type: integer, maximum: 7, default: 1}
    returns:
      type: object
      required: [temperature]
      properties: {temperature: {type: number}}
  notes.edit:
    description: Edit a note.
    effect: idempotent
    parameters:
      type: object
      properties:
        due: {type: [string, "null"]}
        tags: {type: object, additionalProperties: {type: string}}
        self: {type: string}
        config: {type: string}
        runtime: {type: string}
        run_manager: {type: string}
  count:
    description: Count upwards.
    effect: read
    max_result_tokens: 60
    parameters: {type: object, required: [to], properties: {to: {type: integer}}}
    returns: {type: array, items: {type: integer}}
  plant:
    description: Plant a tree.
    parameters: {type: object, required: [tree], properties: {tree: {$ref: "#/$defs/Node"}}}
  wipe: {description: Delete everything., effect: destructive}
  draw: {description: Draw a chart., effect: read}
  stall: {description: Never answer., effect: read, timeout: 0.05, retries: 0}
"""
TARGETS = [
    *("mcp", "openai", "openai_strict", "openai_chat", "openai_chat_strict"),
    *("anthropic", "gemini", "gemini_openapi", "gemini_interactions", "bedrock"),
]
PNG = b"\x89PNG\r\n\x1a\n"


def toolbox(pkg, ran, **settings):
    """`ran` gets the name and the arguments of each call that reaches its handler."""

    def get_weather(args):
        print("a handler may print")
        if args.city == "Atlantis":
            raise pkg.ToolError("No station in Atlantis.")
        if args.city == "Crash":
            raise RuntimeError("a secret")
        return {"temperature": 21.5}

    handlers = {
        "get_weather": get_weather,
        "count": lambda args: list(range(args.to)),
        "draw": lambda args: ["A chart.", pkg.Image(PNG)],
        "stall": lambda args: asyncio.Event().wait(),
    }

    def bound(tool):
        def handler(args):
            ran.append((tool.name, tool.dump(args)))
            return handlers.get(tool.name, lambda args: "Done.")(args)

        return tool.bind(handler)

    return pkg.Toolbox(*map(bound, pkg.sample.TOOLS.values()), **settings)


def numbers_in(parts):
    """The list that `count` gave, from the parsed parts of its cut result."""
    return [n for part in parts for n in part if isinstance(n, int)]


async def count_to_its_end(client, to):
    """Calls `count` with an MCP client, and follows each handle."""
    texts = [(await client.call_tool("count", {"to": to})).content[0].text]
    while handle := re.search(r"res_[\w-]+", texts[-1]):
        part = await client.call_tool("read_result", {"handle": handle[0]})
        assert not part.is_error, part.content[0].text
        texts.append(part.content[0].text)
    assert len(texts) > 1
    return numbers_in(map(json.loads, texts))
