"""Arguments as a model wrote them for a target, back in the form of the spec.

A plan, made at build time, follows the type and holds only the places that need a step:

    {"root": step, "defs": {name: step}, "schemas": {name: schema}}

A step is null (the value is kept) or has an `op`:

    text    the value is JSON text
    ref     `name`: a step of `defs`
    array   `prefix`, `item`: steps for the members
    pairs   `value`: a map, written as [{"key": ..., "value": ...}]
    object  `fields`: by wire name, each with `name`, `absent` ("null" or "wrapped") and
            `step`; `rest`: the step for other keys; `rest_key`: the field that holds those
            as pairs; `swap`: other keys that trade places with a renamed field
    union   `cases`: each with the wire `kind`, a `step` and, for an object, the `required`
            keys, the allowed `keys` and the `tags`; `kinds` and `fits` are for encoding

A value that is not in its wire form is passed on as it is: the validator has the last word.
"""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from ..plans import OMIT, DecodePlan
from .faults import Fault, InvalidArguments, Path, refusal, short_json
from .json_input import check_depth, read_text
from .json_types import json_type, kind_of


def decode(plan: DecodePlan, data: Any) -> Any:
    decoder = _Decoder(plan)
    try:
        decoded = decoder.value(plan["root"], data, (), ())
        if decoder.read_text:
            check_depth(decoded)
    except RecursionError:
        raise refusal(
            (), "the arguments are nested too deeply", "flatten them"
        ) from None
    return decoded


def faults_in_wire_terms(
    plan: DecodePlan, data: Any, faults: Iterable[Fault]
) -> Iterator[Fault]:
    """Faults of the decoded value, with fields named as they stand in `data`."""
    decoder = _Decoder(plan)
    decoder.value(plan["root"], data, (), ())
    for fault in faults:
        known = (
            n for n in range(len(fault.path), -1, -1) if fault.path[:n] in decoder.seen
        )
        depth = next(known, 0)
        path = (*decoder.seen.get(fault.path[:depth], ()), *fault.path[depth:])
        names = {
            **decoder.renamed.get(fault.path[:-1], {}),
            **decoder.renamed.get(fault.path, {}),
        }
        suggestion = _renamed(fault.suggestion, names)
        if fault.path in decoder.nullable and suggestion == "leave it out":
            suggestion = "send null to leave it out"
        yield Fault(path, _renamed(fault.message, names), suggestion)


def _renamed(text: str, names: dict[str, str]) -> str:
    quoted = {short_json(name): short_json(wire) for name, wire in names.items()}
    return re.sub(r'"(?:[^"\\]|\\.)*"', lambda m: quoted.get(m[0], m[0]), text)


class _Decoder:
    """`at` is a value's path in the spec's form, and `wire` its path as it was written."""

    def __init__(self, plan: DecodePlan) -> None:
        self.defs = plan.get("defs", {})
        self.read_text = False
        self.seen: dict[Path, Path] = {}
        self.renamed: dict[Path, dict[str, str]] = {}
        self.nullable: set[Path] = set()

    def value(self, step: Any, value: Any, at: Path, wire: Path) -> Any:
        if at != wire:
            self.seen[at] = wire
        while step and step["op"] in ("ref", "union"):
            by_name = step["op"] == "ref"
            step = self.defs[step["name"]] if by_name else _case(step["cases"], value)
        op = step["op"] if step else None
        if op == "text" and isinstance(value, str):
            return self.text(value, wire)
        if op == "object" and isinstance(value, dict):
            return self.object(step, value, at, wire)
        if op == "pairs" and isinstance(value, list):
            return self.pairs(step.get("value"), value, {}, at, wire)
        if op == "array" and isinstance(value, list):
            prefix, item = step.get("prefix", ()), step.get("item")
            return [
                self.value(
                    prefix[i] if i < len(prefix) else item, v, (*at, i), (*wire, i)
                )
                for i, v in enumerate(value)
            ]
        return value

    def text(self, text: str, wire: Path) -> Any:
        self.read_text = True
        try:
            return read_text(text)
        except InvalidArguments as error:
            fix = (
                'write the value as JSON inside the string; text needs its own "quotes"'
            )
            raise refusal(wire, error.faults[0].message, fix) from None

    def object(self, step: Any, value: dict[str, Any], at: Path, wire: Path) -> Any:
        fields = step.get("fields", {})
        found: dict[str, Any] = {}
        for key, field in fields.items():
            if "name" in field:
                self.renamed.setdefault(at, {})[field["name"]] = key
                self.seen[(*at, field["name"])] = (*wire, key)
        for key, member in value.items():
            field, where = fields.get(key), (*wire, key)
            if key == step.get("rest_key"):
                self.pairs(step.get("rest"), member, found, at, where)
                continue
            if field is None:
                name, inner = step.get("swap", {}).get(key, key), step.get("rest")
            else:
                name, inner = field.get("name", key), field.get("step")
                if "absent" in field:
                    self.nullable.add((*at, name))
                    if member is None or (
                        field["absent"] == "marker" and member == OMIT
                    ):
                        continue
                    if field["absent"] != "null" and _has_keys(member, "value"):
                        member, where = member["value"], (*where, "value")
            _put(found, name, self.value(inner, member, (*at, name), where), where)
        return found

    def pairs(
        self, step: Any, pairs: Any, into: dict[str, Any], at: Path, wire: Path
    ) -> Any:
        for index, pair in enumerate(pairs if isinstance(pairs, list) else [{}]):
            if not _has_keys(pair, "key", "value") or not isinstance(pair["key"], str):
                raise refusal(
                    wire, 'must be a list of {"key": text, "value": ...} pairs'
                )
            key, where = pair["key"], (*wire, index, "value")
            _put(into, key, self.value(step, pair["value"], (*at, key), where), wire)
        return into


def _has_keys(value: Any, *keys: str) -> bool:
    return isinstance(value, dict) and value.keys() == set(keys)


def _put(into: dict[str, Any], key: str, value: Any, wire: Path) -> None:
    if key in into:
        raise refusal(wire, f"the key {short_json(key)} is given twice", "give it once")
    into[key] = value


def _case(cases: list[dict[str, Any]], value: Any) -> Any:
    """The step of the variant that `value` is written as, or else of the nearest."""
    kind = json_type(kind_of(value))
    near = [case for case in cases if case["kind"] == kind]
    if kind == "object" and len(near) > 1:
        near.sort(key=lambda case: _distance(case, value))
    return near[0].get("step") if near else None


def _distance(case: dict[str, Any], value: dict[str, Any]) -> tuple[int, int, int]:
    tags = case.get("tags", {}).items()
    return (
        sum(key in value and value[key] not in allowed for key, allowed in tags),
        sum(key not in value for key in case.get("required", ())),
        len(value.keys() - case["keys"]) if "keys" in case else 0,
    )
