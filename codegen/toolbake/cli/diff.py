"""Compare the specs on disk with those at a git revision, in one summary:

  New tools    each with its effect
  Breaking     a tool or field removed or renamed, a field newly required, a type, enum
               or bound narrowed, a weaker `returns`, a more dangerous `effect`, a
               weaker guard, a changed route, a name that now means something else;
               with a call that used to pass and now fails, where one is found
  Not judged   neither proved safe nor shown to break
  New losses   what a target can no longer enforce
  Deprecated, Safe, Wording with the old and the new text, and the change in tokens

The exit status is 1 if a change is breaking.
"""

import argparse
import difflib
import json
import sys
from collections import Counter
from itertools import groupby, islice

from ..config import load_config
from ..diagnostics import Diagnostic, Failure, has_errors
from ..pipeline.project import load_project
from ..review.diff import summary
from ..review.diff.change import Change
from ..review.diff.targets import TokenChange
from ..review.project import fatal_errors
from ..review.revision import specs_at
from ..runtime.core.faults import short_json
from .printing import as_json, paint, print_diagnostics, printable

_HEADINGS = {
    "added": ("New tools", "bold"),
    "breaking": ("Breaking", "error"),
    "unjudged": ("Not judged", "warning"),
    "loss": ("New losses", "warning"),
    "deprecated": ("Deprecated", "note"),
    "safe": ("Safe", "good"),
    "wording": ("Wording", "note"),
}
_EXAMPLE_WIDTH = 400


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--against",
        metavar="GIT_REF",
        default="HEAD",
        help="a commit, branch or tag (default: HEAD)",
    )
    parser.add_argument(
        "--format",
        choices=["text", "json", "github"],
        default="text",
        help="text (the default), JSON or GitHub annotations, on standard output",
    )


def run(options: argparse.Namespace) -> int:
    config = load_config()
    new = load_project(config)
    if errors := fatal_errors(new):
        raise Failure(*errors)
    result = summary(load_project(config, specs_at(config, options.against)), new)
    listed = [
        (change, diagnostic)
        for change in result.changes
        for diagnostic in config.levels.apply([change.diagnostic])
    ]
    # Config may hide lines, but the totals count every change.
    totals = _totals(result.changes, options.against)
    if options.format == "json":
        _print_json(listed, result.tokens, options.against)
    elif options.format == "github":
        _print_annotations(listed, result.tokens, totals)
    else:
        _print_text([change for change, _ in listed], result.tokens, totals)
    return int(has_errors(diagnostic for _, diagnostic in listed))


def _totals(changes: list[Change], against: str) -> str:
    counts = Counter(change.kind for change in changes)
    words = [f"{_HEADINGS[kind][0].lower()} {n}" for kind, n in counts.items()]
    return f"Against {against}: {', '.join(words) or 'no changes'}."


def _example(change: Change) -> str:
    labels = {"breaking-result": "now possible", "breaking-guard": "now runs unasked"}
    label = labels.get(change.id, "used to pass")
    return "".join(f"{label}: {short_json(v, _EXAMPLE_WIDTH)}" for v in change.example)


def _text_lines(change: Change) -> list[str]:
    """The wording that went, marked "-", and the wording that came, marked "+"."""
    before, after = (text.splitlines() for text in change.texts)
    lines = difflib.unified_diff(before, after, n=0, lineterm="")
    return [
        f"{line[0]} {line[1:]}" for line in islice(lines, 2, None) if line[0] != "@"
    ]


def _print_text(changes: list[Change], tokens: list[TokenChange], totals: str) -> None:
    for kind, group in groupby(changes, lambda change: change.kind):
        print(paint(*_HEADINGS[kind], sys.stdout))
        for change in group:
            place = f"  [{change.mark}]" if kind in ("breaking", "unjudged") else ""
            line = printable(change.diagnostic.message + place).replace("\n", "\\n")
            print(f"  {line}")
            if change.example:
                print(f"    {printable(_example(change))}")
            for text in _text_lines(change):
                print(f"    {printable(text)}")
        print()
    if tokens:
        print(paint("Tokens of the changed toolsets", "bold", sys.stdout))
        width = max(len(count.target) for count in tokens)
        for target, before, after in tokens:
            print(f"  {target:{width}} {before:7,} -> {after:,} ({after - before:+,})")
        print()
    print(printable(totals))


def _print_json(
    listed: list[tuple[Change, Diagnostic]], tokens: list[TokenChange], against: str
) -> None:
    diagnostics = [
        as_json(diagnostic)
        | ({"effect": change.effect} if change.effect else {})
        | ({"example": change.example[0]} if change.example else {})
        | (
            dict(zip(("before", "after"), change.texts, strict=True))
            if any(change.texts)
            else {}
        )
        for change, diagnostic in listed
    ]
    counts = [count._asdict() for count in tokens]
    document = {"against": against, "diagnostics": diagnostics, "tokens": counts}
    print(json.dumps(document, ensure_ascii=False, indent=2))


def _print_annotations(
    listed: list[tuple[Change, Diagnostic]], tokens: list[TokenChange], totals: str
) -> None:
    """GitHub shows ten of each level, so safe changes, but for new tools, are only counted."""
    grave = [
        diagnostic._replace(fix=_example(change) or "\n".join(_text_lines(change)))
        for change, diagnostic in listed
        if diagnostic.severity != "note" or any(change.texts) or change.effect
    ]
    costs = ", ".join(f"{target} {after - was:+,}" for target, was, after in tokens)
    message = f"{totals} Tokens: {costs}." if costs else totals
    last = Diagnostic("toolbake diff", message, severity="note")
    print_diagnostics([*grave, last], "github")
