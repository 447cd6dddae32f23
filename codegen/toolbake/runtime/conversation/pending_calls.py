"""The calls of the model's latest turn, from the reply until each has its result.

Most are for the Toolbox to run. The conversation answers the others itself: a call of
the output tool, one that a person declined, and one that came when none was allowed.
"""

from __future__ import annotations

from collections.abc import Mapping

from ..arguments.faults import Repair
from ..calls import Call, CallEvent, CallFinished, Result, amended
from ..execution import failures
from ..tool_run import ToolRun
from ..wires.data import json_safe, to_plain
from . import machine
from .setup import Setup
from .state import Approval, State

_FROM_TEXT = Repair((), "text", "the call was read from the text of the reply")


class PendingCalls:
    """Calls are known by their position in the turn. Make a new one when `state` changes."""

    def __init__(self, setup: Setup, state: State) -> None:
        self._setup, self._state = setup, state
        self._calls = [setup.call_of(pending) for pending in state.pending]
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
            self._ask(self.new_run().approvals())

    async def areview(self) -> None:
        if self._outputs:
            self._keep_outputs(await self._output_run().arun())
        if self._state.pause:
            self._ask(await self.new_run().aapprovals())

    def new_run(self) -> ToolRun:
        """A run of the Toolbox's calls, with the decisions made so far."""
        calls = [self._calls[position] for position in self._in_run]
        run = ToolRun(self._setup.toolbox, calls, ask=not self._state.pause)
        for index, position in enumerate(self._in_run):
            approval = self._state.pending[position].approval
            if approval and approval.approved is not None:
                run.decide(index, approval.approved, approval.reason)
        return run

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

    def _is_of(self, approval: Approval, shown: Call) -> bool:
        """The approval may name the tool by what has since become its alias."""
        entry = self._setup.catalogue.find(Call(approval.name))
        same_tool = entry is not None and entry.tool.name == shown.name
        return same_tool and approval.arguments == shown.arguments

    def _ask(self, needed: Mapping[int, Call]) -> None:
        """An approval holds for what was shown: if that has changed, it is asked again."""
        state, ids = self._state, machine.unused_ids(self._setup, self._state)
        for index, shown in needed.items():
            pending = state.pending[self._in_run[index]]
            old = pending.approval
            if pending.declined or (old and self._is_of(old, shown)):
                continue
            used = {
                p.approval.id for p in state.pending if p.approval and p is not pending
            }
            wanted = old.id if old else pending.id
            if not wanted or wanted in used:
                wanted = next(new for new in ids if new not in used)
            pending.approval = Approval(wanted, shown.name, shown.arguments)
            state.stop = "approval"
