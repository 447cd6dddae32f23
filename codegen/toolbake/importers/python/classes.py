"""Remembers which class each type was read from, so that config can map it back.

The class's name travels in the schema's `$comment` until the schema has been read.
"""

import sys
from pathlib import Path
from typing import Any

from ...jsonschema.keywords import walk
from ..definitions import used_by
from ..source_tools import Place, SourceTool
from ..upgrade import Schema
from .hints import is_record, needs_added_names, types_within

_MARK = "python-class "


def mark_class(schema: Schema, cls: type) -> Schema:
    name = f"{cls.__module__}:{cls.__qualname__}".replace(" ", "")
    schema["$comment"] = f"{_MARK}{name} {_obstacle(cls)}\n{schema.get('$comment', '')}"
    return schema


def _obstacle(cls: type) -> str:
    """Why generated code could not use the class, or ""."""
    named: Any = sys.modules.get(cls.__module__)
    for step in cls.__qualname__.split("."):
        named = getattr(named, step, None) if step.isidentifier() else None
    if named is not cls or vars(cls).get("__parameters__"):
        return "it is generic, or not at the top of a module"
    if any(needs_added_names(each) for each in types_within(cls) if is_record(each)):
        return "the type of one of its fields is not defined at run time"
    return ""


def record_classes(tool: SourceTool, hidden_folders: set[str], place: Place) -> None:
    """Moves each mark to its `Definition`. Modules in `hidden_folders` cannot be imported."""
    parameters, returns = tool.entry.get("parameters", {}), tool.entry.get("returns")
    definitions = used_by([parameters, returns])
    for definition in definitions:
        name, obstacle = _take_mark(definition.schema)
        if name and _folder_of(name.partition(":")[0]) in hidden_folders:
            obstacle = obstacle or "its module cannot be imported from the project"
        if obstacle:
            message = (
                f"handlers will get a generated class in place of {name}, as {obstacle}"
            )
            place.say("import-unmapped", message, "convert it in the handler")
        else:
            definition.python_class = name
    for schema in parameters, returns, *(each.schema for each in definitions):
        for node in walk(schema):
            _take_mark(node)


def _take_mark(schema: Any) -> tuple[str, str]:
    comment = schema.get("$comment", "") if isinstance(schema, dict) else ""
    if not comment.startswith(_MARK):
        return "", ""
    mark, _, schema["$comment"] = comment.removeprefix(_MARK).partition("\n")
    if not schema["$comment"]:
        del schema["$comment"]
    name, _, obstacle = mark.partition(" ")
    return name, obstacle


def _folder_of(module: str) -> str:
    """The entry of `sys.path` that the module was found in."""
    file = Path(getattr(sys.modules.get(module), "__file__", None) or "")
    levels = module.count(".") + (file.stem == "__init__")
    return str(file.parents[levels]) if levels < len(file.parents) else ""
