"""A history in any provider's shape: its calls and their results, and our own notes in it.

Every provider refuses a call without its result, or a result without its call, on each
later request too. Such histories come from a crash between two writes to a database, or
from keeping only the last N messages, so one that comes from outside is mended.
"""

from __future__ import annotations

import hashlib
import json
import logging
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count, groupby
from typing import NamedTuple

from ..core.calls import Call, Result
from ..core.json_data import copy_json
from .wires.data import Object, peek, peek_objects
from .wires.history import Message, Part, PastCall, PastResult
from .wires.model_wire import ANSWER_NOW, IMAGE_CAPTION, MARK, ModelWire, with_texts

NO_RESULT = "No result was recorded for this call: it may or may not have run."
EARLIER_MESSAGES = "[Earlier messages are left out.]" + MARK
REMINDER = (
    "Give your final answer by calling {}. An answer in text is not accepted." + MARK
)
LAST_TURN = "No other tool can be called any more. Call {} now, with what you have."
REAL_CALL = (
    "Your reply was text that looks like a tool call, so nothing ran. If you meant to call "
    "the tool, make a real tool call. If not, give your answer again." + MARK
)
REPEATED = (
    "You have made this same call {} times in a row, and got the same result each time. "
    "Do not repeat it: use the result, try something else, or tell the user."
)

HANDLE = re.compile(r"(?<=with handle )res_[a-z]{24}")
# Our notes, by where they stand in a history.
_IN_RESULTS = re.compile(re.escape(ANSWER_NOW))
_ELSEWHERE = re.compile(
    "|".join(map(re.escape, [REMINDER, REAL_CALL, EARLIER_MESSAGES])).replace(
        r"\{\}", r"\S+"
    )
)
_AFTER_RESULTS = re.compile(
    "|".join(notes.pattern for notes in (_IN_RESULTS, IMAGE_CAPTION, _ELSEWHERE))
)
# How the text of every failed result begins, for the APIs that have no error flag.
_FAILURE = re.compile(
    r'\{"error": ?"(invalid|not_found|denied|timeout|failed|skipped)"'
)

_log = logging.getLogger("toolbake")


def holds_handle(messages: object) -> bool:
    """Whether a result was cut, so that the model has a use for `read_result`."""
    return bool(HANDLE.search(repr(messages)))


def new_ids(position: int, taken: set[str]) -> Iterator[str]:
    """Nine letters and digits each, since some Mistral models take no other form.

    They depend on the turn's position alone, so a replayed run gets the same ones.
    """
    for number in count():
        new = hashlib.sha256(f"{position}.{number}".encode()).hexdigest()[:9]
        if new not in taken:
            yield new


def ids_in(wire: ModelWire, messages: list[Object]) -> set[str]:
    return {c.id for message in messages for c in wire.history.read(message).calls}


@dataclass(slots=True)
class PairedCall:
    """`order` is the result's place among all the history's results."""

    call: PastCall
    result: PastResult | None = None
    order: int = 0


def pair_calls(
    wire: ModelWire, messages: Sequence[Message]
) -> dict[int, list[PairedCall]]:
    """The calls of each model turn, by the index of the message that results must follow."""
    ends = _turn_ends(wire, messages)
    turns: defaultdict[int, list[PairedCall]] = defaultdict(list)
    turn_of_id: dict[str, list[PairedCall]] = {}
    latest: list[PairedCall] = []
    order = 0
    for index, message in enumerate(messages):
        for result in message.results:
            waiting = (p for p in turn_of_id.get(result.id, latest) if not p.result)
            if pair := next((p for p in waiting if _answers(result, p.call)), None):
                order += 1
                pair.result, pair.order = result, order
        for call in message.calls:
            latest = turns[ends[index]]
            latest.append(PairedCall(call))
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


def _result_messages(
    wire: ModelWire, pairs: list[PairedCall], model: str
) -> list[Object]:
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


@dataclass(slots=True)
class Exchange:
    """A call, with its result's content; that is None while the call is pending."""

    call: PastCall
    result: list[Part] | None
    is_error: bool


@dataclass(slots=True)
class ModelTurn:
    text: str = ""
    exchanges: list[Exchange] = field(default_factory=list)


@dataclass(slots=True)
class UserTurn:
    parts: list[Part]


class Transcript(NamedTuple):
    """A history in no provider's shape: what `switch` carries over, and `testing` shows.

    `system` holds the texts of the system messages inside the history.
    """

    system: list[str]
    turns: list[UserTurn | ModelTurn]


def read_transcript(wire: ModelWire, messages: list[Object]) -> Transcript:
    read = [wire.history.read(message) for message in messages]
    pairs = pair_calls(wire, read)
    transcript = Transcript([], [])
    latest = ModelTurn()
    for index, message in enumerate(read):
        if not message.calls and _is_filler(wire, messages, index):
            continue
        parts = wire.history.parts(_without_results(message))
        if message.role == "system":
            transcript.system.extend(texts_in(parts))
        elif message.role == "assistant":
            if latest.exchanges or not _ends_with(transcript, latest):
                latest = ModelTurn()
                transcript.turns.append(latest)
            said = "".join(texts_in(parts))
            latest.text = "\n\n".join(filter(None, [latest.text, said]))
            for pair in pairs.get(index, []):
                latest.exchanges.append(_exchange(wire, pair))
        elif parts and parts != [ANSWER_NOW] and not _return_images(latest, parts):
            transcript.turns.append(UserTurn(parts))
    return transcript


