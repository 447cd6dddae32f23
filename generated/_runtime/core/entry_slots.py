"""Shows the host's `enumFrom` lists in a tool's entry, at the places that were compiled."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from .json_types import value_at
from .phrases import literal
from .records import EntrySlot, EnumLimits


def fill_slots(
    entry: dict[str, Any], slots: Iterable[EntrySlot], lists: Mapping[str, Any]
) -> None:
    """A list goes in as an `enum` where the provider takes it, and otherwise in words."""
    for slot in slots:
        place, values = value_at(entry, slot["path"]), lists[slot["name"]]
        if values and "enum" in slot and _is_within(values, slot["enum"]):
            place["enum"] = list(values)
        else:
            listed = ", ".join(map(literal, values)) or "(no values at present)"
            lines = place.get("description"), f"{slot['words']}{listed}."
            place["description"] = "\n".join(filter(None, lines))


def _is_within(values: list[Any], limits: EnumLimits) -> bool:
    characters = sum(len(str(value)) for value in values)
    if len(values) > limits.get("values", len(values)):
        return False
    if characters > limits.get("characters", characters):
        return False
    texts = (value for value in values if isinstance(value, str))
    return "refused" not in limits or not any(
        map(re.compile(limits["refused"]).search, texts)
    )
