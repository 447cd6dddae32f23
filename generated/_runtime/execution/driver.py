"""What the executor needs of a scheduler, and the one way it calls a user's function."""

from collections.abc import Awaitable, Callable, Coroutine
from contextvars import Context
from inspect import isawaitable, iscoroutinefunction
from time import monotonic
from types import CoroutineType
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
    if inline:
        try:
            ended: Ended = function(*args), None
        except BaseException as error:
            ended = None, error
    else:
        ended = await _finish(driver, submit(function, *args), deadline, abandoned)
    kind = type(ended[0])
    if kind is CoroutineType or (kind not in _PLAIN and isawaitable(ended[0])):
        ended = await _finish(driver, driver.launch(ended[0]), deadline, abandoned)
    if ended[1] is not None and isinstance(ended[1], KeyboardInterrupt):
        raise ended[1]
    return ended


async def _finish(
    driver: Driver, job: Job, deadline: float | None, abandoned: list[Job] | None
) -> Ended:
    try:
        await driver.wait(job, None if deadline is None else deadline - monotonic())
        if job.done:
            return job.value
    except BaseException:
        _abandon(job, abandoned)
        raise
    _abandon(job, abandoned)
    return None, Overdue("the time is up")


def _abandon(job: Job, abandoned: list[Job] | None) -> None:
    job.stop()
    if abandoned is not None:
        abandoned.append(job)
