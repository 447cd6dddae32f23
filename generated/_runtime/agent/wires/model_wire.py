"""What a wire must do for a conversation: write whole requests, and stand in for a model.

Our part of a request is set among the user's options, in a copy. Theirs are never changed.
"""

from __future__ import annotations

import base64
import re
from abc import abstractmethod
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from typing import Any, Literal, NamedTuple, TypeAlias

from ...core.calls import Image, Result
from .data import Object
from .history import HistoryFormat, PastCall
from .wire import Ending, KeyPath, Turn, Usage, Wire, WireCall

Prompt: TypeAlias = str | Sequence[str | Image | Mapping[str, Any]]

MARK = "\u2063\u2062\u2064\u2063"
"""Ends the text of each note of ours in a history. These characters are invisible.

It is in the text, where every provider's shape has room for it, so it lasts wherever a
program keeps `messages`. It is taken off each prompt, and off each request.
"""
# For providers that cannot forbid calls, and those that refuse two user turns in a row.
ANSWER_NOW = "No more tools can be called. Answer now, with what you have." + MARK
FILLER = "OK." + MARK
GO_ON = "Go on." + MARK
IMAGE_CAPTION = re.compile(r"Images from call ([0-9]{1,6}), .*:" + MARK)
GEMINI_IMAGES = ("image/png", "image/jpeg", "image/webp", "image/heic", "image/heif")
# Gemini refuses a turn whose first call has no signature. This one is its documented
# stand-in for calls from elsewhere (see pydantic-ai's models/google.py).
GEMINI_UNSIGNED = base64.b64encode(b"skip_thought_signature_validator").decode()


class Choice(NamedTuple):
    """`tool` is the name that the model sees, when one tool is required."""

    mode: Literal["auto", "required", "none"] = "auto"
    tool: str | None = None


class StopReasons(NamedTuple):
    """An API's stop reason for each way in which a scripted reply can end."""

    answer: str
    calls: str
    cut_off: str
    refused: str


class ScriptedReply(NamedTuple):
    """What `testing.Model` is to say. `reason` is one of the wire's `stop_reasons`."""

    text: str
    calls: Sequence[PastCall]
    reason: str
    usage: Usage

    @property
    def words(self) -> list[str]:
        return re.findall(r"\S+\s*|\s+", self.text)


class ModelWire(Wire):
    """The wire of an API that a conversation can be held with."""

    history: HistoryFormat
    stop_reasons: StopReasons
    model_key = "model"
    history_key = "messages"
    system_path: KeyPath = ("system",)
    tools_path: KeyPath = ("tools",)
    choice_path: KeyPath = ("tool_choice",)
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
            self._with_defaults(options), (self.history_key,), self.unmarked(messages)
        )
        if system:
            request = self._with_system(request, system)
        if tools:
            request = self._with_tools(request, tools)
        # A choice without tools is a 400, and "auto" is every provider's default.
        if tools and choice.mode != "auto":
            request = self._with_choice(request, choice)
        return request

    def unmarked(self, messages: list[Object]) -> list[Object]:
        return [with_texts(message, without_mark) for message in messages]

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

        An id that is missing, or repeated within the reply, becomes a new one. A call keeps
        the name that the model wrote, so that the model is told of its mistake.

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

    @abstractmethod
    def scripted_reply(self, script: ScriptedReply) -> Object:
        """The whole reply, as the API would give it."""

    @abstractmethod
    def scripted_stream(self, script: ScriptedReply) -> Iterator[Object]:
        """The same reply as events: its text word by word, and each call in one piece."""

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


def without_mark(text: str) -> str:
    end = len(text)
    while text.endswith(MARK, 0, end):
        end -= len(MARK)
    return text[:end]


def with_texts(data: Any, change: Callable[[str], str]) -> Any:
    """A copy of plain data, with `change` applied to each text that is not a key."""
    if isinstance(data, str):
        return change(data)
    if isinstance(data, dict):
        return {key: with_texts(item, change) for key, item in data.items()}
    if isinstance(data, list):
        return [with_texts(item, change) for item in data]
    return data


def safe_name(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]", "_", name[:64]) or "_"


def ending_of(reason: str, known: Mapping[str, Ending]) -> Ending:
    """A missing stop reason counts as a whole turn, and an unknown one as a failure."""
    return known.get(reason.lower(), "failed") if reason else "whole"


def captioned_images(results: Iterable[Result]) -> list[str | Image]:
    """For an API whose results cannot hold images: what a user message shows instead."""
    parts: list[str | Image] = []
    for number, result in enumerate(results, 1):
        if result.images:
            parts += [
                f"Images from call {number}, {result.call.name}:{MARK}",
                *result.images,
            ]
    return parts


def as_dict(section: Any) -> Object:
    """A shallow copy of a dict or of an SDK's config object, which may hold classes."""
    if isinstance(section, Mapping):
        return dict(section)
    if hasattr(section, "model_fields_set"):
        return {key: getattr(section, key) for key in section.model_fields_set}
    if section:
        raise TypeError(f"expected a dict of options, not {section!r}")
    return {}


def value_at(options: Object, path: KeyPath) -> Any:
    value: Any = options
    for key in path:
        value = as_dict(value).get(key)
    return value


def with_value(options: Object, path: KeyPath, value: object) -> Object:
    key, *rest = path
    inner = with_value(as_dict(options.get(key)), tuple(rest), value) if rest else value
    return {**options, key: inner}


def with_merged(options: Object, path: KeyPath, ours: Any) -> Object:
    """Lists are joined with ours first, since a cache point covers what is before it."""
    theirs = value_at(options, path)
    if not theirs:  # also the SDKs' markers for "not given"
        return with_value(options, path, ours)
    if isinstance(ours, list) and isinstance(theirs, (list, tuple)):
        return with_value(options, path, [*ours, *theirs])
    raise ValueError(
        f"the conversation sets `{'.'.join(path)}` too, and only two lists can be "
        "joined; give it in one place"
    )
