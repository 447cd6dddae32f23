"""Seals, on loading, the approvals of a save that was written without seals."""

from __future__ import annotations

from contextlib import suppress

from ..core.faults import HostValueError
from ..core.target import target_record
from ..toolbox import deciding, seals
from ..toolbox.callers import digest
from ..toolbox.catalogue import Entry
from ..toolbox.step import Step
from ..toolbox.toolbox import executor_of
from ..toolbox.turn import steps_of
from .setup import Setup
from .state import Approval, State


def seal_old_approvals(setup: Setup, state: State) -> None:
    """An approval that is left without a seal is asked for again."""
    if all(p.approval is None or p.approval.seal for p in state.pending):
        return
    executor = executor_of(setup.toolbox)
    for position, pending in enumerate(state.pending):
        call, old = setup.call_of(pending), pending.approval
        if (entry := setup.catalogue.find(call)) is None or not (entry.writes or old):
            continue
        # Made of the save itself, so that each copy of it has the same claims.
        made = digest(repr(state.messages), position, executor.values.digest)
        pending.claim = pending.claim or made[:32]
        with suppress(HostValueError):
            (step,) = steps_of(executor, [call])
            if old and not old.seal and _surely_holds(setup, state, old, entry, step):
                old.arguments = seals.shown_for_approval(entry, step).arguments
                old.seal = seals.seal_of(entry, step, pending.claim)


def _surely_holds(
    setup: Setup, state: State, old: Approval, entry: Entry, step: Step
) -> bool:
    """Such a save has the arguments and the tools' JSON, but no host value and no route."""
    if deciding.validate(entry, step) or step.checked.data != old.arguments:
        return False
    record = entry.compiled.record
    if old.approved and record.keys() & {"host_fields", "http", "mcp"}:
        return False
    if seals.shown_for_approval(entry, step).arguments == old.arguments:
        return True
    group = target_record(setup.target).get("group")
    saved = state.tools[0].get(group, ()) if group and state.tools else state.tools
    return entry.compiled.entry(setup.target.name, setup.values) in saved
