"""Reading a reply that may be a stream, in whichever wrapper its SDK hands it over."""

from __future__ import annotations

import inspect
from collections.abc import AsyncGenerator, AsyncIterable, Generator, Iterable, Mapping
from contextlib import AsyncExitStack, ExitStack, closing
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

from .data import MalformedData, as_reply_error, json_safe, read_object, to_plain
from .wire import Turn, Wire

__all__ = ["TextDelta"]

_END = object()


@dataclass(frozen=True, slots=True)
class TextDelta:
    """A piece of the model's text."""

    type: ClassVar[Literal["text"]] = "text"
    text: str


def read_turn(wire: Wire, reply: object) -> Turn:
    """Reads a reply, or a blocking stream, to its end."""
    return next(e for e in ReplyReader(wire, reply).events() if isinstance(e, Turn))


class ReplyReader:
    """Reads one reply as events: its text piece by piece, and last the whole Turn."""

    def __init__(self, wire: Wire, reply: Any) -> None:
        self._wire = wire
        self._reply = reply
        self._assembler = wire.assembler()
        self._last: object = []
        self._gave_text = False
        self._high_surrogate = ""
        self._model = ""

    def events(self) -> Generator[TextDelta | Turn, None, None]:
        reply = self._reply
        # LiteLLM's streams can be read in both ways.
        if inspect.isawaitable(reply) or (_is_async(reply) and not _is_sync(reply)):
            if inspect.iscoroutine(reply):
                reply.close()
            raise TypeError(
                "this reply is an async client's: await it, or use arun or astream"
            )
        events = self._stream_in(reply)
        if events is not None:
            with ExitStack() as stack:
                yield from filter(None, map(self._feed, _open_stream(events, stack)))
        yield from self._finish(reply, streamed=events is not None)

    async def aevents(self) -> AsyncGenerator[TextDelta | Turn, None]:
        reply = await self._reply if inspect.isawaitable(self._reply) else self._reply
        events = self._stream_in(reply)
        if events is not None:
            async with AsyncExitStack() as stack:
                async for event in await _aopen_stream(events, stack):
                    if delta := self._feed(event):
                        yield delta
        for last in self._finish(reply, streamed=events is not None):
            yield last

    def _stream_in(self, reply: Any) -> Any:
        """The stream that a reply is, or None if it is whole."""
        if self._assembler is None:
            return None
        if isinstance(reply, Mapping) and "ResponseMetadata" in reply:
            reply = reply.get("stream", reply)  # boto3's converse_stream
        if isinstance(reply, (str, bytes, Mapping)) or hasattr(reply, "model_dump"):
            return None
        return reply if _is_sync(reply) or _is_async(reply) else None

    def _feed(self, event: object) -> TextDelta | None:
        assert self._assembler is not None
        # openai's `.stream()` helper wraps each chunk, with a snapshot of all so far.
        self._last = getattr(event, "chunk", event)
        with as_reply_error(self._last, self._wire.api):
            data = read_object(self._last)
            self._model = self._wire.model_in(data) or self._model
            text = self._high_surrogate + self._assembler.feed(data)
        # A character may be split between two events, as a pair of surrogates.
        self._high_surrogate = text[-1] if "\ud800" <= text[-1:] <= "\udbff" else ""
        ready: str = json_safe(text.removesuffix(self._high_surrogate))
        self._gave_text = self._gave_text or bool(ready)
        return TextDelta(ready) if ready else None

    def _finish(self, reply: object, streamed: bool) -> list[TextDelta | Turn]:
        """The turn, after its text if the stream has given none."""
        if self._assembler is not None and streamed:
            with as_reply_error(self._last, self._wire.api):
                reply = to_plain(self._assembler.reply())
                if reply is None:
                    raise MalformedData("the stream ended before the turn did, at this")
        turn = self._wire.read(reply)
        turn = turn._replace(
            text=json_safe(turn.text),
            reason=json_safe(turn.reason),
            model=self._model or turn.model,
        )
        return (
            [TextDelta(turn.text), turn]
            if turn.text and not self._gave_text
            else [turn]
        )


def _is_sync(reply: object) -> bool:
    return isinstance(reply, Iterable) or hasattr(reply, "__enter__")


def _is_async(reply: object) -> bool:
    return isinstance(reply, AsyncIterable) or hasattr(reply, "__aenter__")


def _open_stream(events: Any, stack: ExitStack | AsyncExitStack) -> Iterable[object]:
    """The events, with their connection closed however the reading ends."""
    if hasattr(events, "__enter__"):
        events = stack.enter_context(events)
    elif hasattr(events, "close"):
        stack.enter_context(closing(events))
    opened: Iterable[object] = events
    return opened


async def _aopen_stream(events: Any, stack: AsyncExitStack) -> AsyncIterable[object]:
    if hasattr(events, "__aenter__"):
        events = await stack.enter_async_context(events)
    else:
        if not isinstance(events, AsyncIterable):
            events = _from_thread(events)
        if hasattr(events, "aclose"):
            stack.push_async_callback(events.aclose)
    opened: AsyncIterable[object] = events
    return opened


async def _from_thread(events: Any) -> AsyncGenerator[object, None]:
    """A blocking stream, such as boto3's, read without holding up the event loop."""
    import asyncio

    with ExitStack() as stack:
        waiting = iter(await asyncio.to_thread(_open_stream, events, stack))
        try:
            while (event := await asyncio.to_thread(next, waiting, _END)) is not _END:
                yield event
        except asyncio.CancelledError:
            if inspect.isgenerator(events):
                stack.pop_all()  # one that a thread is still inside cannot be closed
            raise
