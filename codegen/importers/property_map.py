"""A map of parameters given where their schema belongs.

As JSON Schema such a map is valid and declares nothing, so it would silently become a
tool with no arguments.
"""

from typing import Any

from ..jsonschema.keywords import BY_NAME, KEYWORDS, SINGLE
from .found import Place
from .upgrade import Schema, type_name

_FOREIGN = (
    "definitions",
    "defs",
    "dependencies",
    "discriminator",
    "example",
    "components",
)
_ARBITRARY = ("default", "const", "dependentRequired", "errorMessage")
_SIGNS = {
    "type",
    "properties",
    "description",
    "enum",
    "$ref",
    "anyOf",
    "oneOf",
    "allOf",
}
_DECLARING = {"properties", "$ref", "anyOf", "oneOf", "allOf", "any_of", "ref"}
_VALUE_TYPES = ("string", "number", "integer", "boolean", "array", "object")


def is_schema_like(value: Any) -> bool:
    if isinstance(value, list):
        return any(isinstance(item, dict) and is_schema_like(item) for item in value)
    return isinstance(value, dict) and bool(value.keys() & _SIGNS)


def repaired(root: Schema, place: Place) -> Schema:
    """`root`, or the object schema that it stands for if it is a bare map."""
    strays = [key for key, value in root.items() if _is_parameter(key, value, root)]
    if not strays or root.keys() & _DECLARING - set(strays):
        return root
    typed = isinstance(root.get("type"), str)
    fields: Schema = {}
    for key, value in root.items():
        if key in strays or (not typed and _could_be_parameter(key, value)):
            fields[key] = value if isinstance(value, dict) else {"type": value}
    rest = {key: value for key, value in root.items() if key not in fields}
    marked = any(isinstance(field.get("required"), bool) for field in fields.values())
    rule = "those that it marks as required are"
    if not (typed or marked or "required" in rest):
        rest["required"] = [
            name
            for name, field in fields.items()
            if field.get("optional") is not True and "default" not in field
        ]
        rule = 'each one is required unless it has a default or "optional: true"'
    message = f"read a bare map of parameters as an object's properties: {rule}"
    place.say("import-repaired", message, 'check "required" in the spec')
    for name, field in fields.items():
        fields[name] = {key: value for key, value in field.items() if key != "optional"}
    return {**rest, "type": "object", "properties": fields}


def _is_parameter(key: str, value: Any, root: Schema) -> bool:
    """Whether this entry makes sense only as a parameter, and not as a keyword."""
    if key.startswith(("x-", "$")) or key in _FOREIGN:
        return False
    typed = isinstance(root.get("type"), str)
    if key not in KEYWORDS:
        if isinstance(value, dict):
            return not typed or is_schema_like(value)
        return isinstance(value, str) and type_name(value) in _VALUE_TYPES
    if not isinstance(value, dict):
        return False
    if key in BY_NAME:  # {"properties": {"type": "object"}}: a type is no schema
        return not typed and any(isinstance(value.get(sign), str) for sign in _SIGNS)
    if key in ("items", "contains", "default", "const"):
        return not typed and is_schema_like(value)
    return key not in SINGLE and key not in _ARBITRARY and is_schema_like(value)


def _could_be_parameter(key: str, value: Any) -> bool:
    return not key.startswith("$") and key not in _FOREIGN and isinstance(value, dict)
