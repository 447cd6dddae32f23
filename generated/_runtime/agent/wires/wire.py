"""What every wire must do: read a reply into a `Turn`, and write results.

This is all that serving tools needs. What a conversation needs too is in model_wire.py,
which this module must not import.
"""

from __future__ import annotations

import base64
import json
from abc import ABC, abstractmethod
from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass, replace
from types import MappingProxyType
from typing import Any, Literal, NamedTuple, TypeAlias

from ...core.calls import Call, Image, Result, Target
from ...core.json_data import exact_text, is_inexact
from .data import Object, as_object, as_reply_error, get, json_safe, peek, read_object

__all__ = ["Usage"]

KeyPath: TypeAlias = tuple[str, ...]
"""The keys that lead to one member, such as `("config", "tools")`."""
Ending: TypeAlias = Literal[
    "whole", "paused", "cut_off", "refused", "failed", "call_missing"
]
"""With "call_missing", the stop reason announces a call that the reply lacks."""

_REASONS_FOR_CALLS = (
    "tool_calls",
    "tool_call",
    "tool_use",
    "function_call",
    "requires_action",
)


@dataclass(frozen=True, slots=True)
class Usage:
    """Tokens. Input includes the cached ones, and output includes reasoning."""

    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0

    @property
    def total_tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    def __add__(self, other: Usage) -> Usage:
        return Usage(
            self.input_tokens + other.input_tokens,
            self.output_tokens + other.output_tokens,
            self.cached_tokens + other.cached_tokens,
        )


@dataclass(frozen=True, slots=True)
class ProgramCall(Call):
    """A call made by a program that the provider runs. Its result must name `caller`."""

    caller: Any = None


def new_call(
    name: str, arguments: Any, id: str | None, target: Target, caller: Any = None
) -> Call:
    if caller is None:
        return Call(name, arguments, id, target)
    return ProgramCall(name, arguments, id, target, caller=caller)


class WireCall(NamedTuple):
    """A call. `name_in` and `id_in` are the dicts of the turn's messages that hold those."""

    name: str
    arguments: Any
    id: str | None
    name_in: dict[str, Any]
    id_in: dict[str, Any]
    caller: Any = None

    def as_call(self, target: Target) -> Call:
        return new_call(self.name, self.arguments, self.id, target, self.caller)


class Turn(NamedTuple):
    """One reply. `messages` go into the history; `reason` is the provider's stop reason."""

    messages: list[dict[str, Any]]
    calls: list[WireCall]
    text: str
    ending: Ending
    reason: str
    usage: Usage
    foreign_calls: tuple[str, ...] = ()
    """The types of calls that wait for the client, but are not calls of a function."""
    server_state: Mapping[str, str] = MappingProxyType({})
    """What later requests must bring back. An empty value ends an earlier one."""
    model: str = ""
    """The model that the provider says it used."""

    @property
    def runnable_calls(self) -> list[WireCall]:
        return self.calls if self.ending in ("whole", "paused") else []


class Assembler(ABC):
    """Builds the reply that a stream's events add up to."""

    @abstractmethod
    def feed(self, event: Object) -> str:
        """Takes an event, and gives the text in it that is meant for the user."""

    @abstractmethod
    def reply(self) -> Object | None:
        """None until the event that ends the turn has come."""


class Wire(ABC):
    """All that a user's own loop needs: calls out of a reply, and results back."""

    api: str
    shape: str
    """The form of its messages. Several APIs share the "chat" one."""
    image_types: Container[str] = ("image/png", "image/jpeg", "image/gif", "image/webp")
    model_paths: tuple[KeyPath, ...] = (("model",),)
    """Where a reply, or an event of a stream, may name its model."""

    def read(self, reply: object) -> Turn:
        """A whole reply as a turn; else a ReplyError."""
        with as_reply_error(reply, self.api):
            data = read_object(reply)
            turn = self._read(data)._replace(model=self.model_in(data))
        announced = turn.reason.lower() in _REASONS_FOR_CALLS
        if announced and turn.ending == "whole" and not turn.calls:
            return turn._replace(ending="call_missing")
        return turn

    def model_in(self, data: Object) -> str:
        for *keys, last in self.model_paths:
            holder = data
            for key in keys:
                holder = peek(holder, key, dict)
            if model := peek(holder, last, str):
                return str(json_safe(model))
        return ""

    def results(self, results: Iterable[Result], model: str = "") -> list[Object]:
        """What follows the model's turn in the history.

        A failure has the API's flag for one (`is_error`, Gemini's `response.error`, Bedrock's
        `status`). On Responses, Chat and Cohere, which have none, only its text says so.
        """
        sendable = [self._sendable(result, model) for result in results]
        messages: list[Object] = (
            json_safe(self._results(sendable, model)) if sendable else []
        )
        return messages

    def unmarked(self, messages: list[Object]) -> list[Object]:
        """The messages as they are sent, without the mark on our own notes."""
        return messages

    def takes_image(self, image: Image, model: str) -> bool:
        return image.media_type in self.image_types

    def image_note(self, image: Image) -> str:
        """What the model reads in place of an image that it cannot be sent."""
        return f"[An image was left out: {self.api} takes no {image.media_type}.]"

    def _sendable(self, result: Result, model: str) -> Result:
        """Blank text, or an image of a type that the API lacks, would be a 400."""
        content = result.content if result.content.strip() else result.status
        images = []
        for image in result.images:
            if self.takes_image(image, model):
                images.append(image)
            else:
                content += f"\n{self.image_note(image)}"
        return replace(result, content=content, images=tuple(images))

    def assembler(self) -> Assembler | None:
        return None

    @abstractmethod
    def _read(self, reply: Object) -> Turn: ...

    @abstractmethod
    def _results(self, results: list[Result], model: str) -> list[Object]: ...


def object_call(entry: Object, key: str, id_key: str) -> WireCall:
    """A call whose arguments are an object, or from a stream, the text of one.

    Arguments that `as_object` refuses become `{}` in the history. The call keeps them, and
    has them as text if parsing would lose a repeated key or round a number.
    """
    written = entry.get(key)
    parsed = as_object(written)
    entry[key] = parsed or {}
    arguments = _as_written(written)
    if parsed is not None and not is_inexact(parsed):
        arguments = parsed
    elif written in (None, ""):
        arguments = {}
    return WireCall(
        get(entry, "name", str, True), arguments, _id(entry, id_key), entry, entry
    )


def text_call(function: Object, id_in: Object, id_key: str) -> WireCall:
    """A call whose arguments are JSON text, though some servers send an object."""
    written = function.get("arguments")
    parsed = as_object(written)
    # Some servers refuse every later request whose history holds broken JSON.
    if parsed is None or not isinstance(written, str):
        function["arguments"] = json.dumps(parsed or {}, ensure_ascii=False)
    arguments = "{}" if written in (None, "") else _as_written(written)
    name = get(function, "name", str, True)
    return WireCall(name, arguments, _id(id_in, id_key), function, id_in)


def _as_written(arguments: object) -> object:
    return exact_text(arguments) if is_inexact(arguments) else arguments


def _id(entry: Object, key: str) -> str | None:
    written = entry.get(key)
    return json_safe(written) if isinstance(written, str) else None


def base64_of(image: Image) -> str:
    return base64.b64encode(image.data).decode("ascii")


def data_url(image: Image) -> str:
    return f"data:{image.media_type};base64,{base64_of(image)}"
