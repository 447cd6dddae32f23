"""Finds the one reading of an invalid value that fits its type, by following a RepairPlan.

The plan knows types, keys and enums, but no bounds. So every valid value fits as it is and
is never changed, and what comes out must be validated again.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any, Literal, NamedTuple

from ..plans import ArrayNode, EnumNode, Node, ObjectNode, RepairPlan
from .faults import InvalidArguments, Path, Repair
from .json_types import json_type, kind_of, same_json
from .repair_decode import RepairingDecoder
from .repair_text import read_repairing

_MOST_LAYERS = 8
_OPENS_JSON = re.compile(r'\s*(?:\[|"|```)')
_NO_ITEM = frozenset(["", "null", "none", "undefined", "{}"])
_LIST_SEPARATOR = re.compile(r"[,;\n，、]")
_LONGEST_LISTED_ITEM = 3  # words; longer pieces between commas are prose


class TooManyReadings(Exception):
    """Trying them all would take too long, so the call is refused."""


class Reading(NamedTuple):
    """One that does not fit still holds its repairs, so that the real fault can be told."""

    value: Any
    repairs: tuple[Repair, ...] = ()
    verdict: Literal["fits", "ambiguous", "misfit"] = "fits"


class ValueRepairer:
    """For one call. `lists` are the host's values, and `decoder` the one that read the call."""

    def __init__(
        self,
        plan: RepairPlan,
        lists: Mapping[str, Any],
        decoder: RepairingDecoder,
        steps: int,
    ) -> None:
        self._defs = plan.get("defs", {})
        self._lists = lists
        self._decoder = decoder
        self._steps_left = steps
        # Without these, a recursive union would take exponential time.
        self._readings: dict[tuple[int, Path, bool], tuple[Any, Reading]] = {}
        self._parsed: dict[tuple[Path, str], Reading | None] = {}

    def read(self, node: Node, value: Any, at: Path, may_wrap: bool = True) -> Reading:
        self._steps_left -= 1
        if self._steps_left < 0:
            raise TooManyReadings
        node = self._resolved(node)
        if node == "any":
            return Reading(value)
        if isinstance(node, str):
            return self._as_type(node, value, at)
        key = id(node), at, may_wrap
        if key not in self._readings or self._readings[key][0] is not value:
            if node["op"] == "union":
                reading = self._as_union(node["variants"], value, at, may_wrap)
            elif node["op"] == "array":
                reading = self._as_array(node, value, at, may_wrap)
            elif node["op"] == "object":
                reading = self._as_object(node, value, at)
            else:
                assert node["op"] == "enum"
                reading = self._as_enum(node, value, at)
            self._readings[key] = value, reading
        return self._readings[key][1]

    def _resolved(self, node: Node) -> Node:
        while isinstance(node, dict) and node["op"] == "ref":
            node = self._defs[node["name"]]
        return node

    def _as_type(self, name: str, value: Any, at: Path) -> Reading:
        if _has_type(value, name):
            return Reading(value)
        parsed = self._from_text(value, at)
        return parsed if parsed and _has_type(parsed.value, name) else _misfit(value)

    def _as_enum(self, node: EnumNode, value: Any, at: Path) -> Reading:
        members = self._lists[node["name"]] if "name" in node else node["values"]
        if any(same_json(value, member) for member in members):
            return Reading(value)
        if not isinstance(value, str):
            return _misfit(value)
        repair = Repair(at, "case", "matched an allowed value in another letter case")
        readings = [
            Reading(member, (repair,))
            for member in members
            if isinstance(member, str) and member.lower() == value.lower()
        ]
        parsed = self._from_text(value, at)
        if parsed and any(same_json(parsed.value, member) for member in members):
            readings.append(parsed)
        return _only(readings, value)

    def _as_array(
        self, node: ArrayNode, value: Any, at: Path, may_wrap: bool
    ) -> Reading:
        first = [*node.get("prefix", ()), node["item"]][0]
        wrapped = Repair(at, "list", "put one item in a list")
        if isinstance(value, list):
            items = self._as_items(node, value, at)
            if not may_wrap or (items.verdict == "fits" and not items.repairs):
                return items
            # For a list of lists, [1, 2] may be [[1], [2]] or [[1, 2]].
            whole = self._as_items(node, [value], at, may_wrap=False)
            if whole.verdict == "misfit" or first == "any":
                return items
            if self._decoder.is_encoded((*at, 0)):
                return _misfit(value)
            return _only([items, _after((wrapped,), whole)], value)
        parsed = self._from_text(value, at)
        if parsed and isinstance(parsed.value, list):
            return _after(parsed.repairs, self.read(node, parsed.value, at, may_wrap))
        if may_wrap and _is_one_item(value):
            with suppress(InvalidArguments):
                listed = self._decoder.decode_reading([value], at, from_text=False)
                if isinstance(listed, list):
                    reading = self._as_items(node, listed, at, may_wrap=False)
                    if reading.verdict != "misfit":
                        return _after((wrapped,), reading)
        return _misfit(value)

    def _as_items(
        self, node: ArrayNode, value: list[Any], at: Path, may_wrap: bool = True
    ) -> Reading:
        prefix, rest = node.get("prefix", ()), node["item"]
        items = [
            self.read(prefix[i] if i < len(prefix) else rest, item, (*at, i), may_wrap)
            for i, item in enumerate(value)
        ]
        return _joined([item.value for item in items], items)

    def _as_object(self, node: ObjectNode, value: Any, at: Path) -> Reading:
        if not isinstance(value, dict):
            parsed = self._from_text(value, at)
            if parsed and isinstance(parsed.value, dict):
                return _after(parsed.repairs, self.read(node, parsed.value, at))
            return _misfit(value)
        fields, required = node.get("fields", {}), node.get("required", ())
        members: dict[str, Any] = {}
        parts = [_misfit(None) for key in required if key not in value]
        for key, member in value.items():
            place = (*at, key)
            part = self.read(fields.get(key, node.get("rest", "any")), member, place)
            optional = key in fields and key not in required
            if optional and part.verdict == "misfit" and member in (None, ""):
                # Where null differs from leaving out, "" may mean either.
                nullable = self.read(fields[key], None, place).verdict == "fits"
                if not nullable or key in node.get("null_by_default", ()):
                    parts.append(Reading(None, (_left_out(member, place),)))
                    continue
            members[key] = part.value
            parts.append(part)
        return _joined(members, parts)

    def _as_union(
        self, variants: list[Node], value: Any, at: Path, may_wrap: bool
    ) -> Reading:
        readings = []
        for variant in variants:
            reading = self.read(variant, value, at, may_wrap)
            if reading.verdict == "fits" and not reading.repairs:
                return reading
            readings.append(reading)
        parsed = self._from_text(value, at)
        source = parsed or Reading(value)
        if isinstance(source.value, dict):
            others = self._without_other_variants(variants, source.value, at)
            readings += (_after(source.repairs, reading) for reading in others)
        return _only(readings, value)

    def _without_other_variants(
        self, variants: list[Node], value: dict[str, Any], at: Path
    ) -> Iterator[Reading]:
        """For "by id or by email", `{"id": 1, "email": ""}` is `{"id": 1}`."""
        nodes = map(self._resolved, variants)
        objects = [n for n in nodes if isinstance(n, dict) and n["op"] == "object"]
        unused = []
        for key in (key for key, member in value.items() if member in (None, "")):
            fields = [n["fields"][key] for n in objects if key in n.get("fields", ())]
            verdicts = {self.read(f, value[key], (*at, key)).verdict for f in fields}
            if verdicts == {"misfit"}:
                unused.append(key)
        for node in objects:
            foreign = [key for key in unused if key not in node.get("fields", ())]
            if foreign and node.get("rest") == "nothing":
                kept = {key: value[key] for key in value if key not in foreign}
                repairs = tuple(_left_out(value[key], (*at, key)) for key in foreign)
                yield _after(repairs, self._as_object(node, kept, at))

    def _from_text(self, text: Any, at: Path) -> Reading | None:
        """The number, boolean, list or object that a string spells, through any layers of quotes."""
        if not isinstance(text, str):
            return None
        if (at, text) not in self._parsed:
            self._parsed[at, text] = None
            with suppress(InvalidArguments):
                self._parsed[at, text] = self._parse(text, at)
        return self._parsed[at, text]

    def _parse(self, value: Any, at: Path) -> Reading | None:
        repairs: list[Repair] = []
        for _ in range(_MOST_LAYERS):
            is_boolean = value.strip().lower() in ("true", "false")
            value, of_text = read_repairing(value.lower() if is_boolean else value, at)
            repairs += of_text
            if value is None:
                break
            if not isinstance(value, str):
                kind = json_type(kind_of(value))
                repairs.append(Repair(at, "parsed", f"read the text as a JSON {kind}"))
                decoded = self._decoder.decode_reading(value, at, from_text=True)
                return Reading(decoded, tuple(repairs))
        return None


