"""The public Conversation. It does the I/O, with the user's client; machine.py holds its state."""

from __future__ import annotations

import inspect
import time
from collections.abc import (
    AsyncGenerator,
    Callable,
    Generator,
    Iterable,
    Iterator,
    Mapping,
    Sequence,
)
from contextlib import aclosing, closing
from dataclasses import dataclass, field
from typing import (
    TYPE_CHECKING,
    Any,
    ClassVar,
    Generic,
    Literal,
    Self,
    TypeAlias,
    TypeVar,
)

from ..core.calls import Call, CallFinished, CallStarted, Progress, Result, Target
from ..core.json_data import copy_json
from ..core.tool import Tool
from ..toolbox.scheduler import run_blocking, run_on_loop
from ..toolbox.toolbox import Toolbox
from .machine import Machine
from .offer import Offer
from .starting import initial_state, resume
from .state import MAX_CALLS, Stop, load_state
from .text_calls import HeldText
from .wires.model_wire import Prompt
from .wires.streams import ReplyReader, TextDelta, read_turn
from .wires.wire import Turn, Usage

__all__ = ["Conversation", "Ended", "Event", "Paused", "ReplyFinished"]

# With a default, a bare `Conversation` is still a complete annotation.
if TYPE_CHECKING:
    import typing_extensions

    OutputT = typing_extensions.TypeVar("OutputT", default=Any)
else:
    OutputT = TypeVar("OutputT")

Create = Callable[..., object]
OnText = Callable[[str], object] | None


@dataclass(frozen=True, slots=True)
class ReplyFinished:
    """A reply has been read to its end. One with no model and no usage has no such event."""

    type: ClassVar[Literal["reply_finished"]] = "reply_finished"
    model: str
    """As the provider reported it, or else as it was requested."""
    usage: Usage
    stop_reason: str
    seconds: float
    """From the request to the end of the reply."""


@dataclass(frozen=True, slots=True)
class Paused:
    """These calls wait for `Conversation.decide`."""

    type: ClassVar[Literal["paused"]] = "paused"
    approvals: list[Call]


@dataclass(frozen=True, slots=True)
class Ended:
    """The last event of every run that does not raise, a paused one too."""

    type: ClassVar[Literal["ended"]] = "ended"
    stop: Stop
    text: str
    output: Any = field(repr=False)  # a class of the user's would show hidden values


Event: TypeAlias = (
    TextDelta | ReplyFinished | CallStarted | Progress | CallFinished | Paused | Ended
)


