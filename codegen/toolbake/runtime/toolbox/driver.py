"""What the executor needs of a scheduler, and the one way it calls a user's function."""

from collections.abc import Awaitable, Callable, Coroutine
from contextvars import Context
from inspect import isawaitable, iscoroutinefunction
from time import monotonic
from typing import Any, Protocol

from .signals import Signal
from .workers import Ended, Job, submit

GRACE = 0.25
"""Seconds that a cancelled handler is given to clean up."""

_PLAIN = frozenset([dict, list, str, type(None)])  # spared the slow `isawaitable`


class Driver(Protocol):
    blocks: bool
    """Whether the run has its thread to itself, so that code may block it."""

    def wait(
        self, signal: Signal[Any], timeout: float | None = None
    ) -> Awaitable[None]:
        """Until the signal is done or the time is up. Raises only to cancel the run."""

    def spawn(self, coroutine: Coroutine[Any, Any, Any], context: Context) -> Job:
        """Run one of the executor's own coroutines beside the others."""

    def launch(self, awaitable: Awaitable[Any]) -> Job:
        """Run a user's awaitable on an event loop."""


class Overdue(TimeoutError):
    """Stands for the outcome of a function that did not end in time."""


def is_async(function: Callable[..., Any]) -> bool:
    """Whether calling it surely runs no code of its own, and so cannot block."""
    return iscoroutinefunction(function)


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
) -> Ended:
    """Call a sync or async function: on this thread if `inline`, else on a worker.

    What it raises is returned. Work that is left running is added to `abandoned`.
    """
    deadline = None if timeout is None else monotonic() + timeout
    job: Job | None = None
    value, error = None, None
    if inline:
        try:
            value = function(*args)
        except BaseException as raised:
            error = raised
    else:
        job = submit(function, *args)
    while True:
        if job is not None:
            try:
                left = None if deadline is None else deadline - monotonic()
                await driver.wait(job, left)
            except BaseException:
                _abandon(job, abandoned)
                raise
            if not job.done:
                _abandon(job, abandoned)
                return None, Overdue("the time is up")
            value, error = job.value
        if type(value) in _PLAIN or not isawaitable(value):
            break
        job = driver.launch(value)
    if error is not None and isinstance(error, KeyboardInterrupt):
        raise error
    return value, error


def _abandon(job: Job, abandoned: list[Job] | None) -> None:
    job.stop()
    if abandoned is not None:
        abandoned.append(job)
