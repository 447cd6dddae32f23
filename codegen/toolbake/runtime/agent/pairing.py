"""Pairs the calls of a history with their results, and mends a history where they differ.

Every provider refuses a call without its result, or a result without its call, on each
later request too. Such histories come from a crash between two writes to a database, or
from keeping only the last N messages.
"""

from __future__ import annotations

import json
import logging
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from ..core.calls import Call, Result
from .notes import EARLIER_MESSAGES, NO_RESULT
from .wires.data import Object
from .wires.history import Message, PastCall, PastResult
from .wires.model_wire import ModelWire

_log = logging.getLogger("toolbake")


@dataclass(slots=True)
class Pair:
    """`order` is the result's place among all the history's results."""

    call: PastCall
    result: PastResult | None = None
    order: int = 0


def pair_calls(wire: ModelWire, messages: Sequence[Message]) -> dict[int, list[Pair]]:
    """The calls of each model turn, by the index of the message that results must follow."""
    ends = _turn_ends(wire, messages)
    turns: defaultdict[int, list[Pair]] = defaultdict(list)
    turn_of_id: dict[str, list[Pair]] = {}
    latest: list[Pair] = []
    order = 0
    for index, message in enumerate(messages):
        for result in message.results:
            waiting = (p for p in turn_of_id.get(result.id, latest) if not p.result)
            if pair := next((p for p in waiting if _answers(result, p.call)), None):
                order += 1
                pair.result, pair.order = result, order
        for call in message.calls:
            latest = turns[ends[index]]
            latest.append(Pair(call))
            if call.id:
                turn_of_id[call.id] = latest
    return dict(turns)


def _answers(result: PastResult, call: PastCall) -> bool:
    if result.id and call.id:
        return result.id == call.id
    return result.name in ("", call.name)


def _turn_ends(wire: ModelWire, messages: Sequence[Message]) -> list[int]:
    """For each message, the last one of its turn: except on Chat, a turn may be several."""
    ends = list(range(len(messages)))
    if wire.shape == "chat":
        return ends
    for is_models, group in groupby(ends[:], lambda i: messages[i].role == "assistant"):
        run = list(group)
        with_calls = [index for index in run if messages[index].calls]
        if is_models and with_calls:
            answered = any(m.results for m in messages[run[-1] + 1 : run[-1] + 2])
            for index in with_calls:
                ends[index] = run[-1] if answered else with_calls[-1]
    return ends


def with_paired_calls(
    wire: ModelWire, messages: list[Object], model: str
) -> list[Object]:
    """The history with one result straight after each call, and no other result.

    A missing result says that the outcome is unknown: the call is never run for it.
    """
    read = [wire.history.read(message) for message in messages]
    turns, key = pair_calls(wire, read), wire.history.results_key
    mended: list[Object] = []
    due: list[Object] = []
    for index, (native, message) in enumerate(zip(messages, read, strict=True)):
        if key and message.results:
            results = {id(result.native) for result in message.results}
            others = [block for block in native[key] if id(block) not in results]
            if due:  # they join this message, ahead of its text
                others = mended.pop()[key] + others
            mended += [{**native, key: others}] if others else []
        elif not message.results:
            mended.append(native)
        due = _result_messages(wire, turns[index], model) if index in turns else []
        mended += due
    if mended == messages:
        return messages
    pairs = [pair for turn in turns.values() for pair in turn]
    answered = sum(pair.result is not None for pair in pairs)
    _log.warning(
        "the history's calls and results were not paired, and were mended: "
        "%d missing results added, %d results without a call dropped",
        len(pairs) - answered,
        sum(len(message.results) for message in read) - answered,
    )
    return in_valid_order(wire, mended)


def _result_messages(wire: ModelWire, pairs: list[Pair], model: str) -> list[Object]:
    key = wire.history.results_key
    if all(pair.result for pair in pairs):
        pairs = sorted(pairs, key=lambda pair: pair.order)
    natives: list[Object] = []
    for pair in pairs:
        if pair.result:
            natives.append(pair.result.native)
            continue
        call = Call(pair.call.name, id=pair.call.id or None)
        content = json.dumps({"error": "failed", "message": NO_RESULT})
        (message,) = wire.results([Result(call, "failed", content)], model)
        natives += message[key] if key else [message]
    return [{"role": "user", key: natives}] if key else natives


def in_valid_order(wire: ModelWire, messages: list[Object]) -> list[Object]:
    """With a user message first, and the fillers that the API needs between two."""
    ordered: list[Object] = []
    opened = False
    for message in messages:
        role = wire.history.read(message).role
        if role == "assistant" and not opened:
            ordered += wire.user(EARLIER_MESSAGES, ordered)
        opened = opened or role != "system"
        ordered += wire.history.between(ordered[-1], message) if ordered else []
        ordered.append(message)
    return ordered
