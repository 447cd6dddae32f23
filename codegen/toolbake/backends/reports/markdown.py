"""The committed report of a toolset: each change by tool, field and target."""

import re
from collections.abc import Mapping, Sequence

from ...ir import ToolsetSpec
from ...ir.lowered import LoweredTool, TargetSummary
from ..rendering import render


def report_text(
    toolset: ToolsetSpec,
    targets: Mapping[str, tuple[TargetSummary, Sequence[LoweredTool]]],
) -> str:
    tools = {}
    for index, tool in enumerate(toolset.tools):
        changes: dict[tuple[str, str, str], list[str]] = {}
        for target, (_, lowered) in targets.items():
            for change in lowered[index].changes:
                key = change.where, change.id, change.message
                listed = changes.setdefault(key, [])
                listed += [target] * (target not in listed)
        tools[_escaped(tool.name)] = [
            (_escaped(where) or "(the tool)", id, _escaped(message), ", ".join(names))
            for (where, id, message), names in sorted(changes.items())
        ]
    tallies = {target: summary for target, (summary, _) in targets.items()}
    return render(
        "report.md", name=_escaped(toolset.name), tallies=tallies, tools=tools
    )


def _escaped(text: str) -> str:
    """Users' text in a table cell, with no markup of its own."""
    special = r"[\\`*<>&|~$#]|\[(?!\])|(?<![^\W_])_|_(?![^\W_])"
    return re.sub(special, r"\\\g<0>", re.sub(r"[\x00-\x20\x7f]+", " ", text))
