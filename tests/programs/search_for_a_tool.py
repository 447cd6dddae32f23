"""Offers a catalogue through search."""

from shop_app import toolbox
from tools import Call, targets

searchable = toolbox.searchable(pinned=["edit"])
names = [tool["name"] for tool in targets.mcp.tools(searchable)]
assert names[:4] == ["edit", "search_tools", "describe_tool", "call_tool"]
[found] = searchable.run([Call("search_tools", {"query": "picture"})])
assert found.content.startswith("admin_wipe")
[called] = searchable.run([Call("call_tool", {"name": "count", "arguments": {"?": 1}})])
assert called.status == "invalid"
