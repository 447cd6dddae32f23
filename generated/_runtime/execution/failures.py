"""What a model is told when a call gives no value: short JSON that it can act on."""

from collections.abc import Collection, Sequence
from typing import Any

from ..arguments.faults import Fault
from ..calls import Call, Result, Status, ToolError
from .shorten import text_for_model
from .step import log

_MOST_FAULTS = 10
_MOST_NAMES = 20
_MOST_TOKENS = 1000

_TELL = "Try other arguments, or tell the user that the tool failed."
_CHECK = "Do not repeat the call: check what it did first, or tell the user."


def _failure(call: Call, status: Status, attempts: int = 0, **fields: Any) -> Result:
    body = {"error": status, **{key: text for key, text in fields.items() if text}}
    return Result(call, status, text_for_model(body, _MOST_TOKENS), None, attempts)


def invalid(call: Call, faults: Sequence[Fault]) -> Result:
    listed = [
        {"field": fault.field, "fault": fault.message, "suggestion": fault.suggestion}
        for fault in faults[:_MOST_FAULTS]
    ]
    return _failure(
        call,
        "invalid",
        faults=[{key: text for key, text in f.items() if text} for f in listed],
        more_faults=len(faults) - len(listed),
        suggestion="Correct the arguments and call the tool again.",
    )


def not_found(call: Call, names: Collection[str]) -> Result:
    from difflib import get_close_matches

    name = str(call.name)[:100]
    if close := get_close_matches(name, names):
        suggestion = f"Did you mean {' or '.join(close)}?"
    elif 0 < len(names) <= _MOST_NAMES:
        suggestion = f"The tools are: {', '.join(names)}."
    else:
        suggestion = "Call only the tools that you were given."
    message = f"There is no tool named '{name}'."
    return _failure(call, "not_found", message=message, suggestion=suggestion)


def denied(call: Call, asked: bool) -> Result:
    why = "it was not given" if asked else "there is no way to ask for it"
    return _failure(
        call,
        "denied",
        message=f"The call did not run: it needs the user's approval, and {why}.",
        suggestion="Do not try it again; tell the user.",
    )


def skipped(call: Call, reason: str) -> Result:
    return _failure(
        call,
        "skipped",
        message=f"The call did not run, because {reason}.",
        suggestion="Deal with that first, then call again if there is still a need.",
    )


def from_tool_error(
    call: Call, status: Status, error: ToolError, attempts: int = 0
) -> Result:
    try:
        message = str(getattr(error, "message", error)) or "The tool failed."
        suggestion = error.suggestion and str(error.suggestion)
    except Exception:
        log.exception("the text of a ToolError cannot be read")
        message, suggestion = "The tool failed.", _TELL
    return _failure(call, status, attempts, message=message, suggestion=suggestion)


def timed_out(call: Call, seconds: float | None, writes: bool, attempts: int) -> Result:
    message = f"The tool gave no answer within {seconds:g} s."
    suggestion = "Try a smaller request, or tell the user."
    if writes:
        message += " The outcome is unknown: the change may or may not have been made."
        suggestion = _CHECK
    return _failure(call, "timeout", attempts, message=message, suggestion=suggestion)


def crashed(call: Call, wrote: bool = False, attempts: int = 0) -> Result:
    """The exception's own text may hold secrets, so it goes only to the log."""
    message = "The tool failed with an internal error."
    if wrote:
        message += " It may have made part of its change."
    return _failure(call, "failed", attempts, message=message, suggestion=_TELL)


def unusable(call: Call, wrote: bool, attempts: int) -> Result:
    message = "The tool ran, but what it returned is not usable."
    suggestion = _CHECK if wrote else _TELL
    return _failure(call, "failed", attempts, message=message, suggestion=suggestion)
