"""Finds a `oneOf` whose branches overlap, and makes it the `anyOf` that was meant.

`oneOf: [{type: integer}, {type: number}]` refuses 1, which meets both branches. A branch
overlaps another if a value that is written for it, with only the keys that it names, may meet
the other too. So `oneOf: [{required: [a]}, {required: [b]}]` stays, and still refuses a value
with both keys. So does a branch with a condition, whose author has set it apart.
"""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import combinations, product
from typing import Any

from ..documents import plain
from ..jsonschema.formats import CHECKED_FORMATS
from ..jsonschema.keywords import (
    ANNOTATIONS,
    IN_PLACE,
    NUMBER_LIMITS,
    TYPES,
    children,
    types_of,
    walk,
    words,
)
from ..runtime.core.json_data import kind_of
from ..runtime.core.schema_validator import compile_schema
from .schema import in_order
from .source_tools import Schema, TaggedBranches, applied, nodes_of

_MAX_SHAPES = 256  # of one branch: unions multiply
_MAX_DEPTH = 3  # at which a difference between two objects is looked for
_TESTS = words("not if")
_CONDITIONS = _TESTS | words("dependentRequired dependentSchemas")
_OTHER_KEYS = words("additionalProperties unevaluatedProperties patternProperties")
_JOINING = IN_PLACE | {"$ref"}
_KEYWORDS_OF = {
    "object": words("properties required additionalProperties"),
    "array": words("items prefixItems minItems maxItems"),
    "string": words("pattern minLength maxLength"),
    "number": NUMBER_LIMITS,
}
_OF_SCALARS = _KEYWORDS_OF["string"] | NUMBER_LIMITS | words("type enum const format")
# Two formats overlap if one of these meets both.
_SAMPLES = (
    "2026-01-02", "2026-01-02T03:04:05Z", "03:04:05Z", "P1D", "a@example.com", "example.com",
    "192.0.2.1", "2001:db8::1", "https://example.com/a", "/a", "0/a",
    "123e4567-e89b-12d3-a456-426614174000",
)  # fmt: skip
_LITERAL_START = re.compile(r"\^((?:[\w:/#@ -](?![?*{]))*)[^|]*")


def repair_overlaps(
    nodes: Sequence[Schema], are_closed: bool, is_description: bool
) -> Iterator[Schema]:
    """Changes each such `oneOf` in place, and yields its node.

    With `are_closed`, the compiler closes each object that is silent on other keys.
    A description only documents what its server takes. Any other schema is itself the rule, so
    it is changed only where its branches are objects that require nothing, and so all meet.
    """
    # One node may stand in several places.
    unions = {
        id(node): node
        for node in nodes
        if len(node.get("oneOf", ())) > 1
        and (is_description or all(map(_requires_nothing, node["oneOf"])))
    }
    if not unions:
        return
    tested, joined = set(), set()
    for node in (node for node in nodes if not _JOINING.isdisjoint(node)):
        tested |= {id(each) for test in children(node, _TESTS) for each in walk(test)}
        if are_closed and ("properties" in node or "allOf" in node):
            joined |= {id(each) for each in applied(node)}
    for node in (unions[key] for key in unions if key not in tested):
        # Branches are closed one by one only where no keys are listed beside them.
        is_closed = are_closed and id(node) not in joined
        if _has_overlap(_branches(node), is_closed):
            if is_closed:
                node["oneOf"] = _kept_apart(node["oneOf"])
            make_inclusive(node)
            yield node
        elif _refuses_own_null(node):
            node["oneOf"] = [{"oneOf": node["oneOf"]}, {"type": "null"}]
            make_inclusive(node)
            yield node


def _requires_nothing(branch: Any) -> bool:
    shapes = _shapes([branch])
    return bool(shapes) and all(s.fields and not s.required for s in shapes)


def make_inclusive(node: Schema) -> None:
    """Change the node's `oneOf` to `anyOf`, in place."""
    branches = {"anyOf": node.pop("oneOf")}
    if "anyOf" in node:
        branches = {"allOf": [*node.get("allOf", ()), branches]}
    ordered = in_order(node | branches)
    node.clear()
    node.update(ordered)


def _kept_apart(branches: list[Any]) -> list[Any]:
    """Closes small objects, whose keys `closed: arguments` would let mix in an `anyOf`."""
    objects = {n: own for n, b in enumerate(branches) if (own := _open_object(b))}
    keys = [own["properties"].keys() for own in objects.values()]
    if all(a <= b or b <= a for a, b in combinations(keys, 2)):
        return branches
    kept = list(branches)
    for n, own in objects.items():
        kept[n] = closed = in_order(own | {"additionalProperties": False})
        if own is not branches[n]:
            kept[n] = branches[n] | {
                "$ref": replace(branches[n]["$ref"], schema=closed)
            }
    return kept


