"""A spec as an import wrote it, with its `source`, still compiles to the same tools."""

from generated import shop

assert list(shop.TOOLS) == ["find", "wipe"]
assert shop.TOOLS["find"].policy.effect == "read"
assert shop.TOOLS["wipe"].policy.effect == "destructive"
