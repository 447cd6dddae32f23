"""pydantic's `gt`, `max_digits` and their like, as keywords or as rules in words."""

from decimal import Decimal
from typing import Any

from ...jsonschema.keywords import types_of
from ..upgrade import Schema

RULES = (
    "x-rules"  # holds rules in words, as a field's own description would replace them
)
BOUNDS = {
    "gt": ("exclusiveMinimum", "greater than"),
    "ge": ("minimum", "at least"),
    "lt": ("exclusiveMaximum", "less than"),
    "le": ("maximum", "at most"),
    "multiple_of": ("multipleOf", "a multiple of"),
}
_DIGITS = {"max_digits": "digits", "decimal_places": "decimal places"}
NUMBER = r"([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?"


def stray_rules(node: Schema) -> list[str]:
    """On a union, or after a validator, pydantic writes `ge: 1` where `minimum: 1` belongs."""
    branches = [node, *node.get("anyOf", ())]
    kinds = {kind for branch in branches for kind in types_of(branch)}
    rules = [
        f"of at most {node.pop(key)} {unit}"
        for key, unit in _DIGITS.items()
        if key in node
    ]
    for key, (keyword, words) in BOUNDS.items():
        if key in node:
            bound = node.pop(key)
            if isinstance(bound, int | float):
                node[keyword] = bound
            if keyword not in node or any("format" in branch for branch in branches):
                rules.append(f"{words} {bound}")
    for end in "min", "max":
        for kind, unit in ("array", "Items"), ("object", "Properties"):
            if kind in kinds and f"{end}Length" in node:
                node.setdefault(end + unit, node[f"{end}Length"])
    return rules


def _number(value: Any) -> int | float:
    return int(value) if value == int(value) else float(value)


def decimal_schema(limits: dict[str, Any]) -> Schema:
    """A number, or its text. Text is allowed only if a pattern can hold the limits."""
    bounds = {k: Decimal(str(limits[k])) for k in BOUNDS if limits.get(k) is not None}
    digits, places = limits.get("max_digits"), limits.get("decimal_places")
    schema: Schema = {"type": ["number", "string"], "format": "decimal"}
    schema |= {BOUNDS[key][0]: _number(bound) for key, bound in bounds.items()}
    text = NUMBER
    if places is not None:
        schema.setdefault("multipleOf", _number(Decimal(10) ** -places))
        whole = "" if digits is None else max(digits - places, 0)
        text = rf"(?=.*[0-9])0*[0-9]{{0,{whole}}}(\.[0-9]{{0,{places}}}0*)?"
        if isinstance(whole, int):
            limit = 10**whole
            schema["exclusiveMaximum"] = min(
                schema.get("exclusiveMaximum", limit), limit
            )
            if schema.get("minimum", -limit) <= -limit:
                schema["exclusiveMinimum"] = max(
                    schema.get("exclusiveMinimum", -limit), -limit
                )
    elif digits is not None:
        schema[RULES] = [f"of at most {digits} digits"]
    if any(key not in ("gt", "ge") or bound != 0 for key, bound in bounds.items()):
        return {**schema, "type": "number"}
    sign = "[+]?" if bounds else "[+-]?"
    not_zero = "(?=[0.]*[1-9])" if "gt" in bounds else ""
    return {**schema, "pattern": f"^{sign}{not_zero}{text}$"}
