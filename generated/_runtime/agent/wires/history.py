"""A provider's past messages, read in terms that all wires share.

A history may come from the user's database, so reading it never raises: what a reader
does not know is simply no text, no call and no result.
"""

from __future__ import annotations

import base64
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple, TypeAlias

from ...core.calls import Image
from .data import Object

Role: TypeAlias = Literal["system", "user", "assistant", "other"]


class ImageLink(NamedTuple):
    url: str


class Unportable(NamedTuple):
    """A content part that only its own provider can read, such as an uploaded file."""

    kind: str


Part: TypeAlias = str | Image | ImageLink | Unportable


class PastCall(NamedTuple):
    """`id` is empty where the API gave none."""

    id: str
    name: str
    arguments: Any


class PastResult(NamedTuple):
    """`native` is the message, or the block of one, that holds the result."""

    id: str
    name: str
    content: Any
    is_error: bool
    native: Object


class Message(NamedTuple):
    """`content` is as the provider has it; `HistoryFormat.parts` reads it."""

    role: Role
    content: Any = None
    calls: Sequence[PastCall] = ()
    results: Sequence[PastResult] = ()


class HistoryFormat(ABC):
    """How one API lays out its messages."""

    results_key: str | None = None
    """The list in a user message that holds results; None if each is its own message."""

    @abstractmethod
    def read(self, message: Object) -> Message: ...

    @abstractmethod
    def model_turn(self, text: str, calls: Sequence[PastCall]) -> list[Object]:
        """Writes a turn that this API's model did not produce. Arguments are dicts."""

    @abstractmethod
    def _read_image(self, part: Object) -> Image | ImageLink | None: ...

    def image_link(self, url: str) -> Object | None:
        """The content part for an image at a URL; None if the API cannot fetch one."""
        return None

    def between(self, last: Object, following: Object) -> list[Object]:
        """The filler that the API needs between these two messages, if any."""
        return []

    def unbound(self, messages: list[Object], model: str) -> list[Object]:
        """Without the reasoning that is void once the tools or earlier messages change."""
        return messages

    def parts(self, content: object) -> list[Part]:
        """The texts and images of a message or a result. Reasoning is Unportable."""
        parts: list[Part] = []
        for part in content if isinstance(content, list) else [content]:
            if isinstance(part, str):
                parts.append(part)
            elif isinstance(part, dict):
                parts.append(self._read_part(part))
        return [part for part in parts if not isinstance(part, str) or part.strip()]

    def _read_part(self, part: Object) -> Part:
        text = part.get("text", part.get("refusal"))
        if isinstance(text, str) and not part.get("thought"):
            return text
        kind = text_at(part, "type") or next(iter(part), "empty")
        return self._read_image(part) or Unportable(kind)


def role_of(message: Object) -> Role:
    match message.get("role"):
        case "system" | "developer":
            return "system"
        case "assistant" | "model":
            return "assistant"
        case "user":
            return "user"
    return "other"


def text_at(data: Object, *keys: str) -> str:
    """The text under the first of these keys that has any; else ""."""
    return next((v for v in map(data.get, keys) if v and isinstance(v, str)), "")


def dict_at(data: Object, *keys: str) -> Object:
    return next((v for v in map(data.get, keys) if isinstance(v, dict)), {})


def dicts_in(value: object) -> list[Object]:
    return [v for v in value if isinstance(v, dict)] if isinstance(value, list) else []


def without_blocks(
    messages: list[Object], is_dropped: Callable[[Object], bool]
) -> list[Object]:
    """The messages without some blocks of their `content`, unless no other is left."""
    changed = []
    for message in messages:
        blocks = dicts_in(message.get("content"))
        kept = [block for block in blocks if not is_dropped(block)]
        changed.append(
            {**message, "content": kept} if 0 < len(kept) < len(blocks) else message
        )
    return changed


def decoded_image(data: object, media_type: str) -> Image | None:
    """From bytes, or base64 in either alphabet; None for what is not an image."""
    if isinstance(data, str):
        try:
            data = base64.urlsafe_b64decode(data + "==")
        except ValueError:
            return None
    is_image = media_type.startswith("image/")
    return (
        Image(data, media_type)
        if data and isinstance(data, bytes) and is_image
        else None
    )


def image_at(url: str) -> Image | ImageLink | None:
    if not url.startswith("data:"):
        return ImageLink(url) if url else None
    media_type, _, data = url.removeprefix("data:").partition(";base64,")
    return decoded_image(data, media_type)
