"""Compile the specs into the output folder.

Only changed files are written, and none after an error. A file that toolbake did not write is
never changed or removed.
"""

import argparse
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from .. import cache
from ..diagnostics import Failure
from ..locate import CONFIG_FILE, project_root, spec_files
from .printing import paint, print_diagnostics, print_failure, printable, progress_bar

_MAX_COLUMNS = 5
_LEGEND = "tools that are exact/re-encoded/partly checked only locally, ~tokens"
# There are few inputs, and polling sees them on network and container mounts too.
_PAUSE = 0.25


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--watch",
        action="store_true",
        help="generate again whenever a spec or config changes",
    )
    add(
        "--verbose",
        "-v",
        action="store_true",
        help="print each change made for a target",
    )


def run(options: argparse.Namespace) -> int:
    root = project_root()
    if options.watch:
        _watch(root, options.verbose)
    _generate(root, options.verbose)
    return 0


def _generate(root: Path, verbose: bool) -> None:
    outcome, written, removed = None if verbose else cache.unchanged(root), 0, 0
    if outcome is None:
        from ..pipeline.build import generate

        with progress_bar() as progress:
            outcome, written, removed = generate(root, progress, verbose)
    print_diagnostics(outcome.diagnostics)
    done = (
        f"{written} written, {removed} removed" if written or removed else "up to date"
    )
    print(printable(f"{', '.join(outcome.outputs)}: {done}"))
    _print_summary(outcome.tallies, outcome.outputs[0])


def _print_summary(
    tallies: Mapping[str, Mapping[str, Sequence[int]]], output: str
) -> None:
    """A table of toolsets by target."""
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


def _watch(root: Path, verbose: bool) -> NoReturn:
    built = None
    while True:
        if (inputs := _inputs(root)) != built:
            built = inputs
            try:
                _generate(root, verbose)
            except (Failure, OSError) as error:
                print_failure(error)
            print("Watching for changes; Ctrl-C stops.", flush=True)
        time.sleep(_PAUSE)


def _inputs(root: Path) -> dict[Path, tuple[int, int]]:
    """The size and time of each input."""
    from ..config import load_config  # a build with nothing to do does not need it

    files, stats = [root / CONFIG_FILE], {}
    with suppress(Failure, OSError):  # the build reports it
        config = load_config(root)
        files += map(Path, config.sources)
        files += (config.specs / name for name in spec_files(config.specs))
    for file in files:
        with suppress(OSError):
            stat = file.stat()
            stats[file] = stat.st_size, stat.st_mtime_ns
    return stats
