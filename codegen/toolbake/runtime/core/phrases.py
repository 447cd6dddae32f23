"""Each simple constraint in a few words. Faults and tool descriptions share them."""

import json
from collections.abc import Sequence
from typing import Any

from .formats import SINK_FORMATS

_PHRASES = {
    "minimum": "at least {}",
    "maximum": "at most {}",
    "exclusiveMinimum": "greater than {}",
    "exclusiveMaximum": "less than {}",
    "multipleOf": "a multiple of {}",
    "minLength": "at least {} character{s}",
    "maxLength": "at most {} character{s}",
    "minItems": "at least {} item{s}",
    "maxItems": "at most {} item{s}",
    "minProperties": "at least {} key{s}",
    "maxProperties": "at most {} key{s}",
    "uniqueItems": "no item repeated",
    "pattern": "text that matches the regex {}",
    "format": "in {} format",
    "contentEncoding": "encoded as {}",
    "contentMediaType": "content of type {}",
}
LIMITS = frozenset(_PHRASES)


def literal(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def phrase(keyword: str, value: Any) -> str:
    if keyword == "format" and value in SINK_FORMATS:
        return SINK_FORMATS[value].words
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return _PHRASES[keyword].format(value, s="" if value == 1 else "s")


def one_of(values: Sequence[Any]) -> str:
    listed = ", ".join(map(literal, values))
    return f"exactly {listed}" if len(values) == 1 else f"one of {listed}"


def only_required(schema: Any) -> list[str]:
    """The keys that a schema requires, if it asks for nothing else."""
    asks_more = not isinstance(schema, dict) or schema.keys() != {"required"}
    return [] if asks_more else list(schema["required"])
