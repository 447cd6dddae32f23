"""The old or the new version of a schema, with each type flattened to its alternatives ("leaves")."""

import math
from collections.abc import Callable, Iterator
from itertools import combinations
from typing import Any, TypeAlias

from ...ir import (
    Anything,
    Array,
    Defs,
    Enum,
    Info,
    Nothing,
    Object,
    Ref,
    Scalar,
    Type,
    Union,
)
from ...ir.queries import are_disjoint, canonical_json, resolved, tags
from ...ir.rewrite import merge_info, with_outer_info
from ...jsonschema.keywords import walk
from ...runtime.core.faults import short_json
from ...runtime.core.json_data import json_type, kind_of
from ...runtime.core.schema_validator import compile_schema
from .limits import number_range

Leaf: TypeAlias = Scalar | Enum | Array | Object

ANY = Anything()
_EVERY_KIND: tuple[Leaf, ...] = (
    *map(Scalar, ("string", "number", "boolean", "null")),
    Object((), ANY),
    Array(ANY),
)
_LISTED_INTEGERS = 256


class SchemaVersion:
    """The caches are keyed by identity, so each holds on to its node."""

    def __init__(self, defs: Defs) -> None:
        self.defs = defs
        self._leaves: dict[int, tuple[Type, list[Leaf]]] = {}
        self._checks: dict[int, tuple[Leaf, Callable[[Any], bool | None]]] = {}

    def leaves(self, node: Type) -> list[Leaf]:
        """`string | null` with a minLength gives both, each with it. `oneOf` reads as `anyOf`."""
        if id(node) not in self._leaves:
            self._leaves[id(node)] = node, list(self._flattened(node, Info()))
        return self._leaves[id(node)][1]

    def _flattened(self, node: Type, outer: Info) -> Iterator[Leaf]:
        info = merge_info(outer, node.info)
        if isinstance(node, Ref):
            yield from self._flattened(self.defs[node.name], info)
        elif isinstance(node, Union):
            for variant in node.variants:
                yield from self._flattened(variant, info)
        elif isinstance(node, Anything):
            yield from (with_outer_info(info, leaf) for leaf in _EVERY_KIND)
        elif isinstance(node, Leaf):
            yield with_outer_info(outer, node)

    def may_overlap(self, node: Type) -> bool:
        """Whether some value may be refused for meeting two branches of a `oneOf`."""
        node = resolved(node, self.defs)
        if not isinstance(node, Union):
            return False
        if any(map(self.may_overlap, node.variants)):
            return True
        if not node.exclusive or are_disjoint(node.variants, self.defs):
            return False
        return not all(
            never_overlap(x, y) or are_disjoint((x, y), self.defs)
            for one, other in combinations(node.variants, 2)
            for x in self.leaves(one)
            for y in self.leaves(other)
        )

    def admits(self, leaf: Leaf, value: Any) -> bool | None:
        """None if it takes more than the leaf's own keywords to tell."""
        kind = kind_of(value)
        if isinstance(leaf, Enum) or kind_of_leaf(leaf) in (kind, json_type(kind)):
            verdict = self.meets_keywords(leaf, value)
            return None if verdict and isinstance(leaf, Array | Object) else verdict
        return False

    def meets_keywords(self, leaf: Leaf, value: Any) -> bool | None:
        if id(leaf) not in self._checks:
            self._checks[id(leaf)] = leaf, _check(leaf)
        return self._checks[id(leaf)][1](value)

    def tags(self, leaf: Leaf) -> dict[str, set[str]]:
        values = tags(leaf, self.defs) if isinstance(leaf, Object) else {}
        return {key: set(map(canonical_json, values)) for key, values in values.items()}

    def summary(self, node: Type) -> str:
        if isinstance(resolved(node, self.defs), Anything):
            return "any value"
        words = (
            (
                f"one of {short_json(leaf.values)}"
                if isinstance(leaf, Enum)
                else kind_of_leaf(leaf)
            )
            for leaf in self.leaves(node)
        )
        return " or ".join(dict.fromkeys(words)) or "no value"


def kind_of_leaf(leaf: Leaf) -> str:
    return leaf.kind if isinstance(leaf, Scalar) else type(leaf).__name__.lower()


def listed_values(leaf: Leaf) -> tuple[Any, ...] | None:
    """Every value that the leaf may allow, if they are few."""
    if isinstance(leaf, Enum):
        return leaf.values
    if kind_of_leaf(leaf) == "integer":
        (low, _), (high, _) = number_range(leaf)
        if high < low + _LISTED_INTEGERS:
            return tuple(range(math.ceil(low), math.floor(high) + 1))
    return {"boolean": (True, False), "null": (None,)}.get(kind_of_leaf(leaf))


def never_overlap(one: Leaf, other: Leaf) -> bool:
    """Whether they are objects, of which one requires a key that the other refuses."""
    if not (isinstance(one, Object) and isinstance(other, Object)):
        return False
    return any(
        isinstance(closed.rest, Nothing)
        and {f.name for f in asking.fields if f.required}
        - {f.name for f in closed.fields}
        for closed, asking in ((one, other), (other, one))
    )


def _check(leaf: Leaf) -> Callable[[Any], bool | None]:
    rules = [
        rule.schema
        for rule in leaf.info.rules
        if rule.standalone and not any("$ref" in node for node in walk(rule.schema))
    ]
    constraints = [*rules, *({word: value} for word, value in leaf.info.limits)]
    if isinstance(leaf, Enum):
        constraints.append({"enum": list(leaf.values)})
    validator = compile_schema({"allOf": [True, *constraints]})
    passed = True if len(rules) == len(leaf.info.rules) else None
    return lambda value: validator.is_valid(value) and passed
