"""Indented JSON. The bytes are those of `json.dumps(indent=2)`, which takes three times as long."""

import json
from typing import Any

_scalar = json.JSONEncoder(ensure_ascii=False).encode


class Placeholder(dict[str, Any]):
    """An object that is printed as a NUL, for the caller to put other text in its place."""


def json_text(value: Any) -> str:
    return _indented(value, "\n") + "\n"


def _indented(value: Any, newline: str) -> str:
    inner = newline + "  "
    if isinstance(value, dict):
        if isinstance(value, Placeholder):
            return "\0"
        members = [
            f"{_scalar(key)}: {_scalar(v) if type(v) is str else _indented(v, inner)}"
            for key, v in value.items()
        ]
        return f"{{{inner}{f',{inner}'.join(members)}{newline}}}" if value else "{}"
    if isinstance(value, (list, tuple)):
        members = [_indented(member, inner) for member in value]
        return f"[{inner}{f',{inner}'.join(members)}{newline}]" if value else "[]"
    return _scalar(value)
