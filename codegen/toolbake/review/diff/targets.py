"""What a change does on each target: what it can no longer enforce, and what it costs."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple, TypeAlias

from ...diagnostics import Mark
from ...ir.lowered import LoweredTool
from ...pipeline.project import Project
from ..costs import ToolOnTarget, tools_on_target
from .change import Change
from .wire_calls import wire_changes

_LOSSES = {
    "constraint-moved": "checked only locally: {}",
    "union-flattened": "{}",
    "reference-cut": "{}",
    "value-as-text": "{}",
    "not-strict": "{}",
}

ByTarget: TypeAlias = dict[str, dict[str, ToolOnTarget]]
"""By target, then by `toolset.tool`."""


class TokenChange(NamedTuple):
    target: str
    before: int
    after: int


def by_target(project: Project, toolsets: Collection[str]) -> ByTarget:
    return {
        target.endpoint.name: {
            f"{toolset.name}.{each.tool.key}": each
            for toolset in project.toolsets
            if toolset.name in toolsets
            for each in tools_on_target(project, toolset, target)
        }
        for target in project.targets
    }


def token_changes(old: ByTarget, new: ByTarget) -> list[TokenChange]:
    def total(tools: dict[str, ToolOnTarget]) -> int:
        return sum(tool.tokens for tool in tools.values())

    return [
        TokenChange(target, total(old[target]), total(new[target])) for target in new
    ]


def new_losses(
    old: ByTarget, new: ByTarget, was: Mapping[str, str]
) -> Iterator[Change]:
    """`was` gives a tool's old label. Targets that lose the same thing share a line."""
    targets_of: dict[tuple[str, str, Mark], list[str]] = {}
    for target, tools in new.items():
        for label, now in tools.items():
            before = old[target].get(was.get(label, ""))
            known = (
                {_without_numbers(m) for m, _ in _losses(before.lowered)}
                if before
                else set()
            )
            for message, mark in _losses(now.lowered):
                if _without_numbers(message) not in known:
                    key = label, message, mark or now.tool.mark
                    targets_of.setdefault(key, []).append(target)
    for (label, message, mark), targets in targets_of.items():
        yield Change("new-loss", label, f"{message} ({_listed(targets, new)})", mark)


def misread_calls(
    old: ByTarget, new: ByTarget, was: Mapping[str, str]
) -> Iterator[Change]:
    """Targets on which the same goes wrong share a line."""
    changes: dict[tuple[str, str], tuple[Change, list[str]]] = {}
    for target, tools in new.items():
        for label, now in tools.items():
            before = old[target].get(was.get(label, ""))
            for verdict in wire_changes(before, now) if before else ():
                change = verdict.of(label, now.tool.mark)
                changes.setdefault((label, verdict.message), (change, []))[1].append(
                    target
                )
    for change, targets in changes.values():
        yield replace(change, message=f"{change.message} ({_listed(targets, new)})")


def _listed(targets: list[str], every: ByTarget) -> str:
    names = dict.fromkeys(targets)
    return "every target" if len(names) == len(every) > 1 else ", ".join(names)


def _losses(lowered: LoweredTool) -> Iterator[tuple[str, Mark | None]]:
    for reason in lowered.refusals:
        yield f"refused, so the build fails: {reason}", None
    for change in lowered.changes:
        if change.id in _LOSSES:
            where = f'"{change.where}": ' if change.where else ""
            yield where + _LOSSES[change.id].format(change.message), change.mark


def _without_numbers(message: str) -> str:
    """A bound that was lost before is not newly lost when its number changes."""
    return re.sub(r"(?<= )-?\d[\d.,e+-]*", "", message)
