"""Warnings for valid JSON Schema that most likely lost a check to a typo."""

import re

from ..diagnostics import did_you_mean
from ..documents import Map
from ..jsonschema import keywords as k
from ..jsonschema.formats import CHECKED_FORMATS
from .problems import Problems

# For each type, what bounds it from below and from above.
_BOUNDS = {
    "string": ("minLength", "maxLength"),
    "number": ("minimum", "maximum"),
    "integer": ("minimum", "maximum"),
    "array": ("minItems", "maxItems"),
    "object": ("minProperties", "maxProperties"),
}
_SIDES = {word: side for pair in _BOUNDS.values() for side, word in enumerate(pair)}


def warn_of_near_misses(schema: Map, problems: Problems) -> None:
    format = schema.get("format")
    if format and format not in CHECKED_FORMATS and (fix := _meant_format(format)):
        message = f'format "{format}" is not checked'
        problems.add("unknown-format", message, schema.marks["format"], fix)

    types = k.types_of(schema)
    for word in (word for word in schema if word in _SIDES and types):
        meant = [_BOUNDS[type][_SIDES[word]] for type in types if type in _BOUNDS]
        if word not in meant:
            message = f'"{word}" checks nothing on {" or ".join(types)}'
            fix = f'did you mean "{meant[0]}"?' if meant else "remove it"
            problems.add("idle-keyword", message, schema.key_marks[word], fix)

    listed, required = schema.get("properties", {}), schema.get("required", ())
    optional = listed.keys() - required
    for name in (name for name in required if optional and name not in listed):
        if fix := did_you_mean(name, optional):
            message = f'"{name}" is required, but is not one of the properties'
            problems.add("unlisted-required", message, schema.marks["required"], fix)


def _meant_format(name: str) -> str:
    plain = re.sub(r"[\W_]", "", name.lower())
    plain = {"url": "uri", "guid": "uuid"}.get(plain, plain)
    meant = (known for known in CHECKED_FORMATS if known.replace("-", "") == plain)
    return next((f'did you mean "{known}"?' for known in meant), "")
