"""Which bounds, patterns and formats of one type another type already implies."""

import math
from collections.abc import Iterator
from fractions import Fraction
from typing import Any, TypeAlias

from ...ir import Array, Nothing, Object, Scalar, Type
from ...jsonschema.formats import CHECKED_FORMATS
from ...jsonschema.keywords import NUMBER_LIMITS, words

_End: TypeAlias = tuple[float, int]
"""A bound, then 1 if it lies just above that number, or -1 if just below."""

_OF_KIND = {
    "string": words("minLength maxLength pattern format"),
    "number": NUMBER_LIMITS,
    "integer": NUMBER_LIMITS,
}
_ENDS = {"minimum": 0, "exclusiveMinimum": 1, "maximum": 0, "exclusiveMaximum": -1}


def is_checked(word: str, value: Any) -> bool:
    if word == "format":
        return value in CHECKED_FORMATS
    return not word.startswith("content")


def number_range(node: Type) -> tuple[_End, _End]:
    """The lowest and the highest number that it allows."""
    ends = [(w, (v, _ENDS[w])) for w, v in node.info.limits if w in _ENDS]
    low = max((end for w, end in ends if "inimum" in w), default=(-math.inf, 0))
    high = min((end for w, end in ends if "aximum" in w), default=(math.inf, 0))
    if isinstance(node, Scalar) and node.kind == "integer":
        if low[0] != -math.inf:
            low = math.floor(low[0]) + 1 if low[1] else math.ceil(low[0]), 0
        if high[0] != math.inf:
            high = math.ceil(high[0]) - 1 if high[1] else math.floor(high[0]), 0
    return low, high


def size_range(node: Type, what: str) -> tuple[int, float]:
    """The least and the most of its `Length`, `Items` or `Properties`."""
    limits = node.info.limits
    least = [int(value) for word, value in limits if word == f"min{what}"]
    most = [value for word, value in limits if word == f"max{what}"]
    if isinstance(node, Object):
        least.append(sum(field.required for field in node.fields))
        most += [len(node.fields)] if isinstance(node.rest, Nothing) else []
    return max(least, default=0), min(most, default=math.inf)


def unmet_limits(have: Type, want: Type) -> Iterator[tuple[str, Any]]:
    """The limits of `want` that a value of `have`, a type of the same kind, may break."""
    for word, value in want.info.limits:
        applies = word in _applicable(have) and is_checked(word, value)
        if applies and not _implies(have, word, value):
            yield word, value


def _applicable(node: Type) -> frozenset[str]:
    if isinstance(node, Scalar):
        return _OF_KIND.get(node.kind, frozenset())
    if isinstance(node, Array):
        return words("minItems maxItems uniqueItems")
    return words("minProperties maxProperties")


def _implies(have: Type, word: str, value: Any) -> bool:
    if (word, value) in have.info.limits:
        return True
    if word in _ENDS:
        low, high = number_range(have)
        end: _End = value, _ENDS[word]
        return low >= end if "inimum" in word else high <= end
    if word.startswith(("min", "max")):
        least, most = size_range(have, word[3:])
        return bool(least >= value if word.startswith("min") else most <= value)
    if word == "multipleOf":
        steps = [step for w, step in have.info.limits if w == word]
        steps += [1] if isinstance(have, Scalar) and have.kind == "integer" else []
        return any(Fraction(str(step)) % Fraction(str(value)) == 0 for step in steps)
    return word == "uniqueItems" and size_range(have, "Items")[1] < 2
