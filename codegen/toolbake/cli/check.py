"""Fail if the output folder is not what the specs give. It changes no file of it.

Prints a diff for each changed, missing or orphaned file, and exits with 1. It also imports each
class that config maps a type to, and fails if one no longer fits its schema.
"""

import argparse

from .. import cache
from ..diagnostics import has_errors
from ..locate import project_root
from .printing import add_format_option, print_diagnostics, printable


def configure(parser: argparse.ArgumentParser) -> None:
    add_format_option(parser)


def run(options: argparse.Namespace) -> int:
    root, stale = project_root(), []
    outcome = cache.unchanged(root)
    if outcome is None:
        from ..pipeline.build import drift, dry_run
        from .progress import progress_bar

        with progress_bar() as progress, dry_run(root, progress) as build:
            outcome, stale = build.stamp.outcome, list(drift(build))
    diagnostics = [*outcome.diagnostics, *(diagnostic for diagnostic, _ in stale)]
    if outcome.maps_classes:
        from ..pipeline.project import mapped_class_problems

        diagnostics += mapped_class_problems(root)
    print_diagnostics(diagnostics, options.format)
    if options.format == "text":
        folders = ", ".join(outcome.outputs)
        lines = [diff for _, diff in stale] or [f"{folders}: up to date"]
        print(printable("\n".join(lines)))
    return int(has_errors(diagnostics))
