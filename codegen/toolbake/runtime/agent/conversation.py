"""The public Conversation: it calls the user's client and Toolbox, and drives machine.py."""

from __future__ import annotations

import inspect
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
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Generic, Self, TypeVar

from ..core.calls import Call, Result, Target
from ..core.json_data import copy_json
from ..core.tool import Tool
from ..toolbox import late_writes
from ..toolbox.callers import Caller
from ..toolbox.tool_run import ToolRun
from ..toolbox.toolbox import Toolbox
from . import machine, rewriting
from .events import Ended, Event, Paused
from .initial_state import initial_state, user_messages
from .pending_calls import PendingCalls
from .resuming import resume
from .saved import dump_state, load_state
from .setup import Setup
from .state import State, Stop
from .text_calls import HeldText
from .wires.streams import ReplyReader, read_turn
from .wires.turn import TextDelta, Turn, Usage
from .wires.wire import Prompt

__all__ = ["Conversation"]

if (
    TYPE_CHECKING
):  # with a default, a bare `Conversation` is still a complete annotation
    import typing_extensions

    OutputT = typing_extensions.TypeVar("OutputT", default=Any)
else:
    OutputT = TypeVar("OutputT")

Create = Callable[..., object]
OnText = Callable[[str], object] | None


class Conversation(Generic[OutputT]):
    """One conversation with one model. Not for several threads or tasks at once.

    Args:
        history: Earlier messages in the provider's shape, such as `.messages`.
        choice: "auto", "required", "none", or a tool or its name.
        max_turns: The most replies of the model to one message of the user.
        output: A tool whose valid call ends the run, with its arguments as `.output`.
        pause: Stop when a call needs approval, until `decide` is called.
    """

    _output: OutputT | None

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
        output: Tool[OutputT, Any] | None = None,
        pause: bool = False,
    ) -> None:
        setup, self._caller = Setup(target, toolbox, output), Caller()
        self._attach(
            setup,
            initial_state(setup, prompt, system, history, choice, max_turns, pause),
        )

    @property
    def target(self) -> Target:
        return self._setup.target

    @property
    def done(self) -> bool:
        return self._state.stop is not None

    @property
    def stop(self) -> Stop | None:
        """Why it is done: "answer", "approval", "max_turns", "cut_off", "refused", "failed"."""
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
    def output(self) -> OutputT | None:
        """The typed arguments of the output tool, once the model has answered with it."""
        setup, data = self._setup, self._state.output
        if self._output is None and setup.output and data is not None:
            self._output = setup.typed_answer(setup.output, data)
        return self._output

    @property
    def messages(self) -> list[Any]:
        """A copy of the history in the provider's shape, without the system prompt."""
        messages: list[Any] = copy_json(self._state.messages)
        return messages

    @property
    def usage(self) -> Usage:
        return self._state.usage

    @property
    def pending(self) -> list[Call]:
        """The calls that wait for their results from the Toolbox."""
        return PendingCalls(self._setup, self._state, self._caller).for_toolbox

    @property
    def approvals(self) -> list[Call]:
        """The valid calls that wait for `decide`, in the spec's terms."""
        return self._calls.approvals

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
        while self._state.stop is None:
            yield from self._step(create, options)
        yield from self._last_events(self._state.stop)

    async def aevents(
        self, create: Create, /, **options: Any
    ) -> AsyncGenerator[Event, None]:
        while self._state.stop is None:
            async with aclosing(self._astep(create, options)) as events:
                async for event in events:
                    yield event
        for event in self._last_events(self._state.stop):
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
        self._expect_reply("request")
        return machine.build_request(self._setup, self._state, options)

    def receive(self, reply: object) -> list[Call]:
        """Takes the model's reply, and gives the calls to run. Else a ReplyError."""
        self._expect_reply("receive")
        self._record_turn(read_turn(self._setup.wire, reply))
        self._review()
        return self.pending

    def stream(self, events: object) -> Generator[str, None, None]:
        """As `receive`, but yields text as it comes. Then the calls are in `pending`."""
        self._expect_reply("stream")
        held = HeldText(machine.may_repair_text(self._setup, self._state))
        with closing(ReplyReader(self._setup.wire, events).events()) as reading:
            yield from filter(None, (self._take(event, held) for event in reading))
        self._review()

    async def astream(self, events: object) -> AsyncGenerator[str, None]:
        self._expect_reply("astream")
        held = HeldText(machine.may_repair_text(self._setup, self._state))
        async with aclosing(ReplyReader(self._setup.wire, events).aevents()) as reading:
            async for event in reading:
                if text := self._take(event, held):
                    yield text
        await self._areview()

    def respond(self, results: Iterable[Result]) -> None:
        """Takes one result for each pending call, in order."""
        self._expect_idle("respond")
        if results := self._calls.completed(list(results)):
            answer = machine.record_results(self._setup, self._state, results)
            self._attach(self._setup, self._state)
            self._output = answer.value if answer else None

    def decide(
        self, call_id: str | None, approved: bool, reason: str | None = None
    ) -> None:
        """Approves or declines one of `approvals`. The model reads a refusal's `reason`."""
        if not isinstance(approved, bool) or not isinstance(reason, str | None):
            raise TypeError(
                f"expected True or False, and a reason as text: {approved!r}, {reason!r}"
            )
        self._calls.decide(call_id, approved, reason)
        self._attach(self._setup, self._state)

    def send(self, prompt: Prompt) -> None:
        """Adds the user's next message. If calls wait for approval, none of them runs."""
        self._expect_idle("send")
        state, wire = self._state, self._setup.wire
        decisions = [p.approval.approved for p in state.pending if p.approval]
        if state.stop != "approval" and (any(decisions) or not decisions):
            self._expect_no_calls("send")
        declined = self._calls.all_declined("the user sent a new message instead")
        messages = state.messages + wire.results(declined, state.model)
        state.messages = messages + user_messages(wire, prompt, messages)
        state.turns, state.text, state.stop, state.stop_reason = 0, "", None, ""
        state.pending, state.repeats, state.output = [], {}, None
        self._attach(self._setup, state)

    def switch(self, target: Target, *, model: str | None = None) -> None:
        """Goes on with another target. Reasoning and other providers' own parts are dropped.

        `model` matters only for images, which some models of a provider take differently.
        """
        self._expect_idle("switch")
        old = self._setup
        new = Setup(target, old.toolbox, old.output)
        if target != old.target:
            model = model or target.model or ""
            self._attach(new, rewriting.switched(old, new, self._state, model))

    def trim(self, *, turns: int) -> None:
        """Keeps the user's last `turns` messages, each with all that followed it."""
        if type(turns) is not int or turns < 1:
            raise ValueError(
                f"turns must be a whole number of at least 1, not {turns!r}"
            )
        rewriting.trim(self._setup, self._state, turns)

    def save(self) -> str:
        """Everything but the handlers and the request's options, as versioned JSON."""
        state, calls = self._state, self._calls
        if calls.running:  # a load must not run these calls a second time
            copied = list(state.messages), copy_json(state.tools)
            state = replace(state, messages=copied[0], tools=copied[1])
            machine.record_results(self._setup, state, calls.results_while_running())
        # A save can be a template for many users, so it seldom says whose it is.
        is_busy = calls.running or late_writes.has_any(self._caller)
        return dump_state(replace(state, caller=self._caller.id if is_busy else None))

    @classmethod
    def load(
        cls,
        target: Target,
        toolbox: Toolbox,
        saved: str | bytes | Mapping[str, Any],
        *,
        output: Tool[OutputT, Any] | None = None,
        refresh_tools: bool = False,
    ) -> Self:
        """Resumes what `save` gave. A newer or damaged one is a ValueError.

        With `refresh_tools`, the model is offered the Toolbox's tools as they are today,
        and not those that were saved. `output` gives `.output` its type.
        """
        chat, state = cls.__new__(cls), load_state(saved)
        chat._caller = Caller(state.caller)
        chat._attach(resume(state, target, toolbox, output, refresh_tools), state)
        return chat

    def _attach(self, setup: Setup, state: State) -> None:
        self._setup, self._state = setup, state
        self._calls = PendingCalls(setup, state, self._caller)
        self._reviewed = False
        self._output = None

    def _step(
        self, create: Create, options: dict[str, Any]
    ) -> Generator[Event, None, None]:
        if not self._state.pending:
            with closing(self.stream(create(**self.request(**options)))) as texts:
                yield from map(TextDelta, texts)
            return
        self._review()
        if self._state.pending and not self.done:
            with self._running() as run, closing(run.events()) as events:
                yield from map(self._calls.observe, events)

    async def _astep(
        self, create: Create, options: dict[str, Any]
    ) -> AsyncGenerator[Event, None]:
        if not self._state.pending:
            reply = await _call_without_blocking(create, self.request(**options))
            async with aclosing(self.astream(reply)) as texts:
                async for text in texts:
                    yield TextDelta(text)
            return
        await self._areview()
        if self._state.pending and not self.done:
            with self._running() as run:
                async with aclosing(run.aevents()) as events:
                    async for event in events:
                        yield self._calls.observe(event)

    def _last_events(self, stop: Stop) -> Iterator[Event]:
        if stop == "approval":
            yield Paused(self.approvals)
        yield Ended(stop, self.text, self.output)

    def _take(self, event: TextDelta | Turn, held: HeldText) -> str:
        """Takes one event of a reply, and gives the text to show for it."""
        if isinstance(event, TextDelta):
            return held.feed(event.text)
        was_call = self._record_turn(event)
        return "" if was_call else held.release()

    def _record_turn(self, turn: Turn) -> bool:
        """True if the turn's text was taken as its calls."""
        self._expect_reply("receive")
        was_calls = machine.record_reply(self._setup, self._state, turn)
        self._attach(self._setup, self._state)
        return was_calls

    def _review(self) -> None:
        if self._state.pending and not self._reviewed:
            self._calls.review()
            self._after_review()

    async def _areview(self) -> None:
        if self._state.pending and not self._reviewed:
            await self._calls.areview()
            self._after_review()

    def _after_review(self) -> None:
        self._reviewed = True
        if not self._calls.has_run:
            self.respond([])

    @contextmanager
    def _running(self) -> Iterator[ToolRun]:
        """However a run ends, no call stays pending: a later `run` would repeat a write."""
        self._expect_idle("run")
        self._setup.require_values()
        run = self._calls.new_run()
        self._calls.running = True
        try:
            yield run
        finally:
            self._calls.running = False
            self.respond(self._calls.results_of(run))

    def _expect_reply(self, step: str) -> None:
        self._expect_no_calls(step)
        if self.done:
            raise RuntimeError(f"cannot {step}: it is done; send a message to go on")

    def _expect_no_calls(self, step: str) -> None:
        if self._state.stop == "approval":
            raise RuntimeError(f"cannot {step}: decide each of `approvals` first")
        if self._state.pending:
            raise RuntimeError(f"cannot {step}: respond to the pending calls first")

    def _expect_idle(self, step: str) -> None:
        if self._calls.running:
            raise RuntimeError(
                f"cannot {step}: calls are running; finish or close their stream of events"
            )


async def _call_without_blocking(create: Create, request: dict[str, Any]) -> object:
    import asyncio

    if inspect.iscoroutinefunction(inspect.unwrap(create)):
        return create(**request)
    return await asyncio.to_thread(create, **request)
