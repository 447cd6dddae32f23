"""Python objects as tools: functions, models, frameworks' tools, and lists of them."""

import dataclasses
import os
import re
import sys
import warnings
from typing import Any

from pydantic.json_schema import PydanticJsonSchemaWarning

from ...diagnostics import Mark
from ...loading import add_to_path, load
from ...locate import project_root
from ..source_tools import (
    Place,
    Schema,
    SourceTool,
    SourceTools,
    bad_source,
    shown,
    used_by,
)
from ..tool_json import tool_from_memory
from . import frameworks, signatures
from .annotations import warn_of_validators
from .behaviour import defaults_for, keep_behaviour
from .defaults import keep_written_defaults, source_files
from .findings import Found
from .frameworks import completed
from .hints import is_record
from .holders import Finder, join
from .partials import innermost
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
    place = Place(Mark(source), [])
    try:
        held = _distinct(Finder(module, place).tools_in(value, place.mark))
    except Exception as error:  # a toolkit or a server runs the user's code
        message = f"cannot list its tools: {type(error).__name__}: {_reason(error)}"
        fix = "name the tools themselves"
        raise bad_source(message, Mark(source), fix) from error
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("ignore")
        warnings.simplefilter("always", PydanticJsonSchemaWarning)
        read = [(found, _tool(found, hidden_folders)) for found in held]
    for warning in caught:  # such as a default that is not JSON
        message = re.sub(
            "(?s)Default value .* is not", "Default value is not", str(warning.message)
        )
        place.say("import-incomplete", message)
    for found in held:
        if guard := found.hidden_by:
            message = f"left out tool {shown(found.name)}: {guard.what}"
            fix = "to offer it, import its function by name"
            where = place._replace(mark=guard.mark or found.place.mark)
            where.say("import-guard", message, fix)
    defaults = defaults_for(found for found in held if not found.hidden_by)
    tools = tuple(
        dataclasses.replace(
            tool, notes=(*dict.fromkeys(found.place.notes), *tool.notes)
        )
        for found, tool in read
        if not found.hidden_by
    )
    name = module.__name__.rpartition(".")[2]
    notes = tuple(dict.fromkeys(place.notes))
    return SourceTools(tools, notes, name=name, defaults=defaults)


def _distinct(held: list[Found]) -> list[Found]:
    """A tool that is offered twice under one name counts once, with the guards of both."""
    distinct: dict[tuple[int, str], Found] = {}
    for found in held:
        key = id(found.tool), found.name
        if key not in distinct or distinct[key].hidden_by:
            distinct[key] = found
        elif not found.hidden_by:
            join(distinct[key], found)
    return list(distinct.values())


def _tool(found: Found, hidden_folders: set[str]) -> SourceTool:
    """What is said of it goes to `found.place`."""
    value, place = found.tool, found.place
    function = frameworks.function_of(value)
    try:
        definition, hooks = _definition(found, function)
        for key in definition.keys() & {"inputSchema", "outputSchema"}:
            definition[key] = signatures.without_default_titles(definition[key])
        tool = tool_from_memory(definition, place.mark)
        found.name = tool.name
        keep_behaviour(found, tool, function, hooks)
    except Exception as error:  # the user's types run the user's code
        fix = "give it types that JSON can hold"
        fix = error.fix if isinstance(error, _NotATool) else fix
        place.say("import-bad-tool", _reason(error) or type(error).__name__, fix)
        name = getattr(innermost(value), "__name__", None) or getattr(value, "name", "")
        return SourceTool(found.name or str(name), place.mark, {})
    record_classes(tool, hidden_folders, place)
    modules = (each.python_class.partition(":")[0] for each in used_by(tool.schemas))
    owners = [innermost(function), value, type(value), *map(sys.modules.get, modules)]
    keep_written_defaults(
        tool, source_files(owners, [os.getcwd(), *hidden_folders]), place
    )
    return dataclasses.replace(tool, is_mcp=frameworks.is_mcp_tool(value))


def _reason(error: Exception) -> str:
    """Its first line, up to any partial, whose `repr` shows the values that it binds."""
    line = str(error).partition("\n")[0].partition(". Set `")[0]
    return re.sub(r"partial\(.*", "partial(...)", line)


class _NotATool(TypeError):
    def __init__(self, reason: str, fix: str = _KINDS) -> None:
        super().__init__(reason)
        self.fix = fix


def _definition(found: Found, function: Any) -> tuple[Schema, tuple[Any, ...]]:
    """The tool in MCP's shape, and the code beside its function that runs for each call."""
    value, place = found.tool, found.place
    if read := frameworks.reader_for(value):
        declared = read(value, found)
        return completed(declared, function, place), declared.hooks
    if function is value:
        signature = signatures.signature_of(value)
        definition = signatures.from_function(value, signature, place)
        if definition["name"] == "<lambda>":
            raise _NotATool("a lambda has no name and no types")
        definition["outputSchema"] = signatures.result_schema(signature, place)
        warn_of_validators(signature.types, place)
        return definition, ()
    if is_record(value):
        definition = signatures.from_model(value, place)
        warn_of_validators([value], place)
        return definition, ()
    kind = type(value).__name__
    if frameworks.is_a(value, "pydantic_ai", "AbstractToolset"):
        fix = "import the toolset or the MCP server behind it, and choose each run's tools with `toolset(function)`"
        raise _NotATool(f"the tools of a {kind} are known only in a run", fix)
    what = "a plain class" if isinstance(value, type) else f"a value of type {kind}"
    raise _NotATool(f"{what} has no schema to read")
