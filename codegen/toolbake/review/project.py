"""What every review asks of a loaded project: whether it can go on, and what each target is sent."""

from typing import Any, NamedTuple

from ..backends.envelopes import entry, tokens_before_search
from ..diagnostics import Diagnostic
from ..diagnostics.levels import can_lower
from ..ir import ToolsetSpec, ToolSpec
from ..ir.lowered import LoweredTool
from ..lower.targets import ResolvedTarget
from ..pipeline.project import Project


def fatal_errors(project: Project) -> list[Diagnostic]:
    """The errors that stop a review. Others, such as an example that has gone stale, do not."""
    return [error for error in project.diagnostics if not can_lower(error.id)]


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
        cost = tokens_before_search(wire, lowered)
        tools.append(ToolOnTarget(tool, lowered, wire, cost))
    return tools
