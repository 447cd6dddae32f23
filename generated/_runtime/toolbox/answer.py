"""One call, from the model's words to its result, with its events, its hook and its log."""

import logging
from collections.abc import Coroutine
from functools import partial
from time import perf_counter
from typing import Any

from ..core.calls import (
    CallFinished,
    CallStarted,
    Progress,
    Result,
    amended,
    progress_listener,
)
from ..core.faults import dropped_by
from . import caching, deciding, failures, late_writes
from .attempts import attempt
from .catalogue import Entry
from .driver import Driver
from .logs import log
from .mcp_results import for_mcp
from .outputs import Relayed, result_of
from .step import Listener, Step


def answer(driver: Driver, step: Step) -> Coroutine[Any, Any, Result]:
    """The layers that a call does not need are left out, since each one costs time."""
    if step.listener is not None:
        return _with_events(driver, step, step.listener)
    if step.executor.around is None and not log.isEnabledFor(logging.INFO):
        return _decide_and_run(driver, step, True)
    return _with_hook_and_log(driver, step)


async def _with_events(driver: Driver, step: Step, listener: Listener) -> Result:
    def report(done: float, total: float | None, message: str | None) -> None:
        if step.result is None:  # a handler can outlive its timeout
            listener.emit(Progress(step.call, done, total, message))

    listener.emit(CallStarted(step.call))
    await listener.flush(driver)
    progress_listener.set(report)  # a run with events has a context of its own
    result = step.result = await _with_hook_and_log(driver, step)
    listener.emit(CallFinished(result))
    return result


async def _with_hook_and_log(driver: Driver, step: Step) -> Result:
    started, entry, around = perf_counter(), step.entry, step.executor.around
    unhooked: Result | None
    if around is None or (entry is not None and entry.is_answer):
        result = unhooked = await _decide_and_run(driver, step, False)
    else:
        from .around import run_around

        running = partial(_decide_and_run, driver, step, False)
        try:
            result, unhooked = await run_around(driver, around, step, running)
        finally:  # the hook may have committed, and a read cached the old data meanwhile
            wrote = entry is not None and entry.writes and step.began
            emptying = caching.empty(entry, step) if entry and wrote else None
        if emptying is not None:
            await step.executor.store.finish(driver, emptying)
    if entry is not None:
        result = await finished(driver, entry, step, result, unhooked)
    if log.isEnabledFor(logging.INFO):
        _log_result(step, result, perf_counter() - started)
    return result


async def finished(
    driver: Driver, entry: Entry, step: Step, result: Result, unhooked: Result | None
) -> Result:
    """The result as it goes out: cut to its limit, and on MCP with its structured content."""
    cut = result
    if len(result.content) > entry.uncut_length:
        from .paging import first_part

        cut = await first_part(driver, entry, step, result)
    return for_mcp(entry, step, unhooked, result, cut)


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


async def _decide_and_run(driver: Driver, step: Step, is_outermost: bool) -> Result:
    call, entry = step.call, step.entry
    if entry is None:
        return failures.not_found(call, step.executor.catalogue.offered_on(call.target))
    result = step.refusal or deciding.validate(entry, step)
    if result is None and step.skip is not None:
        result = failures.skipped(call, step.skip)
    if result is None and entry.check is not None:
        result = await deciding.run_check(driver, entry, step)
    if result is None and (entry.needs_approval or step.decision is not None):
        result = await deciding.approval(driver, entry, step)
    if result is None and entry.writes and late_writes.running:
        result = await deciding.behind_late_write(driver, entry, step)
    if result is None and step.claim is not None:
        result = await deciding.claim(driver, step, step.claim)
    if result is not None:
        pass
    elif entry.writes:
        result = await _write(driver, entry, step)
    elif entry.policy.cache:
        result = await caching.read(driver, entry, step)
    elif entry.is_answer:
        result = Result(call, "ok", "ok", step.checked.args)
    elif entry.is_reader:
        from .paging import next_part

        result = await next_part(driver, step)
    else:
        result = await attempt(driver, entry, step)
    if step.repairs:
        result = with_repairs(entry, step, result)
    if is_outermost and (
        len(result.content) > entry.uncut_length or step.executor.catalogue.serves_mcp
    ):
        return await finished(driver, entry, step, result, result)
    return result


async def _write(driver: Driver, entry: Entry, step: Step) -> Result:
    try:
        result = await attempt(driver, entry, step)
    finally:
        late_writes.remember(entry, step)
        emptying = caching.empty(entry, step)
    if emptying is not None:
        await step.executor.store.finish(driver, emptying)
    return result


def with_repairs(entry: Entry, step: Step, result: Result) -> Result:
    """The model is told of the fields that were left out, since its question has changed."""
    dropped = dropped_by(step.repairs)
    if dropped and step.output is not None:
        value, data, media, relayed = step.output
        _, extras, text = relayed or Relayed(value, {})
        told = Relayed(value, {**extras, "dropped": dropped}, text)
        step.output = value, data, media, told
        result = result_of(entry, step.call, step.output, result.attempts)
    return amended(result, repairs=step.repairs)
