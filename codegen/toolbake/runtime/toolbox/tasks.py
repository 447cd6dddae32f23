"""What a run waits for, the same in sync and async code: futures, threads and semaphores."""

import os
import threading
from collections import OrderedDict
from collections.abc import Awaitable, Callable, Coroutine
from contextvars import Context, copy_context
from inspect import isawaitable
from queue import Empty, SimpleQueue
from time import monotonic
from typing import Any, Generic, Protocol, TypeAlias, TypeVar

T = TypeVar("T")

Outcome: TypeAlias = tuple[Any, BaseException | None]
"""What a function returned, or else what it raised."""

GRACE = 0.25
"""Seconds that a cancelled handler is given to clean up."""

_IDLE_SECONDS = 30
_PLAIN = frozenset([dict, list, str, type(None)])  # spared the slow `isawaitable`


class Future(Generic[T]):
    """A value that arrives once, from any thread.

    `concurrent.futures.Future` does this too, but its lock would be a tenth of a call's cost.
    """

    done = False
    value: T

    def __init__(self) -> None:
        self._listeners: list[Callable[[], object]] = []

    def resolve(self, value: T) -> None:
        self.value = value
        self.done = True
        if self._listeners:
            self._notify()

    def then(self, listener: Callable[[], object]) -> None:
        """Call it once the value is there, on whichever thread finds that out."""
        self._listeners.append(listener)
        if self.done:
            self._notify()

    def _notify(self) -> None:
        while self._listeners:
            try:
                listener = self._listeners.pop(0)
            except IndexError:  # another thread took the last one
                return
            listener()


class Job(Future[Outcome]):
    """Work that goes on elsewhere."""

    def stop(self) -> None:
        """Ask it to end. A thread cannot be stopped, so this one runs on."""


class Driver(Protocol):
    """What a run needs of its scheduler."""

    blocks: bool
    """Whether the run has its thread to itself, so that code may block it."""

    def wait(
        self, future: Future[Any], timeout: float | None = None
    ) -> Awaitable[None]:
        """Until the future is done or the time is up. Raises only to cancel the run."""

    def spawn(self, coroutine: Coroutine[Any, Any, Any], context: Context) -> Job:
        """Run one of the runtime's own coroutines beside the others."""

    def launch(self, awaitable: Awaitable[Any]) -> Job:
        """Run a user's awaitable on an event loop."""


class Overdue(TimeoutError):
    """Stands for the outcome of a function that did not end in time."""


async def join(driver: Driver, job: Job) -> Any:
    """The value of a coroutine that was spawned."""
    await driver.wait(job)
    value, error = job.value
    if error is not None:
        raise error
    return value


async def invoke(
    driver: Driver,
    function: Callable[..., Any],
    args: tuple[Any, ...],
    inline: bool,
    timeout: float | None = None,
    abandoned: list[Job] | None = None,
) -> Outcome:
    """Call a user's sync or async function: on this thread if `inline`, else on a worker.

    What it raises is returned. Work that is left running is added to `abandoned`.
    """
    deadline = None if timeout is None else monotonic() + timeout
    value: Any
    value, error = _outcome(function, args) if inline else (None, None)
    job = None if inline else submit(function, *args)
    while job or (type(value) not in _PLAIN and isawaitable(value)):
        job, has_ended = job or driver.launch(value), False
        try:
            await driver.wait(job, deadline and deadline - monotonic())
            has_ended = job.done
        finally:
            if not has_ended:
                job.stop()
                if abandoned is not None:
                    abandoned.append(job)
        if not has_ended:
            return None, Overdue("the time is up")
        (value, error), job = job.value, None
    if isinstance(error, KeyboardInterrupt):
        raise error
    return value, error


def _outcome(function: Callable[..., Any], args: tuple[Any, ...]) -> Outcome:
    try:
        return function(*args), None
    except BaseException as error:
        return None, error


def after_fork(function: Callable[[], object]) -> None:
    """Call it in each forked child, which has none of its parent's threads."""
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=function)


# The inboxes of the idle threads. A thread ends only if it takes its own out of here.
_idle: dict[SimpleQueue[Any], bool] = {}
after_fork(_idle.clear)


def submit(function: Callable[..., Any], *args: Any) -> Job:
    """Call a function on a daemon thread, with the current context variables.

    A job never queues, so a hung one holds up no other. The standard thread pool will not
    do: it is bounded, and joins its threads at exit.
    """
    job = Job()
    try:
        inbox, _ = _idle.popitem()
    except KeyError:
        inbox = SimpleQueue()
        try:
            threading.Thread(
                target=_work, args=(inbox,), name="toolbake-worker", daemon=True
            ).start()
        except RuntimeError as error:  # the system has no thread left
            job.resolve((None, error))
            return job
    inbox.put((job, copy_context(), function, args))
    return job


def _work(inbox: SimpleQueue[Any]) -> None:
    while True:
        try:
            job, context, function, args = inbox.get(timeout=_IDLE_SECONDS)
        except Empty:
            if _idle.pop(inbox, False):
                return
            continue
        outcome = context.run(_outcome, function, args)
        _idle[inbox] = True  # first, so that the caller's next job finds this thread
        job.resolve(outcome)
        del job, context, function, args, outcome


def fork_safe_lock() -> threading.Lock:
    """A fork waits until the lock is free. It lasts for ever: make one for each module."""
    lock = threading.Lock()
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(before=lock.acquire, after_in_parent=lock.release)
    after_fork(lock.release)
    return lock


class Semaphore:
    """Admits up to `size` at once, or one that must run alone, in the order that they came.

    It is safe to share between threads and loops.
    """

    def __init__(self, size: int) -> None:
        self._size = self._free = size
        self._lock = threading.Lock()
        self._waiting: OrderedDict[Future[None], int] = OrderedDict()

    async def hold(
        self, driver: Driver, work: Callable[[], Awaitable[T]], alone: bool = False
    ) -> T:
        """Do the work as soon as there is room for it."""
        ticket: Future[None] = Future()
        width = self._size if alone else 1
        with self._lock:
            self._waiting[ticket] = width
            self._admit()
        try:
            await driver.wait(ticket)
            return await work()
        finally:
            with self._lock:
                if self._waiting.pop(ticket, None) is None:
                    self._free += width
                self._admit()

    def _admit(self) -> None:
        while self._waiting and next(iter(self._waiting.values())) <= self._free:
            ticket, width = self._waiting.popitem(last=False)
            self._free -= width
            ticket.resolve(None)
