"""The JSON types of Python values, and paths into JSON data."""

from collections.abc import Iterable
from typing import Any


def kind_of(value: Any) -> str:
    """The narrowest JSON Schema type of a value."""
    if value is None:
        return "null"
    if isinstance(value, bool):
        return "boolean"
    if isinstance(value, (int, float)):
        return "integer" if value == int(value) else "number"
    if isinstance(value, str):
        return "string"
    return "array" if isinstance(value, list) else "object"


def json_type(kind: str) -> str:
    """The JSON type that a JSON Schema type is part of."""
    return "number" if kind == "integer" else kind


def value_at(data: Any, path: Iterable[str | int]) -> Any:
    """`value_at({"a": [7]}, ["a", 0])` is 7."""
    for step in path:
        data = data[step]
    return data


def same_json(first: Any, second: Any) -> bool:
    """Equality as JSON has it: 1.0 is 1, and true is not."""
    if first != second or isinstance(first, bool) != isinstance(second, bool):
        return False
    if isinstance(first, dict):
        return all(same_json(value, second[key]) for key, value in first.items())
    return not isinstance(first, list) or all(map(same_json, first, second))
