"""One attempt at a call, inside the context manager that the Toolbox's `within` gives.

The manager and the handler may each be sync or async. In every pairing the manager is entered
and left on one thread, in one context, and is not left while the handler runs.
"""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import (
    AbstractAsyncContextManager,
    AbstractContextManager,
    AsyncExitStack,
)
from inspect import isawaitable, iscoroutinefunction
from typing import Any, Literal

from ..core.calls import Call
from .aio import AsyncDriver, start_from_thread
from .catalogue import Entry, Within
from .results import Output
from .tasks import Overdue, submit


class Attempt:
    """It is called in the handler's place. `blocks` is as the run's driver has it."""

    def __init__(
        self,
        within: Within,
        entry: Entry,
        call: Call,
        blocks: bool,
        output_of: Callable[[Entry, Any], Output],
    ) -> None:
        self._output_of = output_of
        self._within, self._entry, self._call = within, entry, call
        self._loop = None if blocks else asyncio.get_running_loop()
        self._given_up = False
        self._cancel: Callable[[], object] | None = None
        self._raised: BaseException | None = None
        self.step: Literal["enter", "handle", "result", "exit"] = "enter"
        """How far it has come, and so what an exception means."""

    def give_up(self) -> None:
        """Nobody waits for it any more. A thread cannot be stopped, but it need not commit."""
        self._given_up = True
        if self._cancel is not None:
            self._cancel()

    def __call__(self, args: Any) -> Output | Awaitable[Output]:
        entry = self._entry
        if iscoroutinefunction(entry.function) or (entry.inline and self._loop):
            return self._on_loop(None, args)
        manager = self._manager()
        if not isinstance(manager, AbstractContextManager):
            return self._on_loop(manager, args)
        with manager:
            try:
                output = self._output(self._wait(self._handle(args)))
            except BaseException as error:
                self._raised = error
                raise
        if self._raised is not None:  # the manager swallowed it
            raise self._raised
        return output

    async def _on_loop(self, manager: Any, args: Any) -> Output:
        """`manager` is given if the handler is one that runs on a thread."""
        is_here = manager is None
        async with AsyncExitStack() as stack:
            manager = self._manager() if is_here else manager
            if isinstance(manager, AbstractAsyncContextManager):
                await stack.enter_async_context(manager)
            else:
                stack.enter_context(manager)
            try:
                value = self._handle(args) if is_here else await self._on_thread(args)
                while isawaitable(value):
                    value = await value
                output = self._output(value)
            except BaseException as error:
                self._raised = error
                raise
        if self._raised is not None:
            raise self._raised
        return output

    def _manager(self) -> Any:
        manager = self._within(self._call)
        if not isinstance(
            manager, AbstractContextManager | AbstractAsyncContextManager
        ):
            kind = type(manager).__name__
            raise TypeError(f"`within` must give a context manager, not a {kind}")
        return manager

    def _handle(self, args: Any) -> Any:
        self._go_on("handle")
        return self._entry.function(args)

    def _output(self, value: Any) -> Output:
        """Inside the manager, so that rows can still be read, and a bad result rolls back."""
        self._go_on("result")
        output = self._output_of(self._entry, value)
        self._go_on("exit")
        return output

    def _go_on(self, step: Literal["handle", "result", "exit"]) -> None:
        if self._given_up:
            raise Overdue("the call has timed out, or was cancelled")
        self.step = step

    async def _on_thread(self, args: Any) -> Any:
        job, driver = submit(self._handle, args), AsyncDriver()
        try:
            await driver.wait(job)
        finally:
            await driver.wait(job)  # after a cancellation, it still has the transaction
        value, error = job.value
        if error is not None:
            raise error
        return value

    def _wait(self, value: Any) -> Any:
        """For a sync function that returns an awaitable, as a lambda can."""
        while isawaitable(value):
            future = start_from_thread(value, self._loop)
            self._cancel = future.cancel
            if self._given_up:
                future.cancel()
            value = future.result()
        return value
