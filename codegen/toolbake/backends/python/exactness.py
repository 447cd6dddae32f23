"""What pydantic checks exactly as JSON Schema does. The rest is checked against the schema."""

import re
from functools import lru_cache
from typing import Any

from pydantic_core import SchemaError, SchemaValidator, core_schema

from ...ir import (
    Array,
    Defs,
    Enum,
    Keywords,
    Nothing,
    Object,
    Scalar,
    Shape,
    Type,
    Union,
)
from ...ir.queries import are_disjoint
from ...ir.rewrite import nodes
from ...jsonschema.formats import CHECKED_FORMATS
from ...jsonschema.keywords import NUMBER_LIMITS

_EXACT_FLOATS = 2**53
# The regexes that mean the same to pydantic's engine and to ECMA-262: no `.`, `\d`, `\w` or
# `\s`, no lookaround, and nothing in a class that Rust reads as a set operation.
_ESCAPED = r"\\[-^$\\.*+?()\[\]{}|/]"
_PLAIN_REGEX = re.compile(
    rf"(?:[^\\.\[\]{{}}(\x00-\x1f]|{_ESCAPED}|\((?:\?:|(?!\?))|\{{\d{{1,3}}(?:,\d{{0,3}})?\}}"
    rf"|\[\^?+(?:(?!--|&&|~~)[^\\\[\]\x00-\x1f]|{_ESCAPED})++\])*+"
)
_STACKED_QUANTIFIERS = re.compile(r"[*+?}][*+{]")


def is_exact(shape: Shape) -> bool:
    """Whether the Python type refuses every value that the schema does."""
    if any(isinstance(node, Nothing) for node in shape.defs.values()):
        return False
    return all(_is_exact(node, shape.defs) for node in nodes(shape))


def _is_exact(node: Type, defs: Defs) -> bool:
    demands = [limit for limit in node.info.limits if _asserts(*limit)]
    if node.info.rules or (demands and demands != list(checked_limits(node))):
        return False
    match node:
        case Object(fields):
            return not any(isinstance(field.type, Nothing) for field in fields)
        case Enum(values):
            return all(map(is_literal, values))
        case Array(_, prefix):
            return not prefix or is_tuple(node)
        case Union(variants, exclusive):
            return not exclusive or are_disjoint(variants, defs)
        case _:
            return True


def is_literal(value: Any) -> bool:
    """Whether pydantic's `Literal` can hold it. Beside a small int, it misses one past 64 bits."""
    if isinstance(value, int):
        return -(2**63) <= value < 2**63
    return value is None or isinstance(value, str)


def is_tuple(node: Array) -> bool:
    limits = dict(node.info.limits)
    return limits.get("minItems") == limits.get("maxItems") == len(node.prefix) > 0


def _asserts(keyword: str, value: Any) -> bool:
    if keyword == "format":
        return value in CHECKED_FORMATS
    return not keyword.startswith("content")


def checked_limits(node: Type) -> Keywords:
    """Those of a type's limits that become arguments of `Field`."""
    if not (node.info.limits and isinstance(node, (Scalar, Array))):
        return ()
    limits: dict[str, Any] = {}
    for keyword, value in node.info.limits:
        if keyword == "pattern":
            checked = _is_plain(value)
        elif keyword in NUMBER_LIMITS - {"multipleOf"}:
            real = isinstance(node, Scalar) and node.kind == "number"
            checked = abs(value) < _EXACT_FLOATS and (real or value == int(value))
        else:
            checked = keyword.endswith("Length") or keyword in ("minItems", "maxItems")
            checked = checked and value < 2**31
        if checked:
            limits.setdefault(keyword, value)
    return tuple(limits.items())


@lru_cache(maxsize=1024)
def _is_plain(pattern: str) -> bool:
    if not _PLAIN_REGEX.fullmatch(pattern) or _STACKED_QUANTIFIERS.search(pattern):
        return False
    try:
        SchemaValidator(core_schema.str_schema(pattern=pattern))
    except SchemaError:
        return False
    return True
