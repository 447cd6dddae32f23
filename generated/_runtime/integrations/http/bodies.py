"""Writing a request's body: JSON, a form, multipart, or plain text and bytes."""

import base64
import re
import secrets
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from .._request_plan import Encoding
from .styles import (
    Pair,
    is_json,
    json_text,
    media_type_of,
    query_pairs,
    styled_pairs,
    text_of,
    unescaped,
)

_FORM = "application/x-www-form-urlencoded"
_RECORD_SEPARATORS = {
    "application/jsonl": "",
    "application/x-ndjson": "",
    "application/json-seq": "\x1e",
}


class Body(NamedTuple):
    content_type: str
    content: bytes


def body_of(value: Any, content_type: str, encoding: Encoding) -> Body:
    """Raises ValueError for a value that cannot be written as `content_type`."""
    media_type, fields = media_type_of(content_type), encoding.get("fields", {})
    if media_type == _FORM and isinstance(value, dict):
        return Body(content_type, form_text(value, fields).encode())
    if media_type.startswith("multipart/"):
        return _multipart(value, content_type, fields)
    if media_type in _RECORD_SEPARATORS and isinstance(value, list):
        start = _RECORD_SEPARATORS[media_type]
        lines = "".join(f"{start}{json_text(item)}\n" for item in value)
        return Body(content_type, lines.encode())
    return Body(content_type, _content(value, content_type, encoding))


def form_text(values: Mapping[str, Any], fields: Mapping[str, Encoding]) -> str:
    """`{"a": [1, 2], "b": {"c": 3}}` gives `a=1&a=2&b={"c":3}`, percent-encoded."""
    pairs: list[Pair] = []
    for name, value in values.items():
        encoding = fields.get(name, {})
        if isinstance(value, dict) and not _has_style(encoding):
            value = json_text(value)
        # A form has no null. An empty value is how one clears a field.
        pairs += query_pairs(name, "" if value is None else value, encoding)
    return "&".join(f"{key}={text}" for key, text in pairs)


def _has_style(encoding: Encoding) -> bool:
    return bool(encoding.keys() & {"style", "explode", "content_type"})


def _content(value: Any, content_type: str, encoding: Encoding) -> bytes:
    if encoding.get("base64") and isinstance(value, str):
        try:
            return base64.b64decode("".join(value.split()), validate=True)
        except ValueError:
            raise ValueError("must hold base64 text") from None
    is_document = is_json(content_type) and not encoding.get("file")
    return (json_text(value) if is_document else text_of(value)).encode()


def _multipart(value: Any, content_type: str, fields: Mapping[str, Encoding]) -> Body:
    if not isinstance(value, dict):
        raise ValueError("is a form, so it must be an object")
    boundary = secrets.token_hex(16)  # random, so no argument can hold it
    parts = [
        f"--{boundary}\r\n".encode() + part + b"\r\n"
        for name, member in value.items()
        for part in _parts(name, member, fields.get(name, {}))
    ]
    content = b"".join([*parts, f"--{boundary}--\r\n".encode()])
    return Body(f"{content_type}; boundary={boundary}", content)


def _parts(name: str, value: Any, encoding: Encoding) -> Iterator[bytes]:
    """A field's parts, each with its headers. A list gives one part for each item."""
    if encoding.keys() & {"style", "explode"} and not encoding.get("file"):
        for key, text in styled_pairs(name, value, encoding, unescaped):
            yield _part(key, text.encode(), "", is_file=False)
        return
    is_file = encoding.get("file", False)
    for item in value if isinstance(value, list) else [value]:
        if isinstance(item, dict | list):
            usual = "application/json"
        else:
            usual = "application/octet-stream" if is_file else ""
        content_type = encoding.get("content_type", usual)
        if item is not None:
            yield _part(
                name, _content(item, content_type, encoding), content_type, is_file
            )
        elif not is_file:
            yield _part(name, b"", "", is_file=False)


def _part(name: str, content: bytes, content_type: str, is_file: bool) -> bytes:
    quoted = re.sub(r'["\\\x00-\x1f]', lambda match: f"%{ord(match[0]):02X}", name)
    head = f'Content-Disposition: form-data; name="{quoted}"'
    if is_file:
        head += f'; filename="{quoted}"'
    if content_type:
        head += f"\r\nContent-Type: {content_type}"
    return f"{head}\r\n\r\n".encode() + content
