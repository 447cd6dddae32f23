"""Reads `{"city": {"type": "string"}}`, given where an object's schema belongs.

As JSON Schema such a map is valid and declares nothing, so it would silently become a
tool with no arguments. It is repaired, or refused.
"""

from typing import Any

from ..jsonschema.keywords import BY_NAME, KEYWORDS, SINGLE, TYPES, words
from .source_tools import Place, shown
from .upgrade import Schema, type_name

_NOT_NAMES = words("$id $defs definitions defs dependencies discriminator components")
_HOLD_DATA = words("default const example dependentRequired errorMessage")
_SCHEMA_KEYS = words("type properties description enum $ref anyOf oneOf allOf")
_DECLARING = words("properties $ref anyOf oneOf allOf any_of ref")


def is_schema_like(value: Any) -> bool:
    if isinstance(value, list):
        return any(isinstance(item, dict) and is_schema_like(item) for item in value)
    return isinstance(value, dict) and bool(value.keys() & _SCHEMA_KEYS)


def as_object_schema(root: Schema, place: Place) -> Schema:
    """`root`, or the object schema that it stands for if it is a bare map."""
    typed = isinstance(root.get("type"), str | list)
    entries = {
        key: value
        for key, value in root.items()
        if value is not None and key not in _NOT_NAMES and not key.startswith("x-")
    }
    names = {key for key in entries if _is_parameter(key, entries[key], typed)}
    declares = any(root.get(key) for key in _DECLARING - names)
    if declares or not names or (typed and type_name(root["type"]) != "object"):
        return root
    fields: Schema = {}
    for key, value in entries.items():
        if key not in names and (typed or key.startswith("$")):
            continue
        if isinstance(value, dict) or _is_type_name(value):
            fields[key] = dict(value) if isinstance(value, dict) else {"type": value}
        elif key in names:
            message = f"a bare map of parameters has no schema for {shown(key)}"
            fix = 'write {"type": "object", "properties": {NAME: SCHEMA}}'
            place.at(root, key).say("import-bad-schema", message, fix)
    rest = {key: value for key, value in root.items() if key not in fields}
    marked = any(isinstance(field.get("required"), bool) for field in fields.values())
    optional = {name for name, field in fields.items() if field.pop("optional", False)}
    rule = "only those that it marks are required"
    if not (typed or marked or "required" in rest):
        rest["required"] = [
            name
            for name in fields
            if name not in optional and "default" not in fields[name]
        ]
        rule = 'each is required unless it has a default or "optional: true"'
    message = f"read a bare map of parameters as an object's properties: {rule}"
    place.say("import-repaired", message, 'check "required" in the spec')
    return {**rest, "type": "object", "properties": fields}


def _is_type_name(value: Any) -> bool:
    return isinstance(value, str) and type_name(value) in TYPES


def _is_parameter(key: str, value: Any, typed: bool) -> bool:
    """Whether this entry makes sense only as a parameter, and not as a keyword."""
    if key not in KEYWORDS and key not in _HOLD_DATA:
        return not typed or is_schema_like(value) or _is_type_name(value)
    if not isinstance(value, dict):
        return False
    if key in BY_NAME:  # {"properties": {"type": "object"}}: a type is no schema
        return not typed and any(
            isinstance(value.get(sign), str) for sign in _SCHEMA_KEYS
        )
    if key in _HOLD_DATA or key in ("items", "contains"):
        return not typed and is_schema_like(value)
    return key not in SINGLE and is_schema_like(value)
