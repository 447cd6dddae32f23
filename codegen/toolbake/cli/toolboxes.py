"""The Toolbox that `call` and `serve` run: its arguments, the user's own, and its values.

One that is made from a toolset comes from `upstream`.
"""

import argparse
import re
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from typing import Any

from ..diagnostics import Diagnostic, Failure, Mark
from ..loading import Runtime, is_missing_layer, load
from .options import add_value_options, host_values

_NAME = r"[^\W\d]\w*"


def add_toolbox_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "toolbox",
        metavar="MODULE:TOOLBOX|TOOLSET",
        type=_source,
        help="a Toolbox, or a function that returns one, as app:tools or path/app.py:tools; "
        "or toolsets whose tools have `http:` or `mcp:`, as issues,pulls",
    )
    add_value_options(parser)


def _source(text: str) -> str:
    if not re.fullmatch(rf".+:[^\W\d][\w.]*|{_NAME}(,{_NAME})*", text):
        raise argparse.ArgumentTypeError("write it as MODULE:NAME, such as app:tools")
    return text


@contextmanager
def reporting_missing_layers() -> Iterator[None]:
    """A package imports a layer on first use, so a command can meet its lack anywhere."""
    try:
        yield
    except ImportError as error:
        if not is_missing_layer(error):
            raise
        raise Failure(Diagnostic("bad-toolbox", str(error))) from error


def load_toolbox(source: str) -> tuple[Runtime, Any]:
    """Runs the user's module. What that prints goes to standard error."""
    with redirect_stdout(sys.stderr):
        _, value = load(source, "bad-toolbox")
        if callable(value) and not isinstance(value, type):
            value = _call_factory(source, value)
    for kind in reversed(type(value).__mro__):  # a subclass may have the same name
        if kind.__name__ == "Toolbox":
            return Runtime(kind, "bad-toolbox"), value
    message = f'"{source}" gives a {type(value).__name__}, not a Toolbox'
    fix = "name a value such as `tools = Toolbox(weather.bind(Weather()))`"
    raise Failure(Diagnostic("bad-toolbox", message, None, fix))


def _call_factory(source: str, function: Any) -> Any:
    try:
        return function()
    except (Exception, SystemExit) as error:
        if is_missing_layer(error):
            raise
        frames = traceback.extract_tb(error.__traceback__)[1:]
        mark = Mark(frames[0].filename, frames[0].lineno or 0, 1) if frames else None
        message = f'calling "{source}" raised {type(error).__name__}: {error}'
        fix = "it must return a Toolbox when it is called with no arguments"
        raise Failure(Diagnostic("bad-toolbox", message, mark, fix)) from error


def with_values(
    runtime: Runtime, toolbox: Any, options: argparse.Namespace, call: Any = None
) -> Any:
    """The Toolbox with the options' values.

    Fails if the call's tool, or with no call any tool, still has a slot with no value.
    """
    try:
        if values := host_values(options):
            toolbox = toolbox.given(**values)
        tools = [runtime.find(toolbox, call)] if call else toolbox.tools.values()
        for tool in filter(None, tools):
            runtime.check_values(tool, runtime.values_of(toolbox))
    except ValueError as error:
        fix = "give text with --value SLOT=VAR, and other values with --json-value SLOT=VAR"
        raise Failure(Diagnostic("bad-value", str(error), None, fix)) from error
    return toolbox
