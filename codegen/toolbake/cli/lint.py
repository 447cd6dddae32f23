"""Give advice on specs that compile: missing or long descriptions, deep nesting, strings
that should be enums or look bound for a shell, SQL or a path, undeclared effects, tools
that are easily mixed up, schemas that nothing satisfies, and token costs.

The exit status is 1 if there is a warning or an error. To silence a rule:

  in a spec           path: {type: string}  # toolbake: ignore[risky-string]
  for a whole file    # toolbake: ignore-file[long-description]
  in pyproject.toml   [tool.toolbake.diagnostics]
                      long-description = "ignore"    # or "note", which does not fail
"""

import argparse
import sys
from collections import Counter

from ..config import load_config
from ..pipeline.project import load_project
from ..review.lint import lint_findings
from .printing import add_format_option, paint, print_diagnostics


def configure(parser: argparse.ArgumentParser) -> None:
    add_format_option(parser)


def run(options: argparse.Namespace) -> int:
    findings = lint_findings(load_project(load_config()))
    print_diagnostics(findings, options.format)
    if options.format == "text":
        counts = Counter(one.id for one in findings).most_common()
        listed = ", ".join(f"{count} {id}" for id, count in counts)
        print(
            f"Found {listed}."
            if findings
            else paint("No findings.", "good", sys.stdout)
        )
    return int(any(one.severity != "note" for one in findings))
