"""A scripted stand-in for a model, to test an agent on any target with no provider JSON.

model = testing.Model(targets.openai, toolbox, [
    Call("get_weather", {"city": "Paris"}),
    "It is warm.",
])
assert Conversation(targets.openai, toolbox, "Paris?").run(model.create) == "It is warm."
"""

from __future__ import annotations

from collections import deque
from collections.abc import AsyncIterator, Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from ..core.calls import Call, Image, Target
from ..core.faults import InvalidArguments
from ..core.target import target_record, tools_of
from ..core.tool import builtin_tools, compiled
from .history import (
    Exchange,
    ModelTurn,
    UserTurn,
    ids_in,
    new_ids,
    read_transcript,
    texts_in,
    with_guessed_marks,
)
from .wires import wire_named
from .wires.data import Object, peek, peek_objects, to_plain
from .wires.history import PastCall
from .wires.model_wire import ModelWire, ScriptedReply, value_at, without_mark
from .wires.wire import Usage

__all__ = ["CutOff", "Model", "Refusal", "Request", "ToolResult"]


@dataclass(frozen=True, slots=True)
class CutOff:
    """A turn that reaches the token limit after this text."""

    text: str = ""


@dataclass(frozen=True, slots=True)
class Refusal:
    """A turn that the provider's safety filter ends."""

    text: str = ""


@dataclass(frozen=True, slots=True)
class ToolResult:
    """A result as the model got it. `name` is the tool's name in its spec."""

    name: str
    content: str
    is_error: bool
    images: tuple[Image, ...]


@dataclass(frozen=True, slots=True)
class Request:
    """What the model was sent."""

    system: str
    prompt: str
    """The text of the latest message with the user's role."""
    tools: list[str]
    """The tools on offer, by their names in the specs."""
    results: list[ToolResult]
    """The results of the model's latest turn."""
    body: dict[str, Any] = field(repr=False)
    """The keyword arguments, in the provider's shape."""


ScriptItem: TypeAlias = str | Call | Sequence[str | Call] | CutOff | Refusal | Exception
Script: TypeAlias = (
    Iterable[ScriptItem | Callable[[Request], ScriptItem]]
    | Callable[[Request], ScriptItem]
)


