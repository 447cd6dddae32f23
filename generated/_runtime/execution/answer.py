"""One call, from the model's words to its result: check, approval, cache, handler, log."""

import logging
from collections.abc import Coroutine
from functools import partial
from time import perf_counter
from typing import Any

from ..arguments.faults import InvalidArguments
from ..calls import Call, Result, ToolError
from . import failures
from .attempts import attempt
from .catalogue import Entry
from .driver import Driver, invoke, is_async
from .step import Approve, Executor, Step, log


def answer(driver: Driver, setup: Executor, step: Step) -> Coroutine[Any, Any, Result]:
    unseen = setup.around is None and not log.isEnabledFor(logging.INFO)
    answered = (_decide if unseen else _observed)(driver, setup, step)
    target = step.call.target
    if target is None or target._wire_name != "mcp" or step.entry is None:
        return answered

    from .mcp_results import structured

    return structured(step.entry, answered)


async def _observed(driver: Driver, setup: Executor, step: Step) -> Result:
    started = perf_counter()
    if setup.around is None:
        result = await _decide(driver, setup, step)
    else:
        from .around import run_around

        inner = partial(_decide, driver, setup, step)
        result = await run_around(driver, setup.around, step.call, inner)
    if log.isEnabledFor(logging.INFO):
        facts = {
            "tool": step.entry.tool.name if step.entry else None,
            "call_id": step.call.id,
            "status": result.status,
            "attempts": result.attempts,
            "seconds": perf_counter() - started,
        }
        message = "%(tool)s: %(status)s in %(seconds).3f s, attempts: %(attempts)d"
        if step.entry is None:
            message = "a call of an unknown tool: %(status)s"
        log.info(message, facts, extra=facts)
    return result


async def _decide(driver: Driver, setup: Executor, step: Step) -> Result:
    call, entry = step.call, step.entry
    if entry is None:
        return failures.not_found(call, setup.catalogue.seen_on(call.target))
    try:
        step.args = entry.tool.parse(call.arguments, call.target)
    except InvalidArguments as error:
        return failures.invalid(call, error.faults)
    except Exception:
        log.exception("the arguments of %s could not be checked", entry.tool.name)
        return failures.crashed(call)
    if step.skip is not None:
        return failures.skipped(call, step.skip)
    if entry.policy.approval or entry.policy.effect == "destructive":
        if setup.approve is None:
            log.warning("%s is denied: the Toolbox has no `approve`", entry.tool.name)
            return failures.denied(call, asked=False)
        ask = partial(_denial, driver, setup.approve, entry, step)
        denial = await (
            step.approval_queue.inside(driver, ask) if step.approval_queue else ask()
        )
        if denial is not None:
            return denial
    if entry.writes:
        return await setup.cache.write(driver, entry, step)
    if entry.policy.cache:
        return await setup.cache.read(driver, entry, step, entry.policy.cache)
    return await attempt(driver, entry, step)


async def _denial(
    driver: Driver, approve: Approve, entry: Entry, step: Step
) -> Result | None:
    """The approver sees the call in the spec's terms, whatever the target made of it."""
    name = entry.tool.name
    shown = Call(name, entry.tool.dump(step.args), step.call.id)
    inline = driver.blocks or is_async(approve)
    verdict, error = await invoke(driver, approve, (shown,), inline)
    if verdict is True:
        return None
    if isinstance(error, ToolError):
        return failures.from_tool_error(step.call, "denied", error)
    if error is not None:
        log.error("`approve` raised, so %s is denied", name, exc_info=error)
    elif verdict is not False:  # the answer "no" is truthy
        kind = type(verdict).__name__
        log.error("`approve` returned a %s, not a bool, so %s is denied", kind, name)
    return failures.denied(step.call, asked=True)