def _has_type(value: Any, name: str) -> bool:
    kind = kind_of(value)
    if name == "non-empty string":
        return kind == "string" and value != ""
    return name in (kind, json_type(kind))


def _is_one_item(value: Any) -> bool:
    """False for what may be no item, or several: "", "null", '["a", "b' and "red, blue"."""
    if not isinstance(value, str):
        return value is not None and value != {}
    if value.strip().lower() in _NO_ITEM or _OPENS_JSON.match(value):
        return False
    pieces = [piece.split() for piece in _LIST_SEPARATOR.split(value.strip())]
    is_list = len(pieces) > 1 and all(len(p) <= _LONGEST_LISTED_ITEM for p in pieces)
    return not is_list or value.lstrip().startswith("{")


def _misfit(value: Any) -> Reading:
    return Reading(value, (), "misfit")


def _left_out(value: Any, at: Path) -> Repair:
    written = "null" if value is None else '""'
    return Repair(at, "absent", f"left out {written}, which the field does not allow")


def _after(repairs: tuple[Repair, ...], reading: Reading) -> Reading:
    return reading._replace(repairs=repairs + reading.repairs)


def _joined(value: Any, parts: list[Reading]) -> Reading:
    repairs = tuple(repair for part in parts for repair in part.repairs)
    verdicts = {part.verdict for part in parts}
    if "misfit" in verdicts:
        return Reading(value, repairs, "misfit")
    return Reading(value, repairs, "ambiguous" if "ambiguous" in verdicts else "fits")


def _only(readings: Iterable[Reading], value: Any) -> Reading:
    """The one reading that fits. Readings that come to the same value count as one."""
    readings = list(readings)
    possible = [reading for reading in readings if reading.verdict != "misfit"]
    if not possible:
        begun = [reading for reading in readings if reading.repairs]
        return begun[0] if len(begun) == 1 else _misfit(value)
    first = possible[0]
    if all(r.verdict == "fits" and same_json(r.value, first.value) for r in possible):
        return first
    return Reading(value, (), "ambiguous")
