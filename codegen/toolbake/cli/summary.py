"""The table that a build ends with: toolsets by target."""

import sys
from collections.abc import Mapping, Sequence

from .printing import paint, printable

_MAX_COLUMNS = 5
_LEGEND = "tools that are exact/re-encoded/partly checked only locally, ~tokens"


def print_summary(
    tallies: Mapping[str, Mapping[str, Sequence[int]]], output: str
) -> None:
    targets = list(next(iter(tallies.values()), ()))
    if not targets:
        return
    columns = dict(tallies)
    if len(tallies) > _MAX_COLUMNS:
        by_target = {t: [own[t] for own in tallies.values()] for t in targets}
        total = {
            t: list(map(sum, zip(*rows, strict=True))) for t, rows in by_target.items()
        }
        columns = {f"all {len(tallies)} toolsets": total}
    rows = [["target", *columns]]
    rows += (
        [target, *("{}/{}/{} ~{:,}".format(*own[target]) for own in columns.values())]
        for target in targets
    )
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    print(paint(lines[0], "bold", sys.stdout), *lines[1:], sep="\n")
    print(printable(f"({_LEGEND}; each change is in {output}/reports)"))
