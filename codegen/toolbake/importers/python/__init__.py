"""Python objects as tools: functions, models, frameworks' tools, and lists of them."""

import dataclasses
import inspect
import os
import re
import sys
import warnings
from collections.abc import Iterator
from typing import Any

from pydantic.json_schema import PydanticJsonSchemaWarning

from ...diagnostics import Mark
from ...loading import add_to_path, load
from ...locate import project_root
from ..source_tools import Place, Schema, SourceTool, SourceTools, bad_source, used_by
from ..tool_json import tool_from_memory
from . import frameworks, signatures
from .annotations import warn_of_validators
from .defaults import keep_written_defaults, source_files
from .frameworks import completed
from .hints import is_record
from .schema_generator import record_classes

_KINDS = (
    "name a function, a pydantic model, a tool, an agent, a server, or a list of them"
)


def read_tools(source: str) -> SourceTools:
    """`source` is MODULE:NAME."""
    add_to_path(project_root())
    importable = set(sys.path)
    module, value = load(source)
    hidden_folders = {*sys.path} - importable
    neighbours = list(vars(module).values())  # among them agents and servers
    try:
        items = {id(item): item for item in _tools_in(value, neighbours, set())}
    except Exception as error:  # a toolkit or a server runs the user's code
        message = f"cannot list its tools: {error!r}"
        fix = "name the tools themselves"
        raise bad_source(message, Mark(source), fix) from error
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("ignore")
        warnings.simplefilter("always", PydanticJsonSchemaWarning)
        tools = tuple(_tool(item, source, hidden_folders) for item in items.values())
    place = Place(Mark(source), [])
    for warning in caught:  # such as a default that is not JSON
        message = re.sub(
            "(?s)Default value .* is not", "Default value is not", str(warning.message)
        )
        place.say("import-incomplete", message)
    return SourceTools(
        tools, tuple(place.notes), name=module.__name__.rpartition(".")[2]
    )


def _tools_in(value: Any, neighbours: list[Any], seen: set[int]) -> Iterator[Any]:
    held = frameworks.members(value)
    if isinstance(value, list | tuple | dict):
        held = list(value.values() if isinstance(value, dict) else value)
    if held is not None:
        if id(value) not in seen:
            for item in held:
                yield from _tools_in(item, neighbours, seen | {id(value)})
    elif inspect.isfunction(value):
        around = [*neighbours, *value.__globals__.values()]
        yield next(frameworks.registered(value, around), None) or _standalone(value)
    else:
        yield value


def _standalone(function: Any) -> Any:
    if frameworks.is_fastmcp(function):  # FastMCP's decorator that names no server
        from fastmcp.tools import FunctionTool

        return FunctionTool.from_function(function)
    return function


def _tool(value: Any, source: str, hidden_folders: set[str]) -> SourceTool:
    function = value if inspect.isroutine(value) else frameworks.function_of(value)
    place = Place(_mark(function or value, source), [])
    try:
        definition, policy = _definition(value, function, place)
        for key in definition.keys() & {"inputSchema", "outputSchema"}:
            definition[key] = signatures.without_default_titles(definition[key])
    except Exception as error:  # the user's types run the user's code
        reason = str(error).partition("\n")[0].partition(". Set `")[0]
        fix = (
            _KINDS
            if isinstance(error, _NotATool)
            else "give it types that JSON can hold"
        )
        place.say("import-bad-tool", reason or type(error).__name__, fix)
        name = getattr(value, "__name__", None) or getattr(value, "name", "")
        return SourceTool(str(name), place.mark, {}, tuple(place.notes))
    tool = tool_from_memory(definition, place.mark)
    record_classes(tool, hidden_folders, place)
    modules = (each.python_class.partition(":")[0] for each in used_by(tool.schemas))
    owners = [function, value, type(value), *map(sys.modules.get, modules)]
    keep_written_defaults(
        tool, source_files(owners, [os.getcwd(), *hidden_folders]), place
    )
    entry = {**tool.entry, **{key: value for key, value in policy.items() if value}}
    notes = (*dict.fromkeys(place.notes), *tool.notes)
    is_mcp = frameworks.is_mcp_tool(value)
    return dataclasses.replace(tool, entry=entry, notes=notes, is_mcp=is_mcp)


class _NotATool(TypeError):
    pass


def _definition(value: Any, function: Any, place: Place) -> tuple[Schema, Schema]:
    """The tool in MCP's shape, and its policy keys."""
    if read := frameworks.reader_for(value):
        declared = read(value, place)
        return completed(declared, function, place), declared.policy
    if inspect.isroutine(value):
        if value.__name__ == "<lambda>":
            raise _NotATool("a lambda has no name and no types")
        signature = signatures.signature_of(value)
        definition = signatures.from_function(value, signature, place)
        definition["outputSchema"] = signatures.result_schema(signature, place)
        warn_of_validators(signature.types, place)
        return definition, {}
    if is_record(value):
        definition = signatures.from_model(value, place)
        warn_of_validators([value], place)
        return definition, {}
    kind = type(value).__name__
    what = "a plain class" if isinstance(value, type) else f"a value of type {kind}"
    raise _NotATool(f"{what} has no schema to read")


def _mark(value: Any, source: str) -> Mark:
    try:
        file = inspect.getsourcefile(inspect.unwrap(value)) or source
        return Mark(os.path.relpath(file), inspect.getsourcelines(value)[1], 1)
    except (OSError, TypeError, ValueError):
        return Mark(source)
