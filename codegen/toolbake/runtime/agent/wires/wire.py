"""What a wire must do, and the rules that hold on all of them."""

from __future__ import annotations

import base64
import json
import re
from abc import ABC, abstractmethod
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

from ...core.calls import Image, Result
from ...core.json_data import exact_text, is_inexact
from .data import Object, as_object, as_reply_error, get, json_safe, read_object
from .history import HistoryFormat
from .options import Path, with_merged, with_value
from .turn import Choice, Ending, Turn, WireCall

Prompt: TypeAlias = str | Sequence[str | Image | Mapping[str, Any]]

# For providers that cannot forbid calls, and those that refuse two user turns in a row.
ANSWER_NOW = "No more tools can be called. Answer now, with what you have."
FILLER = "OK."
GO_ON = "Go on."
IMAGE_CAPTION = re.compile(r"Images from call ([0-9]{1,6}), .*:")
_REASONS_FOR_CALLS = (
    "tool_calls",
    "tool_call",
    "tool_use",
    "function_call",
    "requires_action",
)
GEMINI_IMAGES = ("image/png", "image/jpeg", "image/webp", "image/heic", "image/heif")
# Gemini refuses a turn whose first call has no signature. This one is its documented
# stand-in for calls from elsewhere (see pydantic-ai's models/google.py).
GEMINI_UNSIGNED = base64.b64encode(b"skip_thought_signature_validator").decode()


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
    shape = "mcp"
    """The form of its messages. Several APIs share the "chat" one."""
    image_types: Container[str] = ("image/png", "image/jpeg", "image/gif", "image/webp")

    def read(self, reply: object) -> Turn:
        """A whole reply as a turn; else a ReplyError."""
        with as_reply_error(reply, self.api):
            turn = self._read(read_object(reply))
        announced = turn.reason.lower() in _REASONS_FOR_CALLS
        if announced and turn.ending == "whole" and not turn.calls:
            return turn._replace(ending="call_missing")
        return turn

    def results(self, results: Iterable[Result], model: str = "") -> list[Object]:
        """What follows the model's turn in the history."""
        sendable = [self._sendable(result, model) for result in results]
        messages: list[Object] = (
            json_safe(self._results(sendable, model)) if sendable else []
        )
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


class ModelWire(Wire):
    """The wire of an API that a conversation can be held with."""

    history: HistoryFormat
    model_key = "model"
    history_key = "messages"
    system_path: Path = ("system",)
    tools_path: Path = ("tools",)
    choice_path: Path = ("tool_choice",)
    id_key: str | None = "id"
    """Where a call has the id that its result must repeat; None if it needs none."""
    id_pattern = "[A-Za-z0-9_-]{1,40}"
    """What an id from another provider must match to be kept."""
    checks_names = True
    """Whether a history is refused for an odd character in the name of a call."""

    def request(
        self,
        messages: list[Object],
        system: Any,
        tools: list[Any],
        choice: Choice,
        options: Object,
    ) -> Object:
        """Keyword arguments for the SDK: the user's options, and ours among them."""
        if self.history_key in options:
            raise ValueError(
                f"the conversation writes `{self.history_key}`; "
                "pass it a prompt or `history=`"
            )
        request = with_merged(
            self._with_defaults(options), (self.history_key,), messages
        )
        if system:
            request = self._with_system(request, system)
        if tools:
            request = self._with_tools(request, tools)
        # A choice without tools is a 400, and "auto" is every provider's default.
        if tools and choice.mode != "auto":
            request = self._with_choice(request, choice)
        return request

    def with_server_state(self, request: Object, state: Mapping[str, str]) -> Object:
        """The request, with what earlier replies asked to have back."""
        return request

    def can_force(self, options: Object) -> bool:
        """Whether a request with these options may require a call of a named tool."""
        return True

    def user(self, prompt: Prompt, history: list[Object]) -> list[Object]:
        """What to add to the history for the user's next message."""
        message = self._user_message(prompt)
        filler = self.history.between(history[-1], message) if history else []
        return [*filler, message]

    def before_last_turn(self, results: list[Object]) -> list[Object]:
        """The results, with a request in words to answer now, if the API cannot forbid calls."""
        return results

    def fix_calls(
        self, turn: Turn, new_ids: Iterator[str], names: Container[str]
    ) -> list[WireCall]:
        """Replaces, in the turn's messages, the ids and names that the API would refuse.

        Gives the calls with their final ids. `names` are those of the tools on offer.
        """
        calls: list[WireCall] = []
        seen: set[str | None] = {None, ""}
        for call in turn.calls:
            if self.id_key and call.id in seen:
                call = call._replace(id=next(new_ids))
                call.id_in[self.id_key] = call.id
            if self.checks_names and call.name not in names:
                call.name_in["name"] = safe_name(call.name)
            seen.add(call.id)
            calls.append(call)
        return calls

    def _user_message(self, prompt: Prompt) -> Object:
        content = prompt if isinstance(prompt, str) else self._parts(prompt)
        return {"role": "user", "content": content}

    def _with_tools(self, request: Object, tools: list[Any]) -> Object:
        return with_merged(request, self.tools_path, tools)

    def _with_choice(self, request: Object, choice: Choice) -> Object:
        return with_value(request, self.choice_path, self._choice(choice))

    def _with_defaults(self, options: Object) -> Object:
        """The user's options, with what this API needs by default."""
        return options

    def _with_system(self, request: Object, system: Any) -> Object:
        return with_merged(request, self.system_path, system)

    def _parts(self, prompt: Prompt) -> list[Any]:
        """Content parts. Those in the provider's own shape pass as they are."""
        parts: list[Any] = []
        for part in [prompt] if isinstance(prompt, str) else prompt:
            if isinstance(part, str):
                parts.append(self._text(part))
            else:
                parts.append(self._image(part) if isinstance(part, Image) else part)
        return parts

    def _content(self, result: Result) -> str | list[Any]:
        """A result as text, or as parts if it has images."""
        if result.images:
            return self._parts([result.content, *result.images])
        return result.content

    def _text(self, text: str) -> Object:
        return {"type": "text", "text": text}

    @abstractmethod
    def _image(self, image: Image) -> Object: ...

    @abstractmethod
    def _choice(self, choice: Choice) -> Any: ...


def safe_name(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]", "_", name[:64]) or "_"


def ending_of(reason: str, known: Mapping[str, Ending]) -> Ending:
    """A missing stop reason counts as a whole turn, and an unknown one as a failure."""
    return known.get(reason.lower(), "failed") if reason else "whole"


def object_call(entry: Object, key: str, id_key: str) -> WireCall:
    """A call whose arguments are an object, or from a stream, the text of one."""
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


def captioned_images(results: Iterable[Result]) -> list[str | Image]:
    """For an API whose results cannot hold images: what a user message shows instead."""
    parts: list[str | Image] = []
    for number, result in enumerate(results, 1):
        if result.images:
            parts += [f"Images from call {number}, {result.call.name}:", *result.images]
    return parts
