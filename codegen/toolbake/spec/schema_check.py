"""Checks each keyword of a schema, and removes the bad ones so that later stages can go on."""

from collections.abc import Callable
from typing import Any

from ..diagnostics import Mark, did_you_mean
from ..documents import Map, Seq
from ..jsonschema import keywords as k
from ..jsonschema.formats import CHECKED_FORMATS, is_pattern
from ..runtime.core.json_types import kind_of
from .near_misses import warn_of_near_misses
from .problems import Problems

_OUT_OF_SCOPE = {
    "$id": "remove it, and refer to the schema by its place in $defs",
    "$dynamicRef": "use $ref",
    "$dynamicAnchor": "use $anchor",
    "$vocabulary": "remove it",
}
_OLD_FORMS = {
    "definitions": 'did you mean "$defs"?',
    "nullable": "add null to the types: `type: [string, null]`",
    "example": "write `examples: [...]`",
    "optional": "remove it: a property is optional unless `required` lists it",
    "dependencies": 'use "dependentRequired" or "dependentSchemas"',
    "additionalItems": 'use "prefixItems" with "items"',
}
_REGEX_FIXES = {
    "\\Z": "write $ for the end",
    "\\A": "write ^ for the start",
    **dict.fromkeys(
        ("\\w-", "\\d-", "\\s-"), "in a class, put a literal - last or write \\-"
    ),
}
_TYPE_NAMES = {
    "str": "string",
    "int": "integer",
    "float": "number",
    "bool": "boolean",
    "dict": "object",
    "list": "array",
    "tuple": "array",
}


def is_number(value: Any) -> bool:
    return kind_of(value) in ("integer", "number")


def is_count(value: Any) -> bool:
    return kind_of(value) == "integer" and 0 <= value < 2**63


def is_text(value: Any) -> bool:
    return isinstance(value, str)


def is_flag(value: Any) -> bool:
    return isinstance(value, bool)


def is_names(value: Any) -> bool:
    return isinstance(value, list) and all(map(is_text, value))


def is_name(value: Any) -> bool:
    return isinstance(value, str) and bool(value.strip())


def _is_message(value: Any, depth: int = 0) -> bool:
    if isinstance(value, dict) and depth < 2:
        nested = (
            _is_message(v, 1 if key == "required" else 2) for key, v in value.items()
        )
        return all(map(is_text, value.values())) if depth else all(nested)
    return is_text(value)


_SHAPES: dict[str, tuple[str, Callable[[Any], bool]]] = {
    **dict.fromkeys(
        k.words(
            "title description pattern format contentEncoding contentMediaType "
            "$ref $anchor $schema $comment"
        ),
        ("text", is_text),
    ),
    **dict.fromkeys(
        k.words("uniqueItems deprecated readOnly writeOnly"), ("true or false", is_flag)
    ),
    **dict.fromkeys(k.NUMBER_LIMITS, ("a number", is_number)),
    **dict.fromkeys(k.COUNTS, ("a whole number, 0 or more", is_count)),
    **dict.fromkeys(k.BY_NAME, ("a mapping of schemas", lambda v: isinstance(v, dict))),
    **dict.fromkeys(
        k.IN_LIST, ("a list of schemas", lambda v: isinstance(v, list) and bool(v))
    ),
    **dict.fromkeys(("enum", "examples"), ("a list", lambda v: isinstance(v, list))),
    **dict.fromkeys(("valueFrom", "enumFrom"), ("a name", is_name)),
    "hidden": ("true or false", is_flag),
    "multipleOf": ("a number above 0", lambda v: is_number(v) and v > 0),
    "required": ("a list of names", is_names),
    "dependentRequired": (
        "a mapping of lists of names",
        lambda v: isinstance(v, dict) and all(map(is_names, v.values())),
    ),
    "errorMessage": ("text, or a mapping of keywords to text", _is_message),
}


def checked_schema(value: Any, mark: Mark, key: str, problems: Problems) -> Map | bool:
    """`value` with its bad keywords removed in place; `true` if it is no schema at all."""
    if isinstance(value, bool):
        return value
    if not isinstance(value, Map):
        fix = ""
        if isinstance(value, str) and _TYPE_NAMES.get(value, value) in k.TYPES:
            fix = f"write `{{type: {_TYPE_NAMES.get(value, value)}}}`"
        elif isinstance(value, list):
            fixes = {"items": 'use "prefixItems" for a tuple'}
            fix = fixes.get(key, "check the indentation")
        problems.wrong_value(key, "a schema", value, mark, fix)
        return True
    for name in list(value):
        if not _keep(value, name, problems):
            del value[name]
    warn_of_near_misses(value, problems)
    return value


