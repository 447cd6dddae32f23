"""The steps of a conversation, as changes to its State. No model is called here.

A conversation is always in one of three states: a request is due, results are due
(`pending`), or it has stopped. conversation.py drives it.
"""

from __future__ import annotations

import json
import logging
from collections.abc import Iterator, Sequence

from ..core.calls import Call, Result, amended
from ..core.json_data import copy_json
from ..toolbox import failures
from ..toolbox.catalogue import Entry
from . import notes
from .call_ids import ids_in, new_ids
from .handles import holds_handle, offer_reader
from .repeats import note_repeats
from .setup import Setup
from .state import Pending, State, Stop
from .text_calls import calls_in_text
from .wires.data import Object, json_safe
from .wires.history import PastCall
from .wires.turn import Choice, Turn
from .wires.wire import ANSWER_NOW, text_call

_log = logging.getLogger("toolbake")


def build_request(setup: Setup, state: State, options: Object) -> Object:
    setup.require_values()
    wire, key = setup.wire, setup.wire.model_key
    model = options.pop("model", None) or options.get(key) or setup.target.model
    if model:
        options[key] = model
        state.model = str(model)
    choice = state.choice
    if state.turns + 1 >= state.max_turns:
        choice = Choice("none")
        if setup.output_name:
            forced = wire.can_force(options)
            choice = Choice("required", setup.output_name) if forced else Choice()
    messages, system, tools = copy_json([state.messages, state.system, state.tools])
    request = wire.request(messages, system, tools, choice, options)
    return wire.with_server_state(request, state.server_state)


def may_repair_text(setup: Setup, state: State) -> bool:
    """Whether a reply's text might be taken as a call."""
    if setup.wire.shape != "chat" or state.choice.mode == "none":
        return False
    return any(entry.policy.repair for entry in setup.catalogue.entries.values())


def written_calls(
    setup: Setup, state: State, turn: Turn
) -> list[tuple[Entry, str, str]]:
    """On Chat wires, the calls of a text that is nothing but calls of tools with `repair`."""
    if setup.wire.shape != "chat" or state.choice.mode == "none" or turn.calls:
        return []
    whole = turn.ending in ("whole", "call_missing") and not turn.foreign_calls
    written = calls_in_text(turn.text) if whole else []
    entries = [entry for name, _ in written if (entry := setup.entry_named(name))]
    if not written or len(entries) < len(written):
        return []
    names = ", ".join(entry.tool.name for entry in entries)
    if not all(entry.policy.repair for entry in entries):
        _log.warning(
            "the model wrote a call of %s as its text, so nothing ran; set `repair: true`, "
            "or turn on the server's tool-call parser",
            names,
        )
        return []
    return [(entry, *call) for entry, call in zip(entries, written, strict=True)]


def record_reply(setup: Setup, state: State, turn: Turn) -> bool:
    """Adds the model's reply. True if its text was taken as its calls.

    Only reads are taken so: the text may be an example, or a quotation of someone else's.
    """
    written = written_calls(setup, state, turn)
    if written and not any(entry.writes for entry, _, _ in written):
        record_turn(setup, state, _with_calls(setup, turn, written), True)
        return True
    reminder = setup.wire.user(notes.REAL_CALL, [])
    was_asked = state.messages[-1:] == reminder
    record_turn(setup, state, turn._replace(ending="whole") if written else turn, False)
    if (
        written
        and not was_asked
        and state.stop == "answer"
        and state.turns + 1 < state.max_turns
    ):
        _log.info("the model wrote a write as its text, and is asked for a real call")
        state.messages, state.stop = state.messages + reminder, None
    return False


def _with_calls(
    setup: Setup, turn: Turn, written: list[tuple[Entry, str, str]]
) -> Turn:
    names = ", ".join(entry.tool.name for entry, _, _ in written)
    _log.info("repaired: the model wrote a call of %s as its text", names)
    (message,) = setup.wire.history.model_turn(
        "", [PastCall("", n, {}) for _, n, _ in written]
    )
    calls = []
    for holder, (_, _, arguments) in zip(message["tool_calls"], written, strict=True):
        holder["function"]["arguments"] = arguments
        calls.append(text_call(holder["function"], holder, "id"))
    message = {
        **message,
        **turn.messages[0],
        "content": None,
        "tool_calls": message["tool_calls"],
    }
    return turn._replace(messages=[message], calls=calls, text="", ending="whole")


