"""Fail if the output folder is not what the specs give. It changes no file of it.

Prints a diff for each changed, missing or orphaned file, and exits with 1. It also imports each
class that config maps a type to, and fails if one no longer fits its schema.
"""

import argparse
from pathlib import Path

from .. import cache
from ..diagnostics import Diagnostic, has_errors
from ..locate import project_root
from .printing import add_format_option, print_diagnostics, printable, progress_bar


def configure(parser: argparse.ArgumentParser) -> None:
    add_format_option(parser)


def run(options: argparse.Namespace) -> int:
    root = project_root()
    outcome, stale = compare_with_specs(root)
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


def compare_with_specs(
    root: Path,
) -> tuple[cache.Outcome, list[tuple[Diagnostic, str]]]:
    """What a build gives, and a diagnostic and a diff for each file that is not as built."""
    if (outcome := cache.unchanged(root)) is not None:
        return outcome, []

    from ..pipeline.build import drift, dry_run

    with progress_bar() as progress, dry_run(root, progress) as build:
        return build.stamp.outcome, list(drift(build))
