"""A small MCP server that lists one tool a page. As a script it speaks on its pipes."""

import json
import os
import sys

POINT = {
    "type": "object",
    "properties": {"x": {"type": "number"}, "y": {"type": "number"}},
}
TOOLS = [
    {"name": "move", "inputSchema": {"type": "object", "properties": {"point": POINT}}},
    {"name": "bare", "inputSchema": {"point": POINT}},
    {"name": "broken", "inputSchema": {"type": "object", "properties": {"a": 1}}},
    {
        "name": "last",
        "inputSchema": {"type": "object"},
        "annotations": {"readOnlyHint": True},
    },
    {
        "name": "research",
        "inputSchema": {"type": "object"},
        "execution": {"taskSupport": "required"},
    },
]
# The cursor of each page. An empty one is as good as any other.
CURSORS = [None, "1", "", "3", "4"]


def answer(request, quirks=()):
    reply = {"jsonrpc": "2.0", "id": request["id"]}
    if request["method"] == "initialize":
        info = {"name": os.environ.get("SERVER_NAME", "plotter"), "version": "1"}
        version = request["params"]["protocolVersion"]
        result = {
            "protocolVersion": version,
            "capabilities": {"tools": {}},
            "serverInfo": info,
        }
        return {**reply, "result": result}
    if request["method"] != "tools/list":
        return {**reply, "error": {"code": -32601, "message": "Method not found"}}
    cursor = (request.get("params") or {}).get("cursor")
    if "refuses-empty" in quirks and cursor == "":
        return {**reply, "error": {"code": -32602, "message": "Invalid cursor"}}
    if {"ends-with-empty", "refuses-empty"} & {*quirks}:
        return {**reply, "result": {"tools": TOOLS[:1], "nextCursor": ""}}
    page = CURSORS.index(cursor)
    result = {"tools": [TOOLS[page]]}
    if page + 1 < len(TOOLS):
        result["nextCursor"] = CURSORS[page + 1]
    elif "endless" in quirks:
        result["nextCursor"] = "3"
    return {**reply, "result": result}


if __name__ == "__main__":
    for line in sys.stdin:
        if "id" in (request := json.loads(line)) and "silent" not in sys.argv:
            print(json.dumps(answer(request, sys.argv)), flush=True)
