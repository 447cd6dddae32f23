"""The generated package, loaded from its folder: the probe sends what was built."""

import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from ..backends.provider_json.envelopes import SCHEMA_PATHS
from ..diagnostics import Diagnostic, Failure, Mark, did_you_mean
from ..ir.lowered import Endpoint
from ..runtime.core.json_data import value_at
from ..runtime.core.tool import BUILTIN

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
    except Failure:
        raise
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
            if file.stem != BUILTIN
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


class BuiltTarget:
    """A target of the package, used through its public names alone, with the host's values."""

    def __init__(self, endpoint: Endpoint, values: Mapping[str, Any]) -> None:
        self._endpoint, self._values = endpoint, values
        self._target: Any = getattr(
            import_module(f"{_NAME}.targets"), endpoint.name, None
        )
        if self._target is None:
            raise self._stale()

    def _stale(self) -> Failure:
        message = "the package was generated before this target was configured"
        return Failure(Diagnostic("target-not-built", message, None, GENERATE))

    def request_value(self, tools: Iterable[Any]) -> list[Any]:
        source = list(tools)
        if self._values:
            toolbox = sys.modules[_NAME].Toolbox([tool.bind(print) for tool in source])
            source = [toolbox.given(**self._values).tools]
        value: list[Any] = self._target.tools(*source)
        return value

    def parse(self, tool: Any, arguments: Any) -> None:
        tool.parse(
            arguments, self._target, **({"given": self._values} if self._values else {})
        )

    def offered(self, tools: dict[str, Any]) -> list[OfferedTool]:
        with _as_damaged_package(Path(sys.modules[_NAME].__path__[0])):
            try:
                entries = self.request_value(tools.values())
            except ValueError as error:
                raise _unsendable(error) from error
        try:
            group = self._endpoint.group
            declared = [
                _declaration(e, self._endpoint)
                for e in (entries[0][group] if group else entries)[: len(tools)]
            ]
        except KeyError:  # the entries have another wire's shape
            raise self._stale() from None
        return [
            OfferedTool(tool, label, *parts)
            for (label, tool), parts in zip(tools.items(), declared, strict=True)
        ]


def _unsendable(error: ValueError) -> Exception:
    if type(error).__name__ == "HostValueError":
        fix = "give --given NAME=JSON, or choose other tools with --only"
        return Failure(
            Diagnostic("probe-no-tools", str(error).partition(": use ")[0], None, fix)
        )
    if type(error) is not ValueError:
        return error
    fix = "probe a part of the tools with --only"
    return Failure(
        Diagnostic("probe-too-many-tools", str(error).partition("; ")[0], None, fix)
    )


def _declaration(
    entry: dict[str, Any], endpoint: Endpoint
) -> tuple[str, dict[str, Any]]:
    """An entry's name and schema."""
    path = SCHEMA_PATHS.get(endpoint.envelope, "parameters").split()
    declared = entry[path[0]] if len(path) > 1 else entry
    if endpoint.envelope == "gemini_openapi" and "parameters" not in entry:
        return entry["name"], {}
    return declared["name"], value_at(entry, path)
