"""Checks of `types` in [tool.toolbake.python], which maps named types to the user's classes."""

import sys
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, redirect_stdout
from importlib import import_module
from operator import attrgetter

from ...config import Config, MappedType, PythonSettings
from ...diagnostics import Diagnostic, did_you_mean
from ...ir import ToolsetSpec
from .class_fit import mismatches
from .real_types import definition_keys

_MOST_REASONS = 8


def unknown_toolsets(
    settings: PythonSettings, names: Collection[str]
) -> Iterator[Diagnostic]:
    for key, mapped in settings.types.items():
        if (toolset := key.partition(".")[0]) not in names:
            fix = did_you_mean(toolset, names, "write TOOLSET.NAME")
            message = f'there is no toolset "{toolset}"'
            yield Diagnostic("unknown-mapped-type", message, mapped.mark, fix)


def unknown_definitions(
    settings: PythonSettings, toolset: ToolsetSpec
) -> Iterator[Diagnostic]:
    for key, mapped in settings.types.items():
        module, _, name = key.partition(".")
        if module == toolset.name and name not in toolset.definitions:
            fix = did_you_mean(name, toolset.definitions, "move the type to `$defs`")
            message = f'{toolset.file} has no "{name}" in its $defs'
            yield Diagnostic("unknown-mapped-type", message, mapped.mark, fix)


def class_problems(
    config: Config, toolsets: Collection[ToolsetSpec]
) -> list[Diagnostic]:
    """Where a mapped class no longer fits its schema. This imports the user's modules."""
    taken, returned = (_keys_in(toolsets, part) for part in ("parameters", "returns"))
    problems: list[Diagnostic] = []
    with importing_from(config):
        for toolset in toolsets:
            for entry, name in toolset.definitions.items():
                key = f"{toolset.name}.{entry}"
                if mapped := config.python.types.get(key):
                    uses = key in taken or key not in returned, key in returned
                    problems += _problems(key, mapped, toolset, name, *uses)
    return problems


def _keys_in(toolsets: Iterable[ToolsetSpec], side: str) -> set[str]:
    """The definitions that any tool's `parameters`, or `returns`, reaches."""
    reached = set()
    for toolset in toolsets:
        keys = definition_keys(toolset)
        for part in filter(None, map(attrgetter(side), toolset.tools)):
            reached |= {keys[n] for n in (part.name, *part.shape.defs) if n in keys}
    return reached


@contextmanager
def importing_from(config: Config) -> Iterator[None]:
    """As the user's program would, but leaving no bytecode, and printing nothing to stdout."""
    before = sys.path[:], sys.dont_write_bytecode
    sys.path[:0] = [str(config.root.resolve() / below) for below in ("", "src")]
    sys.dont_write_bytecode = True
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        sys.path[:], sys.dont_write_bytecode = before


def _problems(
    key: str,
    mapped: MappedType,
    toolset: ToolsetSpec,
    name: str,
    taken: bool,
    returned: bool,
) -> Iterator[Diagnostic]:
    source = f"{mapped.module}:{mapped.name}"
    try:
        own_type = attrgetter(mapped.name)(import_module(mapped.module))
        reasons = mismatches(own_type, toolset.defs, name, taken, returned)
    except (Exception, SystemExit) as error:
        yield _load_problem(source, mapped, error)
        return
    for reason in reasons[:_MOST_REASONS]:
        message = f"{source} does not fit {key}: {reason}"
        fix = f"change the class, or the type in {toolset.file}"
        yield Diagnostic("mapped-class-mismatch", message, mapped.mark, fix)


def _load_problem(source: str, mapped: MappedType, error: BaseException) -> Diagnostic:
    reason = str(error).partition("\n")[0]
    message = f"cannot load {source}: {type(error).__name__}: {reason}"
    missing = isinstance(error, ModuleNotFoundError) and error.name
    if missing and not f"{mapped.module}.".startswith(f"{missing}."):
        fix = "run `toolbake check` in the project's own environment"
        return Diagnostic(
            "mapped-class-unchecked", message, mapped.mark, fix, "warning"
        )
    fix = "name an enum, a dataclass or a pydantic model, as MODULE:CLASS"
    if "circular import" in reason:
        fix = "move the class to a module that does not import its toolset"
    return Diagnostic("bad-mapped-class", message, mapped.mark, fix)
