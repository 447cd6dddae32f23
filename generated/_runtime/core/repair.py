"""Repairs a call that has one clear meaning: its name, text, wire form and values.

Nothing is ever completed. Values are read by a RepairPlan, which knows types, keys and enums but
no bounds. So every valid value fits as it is and is never changed, and what comes out must be
validated again.

A value with two readings is refused: "3" for an integer or a list of strings, or [1, 2] for a
list of lists.
"""

import marshal
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import chain
from typing import Any, Literal, NamedTuple

from .decode import Decoder, has_keys, is_pair
from .faults import MAX_FAULTS, InvalidArguments, JsonPath, Repair, refusal
from .json_data import (
    MAX_SIZE,
    check_depth,
    json_type,
    kind_of,
    read_arguments,
    read_text,
    same_json,
    text_of,
)
from .plans import ArrayNode, DecodePlan, EnumNode, Node, ObjectNode, RepairPlan, Step
from .schema_validator import compile_schema, refused_members

# Namespaces that chat templates and gateways put before a name. Any other prefix may be
# that of a tool which is not on offer: `staging.delete_user` is not `delete_user`.
_NAMESPACE = re.compile(
    r"(?:functions?|tools?|default_api|api|multi_tool_use)(?:\.|::?|/|__)",
    re.IGNORECASE,
)
# What servers leave on the end: Kimi's call number, gpt-oss's channel, and "()".
_SUFFIX = re.compile(r"(?::\d{1,4}|<\|channel\|>\w{0,20}|\(\))\Z")
_SEPARATORS = re.compile(r"[-_. ]")
_LONGEST_NAME = 300

_FENCE = re.compile(r"```(?:json)?(.*)```", re.DOTALL | re.IGNORECASE)
_KNOWN_ESCAPE = r'["\\/bfnrt]|u[0-9A-Fa-f]{4}'
# Text that needs no repair, and then what may: a string, which may be cut off; a comma that
# opens a list; or a comma that ends one.
_TOKEN = re.compile(
    rf"""((?:[^"\[{{,]++|,(?!\s*+[\]}}])|[\[{{](?!\s*+,)
    |"(?:[^"\\\n\r\t]++|\\(?:{_KNOWN_ESCAPE}))*+")*+)
    ("(?:[^"\\]++|\\.)*+"?|[\[{{]\s*+,|,|\Z)""",
    re.DOTALL | re.VERBOSE,
)
_MOST_TOKENS = 10_000
_UNKNOWN_ESCAPE = re.compile(rf"\\(?!{_KNOWN_ESCAPE})")
# Beside an unknown escape these have two readings: is `C:\data\new` broken by a newline?
# And `\'` may be an apostrophe, or a backslash before one. So may a line's last backslash.
_DOUBTFUL_ESCAPE = re.compile(r"\\[\\/bfnrt'\r\n]")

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

_SCALARS = {
    "any": True,
    "nothing": False,
    "non-empty string": {"type": "string", "minLength": 1},
}
_OF_MEMBERS = ("items", "properties", "additionalProperties")
# Each entry holds its plan, so that no other object gets the same id.
_COMPILED: dict[int, tuple[RepairPlan, Callable[[Any], bool]]] = {}


def repair_call(
    arguments: object,
    decode_plan: DecodePlan | None,
    plan: RepairPlan,
    host_values: Mapping[str, Any],
    may_drop: bool,
) -> tuple[Any, tuple[Repair, ...], Decoder] | None:
    """The call in the spec's form and not yet validated, its repairs, and its decoder.

    None if nothing could be mended. Raises InvalidArguments for what cannot be read.
    """
    text = text_of(arguments)
    if text and text.strip():
        written, repairs = read_repairing(text)
    else:
        written, repairs = read_arguments(arguments), []
    decoder = _RepairingDecoder(decode_plan or {"root": None})
    data = decoder.decode(written)
    repairer = _ValueRepairer(plan, host_values, decoder)
    try:
        reading = repairer.read(plan["root"], data, ())
    except (RecursionError, _TooManyReadings):
        return None
    repairs += (*decoder.repairs, *reading.repairs)
    left_out = {repair.path for repair in repairs if repair.kind == "absent"}
    if not repairs or decoder.empty_texts - left_out or (left_out and not may_drop):
        return None
    check_depth(reading.value)
    return reading.value, tuple(dict.fromkeys(repairs)), decoder


