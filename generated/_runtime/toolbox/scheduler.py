"""Runs the runtime's coroutines: on an event loop, or by a small scheduler on this thread.

asyncio will not do for sync code. It is slow to import and to enter, it cannot start inside a
running loop, and a handler on the caller's thread must be free to start one itself.
"""

from collections.abc import Awaitable, Callable, Coroutine, Generator
from contextvars import Context, copy_context
from functools import cache, partial
from heapq import heappop, heappush
from queue import Empty, SimpleQueue
from time import monotonic
from types import coroutine as awaitable_generator
from typing import Any, TypeAlias, TypeVar

from .tasks import Driver, Future, Job

T = TypeVar("T")

_LONGEST_SLEEP = 3600  # a lock refuses a timeout that is too large

_Task: TypeAlias = tuple[Coroutine[Any, Any, Any], Context, Job | None]


def run_blocking(work: Callable[[Driver], Coroutine[Any, Any, T]]) -> T:
    driver = SyncDriver()
    return driver.run(work(driver))


def run_on_loop(work: Callable[[Driver], Coroutine[Any, Any, T]]) -> Awaitable[T]:
    driver = _aio().AsyncDriver()
    running: Awaitable[T] = driver.run(work(driver))
    return running


@cache
def _aio() -> Any:
    """Imported on first use, and once: an import statement is slow to repeat."""
    from . import aio

    return aio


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
        self, future: Future[Any], timeout: float | None = None
    ) -> Generator[Any, None, None]:
        if not future.done:
            yield future, timeout

    def spawn(self, coroutine: Coroutine[Any, Any, Any], context: Context) -> Job:
        job = Job()
        self._woken.put(self._park((coroutine, context, job)))
        return job

    def launch(self, awaitable: Awaitable[Any]) -> Job:
        job: Job = _aio().launch_in_background(awaitable)
        return job

    def run(self, main: Coroutine[Any, Any, T], close: bool = True) -> T:
        """Runs every task until `main` ends. Then the others are closed, or stay paused."""
        coroutine: Coroutine[Any, Any, Any] = main
        context, job = copy_context(), None
        try:
            while True:
                try:
                    future, timeout = context.run(coroutine.send, None)
                except StopIteration as end:
                    value: T = end.value
                    if job is None:
                        return value
                    job.resolve((value, None))
                else:
                    pause = self._park((coroutine, context, job))
                    if timeout is not None:
                        heappush(self._timers, (monotonic() + timeout, pause))
                    future.then(partial(self._woken.put, pause))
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
