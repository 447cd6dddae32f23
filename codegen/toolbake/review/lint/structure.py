"""Nesting, undeclared effects and the token budget."""

from collections.abc import Iterator

from ...backends.provider_json.envelopes import is_deferred
from ...diagnostics import Diagnostic, Mark
from ...ir import ToolsetSpec
from ...pipeline.project import Project
from ..costs import tools_on_target
from .parameters import LintedTool

MAX_NESTING = 3


def deep_parameters(linted: LintedTool) -> Iterator[Diagnostic]:
    deep = [p for p in linted.parameters if p.depth > MAX_NESTING]
    if deep:
        message = f'"{deep[-1].path}" is nested {deep[-1].depth} objects deep'
        fix = f"flatten it to {MAX_NESTING}, or split the tool"
        yield linted.finding("deep-parameters", message, deep[-1].info.mark, fix)


def undeclared_effect(linted: LintedTool) -> Iterator[Diagnostic]:
    tool = linted.tool
    if "effect" not in tool.marks:
        message = f'"{tool.key}" has no effect, so runs as a write'
        fix = "add `effect: read`, `idempotent`, `write` or `destructive`, here or under `defaults`"
        yield linted.finding("undeclared-effect", message, tool.mark, fix)


def over_token_budget(project: Project, toolset: ToolsetSpec) -> Iterator[Diagnostic]:
    """On the target where it costs most. A tool that the provider defers costs nothing yet."""
    costs = {
        target.endpoint.name: {
            each.tool.key: each.tokens
            for each in tools_on_target(project, toolset, target)
            if not is_deferred(each.tool, target.endpoint)
        }
        for target in project.targets
    }
    name = max(costs, key=lambda name: sum(costs[name].values()), default="")
    tools, budget = costs.get(name, {}), project.config.token_budget
    if tools and (total := sum(tools.values())) > budget:
        largest = sorted(tools, key=lambda key: -tools[key])[:3]
        listed = ", ".join(f"{key} {tools[key]:,}" for key in largest)
        message = (
            f'"{toolset.name}" costs about {total:,} tokens on {name}, '
            f"over the budget of {budget:,} (most: {listed})"
        )
        fix = "shorten those, split the toolset, or raise token_budget"
        mark = Mark(toolset.tools[0].mark.file, 1, 1)
        yield Diagnostic("over-token-budget", message, mark, fix, "warning")
