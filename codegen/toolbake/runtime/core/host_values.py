"""Values from the host: the fields that it fills in, and the lists that it allows.

A wrong value is the programmer's mistake, so it raises HostValueError. No message here
holds a value of the host's fields, since messages reach logs and models.
"""

import dataclasses
import enum
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any

from pydantic import BaseModel

from .explain import Explainer
from .fault_wording import UNKNOWN_KEY
from .faults import LEAVE_OUT, Fault, HostValueError, InvalidArguments, Path
from .json_input import copy_json, read_arguments
from .json_types import value_at
from .model import Model, to_data
from .records import EnumSlotRecord, HostFieldRecord, Schema, ToolRecord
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
            Fault((*path, key), UNKNOWN_KEY, LEAVE_OUT)
            for field in self._fields
            for path, holder, key in _places(field, data)
            if key in holder
        ]
        explainer = self._explainer(() if values is None else self._lists(values))
        if faults or not explainer.accepts(data):
            paths = {fault.path for fault in faults}
            faults += (f for f in explainer.faults(data) if f.path not in paths)
            raise InvalidArguments(faults)

    def filled(self, data: Any, values: Mapping[str, Any]) -> Any:
        """A copy of a valid call, with the host's fields set."""
        data = copy_json(data)
        for field in self._fields:
            if "value_from" in field or "default" in field:
                name = field.get("value_from")
                value = field["default"] if name is None else values[name]
                for _, holder, key in _places(field, data):
                    holder[key] = copy_json(value)
        return data

    def remove_from(self, data: Any) -> None:
        for field in self._fields:
            for _, holder, key in _places(field, data):
                holder.pop(key, None)

    def for_the_model(self, error: InvalidArguments, full_data: Any) -> Exception:
        """What to raise when the user's own types refuse a call that holds host values."""
        hidden = Redactor(host_values_in(self._fields, full_data))
        places = {
            (*p, key): f for f in self._fields for p, _, key in _places(f, full_data)
        }
        faults = []
        for fault in error.faults:
            for depth in range(len(fault.path) + 1):
                if field := places.get(fault.path[:depth]):
                    name = field.get("value_from", str(field["path"][-1]))
                    return self._wrong(name, "is refused by its Python type")
            texts = hidden.text(fault.message), hidden.text(fault.suggestion)
            faults.append(Fault(fault.path, *texts))
        return InvalidArguments(faults)

    def _lists(self, values: Mapping[str, Any]) -> tuple[tuple[Any, ...], ...]:
        return tuple(tuple(values[slot["name"]]) for slot in self._slots)

    def _explainer_with(self, lists: tuple[tuple[Any, ...], ...]) -> Explainer:
        schema = copy_json(self._offered)
        defs = {"$defs": self._offered.get("$defs", {})}
        for slot, allowed in zip(self._slots, lists, strict=False):
            member = value_at(self._offered, slot["pointer"])
            members = compile_schema({"items": member, **defs})
            self._check(slot["name"], self._as_data(slot["name"], allowed), members)
            null = [None] if slot.get("nullable") else []
            value_at(schema, slot["pointer"])["enum"] = [*allowed, *null]
        return Explainer(schema)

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
            data = to_data([_revealed(value)])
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


def host_values_in(fields: Iterable[HostFieldRecord], data: Any) -> list[Any]:
    """The `valueFrom` values that a filled call holds, for keeping them out of a message."""
    return [
        holder[key]
        for field in fields
        if "value_from" in field
        for _, holder, key in _places(field, data)
        if key in holder
    ]


def plain_data(value: Any) -> Any:
    """A value of the host's as JSON data, which is the same in every process."""
    if isinstance(value, set | frozenset | enum.EnumType):
        return sorted(map(plain_data, value), key=repr)
    return to_data(_revealed(value))


def _revealed(value: Any) -> Any:
    """The value with each SecretStr unwrapped: as JSON, one would be "**********"."""
    if hasattr(type(value), "get_secret_value"):
        value = value.get_secret_value()
    if isinstance(value, BaseModel) and not isinstance(value, Model):
        value = value.model_dump(by_alias=True)
    elif dataclasses.is_dataclass(value) and not isinstance(value, type):
        value = {
            field.name: getattr(value, field.name)
            for field in dataclasses.fields(value)
        }
    if isinstance(value, dict):
        return {key: _revealed(member) for key, member in value.items()}
    if isinstance(value, (list, tuple, set, frozenset)):
        return [_revealed(member) for member in value]
    return value


def _places(
    field: HostFieldRecord, data: Any
) -> Iterator[tuple[Path, dict[str, Any], str]]:
    """Each object of a call in which the field belongs: its path, itself, and the key."""
    *steps, key = field["path"]
    for path, holder in _reached(steps, data, ()):
        if isinstance(holder, dict):
            yield path, holder, str(key)


def _reached(
    steps: Sequence[str | int | None], value: Any, path: Path
) -> Iterator[tuple[Path, Any]]:
    if not steps:
        yield path, value
    elif isinstance(value, (dict, list)):
        for step, member in (
            value.items() if isinstance(value, dict) else enumerate(value)
        ):
            if steps[0] in (None, step):
                yield from _reached(steps[1:], member, (*path, step))
