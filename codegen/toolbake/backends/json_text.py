"""Indented JSON."""

from typing import Any

from pydantic_core import to_json


def json_text(value: Any) -> str:
    return to_json(value, indent=2).decode() + "\n"
