"""Compiles toolbake's own tools, such as `read_result`, for a project's targets."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from ..backends.python.module import toolset_files
from ..backends.records.files import files_from_lines
from ..backends.toolset import ToolsetOnTarget, tool_text
from ..config import Config, PythonSettings
from ..ir import ToolsetSpec
from ..lower.targets import ResolvedTarget, resolve_targets
from ..lower.toolset import Lowerer
from ..spec.files import SpecFolder
from ..spec.toolset import load_toolset

_SPEC = Path(__file__).with_name("builtin.yaml")
_PATH = "_builtin.yaml"


def builtin_files(config: Config) -> Iterator[tuple[str, str | bytes]]:
    toolset = _toolset(bool(config.python.runtime or "search" in config.python.include))
    settings = PythonSettings(runtime=config.python.runtime)
    yield from toolset_files(toolset, settings, with_handlers=False)
    lowerer, records = Lowerer(toolset), []
    targets = list(map(_outside_the_budget, resolve_targets(config.targets)))
    for tool in toolset.tools:
        lowered = [(target.endpoint, lowerer.tool(tool, target)) for target in targets]
        records.append(tool_text(toolset, tool, lowered)["records"])
    yield from files_from_lines(toolset, records)


def builtin_typescript_files(config: Config) -> Iterator[tuple[str, str]]:
    from ..backends.typescript import data_files

    toolset = _toolset(with_search=False)
    lowerer = Lowerer(toolset)
    targets = [
        ToolsetOnTarget(toolset, target.endpoint, lowerer.tools(target))
        for target in map(_outside_the_budget, resolve_targets(config.targets))
    ]
    yield from data_files(toolset, targets)


def _toolset(with_search: bool) -> ToolsetSpec:
    folder = SpecFolder(_SPEC.parent, [_PATH], lambda _: _SPEC.read_bytes())
    toolset = load_toolset(folder, _PATH).toolset
    assert toolset is not None
    tools = (t for t in toolset.tools if with_search or "search" not in t.tags)
    return replace(toolset, tools=tuple(tools))


def _outside_the_budget(target: ResolvedTarget) -> ResolvedTarget:
    """Where only so many tools of a request may be strict, the user's get all of that."""
    dialect = target.dialect
    if dialect.has_shared_budget and dialect.plain:
        return replace(target, dialect=dialect.plain)
    return target
