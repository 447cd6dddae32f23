"""A server's reply as a handler's value, or as an error that the model can read."""

import gzip
import io
import json
import math
import time
import zlib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from email.message import Message
from email.utils import mktime_tz, parsedate_tz
from http.client import responses
from typing import Any

from ...calls import Image, TemporaryError, ToolError
from .redaction import Redaction
from .styles import is_json, json_text, media_type_of

ACCEPT_ENCODING = "gzip"
MAX_ERROR_BYTES = 65_536
_MAX_ERROR_CHARS = 600
_IMAGES = ("image/png", "image/jpeg", "image/gif", "image/webp")
_TEMPORARY = (408, 429, 500, 502, 503, 504)


class UnreadableBody(Exception):
    """The text says why, and follows "the reply"."""


@dataclass(frozen=True)
class Reply:
    status: int
    headers: Mapping[str, str]
    content: bytes

    @property
    def summary(self) -> str:
        """`HTTP 404 Not Found`. The server's own phrase could hold anything."""
        return f"HTTP {self.status} {responses.get(self.status, '')}".rstrip()

    def text(self, errors: str) -> str:
        header = Message()
        header["Content-Type"] = self.headers.get("content-type", "")
        with suppress(LookupError, ValueError):  # a charset that is unknown, or wrong
            if (charset := header.get_content_charset("utf-8")) != "utf-8":
                return self.content.decode(charset, errors)
        return self.content.decode("utf-8-sig", errors)


def decompressed(raw: bytes, coding: str, limit: int) -> bytes:
    """The content, cut off just past `limit`, so that a small reply cannot fill the memory."""
    coding = coding.strip().lower()
    try:
        if coding in ("", "identity") or not raw:
            return raw
        if coding in ("gzip", "x-gzip"):
            return gzip.GzipFile(fileobj=io.BytesIO(raw)).read(limit + 1)
        if coding == "deflate":
            inflater = zlib.decompressobj()
            content = inflater.decompress(raw, limit + 1)
            if inflater.eof or len(content) > limit:
                return content
    except (OSError, EOFError, zlib.error):
        pass
    raise UnreadableBody("is compressed in a way that cannot be read")


def value_of(reply: Reply, redaction: Redaction) -> Any:
    """JSON data, text, an Image, or None for an empty reply."""
    media_type = media_type_of(reply.headers.get("content-type", ""))
    if not reply.content:
        return None
    if media_type in _IMAGES:
        return Image(reply.content, media_type)
    is_text = media_type.startswith("text/") or is_json(media_type)
    try:
        text = redaction.of_result(reply.text("replace" if is_text else "strict"))
    except UnicodeError:
        text = "\0"
    if "\0" in text:
        kind = media_type or "binary data"
        return f"[{len(reply.content)} bytes of {kind}, which cannot be shown]"
    if is_json(media_type) or not media_type:
        with suppress(ValueError, RecursionError):
            data = json.loads(text, parse_float=_finite, parse_constant=_finite)
            if "\\u" not in text:
                return data
            # Go writes "&" as \u0026, which would hide a credential from the search.
            return json.loads(redaction.of_result(json_text(data)))
    return text


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(f"{text} is not a JSON number")
    return number


def error_of(reply: Reply, redaction: Redaction, was_redirected: bool) -> ToolError:
    """The status and the start of the body. A TemporaryError if another try may succeed."""
    message = reply.summary
    if excerpt := _excerpt(reply, redaction):
        message += f": {excerpt}"
    wait = _retry_after(reply.headers)
    if reply.status in _TEMPORARY:
        # Only 429 says that nothing was done. A proxy can send 503 after the server has acted.
        was_refused = reply.status == 429 and not was_redirected
        return TemporaryError(message, retry_after=wait, may_have_run=not was_refused)
    if was_redirected:
        message = f"After a redirect, {message}"
    return ToolError(message, f"Try again in {math.ceil(wait)} s." if wait else None)


def _excerpt(reply: Reply, redaction: Redaction) -> str:
    text = reply.text("replace")
    with suppress(ValueError, RecursionError):
        text = json_text(json.loads(text))  # one line, with no needless escape
    if "\0" in text:
        return ""
    text = " ".join(redaction.of_error(text).split())
    return text if len(text) <= _MAX_ERROR_CHARS else f"{text[:_MAX_ERROR_CHARS]}..."


def _retry_after(headers: Mapping[str, str]) -> float | None:
    """Seconds, from a number or a date. A date is measured by the server's own clock."""
    text = headers.get("retry-after", "")
    with suppress(ValueError):
        return max(_finite(text), 0)
    if (until := _timestamp(text)) is None:
        return None
    return max(until - (_timestamp(headers.get("date", "")) or time.time()), 0)


def _timestamp(text: str) -> float | None:
    with suppress(ValueError, OverflowError):
        if date := parsedate_tz(text):
            return mktime_tz(date)
    return None