def _open_object(branch: Any) -> Schema | None:
    """The branch, or the flat type that it names, if that lists all its keys and is silent on others."""
    if isinstance(branch, dict) and branch.keys() - ANNOTATIONS == {"$ref"}:
        branch = branch["$ref"].schema
        if sum("properties" in node for node in nodes_of([branch])) > 1:
            return None
    if not isinstance(branch, dict) or branch.keys() & (_JOINING | _OTHER_KEYS):
        return None
    listed = branch.get("properties", {})
    return branch if listed and listed.keys() >= {*branch.get("required", ())} else None


class _Shape:
    """One way to meet a schema, with a branch chosen in each union. All the `parts` hold."""

    def __init__(self, parts: list[Schema]) -> None:
        self.parts = parts
        self.keywords = {key for part in parts for key in part}
        self.required = {key for part in parts for key in part.get("required", ())}
        self.fields: dict[str, list[Any]] = {}
        self._members: dict[str, list[_Shape]] = {}
        self.allowed = set(TYPES)
        for part in parts:
            for key, field in part.get("properties", {}).items():
                self.fields.setdefault(key, []).append(field)
            if types := types_of(part):
                self.allowed &= {*types, *["integer"] * ("number" in types)}
        listed = [*([value] for value in self.all("const")), *self.all("enum")]
        self.values: list[Any] | None = plain(listed[0]) if listed else None
        implied = {t for t, keys in _KEYWORDS_OF.items() if keys & self.keywords}
        self.meant = (
            self.allowed if "type" in self.keywords else implied or self.allowed
        )
        """The types of the values that are written for it."""

    def all(self, keyword: str) -> list[Any]:
        return [part[keyword] for part in self.parts if keyword in part]

    def takes(self, value: Any) -> bool:
        """Exact for a scalar. Of a list or an object, only the type and the listed values count."""
        return kind_of(value) in self.allowed and self._validator.is_valid(value)

    @cached_property
    def _validator(self) -> Any:
        rules = [{k: p[k] for k in p if k in _OF_SCALARS} for p in self.parts]
        try:
            return compile_schema({"allOf": [True, *plain(rules)]})
        except ValueError:  # a bad pattern, which the reader has reported
            return compile_schema(False)

    def shapes_of(self, key: str, is_closed: bool) -> list["_Shape"]:
        """Those of a key's value."""
        if key not in self._members:
            schemas = self.fields.get(key, [])
            if not schemas and "patternProperties" not in self.keywords:
                schemas = self.all("additionalProperties") + self.all(
                    "unevaluatedProperties"
                )
                if (
                    not schemas
                    and is_closed
                    and self.fields
                    and key not in self.required
                ):
                    schemas = [False]
            self._members[key] = _shapes(schemas)
        return self._members[key]

    @cached_property
    def first_item(self) -> list["_Shape"]:
        return _shapes(
            [p.get("prefixItems", [p.get("items", True)])[0] for p in self.parts]
        )


def _shapes(schemas: Sequence[Any]) -> list[_Shape]:
    """The ways to meet all of the schemas."""
    shapes: list[_Shape] = []
    ways: list[tuple[list[Schema], list[Any]]] = [([], list(schemas))]
    for _ in range(_MAX_SHAPES * 2):
        if not ways:
            break
        parts, todo = ways.pop()
        while todo and todo[-1] is not False:
            node = todo.pop()
            if isinstance(node, tuple):  # the branches of a union
                ways += [([*parts], [*todo, branch]) for branch in node[1:]]
                todo.append(node[0])
            elif isinstance(node, dict) and not any(node is part for part in parts):
                parts.append(node)
                todo += [tuple(node[key]) for key in ("anyOf", "oneOf") if key in node]
                todo += node.get("allOf", ())
                todo += [node["$ref"].schema] if "$ref" in node else []
        if not todo:
            shapes.append(_Shape(parts))
    return shapes


def _branches(node: Schema) -> list[tuple[int, _Shape]]:
    """Each shape with its branch's position. A null that the node itself allows is left aside."""
    branches = node["oneOf"]
    tags = [branches.tag] if isinstance(branches, TaggedBranches) else []
    beside = {"required": [*node.get("required", ()), *tags]}
    if types := [name for name in types_of(node) if name != "null"]:
        beside["type"] = types
    listed = enumerate(branches)
    return [(n, shape) for n, branch in listed for shape in _shapes([beside, branch])]