def record_turn(setup: Setup, state: State, turn: Turn, from_text: bool) -> None:
    """Adds the model's reply. Then its calls are pending, or the conversation has stopped."""
    state.turns += 1
    state.usage += turn.usage
    state.text, state.stop_reason = turn.text, turn.reason
    merged = {**state.server_state, **turn.server_state}
    state.server_state = {key: json_safe(text) for key, text in merged.items() if text}
    if state.choice.mode == "required":
        state.choice = Choice()
    if turn.ending == "call_missing" or turn.foreign_calls:
        unrun = ", ".join(turn.foreign_calls)
        _stop(
            state, "failed", f"; a call of type {unrun} cannot be run" if unrun else ""
        )
        return
    if turn.ending != "whole" and turn.ending != "paused":
        # A call in the history would need a result, so only plain text stays.
        if turn.ending == "cut_off" and turn.text and not turn.calls:
            state.messages += json_safe(turn.messages)
        _stop(state, turn.ending)
        return
    offered = setup.catalogue.offered_on(setup.target)
    calls = setup.wire.fix_calls(turn, unused_ids(setup, state), offered)
    state.messages += json_safe(turn.messages)
    state.pending = [
        Pending(c.name, c.arguments, c.id, c.caller, None, from_text) for c in calls
    ]
    if calls:
        return
    if turn.ending == "whole" and not setup.output:
        state.stop = "answer"
    elif state.turns >= state.max_turns:
        _stop(state, "max_turns")
    elif turn.ending == "whole":
        reminder = notes.REMINDER.format(setup.output_name)
        state.messages += setup.wire.user(reminder, state.messages)


def unused_ids(setup: Setup, state: State) -> Iterator[str]:
    taken = ids_in(setup.wire, state.messages)
    yield from new_ids(state.trimmed + len(state.messages), taken)


def calls_are_forbidden(state: State) -> bool:
    """Whether the pending calls came unasked: not every provider can be kept from calling."""
    return state.choice.mode == "none" or state.turns >= state.max_turns


def forbidden_result(call: Call) -> Result:
    return Result(
        call, "skipped", json.dumps({"error": "skipped", "message": ANSWER_NOW})
    )


def record_results(
    setup: Setup, state: State, results: Sequence[Result]
) -> Result | None:
    """Answers every pending call. Gives the result that is the final answer, if one is."""
    results, answer = _settle_answer(setup, state, list(results))
    results, repeats = note_repeats(results, state.repeats)
    last_is_next = not answer and state.turns == state.max_turns - 1
    if last_is_next and setup.output_name:
        note = notes.LAST_TURN.format(setup.output_name)
        results[-1] = amended(results[-1], content=f"{results[-1].content}\n\n{note}")
    messages = setup.wire.results(results, state.model)
    if last_is_next and not setup.output:
        messages = setup.wire.before_last_turn(messages)
    state.messages += messages
    if holds_handle([result.content for result in results]):
        offer_reader(setup, state)
    state.pending, state.repeats, state.stop = [], repeats, None
    if answer and setup.output:
        state.output, state.stop = setup.output.dump(answer.value), "answer"
    elif state.turns >= state.max_turns:
        _stop(state, "max_turns")
    return answer


def _settle_answer(
    setup: Setup, state: State, results: list[Result]
) -> tuple[list[Result], Result | None]:
    """An answer that was written beside a call which then failed is sent back."""
    valid = [r for r in results if r.status == "ok" and setup.is_output(r.call.name)]
    failed = any(r.status != "ok" and not setup.is_output(r.call.name) for r in results)
    if not valid or not failed or calls_are_forbidden(state):
        return results, valid[0] if valid else None
    reason, advice = "another call of this turn did not succeed", "Answer again."
    return [
        failures.skipped(r.call, reason, advice) if any(r is v for v in valid) else r
        for r in results
    ], None


def _stop(state: State, stop: Stop, detail: str = "") -> None:
    state.stop = stop
    _log.warning("no whole answer: %s (%s)%s", stop, state.stop_reason, detail)
