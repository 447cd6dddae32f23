"""The `around` hook, which surrounds each call as middleware does.

The hook and its call run as two tasks, so a sync or an async hook works in either kind of run.
"""

import sys
from collections.abc import Awaitable, Callable, Coroutine
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from contextvars import Context, copy_context
from typing import Any

from ..calls import Call, Result, ToolError, amended, with_exception
from . import failures
from .driver import Driver, invoke, is_async, join
from .executor import Around
from .signals import Signal
from .step import log


async def run_around(
    driver: Driver,
    around: Around,
    call: Call,
    inner: Callable[[], Coroutine[Any, Any, Result]],
) -> Result:
    """`inner` runs at most once, with the context variables that the hook has set."""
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

    running = invoke(driver, around, (call, proceed), is_async(around))
    hook = driver.spawn(running, copy_context())
    hook.then(lambda: ask(None))
    result = None
    try:
        await driver.wait(asked)
        if (context := asked.value) is not None:
            result = await join(driver, driver.spawn(inner(), context))
            with suppress(InvalidStateError):  # the hook has stopped waiting
                answered.set_result(result)
    finally:
        answered.cancel()  # frees a hook that waits for a run that was cancelled
    return _final_result(call, result, *await join(driver, hook))


def _final_result(
    call: Call, result: Result | None, value: object, error: BaseException | None
) -> Result:
    if isinstance(value, Result) and isinstance(value.content, str) and value.content:
        if result is not None and value.status != "ok" and value.exception is None:
            with_exception(value, result.exception)  # `dataclasses.replace` drops it
        return value if value.call is call else amended(value, call=call)
    if isinstance(error, ToolError):
        if result is None:
            return failures.from_tool_error(call, "denied", error)
        return failures.from_tool_error(call, "failed", error, result.attempts)
    log.error("the `around` hook gave no Result with content", exc_info=error)
    # To report a failure for a write that was made would invite a second one.
    return result or failures.crashed(call, error)
