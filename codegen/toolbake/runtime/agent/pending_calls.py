"""The calls of the model's latest turn, from the reply until each has its result.

Most are for the Toolbox to run. The conversation answers the others itself: a call of
the output tool, one that a person declined, and one that came when none was allowed.
"""

from __future__ import annotations

from collections.abc import Mapping

from ..core.calls import Call, CallEvent, CallFinished, Result, amended
from ..core.faults import Repair
from ..toolbox import failures
from ..toolbox.callers import Caller, digest, new_token
from ..toolbox.step import Decision, Terms, with_terms
from ..toolbox.tool_run import ToolRun
from . import machine
from .setup import Setup
from .state import Approval, State
from .wires.data import json_safe, to_plain

_FROM_TEXT = Repair((), "text", "the call was read from the text of the reply")


class PendingCalls:
    """Calls are known by their position in the turn. Make a new one when `state` changes."""

    def __init__(self, setup: Setup, state: State, caller: Caller) -> None:
        self._setup, self._state, self._caller = setup, state, caller
        self._calls = [setup.call_of(pending) for pending in state.pending]
        self._set_terms()
        self.running = False
        self._finished: list[Result] = []
        self._outputs: list[int] = []
        self._for_toolbox: list[int] = []
        self._own_results: dict[int, Result] = {}
        for position, (pending, call) in enumerate(
            zip(state.pending, self._calls, strict=True)
        ):
            if setup.is_output(call.name):
                self._outputs.append(position)
            elif machine.calls_are_forbidden(state):
                self._own_results[position] = machine.forbidden_result(call)
            elif pending.declined and pending.approval:
                self._own_results[position] = failures.denied(
                    call, pending.approval.reason
                )
            elif pending.from_text and self._writes(
                call
            ):  # it has become a write since
                self._own_results[position] = failures.skipped(
                    call, "it was written as text", "Make a real tool call."
                )
            else:
                self._for_toolbox.append(position)
        # A declined call goes through the run too, so that calls `after` it are skipped.
        self._in_run = sorted(
            [*self._for_toolbox, *filter(self._is_declined, self._own_results)]
        )

    @property
    def for_toolbox(self) -> list[Call]:
        return [self._calls[position] for position in self._for_toolbox]

    @property
    def has_run(self) -> bool:
        return bool(self._in_run)

    @property
    def approvals(self) -> list[Call]:
        return [Call(a.name, to_plain(a.arguments), a.id) for a in self._undecided()]

    def decide(self, call_id: str | None, approved: bool, reason: str | None) -> None:
        waiting = {approval.id: approval for approval in self._undecided()}
        if call_id not in waiting:
            raise ValueError(
                f"no call {call_id!r} waits for a decision; these do: {list(waiting)}"
            )
        waiting[call_id].approved, waiting[call_id].reason = approved, json_safe(reason)
        if len(waiting) == 1:
            self._state.stop = None

    def review(self) -> None:
        """Validates the output tool's calls, and stops for the approvals that are needed."""
        if self._outputs:
            self._keep_outputs(self._output_run().run())
        if self._state.pause:
            run = self.new_run()
            self._ask(run, run.approvals())

    async def areview(self) -> None:
        if self._outputs:
            self._keep_outputs(await self._output_run().arun())
        if self._state.pause:
            run = self.new_run()
            self._ask(run, await run.aapprovals())

    def new_run(self) -> ToolRun:
        """A run of the Toolbox's calls, with the decisions made so far."""
        calls = [self._calls[position] for position in self._in_run]
        return ToolRun(self._setup.toolbox, calls, ask=not self._state.pause)

    def observe(self, event: CallEvent) -> CallEvent:
        """Notes an event of the run, and gives it as the user is to see it."""
        if not isinstance(event, CallFinished):
            return event
        result = event.result
        self._finished.append(result)
        if not any(pending.from_text for pending in self._state.pending):
            return event
        return CallFinished(amended(result, repairs=(_FROM_TEXT, *result.repairs)))

    def results_of(self, run: ToolRun) -> list[Result]:
        """Those of a run's results that answer `for_toolbox`."""
        by_position = dict(zip(self._in_run, run.results, strict=True))
        return [by_position[position] for position in self._for_toolbox]

    def results_while_running(self) -> list[Result]:
        """For a save during a run: a call that has not finished may yet take effect."""
        known = {id(result.call): result for result in self._finished}
        return self.completed(
            [
                known.get(id(call)) or failures.interrupted(call, True, False)
                for call in self.for_toolbox
            ]
        )

    def completed(self, results: list[Result]) -> list[Result]:
        """A result for every call of the turn, given one for each of `for_toolbox`."""
        waiting = [(call.name, call.id) for call in self.for_toolbox]
        given = [(result.call.name, result.call.id) for result in results]
        if given != waiting:
            raise ValueError(
                f"respond needs one result for each pending call, in order: {waiting}; "
                f"it got {given}"
            )
        if self._outputs:
            self._keep_outputs(self._output_run().run())
        merged = {
            **self._own_results,
            **dict(zip(self._for_toolbox, results, strict=True)),
        }
        return [merged[position] for position in range(len(self._calls))]

    def all_declined(self, reason: str) -> list[Result]:
        results = []
        for pending, call in zip(self._state.pending, self._calls, strict=True):
            if pending.approval:
                results.append(failures.denied(call, pending.approval.reason or reason))
            else:
                results.append(failures.skipped(call, reason))
        return results

    def _undecided(self) -> list[Approval]:
        return [p.approval for p in self._state.pending if p.approval and p.undecided]

    def _is_declined(self, position: int) -> bool:
        entry = self._setup.entry_named(self._calls[position].name)
        guarded = entry is not None and entry.needs_approval
        return guarded and self._state.pending[position].declined

    def _output_run(self) -> ToolRun:
        return ToolRun(self._setup.toolbox, [self._calls[p] for p in self._outputs])

    def _keep_outputs(self, results: list[Result]) -> None:
        self._own_results.update(zip(self._outputs, results, strict=True))
        self._outputs = []

    def _writes(self, call: Call) -> bool:
        entry = self._setup.catalogue.find(call)
        return entry is not None and entry.writes

    def _set_terms(self) -> None:
        """They go with the calls, so they hold too if the user passes `pending` to `run`."""
        for pending, call in zip(self._state.pending, self._calls, strict=True):
            asked, decision = pending.approval, None
            if asked and asked.approved is not None:
                # No call has the empty seal, so an approval without one does not hold.
                decision = Decision(asked.approved, asked.reason, asked.seal or "")
            with_terms(call, Terms(self._caller, decision, pending.claim))

    def _ask(self, run: ToolRun, needed: Mapping[int, Call]) -> None:
        """An approval holds for the call as it was shown. If that has changed, it is asked anew."""
        state = self._state
        if needed or any(pending.approval for pending in state.pending):
            self._name_claims()
        for index, shown in needed.items():
            pending = state.pending[self._in_run[index]]
            old, seal = pending.approval, run.seal(index, pending.claim)
            if old and (pending.declined or self._holds(old, shown, seal)):
                continue
            name = f"approval_{digest(seal, shown.name, old and old.id)[:24]}"
            pending.approval = Approval(name, shown.name, shown.arguments, seal=seal)
            state.stop = "approval"
        self._set_terms()

    def _name_claims(self) -> None:
        """For each call of a turn that pauses, but for plain reads."""
        for pending, call in zip(self._state.pending, self._calls, strict=True):
            entry = self._setup.catalogue.find(call)
            if entry and (entry.writes or entry.needs_approval) and not pending.claim:
                pending.claim = new_token()

    def _holds(self, approval: Approval, shown: Call, seal: str) -> bool:
        """The approval may name the tool by what has since become its alias."""
        entry = self._setup.catalogue.find(Call(approval.name))
        return (
            entry is not None
            and entry.tool.name == shown.name
            and approval.seal == seal
        )
