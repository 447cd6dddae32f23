"""Write one HTML page that needs no other file and no network: a searchable catalogue of
the tools, how exactly each target takes each one, what they cost in tokens, and each
tool's spec beside its wire JSON. With --eval it also shows how a model did on the cases.
"""

import argparse
from pathlib import Path

from ..config import load_config
from ..diagnostics import Diagnostic, Failure, Mark
from ..evaluation.results import read_results
from ..output import write_whole
from ..pipeline.project import load_project, spec_folder
from ..review.project import fatal_errors
from ..review.report import report_page
from .printing import printable

_OURS = b'<meta name="generator" content="toolbake">'


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-o",
        "--output",
        metavar="FILE",
        type=Path,
        default=Path("toolbake-report.html"),
        help="where to write it (default: toolbake-report.html)",
    )
    parser.add_argument(
        "--eval",
        metavar="FILE",
        type=Path,
        action="append",
        default=[],
        help="show the results that `eval --json FILE` wrote; may be repeated",
    )


def run(options: argparse.Namespace) -> int:
    path: Path = options.output
    old = path.read_bytes() if path.is_file() else b""
    if (old and _OURS not in old) or (path.exists() and not path.is_file()):
        message, fix = "this is not a report", "remove it, or choose another --output"
        raise Failure(Diagnostic("not-ours", message, Mark(str(path)), fix))
    evals = {file: read_results(file) for file in options.eval}
    config = load_config()
    project = load_project(config, folder := spec_folder(config))
    if errors := fatal_errors(project):
        raise Failure(*errors)
    write_whole(path, report_page(project, folder, evals).encode())
    count = sum(len(toolset.tools) for toolset in project.toolsets)
    print(printable(f"Wrote {path}: {count:,} tool{'s' * (count != 1)}."))
    return 0