def texts_in(parts: list[Part]) -> list[str]:
    return [part for part in parts if isinstance(part, str)]


def starts_user_turn(wire: ModelWire, native: Object) -> bool:
    """Whether the user wrote this message: it is no result, and no note of ours."""
    message = wire.history.read(native)
    if message.role != "user" or message.results:
        return False
    texts = texts_in(wire.history.parts(message.content))
    return not (texts and texts[0].endswith(MARK))


def lasting_instructions(wire: ModelWire, messages: list[Object]) -> list[Object]:
    """The system messages that still hold once the user has spoken again."""
    return [
        message
        for message in messages
        if wire.history.read(message).role == "system"
        and message.get("clear_at") != "next_user_message"  # Anthropic's
    ]


def with_system_in_place(wire: ModelWire, messages: list[Object]) -> list[Object]:
    """On Anthropic, moves each system entry behind the user messages that follow it.

    `[system, user, assistant]` gives `[user, system, assistant]`. The API takes such an entry
    only after a user turn, and before an assistant turn or last. One that has no content only
    sets the effort, and may be anywhere. See `anchor_system_messages` and
    `place_system_messages_before_generation` in models/anthropic/_message_passes.py of
    pydantic-ai 2.82.
    """
    if wire.shape != "anthropic":
        return messages
    placed: list[Object] = []
    held: list[Object] = []
    for message in messages:
        role = message.get("role")
        if role == "system" and (held or message.get("content")):
            held.append(message)
        elif role == "user":
            placed.append(message)
        else:
            placed += [*held, message]
            held = []
    return placed + held


def without_references(messages: list[Object], names: set[str]) -> list[Object]:
    """Without these tools among those that Anthropic's tool search has found.

    It refuses a reference to a tool that is not in the request (see the filter on
    `tool_reference` in models/anthropic/__init__.py of pydantic-ai 2.82).
    """
    changed: list[Object] = copy_json(messages)
    for block in (b for message in changed for b in peek_objects(message, "content")):
        found = peek(block, "content", dict)
        if references := peek_objects(found, "tool_references"):
            kept = [r for r in references if peek(r, "tool_name", str) not in names]
            found["tool_references"] = kept
    return changed


def with_guessed_marks(wire: ModelWire, messages: list[Object]) -> list[Object]:
    """Marks our notes by their words and their place, in a history that has no marks.

    That is a save before version 3, or a request. A "Go on." is left to the user, since
    ours stands just where theirs would.
    """
    marked: list[Object] = []
    after_results = False
    for index, native in enumerate(messages):
        message = wire.history.read(native)
        if after_results and index + 1 < len(messages):
            filler = wire.history.between(messages[index - 1], messages[index + 1])
            if message.role == "assistant" and wire.unmarked(filler) == [native]:
                marked += filler
                continue
        if message.results:
            after_results = True
            native = with_texts(native, _marking(_IN_RESULTS))
        elif message.role == "user":
            notes = _AFTER_RESULTS if after_results else _ELSEWHERE
            native = with_texts(native, _marking(notes))
            after_results = after_results and native != messages[index]
        else:
            after_results = False
        marked.append(native)
    return marked


def _marking(notes: re.Pattern[str]) -> Callable[[str], str]:
    return lambda text: text + MARK if notes.fullmatch(text + MARK) else text


def _is_filler(wire: ModelWire, messages: list[Object], index: int) -> bool:
    if not 0 < index < len(messages) - 1:
        return False
    before, message, after = messages[index - 1 : index + 2]
    return wire.history.between(before, after) == [message]


def _ends_with(transcript: Transcript, turn: ModelTurn) -> bool:
    return bool(transcript.turns) and transcript.turns[-1] is turn


def _without_results(message: Message) -> object:
    if not isinstance(message.content, list):
        return message.content
    results = {id(result.native) for result in message.results}
    return [block for block in message.content if id(block) not in results]


def _exchange(wire: ModelWire, pair: PairedCall) -> Exchange:
    if pair.result is None:
        return Exchange(pair.call, None, False)
    parts = [p for p in wire.history.parts(pair.result.content) if p != ANSWER_NOW]
    failed = any(map(_FAILURE.match, texts_in(parts)[:1]))
    return Exchange(pair.call, parts, pair.result.is_error or failed)


def _return_images(turn: ModelTurn, parts: list[Part]) -> bool:
    """If a user message only shows the images of results, puts them back in those."""
    result: list[Part] | None = None
    for part in parts:
        caption = IMAGE_CAPTION.fullmatch(part) if isinstance(part, str) else None
        if caption and 0 < int(caption[1]) <= len(turn.exchanges):
            result = turn.exchanges[int(caption[1]) - 1].result
        elif result is None:
            return False
        else:
            result.append(part)
    return True
