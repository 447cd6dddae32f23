"""The `around` hook, which surrounds each call as middleware does.

The hook and its call run as two tasks, so a sync or an async hook works in either kind of run.
"""

import json
import sys
from collections.abc import Awaitable, Callable, Coroutine
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from contextvars import Context, copy_context
from typing import Any

from ..core.calls import Result, Status, ToolError, amended, with_exception
from . import failures
from .driver import Driver, invoke, is_async, join
from .executor import Around
from .logs import log_error
from .mcp_results import after_the_hook, for_the_hook
from .signals import Signal
from .step import Step


async def run_around(
    driver: Driver,
    around: Around,
    step: Step,
    inner: Callable[[], Coroutine[Any, Any, Result]],
) -> tuple[Result, Result | None]:
    """The hook's result, and the call's own if it ran.

    `inner` runs at most once, with the context variables that the hook has set.
    """
    asked: Signal[Context | None] = Signal()
    answered: Future[Result] = Future()

    def ask(context: Context | None) -> None:
        if not asked.done:
            asked.send(context)

    def proceed() -> Result | Awaitable[Result]:
        ask(copy_context())
        if "asyncio" in sys.modules:
            from .async_driver import awaited_here

            if (awaitable := awaited_here(answered)) is not None:
                return awaitable
        return answered.result()

    running = invoke(driver, around, (step.call, proceed), is_async(around))
    hook = driver.spawn(running, copy_context())
    hook.then(lambda: ask(None))
    own = result = None
    try:
        await driver.wait(asked)
        if (context := asked.value) is not None:
            step.context = context.copy()
            own = await join(driver, driver.spawn(inner(), context))
            result = for_the_hook(step, own)
            with suppress(InvalidStateError):  # the hook has stopped waiting
                answered.set_result(result)
    finally:
        answered.cancel()  # frees a hook that waits for a run that was cancelled
    final = _final_result(step, result, *await join(driver, hook))
    return after_the_hook(own, result, final) if own and result else (final, None)


def _final_result(
    step: Step, result: Result | None, value: object, error: BaseException | None
) -> Result:
    call, attempts = step.call, result.attempts if result else 0
    if isinstance(value, Result) and isinstance(value.content, str) and value.content:
        if value.status != "ok" and (result is None or value.content != result.content):
            value = amended(value, content=step.hidden().message(value.content))
        if result is not None and value.status != "ok" and value.exception is None:
            with_exception(value, result.exception)  # `dataclasses.replace` drops it
        return value if value.call is call else amended(value, call=call)
    told = None
    if isinstance(error, ToolError):
        status: Status = "denied" if result is None else "failed"
        told = failures.from_tool_error(call, status, error, step.hidden(), attempts)
    else:
        hidden = step.hidden(result.content if result else "")
        log_error(error, hidden, "the `around` hook gave no Result with content")
    # The call's own result must not go out: the hook may be there to commit, or to redact.
    if step.began and step.entry is not None and step.entry.writes:
        step.outcome_unknown = True
        said = json.loads(told.content)["message"] if told else None
        return failures.unfinished(call, error, said, attempts)
    return told or failures.crashed(call, error, False, attempts)
