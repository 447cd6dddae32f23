"""The generated package, loaded from its folder: the probe sends what was built."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from ..diagnostics import Diagnostic, Failure, Mark, did_you_mean
from ..runtime.integrations._offer import unwrapped

_NAME = "_toolbake_probed"
GENERATE = "run `toolbake generate`"


class OfferedTool(NamedTuple):
    """A tool of the package, with the name and the schema that one target's model sees."""

    tool: Any
    label: str
    name: str
    schema: dict[str, Any]


@contextmanager
def load_package(folder: Path) -> Iterator[ModuleType]:
    file = (folder / "__init__.py").resolve()
    spec = spec_from_file_location(_NAME, file)
    if not (file.is_file() and spec and spec.loader):
        message = "there is no generated package"
        raise Failure(
            Diagnostic("target-not-built", message, Mark(str(folder)), GENERATE)
        )
    package = sys.modules[_NAME] = module_from_spec(spec)
    try:
        with _as_damaged_package(folder):
            spec.loader.exec_module(package)
        yield package
    finally:
        for name in [name for name in sys.modules if name.split(".")[0] == _NAME]:
            del sys.modules[name]


@contextmanager
def _as_damaged_package(folder: Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        message = f"the generated package is damaged: {type(error).__name__}: {error}"
        problem = Diagnostic("target-not-built", message, Mark(str(folder)), GENERATE)
        raise Failure(problem) from error


def chosen_tools(package: ModuleType, only: Sequence[str]) -> dict[str, Any]:
    """By `toolset.tool`: every tool, or those that `only` names or whose toolset it names."""
    folder = Path(package.__path__[0])
    with _as_damaged_package(folder):
        tools = {
            (file.stem, name, f"{file.stem}.{name}"): tool
            for file in sorted(folder.glob("_data/tools/*.json"))
            for name, tool in import_module(f"{_NAME}.{file.stem}").TOOLS.items()
        }
    known = {name for names in tools for name in names}
    problems = [
        Diagnostic(
            "probe-no-tools",
            f'there is no toolset or tool "{name}"',
            fix=did_you_mean(name, known, f"check the name, or {GENERATE}"),
        )
        for name in only
        if name not in known
    ]
    if not tools:
        fix = f"write a spec, and {GENERATE}"
        problems = [Diagnostic("probe-no-tools", "the package has no tools", None, fix)]
    if problems:
        raise Failure(*problems)
    return {
        names[-1]: tool
        for names, tool in tools.items()
        if not only or set(names) & set(only)
    }


def built_target(name: str, wire: str) -> Any:
    target = getattr(import_module(f"{_NAME}.targets"), name, None)
    if getattr(target, "_wire_name", None) != wire:
        message = "the package was generated before this target was configured"
        raise Failure(Diagnostic("target-not-built", message, None, GENERATE))
    return target


def offered(target: Any, tools: dict[str, Any]) -> list[OfferedTool]:
    with _as_damaged_package(Path(sys.modules[_NAME].__path__[0])):
        entries = [unwrapped(target._listing.entry(tool)[0]) for tool in tools.values()]
    try:
        target.tools(*tools.values())
    except ValueError as error:
        message = str(error).partition("; ")[0]
        fix = "probe a part of the tools with --only"
        raise Failure(Diagnostic("probe-too-many-tools", message, None, fix)) from error
    return [
        OfferedTool(tool, label, function["name"], schema)
        for (label, tool), (function, schema) in zip(
            tools.items(), entries, strict=True
        )
    ]
