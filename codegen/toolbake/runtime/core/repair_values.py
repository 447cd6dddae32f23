"""Finds the one reading of an invalid value that fits its type, by following a RepairPlan.

The plan knows types, keys and enums, but no bounds. So every valid value fits as it is and
is never changed, and what comes out must be validated again.
"""

import marshal
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import chain
from typing import Any, Literal, NamedTuple

from .faults import MAX_FAULTS, InvalidArguments, Path, Repair
from .json_types import json_type, kind_of, same_json
from .plans import ArrayNode, EnumNode, Node, ObjectNode, RepairPlan
from .repair_decode import RepairingDecoder
from .repair_fit import members_fit
from .repair_text import read_repairing
from .schema_validator import refused

_MOST_LAYERS = 8
_MOST_STEPS = 10_000
"""A step is one reading of a value that does not fit as it is, or a look at so many bytes."""
_BYTES_PER_STEP = 4_000
_LEFT_OUT = object()
_OPENS_JSON = re.compile(r'\s*(?:\[|"|```)')
_NO_ITEM = frozenset(["", "null", "none", "undefined", "{}"])
_LIST_SEPARATOR = re.compile(r"[,;\n，、]")
# Four words with no separator between them are not an item of a list.
_PROSE = re.compile(r"[^\s,;，、](?:[^\S\n]++[^\s,;，、]++){3}")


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
    ) -> None:
        self._plan = plan
        self._defs = plan.get("defs", {})
        self._lists = lists
        self._decoder = decoder
        self._steps_left = _MOST_STEPS
        # Without these, a recursive union would take exponential time.
        self._readings: dict[tuple[int, Path, bool], tuple[Any, Reading]] = {}
        self._parsed: dict[tuple[Path, str], Reading | None] = {}

    def read(self, node: Node, value: Any, at: Path, may_wrap: bool = True) -> Reading:
        self._take_steps(1)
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

    def _take_steps(self, steps: int) -> None:
        self._steps_left -= steps
        if self._steps_left < 0:
            raise TooManyReadings

    def _misfits(
        self, node: Node, span: range, members: Callable[[slice], Any]
    ) -> Iterator[int]:
        """The indexes of those members of a list or object that need a reading."""

        def fit(run: slice) -> bool:
            some = members(run)
            try:
                size = len(marshal.dumps(some))
            except ValueError:  # a DoubtfulFloat, which jsonschema-rs does not take
                return False
            self._take_steps(size // _BYTES_PER_STEP)
            return members_fit(self._plan, node, some)

        return refused(span, fit)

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
        first = range(min(len(prefix), len(value)))
        indexes = chain(
            first,
            self._misfits(node, range(len(prefix), len(value)), value.__getitem__),
        )
        parts = _until_hopeless(
            (
                i,
                self.read(
                    prefix[i] if i in first else rest, value[i], (*at, i), may_wrap
                ),
            )
            for i in indexes
        )
        return _joined(value, parts)

    def _as_object(self, node: ObjectNode, value: Any, at: Path) -> Reading:
        if not isinstance(value, dict):
            parsed = self._from_text(value, at)
            if parsed and isinstance(parsed.value, dict):
                return _after(parsed.repairs, self.read(node, parsed.value, at))
            return _misfit(value)
        keys, members = list(value), list(value.values())
        unread = self._misfits(
            node,
            range(len(keys)),
            lambda run: dict(zip(keys[run], members[run], strict=True)),
        )
        parts = _until_hopeless(
            (keys[i], self._as_member(node, keys[i], members[i], at)) for i in unread
        )
        reading = _joined(value, parts)
        if all(key in value for key in node.get("required", ())):
            return reading
        return reading._replace(verdict="misfit")

    def _as_member(self, node: ObjectNode, key: str, member: Any, at: Path) -> Reading:
        fields, at = node.get("fields", {}), (*at, key)
        part = self.read(fields.get(key, node.get("rest", "any")), member, at)
        optional = key in fields and key not in node.get("required", ())
        if optional and part.verdict == "misfit" and member in (None, ""):
            # Where null differs from leaving out, "" may mean either.
            nullable = self.read(fields[key], None, at).verdict == "fits"
            if not nullable or key in node.get("null_by_default", ()):
                return Reading(_LEFT_OUT, (_left_out(member, at),))
        return part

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
    text = value.strip()
    is_list = _LIST_SEPARATOR.search(text) and not _PROSE.search(text[:10_000])
    return not is_list or value.lstrip().startswith("{")


def _misfit(value: Any) -> Reading:
    return Reading(value, (), "misfit")


def _left_out(value: Any, at: Path) -> Repair:
    written = "null" if value is None else '""'
    return Repair(at, "absent", f"left out {written}, which the field does not allow")


def _after(repairs: tuple[Repair, ...], reading: Reading) -> Reading:
    return reading._replace(repairs=repairs + reading.repairs)


def _until_hopeless(parts: Iterable[tuple[Any, Reading]]) -> dict[Any, Reading]:
    """Readings by index or key, until they hold more misfits than the model would be told of."""
    found, misfits = {}, 0
    for step, part in parts:
        found[step] = part
        misfits += part.verdict == "misfit"
        if misfits > MAX_FAULTS:
            break
    return found


def _joined(value: Any, parts: dict[Any, Reading]) -> Reading:
    """A list or object with these readings in place of its members."""
    if changed := {step: part for step, part in parts.items() if part.repairs}:
        value = value.copy()
        for step, part in changed.items():
            value[step] = part.value
            if part.value is _LEFT_OUT:
                del value[step]
    repairs = tuple(repair for part in parts.values() for repair in part.repairs)
    verdicts = {part.verdict for part in parts.values()}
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
