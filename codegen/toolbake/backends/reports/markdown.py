"""The committed report of a toolset: what each target changes in each tool, and why."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import TypeAlias

from ...ir import ToolsetSpec, ToolSpec
from ...ir.lowered import LoweredTool, TargetSummary
from ..rendering import render
from .reasons import grouped

Row: TypeAlias = tuple[str, str, str]
"""A reason, its fields and its targets, as Markdown."""
ToolReport: TypeAlias = tuple[str, list[Row]]

_COMMON = 4  # a reason that this many tools share is listed once, and not under each


def tool_report(tool: ToolSpec, by_target: Mapping[str, LoweredTool]) -> ToolReport:
    """A tool's name and rows, as plain data that the build cache can hold."""
    targets: dict[tuple[bool, str, str], list[str]] = {}
    for target, lowered in by_target.items():
        for id, sentence, fields, re_encoded in grouped(lowered.changes):
            why = f"{'**Re-encoded.** ' * re_encoded}{_escaped(sentence)} (`{id}`)"
            paths = ", ".join(_escaped(path) or "the tool" for path in fields)
            targets.setdefault((not re_encoded, why, paths), []).append(target)
    rows = [
        (why, paths, ", ".join(on)) for (_, why, paths), on in sorted(targets.items())
    ]
    return _escaped(tool.name), rows


def toolset_report(
    toolset: ToolsetSpec,
    summaries: Mapping[str, TargetSummary],
    tools: Sequence[ToolReport],
) -> str:
    uses = Counter(why for _, rows in tools for why in {row[0] for row in rows})
    own: dict[str, list[Row]] = {}
    common: dict[str, dict[str, list[str]]] = {}
    for name, rows in tools:
        for why, paths, targets in rows:
            if uses[why] < _COMMON:
                own.setdefault(name, []).append((why, paths, targets))
            else:
                use = name if paths == "the tool" else f"{name} ({paths})"
                common.setdefault(why, {}).setdefault(targets, []).append(use)
    return render(
        "report.md",
        name=_escaped(toolset.name),
        summaries=summaries,
        own=own,
        common=sorted(common.items()),
        unchanged=[name for name, rows in tools if not rows],
    )


@lru_cache(maxsize=4096)
def _escaped(text: str) -> str:
    """Users' text in a table cell, with no markup of its own."""
    special = r"[\\`*<>&|~$#]|\[(?!\])|(?<![^\W_])_|_(?![^\W_])"
    return re.sub(special, r"\\\g<0>", re.sub(r"[\x00-\x20\x7f]+", " ", text))
