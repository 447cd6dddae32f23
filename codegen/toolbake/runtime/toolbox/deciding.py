"""Whether a call may run: its tool exists, its arguments are valid, and it is approved.

Each function gives the Result that refuses the call, or None. No handler runs here, so a
run can stop after these steps and go on later.
"""

from functools import partial

from pydantic import ValidationError

from ..core.calls import Result, ToolError
from ..core.faults import Fault, InvalidArguments
from . import failures, late_writes
from .catalogue import Entry
from .driver import Driver, invoke, is_async
from .executor import Approve
from .logs import log, log_error
from .seals import claim_in, seal_of, shown_for_approval
from .step import Step


def validate(entry: Entry, step: Step) -> Result | None:
    call, values = step.call, step.executor.values
    try:
        step.checked = checked = entry.compiled.check(
            call.arguments, call.target, values, entry.policy.repair, not entry.writes
        )
    except InvalidArguments as error:
        return failures.invalid(call, error.faults, error)
    except Exception as error:
        message = "the arguments of %s could not be checked"
        log_error(error, step.hidden(), message, entry.tool.name)
        return failures.crashed(call, error)
    if checked.repairs:
        step.repairs = step.name_repairs + checked.repairs
    return None


async def run_check(driver: Driver, entry: Entry, step: Step) -> Result | None:
    """Calls the tool's `check=` where its handler would run, under the same timeout."""
    if entry.check is None:
        return None
    call, timeout = step.call, entry.policy.timeout
    inline = timeout is None or is_async(entry.check)
    error: BaseException | None
    try:
        args = step.copy_of_args()
    except Exception as refusal:
        verdict, error = None, refusal
    else:
        verdict, error = await invoke(driver, entry.check, (args,), inline, timeout)
    if isinstance(error, ValueError):
        raw, slots = InvalidArguments(_faults_of(error)), entry.compiled.slots
        safe = slots.for_the_model(raw, step.checked.full_data) if slots else raw
        if isinstance(safe, InvalidArguments):
            hide = step.hidden().text
            faults = [Fault(f.path, hide(f.message), f.suggestion) for f in safe.faults]
            return failures.invalid(call, faults, error)
        error = safe  # the fault is in a value of the host's
    if isinstance(error, ToolError):
        return failures.from_tool_error(call, "invalid", error, step.hidden())
    if error is not None:
        log_error(error, step.hidden(), "the `check` of %s failed", entry.tool.name)
        return failures.crashed(call, error)
    if verdict is False:  # the programmer wrote a predicate
        return failures.invalid(call, [Fault((), _REFUSED)])
    return None


_REFUSED = "the tool does not accept these arguments"


def _faults_of(error: ValueError) -> tuple[Fault, ...]:
    if isinstance(error, InvalidArguments):
        return error.faults
    if isinstance(error, ValidationError):  # its text quotes values, hidden ones too
        return tuple(Fault(fault["loc"], fault["msg"]) for fault in error.errors())
    return (Fault((), str(error) or _REFUSED),)


async def behind_late_write(driver: Driver, entry: Entry, step: Step) -> Result | None:
    reason = await late_writes.reason_to_skip(driver, entry, step)
    advice = "Its outcome is unknown. Check what it did before you call again."
    return None if reason is None else failures.skipped(step.call, reason, advice)


async def claim(driver: Driver, step: Step, name: str) -> Result | None:
    """The last step, so that a call that is refused leaves its claim unspent."""
    first = await step.executor.store.claim(driver, name)
    if first is None:
        return failures.unclaimed(step.call)
    return None if first else failures.already_run(step.call)


async def approval(driver: Driver, entry: Entry, step: Step) -> Result | None:
    executor = step.executor
    if step.decision is not None:
        approved, reason, seal = step.decision
        if not approved:
            return failures.denied(step.call, reason)
        if seal is None or seal == seal_of(entry, step, claim_in(seal)):
            return None
        reason = "it is no longer the call that the user approved"
        return failures.skipped(step.call, reason, "Call it again, to ask anew.")
    if not step.may_ask:
        return failures.skipped(step.call, "it now needs approval", "Call it again.")
    if executor.approve is None:
        log.warning("%s is denied: the Toolbox has no `approve`", entry.tool.name)
        return failures.cannot_ask(step.call)
    ask = partial(_ask, driver, executor.approve, entry, step)
    queue = step.approval_queue
    return await (ask() if queue is None else queue.inside(driver, ask))


async def _ask(
    driver: Driver, approve: Approve, entry: Entry, step: Step
) -> Result | None:
    name, shown = entry.tool.name, shown_for_approval(entry, step)
    inline = driver.blocks or is_async(approve)
    verdict, error = await invoke(driver, approve, (shown,), inline)
    if verdict is True:
        return None
    if isinstance(error, ToolError):
        return failures.from_tool_error(step.call, "denied", error, step.hidden())
    if error is not None:
        log_error(error, step.hidden(), "`approve` raised, so %s is denied", name)
    elif verdict is not False:  # the answer "no" is truthy
        kind = type(verdict).__name__
        log.error("`approve` returned a %s, not a bool, so %s is denied", kind, name)
    return failures.denied(step.call, error=error)
