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
]


def answer(request, endless=False):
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
    page = int((request.get("params") or {}).get("cursor") or 0)
    result = {"tools": [TOOLS[page]]}
    if endless or page + 1 < len(TOOLS):
        result["nextCursor"] = str((page + 1) % len(TOOLS))
    return {**reply, "result": result}


if __name__ == "__main__":
    for line in sys.stdin:
        if "id" in (request := json.loads(line)) and "silent" not in sys.argv:
            print(json.dumps(answer(request, "endless" in sys.argv)), flush=True)
