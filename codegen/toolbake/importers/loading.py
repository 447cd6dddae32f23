"""The value that MODULE:NAME names. Finding it runs the user's module."""

import importlib
import os
import sys
import traceback
from pathlib import Path
from types import ModuleType
from typing import Any

from ..diagnostics import Diagnostic, Failure, Mark, did_you_mean


def load(source: str) -> tuple[ModuleType, Any]:
    """MODULE is dotted, or the path of a .py file. NAME may be dotted too."""
    location, _, name = source.rpartition(":")
    module = _import_module(location)
    value: Any = module
    for step in name.split("."):
        if not hasattr(value, step):
            known = [key for key in dir(value) if not key.startswith("_")]
            fix = did_you_mean(step, known, "check the name after the colon")
            message = f'"{location}" has no "{name}"'
            raise Failure(Diagnostic("import-bad-source", message, None, fix))
        value = getattr(value, step)
    return module, value


def _import_module(location: str) -> ModuleType:
    folder, dotted = Path.cwd(), location
    if location.endswith(".py"):
        file = Path(location).resolve(strict=True)
        folder, dotted = file.parent, file.stem
        while (folder / "__init__.py").exists() and folder != folder.parent:
            folder, dotted = folder.parent, f"{folder.name}.{dotted}"
    sys.path[:0] = [str(folder), os.getcwd()]
    try:
        return importlib.import_module(dotted)
    except (Exception, SystemExit) as error:
        raise Failure(_import_failure(location, error)) from error


def _import_failure(location: str, error: BaseException) -> Diagnostic:
    frames = traceback.extract_tb(error.__traceback__)
    places = [(f.filename, f.lineno) for f in frames if f.name == "<module>"]
    if isinstance(error, SyntaxError) and error.filename:
        places.append((error.filename, error.lineno))
    mark = (
        Mark(os.path.relpath(places[-1][0]), places[-1][1] or 0, 1) if places else None
    )
    fix = "the module is run to read its tools, so it must import without fault"
    if isinstance(error, ModuleNotFoundError):
        fix = "run toolbake in the folder and the environment where that imports"
    reason = str(error).partition("\n")[0]
    message = f'cannot import "{location}": {type(error).__name__}: {reason}'
    return Diagnostic("import-bad-source", message, mark, fix)
