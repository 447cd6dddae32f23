"""The exact check of a value against JSON Schema. Importing this loads jsonschema-rs."""

from typing import Any

import jsonschema_rs

from .formats import SINK_FORMATS

_FORMATS = {name: format.accepts for name, format in SINK_FORMATS.items()}


def compile_schema(schema: Any) -> jsonschema_rs.Draft202012Validator:
    """A validator that checks formats and never fetches anything."""
    return jsonschema_rs.Draft202012Validator(
        schema, formats=_FORMATS, validate_formats=True, offline=True
    )


def matches(pattern: str, text: str) -> bool:
    return compile_schema({"pattern": pattern}).is_valid(text)
