"""A handler's attempts at one valid call: its timeout, its retries, and their result."""

import random

from ..calls import Result, ToolError
from ..tools.policy import Policy
from . import failures
from .catalogue import Entry
from .driver import Driver, Overdue, invoke
from .outputs import output_of, result_of
from .signals import Signal
from .step import Step, log

_LONGEST_BACKOFF = 60
_JITTER = 1.5
# Of its own: an application that seeds `random` would retry in step in every worker.
_chance = random.SystemRandom()


async def attempt(driver: Driver, entry: Entry, step: Step) -> Result:
    policy, attempts = entry.policy, 0
    while True:
        attempts += 1
        value, error = await invoke(
            driver,
            entry.function,
            (step.args,),
            entry.inline,
            policy.timeout,
            step.abandoned,
        )
        if error is None:
            return _returned(entry, step, value, attempts)
        again = attempts <= policy.retries and _may_repeat(policy, error)
        _report(entry, error, attempts, again)
        if not again:
            return _raised(entry, step, error, attempts)
        pause = _backoff(policy, attempts) * _chance.uniform(1, _JITTER)
        await driver.wait(Signal(), pause)


def longest_seconds(policy: Policy) -> float | None:
    """The most seconds that all attempts at a call can take."""
    if policy.timeout is None:
        return None
    pauses = policy.retries * _backoff(policy, policy.retries) * _JITTER
    return (policy.retries + 1) * policy.timeout + pauses


def _backoff(policy: Policy, attempts: int) -> float:
    doubled = policy.backoff * 2.0 ** min(attempts - 1, 30)
    return min(doubled, max(policy.backoff, _LONGEST_BACKOFF))


def _may_repeat(policy: Policy, error: BaseException) -> bool:
    if isinstance(error, ToolError):
        return error.retry
    return policy.effect in ("read", "idempotent")


def _report(entry: Entry, error: BaseException, attempts: int, again: bool) -> None:
    what = (entry.tool.name, attempts, "; it will be tried again" if again else "")
    if isinstance(error, Overdue):
        log.warning("%s timed out on attempt %d%s", *what)
    elif isinstance(error, ToolError):
        log.info("%s raised ToolError on attempt %d%s", *what)
    else:
        report = log.warning if again else log.error
        report("%s raised on attempt %d%s", *what, exc_info=error)


def _returned(entry: Entry, step: Step, value: object, attempts: int) -> Result:
    try:
        output = output_of(entry, value)
        result = result_of(entry, step.call, output, attempts)
    except Exception:
        log.exception("%s returned a value that it may not return", entry.tool.name)
        return failures.unusable(step.call, entry.writes, attempts)
    if entry.policy.cache:
        step.output = output
    return result


def _raised(entry: Entry, step: Step, error: BaseException, attempts: int) -> Result:
    call, writes = step.call, entry.writes
    if isinstance(error, ToolError):
        return failures.from_tool_error(call, "failed", error, attempts)
    if isinstance(error, Overdue):
        step.outcome_unknown = writes
        return failures.timed_out(call, entry.policy.timeout, writes, attempts)
    return failures.crashed(call, writes, attempts)
