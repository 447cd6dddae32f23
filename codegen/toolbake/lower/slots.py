"""Finds the places in a tool's JSON where the host's `enumFrom` lists go.

A list's name travels through the passes as the limit `enumFrom`. Where it is still a keyword after
printing, the runtime adds the values to that schema. Where it has gone into words, as inside JSON
text, the words name the list, and the runtime adds the values to the tool's description.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from ..ir import Shape, ToolSpec, Type
from ..ir.lowered import LoweredSlot, SchemaPath
from ..ir.rewrite import rewrite
from ..jsonschema import keywords as k
from ..runtime.core.json_data import json_type
from ..runtime.core.records import EnumLimits
from .dialect import Dialect
from .dialect_check import schema_sizes
from .wording import ENUM_FROM, list_name


def with_slot_limits(shape: Shape) -> Shape:
    def change(node: Type) -> Type:
        if not node.info.enum_from:
            return node
        limits = (*node.info.limits, (ENUM_FROM, node.info.enum_from))
        return replace(node, info=replace(node.info, limits=limits, enum_from=""))

    return rewrite(shape, change)


def extract_slots(
    tool: ToolSpec, description: str, schema: dict[str, Any], dialect: Dialect
) -> tuple[LoweredSlot, ...]:
    """The slots of a printed schema, from which it removes the `enumFrom` keywords."""
    places = [(path, node) for path, node in _paths(schema, ()) if ENUM_FROM in node]
    limits = _enum_limits(schema, dialect, len(places))
    slots = []
    for path, node in places:
        listable = (
            "enum" in dialect.keywords and json_type(node["type"]) in dialect.enum_kinds
        )
        enum = limits if listable else None
        slots.append(LoweredSlot(node.pop(ENUM_FROM), path, "One of ", enum))
    texts = [description, *(node.get("description", "") for node in k.walk(schema))]
    for name in dict.fromkeys(slot.name for slot in tool.enum_slots):
        if any(list_name(name) in text for text in texts):
            slots.append(LoweredSlot(name, None, f"The {list_name(name)} is: ", None))
    return tuple(slots)


def _paths(schema: Any, path: SchemaPath) -> Iterator[tuple[SchemaPath, Any]]:
    if isinstance(schema, dict):
        yield path, schema
        for steps, child in k.located(schema):
            yield from _paths(child, (*path, *steps))


def _enum_limits(schema: dict[str, Any], dialect: Dialect, places: int) -> EnumLimits:
    """What each place may hold: an equal share of the room that the schema leaves."""
    limits: EnumLimits = {}
    used, most = schema_sizes(schema), dialect.schema_limits

    def share(what: str) -> int:
        return max(most[what] - used[what], 0) // max(places, 1)

    if "enum values" in most:
        limits["values"] = share("enum values")
    elif "enum" in dialect.ceilings:
        limits["values"] = dialect.ceilings["enum"]
    if (total := "characters of names and values") in most:
        in_one = most.get("characters in an enum of over 250 values", most[total])
        limits["characters"] = min(share(total), in_one)
    if dialect.refused_member:
        limits["refused"] = dialect.refused_member
    return limits
