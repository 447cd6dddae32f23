"""Arguments as a model wrote them for a target, turned back into the form of the spec.

The decoder follows a DecodePlan (see `plans`). A value that is not in its wire form is
passed on as it is, for the validator to judge.
"""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from .faults import (
    LEAVE_OUT,
    Fault,
    InvalidArguments,
    Path,
    is_type_fault,
    refusal,
    short_json,
)
from .json_input import check_depth, read_text, too_deep
from .json_types import json_type, kind_of
from .plans import OMIT, Case, DecodePlan, FieldStep, ObjectStep, Step

_PAIRS = 'a list of {"key": text, "value": ...} pairs'
_AS_TEXT = 'write the value as JSON inside the string; text needs its own "quotes"'


def decode(plan: DecodePlan, data: Any) -> Any:
    return Decoder(plan).decode(data)


class Decoder:
    """Decodes one call, and remembers enough to word its faults as the model sees them.

    `at` is a value's path in the spec's form, and `wire` its path as it was written.
    """

    def __init__(self, plan: DecodePlan) -> None:
        self._root = plan["root"]
        self._defs = plan.get("defs", {})
        self._wire_paths: dict[Path, Path] = {}
        self._renamed: dict[Path, dict[str, str]] = {}
        self._absent: dict[Path, str] = {}
        self._unwrapped: set[Path] = set()
        """Where a value was written without the `{"value": ...}` that belongs around it."""
        self._texts: set[Path] = set()
        self._in_pairs: set[Path] = set()
        self._undecoded: dict[Path, Step] = {}
        """The step that was due for each value that was not in its wire form."""

    def decode(self, data: Any) -> Any:
        try:
            decoded = self.value(self._root, data, (), ())
            if self._texts:
                check_depth(decoded)
        except RecursionError:
            raise too_deep() from None
        return decoded

    def value(self, due: Step, value: Any, at: Path, wire: Path) -> Any:
        if at != wire:
            self._wire_paths[at] = wire
        if due is None:
            return value
        step = self._resolved(due, value)
        if step is not None:
            if step["op"] == "text" and isinstance(value, str):
                self._texts.add(at)
                return self.text(value, at, wire)
            if step["op"] == "object" and isinstance(value, dict):
                return self._object(step, value, at, wire)
            # One pair without its list must not pass for a map with those two keys.
            if step["op"] == "pairs" and (isinstance(value, list) or is_pair(value)):
                return self.pairs(step.get("value"), value, {}, at, wire)
            if step["op"] == "array" and isinstance(value, list):
                prefix, item = step.get("prefix", ()), step.get("item")
                return [
                    self.value(
                        prefix[i] if i < len(prefix) else item, v, (*at, i), (*wire, i)
                    )
                    for i, v in enumerate(value)
                ]
        self._undecoded[at] = due
        return value

    def _resolved(self, step: Step, value: Any) -> Step:
        while step is not None:
            if step["op"] == "ref":
                step = self._defs[step["name"]]
            elif step["op"] == "union":
                step = _nearest_case(step["cases"], value)
            else:
                break
        return step

    def text(self, text: str, at: Path, wire: Path) -> Any:
        try:
            return read_text(text)
        except InvalidArguments as error:
            [fault] = error.faults
            began_well = text.lstrip().startswith(("{", "[", '"'))
            advice = fault.suggestion if began_well else _AS_TEXT
            raise refusal(wire, fault.message, advice) from None

    def _object(
        self, step: ObjectStep, value: dict[str, Any], at: Path, wire: Path
    ) -> Any:
        fields = step.get("fields", {})
        decoded: dict[str, Any] = {}
        for key, known in fields.items():
            if "name" in known:
                self._renamed.setdefault(at, {})[known["name"]] = key
                self._wire_paths[(*at, known["name"])] = (*wire, key)
        for key, member in value.items():
            field: FieldStep | None = fields.get(key)
            where = (*wire, key)
            if key == step.get("rest_key"):
                self.pairs(step.get("rest"), member, decoded, at, where)
                continue
            if field is None:
                name, inner = step.get("swap", {}).get(key, key), step.get("rest")
            else:
                name, inner = field.get("name", key), field.get("step")
                if absent := field.get("absent"):
                    self._absent[(*at, name)] = absent
                    if member is None or (absent == "marker" and member == OMIT):
                        continue
                    if absent == "marker" and has_keys(member, "value"):
                        member, where = member["value"], (*where, "value")
                    elif absent == "marker":
                        self._unwrapped.add((*at, name))
            _put(decoded, name, self.value(inner, member, (*at, name), where), where)
        return decoded

    def pairs(
        self, step: Step, pairs: Any, into: dict[str, Any], at: Path, wire: Path
    ) -> Any:
        if not isinstance(pairs, list) or not all(map(is_pair, pairs)):
            raise refusal(wire, f"must be {_PAIRS}")
        for index, pair in enumerate(pairs):
            key, where = pair["key"], (*wire, index, "value")
            self._in_pairs.add((*at, key))
            _put(into, key, self.value(step, pair["value"], (*at, key), where), wire)
        return into

    def in_wire_terms(self, faults: Iterable[Fault]) -> Iterator[Fault]:
        """Faults of the decoded value, with the names and forms that the model was shown."""
        for fault in faults:
            at = fault.path
            names = {**self._renamed.get(at[:-1], {}), **self._renamed.get(at, {})}
            path = self.wire_path(at)
            message, advice = (
                _renamed(t, names) for t in (fault.message, fault.suggestion)
            )
            if at in self._in_pairs and message.startswith(
                ("as a key", "is not a known")
            ):
                path = (*path[:-1], "key")
            if is_type_fault(fault):
                message, advice = self._in_wire_form(at, message, advice)
            if advice == LEAVE_OUT:
                advice = self._how_to_leave_out(at)
            yield Fault(path, message, advice)

    def wire_path(self, at: Path) -> Path:
        depth = next(
            (n for n in range(len(at), 0, -1) if at[:n] in self._wire_paths), 0
        )
        return (*self._wire_paths.get(at[:depth], ()), *at[depth:])

    def _in_wire_form(self, at: Path, message: str, advice: str) -> tuple[str, str]:
        """`must be object` is true of the spec, but the model may have to write a list or text."""
        wanted, comma, written = message.partition(", not ")
        due = self._undecoded.get(at)
        as_text, as_list = self._resolved(due, ""), self._resolved(due, [])
        if at in self._texts or (as_text and as_text["op"] == "text"):
            wanted = wanted.replace("must be", "must be the JSON text of")
            advice = advice if advice == LEAVE_OUT else _AS_TEXT
        elif as_list and as_list["op"] == "pairs":
            wanted = wanted.replace("object", _PAIRS)
        return wanted + comma + written, advice

    def _how_to_leave_out(self, at: Path) -> str:
        if at in self._absent:
            spelling = f'"{OMIT}"' if self._absent[at] == "marker" else "null"
            return f"send {spelling} to leave it out"
        return "leave this pair out" if at in self._in_pairs else LEAVE_OUT


