"""Compile the specs into the output folder.

Only changed files are written, and none after an error. A file that toolbake did not write is
never changed or removed.
"""

import argparse
from pathlib import Path

from .. import cache
from ..locate import project_root
from .printing import print_diagnostics, printable
from .summary import print_summary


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
        from .watch import watch

        watch(root, lambda: _generate(root, options.verbose))
    _generate(root, options.verbose)
    return 0


def _generate(root: Path, verbose: bool) -> None:
    outcome, written, removed = None if verbose else cache.unchanged(root), 0, 0
    if outcome is None:
        from ..pipeline.build import generate
        from .progress import progress_bar

        with progress_bar() as progress:
            outcome, written, removed = generate(root, progress, verbose)
    print_diagnostics(outcome.diagnostics)
    done = (
        f"{written} written, {removed} removed" if written or removed else "up to date"
    )
    print(printable(f"{', '.join(outcome.outputs)}: {done}"))
    print_summary(outcome.tallies, outcome.outputs[0])
