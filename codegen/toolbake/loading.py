"""Imports the user's code: the value that MODULE:NAME names, and a generated package.

A package runs on a runtime of its own, whose classes are not the compiler's. Only `Runtime`
knows that runtime's private names.
"""

import os
import sys
import traceback
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stdout
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location
from itertools import count
from pathlib import Path
from types import ModuleType
from typing import Any

from .diagnostics import Diagnostic, Failure, Mark, did_you_mean
from .locate import project_root
from .runtime import __version__

GENERATE = "run `toolbake generate`"
# A package is loaded under such a name, since its own may be that of another module.
_ALIASES = map("_toolbake_generated_{}".format, count())
_ENVIRONMENT = "run toolbake in the folder and the environment where that imports"


def add_to_path(root: Path, *first: Path) -> None:
    """Lets modules be imported from the folders `first`, the project's root and its `src`."""
    sys.path[:0] = [str(folder.resolve()) for folder in (*first, root, root / "src")]


def load(source: str, id: str = "import-bad-source") -> tuple[ModuleType, Any]:
    """The module and the value of MODULE:NAME. A failure is reported under `id`.

    MODULE is dotted, or the path of a .py file. NAME may be dotted too.
    """
    location, _, name = source.rpartition(":")
    module = _import_module(location, id)
    value: Any = module
    for part in name.split("."):
        if not hasattr(value, part):
            known = [key for key in dir(value) if not key.startswith("_")]
            fix = did_you_mean(part, known, "check the name after the colon")
            raise Failure(Diagnostic(id, f'"{location}" has no "{name}"', None, fix))
        value = getattr(value, part)
    return module, value


def _import_module(location: str, id: str) -> ModuleType:
    folder, dotted = Path.cwd(), location
    if location.endswith(".py"):
        folder, dotted = _import_place(Path(location).resolve(strict=True))
    add_to_path(project_root(), folder, Path.cwd())
    try:
        return import_module(dotted)
    except (Exception, SystemExit) as error:
        raise Failure(_import_failure(location, error, id)) from error


def _import_place(path: Path) -> tuple[Path, str]:
    """The folder from which a module or a package is imported, and its dotted name there."""
    folder, dotted = path.parent, path.stem
    while (folder / "__init__.py").exists() and folder != folder.parent:
        folder, dotted = folder.parent, f"{folder.name}.{dotted}"
    return folder, dotted


def _import_failure(location: str, error: BaseException, id: str) -> Diagnostic:
    frames = traceback.extract_tb(error.__traceback__)
    places = [(f.filename, f.lineno) for f in frames if f.name == "<module>"]
    if isinstance(error, SyntaxError) and error.filename:
        places.append((error.filename, error.lineno))
    mark = (
        Mark(os.path.relpath(places[-1][0]), places[-1][1] or 0, 1) if places else None
    )
    if is_missing_layer(error):
        return Diagnostic(id, str(error), mark)
    fix = "the module is run to read its tools, so it must import without fault"
    if isinstance(error, ModuleNotFoundError):
        fix = _ENVIRONMENT
    reason = str(error).partition("\n")[0]
    message = f'cannot import "{location}": {type(error).__name__}: {reason}'
    return Diagnostic(id, message, mark, fix)


def is_missing_layer(error: BaseException) -> bool:
    """Whether a package lacks a layer of the runtime. Its message gives the line to add."""
    return isinstance(error, ImportError) and "include = [" in str(error)


