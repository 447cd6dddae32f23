"""Print a tool's JSON as a target gets it.

What is re-encoded, and so must be decoded by any program that sends this JSON, is listed on stderr.
With --diff, print how the JSON differs from the spec's schema (with its references resolved), and the reason for each change.
"""

import argparse
import difflib
import sys
from typing import Any, TextIO

from ..backends.envelopes import entry
from ..backends.json_text import json_text
from ..backends.reports import Reason, grouped
from ..config import load_config
from ..diagnostics import Diagnostic, Failure
from ..ir import ToolSpec
from ..ir.lowered import LoweredTool
from ..jsonschema.keywords import map_children
from ..pipeline.project import find_target, find_tool, load_project
from .printing import paint, printable

_RE_ENCODED = "Re-encoded: a program that sends this JSON itself must decode these."
_RESTATED = "Restated: these need no decoding."


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("tool", metavar="TOOL", help="a tool's name, or TOOLSET.TOOL")
    add(
        "--target",
        help="one of the project's targets or a built-in one (default: the first)",
    )
    add("--diff", action="store_true", help="show what changed for the target, and why")


def run(options: argparse.Namespace) -> int:
    project = load_project(load_config())
    toolset, tool = find_tool(project, options.tool)
    if not (options.target or project.targets):
        raise Failure(
            Diagnostic("not-found", "config lists no target", None, "give --target")
        )
    target = find_target(project, options.target or project.targets[0].endpoint.name)
    lowered = project.lowered(toolset, target)[toolset.tools.index(tool)]
    reasons = grouped(lowered.changes)
    re_encoded = [reason for reason in reasons if reason.re_encoded]
    if not options.diff:
        print(json_text(entry(tool, lowered, target.endpoint)), end="", flush=True)
        _print_reasons(_RE_ENCODED, re_encoded, sys.stderr)
        return 0
    _print_diff(tool, lowered, target.endpoint.name)
    _print_reasons(_RE_ENCODED, re_encoded, sys.stdout)
    _print_reasons(_RESTATED, reasons[len(re_encoded) :], sys.stdout)
    for refusal in lowered.refusals:
        print(printable(f"The provider would refuse {refusal}. [not-accepted]"))
    return 0


def _print_diff(tool: ToolSpec, lowered: LoweredTool, target: str) -> None:
    before = _lines(tool.name, tool.description, tool.offered.schema)
    after = _lines(lowered.name, lowered.description, lowered.schema)
    for line in difflib.unified_diff(
        before, after, "spec", target, lineterm="", n=len(before)
    ):
        style = {"+": "good", "-": "error"}.get(line[0])
        print(paint(printable(line), style, sys.stdout) if style else printable(line))
    print(
        f"\n{tool.name} on {target}: {lowered.status.replace('local', 'checked locally')}"
    )


def _print_reasons(heading: str, reasons: list[Reason], file: TextIO) -> None:
    if reasons:
        print(f"\n{heading}", file=file)
    for reason in reasons:
        fields = ", ".join(path or "(the tool)" for path in reason.fields)
        print(printable(f"  {fields}"), file=file)
        print(printable(f"    {reason.sentence} [{reason.id}]"), file=file)


def _lines(name: str, description: str, schema: dict[str, Any]) -> list[str]:
    return json_text(
        {"name": name, "description": description, "parameters": _ordered(schema)}
    ).split("\n")[:-1]


def _ordered(schema: Any) -> Any:
    """Keywords in one order on both sides, so that only real changes show."""
    if not isinstance(schema, dict):
        return schema
    ordered = map_children(schema, _ordered)
    return dict(sorted(ordered.items(), key=lambda pair: (pair[0] != "type", pair[0])))
