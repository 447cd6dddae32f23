"""The exact check of a value against JSON Schema. Importing this loads jsonschema-rs."""

from collections.abc import Callable, Iterator
from typing import Any

import jsonschema_rs

from .formats import SINK_FORMATS

_FORMATS = {name: format.accepts for name, format in SINK_FORMATS.items()}
_PARTS = 32


def compile_schema(schema: Any) -> jsonschema_rs.Draft202012Validator:
    """A validator that checks formats and never fetches anything."""
    return jsonschema_rs.Draft202012Validator(
        schema, formats=_FORMATS, validate_formats=True, offline=True
    )


def refused(span: range, accepts: Callable[[slice], bool]) -> Iterator[int]:
    """The indexes of the items that `accepts` refuses, lazily and in order.

    It is asked about long runs of items first, so that a good item costs no call of its own.
    """
    size = len(span) // _PARTS + 1 if len(span) > _PARTS else 1
    for start in span[::size]:
        stop = min(start + size, span.stop)
        if not accepts(slice(start, stop)):
            yield from [start] if size == 1 else refused(range(start, stop), accepts)


def matches(pattern: str, text: str) -> bool:
    return compile_schema({"pattern": pattern}).is_valid(text)
