"""Tools as a target is sent them, with the estimate of what each costs."""

from typing import Any, NamedTuple

from ..backends.provider_json.envelopes import entry, tokens
from ..ir import ToolsetSpec, ToolSpec
from ..ir.lowered import LoweredTool
from ..lower.targets import ResolvedTarget
from ..pipeline.project import Project


class ToolOnTarget(NamedTuple):
    tool: ToolSpec
    lowered: LoweredTool
    entry: dict[str, Any]
    tokens: int


def tools_on_target(
    project: Project, toolset: ToolsetSpec, target: ResolvedTarget
) -> list[ToolOnTarget]:
    tools = []
    for tool, lowered in zip(
        toolset.tools, project.lowered(toolset, target), strict=True
    ):
        wire = entry(tool, lowered, target.endpoint)
        tools.append(ToolOnTarget(tool, lowered, wire, tokens(wire)))
    return tools