class Package:
    """The generated package in a folder. A failure to read it is reported under `id`."""

    def __init__(self, folder: Path, id: str, alias: str) -> None:
        self._folder, self._id, self._alias = folder, id, alias
        file = (folder / "__init__.py").resolve()
        spec = spec_from_file_location(alias, file)
        if not (file.is_file() and spec and spec.loader):
            message = "there is no generated package"
            raise Failure(Diagnostic(id, message, Mark(str(folder)), GENERATE))
        self.module = sys.modules[alias] = module_from_spec(spec)
        with self.reading():
            spec.loader.exec_module(self.module)
            self.runtime = Runtime(self.module.Tool, id)
        records = sorted(folder.glob("_data/tools/*.json"))
        self.toolsets = [file.stem for file in records if file.stem != "_builtin"]

    def tools(self, toolset: str) -> Mapping[str, Any]:
        with self.reading():
            tools: Mapping[str, Any] = import_module(f"{self._alias}.{toolset}").TOOLS
        return tools

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Turns an exception into a Failure. What mapped classes print goes to standard error."""
        try:
            with redirect_stdout(sys.stderr):
                yield
        except Failure:
            raise
        except (Exception, SystemExit) as error:
            raise Failure(self._problem(error)) from error

    def _problem(self, error: BaseException) -> Diagnostic:
        mark, said = Mark(str(self._folder)), str(error)
        lacks_module = (
            isinstance(error, ModuleNotFoundError) and self._alias not in said
        )
        said = said.replace(self._alias, self._folder.name)
        if is_missing_layer(error):
            return Diagnostic(self._id, said, mark)
        if lacks_module:
            message = f"cannot import the generated package: {said}"
            return Diagnostic(self._id, message, mark, _ENVIRONMENT)
        message = f"the generated package is damaged: {type(error).__name__}: {said}"
        return Diagnostic(self._id, message, mark, GENERATE)


@contextmanager
def open_package(root: Path, folder: Path, id: str) -> Iterator[Package]:
    """The package in `folder`, of the project at `root`. It is unloaded afterwards."""
    path, alias = sys.path[:], next(_ALIASES)
    # The package imports the user's mapped classes, and a runtime that it shares.
    add_to_path(root, _import_place(folder.resolve())[0])
    try:
        yield Package(folder, id, alias)
    finally:
        sys.path[:] = path
        for name in [name for name in sys.modules if name.split(".")[0] == alias]:
            del sys.modules[name]


class Runtime:
    """The runtime that defines a class, such as a package's `Tool` or `Toolbox`.

    The methods on tools need only its core, and those on a Toolbox that layer too.
    """

    def __init__(self, kind: type, id: str) -> None:
        """Fails under `id` unless it has the compiler's version, as private names change."""
        self._name = kind.__module__.rsplit(".", 2)[0]  # less the layer and the module
        if getattr(sys.modules.get(self._name), "__version__", None) != __version__:
            message = f"the package's runtime is not that of toolbake {__version__}"
            raise Failure(Diagnostic(id, message, None, GENERATE))

    def _module(self, name: str) -> ModuleType:
        return import_module(f"{self._name}.{name}")

    def record(self, tool: Any) -> Mapping[str, Any]:
        """Its `ToolRecord`."""
        record: Mapping[str, Any] = self._module("core.tool").compiled(tool).record
        return record

    def target_record(self, target: Any) -> Mapping[str, Any]:
        record: Mapping[str, Any] = self._module("core.target").target_record(target)
        return record

    def check_values(self, tool: Any, values: Mapping[str, Any]) -> None:
        """Raises ValueError if a slot of the tool has no value, or one that does not fit."""
        self._module("core.tool").compiled(tool).host_values(values)

    def with_values(self, tools: Sequence[Any], values: Mapping[str, Any]) -> Any:
        """The tools with their slots filled, for `target.tools`."""
        named = {repr(tool): tool for tool in tools}
        return self._module("core.target").GivenTools(named, values)

    def declaration(self, tool: Any, target: Any, values: Mapping[str, Any]) -> Any:
        """The `name` and the `schema` that the target's model sees."""
        declare = self._module("core.target").declaration
        return declare(tool, self.target_record(target), values)

    def package_of(self, toolbox: Any) -> ModuleType:
        """The package of its first tool. With no tools, the first that uses this runtime."""
        return import_module(toolbox._settings.catalogue.package)

    def find(self, toolbox: Any, call: Any) -> Any:
        """The tool that a call names, or None."""
        entry = toolbox._settings.find(call)
        return entry and entry.tool

    def values_of(self, toolbox: Any) -> Mapping[str, Any]:
        """What `Toolbox.given` was given."""
        values: Mapping[str, Any] = toolbox._settings.values
        return values

    def can_approve(self, toolbox: Any) -> bool:
        return toolbox._settings.approve is not None

    def approving(self, toolbox: Any, verdict: bool) -> Any:
        """The Toolbox with one answer to every request for approval."""
        return toolbox._with(approve=lambda call: verdict)

    def uncut(self, toolbox: Any) -> Any:
        """The Toolbox with no limit on the size of a result."""
        catalogue = toolbox._settings.catalogue.with_policy(max_result_tokens=None)
        return toolbox._with(catalogue=catalogue)