def _keep(schema: Map, key: str, problems: Problems) -> bool:
    value, mark = schema[key], schema.marks[key]
    if key not in k.KEYWORDS and key not in k.SLOTS:
        # pydantic and OpenAPI write `discriminator`, which only repeats what the branches say.
        if not key.startswith("x-") and key != "discriminator":
            _unknown(schema, key, problems)
        return False
    wanted, fits = _SHAPES.get(key, ("", None))
    if fits and not fits(value):
        problems.wrong_value(key, wanted, value, mark, _fix(key, value))
        return False
    if key in k.SINGLE:
        schema[key] = checked_schema(value, mark, key, problems)
    elif key in k.IN_LIST:
        value[:] = [
            checked_schema(member, at, key, problems)
            for member, at in zip(value, value.marks, strict=True)
        ]
    elif key in k.BY_NAME:
        for name in list(value):
            at = value.key_marks[name]
            value[name] = checked_schema(value[name], at, name, problems)
            if key == "patternProperties" and not _is_regex(name, at, problems):
                del value[name]
    elif key in k.COUNTS:
        schema[key] = int(value)
    elif key == "type":
        return _normalize_type(schema, problems)
    elif key == "hidden":
        return bool(value)
    elif key == "pattern":
        return _is_regex(value, mark, problems)
    elif key == "required":
        schema[key] = list(dict.fromkeys(value))
    elif key == "dependentRequired":
        schema[key] = {
            name: list(dict.fromkeys(names)) for name, names in value.items()
        }
    elif key == "errorMessage" and isinstance(value, Map):
        known = {*schema, "type", "additionalProperties"}  # these two may be implied
        for name in (name for name in value if name not in known):
            fix = did_you_mean(name, known, "name a keyword of the same schema")
            message = f'there is no "{name}" here for this message'
            problems.add("unknown-keyword", message, value.key_marks[name], fix)
    return True


def _fix(key: str, value: Any) -> str:
    if key == "required" and is_flag(value):
        return "list the property's name under its object's `required`"
    if key == "required" and isinstance(value, list):
        return "quote a name that looks like a number, true, false or null"
    if key.startswith("exclusive") and is_flag(value):
        return "give the bound itself, as JSON Schema 2020-12 does"
    if key == "$ref" and value is None:
        return 'put it in quotes: an unquoted "#" starts a comment'
    return ""


def _unknown(schema: Map, key: str, problems: Problems) -> None:
    mark = schema.key_marks[key]
    if key in _OUT_OF_SCOPE:
        message = f'a tool spec cannot hold "{key}"'
        problems.add("unsupported-keyword", message, mark, _OUT_OF_SCOPE[key])
        return
    otherwise = 'remove it, or start it with "x-" to keep it as a comment'
    if schema[key] is None:
        otherwise = "inside {braces}, quote text that holds a comma"
    elif isinstance(schema[key], dict):
        otherwise = 'if it is a property, move it under "properties"'
    fix = _OLD_FORMS.get(key) or did_you_mean(key, k.KEYWORDS | k.SLOTS, otherwise)
    problems.add("unknown-keyword", f'"{key}" is not a keyword', mark, fix)


def _normalize_type(schema: Map, problems: Problems) -> bool:
    value, mark = schema["type"], schema.marks["type"]
    given = value if isinstance(value, list) else [value]
    marks = value.marks if isinstance(value, Seq) else [mark] * len(given)
    names = ["null" if name is None else name for name in given]
    bad = [(n, at) for n, at in zip(names, marks, strict=True) if n not in k.TYPES]
    for name, at in bad or ([] if names else [(value, mark)]):
        fix = f"use {', '.join(k.TYPES)}"
        if isinstance(name, str):
            fix = did_you_mean(_TYPE_NAMES.get(name, name), k.TYPES, fix)
            if name in CHECKED_FORMATS:
                fix = f"write `type: string, format: {name}`"
        elif isinstance(name, dict):
            fix = 'if "type" is a property, move it under "properties"'
        problems.wrong_value("type", "a JSON type", name, at, fix)
    if bad or not names:
        return False
    names = list(dict.fromkeys(names))
    schema["type"] = names if len(names) > 1 else names[0]
    return True


def _is_regex(pattern: str, mark: Mark, problems: Problems) -> bool:
    if not is_pattern(pattern):
        fixes = (fix for sign, fix in _REGEX_FIXES.items() if sign in pattern)
        fix = next(fixes, "write an ECMA-262 regex, and check its brackets")
        problems.add("bad-pattern", "this is not a valid regex", mark, fix)
    return is_pattern(pattern)
