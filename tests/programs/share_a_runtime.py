"""Builds a second package on the first one's runtime, and uses both in one Toolbox."""

from command_line import toolbake

import generated

toolbake("-C", "desk", "generate")
from desk import tools  # noqa: E402

assert tools.ToolError is generated.ToolError
bound = [generated.shop.TOOLS["save"].bind(repr), tools.status.TOOLS["ping"].bind(repr)]
offered = tools.targets.anthropic.tools(generated.Toolbox(bound))
assert [tool["name"] for tool in offered] == ["save", "ping", "read_result"]
