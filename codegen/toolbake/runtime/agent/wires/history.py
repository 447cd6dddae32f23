"""A provider's past messages, read in terms that all wires share.

A history may come from the user's database, so reading it never raises: what a reader
does not know is simply no text, no call and no result.
"""

from __future__ import annotations

import base64
import json
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, TypeAlias

from ...core.calls import Image
from .data import Object, peek, peek_objects
from .wire import Wire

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
        """Writes a turn that this API's model did not produce."""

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
        kind = peek(part, "type", str) or next(iter(part), "empty")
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


def arguments_text(call: PastCall) -> str:
    """For an API whose calls hold JSON text. A script's own text is sent as it is."""
    if isinstance(call.arguments, str):
        return call.arguments
    return json.dumps(call.arguments, ensure_ascii=False)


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


# These tables are here, and not in each wire, since a project holds only its own wires.
_APIS = {
    "chat": "Chat Completions",
    "responses": "OpenAI's Responses",
    "anthropic": "Anthropic",
    "gemini": "Gemini's generateContent",
    "interactions": "Gemini's Interactions",
    "bedrock": "Bedrock",
}
# The `type`s, of a message and of a content part, that only one API has.
_MESSAGE_TYPES = {
    "user_input": "interactions",
    "model_output": "interactions",
    "function_result": "interactions",
    "function_call_output": "responses",
    "reasoning": "responses",
}
_PART_TYPES = {
    "tool_use": "anthropic",
    "tool_result": "anthropic",
    "input_text": "responses",
    "input_image": "responses",
    "output_text": "responses",
    "image_url": "chat",
}


def refuse_foreign(wire: Wire, messages: list[Object]) -> None:
    """Raises for a history in another provider's shape, which the API would only refuse."""
    for index, message in enumerate(messages):
        shapes = _possible_shapes(message)
        if wire.shape not in shapes:
            raise ValueError(
                f"history[{index}] has the shape of {' or '.join(map(_APIS.__getitem__, shapes))}, "
                f"which {wire.api} does not take. Make the Conversation with the target "
                "that the history came from, and then call chat.switch(target)"
            )


def _possible_shapes(message: Object) -> list[str]:
    kind, content = peek(message, "type", str), message.get("content")
    if "parts" in message:
        return ["gemini"]
    if kind in _MESSAGE_TYPES:
        return [_MESSAGE_TYPES[kind]]
    if kind == "function_call":
        return ["responses" if "call_id" in message else "interactions"]
    if message.get("tool_calls") or message.get("role") == "tool":
        return ["chat"]
    parts = peek_objects(message, "content")
    for part in parts:
        if peek(part, "type", str) in _PART_TYPES:
            return [_PART_TYPES[part["type"]]]
        if "type" not in part and part.keys() & {"text", "toolUse", "toolResult"}:
            return ["bedrock"]
    if "role" in message and isinstance(content, str):
        return ["chat", "anthropic", "responses"]
    if "role" in message and any(part.get("type") == "text" for part in parts):
        return ["chat", "anthropic"]
    return list(_APIS)
