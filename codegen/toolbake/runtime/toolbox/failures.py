"""What is said when a call gives no value: short JSON that the model can act on, and the log."""

import logging
import re
from collections.abc import Collection, Sequence
from math import ceil
from typing import Any

from ..core.calls import Call, Result, Status, TemporaryError, ToolError, with_exception
from ..core.faults import MORE_FAULTS, Fault
from ..core.redaction import Redactor
from .results import log, text_for_model

_MOST_FAULTS = 10
_MOST_NAMES = 20
_QUOTED_BY_PYDANTIC = r"input_value=.*, (?=input_type=)"

_TELL = "Try other arguments, or tell the user that the tool failed."
_CHECK = "Do not repeat the call: check what it did first, or tell the user."
_UNKNOWN = "The outcome is unknown: the change may or may not have been made."
_FINAL = "Do not try it again; tell the user."
_AGAIN = "Call it again if there is still a need."


def log_error(
    error: BaseException | None,
    hidden: Redactor,
    message: str,
    *args: object,
    level: int = logging.ERROR,
) -> None:
    """An exception that quotes a secret or a value is logged as text, without it."""
    if error is not None and log.isEnabledFor(level):
        from traceback import format_exception

        trace = "".join(format_exception(error)).rstrip()
        safe = hidden.text(re.sub(_QUOTED_BY_PYDANTIC, "", trace))
        if safe != trace or hidden.finds(error.args):
            message, args, error = f"{message}\n%s", (*args, safe), None
    log.log(level, message, *args, exc_info=error)


def _failure(
    call: Call,
    status: Status,
    cause: BaseException | None = None,
    attempts: int = 0,
    **fields: Any,
) -> Result:
    body = {"error": status, **{key: text for key, text in fields.items() if text}}
    result = Result(call, status, text_for_model(body), None, attempts)
    return with_exception(result, cause)


def invalid(
    call: Call, faults: Sequence[Fault], error: BaseException | None = None
) -> Result:
    listed = [
        {"field": fault.field, "fault": fault.message, "suggestion": fault.suggestion}
        for fault in faults[:_MOST_FAULTS]
    ]
    more = len(faults) - len(listed)
    return _failure(
        call,
        "invalid",
        error,
        faults=[{key: text for key, text in f.items() if text} for f in listed],
        more_faults=f"at least {more}" if MORE_FAULTS in faults else more,
        suggestion="Correct the arguments and call the tool again.",
    )


def not_found(call: Call, names: Collection[str], can_search: bool) -> Result:
    from difflib import get_close_matches

    name = str(call.name)[:100]
    if close := get_close_matches(name, names):
        suggestion = f"Did you mean {' or '.join(close)}?"
    elif can_search:
        suggestion = "Search for the tool, and use the name that you get."
    elif 0 < len(names) <= _MOST_NAMES:
        suggestion = f"The tools are: {', '.join(names)}."
    else:
        suggestion = "Call only the tools that you were given."
    message = f"There is no tool named '{name}'."
    return _failure(call, "not_found", message=message, suggestion=suggestion)


def denied(
    call: Call, reason: str | None = None, error: BaseException | None = None
) -> Result:
    message = (
        "The call did not run: it needs the user's approval, and it was not given."
    )
    return _failure(
        call, "denied", error, message=message, reason=reason, suggestion=_FINAL
    )


def cannot_ask(call: Call) -> Result:
    message = (
        "The call did not run: it needs the user's approval, "
        "and there is no way to ask for it."
    )
    return _failure(call, "denied", message=message, suggestion=_FINAL)


def skipped(
    call: Call,
    reason: str,
    suggestion: str = "Deal with that first, then call again if there is still a need.",
) -> Result:
    message = f"The call did not run, because {reason}."
    return _failure(call, "skipped", message=message, suggestion=suggestion)


