"""JSON as the back ends write it."""

from typing import Any

from pydantic_core import PydanticSerializationError, to_json

from ..runtime.core.json_data import literal


def json_text(value: Any) -> str:
    return to_json(value, indent=2).decode() + "\n"


def compact_json(value: Any) -> str:
    try:
        return to_json(value).decode()
    except (
        PydanticSerializationError
    ):  # it is five times as quick, but refuses deep data
        return literal(value)
