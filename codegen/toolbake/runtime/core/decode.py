"""Arguments between the form of the spec and the form that a model writes for a target.

Both ways follow a DecodePlan (see `plans`). A value that is not in its wire form is decoded as
it is, for the validator to judge.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from .faults import (
    LEAVE_OUT,
    Fault,
    InvalidArguments,
    JsonPath,
    is_type_fault,
    refusal,
    short_json,
)
from .json_data import check_depth, json_type, kind_of, literal, read_text, too_deep
from .plans import OMIT, ArrayStep, Case, DecodePlan, FieldStep, ObjectStep, Step

_PAIRS = 'a list of {"key": text, "value": ...} pairs'
_AS_TEXT = 'write the value as JSON inside the string; text needs its own "quotes"'


def decode(plan: DecodePlan, data: Any) -> Any:
    return Decoder(plan).decode(data)


def encode(plan: DecodePlan, data: dict[str, Any]) -> dict[str, Any]:
    """A valid call as a model writes it."""
    written: dict[str, Any] = _Encoder(plan).value(plan["root"], data)
    return written


class Decoder:
    """Decodes one call, and remembers enough to word its faults as the model sees them.

    `at` is a value's path in the spec's form, and `wire` its path as it was written.
    """

    def __init__(self, plan: DecodePlan) -> None:
        self._plan = plan
        self._wire_paths: dict[JsonPath, JsonPath] = {}
        self._renamed: dict[JsonPath, dict[str, str]] = {}
        self._absent: dict[JsonPath, str] = {}
        self._unwrapped: set[JsonPath] = set()
        """Where a value was written without the `{"value": ...}` that belongs around it."""
        self._texts: set[JsonPath] = set()
        self._in_pairs: set[JsonPath] = set()
        self._undecoded: dict[JsonPath, Step] = {}
        """The step that was due for each value that was not in its wire form."""

    def decode(self, data: Any) -> Any:
        try:
            decoded = self.value(self._plan["root"], data, (), ())
            if self._texts:
                check_depth(decoded)
        except RecursionError:
            raise too_deep() from None
        return decoded

    def value(self, due: Step, value: Any, at: JsonPath, wire: JsonPath) -> Any:
        if at != wire:
            self._wire_paths[at] = wire
        if due is None:
            return value
        step = _resolved(self._plan, due, value, _nearest_case)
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
                return [
                    self.value(_item_step(step, i), item, (*at, i), (*wire, i))
                    for i, item in enumerate(value)
                ]
        self._undecoded[at] = due
        return value

    def text(self, text: str, at: JsonPath, wire: JsonPath) -> Any:
        try:
            return read_text(text)
        except InvalidArguments as error:
            [fault] = error.faults
            began_well = text.lstrip().startswith(("{", "[", '"'))
            advice = fault.suggestion if began_well else _AS_TEXT
            raise refusal(wire, fault.message, advice) from None

    def _object(
        self, step: ObjectStep, value: dict[str, Any], at: JsonPath, wire: JsonPath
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
        self, step: Step, pairs: Any, into: dict[str, Any], at: JsonPath, wire: JsonPath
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
            message = _renamed(fault.message, names)
            advice = _renamed(fault.suggestion, names)
            is_about_key = message.startswith(("as a key", "is not a known"))
            if is_about_key and at in self._in_pairs:
                path = (*path[:-1], "key")
            if is_type_fault(fault):
                message, advice = self._in_wire_form(at, message, advice)
            if advice == LEAVE_OUT:
                advice = self._how_to_leave_out(at)
            yield Fault(path, message, advice)

    def wire_path(self, at: JsonPath) -> JsonPath:
        for depth in range(len(at), 0, -1):
            if at[:depth] in self._wire_paths:
                return (*self._wire_paths[at[:depth]], *at[depth:])
        return at

    def _in_wire_form(self, at: JsonPath, message: str, advice: str) -> tuple[str, str]:
        """`must be object` is true of the spec, but the model may have to write a list or text."""
        wanted, comma, written = message.partition(", not ")
        due = self._undecoded.get(at)
        as_text = _resolved(self._plan, due, "", _nearest_case)
        as_list = _resolved(self._plan, due, [], _nearest_case)
        if at in self._texts or (as_text and as_text["op"] == "text"):
            wanted = wanted.replace("must be", "must be the JSON text of")
            advice = advice if advice == LEAVE_OUT else _AS_TEXT
        elif as_list and as_list["op"] == "pairs":
            wanted = wanted.replace("object", _PAIRS)
        return wanted + comma + written, advice

    def _how_to_leave_out(self, at: JsonPath) -> str:
        if at in self._absent:
            spelling = f'"{OMIT}"' if self._absent[at] == "marker" else "null"
            return f"send {spelling} to leave it out"
        return "leave this pair out" if at in self._in_pairs else LEAVE_OUT


class _Encoder:
    def __init__(self, plan: DecodePlan) -> None:
        self._plan = plan

    def value(self, due: Step, value: Any) -> Any:
        step = _resolved(self._plan, due, value, self._case)
        if step is None:
            return value
        if step["op"] == "text":
            return literal(value)
        if step["op"] == "object" and isinstance(value, dict):
            return self._object(step, value)
        if step["op"] == "pairs" and isinstance(value, dict):
            return self._pairs(step.get("value"), value)
        if step["op"] == "array" and isinstance(value, list):
            return [self.value(_item_step(step, i), v) for i, v in enumerate(value)]
        return value

    def _pairs(self, step: Step, value: dict[str, Any]) -> list[dict[str, Any]]:
        return [{"key": k, "value": self.value(step, v)} for k, v in value.items()]

    def _object(self, step: ObjectStep, value: dict[str, Any]) -> dict[str, Any]:
        written, rest = {}, dict(value)
        for key, field in step.get("fields", {}).items():
            name, has_marker = field.get("name", key), field.get("absent") == "marker"
            if name in rest:
                member = self.value(field.get("step"), rest.pop(name))
                written[key] = {"value": member} if has_marker else member
            elif "absent" in field:
                written[key] = OMIT if has_marker else None
        if "rest_key" in step:
            return {**written, step["rest_key"]: self._pairs(step.get("rest"), rest)}
        swap = {name: key for key, name in step.get("swap", {}).items()}
        for name, member in rest.items():
            key = swap.get(name, name)
            if key in step.get("fields", {}):
                raise ValueError(f"on this target {key!r} stands for a renamed key")
            written[key] = self.value(step.get("rest"), member)
        return written

    def _case(self, cases: list[Case], value: Any) -> Step:
        """The step of the variant in which `value` can be written, or else of the nearest."""
        kind = json_type(kind_of(value))
        near = [case for case in cases if kind in case["kinds"]]
        if len(near) > 1:
            # Tags are tried first, so that not every variant of a large union is validated.
            for case in near:
                if _has_tags(case, value) and not any(self._misfit(case, value)):
                    return case.get("step")
            near.sort(key=lambda case: self._misfit(case, value))
        return near[0].get("step") if near else None

    def _misfit(self, case: Case, value: Any) -> tuple[bool, bool]:
        """Whether the value fails the variant, and whether by more than an undeclared key."""
        from .schema_validator import compile_schema

        defs = self._plan.get("schemas", {})
        validator = compile_schema({"allOf": [case.get("fits", {})], "$defs": defs})
        if validator.is_valid(value):
            return False, False
        keywords = (error.schema_path[-1] for error in validator.iter_errors(value))
        return True, any(keyword != "additionalProperties" for keyword in keywords)


def _resolved(
    plan: DecodePlan, step: Step, value: Any, choose: Callable[[list[Case], Any], Step]
) -> Step:
    """The step for `value` that is behind any references and unions."""
    while step is not None:
        if step["op"] == "ref":
            step = plan["defs"][step["name"]]
        elif step["op"] == "union":
            step = choose(step["cases"], value)
        else:
            break
    return step


def _item_step(step: ArrayStep, index: int) -> Step:
    prefix = step.get("prefix", ())
    return prefix[index] if index < len(prefix) else step.get("item")


def _renamed(text: str, names: dict[str, str]) -> str:
    quoted = {short_json(name): short_json(wire) for name, wire in names.items()}
    return re.sub(r'"(?:[^"\\]|\\.)*"', lambda m: quoted.get(m[0], m[0]), text)


def has_keys(value: Any, *keys: str) -> bool:
    return isinstance(value, dict) and value.keys() == set(keys)


def is_pair(value: Any) -> bool:
    return has_keys(value, "key", "value") and isinstance(value["key"], str)


def _put(into: dict[str, Any], key: str, value: Any, wire: JsonPath) -> None:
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


def _has_tags(case: Case, value: Any) -> bool:
    tags = case.get("tags", {}).items()
    return bool(tags) and all(value.get(key) in allowed for key, allowed in tags)
