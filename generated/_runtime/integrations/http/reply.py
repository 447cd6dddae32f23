"""A server's reply as a handler's value, or as an error that the model can read."""

import gzip
import io
import re
import zlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from http.client import responses
from typing import Any

from ...core.calls import Attachment, Image, ToolError
from ...core.json_data import RESULT_DECODER, exact_text
from ...core.redaction import Redactor
from ...toolbox.results import Relayed
from .._relaying import TEMPORARY_STATUSES, parsed_json, status_error
from .request import is_json, media_type_of

ACCEPT_ENCODING = "gzip"
MAX_ERROR_BYTES = 65_536
_MAX_ERROR_CHARS = 600
_IMAGES = ("image/png", "image/jpeg", "image/gif", "image/webp")
_BINARY = re.compile(
    r"(image|audio|video|font)/(?!.*(xml|mpegurl)).*"
    r"|application/(pdf|msword|(.*[-+.])?(g?zip|tar|cbor|msgpack|protobuf|wasm))"
)
_NOT_IN_TEXT = re.compile(r"[\x00-\x08\x0e-\x1a]")


class UnreadableBody(Exception):
    """The text says why, and follows "the reply"."""


@dataclass(frozen=True)
class Reply:
    response: Any
    """httpx's, for its status and headers. Its body is read with a limit, into `content`."""
    content: bytes
    shown_headers: dict[str, str]
    """Those that the model reads, redacted."""

    @property
    def summary(self) -> str:
        """`HTTP 404 Not Found`. The server's own phrase could hold anything."""
        status = self.response.status_code
        return f"HTTP {status} {responses.get(status, '')}".rstrip()

    def relayed(self, value: Any, **extras: Any) -> Relayed:
        if self.shown_headers:
            extras["headers"] = self.shown_headers
        return Relayed(value, extras)

    def with_headers(self, error: str) -> str:
        headers = (f"{name}: {text}" for name, text in self.shown_headers.items())
        return "\n".join([error, *headers])

    def text(self, errors: str) -> str:
        """Not httpx's `text`, which keeps a BOM, is never strict, and raises for `rot13`."""
        with suppress(LookupError, ValueError):  # a charset that is unknown, or wrong
            if (charset := self.response.charset_encoding) not in (None, "utf-8"):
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


def value_of(reply: Reply, redactor: Redactor) -> Relayed:
    """JSON data, text, an Image, an Attachment, or None for an empty reply."""
    media_type = media_type_of(reply.response.headers.get("content-type", ""))
    if not reply.content:
        return reply.relayed(None)
    if (text := _as_text(reply, media_type)) is None:
        content = redactor.data(reply.content)
        if media_type in _IMAGES:
            return reply.relayed(Image(content, media_type))
        return reply.relayed(
            Attachment(content, media_type or "application/octet-stream")
        )
    text = redactor.message(text)
    if is_json(media_type) or not media_type:
        value, exact = parsed_json(text)
        return reply.relayed(value)._replace(json_text=exact)
    return reply.relayed(text)


def _as_text(reply: Reply, media_type: str) -> str | None:
    """Where the media type does not say whether it is text, the bytes do."""
    if media_type.startswith("text/") or is_json(media_type):
        text = reply.text("replace")
        return None if "\0" in text else text
    if not _BINARY.fullmatch(media_type):
        with suppress(UnicodeError):
            text = reply.text("strict")
            return None if _NOT_IN_TEXT.search(text) else text
    return None


def error_of(
    reply: Reply, redact: Callable[[str], str], was_redirected: bool
) -> ToolError:
    """The status and the start of the body. A TemporaryError if another try may succeed."""
    message = reply.summary
    if excerpt := _excerpt(reply, redact):
        message += f": {excerpt}"
    message = reply.with_headers(message)
    if was_redirected and reply.response.status_code not in TEMPORARY_STATUSES:
        message = f"After a redirect, {message}"
    return status_error(message, reply.response, was_redirected)


def _excerpt(reply: Reply, redact: Callable[[str], str]) -> str:
    text = reply.text("replace")
    with suppress(ValueError, RecursionError):
        # One line, with no needless escape.
        text = exact_text(RESULT_DECODER.decode(text))
    if "\0" in text:
        return ""
    text = " ".join(redact(text).split())
    return text if len(text) <= _MAX_ERROR_CHARS else f"{text[:_MAX_ERROR_CHARS]}..."
