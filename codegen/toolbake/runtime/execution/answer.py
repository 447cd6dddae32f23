"""One call, from the model's words to its result, with its events, its hook and its log."""

import logging
from collections.abc import Coroutine
from functools import partial
from time import perf_counter
from typing import Any

from ..calls import (
    CallFinished,
    CallStarted,
    Progress,
    Result,
    amended,
    progress_listener,
)
from . import deciding, failures
from .attempts import attempt
from .driver import Driver
from .executor import Executor
from .mcp_results import for_mcp
from .step import Listener, Step, log


def answer(
    driver: Driver, executor: Executor, step: Step
) -> Coroutine[Any, Any, Result]:
    """The layers that a call does not need are left out, since each one costs time."""
    if step.listener is not None:
        return _with_events(driver, executor, step, step.listener)
    if executor.around is None and not log.isEnabledFor(logging.INFO):
        return _decide_and_run(driver, executor, step, True)
    return _with_hook_and_log(driver, executor, step)


async def _with_events(
    driver: Driver, executor: Executor, step: Step, listener: Listener
) -> Result:
    def report(done: float, total: float | None, message: str | None) -> None:
        if step.result is None:  # a handler can outlive its timeout
            listener.emit(Progress(step.call, done, total, message))

    listener.emit(CallStarted(step.call))
    await listener.flush(driver)
    progress_listener.set(report)  # a run with events has a context of its own
    result = step.result = await _with_hook_and_log(driver, executor, step)
    listener.emit(CallFinished(result))
    return result


async def _with_hook_and_log(driver: Driver, executor: Executor, step: Step) -> Result:
    started, entry = perf_counter(), step.entry
    inner = partial(_decide_and_run, driver, executor, step, False)
    if executor.around is None or (entry is not None and entry.is_answer):
        result = await inner()
    else:
        from .around import run_around

        result = await run_around(driver, executor.around, step.call, inner)
    if entry is not None and executor.catalogue.serves_mcp:
        result = for_mcp(entry, result)
    if log.isEnabledFor(logging.INFO):
        _log_result(step, result, perf_counter() - started)
    return result


def _log_result(step: Step, result: Result, seconds: float) -> None:
    facts = {
        "tool": step.entry.tool.name if step.entry else None,
        "call_id": step.call.id,
        "status": result.status,
        "attempts": result.attempts,
        "seconds": seconds,
        "repairs": "; ".join(map(str, step.repairs)),
    }
    message = "%(tool)s: %(status)s in %(seconds).3f s, attempts: %(attempts)d"
    if step.entry is None:
        message = "a call of an unknown tool: %(status)s"
    if step.repairs:
        message += ", repaired: %(repairs)s"
    log.info(message, facts, extra=facts)


async def _decide_and_run(
    driver: Driver, executor: Executor, step: Step, is_outermost: bool
) -> Result:
    call, entry = step.call, step.entry
    if entry is None:
        return failures.not_found(call, executor.catalogue.offered_on(call.target))
    result = step.refusal or deciding.validate(executor, entry, step)
    if result is None and step.skip is not None:
        result = failures.skipped(call, step.skip)
    if result is None and entry.check is not None:
        result = await deciding.run_check(driver, entry, step)
    if result is None and entry.needs_approval:
        result = await deciding.approval(driver, executor, entry, step)
    if result is not None:
        pass
    elif entry.writes:
        result = await executor.cache.write(driver, entry, step)
    elif entry.policy.cache:
        result = await executor.cache.read(driver, entry, step, executor.values)
    elif entry.is_answer:
        result = Result(call, "ok", "ok", step.checked.args)
    else:
        result = await attempt(driver, entry, step)
    if step.repairs:
        result = amended(result, repairs=step.repairs)
    if executor.catalogue.serves_mcp and is_outermost:
        return for_mcp(entry, result)
    return result
