"""The driver of `Toolbox.run`: a small scheduler on the caller's thread.

asyncio will not do here. It is slow to import and to enter, it cannot start inside a
running loop, and a handler on the caller's thread must be free to start one itself.
"""

from collections.abc import Awaitable, Coroutine, Generator
from contextvars import Context, copy_context
from functools import partial
from heapq import heappop, heappush
from queue import Empty, SimpleQueue
from time import monotonic
from types import coroutine as awaitable_generator
from typing import Any, TypeAlias, TypeVar

from .signals import Signal
from .workers import Job

T = TypeVar("T")

_LONGEST_SLEEP = 3600  # a lock refuses a timeout that is too large


_Task: TypeAlias = tuple[Coroutine[Any, Any, Any], Context, Job | None]


class SyncDriver:
    """Each pause of a task has a number; the first wake-up with that number resumes it."""

    blocks = True

    def __init__(self) -> None:
        self._paused: dict[int, _Task] = {}
        self._woken: SimpleQueue[int] = SimpleQueue()
        self._timers: list[tuple[float, int]] = []
        self._pauses = 0

    @awaitable_generator
    def wait(
        self, signal: Signal[Any], timeout: float | None = None
    ) -> Generator[Any, None, None]:
        if not signal.done:
            yield signal, timeout

    def spawn(self, coroutine: Coroutine[Any, Any, Any], context: Context) -> Job:
        job = Job()
        self._woken.put(self._park((coroutine, context, job)))
        return job

    def launch(self, awaitable: Awaitable[Any]) -> Job:
        from .async_driver import launch_in_background

        return launch_in_background(awaitable)

    def run(self, main: Coroutine[Any, Any, T], close: bool = True) -> T:
        """Runs every task until `main` ends. Then the others are closed, or stay paused."""
        coroutine: Coroutine[Any, Any, Any] = main
        context, job = copy_context(), None
        try:
            while True:
                try:
                    signal, timeout = context.run(coroutine.send, None)
                except StopIteration as end:
                    value: T = end.value
                    if job is None:
                        return value
                    job.send((value, None))
                else:
                    self._suspend((coroutine, context, job), signal, timeout)
                coroutine, context, job = self._next()
        finally:
            if self._paused and close:
                self.close()

    def close(self) -> None:
        """Cancels the tasks that are left, as after an interrupt, and lets them clean up."""
        while self._paused:
            _, (coroutine, context, _job) = self._paused.popitem()
            context.run(coroutine.close)

    def _park(self, task: _Task) -> int:
        self._pauses += 1
        self._paused[self._pauses] = task
        return self._pauses

    def _suspend(self, task: _Task, signal: Signal[Any], timeout: float | None) -> None:
        pause, woken = self._park(task), self._woken
        if timeout is not None:
            heappush(self._timers, (monotonic() + timeout, pause))
        signal.then(partial(woken.put, pause))

    def _next(self) -> _Task:
        while True:
            left = self._timers[0][0] - monotonic() if self._timers else _LONGEST_SLEEP
            if left <= 0:
                _, pause = heappop(self._timers)
            else:
                try:
                    pause = self._woken.get(timeout=min(left, _LONGEST_SLEEP))
                except Empty:
                    continue
            if pause in self._paused:
                return self._paused.pop(pause)