class Model:
    """Pass `create` to `Conversation.run`, or `acreate` to `arun`.

    Args:
        tools: A Toolbox, a toolset, a tool or a list of those: all that the script calls.
        script: The turns in order, or one function that gives each turn for its `Request`.
            A turn is text, a `Call` in the spec's terms, a list of those, a `CutOff`, a
            `Refusal`, an exception to raise, or a function that gives one of them.
        stream: Answer with streams, as the request's option `stream=True` also makes it.
        usage: What each reply reports, or a function that gives that for its `Request`.
    """

    def __init__(
        self,
        target: Target,
        tools: object,
        script: Script,
        *,
        stream: bool = False,
        usage: Usage | Callable[[Request], Usage] | None = None,
    ) -> None:
        wire = wire_named(target_record(target)["wire"])
        if not isinstance(wire, ModelWire):
            raise ValueError(
                f"{target.name} serves tools; it has no model to stand in for"
            )
        if isinstance(script, str):
            raise TypeError(f"the script is a list of turns, such as [{script!r}]")
        self._wire, self._target, self._stream = wire, target, stream
        self._usage = Usage() if usage is None else usage
        self._tools = {tool.name: compiled(tool) for tool in tools_of([tools])}
        for tool in list(self._tools.values())[:1]:
            for own in builtin_tools(tool.toolset.package).values():
                self._tools.setdefault(own.name, compiled(own))
        self._spec_names = {
            tool.name_on(target): name for name, tool in self._tools.items()
        }
        self._script = script if callable(script) else deque(script)
        self.requests: list[Request] = []

    def create(self, **request: Any) -> Any:
        """Stands in for the SDK's create function."""
        self.requests.append(self._read(request))
        turn = self._next_turn()
        if isinstance(turn, Exception):
            raise turn
        wire, reasons = self._wire, self._wire.stop_reasons
        reason = reasons.answer
        if isinstance(turn, CutOff | Refusal):
            reason = reasons.cut_off if isinstance(turn, CutOff) else reasons.refused
            turn = turn.text
        parts = list(turn) if isinstance(turn, list | tuple) else [turn]
        if not all(isinstance(part, str | Call) for part in parts):
            raise TypeError(f"a turn is text, a Call or a list of those, not {turn!r}")
        history = request[wire.history_key]
        ids = new_ids(len(history), ids_in(wire, history))
        calls = [
            self._written(p, p.id or next(ids)) for p in parts if isinstance(p, Call)
        ]
        text = "".join(part for part in parts if isinstance(part, str))
        usage = self._usage(self.requests[-1]) if callable(self._usage) else self._usage
        if not isinstance(usage, Usage):
            raise TypeError(f"usage is a Usage, such as Usage(900, 40), not {usage!r}")
        reply = ScriptedReply(text, calls, reasons.calls if calls else reason, usage)
        streams = self._stream or request.get("stream")
        return wire.scripted_stream(reply) if streams else wire.scripted_reply(reply)

    async def acreate(self, **request: Any) -> Any:
        """Stands in for an async SDK's create function."""
        reply = self.create(**request)
        return reply if isinstance(reply, dict) else _as_async(reply)

    def _next_turn(self) -> ScriptItem:
        request = self.requests[-1]
        if not isinstance(self._script, deque):
            return self._script(request)
        if not self._script:
            raise AssertionError(
                f"the script has no turn for request {len(self.requests)}: {request}"
            )
        turn = self._script.popleft()
        return turn(request) if callable(turn) else turn

    def _written(self, call: Call, call_id: str) -> PastCall:
        """The call as the target's model writes it. Text as arguments is sent as it is."""
        arguments = {} if call.arguments is None else to_plain(call.arguments)
        tool = self._tools.get(call.name)
        if tool is None and call.name in self.requests[-1].tools:
            raise ValueError(
                f"{call.name} is not among the Model's `tools`; give it that tool's toolset"
            )
        if tool is None:
            return PastCall(call_id, call.name, arguments)
        if isinstance(arguments, dict):
            with suppress(InvalidArguments):  # a script may make a mistake on purpose
                arguments = tool.encode(arguments, self._target)
        return PastCall(call_id, tool.name_on(self._target), arguments)

    def _read(self, body: Object) -> Request:
        wire = self._wire
        messages = with_guessed_marks(wire, body[wire.history_key])
        system, turns = read_transcript(wire, messages)
        system[:0] = texts_in(wire.history.parts(value_at(body, wire.system_path)))
        prompts = [texts_in(t.parts) for t in turns if isinstance(t, UserTurn)]
        exchanges = [t.exchanges for t in turns if isinstance(t, ModelTurn)]
        names = _declared_names(value_at(body, wire.tools_path))
        return Request(
            "\n\n".join(system),
            "\n".join(map(without_mark, prompts[-1] if prompts else [])),
            [self._spec_names.get(name, name) for name in names],
            [self._tool_result(each) for each in (exchanges[-1] if exchanges else [])],
            body,
        )

    def _tool_result(self, exchange: Exchange) -> ToolResult:
        name, parts = exchange.call.name, exchange.result or []
        images = tuple(part for part in parts if isinstance(part, Image))
        content = "\n".join(texts_in(parts))
        return ToolResult(
            self._spec_names.get(name, name), content, exchange.is_error, images
        )


def _declared_names(tools: object) -> Iterator[str]:
    """The names in a request's list of tools, on any wire."""
    for tool in tools if isinstance(tools, list) else []:
        if not isinstance(tool, dict):
            continue  # such as one of the SDK's own objects
        key = "tools" if tool.get("type") == "namespace" else "functionDeclarations"
        for entry in peek_objects(tool, key) or [tool]:
            inner = peek(entry, "function", dict) or peek(entry, "toolSpec", dict)
            if name := peek(inner or entry, "name", str):
                yield name


async def _as_async(events: Iterable[Object]) -> AsyncIterator[Object]:
    for event in events:
        yield event
