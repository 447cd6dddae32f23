"""Finds schemas that no value can meet, as far as bounds, enums and required keys show."""

import math
from collections.abc import Iterator
from fractions import Fraction

from ..ir import Array, Defs, Enum, Nothing, Object, Ref, Scalar, Type, Union
from ..ir.queries import references
from ..ir.rewrite import walk
from ..jsonschema.graph import components
from ..runtime.core.schema_validator import compile_schema


def empty_definitions(defs: Defs) -> set[str]:
    """The definitions that no value can meet, such as an object that requires itself."""
    empty = set(defs)
    for names in components(defs, lambda name: references(defs[name])):
        while filled := [
            n for n in names if n in empty and not is_empty(defs[n], empty)
        ]:
            empty.difference_update(filled)
    return empty


def is_empty(node: Type, empty: set[str]) -> bool:
    if _has_crossed_bounds(node):
        return True
    match node:
        case Nothing():
            return True
        case Ref(name):
            return name in empty
        case Union(variants):
            return all(is_empty(variant, empty) for variant in variants)
        case Object(fields):
            return any(f.required and is_empty(f.type, empty) for f in fields)
        case Array(item, prefix):
            least = dict(node.info.limits).get("minItems", 0)
            return any(is_empty(type, empty) for type in (*prefix, item)[:least])
        case _:
            return False


def impossible_fields(node: Type, empty: set[str]) -> Iterator[Type]:
    """The types of optional fields that can never be given."""
    for inner in walk(node):
        for field in inner.fields if isinstance(inner, Object) else ():
            if not field.required and is_empty(field.type, empty):
                yield field.type


def _has_crossed_bounds(node: Type) -> bool:
    if not node.info.limits:
        return False
    limits = dict(node.info.limits)
    if isinstance(node, Enum):
        return not any(map(compile_schema(limits).is_valid, node.values))
    if isinstance(node, Scalar) and node.kind in ("integer", "number"):
        lows = [
            (limits[w], w != "minimum")
            for w in ("minimum", "exclusiveMinimum")
            if w in limits
        ]
        highs = [
            (limits[w], w != "maximum")
            for w in ("maximum", "exclusiveMaximum")
            if w in limits
        ]
        step = Fraction(str(limits.get("multipleOf", int(node.kind == "integer"))))
        return any(not _has_room(*low, *high, step) for low in lows for high in highs)
    if isinstance(node, Object):
        required = sum(field.required for field in node.fields)
        limits["minProperties"] = max(required, limits.get("minProperties", 0))
        if isinstance(node.rest, Nothing):
            limits.setdefault("maxProperties", len(node.fields))
    return isinstance(node, (Scalar, Array, Object)) and any(
        limits.get(f"min{what}", 0) > limits.get(f"max{what}", math.inf)
        for what in ("Length", "Items", "Properties")
    )


def _has_room(
    low: float, above: bool, high: float, below: bool, step: Fraction
) -> bool:
    first, last = Fraction(str(low)), Fraction(str(high))
    if not step:
        return first < last or (first == last and not above and not below)
    first = step * (math.floor(first / step) + 1 if above else math.ceil(first / step))
    return first < last if below else first <= last
