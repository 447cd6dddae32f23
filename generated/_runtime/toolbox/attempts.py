"""A handler's attempts at one valid call: its timeout, its retries, and their result."""

import logging
import random
from contextlib import suppress
from inspect import isawaitable
from time import monotonic

from ..core.calls import Result, TemporaryError, ToolError
from ..core.faults import InvalidArguments
from ..core.policy import Policy
from . import failures
from .catalogue import Entry
from .driver import Driver, Overdue, invoke
from .logs import log, log_error
from .outputs import BREAKS_RETURNS, output_of, places, result_of
from .signals import Signal
from .step import Step, running

_LONGEST_BACKOFF = 60
_JITTER = 1.5
# Of its own: an application that seeds `random` would retry in step in every worker.
_chance = random.SystemRandom()


async def attempt(driver: Driver, entry: Entry, step: Step) -> Result:
    policy, attempts, abandoned = entry.policy, 0, step.abandoned
    args = step.first_args()
    while True:
        attempts += 1
        outer = None
        if entry.relays:
            step.deadline = policy.timeout and monotonic() + policy.timeout
            outer = running.set(step)
        try:
            value, error = await invoke(
                driver,
                entry.function,
                (args,),
                entry.inline,
                policy.timeout,
                abandoned,
            )
        except BaseException:  # the run is cancelled, perhaps just as the handler ended
            if abandoned and abandoned[-1].done:
                value, error = abandoned[-1].value
                if error is None and not isawaitable(value):
                    _returned(entry, step, value, attempts)
            raise
        finally:
            if outer is not None:
                with suppress(ValueError):  # the collector closes a coroutine anywhere
                    running.reset(outer)
        if error is None:
            return _returned(entry, step, value, attempts)
        again = attempts <= policy.retries and _may_repeat(policy, error)
        if again:
            try:
                args = step.copy_of_args()
            except Exception:
                again = False
        _log_failure(entry, step, error, attempts, again)
        if not again:
            result = step.handler_result = _raised(entry, step, error, attempts)
            return result
        pause = _backoff(policy, attempts) * _chance.uniform(1, _JITTER)
        await driver.wait(Signal(), max(pause, _asked_wait(error)))


def longest_seconds(policy: Policy) -> float | None:
    """How long all attempts at a call can take, unless a service asks for longer waits."""
    if policy.timeout is None:
        return None
    pauses = policy.retries * _backoff(policy, policy.retries) * _JITTER
    return (policy.retries + 1) * policy.timeout + pauses


def _backoff(policy: Policy, attempts: int) -> float:
    doubled = policy.backoff * 2.0 ** min(attempts - 1, 30)
    return min(doubled, max(policy.backoff, _LONGEST_BACKOFF))


def _asked_wait(error: BaseException) -> float:
    """The seconds of a `Retry-After`."""
    return error.retry_after or 0 if isinstance(error, TemporaryError) else 0


def _may_repeat(policy: Policy, error: BaseException) -> bool:
    harmless = policy.effect in ("read", "idempotent")
    if isinstance(error, TemporaryError):
        return (harmless or error.retry) and _asked_wait(error) <= _LONGEST_BACKOFF
    return error.retry if isinstance(error, ToolError) else harmless


def _log_failure(
    entry: Entry, step: Step, error: BaseException, attempts: int, again: bool
) -> None:
    what = (entry.tool.name, attempts, "; it will be tried again" if again else "")
    if isinstance(error, Overdue):
        log.warning("%s timed out on attempt %d%s", *what)
    elif isinstance(error, ToolError):
        log.info("%s raised ToolError on attempt %d%s", *what)
    else:
        level = logging.WARNING if again else logging.ERROR
        log_error(error, step.hidden(), "%s raised on attempt %d%s", *what, level=level)


def _returned(entry: Entry, step: Step, value: object, attempts: int) -> Result:
    try:
        output = output_of(entry, value)
        result = result_of(entry, step.call, output, attempts)
        step.output = output
    except Exception as error:
        result = unusable(entry, step, error, attempts)
    step.handler_result = result
    return result


def unusable(entry: Entry, step: Step, error: Exception, attempts: int) -> Result:
    """For a value that the tool may not return. The log does not quote it."""
    name = entry.tool.name
    if isinstance(error, InvalidArguments):
        log.error(BREAKS_RETURNS, name, places(entry, error.faults))
    else:
        log_error(
            error, step.hidden(), "%s returned a value that it may not return", name
        )
    return failures.unusable(step.call, error, entry.writes, attempts)


def _raised(entry: Entry, step: Step, error: BaseException, attempts: int) -> Result:
    call, writes = step.call, entry.writes
    if isinstance(error, TemporaryError):
        step.outcome_unknown = writes and error.may_have_run
        return failures.unavailable(
            call, error, step.hidden(), step.outcome_unknown, attempts
        )
    if isinstance(error, ToolError):
        return failures.from_tool_error(call, "failed", error, step.hidden(), attempts)
    if isinstance(error, Overdue):
        step.outcome_unknown = writes
        return failures.timed_out(call, error, entry.policy.timeout, writes, attempts)
    return failures.crashed(call, error, writes, attempts)
