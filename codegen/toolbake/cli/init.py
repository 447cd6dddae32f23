"""Set up a project in the working folder: config, Makefile targets, a spec and a handler.

It only adds. An existing pyproject.toml or Makefile keeps every byte, and a file that is
already there is left alone.
"""

import argparse
from pathlib import Path

from ..output import write_whole
from ..pipeline.scaffold import HANDLER, scaffold
from .printing import printable

_AT_RUN_TIME = """\
At run time the generated package needs its JSON files, and not toolbake but these dependencies:
  "pydantic>=2.14,<3", "jsonschema-rs>=0.66,<1"\
"""


def configure(parser: argparse.ArgumentParser) -> None:
    """It takes no options."""


def run(options: argparse.Namespace) -> int:
    files = scaffold(Path())
    for path, data in files.items():
        print(printable(f"{'Added to' if path.exists() else 'Wrote'} {path}"))
        write_whole(path, data)
    if files:
        print(_AT_RUN_TIME)
    steps = "toolbake generate" + f" && python {HANDLER}" * (Path(HANDLER) in files)
    print(f"Next: {steps}" if files else "The project is already set up.")
    return 0