def repair_name(written: str, names: Iterable[str]) -> tuple[str, Repair] | None:
    """`functions.find_items`, `Find_Items` and `findItems` all mean `find_items`."""
    if len(written) > _LONGEST_NAME:
        return None
    whole = _SUFFIX.sub("", written.strip())
    namespace = _NAMESPACE.match(whole)
    readings = [whole, whole[namespace.end() :]] if namespace else [whole]
    names = list(dict.fromkeys(names))
    meant = [name for name in names if name in readings]
    if not meant:
        folded = set(map(_folded, readings)) - {""}
        meant = [name for name in names if _folded(name) in folded]
    if len(meant) != 1:
        return None
    return meant[0], Repair((), "name", f"read the tool's name as {meant[0]}")


def _folded(name: str) -> str:
    return _SEPARATORS.sub("", name).casefold()


def read_repairing(text: str, path: JsonPath = ()) -> tuple[Any, list[Repair]]:
    r"""`{"a": "tea\_cup",}` gives `{"a": "tea\\_cup"}` and two repairs.

    Raises InvalidArguments if the text is not JSON even then.
    """
    try:
        return read_text(text), []
    except InvalidArguments:
        if len(text) > MAX_SIZE:
            raise
        done: dict[str, None] = {}
        if fenced := _FENCE.fullmatch(text.strip()):
            text, done["removed a code fence"] = fenced[1], None
        if text.lstrip().startswith(("{", "[", '"')):
            text = _TOKEN.sub(
                lambda m: m[1] + _repaired_token(m[2], done), text, _MOST_TOKENS
            )
        if not done:
            raise
    return read_text(text), [Repair(path, "text", message) for message in done]


def _repaired_token(token: str, done: dict[str, None]) -> str:
    if token == ",":
        done["removed a trailing comma"] = None
        return ""
    if not token.startswith('"'):
        return token
    if _UNKNOWN_ESCAPE.search(token.replace("\\\\", "..")):
        if _DOUBTFUL_ESCAPE.search(token):
            return token
        done["kept the backslash of an unknown escape"] = None
        token = "\\\\".join(_UNKNOWN_ESCAPE.split(token))
    escaped = token.replace("\n", "\\n").replace("\r", "\\r").replace("\t", "\\t")
    if escaped != token:
        done["escaped a raw line break or tab"] = None
    return escaped


class _RepairingDecoder(Decoder):
    """Mends the forms that only a target has: JSON text, and lists of pairs."""

    def __init__(self, plan: DecodePlan) -> None:
        super().__init__(plan)
        self.repairs: list[Repair] = []
        self.empty_texts: set[JsonPath] = set()
        """Where "" stood for JSON text. That is no value, so it can only be left out."""

    def text(self, text: str, at: JsonPath, wire: JsonPath) -> Any:
        if not text:
            self.empty_texts.add(at)
            return text
        try:
            value, repairs = read_repairing(text, at)
        except InvalidArguments:
            return super().text(text, at, wire)
        if at in self._unwrapped and has_keys(value, "value"):
            # This may be the value, or the wrapper around it.
            raise refusal(wire, 'must be an object with the key "value", not its text')
        self.repairs += repairs
        return value

    def pairs(
        self, step: Step, pairs: Any, into: dict[str, Any], at: JsonPath, wire: JsonPath
    ) -> Any:
        pairs = self._parsed(pairs, at, wire)
        if isinstance(pairs, list):
            pairs = [self._parsed(pair, at, wire) for pair in pairs]
        elif is_pair(pairs):
            pairs = [pairs]
            self.repairs.append(Repair(at, "list", "put one pair in a list"))
        return super().pairs(step, pairs, into, at, wire)

    def _parsed(self, value: Any, at: JsonPath, wire: JsonPath) -> Any:
        if not (isinstance(value, str) and value.lstrip().startswith(("[", "{"))):
            return value
        self.repairs.append(Repair(at, "parsed", "read the text as pairs"))
        return self.text(value, at, wire)

    def decode_reading(self, value: Any, at: JsonPath, from_text: bool) -> Any:
        """A new reading of the value at `at`, decoded as that value should have been."""
        if at in self._texts:
            return value  # what JSON text holds is in the spec's form already
        wire = self.wire_path(at)
        if from_text and at in self._unwrapped and has_keys(value, "value"):
            value = value["value"]
        return self.value(self._undecoded.get(at), value, at, wire)

    def is_encoded(self, at: JsonPath) -> bool:
        return at in self._undecoded


