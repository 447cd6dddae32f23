"""The Toolbox that `call` and `serve` run: the user's own, or one made from a toolset."""

import argparse
import json
import os
import re
import sys
import traceback
from contextlib import redirect_stdout
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType
from typing import Any, NamedTuple

from ..diagnostics import Diagnostic, Failure, Mark
from ..importers.loading import load

_RUNTIME = "._runtime.toolbox.toolbox"
_NAME = r"[^\W\d]\w*"


class LoadedToolbox(NamedTuple):
    """A Toolbox of the user's copy of the runtime."""

    toolbox: Any
    runtime: ModuleType
    """The module that defines its class."""

    @property
    def package(self) -> ModuleType:
        """The generated package that has the tools' targets."""
        name = self.runtime.__name__.removesuffix(_RUNTIME)
        entries = self.executor.catalogue.entries.values()
        return import_module(next((e.compiled.toolset.package for e in entries), name))

    @property
    def always_denied(self) -> list[str]:
        """The tools that need approval, if the Toolbox has no `approve`."""
        return [
            name
            for name, entry in self.executor.catalogue.entries.items()
            if entry.policy.approval or entry.policy.effect == "destructive"
            if self.executor.approve is None
        ]

    def approving(self, verdict: bool = True) -> "LoadedToolbox":
        """The same, with one answer to every request for approval."""
        toolbox = self.toolbox._with(approve=lambda call: verdict)
        return self._replace(toolbox=toolbox)

    def uncut(self) -> "LoadedToolbox":
        """The same, with no limit on the size of a result."""
        uncut = self.executor.catalogue.with_policy(max_result_tokens=None)
        return self._replace(toolbox=self.toolbox._with(catalogue=uncut))

    def require_current(self, what: str) -> None:
        """A runtime that cannot keep callers apart is too old for these commands."""
        if find_spec(".run", self.runtime.__package__) is None:
            message = f"{what} is of a package that an older toolbake generated"
            fix = "run `toolbake generate`"
            raise Failure(Diagnostic("bad-toolbox", message, None, fix))

    @property
    def executor(self) -> Any:
        return self.runtime.settings_of(self.toolbox)


def add_toolbox_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "toolbox",
        metavar="MODULE:TOOLBOX|TOOLSET",
        type=_source,
        help="a Toolbox, or a function that returns one, as app:tools or path/app.py:tools; "
        "or toolsets whose tools have `http:` or `mcp:`, as issues,pulls",
    )
    slot: dict[str, Any] = {"action": "append", "default": [], "type": _assignment}
    text = "fill a `valueFrom` slot with the text of an environment variable"
    add("--value", metavar="SLOT=VAR", help=text, **slot)
    text = "fill any slot, such as an `enumFrom` list, with the JSON in a variable"
    add("--json-value", metavar="SLOT=VAR", help=text, **slot)


def _source(text: str) -> str:
    if not re.fullmatch(rf".+:[^\W\d][\w.]*|{_NAME}(,{_NAME})*", text):
        raise argparse.ArgumentTypeError("write it as MODULE:NAME, such as app:tools")
    return text


def _assignment(text: str) -> tuple[str, str]:
    slot, _, variable = text.partition("=")
    if not (slot and variable):
        raise argparse.ArgumentTypeError(
            "write it as SLOT=VAR, such as token=API_TOKEN"
        )
    return slot, variable


def from_environment(variable: str, option: str) -> str:
    """The message leaves the name out, in case the secret was given in its place."""
    if value := os.environ.get(variable, ""):
        return value
    message = f"the environment variable that {option} names is not set"
    fix = "export it, and give its name, not its value"
    raise Failure(Diagnostic("bad-value", message, None, fix))


def with_values(loaded: LoadedToolbox, options: argparse.Namespace) -> LoadedToolbox:
    """With the slots filled that --value and --json-value name."""
    if not (options.value or options.json_value):
        return loaded
    values: dict[str, Any] = {
        slot: from_environment(variable, f"--value {slot}")
        for slot, variable in options.value
    }
    for slot, variable in options.json_value:
        try:
            values[slot] = json.loads(
                from_environment(variable, f"--json-value {slot}")
            )
        except (ValueError, RecursionError):
            message = f"the variable of --json-value {slot} does not hold JSON"
            fix = 'write a list as ["a", "b"]; for plain text use --value'
            raise Failure(Diagnostic("bad-value", message, None, fix)) from None
    try:
        return loaded._replace(toolbox=loaded.toolbox.given(**values))
    except ValueError as error:
        raise _bad_value(error) from error


def require_values(loaded: LoadedToolbox, call: Any = None) -> None:
    """Fails if the call's tool, or with no call any tool, has a slot with no value."""
    catalogue, values = loaded.executor.catalogue, loaded.executor.values
    try:
        for entry in [catalogue.find(call)] if call else catalogue.entries.values():
            if entry is not None:
                entry.compiled.host_values(values)
    except ValueError as error:
        raise _bad_value(error) from error


def _bad_value(error: ValueError) -> Failure:
    fix = "give text with --value SLOT=VAR, and other values with --json-value SLOT=VAR"
    return Failure(Diagnostic("bad-value", str(error), None, fix))


def load_toolbox(source: str) -> LoadedToolbox:
    """Runs the user's module. What that prints goes to standard error."""
    with redirect_stdout(sys.stderr):
        _, value = load_name(source)
        if callable(value) and not isinstance(value, type):
            value = _call_factory(source, value)
    if loaded := as_loaded(value):
        loaded.require_current(f'"{source}"')
        return loaded
    message = f'"{source}" gives a {type(value).__name__}, not a Toolbox'
    fix = "name a value such as `tools = Toolbox(weather.bind(Weather()))`"
    raise Failure(Diagnostic("bad-toolbox", message, None, fix))


def load_name(source: str) -> tuple[ModuleType, Any]:
    try:
        return load(source)
    except Failure as failure:
        problems = (each._replace(id="bad-toolbox") for each in failure.diagnostics)
        raise Failure(*problems) from failure


def as_loaded(value: object) -> LoadedToolbox | None:
    for kind in type(value).__mro__:
        if kind.__name__ == "Toolbox" and kind.__module__.endswith(_RUNTIME):
            return LoadedToolbox(value, sys.modules[kind.__module__])
    return None


def _call_factory(source: str, function: Any) -> Any:
    try:
        return function()
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)[1:]
        mark = Mark(frames[0].filename, frames[0].lineno or 0, 1) if frames else None
        message = f'calling "{source}" raised {type(error).__name__}: {error}'
        fix = "it must return a Toolbox when it is called with no arguments"
        raise Failure(Diagnostic("bad-toolbox", message, mark, fix)) from error
