"""`Conversation.switch`: a history, written again for another target."""

from __future__ import annotations

import logging
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from ..core.calls import Call, Image, Result
from ..core.decode import Decoder
from ..core.faults import InvalidArguments
from ..core.json_data import read_arguments
from ..core.tool import compiled
from ..toolbox.catalogue import Entry
from .history import (
    ModelTurn,
    UserTurn,
    holds_handle,
    ids_in,
    in_valid_order,
    new_ids,
    read_transcript,
    texts_in,
)
from .offer import Offer
from .state import Pending, State
from .wires.data import Object, as_object, json_safe
from .wires.history import ImageLink, Part, PastCall
from .wires.model_wire import Choice, safe_name

_log = logging.getLogger("toolbake")


def switched(old: Offer, new: Offer, state: State, model: str) -> State:
    """The state as it would be had the conversation been held with `new` all along."""
    transcript = read_transcript(old.wire, state.messages)
    writer = _Writer(old, new, ids_in(old.wire, state.messages), model)
    for turn in transcript.turns:
        if isinstance(turn, UserTurn):
            writer.add_user_turn(turn)
        elif turn.text or turn.exchanges:
            writer.add_model_turn(turn)
    if len(writer.unanswered) != len(state.pending):
        raise ValueError(
            "cannot switch: the pending calls are not those of the history"
        )
    system = [*texts_in(old.wire.history.parts(state.system)), *transcript.system]
    chosen = old.entry_named(state.choice.tool) if state.choice.tool else None
    choice = (
        Choice("required", compiled(chosen.tool).name_on(new.target))
        if chosen
        else Choice(state.choice.mode)
    )
    return replace(
        state,
        target=new.target.name,
        wire=new.wire_name,
        model=model,
        system="\n\n".join(system) or None,
        tools=new.tools(holds_handle(state.messages)),
        choice=choice,
        messages=json_safe(in_valid_order(new.wire, writer.messages)),
        pending=list(map(writer.pending_call, state.pending, writer.unanswered)),
        server_state={},
        repeats={},
    )


class _Writer:
    """Writes a transcript as the new wire's messages."""

    def __init__(self, old: Offer, new: Offer, old_ids: set[str], model: str) -> None:
        self._old, self._new, self._wire, self._model = old, new, new.wire, model
        self._new_ids: Iterator[str] = new_ids(-1, old_ids)
        self._used_ids: set[str] = set()
        self.messages: list[Object] = []
        self.unanswered: list[PastCall] = []

    def add_user_turn(self, turn: UserTurn) -> None:
        parts = [self._user_part(part) for part in turn.parts]
        only_text = len(parts) == 1 and isinstance(parts[0], str)
        self.messages += self._wire.user(
            parts[0] if only_text else parts, self.messages
        )

    def add_model_turn(self, turn: ModelTurn) -> None:
        calls, results = [], []
        for exchange in turn.exchanges:
            name, arguments = self._re_encoded(
                exchange.call.name, exchange.call.arguments
            )
            name = (
                safe_name(name)
                if self._wire.checks_names and not self._new.entry_named(name)
                else name
            )
            call = PastCall(
                self._id(exchange.call.id), name, as_object(arguments) or {}
            )
            calls.append(call)
            if exchange.result is None:
                self.unanswered.append(call)
            else:
                results.append(self._result(call, exchange.result, exchange.is_error))
        self.messages += self._wire.history.model_turn(turn.text, calls)
        self.messages += self._wire.results(results, self._model)

    def pending_call(self, pending: Pending, written: PastCall) -> Pending:
        name, arguments = self._re_encoded(pending.name, pending.arguments)
        return replace(
            pending, name=name, arguments=arguments, id=written.id or None, caller=None
        )

    def _re_encoded(self, name: str, arguments: Any) -> tuple[str, Any]:
        """A call as the new target's model would write it. An invalid one stays as it is."""
        entry = self._old.entry_named(name)
        if entry is None:
            return name, arguments
        tool, target = entry.compiled, self._new.target
        data = self._in_spec_terms(entry, arguments)
        written = arguments if data is None else tool.encode(data, target)
        return tool.name_on(target), written

    def _in_spec_terms(self, entry: Entry, arguments: Any) -> Any:
        """None if the schema refuses it. The user's validators and lists have no say here."""
        tool, old = entry.compiled, self._old
        with suppress(InvalidArguments):
            data, plan = read_arguments(arguments), tool.on(old.target).get("plan")
            decoded = data if plan is None else Decoder(plan).decode(data)
            return tool.checked_without_values(decoded)
        if entry.policy.repair:
            with suppress(Exception):  # a validator of the user's may raise anything
                return tool.check(
                    arguments, old.target, old.values, True, not entry.writes
                ).data
        return None

    def _id(self, old_id: str) -> str:
        """Some providers want ids of one form, or each id once in the whole history."""
        if self._wire.id_key is None:
            return ""
        fits = (
            re.fullmatch(self._wire.id_pattern, old_id) and old_id not in self._used_ids
        )
        call_id = old_id if fits else next(self._new_ids)
        self._used_ids.add(call_id)
        return call_id

    def _result(self, call: PastCall, parts: list[Part], is_error: bool) -> Result:
        images = tuple(part for part in parts if isinstance(part, Image))
        text = "\n".join(self._as_text(p) for p in parts if not isinstance(p, Image))
        answered = Call(call.name, id=call.id or None)
        return Result(answered, "failed" if is_error else "ok", text, images=images)

    def _user_part(self, part: Part) -> Any:
        if isinstance(part, Image) and self._wire.takes_image(part, self._model):
            return part
        link = isinstance(part, ImageLink) and self._wire.history.image_link(part.url)
        return link or self._as_text(part)

    def _as_text(self, part: Part) -> str:
        if isinstance(part, str):
            return part
        if isinstance(part, Image):
            note = self._wire.image_note(part)
        elif isinstance(part, ImageLink):
            note = f"[An image was left out. It is at {part.url}]"
        else:
            note = f"[Content was left out: {part.kind}.]"
        kind = getattr(part, "kind", "image")
        _log.warning(
            "switch: %s cannot be sent a part (%s); it is left out",
            self._wire.api,
            kind,
        )
        return note