def behind_late_write(call: Call, name: str) -> Result:
    advice = "Its outcome is unknown. Check what it did before you call again."
    return skipped(call, f"an earlier attempt at {name} is still running", advice)


def never_started(call: Call) -> Result:
    return skipped(call, "the program was interrupted", _AGAIN)


def already_run(call: Call) -> Result:
    reason = "another copy of this conversation has already started it"
    return skipped(call, reason, f"It may well have made its change. {_CHECK}")


def unclaimed(call: Call) -> Result:
    reason = "the program could not make sure that it has not run before"
    return skipped(call, reason, "Tell the user.")


def interrupted(call: Call, writes: bool, ended: bool) -> Result:
    """For a call whose handler had begun, or even `ended`, when its run was cancelled."""
    message = "The program was interrupted: this call may or may not have run."
    if ended:
        message = (
            "The call ran, but the program was interrupted and its result is lost."
        )
    elif not writes:
        message = "The program was interrupted before this call had its answer."
    suggestion = _CHECK if writes else _AGAIN
    return _failure(call, "failed", None, 1, message=message, suggestion=suggestion)


def from_tool_error(
    call: Call, status: Status, error: ToolError, hidden: Redactor, attempts: int = 0
) -> Result:
    try:
        text = hidden.message(str(getattr(error, "message", error)))
        message = text or "The tool failed."
        hint = error.suggestion and hidden.text(str(error.suggestion))
    except Exception as unreadable:
        log_error(unreadable, hidden, "a ToolError's text cannot be read")
        message, hint = "The tool failed.", _TELL
    return _failure(call, status, error, attempts, message=message, suggestion=hint)


def unavailable(
    call: Call,
    error: TemporaryError,
    hidden: Redactor,
    outcome_unknown: bool,
    attempts: int,
) -> Result:
    message = hidden.message(str(error.message))
    hint = error.suggestion and hidden.text(error.suggestion)
    if outcome_unknown:
        hint = f"{_UNKNOWN} {_CHECK}"
        if error.retry_after:
            hint += f" The service asks for a wait of {ceil(error.retry_after)} s."
    elif error.retry_after:
        hint = f"Try again in {ceil(error.retry_after)} s, or tell the user."
    return _failure(call, "failed", error, attempts, message=message, suggestion=hint)


def timed_out(
    call: Call, error: TimeoutError, seconds: float | None, writes: bool, attempts: int
) -> Result:
    message = f"The tool gave no answer within {seconds:g} s."
    hint = "Try a smaller request, or tell the user."
    if writes:
        message, hint = f"{message} {_UNKNOWN}", _CHECK
    return _failure(call, "timeout", error, attempts, message=message, suggestion=hint)


def crashed(
    call: Call, error: BaseException | None, wrote: bool = False, attempts: int = 0
) -> Result:
    """The exception's own text may hold secrets, so the model does not get it."""
    message = "The tool failed with an internal error."
    if wrote:
        message += " It may have made part of its change."
    return _failure(call, "failed", error, attempts, message=message, suggestion=_TELL)


def unfinished(
    call: Call, error: BaseException | None, said: str | None, attempts: int
) -> Result:
    """For a write that ran, after which `within` or `around` failed, as a commit can."""
    message = f"The tool ran, but the step that completes it failed. {_UNKNOWN}"
    return _failure(
        call, "failed", error, attempts, message=message, reason=said, suggestion=_CHECK
    )


def out_of_shape(call: Call, content: str, attempts: int) -> Result:
    """For MCP, when the `around` hook's text does not fit the `outputSchema`."""
    message = "The tool ran and succeeded, but its result is not in the promised shape."
    return _failure(call, "failed", None, attempts, message=message, result=content)


def unusable(call: Call, error: BaseException, wrote: bool, attempts: int) -> Result:
    message = "The tool ran, but what it returned is not usable."
    hint = _CHECK if wrote else _TELL
    return _failure(call, "failed", error, attempts, message=message, suggestion=hint)
