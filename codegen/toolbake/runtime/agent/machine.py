"""The one owner of a conversation's state. Each change is a method here; no model is called.

A conversation is always in one of three states: a request is due, results are due
(`pending`), or it has stopped. Most pending calls are for the Toolbox to run. The machine
answers the others itself: a call of the output tool, one that a person declined, and one
that came when none was allowed. A reply that passes a budget has none of its calls run,
since half of what the model meant to do can be worse than nothing.
"""

from __future__ import annotations

import hashlib
import json
import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from ..core.calls import Call, CallEvent, CallFinished, Result, Target, amended
from ..core.faults import InvalidArguments, Repair
from ..core.json_data import copy_json
from ..core.tool import compiled
from ..toolbox import failures
from ..toolbox.callers import Caller, digest, new_token
from ..toolbox.catalogue import Entry
from ..toolbox.invocation import Decision, late_writes
from ..toolbox.run import Run
from ..toolbox.scheduler import run_blocking
from ..toolbox.supervised import SupervisedRun
from ..toolbox.tasks import Driver
from . import history
from .offer import Offer
from .starting import user_messages
from .state import Approval, Pending, State, Stop, dump_state
from .switching import switched
from .text_calls import calls_in_text
from .wires.data import Object, json_safe, to_plain
from .wires.fragments import canonical
from .wires.history import PastCall
from .wires.model_wire import ANSWER_NOW, Choice, Prompt, without_mark
from .wires.wire import Turn, new_call, text_call

_FROM_TEXT = Repair((), "text", "the call was read from the text of the reply")
_REPEATS_TOLD = 3

_log = logging.getLogger("toolbake")