class _TooManyReadings(Exception):
    """Trying them all would take too long, so the call is refused."""


class Reading(NamedTuple):
    """One that does not fit still holds its repairs, so that the real fault can be told."""

    value: Any
    repairs: tuple[Repair, ...] = ()
    verdict: Literal["fits", "ambiguous", "misfit"] = "fits"


class _ValueRepairer:
    """For one call. `lists` are the host's values, and `decoder` the one that read the call."""

    def __init__(
        self,
        plan: RepairPlan,
        lists: Mapping[str, Any],
        decoder: _RepairingDecoder,
    ) -> None:
        self._plan = plan
        self._lists = lists
        self._decoder = decoder
        self._steps_left = _MOST_STEPS
        # Without these, a recursive union would take exponential time.
        self._readings: dict[tuple[int, JsonPath, bool], tuple[Any, Reading]] = {}
        self._parsed: dict[tuple[JsonPath, str], Reading | None] = {}

    def read(
        self, node: Node, value: Any, at: JsonPath, may_wrap: bool = True
    ) -> Reading:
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
            raise _TooManyReadings

    def _misfits(self, node: Node, holder: Any, start: int = 0) -> Iterator[Any]:
        """The indexes or keys of those members of a list or object that need a reading."""

        def fit(members: Any) -> bool:
            try:
                size = len(marshal.dumps(members))
            except ValueError:  # a WrittenFloat, which jsonschema-rs does not take
                return False
            self._take_steps(size // _BYTES_PER_STEP)
            return _members_fit(self._plan, node, members)

        return refused_members(holder, fit, start)

    def _resolved(self, node: Node) -> Node:
        while isinstance(node, dict) and node["op"] == "ref":
            node = self._plan["defs"][node["name"]]
        return node

    def _as_type(self, name: str, value: Any, at: JsonPath) -> Reading:
        if _has_type(value, name):
            return Reading(value)
        parsed = self._from_text(value, at)
        return parsed if parsed and _has_type(parsed.value, name) else _misfit(value)

    def _as_enum(self, node: EnumNode, value: Any, at: JsonPath) -> Reading:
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
        self, node: ArrayNode, value: Any, at: JsonPath, may_wrap: bool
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
        self, node: ArrayNode, value: list[Any], at: JsonPath, may_wrap: bool = True
    ) -> Reading:
        prefix, rest = node.get("prefix", ()), node["item"]

        def item(index: int) -> Reading:
            wanted = prefix[index] if index < len(prefix) else rest
            return self.read(wanted, value[index], (*at, index), may_wrap)

        first = range(min(len(prefix), len(value)))
        misfits = self._misfits(node, value, len(prefix))
        return _joined(value, chain(first, misfits), item)

    def _as_object(self, node: ObjectNode, value: Any, at: JsonPath) -> Reading:
        if not isinstance(value, dict):
            parsed = self._from_text(value, at)
            if parsed and isinstance(parsed.value, dict):
                return _after(parsed.repairs, self.read(node, parsed.value, at))
            return _misfit(value)
        misfits = self._misfits(node, value)
        reading = _joined(
            value, misfits, lambda k: self._as_member(node, k, value[k], at)
        )
        if all(key in value for key in node.get("required", ())):
            return reading
        return reading._replace(verdict="misfit")

    def _as_member(
        self, node: ObjectNode, key: str, member: Any, at: JsonPath
    ) -> Reading:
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
        self, variants: list[Node], value: Any, at: JsonPath, may_wrap: bool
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
        self, variants: list[Node], value: dict[str, Any], at: JsonPath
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

    def _from_text(self, text: Any, at: JsonPath) -> Reading | None:
        """The number, boolean, list or object that a string spells, through any layers of quotes."""
        if not isinstance(text, str):
            return None
        if (at, text) not in self._parsed:
            self._parsed[at, text] = None
            with suppress(InvalidArguments):
                self._parsed[at, text] = self._parse(text, at)
        return self._parsed[at, text]

    def _parse(self, value: Any, at: JsonPath) -> Reading | None:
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


