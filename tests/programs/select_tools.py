"""Picks the tools that a text is about."""

from shop_app import toolbox
from tools import targets

assert list(toolbox.tools) == ["count", "edit", "admin_wipe"]
assert list(toolbox.select("picture", limit=1).tools) == ["admin_wipe"]
chosen = toolbox.select(
    "库存",
    pinned=["admin_wipe"],
    whole_toolsets=True,
    max_tokens=5000,
    target=targets.openai,
    embed=lambda texts: [[1.0, len(text)] for text in texts],
)
assert chosen.tools.keys() == toolbox.tools.keys()