def _renamed(text: str, names: dict[str, str]) -> str:
    quoted = {short_json(name): short_json(wire) for name, wire in names.items()}
    return re.sub(r'"(?:[^"\\]|\\.)*"', lambda m: quoted.get(m[0], m[0]), text)


def has_keys(value: Any, *keys: str) -> bool:
    return isinstance(value, dict) and value.keys() == set(keys)


def is_pair(value: Any) -> bool:
    return has_keys(value, "key", "value") and isinstance(value["key"], str)


def _put(into: dict[str, Any], key: str, value: Any, wire: Path) -> None:
    if key in into:
        raise refusal(wire, f"the key {short_json(key)} is given twice", "give it once")
    into[key] = value


def _nearest_case(cases: list[Case], value: Any) -> Step:
    """The step of the variant that `value` is written as, or else of the nearest."""
    kind = json_type(kind_of(value))
    near = [case for case in cases if case["kind"] == kind]
    if kind == "object" and len(near) > 1:
        near.sort(key=lambda case: _distance(case, value))
    return near[0].get("step") if near else None


def _distance(case: Case, value: dict[str, Any]) -> tuple[int, int, int]:
    """How many tags are wrong, how many keys are missing, and how many are unknown."""
    tags = case.get("tags", {}).items()
    return (
        sum(key in value and value[key] not in allowed for key, allowed in tags),
        sum(key not in value for key in case.get("required", ())),
        len(value.keys() - case["keys"]) if "keys" in case else 0,
    )
