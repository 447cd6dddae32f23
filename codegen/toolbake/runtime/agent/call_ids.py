"""Ids for the calls that a provider gave none, or one that another provider refuses."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator
from itertools import count

from .wires.data import Object
from .wires.model_wire import ModelWire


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
