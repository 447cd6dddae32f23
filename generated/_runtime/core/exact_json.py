"""JSON parsing that remembers what `json.loads` loses: repeated keys and rounded numbers.

A call's arguments must be checked as the model wrote them. Where their parsed form
differs from that, `exact_text` gives the text back, and the call carries the text. A result
is read the same way, so that a price or a long id reaches the model with all its digits.
"""

from __future__ import annotations

import json
from decimal import Decimal
from typing import Any


class RoundedFloat(float):
    """A number that a float does not hold exactly, such as 9007199254740993.0."""

    text: str


class RepeatedKeyDict(dict[str, Any]):
    """An object in which `repeated` was given more than once."""

    repeated: str


def _parse_float(text: str) -> float:
    value = float(text)
    try:
        if abs(value) < 2**53 and Decimal(text) == Decimal(repr(value)):
            return value
    except ArithmeticError:  # an exponent too large for a Decimal
        pass
    return _with_text(text)


def _with_text(text: str) -> RoundedFloat:
    rounded = RoundedFloat(text)
    rounded.text = text
    return rounded


def _parse_digits(text: str) -> float:
    return value if repr(value := float(text)) == text else _with_text(text)


def _parse_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    data: dict[str, Any] = {}
    for key, value in pairs:
        if key in data:
            marked = RepeatedKeyDict(pairs)
            marked.repeated = key
            return marked
        data[key] = value
    return data


_ENCODER = json.JSONEncoder(ensure_ascii=False, default=repr)
DECODER = json.JSONDecoder(parse_float=_parse_float, object_pairs_hook=_parse_object)
RESULT_DECODER = json.JSONDecoder(parse_float=_parse_digits, parse_constant=_with_text)
"""Keeps each number as it was written, such as 19.90."""


def loads(text: str | bytes) -> Any:
    return json.loads(text, parse_float=_parse_float, object_pairs_hook=_parse_object)


def is_inexact(data: object) -> bool:
    """Whether parsing lost something, anywhere in the data."""
    waiting = [data]
    while waiting:
        value = waiting.pop()
        if isinstance(value, (RoundedFloat, RepeatedKeyDict)):
            return True
        if isinstance(value, (dict, list)):
            waiting += value.values() if isinstance(value, dict) else value
    return False


def exact_text(data: object) -> str:
    """JSON text with the numbers as they were written, and a repeated key repeated."""
    if isinstance(data, RoundedFloat):
        return data.text
    if isinstance(data, list):
        return "[" + ",".join([exact_text(item) for item in data]) + "]"
    if isinstance(data, dict):
        pairs = [(data.repeated, None)] if isinstance(data, RepeatedKeyDict) else []
        pairs += data.items()
        members = [f"{_plain_text(key)}:{exact_text(value)}" for key, value in pairs]
        return "{" + ",".join(members) + "}"
    return _plain_text(data)


def _plain_text(data: object) -> str:
    return sendable(_ENCODER.encode(data))


def sendable(text: str) -> str:
    """A lone surrogate, as in a file name that is not UTF-8, must be escaped."""
    return text.encode(errors="backslashreplace").decode()
