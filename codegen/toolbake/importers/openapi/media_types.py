"""Choosing one of the media types that a request or a response offers."""

import re

from ..source_tools import Schema, mapping_of

JSON = "application/json"
FORM = "application/x-www-form-urlencoded"
MULTIPART = "multipart/form-data"
BYTES = "application/octet-stream"
_JSON_LINES = ("application/jsonl", "application/x-ndjson", "application/json-seq")


def bare(media_type: str) -> str:
    """`Text/HTML; charset=utf-8` gives `text/html`."""
    return media_type.partition(";")[0].strip().lower()


def is_json(media_type: str) -> bool:
    return bare(media_type).endswith(("/json", "+json", "*/*", "application/*"))


def is_json_lines(media_type: str) -> bool:
    return bare(media_type) in _JSON_LINES


def is_form(media_type: str) -> bool:
    return bare(media_type) == FORM or is_multipart(media_type)


def is_multipart(media_type: str) -> bool:
    return bare(media_type).startswith("multipart/")


def preferred(holder: Schema) -> str:
    """The key of `content` that suits a model best: plain JSON, other JSON, a form, text."""

    def rank(media_type: str) -> tuple[bool, ...]:
        return (
            bare(media_type) != JSON,
            not is_json(media_type),
            "*" in media_type,
            # Kubernetes gives all its patch types one schema, an object, which is no JSON Patch.
            "json-patch" in media_type,
            not is_form(media_type),
            not is_json_lines(media_type),
            not media_type.startswith("text/"),
        )

    return min(mapping_of(holder, "content"), key=rank, default="")


def concrete(media_type: str) -> str:
    """A type that a request can name: `*/*` gives JSON, and `image/png, image/gif` the first."""
    first = re.sub(r"\s+", " ", media_type.partition(",")[0].strip())
    if "*" not in first and re.fullmatch(r"[\w.+-]+/[!-~][ -~]*", first, re.ASCII):
        return first
    if is_json(first) or bare(first) == "json":
        return JSON
    return {"text": "text/plain", "multipart": MULTIPART}.get(
        first.partition("/")[0], BYTES
    )
