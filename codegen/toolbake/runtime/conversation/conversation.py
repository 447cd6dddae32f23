"""A tool loop as a state machine. Only `run` and `arun` call anything of the user's.

It is always in one of three states: a request is due, results are due (`pending`),
or it is `done`. A step that raises leaves the state as it was. The history only grows.
"""

from __future__ import annotations

import inspect
import json
import logging
from collections.abc import (
    AsyncGenerator,
    Callable,
    Generator,
    Iterable,
    Iterator,
    Mapping,
    Sequence,
)
from contextlib import aclosing, closing, contextmanager
from typing import TYPE_CHECKING, Any, Self

from ..calls import Call, Result, Status
from ..wires.data import json_safe, to_plain
from ..wires.streams import ReplyReader, read_turn
from ..wires.turn import Choice, Turn, Usage
from ..wires.wire import ANSWER_NOW, Prompt
from .initial_state import initial_state, user_messages, wire_for
from .saved import Pending, Stop, dump_state, load_state

if TYPE_CHECKING:
    from ..toolbox import Toolbox
    from ..tools.target import Target
    from ..tools.tool import Tool

__all__ = ["Conversation"]

_log = logging.getLogger("toolbake")

_INTERRUPTED = "The program was interrupted: this call may or may not have run."


class Conversation:
    """One conversation with one model. Not for several threads or tasks at once."""

    def __init__(
        self,
        target: Target,
        toolbox: Toolbox,
        prompt: Prompt | None = None,
        *,
        system: str | Sequence[Mapping[str, Any]] | None = None,
        history: Iterable[object] | None = None,
        choice: str | Tool[Any, Any] | None = None,
        max_turns: int = 10,
    ) -> None:
        """`history` is earlier messages in the provider's shape, such as `.messages`.

        `choice` is "auto", "required", "none", or a tool or its name.
        """
        self._attach(target, toolbox)
        self._state = initial_state(
            self._wire, target, toolbox, prompt, system, history, choice, max_turns
        )

    @property
    def done(self) -> bool:
        return self._state.stop is not None

    @property
    def stop(self) -> Stop | None:
        """Why it is done: "answer", "max_turns", "cut_off", "refused" or "failed"."""
        return self._state.stop

    @property
    def stop_reason(self) -> str:
        """The provider's own word for why the latest turn ended."""
        return self._state.stop_reason

    @property
    def text(self) -> str:
        """What the model said in its latest turn."""
        return self._state.text

    @property
    def messages(self) -> list[Any]:
        """A copy of the history in the provider's shape, without the system prompt."""
        messages: list[Any] = json_safe(self._state.messages)
        return messages

    @property
    def usage(self) -> Usage:
        return self._state.usage

    @property
    def pending(self) -> list[Call]:
        """The calls that wait for their results."""
        return [
            Call(call.name, to_plain(call.arguments), call.id, self._target)
            for call in self._state.pending
        ]

    def run(
        self,
        create: Callable[..., object],
        /,
        *,
        on_text: Callable[[str], object] | None = None,
        **options: Any,
    ) -> str:
        """Loops to the answer. `create` is the SDK's function, and takes `options`.

        `on_text` gets the model's text as it comes.
        """
        while not self.done:
            if self._state.pending:
                with self._running() as calls:
                    self.respond(self._toolbox.run(calls))
            with closing(self.stream(create(**self.request(**options)))) as texts:
                for text in texts:
                    if on_text is not None:
                        on_text(text)
        return self.text

    async def arun(
        self,
        create: Callable[..., object],
        /,
        *,
        on_text: Callable[[str], object] | None = None,
        **options: Any,
    ) -> str:
        """As `run`. A `create` that may block, such as boto3's, is called in a thread."""
        import asyncio

        while not self.done:
            if self._state.pending:
                with self._running() as calls:
                    self.respond(await self._toolbox.arun(calls))
            request = self.request(**options)
            if inspect.iscoroutinefunction(inspect.unwrap(create)):
                reply = create(**request)
            else:
                reply = await asyncio.to_thread(create, **request)
            async with aclosing(self.astream(reply)) as texts:
                async for text in texts:
                    shown = None if on_text is None else on_text(text)
                    if inspect.isawaitable(shown):
                        await shown
        return self.text

    def request(self, /, **options: Any) -> dict[str, Any]:
        """Keyword arguments for the SDK's create function, with `options` merged in."""
        self._expect_reply("request")
        state, key = self._state, self._wire.model_key
        model = options.pop("model", None) or options.get(key) or self._target.model
        if model:
            options[key] = model
            state.model = str(model)
        tools = json_safe(state.tools)
        system = json_safe(state.system)
        return self._wire.request(self.messages, system, tools, self._choice(), options)

    def receive(self, reply: object) -> list[Call]:
        """Takes the model's reply, and gives the calls to run. Else a ReplyError."""
        self._expect_reply("receive")
        self._record_turn(read_turn(self._wire, reply))
        return self.pending

    def stream(self, events: object) -> Generator[str, None, None]:
        """As `receive`, but yields text as it comes. Then the calls are in `pending`."""
        self._expect_reply("stream")
        with closing(ReplyReader(self._wire, events).events()) as reading:
            for event in reading:
                if isinstance(event, Turn):
                    self._record_turn(event)
                else:
                    yield event.text

    async def astream(self, events: object) -> AsyncGenerator[str, None]:
        self._expect_reply("astream")
        async with aclosing(ReplyReader(self._wire, events).aevents()) as reading:
            async for event in reading:
                if isinstance(event, Turn):
                    self._record_turn(event)
                else:
                    yield event.text

    def respond(self, results: Iterable[Result]) -> None:
        """Takes one result for each pending call, in order."""
        state, results = self._state, list(results)
        waiting = [(call.name, call.id) for call in state.pending]
        given = [(result.call.name, result.call.id) for result in results]
        if given != waiting:
            raise ValueError(
                f"respond needs one result for each pending call, in order: {waiting}; "
                f"it got {given}"
            )
        messages = self._wire.results(results, state.model)
        if messages and state.turns == state.max_turns - 1:
            messages = self._wire.before_last_turn(messages)
        state.messages += messages
        state.pending = []

    def send(self, prompt: Prompt) -> None:
        """Adds the user's next message, with `max_turns` turns to answer it."""
        self._expect_no_calls("send")
        state = self._state
        state.messages += user_messages(self._wire, prompt, state.messages)
        state.turns, state.text, state.stop, state.stop_reason = 0, "", None, ""

    def save(self) -> str:
        """Everything but the handlers and the request's options, as versioned JSON."""
        return dump_state(self._state)

    @classmethod
    def load(
        cls, target: Target, toolbox: Toolbox, saved: str | bytes | Mapping[str, Any]
    ) -> Self:
        """Resumes what `save` gave. A newer or damaged one is a ValueError."""
        chat = cls.__new__(cls)
        chat._attach(target, toolbox)
        state = chat._state = load_state(saved)
        if (state.target, state.wire) != (target.name, target._wire_name):
            raise ValueError(
                f"this conversation was held with target {state.target} (wire "
                f"{state.wire}), and cannot go on with {target.name} (wire "
                f"{target._wire_name})"
            )
        return chat

    def _attach(self, target: Target, toolbox: Toolbox) -> None:
        self._wire = wire_for(target, toolbox)
        self._target, self._toolbox = target, toolbox
        self._names = {tool._name_on(target) for tool in toolbox.tools.values()}

    def _choice(self) -> Choice:
        state = self._state
        return Choice("none") if state.turns + 1 >= state.max_turns else state.choice

    def _record_turn(self, turn: Turn) -> None:
        self._expect_reply("receive")
        state, forbidden = self._state, self._choice().mode == "none"
        state.turns += 1
        state.usage += turn.usage
        state.text, state.stop_reason = turn.text, turn.reason
        if state.choice.mode == "required":
            state.choice = Choice()
        if turn.ending == "call_missing" or turn.foreign_calls:
            self._end("failed")
            return
        if turn.ending != "whole" and turn.ending != "paused":
            # A call in the history would need a result, so only plain text stays.
            if turn.ending == "cut_off" and turn.text and not turn.calls:
                state.messages += json_safe(turn.messages)
            self._end(turn.ending)
            return
        calls = self._wire.fix_calls(turn, len(state.messages), self._names)
        state.messages += json_safe(turn.messages)
        state.pending = [Pending(call.name, call.arguments, call.id) for call in calls]
        if forbidden:  # not every provider can be stopped from calling
            self._answer_all("skipped", ANSWER_NOW)
        if not calls and turn.ending == "whole":
            state.stop = "answer"
        elif state.turns >= state.max_turns:
            self._end("max_turns")

    def _end(self, stop: Stop) -> None:
        self._state.stop = stop
        _log.warning("no whole answer: %s (%s)", stop, self._state.stop_reason)

    def _answer_all(self, status: Status, message: str) -> None:
        content = json.dumps({"error": status, "message": message})
        self.respond(Result(call, status, content) for call in self.pending)

    @contextmanager
    def _running(self) -> Iterator[list[Call]]:
        """Calls cut short are not left pending: a later `run` would repeat a write."""
        try:
            yield self.pending
        except BaseException:
            self._answer_all("failed", _INTERRUPTED)
            raise

    def _expect_reply(self, step: str) -> None:
        self._expect_no_calls(step)
        if self.done:
            raise RuntimeError(f"cannot {step}: it is done; send a message to go on")

    def _expect_no_calls(self, step: str) -> None:
        if self._state.pending:
            raise RuntimeError(f"cannot {step}: respond to the pending calls first")
