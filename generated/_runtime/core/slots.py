"""Values from the host: the fields that it fills in, and the lists that it allows.

A wrong value is the programmer's mistake, so it raises HostValueError. No message here holds a
value of the host's fields, since messages reach logs and models.
"""

import enum
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any

from .explain import UNKNOWN_KEY, Explainer
from .faults import LEAVE_OUT, Fault, HostValueError, InvalidArguments, JsonPath
from .json_data import copy_json, literal, members_of, read_arguments, value_at
from .model import revealed, to_data
from .records import (
    EntrySlot,
    EnumLimits,
    EnumSlotRecord,
    HostFieldRecord,
    Schema,
    ToolRecord,
)
from .redaction import Redactor
from .schema_validator import compile_schema

MAX_LIST = 10_000
"""The most values in an `enumFrom` list."""
_KEPT_VALIDATORS = 256  # for each tool: one for each set of lists, such as a tenant's


class HostSlots:
    """One tool's `valueFrom`, `hidden` and `enumFrom`. Threads can share it."""

    def __init__(self, tool_name: str, record: ToolRecord, offered: Schema) -> None:
        self._tool_name = tool_name
        self._offered = offered
        self._fields = record.get("host_fields", [])
        self._slots = record.get("enum_slots", [])
        self._uses = record.get("uses", [])
        self._field_checks = [
            (field["value_from"], compile_schema(field["schema"]))
            for field in self._fields
            if "value_from" in field
        ]
        self._explainer = lru_cache(_KEPT_VALIDATORS)(self._explainer_with)

    def values(self, given: Mapping[str, object]) -> dict[str, Any]:
        """The values that this tool uses, validated, as JSON data."""
        if missing := [name for name in self._uses if name not in given]:
            wanted = ", ".join(f"{name}=..." for name in missing)
            raise HostValueError(
                f"{self._tool_name} needs a value from the host: "
                f"use toolbox.given({wanted}), or pass `given` to tool.parse"
            )
        values = {}
        for slot in self._slots:
            values[slot["name"]] = self._as_list(slot, given[slot["name"]])
        for name, validator in self._field_checks:
            if name not in values:
                values[name] = self._as_data(name, given[name])
            self._check(name, values[name], validator)
        if self._slots:
            self._explainer(self._lists(values))  # checks each member, once
        return values

    def check(self, data: Any, values: Mapping[str, Any] | None) -> None:
        """Refuses what the model may not write. Without values, no list is enforced."""
        faults = [
            Fault(path, UNKNOWN_KEY, LEAVE_OUT)
            for _, path, holder in self._places(data)
            if path[-1] in holder
        ]
        explainer = self._explainer(() if values is None else self._lists(values))
        if faults or not explainer.accepts(data):
            paths = {fault.path for fault in faults}
            faults += (f for f in explainer.faults(data) if f.path not in paths)
            raise InvalidArguments(faults)

    def filled(self, data: Any, values: Mapping[str, Any]) -> Any:
        """A copy of a valid call, with the host's fields set."""
        data = copy_json(data)
        for field, path, holder in self._places(data):
            if "value_from" in field:
                holder[path[-1]] = copy_json(values[field["value_from"]])
            elif "default" in field:
                holder[path[-1]] = copy_json(field["default"])
        return data

    def remove_from(self, data: Any) -> None:
        """Takes the host's fields out of a call."""
        for _, path, holder in self._places(data):
            holder.pop(path[-1], None)

    def for_the_model(self, error: InvalidArguments, full_data: Any) -> Exception:
        """What to raise when the user's own types refuse a call that holds host values."""
        fields, secrets = {}, []
        for field, path, holder in self._places(full_data):
            fields[path] = field
            if "value_from" in field:
                secrets.append(holder.get(path[-1]))
        hidden, faults = Redactor(secrets), []
        for fault in error.faults:
            for depth in range(len(fault.path) + 1):
                if at_fault := fields.get(fault.path[:depth]):
                    name = at_fault.get("value_from", str(at_fault["path"][-1]))
                    return self._wrong(name, "is refused by its Python type")
            texts = hidden.text(fault.message), hidden.text(fault.suggestion)
            faults.append(Fault(fault.path, *texts))
        return InvalidArguments(faults)

    def show_lists(
        self, entry: Any, slots: Iterable[EntrySlot], given: Mapping[str, object]
    ) -> None:
        """Puts each list into an entry: as an `enum` if the provider takes it, else in words."""
        lists = self.values(given)
        for slot in slots:
            place, values = value_at(entry, slot["path"]), lists[slot["name"]]
            if values and "enum" in slot and _is_within(values, slot["enum"]):
                place["enum"] = list(values)
            else:
                listed = ", ".join(map(literal, values)) or "(no values at present)"
                lines = place.get("description"), f"{slot['words']}{listed}."
                place["description"] = "\n".join(filter(None, lines))

    def schema(self, given: Mapping[str, object]) -> Schema:
        """The offered schema, with each list as an `enum`."""
        return self._schema_with(self._lists(self.values(given)))

    def _places(self, data: Any) -> Iterator[tuple[HostFieldRecord, JsonPath, Any]]:
        """Each place of a call in which a field belongs: the field, its path, and its object."""
        for field in self._fields:
            *way, key = field["path"]
            for path, holder in _reached(way, data, ()):
                if isinstance(holder, dict):
                    yield field, (*path, str(key)), holder

    def _lists(self, values: Mapping[str, Any]) -> tuple[tuple[Any, ...], ...]:
        return tuple(tuple(values[slot["name"]]) for slot in self._slots)

    def _explainer_with(self, lists: tuple[tuple[Any, ...], ...]) -> Explainer:
        return Explainer(self._schema_with(lists))

    def _schema_with(self, lists: tuple[tuple[Any, ...], ...]) -> Schema:
        schema: Schema = copy_json(self._offered)
        defs = {"$defs": self._offered.get("$defs", {})}
        for slot, allowed in zip(self._slots, lists, strict=False):
            member = value_at(self._offered, slot["pointer"])
            members = compile_schema({"items": member, **defs})
            self._check(slot["name"], self._as_data(slot["name"], allowed), members)
            null = [None] if slot.get("nullable") else []
            value_at(schema, slot["pointer"])["enum"] = [*allowed, *null]
        return schema

    def _as_list(self, slot: EnumSlotRecord, value: object) -> list[Any]:
        """A list, tuple, set or Enum class as a list with no repeats. A set is sorted."""
        name, kind = slot["name"], str if slot["kind"] == "string" else int
        listed = isinstance(value, (Collection, enum.EnumType))
        if not listed or isinstance(value, (str, bytes, Mapping)):
            raise self._wrong(name, f"must be a list, not a {type(value).__name__}")
        assert isinstance(value, Collection)
        if len(value) > MAX_LIST:
            raise self._wrong(name, f"has over {MAX_LIST:,} values")
        members = list(value)
        if set(map(type, members)) - {kind}:
            members = self._as_data(name, members)
        if set(map(type, members)) - {kind}:
            raise self._wrong(name, f"must hold only {slot['kind']}s")
        unordered = isinstance(value, (set, frozenset))
        return sorted(members) if unordered else list(dict.fromkeys(members))

    def _as_data(self, name: str, value: object) -> Any:
        try:
            data = to_data([revealed(value)])
            read_arguments(data)  # for the limits on size, depth and Unicode
            return data[0]
        except (TypeError, ValueError, RecursionError):
            pass  # raised below, so that the cause, which may quote the value, is not kept
        raise self._wrong(name, f"is not JSON data ({type(value).__name__})")

    def _check(self, name: str, value: Any, validator: Any) -> None:
        if not validator.is_valid(value):
            keyword = next(validator.iter_errors(value)).schema_path[-1:] or ["false"]
            raise self._wrong(name, f'does not meet the "{keyword[0]}" of its schema')

    def _wrong(self, name: str, problem: str) -> HostValueError:
        return HostValueError(f'{self._tool_name}: the host\'s "{name}" {problem}')


def _reached(
    way: list[Any], value: Any, path: JsonPath
) -> Iterator[tuple[JsonPath, Any]]:
    """The values at the end of a way in which None stands for every key or index."""
    if not way:
        yield path, value
    elif isinstance(value, (dict, list)):
        for key, member in members_of(value):
            if way[0] in (None, key):
                yield from _reached(way[1:], member, (*path, key))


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