class Machine:
    """Others read `state` and `offer`, and do not change them."""

    def __init__(self, offer: Offer, state: State) -> None:
        self.offer, self.state = offer, state
        self._caller = Caller(state.caller)
        self._run: SupervisedRun | None = None
        """The pending calls, while they run."""
        self._forget_turn()

    def _forget_turn(self) -> None:
        self._reviewed = False
        self._answers: dict[int, Result] | None = None
        """The results of the output tool's pending calls, by position, once they are checked."""
        self._output: Any = None

    # A request is due.

    def expect_reply(self, step: str) -> None:
        self._expect_no_calls(step)
        if self.state.stop is not None:
            raise RuntimeError(f"cannot {step}: it is done; send a message to go on")

    def request(self, options: Object) -> Object:
        self.expect_reply("request")
        offer, state, wire = self.offer, self.state, self.offer.wire
        offer.settings.require_values()
        model = options.pop("model", None) or options.get(wire.model_key)
        if model := model or offer.target.model:
            options[wire.model_key], state.model = model, str(model)
        choice = state.choice
        if state.turns + 1 >= state.max_turns:
            choice = Choice("none")
            if offer.output_name:
                forced = wire.can_force(options)
                choice = Choice("required", offer.output_name) if forced else Choice()
        messages = history.with_system_in_place(wire, state.messages)
        system, tools = copy_json([state.system, state.tools])
        request = wire.request(messages, system, tools, choice, options)
        return wire.with_server_state(request, state.server_state)

    def may_repair_text(self) -> bool:
        """Whether a reply's text might be taken as a call."""
        entries = self.offer.catalogue.entries.values()
        return self._reads_text and any(entry.policy.repair for entry in entries)

    def receive(self, turn: Turn) -> bool:
        """Adds the model's reply. True if its text was taken as its calls.

        Only reads are taken so: the text may be an example, or a quotation of someone else's.
        """
        self.expect_reply("receive")
        self._forget_turn()
        state, written = self.state, self._written_calls(turn)
        if written and not any(entry.writes for entry, _, _ in written):
            self._add_turn(self._with_calls(turn, written), from_text=True)
            return True
        reminder = self.offer.wire.user(history.REAL_CALL, [])
        was_asked = state.messages[-1:] == reminder
        self._add_turn(turn._replace(ending="whole") if written else turn)
        has_time = state.turns + 1 < state.max_turns
        must_ask = written and not was_asked and state.stop == "answer" and has_time
        if must_ask and state.overrun:
            self._stop_at_limit()
        elif must_ask:
            _log.info(
                "the model wrote a write as its text, and is asked for a real call"
            )
            state.messages, state.stop = state.messages + reminder, None
        return False

    @property
    def _reads_text(self) -> bool:
        return self.offer.wire.shape == "chat" and self.state.choice.mode != "none"

    def _written_calls(self, turn: Turn) -> list[tuple[Entry, str, str]]:
        """The calls of a text that is nothing but calls of tools with `repair`."""
        whole = turn.ending in ("whole", "call_missing") and not turn.foreign_calls
        if turn.calls or not (whole and self._reads_text):
            return []
        written = calls_in_text(turn.text)
        entries = [e for call in written if (e := self.offer.entry_named(*call))]
        if len(entries) < len(written):
            return []
        if not all(entry.policy.repair for entry in entries):
            _log.warning(
                "the model wrote a call of %s as its text, so nothing ran; set `repair: true`, "
                "or turn on the server's tool-call parser",
                ", ".join(entry.tool.name for entry in entries),
            )
            return []
        return [(entry, *call) for entry, call in zip(entries, written, strict=True)]

    def _with_calls(self, turn: Turn, written: list[tuple[Entry, str, str]]) -> Turn:
        names = ", ".join(entry.tool.name for entry, _, _ in written)
        _log.info("repaired: the model wrote a call of %s as its text", names)
        past = [PastCall("", name, {}) for _, name, _ in written]
        (message,) = self.offer.wire.history.model_turn("", past)
        holders, calls = message["tool_calls"], []
        for holder, (_, _, arguments) in zip(holders, written, strict=True):
            holder["function"]["arguments"] = arguments
            calls.append(text_call(holder["function"], holder, "id"))
        message |= {**turn.messages[0], "content": None, "tool_calls": holders}
        return turn._replace(messages=[message], calls=calls, text="", ending="whole")

    def _add_turn(self, turn: Turn, from_text: bool = False) -> None:
        """Then its calls are pending, or the conversation has stopped."""
        offer, state = self.offer, self.state
        state.turns += 1
        state.usage += turn.usage
        state.tokens += turn.usage.total_tokens
        if state.max_tokens is not None and not turn.usage.total_tokens:
            _log.warning("a reply reports no usage, so max_tokens cannot count it")
        state.text, state.stop_reason = turn.text, turn.reason
        merged = {**state.server_state, **turn.server_state}
        state.server_state = {k: json_safe(text) for k, text in merged.items() if text}
        if state.choice.mode == "required":
            state.choice = Choice()
        if turn.ending == "call_missing" or turn.foreign_calls:
            unrun = ", ".join(turn.foreign_calls)
            self._stop("failed", unrun and f"; a call of type {unrun} cannot be run")
            return
        if turn.ending != "whole" and turn.ending != "paused":
            # A call in the history would need a result, so only plain text stays.
            if turn.ending == "cut_off" and turn.text and not turn.calls:
                state.messages += json_safe(turn.messages)
            self._stop(turn.ending)
            return
        offered = offer.catalogue.offered_on(offer.target)
        calls = offer.wire.fix_calls(turn, self._unused_ids(), offered)
        state.messages += json_safe(turn.messages)
        state.pending = [
            Pending(c.name, c.arguments, c.id, c.caller, None, from_text) for c in calls
        ]
        if calls:
            state.calls += len(calls) - len(self._outputs())
            return
        if turn.ending == "whole" and not offer.output:
            state.stop = "answer"
        elif not self._stop_at_limit() and turn.ending == "whole":
            reminder = history.REMINDER.format(offer.output_name)
            state.messages += offer.wire.user(reminder, state.messages)

    def _unused_ids(self) -> Iterator[str]:
        taken = history.ids_in(self.offer.wire, self.state.messages)
        yield from history.new_ids(self.state.trimmed + len(self.state.messages), taken)

    # Results are due. A pending call is known by its position in the turn.

    def for_toolbox(self) -> list[Call]:
        return [self._call(at) for at in self._for_toolbox()]

    def approvals(self) -> list[Call]:
        return [Call(a.name, to_plain(a.arguments), a.id) for a in self._undecided()]

    async def review(self, driver: Driver) -> None:
        """Checks the output tool's calls, and stops for the approvals that are needed."""
        if self._reviewed or not self.state.pending:
            return
        await self._check_answers(driver)
        positions = self._in_run()
        if self.state.pause:
            run = self._new_run(positions)
            self._ask(run, positions, await run.approvals(driver))
        self._reviewed = True
        if not positions:
            self.respond([])

    def decide(self, call_id: str | None, approved: bool, reason: str | None) -> None:
        waiting = {approval.id: approval for approval in self._undecided()}
        if call_id not in waiting:
            raise ValueError(
                f"no call {call_id!r} waits for a decision; these do: {list(waiting)}"
            )
        waiting[call_id].approved, waiting[call_id].reason = approved, json_safe(reason)
        self._reviewed = False
        if len(waiting) == 1:
            self.state.stop = None

    @contextmanager
    def running(self) -> Iterator[SupervisedRun]:
        """However a run ends, no call stays pending: a later `run` would repeat a write."""
        self._expect_idle("run")
        self.offer.settings.require_values()
        run = self._run = self._new_run(self._in_run())
        try:
            yield run
        finally:
            self._run = None
            self.respond(self._of_toolbox(run.results))

    def cancel(self) -> None:
        """For a run that is left before its calls begin: the model reads that they did not run."""
        if self.state.stop is None and self._run is None:
            self.respond(list(map(failures.never_started, self.for_toolbox())))

    def as_shown(self, event: CallEvent) -> CallEvent:
        """An event of the run, as the user is to see it."""
        if isinstance(event, CallFinished) and self.state.pending[0].from_text:
            repairs = (_FROM_TEXT, *event.result.repairs)
            return CallFinished(amended(event.result, repairs=repairs))
        return event

    def respond(self, results: list[Result]) -> None:
        """Takes one result for each of `for_toolbox`, and answers every pending call."""
        self._expect_idle("respond")
        positions, pending = self._for_toolbox(), self.state.pending
        waiting = [(pending[at].name, pending[at].id) for at in positions]
        given = [(result.call.name, result.call.id) for result in results]
        if given != waiting:
            raise ValueError(
                f"respond needs one result for each pending call, in order: {waiting}; "
                f"it got {given}"
            )
        if not pending:
            return
        if self.offer.output:
            run_blocking(self._check_answers)
        own = self._refusals() | (self._answers or {})
        known = own | dict(zip(positions, results, strict=True))
        self._add_results([known[at] for at in range(len(pending))])

    def _call(self, position: int) -> Call:
        """It carries its caller, decision and claim, into whichever run it is passed to."""
        pending = self.state.pending[position]
        arguments, caller = to_plain(pending.arguments), to_plain(pending.caller)
        call = new_call(pending.name, arguments, pending.id, self.offer.target, caller)
        asked, decision = pending.approval, None
        if asked and asked.approved is not None:
            # No call has the empty seal, so an approval without one does not hold.
            decision = Decision(asked.approved, asked.reason, asked.seal or "")
        object.__setattr__(call, "_terms", (self._caller, decision, pending.claim))
        return call

    def _entry(self, pending: Pending) -> Entry | None:
        return self.offer.entry_named(pending.name, pending.arguments)

    def _outputs(self) -> list[int]:
        entries = map(self._entry, self.state.pending if self.offer.output else ())
        return [at for at, entry in enumerate(entries) if entry and entry.is_answer]

    def _for_toolbox(self) -> list[int]:
        own = {*self._outputs(), *self._refusals()}
        return [at for at in range(len(self.state.pending)) if at not in own]

    def _in_run(self) -> list[int]:
        """A declined call goes through the run too, so that calls `after` it are skipped."""
        declined = [
            at
            for at, pending in enumerate(self.state.pending)
            if pending.declined
            and (entry := self._entry(pending))
            and entry.needs_approval
        ]
        return sorted([*self._for_toolbox(), *declined])

    def _of_toolbox(self, results: list[Result]) -> list[Result]:
        """Those of a run's results that answer `for_toolbox`."""
        by_position = dict(zip(self._in_run(), results, strict=True))
        return [by_position[at] for at in self._for_toolbox()]

    def _refusals(self) -> dict[int, Result]:
        """The machine's own results for the calls that must not run, by position."""
        refusals, outputs = {}, set(self._outputs())
        for at, pending in enumerate(self.state.pending):
            if at in outputs:
                continue
            as_text = self._entry(pending) if pending.from_text else None
            if overrun := self.state.overrun:
                reason = f"this reply passed {overrun} for one message of the user's"
                advice = (
                    "No call of this reply ran. Call again only what is still needed."
                )
                refusals[at] = failures.skipped(self._call(at), reason, advice)
            elif self._calls_are_forbidden:
                message = without_mark(ANSWER_NOW)
                content = json.dumps({"error": "skipped", "message": message})
                refusals[at] = Result(self._call(at), "skipped", content)
            elif pending.approval and pending.declined:
                refusals[at] = failures.denied(self._call(at), pending.approval.reason)
            elif as_text and as_text.writes:  # it was a read then
                reason, advice = "it was written as text", "Make a real tool call."
                refusals[at] = failures.skipped(self._call(at), reason, advice)
        return refusals

    @property
    def _calls_are_forbidden(self) -> bool:
        """Whether the pending calls came unasked: not every provider can be kept from calling."""
        state = self.state
        return state.choice.mode == "none" or state.turns >= state.max_turns

    def _new_run(self, positions: list[int]) -> SupervisedRun:
        calls = map(self._call, positions)
        return SupervisedRun(self.offer.settings, calls, ask=not self.state.pause)

    async def _check_answers(self, driver: Driver) -> None:
        if self._answers is None and (positions := self._outputs()):
            run = Run(self.offer.settings, map(self._call, positions))
            self._answers = dict(zip(positions, await run.answer(driver), strict=True))

    def _undecided(self) -> list[Approval]:
        return [p.approval for p in self.state.pending if p.approval and p.undecided]

    def _ask(
        self, run: SupervisedRun, positions: list[int], needed: Mapping[int, Call]
    ) -> None:
        """An approval holds for the call as it was shown. If that has changed, it is asked anew."""
        state = self.state
        if not (needed or any(pending.approval for pending in state.pending)):
            return
        for pending in state.pending:  # in a turn that pauses, all but plain reads
            entry = self._entry(pending)
            if entry and (entry.writes or entry.needs_approval):
                pending.claim = pending.claim or new_token()
        for index, shown in needed.items():
            pending = state.pending[positions[index]]
            old, seal = pending.approval, run.seal(index, pending.claim)
            # The approval may name the tool by what has since become its alias.
            asked = old and self.offer.catalogue.find(Call(old.name))
            holds = old and asked and (asked.tool.name, old.seal) == (shown.name, seal)
            if not (holds or pending.declined):
                name = f"approval_{digest(seal, shown.name, old and old.id)[:24]}"
                pending.approval = Approval(
                    name, shown.name, shown.arguments, seal=seal
                )
                state.stop = "approval"

    def _add_results(self, results: list[Result]) -> None:
        """One for each pending call. Then a request is due, or the conversation has stopped."""
        offer, state, wire = self.offer, self.state, self.offer.wire
        results, answer = self._settle_answer(results)
        results, repeats = _note_repeats(results, state.repeats)
        goes_on = not (answer or state.overrun)
        last_is_next = goes_on and state.turns == state.max_turns - 1
        if last_is_next and offer.output_name:
            note = history.LAST_TURN.format(offer.output_name)
            results[-1] = amended(
                results[-1], content=f"{results[-1].content}\n\n{note}"
            )
        messages = wire.results(results, state.model)
        if last_is_next and not offer.output:
            messages = wire.before_last_turn(messages)
        state.messages += messages
        if history.holds_handle([result.content for result in results]):
            self._offer_reader()
        state.pending, state.repeats, state.stop = [], repeats, None
        self._forget_turn()
        if answer and offer.output:
            state.output, state.stop = offer.output.dump(answer.value), "answer"
            self._output = answer.value
        else:
            self._stop_at_limit()

    def _settle_answer(
        self, results: list[Result]
    ) -> tuple[list[Result], Result | None]:
        """An answer that was written beside a call which then failed is sent back."""
        outputs = set(self._outputs())
        valid = [at for at in sorted(outputs) if results[at].status == "ok"]
        failed = any(
            r.status != "ok" for at, r in enumerate(results) if at not in outputs
        )
        if not valid or not failed or self._calls_are_forbidden:
            return results, results[valid[0]] if valid else None
        reason = "another call of this turn did not succeed"
        for at in valid:
            results[at] = failures.skipped(results[at].call, reason, "Answer again.")
        return results, None

    def _offer_reader(self) -> None:
        offer, state = self.offer, self.state
        if (tools := offer.with_reader(state.tools)) is not state.tools:
            state.tools = tools
            state.messages = offer.wire.history.unbound(state.messages, state.model)

    # At any time.

    def output(self) -> Any:
        """The host's lists are not enforced again: they may have changed since the answer."""
        data = self.state.output
        if self._output is None and self.offer.output and data is not None:
            tool = compiled(self.offer.output)
            if tool.slots is not None:
                data = tool.slots.filled(data, tool.host_values(self.offer.values))
            try:
                self._output = tool.parameters.check(copy_json(data))
            except InvalidArguments as error:
                error.add_note(
                    f"The saved answer no longer fits the spec of {tool.name}. It is "
                    "under `output` in the save; `send` a message to go on without it."
                )
                raise
        return self._output

    def send(self, prompt: Prompt) -> None:
        self._expect_idle("send")
        state, wire = self.state, self.offer.wire
        decisions = [p.approval.approved for p in state.pending if p.approval]
        if state.stop != "approval" and (any(decisions) or not decisions):
            self._expect_no_calls("send")
        reason, declined = "the user sent a new message instead", []
        for at, pending in enumerate(state.pending):
            call = self._call(at)
            if pending.approval:
                declined.append(
                    failures.denied(call, pending.approval.reason or reason)
                )
            else:
                declined.append(failures.skipped(call, reason))
        messages = state.messages + wire.results(declined, state.model)
        state.messages = messages + user_messages(wire, prompt, messages)
        state.turns = state.calls = state.tokens = 0
        state.text, state.stop, state.stop_reason = "", None, ""
        state.pending, state.repeats, state.output = [], {}, None
        self._forget_turn()

    def switch(self, target: Target, model: str) -> None:
        self._expect_idle("switch")
        old, new = self.offer, Offer(target, self.offer.toolbox, self.offer.output)
        if target != old.target:
            self.offer, self.state = new, switched(old, new, self.state, model)
            self._forget_turn()

    def trim(self, turns: int) -> None:
        """Keeps the user's last `turns` messages, all that follows them, and system messages."""
        state, wire, messages = self.state, self.offer.wire, self.state.messages
        starts = [
            i for i, m in enumerate(messages) if history.starts_user_turn(wire, m)
        ]
        if len(starts) > turns:
            cut = starts[-turns]
            system = history.lasting_instructions(wire, messages[:cut])
            kept = history.with_system_in_place(wire, system + messages[cut:])
            state.trimmed += cut - len(system)
            state.messages = wire.history.unbound(kept, state.model)

    def save(self) -> str:
        state = self.state
        if self._run is not None:  # a load must not run these calls a second time
            state = replace(state, messages=list(state.messages))
            after = Machine(self.offer, state)
            after._answers = self._answers
            so_far = [
                each.result or failures.interrupted(each.written, True, False)
                for each in self._run.invocations
            ]
            after.respond(self._of_toolbox(so_far))
        # A save can be a template for many users, so it seldom says whose it is.
        writers = {write.caller_id for write in late_writes.copy().values()}
        is_busy = self._run is not None or self._caller.id in writers
        return dump_state(replace(state, caller=self._caller.id if is_busy else None))

    def _stop_at_limit(self) -> bool:
        """Stops if no further request is allowed, and says whether it has."""
        state = self.state
        if state.overrun:
            self._stop("budget", f"; the run passed {state.overrun}")
        elif state.turns >= state.max_turns:
            self._stop("max_turns")
        return state.stop is not None

    def _stop(self, stop: Stop, detail: str = "") -> None:
        self.state.stop = stop
        _log.warning("no whole answer: %s (%s)%s", stop, self.state.stop_reason, detail)

    def _expect_no_calls(self, step: str) -> None:
        if self.state.stop == "approval":
            raise RuntimeError(f"cannot {step}: decide each of `approvals` first")
        if self.state.pending:
            raise RuntimeError(f"cannot {step}: respond to the pending calls first")

    def _expect_idle(self, step: str) -> None:
        if self._run is not None:
            raise RuntimeError(
                f"cannot {step}: calls are running; finish or close their stream of events"
            )


def _note_repeats(
    results: list[Result], earlier: Mapping[str, int]
) -> tuple[list[Result], dict[str, int]]:
    """Tells a model that is stuck in a loop: the same call, with the same result each time.

    Gives the results, with a note on each that repeats, and the counts for the next turn.
    """
    noted, counts = [], dict[str, int]()
    for result in results:
        call, content = result.call, history.HANDLE.sub("", result.content)
        text = ascii((call.name, canonical(call.arguments), result.status, content))
        data = b"".join([text.encode(), *(image.data for image in result.images)])
        key = hashlib.sha256(data).hexdigest()[:16]
        times = counts[key] = counts.get(key, earlier.get(key, 0)) + 1
        if times >= _REPEATS_TOLD:
            note = history.REPEATED.format(times)
            result = amended(result, content=f"{result.content}\n\n{note}")
        noted.append(result)
    return noted, counts
