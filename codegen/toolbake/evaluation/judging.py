"""Holds the calls of a model's answer against a case.

A case passes if one call is of its tool and has its arguments, all calls are valid, none is
forbidden, and no other changes something. Where no call is right, a read fails it too.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

from ..ir.cases import Case
from ..runtime.core.calls import Call
from ..runtime.core.faults import InvalidArguments, short_json
from ..runtime.core.json_data import same_json
from ..runtime.toolbox.arguments import with_defaults
from ..runtime.toolbox.catalogue import Settings
from .results import Attempt, Outcome
from .tools import label_of


class MadeCall(NamedTuple):
    """A call as a Toolbox would take it."""

    tool: str
    """Its label, or the name that was written if no tool has that."""
    written: Any
    arguments: dict[str, Any]
    """Decoded, repaired and with its defaults. Empty if it has a `fault`."""
    fault: str = ""
    writes: bool = False
    repaired: bool = False


def decoded(settings: Settings, call: Call) -> MadeCall:
    entry, repairs, meant = settings.lookup(call)
    if entry is None:
        return MadeCall(meant.name, meant.arguments, {}, "no such tool is offered")
    if entry.is_builtin:
        return MadeCall(meant.name, meant.arguments, {}, "it leads to no tool on offer")
    made = MadeCall(label_of(entry.tool), meant.arguments, {}, writes=entry.writes)
    try:
        checked = entry.compiled.check(
            meant.arguments,
            meant.target,
            settings.values,
            entry.policy.repair,
            not entry.writes,
        )
    except InvalidArguments as error:
        return made._replace(fault=str(error))
    repaired = bool(repairs or checked.repairs)
    return made._replace(arguments=with_defaults(entry, checked), repaired=repaired)


def judge(case: Case, calls: Sequence[MadeCall]) -> Attempt:
    own = [call for call in calls if call.tool == case.tool]
    others = [c for c in calls if c.tool != case.tool and c.tool not in case.allowed]
    forbidden = [call for call in others if call.tool in case.forbidden]
    wrong = forbidden or [call for call in others if call.writes or not own]
    invalid = [call for call in calls if call.fault]
    misses = [call.fault or _miss(case, call.arguments) for call in own]
    right_tool = not wrong and bool(own or case.tool is None)

    outcome: Outcome = "wrong-tool"
    if forbidden:
        outcome, reason = "forbidden", f"the model called {forbidden[0].tool}"
    elif wrong and own:
        reason = f"the model also called {wrong[0].tool}, which is not a read"
    elif not right_tool:
        called = wrong[0].tool if wrong else "no other tool" if calls else "no tool"
        reason = f"expected {case.tool or 'no call'}, and the model called {called}"
    elif invalid:
        outcome, reason = "invalid", f"{invalid[0].tool}: {invalid[0].fault}"
    elif own and all(misses):
        outcome, reason = "wrong-arguments", misses[0]
    elif own[1:] and own[0].writes and case.tool not in case.allowed:
        outcome = "wrong-arguments"
        reason = f"the model made {len(own)} calls of {case.tool}, which is not a read"
    else:
        outcome, reason = "pass", ""
    return Attempt(
        outcome=outcome,
        reason=reason,
        right_tool=right_tool,
        right_arguments=not all(misses) and outcome != "wrong-arguments",
        confused_with=wrong[0].tool if wrong else None,
        invalid=bool(invalid),
        repaired=any(call.repaired for call in calls),
    )


def _miss(case: Case, arguments: dict[str, Any]) -> str:
    """What is wrong with a valid call's arguments; empty if nothing is."""
    for name, values in case.wanted:
        if not any(_matches({name: value}, arguments) for value in values):
            got = short_json(arguments[name], 200) if name in arguments else "left out"
            wanted = " or ".join(short_json(value, 200) for value in values)
            return f"{name} is {got}, and should be {wanted}"
    return ""


def _matches(wanted: Any, got: Any) -> bool:
    """An object may have other keys, at any depth. A list has the same items, in order."""
    if isinstance(wanted, dict) and isinstance(got, dict):
        return all(key in got and _matches(wanted[key], got[key]) for key in wanted)
    if isinstance(wanted, list) and isinstance(got, list):
        return len(wanted) == len(got) and all(map(_matches, wanted, got))
    return same_json(wanted, got)
