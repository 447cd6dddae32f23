"""The user's Toolbox that MODULE:TOOLBOX names, and the generated package that it is of."""

import argparse
import re
import sys
import traceback
from contextlib import redirect_stdout
from importlib import import_module
from types import ModuleType
from typing import Any

from ..diagnostics import Diagnostic, Failure, Mark
from ..importers.loading import load

_RUNTIME = "._runtime.toolbox"


def add_toolbox_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "toolbox",
        metavar="MODULE:TOOLBOX",
        type=_source,
        help="a Toolbox, or a function that returns one, as app:tools or path/app.py:tools",
    )


def _source(text: str) -> str:
    if not re.fullmatch(r".+:[^\W\d][\w.]*", text):
        raise argparse.ArgumentTypeError("write it as MODULE:NAME, such as app:tools")
    return text


def load_toolbox(source: str) -> tuple[Any, ModuleType]:
    """Runs the user's module. What that prints goes to standard error."""
    with redirect_stdout(sys.stderr):
        try:
            _, value = load(source)
        except Failure as failure:
            found = (each._replace(id="bad-toolbox") for each in failure.diagnostics)
            raise Failure(*found) from failure
        if callable(value) and not isinstance(value, type):
            value = _made(source, value)
    for kind in type(value).__mro__:
        if kind.__name__ == "Toolbox" and kind.__module__.endswith(_RUNTIME):
            return value, import_module(kind.__module__.removesuffix(_RUNTIME))
    message = f'"{source}" gives a {type(value).__name__}, not a Toolbox'
    fix = "name a value such as `tools = Toolbox(weather.bind(Weather()))`"
    raise Failure(Diagnostic("bad-toolbox", message, None, fix))


def _made(source: str, function: Any) -> Any:
    try:
        return function()
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)[1:]
        mark = Mark(frames[0].filename, frames[0].lineno or 0, 1) if frames else None
        message = f'calling "{source}" raised {type(error).__name__}: {error}'
        fix = "it must return a Toolbox when it is called with no arguments"
        raise Failure(Diagnostic("bad-toolbox", message, mark, fix)) from error