def _refuses_own_null(node: Schema) -> bool:
    """As `{type: [object, "null"], oneOf: [{required: [a]}, {required: [b]}]}` does."""
    takers = (any(s.takes(None) for s in _shapes([b])) for b in node["oneOf"])
    return "null" in types_of(node) and sum(takers) > 1


def _has_overlap(shapes: list[tuple[int, _Shape]], is_closed: bool) -> bool:
    # There may be thousands of constants, so those are not compared in pairs.
    owners: dict[str, int] = {}
    for n, shape in shapes:
        if any(owners.setdefault(repr(v), n) != n for v in shape.values or ()):
            return True
    return any(
        _may_meet(own, other, is_closed, 0)
        for n, own in shapes
        if own.values is None
        for m, other in shapes
        if m != n
    )


def _may_meet(own: _Shape, other: _Shape, is_closed: bool, depth: int) -> bool:
    """Whether a value that is written for `own` may meet `other`."""
    if values := own.values or other.values:
        return any(own.takes(value) and other.takes(value) for value in values)
    kinds = own.meant & other.allowed
    if "null" in kinds and "type" in own.keywords:
        return True
    if _CONDITIONS & (own.keywords | other.keywords):
        return False
    return bool(
        kinds & {"null", "boolean"}
        or (kinds & {"integer", "number"} and _numbers_meet(own, other))
        or ("string" in kinds and _strings_meet(own, other))
        or ("array" in kinds and _lists_meet(own, other, is_closed, depth))
        or ("object" in kinds and _objects_meet(own, other, is_closed, depth))
    )


def _members_meet(
    own: list[_Shape], other: list[_Shape], is_closed: bool, depth: int
) -> bool:
    pairs = product(own, other)
    return any(
        depth == _MAX_DEPTH or _may_meet(a, b, is_closed, depth + 1) for a, b in pairs
    )


def _numbers_meet(own: _Shape, other: _Shape) -> bool:
    both = _Shape(own.parts + other.parts)
    low = max(both.all("minimum") + both.all("exclusiveMinimum"), default=-math.inf)
    high = min(both.all("maximum") + both.all("exclusiveMaximum"), default=math.inf)
    if len({*both.all("multipleOf")}) > 1:
        return False  # "a multiple of 3 or of 5, but not of both"
    return bool(low < high or (low == high and both.takes(low)))


def _sizes(own: _Shape, other: _Shape, unit: str) -> tuple[float, float]:
    least = max(own.all(f"min{unit}") + other.all(f"min{unit}"), default=0)
    return least, min(own.all(f"max{unit}") + other.all(f"max{unit}"), default=math.inf)


def _strings_meet(own: _Shape, other: _Shape) -> bool:
    least, most = _sizes(own, other, "Length")
    patterns = own.all("pattern") + other.all("pattern")
    starts = [match[1] for p in patterns if (match := _LITERAL_START.fullmatch(p))]
    if least > most or not all(max(starts, key=len).startswith(s) for s in starts):
        return False
    if len({*own.all("format"), *other.all("format")} & CHECKED_FORMATS) < 2:
        return True
    return any(own.takes(text) and other.takes(text) for text in _SAMPLES)


def _lists_meet(own: _Shape, other: _Shape, is_closed: bool, depth: int) -> bool:
    least, most = _sizes(own, other, "Items")
    if least > most or not least:
        return least <= most
    return _members_meet(own.first_item, other.first_item, is_closed, depth)


def _objects_meet(own: _Shape, other: _Shape, is_closed: bool, depth: int) -> bool:
    """Judged by the least value: one with only the keys that either requires."""
    needed = own.required | other.required
    least, most = _sizes(own, other, "Properties")
    # A map names no keys, so any key may be written for it.
    is_map = not own.fields and (not own.required or own.keywords & _OTHER_KEYS)
    if not is_map and not needed <= own.required | own.fields.keys():
        return False
    if max(least, len(needed)) > most:
        return False

    def is_shared(key: str) -> bool:
        shapes = own.shapes_of(key, is_closed), other.shapes_of(key, is_closed)
        return _members_meet(*shapes, is_closed, depth)

    def is_no_tag(key: str) -> bool:
        return not all(shape.values for shape in own.shapes_of(key, is_closed))

    spare = (key for key in [*own.fields, *[""] * bool(is_map)] if key not in needed)
    return all(map(is_shared, sorted(needed, key=is_no_tag))) and (
        len(needed) >= least or any(map(is_shared, spare))
    )
