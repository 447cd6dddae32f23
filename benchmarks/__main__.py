"""Measure toolbake beside its peers, and print the figures as Markdown tables."""

import argparse
import tempfile
from pathlib import Path

from . import builds, calls, catalogue, invalid_calls, typescript
from .rows import HEADING
from .sizes import print_sizes

_PARTS = ("builds", "scaling", "catalogue", "calls", "invalid", "typescript", "sizes")

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("--corpus", type=Path, help="a folder of MCP tools/list JSON files")
parser.add_argument("--only", choices=_PARTS, action="append", help="may be repeated")
options = parser.parse_args()
if options.corpus and not any(options.corpus.glob("*.json")):
    parser.error(f"{options.corpus} holds no JSON files of tools")

with tempfile.TemporaryDirectory() as scratch:
    folder, chosen = Path(scratch), options.only or _PARTS
    measures = {
        "builds": builds.rows(folder, options.corpus),
        "scaling": builds.scaling_rows(folder),
        "catalogue": catalogue.rows(folder),
        "calls": calls.rows(folder),
        "invalid": invalid_calls.rows(folder),
        "typescript": typescript.rows(folder),
    }
    print(HEADING)
    for row in (row for part in chosen for row in measures.get(part, ())):
        print(row, flush=True)
    if options.corpus and "sizes" in chosen:
        print_sizes(folder, options.corpus)