class Conversation(Generic[OutputT]):
    """One conversation with one model. Not for several threads or tasks at once.

    Args:
        history: Earlier messages in the provider's shape, such as `.messages`.
        choice: "auto", "required", "none", or a tool or its name.
        max_turns: The most replies of the model to one message of the user.
        max_calls: The most calls in those replies, or None. No call of a reply that
            passes it runs, and `stop` is "budget".
        max_tokens: Likewise for their input and output tokens. An answer is still taken.
        output: A tool whose valid call ends the run, with its arguments as `.output`.
        pause: Stop when a call needs approval, until `decide` is called.
    """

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
        max_calls: int | None = MAX_CALLS,
        max_tokens: int | None = None,
        output: Tool[OutputT, Any] | None = None,
        pause: bool = False,
    ) -> None:
        offer = Offer(target, toolbox, output)
        state = initial_state(
            offer,
            prompt,
            system,
            history,
            choice,
            max_turns,
            max_calls,
            max_tokens,
            pause,
        )
        self._machine = Machine(offer, state)

    @property
    def target(self) -> Target:
        return self._machine.offer.target

    @property
    def done(self) -> bool:
        return self._machine.state.stop is not None

    @property
    def stop(self) -> Stop | None:
        """Why it is done. Only with "answer" has the model given a whole one."""
        return self._machine.state.stop

    @property
    def stop_reason(self) -> str:
        """The provider's own word for why the latest turn ended."""
        return self._machine.state.stop_reason

    @property
    def text(self) -> str:
        """What the model said in its latest turn."""
        return self._machine.state.text

    @property
    def output(self) -> OutputT | None:
        """The typed arguments of the output tool, once the model has answered with it."""
        output: OutputT | None = self._machine.output()
        return output

    @property
    def messages(self) -> list[Any]:
        """A copy of the history in the provider's shape, without the system prompt."""
        messages: list[Any] = copy_json(self._machine.state.messages)
        return messages

    @property
    def usage(self) -> Usage:
        return self._machine.state.usage

    @property
    def pending(self) -> list[Call]:
        """The calls that wait for their results from the Toolbox."""
        return self._machine.for_toolbox()

    @property
    def approvals(self) -> list[Call]:
        """The valid calls that wait for `decide`, in the spec's terms."""
        return self._machine.approvals()

    def run(self, create: Create, /, *, on_text: OnText = None, **options: Any) -> str:
        """Loops until `done`. `create` is the SDK's function, and takes `options`.

        `on_text` gets the model's text as it comes.
        """
        with closing(self.events(create, **options)) as events:
            for event in events:
                if on_text is not None and isinstance(event, TextDelta):
                    on_text(event.text)
        return self.text

    async def arun(
        self, create: Create, /, *, on_text: OnText = None, **options: Any
    ) -> str:
        """As `run`. A `create` that may block, such as boto3's, is called in a thread."""
        async with aclosing(self.aevents(create, **options)) as events:
            async for event in events:
                if on_text is not None and isinstance(event, TextDelta):
                    shown = on_text(event.text)
                    if inspect.isawaitable(shown):
                        await shown
        return self.text

    def events(self, create: Create, /, **options: Any) -> Generator[Event, None, None]:
        """As `run`, but yields what happens. To close it cancels the run."""
        while self._machine.state.stop is None:
            yield from self._step(create, options)
        yield from self._last_events(self._machine.state.stop)

    async def aevents(
        self, create: Create, /, **options: Any
    ) -> AsyncGenerator[Event, None]:
        while self._machine.state.stop is None:
            async with aclosing(self._astep(create, options)) as events:
                async for event in events:
                    yield event
        for event in self._last_events(self._machine.state.stop):
            yield event

    def step(self, create: Create, /, **options: Any) -> None:
        """One step of `run`: the pending calls if there are any, or else one request."""
        if not self.done:
            for _ in self._step(create, options):
                pass

    async def astep(self, create: Create, /, **options: Any) -> None:
        if not self.done:
            async for _ in self._astep(create, options):
                pass

    def request(self, /, **options: Any) -> dict[str, Any]:
        """Keyword arguments for the SDK's create function, with `options` merged in."""
        return self._machine.request(options)

    def receive(self, reply: object) -> list[Call]:
        """Takes the model's reply, and gives the calls to run. Else a ReplyError."""
        machine = self._machine
        machine.expect_reply("receive")
        machine.receive(read_turn(machine.offer.wire, reply))
        run_blocking(machine.review)
        return self.pending

    def stream(self, events: object) -> Generator[str, None, None]:
        """As `receive`, but yields text as it comes. Then the calls are in `pending`."""
        with closing(self._read(events)) as reading:
            yield from (each.text for each in reading if isinstance(each, TextDelta))

    async def astream(self, events: object) -> AsyncGenerator[str, None]:
        async with aclosing(self._aread(events)) as reading:
            async for each in reading:
                if isinstance(each, TextDelta):
                    yield each.text

    def respond(self, results: Iterable[Result]) -> None:
        """Takes one result for each pending call, in order."""
        self._machine.respond(list(results))

    def decide(
        self, call_id: str | None, approved: bool, reason: str | None = None
    ) -> None:
        """Approves or declines one of `approvals`. The model reads a refusal's `reason`."""
        if not isinstance(approved, bool) or not isinstance(reason, str | None):
            raise TypeError(
                f"expected True or False, and a reason as text: {approved!r}, {reason!r}"
            )
        self._machine.decide(call_id, approved, reason)

    def send(self, prompt: Prompt) -> None:
        """Adds the user's next message. If calls wait for approval, none of them runs."""
        self._machine.send(prompt)

    def switch(self, target: Target, *, model: str | None = None) -> None:
        """Goes on with another target. Reasoning and other providers' own parts are dropped.

        `model` matters only for images, which some models of a provider take differently.
        """
        self._machine.switch(target, model or getattr(target, "model", None) or "")

    def trim(self, *, turns: int) -> None:
        """Keeps the user's last `turns` messages, each with all that followed it."""
        if type(turns) is not int or turns < 1:
            raise ValueError(
                f"turns must be a whole number of at least 1, not {turns!r}"
            )
        self._machine.trim(turns)

    def save(self) -> str:
        """Everything but the handlers and the request's options, as versioned JSON."""
        return self._machine.save()

    @classmethod
    def load(
        cls,
        target: Target,
        toolbox: Toolbox,
        saved: str | bytes | Mapping[str, Any],
        *,
        system: str | Sequence[Mapping[str, Any]] | None = None,
        output: Tool[OutputT, Any] | None = None,
        refresh_tools: bool = True,
    ) -> Self:
        """Resumes what `save` gave. A newer or damaged one is a ValueError.

        Args:
            system: Takes the place of the saved system prompt; "" removes it.
            output: Gives `.output` its type.
            refresh_tools: If False, the model is still offered the saved tools, which keeps
                a prompt cache, though its calls are validated against the Toolbox's.
        """
        chat, state = cls.__new__(cls), load_state(saved)
        offer = resume(state, target, toolbox, output, system, refresh_tools)
        chat._machine = Machine(offer, state)
        return chat

    def _step(
        self, create: Create, options: dict[str, Any]
    ) -> Generator[Event, None, None]:
        machine = self._machine
        if not machine.state.pending:
            request, sent = self.request(**options), time.monotonic()
            with closing(self._read(create(**request))) as reading:
                for piece in reading:
                    yield from self._events_for(piece, sent)
            return
        run_blocking(machine.review)
        if machine.state.pending and not self.done:
            with machine.running() as run, closing(run.events()) as events:
                yield from map(machine.as_shown, events)

    async def _astep(
        self, create: Create, options: dict[str, Any]
    ) -> AsyncGenerator[Event, None]:
        machine = self._machine
        if not machine.state.pending:
            request, sent = self.request(**options), time.monotonic()
            reply = await _call_without_blocking(create, request)
            async with aclosing(self._aread(reply)) as reading:
                async for piece in reading:
                    with closing(self._events_for(piece, sent)) as shown:
                        for each in shown:
                            yield each
            return
        await run_on_loop(machine.review)
        if machine.state.pending and not self.done:
            with machine.running() as run:
                async with aclosing(run.aevents()) as events:
                    async for event in events:
                        yield machine.as_shown(event)

    def _last_events(self, stop: Stop) -> Iterator[Event]:
        if stop == "approval":
            yield Paused(self.approvals)
        yield Ended(stop, self.text, self.output)

    def _read(self, reply: object) -> Generator[TextDelta | Turn, None, None]:
        """Takes a reply. Yields the text to show, and last its Turn."""
        machine = self._machine
        machine.expect_reply("stream")
        held = HeldText(machine.may_repair_text())
        with closing(ReplyReader(machine.offer.wire, reply).events()) as reading:
            for piece in reading:
                if text := self._take(piece, held):
                    yield TextDelta(text)
        run_blocking(machine.review)
        yield piece

    async def _aread(self, reply: object) -> AsyncGenerator[TextDelta | Turn, None]:
        machine = self._machine
        machine.expect_reply("astream")
        held = HeldText(machine.may_repair_text())
        async with aclosing(
            ReplyReader(machine.offer.wire, reply).aevents()
        ) as reading:
            async for piece in reading:
                if text := self._take(piece, held):
                    yield TextDelta(text)
        await run_on_loop(machine.review)
        yield piece

    def _take(self, piece: TextDelta | Turn, held: HeldText) -> str:
        """Takes one piece of a reply, and gives the text to show for it."""
        if isinstance(piece, TextDelta):
            return held.feed(piece.text)
        was_calls = self._machine.receive(piece)
        return "" if was_calls else held.release()

    def _events_for(
        self, piece: TextDelta | Turn, sent: float
    ) -> Generator[Event, None, None]:
        if isinstance(piece, TextDelta):
            yield piece
            return
        model, seconds = (
            piece.model or self._machine.state.model,
            time.monotonic() - sent,
        )
        if model or piece.usage.total_tokens:
            try:
                yield ReplyFinished(model, piece.usage, piece.reason, seconds)
            except GeneratorExit:
                self._machine.cancel()
                raise


async def _call_without_blocking(create: Create, request: dict[str, Any]) -> object:
    import asyncio

    if inspect.iscoroutinefunction(inspect.unwrap(create)):
        return create(**request)
    return await asyncio.to_thread(create, **request)
