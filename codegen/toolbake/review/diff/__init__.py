"""Compares two versions of the specs. A change is called safe only where that is proved.

`summary` pairs the tools and compares their guards, routes and Python names (tools.py), their
schemas (schemas.py, which asks subtyping.py whether one allows all that the other does), and
their JSON on each target (targets.py).
"""

from collections.abc import Iterator
from dataclasses import dataclass

from ...diagnostics import Mark
from ...names import portable_name
from ...pipeline.project import Project
from ..project import fatal_errors
from .change import KINDS, Change
from .targets import TokenChange, by_target, target_changes, token_changes
from .tools import new_labels, new_tools, tool_changes, tools_by_label, toolset_changes


@dataclass(frozen=True)
class Summary:
    changes: list[Change]
    """New tools first, and then the gravest kind."""
    tokens: list[TokenChange]
    """Of the toolsets that changed; none if no count did."""


def summary(old: Project, new: Project) -> Summary:
    before, after = tools_by_label(old.toolsets), tools_by_label(new.toolsets)
    became = new_labels(before, after)
    unknown = _unreadable(old)
    changes = [*_toolset_changes(old, new)]
    for was, tool in before.items():
        if was in became:
            changes += tool_changes(was, tool, became[was], after[became[was]])
        else:
            message = "removed" + " (it was deprecated)" * bool(tool.deprecated)
            changes.append(
                Change("breaking-tool", message).of(was, Mark(tool.mark.file))
            )
    earlier = {label: was for was, label in became.items()}
    if not unknown:
        changes += new_tools({k: tool for k, tool in after.items() if k not in earlier})

    touched = {change.tool.partition(".")[0] for change in changes}
    touched |= {became[was].partition(".")[0] for was in became if became[was] != was}
    # A new tool may take the name that a target had given to a tool of any toolset.
    if any(label not in before for label in after):
        touched |= {
            label.partition(".")[0]
            for label, tool in after.items()
            if portable_name(tool.name, "tool") != tool.name
        }
    lowered = by_target(old, touched), by_target(new, touched)
    changes += [*unknown, *target_changes(*lowered, earlier)]
    tokens = token_changes(*lowered)
    return Summary(
        sorted(changes, key=lambda change: KINDS.index(change.kind)),
        tokens if any(count.before != count.after for count in tokens) else [],
    )


def _toolset_changes(old: Project, new: Project) -> Iterator[Change]:
    now = {toolset.name: toolset for toolset in new.toolsets}
    for toolset in old.toolsets:
        file = new.config.specs / now.get(toolset.name, toolset).file
        for change in toolset_changes(toolset, now.get(toolset.name), old.toolsets):
            yield change.of(toolset.name, Mark(file.as_posix()))


def _unreadable(old: Project) -> list[Change]:
    """While a file's old tools are unknown, no tool can be called new."""
    by_file: dict[str, Change] = {}
    for error in fatal_errors(old):
        if error.mark:
            file, line, _ = error.mark
            message = f"did not compile then (line {line}: {error.message}), so its tools are not compared"
            by_file.setdefault(
                file, Change("unjudged-change", message).of(file, Mark(file))
            )
    return list(by_file.values())