def _left_out(value: Any, at: JsonPath) -> Repair:
    written = "null" if value is None else '""'
    return Repair(at, "absent", f"left out {written}, which the field does not allow")


def _after(repairs: tuple[Repair, ...], reading: Reading) -> Reading:
    return reading._replace(repairs=repairs + reading.repairs)


def _joined(
    holder: Any, keys: Iterable[Any], read: Callable[[Any], Reading]
) -> Reading:
    """A list or object with a reading in place of each of these members."""
    value, misfits, ambiguous = holder, 0, False
    repairs: list[Repair] = []
    for key in keys:
        part = read(key)
        if part.repairs:
            value = holder.copy() if value is holder else value
            value[key] = part.value
            if part.value is _LEFT_OUT:
                del value[key]
            repairs += part.repairs
        ambiguous |= part.verdict == "ambiguous"
        misfits += part.verdict == "misfit"
        if misfits > MAX_FAULTS:  # more than the model would be told of
            break
    if misfits:
        return Reading(value, tuple(repairs), "misfit")
    return Reading(value, tuple(repairs), "ambiguous" if ambiguous else "fits")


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


def _members_fit(plan: RepairPlan, node: Node, members: Any) -> bool:
    """Whether some keys of an object, or some items after a list's prefix, fit as they are.

    jsonschema-rs tells this a hundred times sooner than a reading does. It may miss a fit, as of
    a host's list, but never claims one that a reading would not find.
    """
    if id(plan) not in _COMPILED:
        _COMPILED[id(plan)] = plan, compile_schema(_plan_schema(plan)).is_valid
    return _COMPILED[id(plan)][1]({_node_name(node): members})


def _node_name(node: Node) -> str:
    return node.replace(" ", "-") if isinstance(node, str) else str(id(node))


def _plan_schema(plan: RepairPlan) -> dict[str, Any]:
    """One schema for all nodes: under each node's name, what it asks of its members."""
    defs: dict[str, Any] = {}
    pending = [plan["root"]]

    def ref(node: Node) -> dict[str, str]:
        pending.append(node)
        return {"$ref": f"#/$defs/{_node_name(node)}"}

    while pending:
        node = pending.pop()
        if _node_name(node) not in defs:
            defs[_node_name(node)] = _node_schema(plan, node, ref)
    members = {
        name: {key: schema[key] for key in _OF_MEMBERS if key in schema}
        for name, schema in defs.items()
        if isinstance(schema, dict)
    }
    return {"properties": members, "additionalProperties": False, "$defs": defs}


def _node_schema(plan: RepairPlan, node: Node, ref: Callable[[Node], Any]) -> Any:
    if isinstance(node, str):
        return _SCALARS.get(node, {"type": node})
    if node["op"] == "ref":
        return ref(plan["defs"][node["name"]])
    if node["op"] == "enum":
        return {"enum": node["values"]} if node.get("values") else False
    if node["op"] == "union":
        return {"anyOf": [False, *map(ref, node["variants"])]}
    if node["op"] == "array":
        prefix = list(map(ref, node.get("prefix", ())))
        schema = {"type": "array", "items": ref(node["item"])}
        return {**schema, "prefixItems": prefix} if prefix else schema
    return {
        "type": "object",
        "required": node.get("required", []),
        "properties": {key: ref(n) for key, n in node.get("fields", {}).items()},
        "additionalProperties": ref(node.get("rest", "any")),
    }
