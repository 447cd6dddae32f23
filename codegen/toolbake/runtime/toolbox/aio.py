"""All that touches asyncio: the driver of `arun`, and the loop that serves `run`."""

import asyncio
import os
import threading
from collections.abc import Awaitable, Callable, Coroutine, Generator
from concurrent import futures
from contextlib import suppress
from contextvars import Context, ContextVar, copy_context
from functools import partial
from time import monotonic
from types import coroutine as awaitable_generator
from typing import Any, TypeVar

from .tasks import GRACE, Future, Job, fork_safe_lock

T = TypeVar("T")

_STALL_SECONDS = 0.5

# A loop holds its tasks weakly, and one that ignores cancellation outlives its run.
_stopped_tasks: set[asyncio.Task[None]] = set()


class _TaskJob(Job):
    """An awaitable in a task. Nothing it raises reaches the loop, not even SystemExit."""

    awaitable: Awaitable[Any]
    task: asyncio.Task[None]

    def stop(self) -> None:
        # A second cancellation would cut its clean-up short.
        if not self.done and self.task not in _stopped_tasks:
            _stopped_tasks.add(self.task)
            self.task.add_done_callback(self._forget)
            self.task.cancel()

    async def settle(self) -> None:
        try:
            value = await self.awaitable
        except BaseException as error:
            self.resolve((None, error))
        else:
            self.resolve((value, None))

    def _forget(self, task: asyncio.Task[None]) -> None:
        _stopped_tasks.discard(task)
        if not self.done:  # cancelled before its first step
            if isinstance(self.awaitable, Coroutine):
                self.awaitable.close()
            self.resolve((None, asyncio.CancelledError()))


class AsyncDriver:
    blocks = False

    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._jobs: list[_TaskJob] = []
        self._newest: _TaskJob | None = None

    @awaitable_generator
    def wait(
        self, future: Future[Any], timeout: float | None = None
    ) -> Generator[Any, None, None]:
        if future is self._newest:
            # A task that ends in its first step needs neither a future nor a timer.
            started, self._newest = monotonic(), None
            yield  # to the loop, for one iteration
            if not future.done and future.task.done():  # cancelled from outside
                future.stop()
            if timeout is not None:
                timeout -= monotonic() - started
        if future.done:
            return
        woken = self._loop.create_future()

        def wake() -> None:
            if not woken.done():
                woken.set_result(None)

        if type(future) is _TaskJob:
            future.then(wake)
        else:
            future.then(partial(self._on_loop, threading.get_ident(), wake))
        timer = None if timeout is None else self._loop.call_later(timeout, wake)
        try:
            yield from woken
        finally:
            woken.cancel()  # so that work that outlives the loop wakes nothing
            if timer is not None:
                timer.cancel()

    def spawn(self, coroutine: Awaitable[Any], context: Context | None = None) -> Job:
        job = self._newest = _TaskJob()
        job.awaitable = coroutine
        job.task = self._loop.create_task(job.settle(), context=context)
        self._jobs.append(job)
        return job

    launch = spawn

    async def run(self, main: Coroutine[Any, Any, T]) -> T:
        try:
            return await main
        finally:
            for job in self._jobs:
                if not job.done:
                    await self.close()
                    break

    async def close(self) -> None:
        """Cancels the tasks that are left, and gives them a moment to clean up."""
        if left := [job for job in self._jobs if not job.done]:
            for job in left:
                job.stop()
            await asyncio.wait([job.task for job in left], timeout=GRACE)

    def _on_loop(self, thread: int, callback: Callable[[], None]) -> None:
        if threading.get_ident() == thread:
            callback()
        else:
            with suppress(RuntimeError):  # work that was left running outlived the loop
                self._loop.call_soon_threadsafe(callback)


class _Background:
    """A loop on a daemon thread. It lasts, as async clients are tied to their first loop."""

    def __init__(self) -> None:
        self.loop = asyncio.new_event_loop()
        self._unanswered: float | None = None
        threading.Thread(
            target=self.loop.run_forever, name="toolbake-loop", daemon=True
        ).start()

    @property
    def stalled(self) -> bool:
        """Whether a handler blocks the loop, so that a cancellation has not got through."""
        since = self._unanswered
        return since is not None and monotonic() - since > _STALL_SECONDS

    def cancel(self, stop: Callable[[], None]) -> None:
        def answer() -> None:
            self._unanswered = None
            stop()

        self._unanswered = self._unanswered or monotonic()
        self.loop.call_soon_threadsafe(answer)


class _BackgroundJob(_TaskJob):
    def __init__(self, awaitable: Awaitable[Any], host: _Background) -> None:
        super().__init__()
        self.awaitable, self._host = awaitable, host

    def start(self, context: Context) -> None:
        self.task = self._host.loop.create_task(self.settle(), context=context)

    def stop(self) -> None:
        self._host.cancel(super().stop)


# By process: a forked child has none of its parent's threads.
_backgrounds: dict[int, list[_Background]] = {}
_starting = fork_safe_lock()
# An async handler that itself calls `run` blocks its loop, so that run needs another.
_enclosing: ContextVar[tuple[_Background, ...]] = ContextVar("loops", default=())


def _free_background() -> tuple[_Background, Context]:
    """With the context in which to run a task on it."""
    enclosing = _enclosing.get()
    with _starting:
        hosts = _backgrounds.setdefault(os.getpid(), [])
        host = next((h for h in hosts if h not in enclosing and not h.stalled), None)
        if host is None:
            hosts.append(host := _Background())
    context = copy_context()
    context.run(_enclosing.set, (*enclosing, host))
    return host, context


def start_from_thread(
    awaitable: Awaitable[T], loop: asyncio.AbstractEventLoop | None
) -> futures.Future[T]:
    """On this loop, or else on one in the background."""

    async def awaited() -> T:
        return await awaitable

    context = copy_context()
    if loop is None:
        host, context = _free_background()
        loop = host.loop
    return context.run(asyncio.run_coroutine_threadsafe, awaited(), loop)


def launch_in_background(awaitable: Awaitable[Any]) -> Job:
    host, context = _free_background()
    job = _BackgroundJob(awaitable, host)
    host.loop.call_soon_threadsafe(job.start, context)
    return job
