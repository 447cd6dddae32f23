"""A history in no provider's shape: what `switch` carries over, and `testing` shows."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from .notes import is_note
from .pairing import Pair, pair_calls
from .wires.data import Object
from .wires.history import Message, Part, PastCall
from .wires.model_wire import ANSWER_NOW, IMAGE_CAPTION, ModelWire

# How the text of every failed result begins, for the APIs that have no error flag.
_FAILURE = re.compile(
    r'\{"error": ?"(invalid|not_found|denied|timeout|failed|skipped)"'
)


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
    """`system` holds the texts of the system messages inside the history."""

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
    return not any(map(is_note, texts_in(wire.history.parts(message.content))[:1]))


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


def _exchange(wire: ModelWire, pair: Pair) -> Exchange:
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
