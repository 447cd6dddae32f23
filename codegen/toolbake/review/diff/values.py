"""The values that a type allows: its alternatives, their bounds, and samples.

A "leaf" is one alternative of a type, with references and unions flattened away.
"""

import json
import math
import re
from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from itertools import combinations, islice, product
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
from ...ir.queries import are_disjoint, canonical_json, distinct, resolved, tags
from ...ir.rewrite import merge_info, with_outer_info
from ...jsonschema.formats import CHECKED_FORMATS
from ...jsonschema.keywords import NUMBER_LIMITS, walk, words
from ...names import unique
from ...runtime.core.faults import short_json
from ...runtime.core.json_data import json_type, kind_of
from ...runtime.core.schema_validator import compile_schema

Leaf: TypeAlias = Scalar | Enum | Array | Object

ANY = Anything()
_EVERY_KIND: tuple[Leaf, ...] = (
    *map(Scalar, ("string", "number", "boolean", "null")),
    Object((), ANY),
    Array(ANY),
)
_LISTED_INTEGERS = 256
_OF_KIND = {
    "string": words("minLength maxLength pattern format"),
    "number": NUMBER_LIMITS,
    "integer": NUMBER_LIMITS,
}
_ENDS = {"minimum": 0, "exclusiveMinimum": 1, "maximum": 0, "exclusiveMaximum": -1}

# For samples.
_MAX_CHARACTERS = 5_000
_MAX_DEPTH = 12
_PER_TYPE = 4
_TEXTS = (
    "text",
    "two words",
    "",
    *["a", "A", "1", "0", "Ab-1_c", "北京", "../a;b", "(", "/a", "1.2.3"],
    *["2030-01-31", "2030-01-31T12:00:00Z", "12:00:00Z", "12:00", "P1D"],
    *[
        "a@example.com",
        "https://example.com/a",
        "example.com",
        "192.0.2.1",
        "2001:db8::1",
    ],
    "123e4567-e89b-42d3-a456-426614174000",
)


class SchemaVersion:
    """The old or the new version of a schema.

    The caches are keyed by identity, so each holds on to its node.
    """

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


_End: TypeAlias = tuple[float, int]
"""A bound, then 1 if it lies just above that number, or -1 if just below."""


def is_checked(word: str, value: Any) -> bool:
    if word == "format":
        return value in CHECKED_FORMATS
    return not word.startswith("content")


def number_range(node: Type) -> tuple[_End, _End]:
    """The lowest and the highest number that it allows."""
    ends = [(w, (v, _ENDS[w])) for w, v in node.info.limits if w in _ENDS]
    low = max((end for w, end in ends if "inimum" in w), default=(-math.inf, 0))
    high = min((end for w, end in ends if "aximum" in w), default=(math.inf, 0))
    if isinstance(node, Scalar) and node.kind == "integer":
        if low[0] != -math.inf:
            low = math.floor(low[0]) + 1 if low[1] else math.ceil(low[0]), 0
        if high[0] != math.inf:
            high = math.ceil(high[0]) - 1 if high[1] else math.floor(high[0]), 0
    return low, high


def size_range(node: Type, what: str) -> tuple[int, float]:
    """The least and the most of its `Length`, `Items` or `Properties`."""
    limits = node.info.limits
    least = [int(value) for word, value in limits if word == f"min{what}"]
    most = [value for word, value in limits if word == f"max{what}"]
    if isinstance(node, Object):
        least.append(sum(field.required for field in node.fields))
        most += [len(node.fields)] if isinstance(node.rest, Nothing) else []
    return max(least, default=0), min(most, default=math.inf)


def unmet_limits(have: Type, want: Type) -> Iterator[tuple[str, Any]]:
    """The limits of `want` that a value of `have`, a type of the same kind, may break."""
    for word, value in want.info.limits:
        applies = word in _applicable(have) and is_checked(word, value)
        if applies and not _implies(have, word, value):
            yield word, value


def _applicable(node: Type) -> frozenset[str]:
    if isinstance(node, Scalar):
        return _OF_KIND.get(node.kind, frozenset())
    if isinstance(node, Array):
        return words("minItems maxItems uniqueItems")
    return words("minProperties maxProperties")


def _implies(have: Type, word: str, value: Any) -> bool:
    if (word, value) in have.info.limits:
        return True
    if word in _ENDS:
        low, high = number_range(have)
        end: _End = value, _ENDS[word]
        return low >= end if "inimum" in word else high <= end
    if word.startswith(("min", "max")):
        least, most = size_range(have, word[3:])
        return bool(least >= value if word.startswith("min") else most <= value)
    if word == "multipleOf":
        steps = [step for w, step in have.info.limits if w == word]
        steps += [1] if isinstance(have, Scalar) and have.kind == "integer" else []
        return any(Fraction(str(step)) % Fraction(str(value)) == 0 for step in steps)
    return word == "uniqueItems" and size_range(have, "Items")[1] < 2


class Sampler:
    """Values that a type is likely to allow, plain ones first. Callers check what they use."""

    def __init__(self, version: SchemaVersion) -> None:
        self.version = version
        self._simplest: dict[tuple[int, int], list[Any]] = {}

    def simplest(self, node: Type, depth: int = 0) -> list[Any]:
        """The plainest values of a type; none if it is too deep or too large."""
        if (key := (id(node), depth)) not in self._simplest:
            leaves = self.version.leaves(node) if depth <= _MAX_DEPTH else []
            lists = [list(islice(self.values(x, (), depth), _PER_TYPE)) for x in leaves]
            lists = sorted(filter(None, lists), key=lambda values: _weight(values[0]))
            self._simplest[key] = [
                v for n in range(_PER_TYPE) for vs in lists for v in vs[n : n + 1]
            ]
        return self._simplest[key]

    def values(self, leaf: Leaf, near: Iterable[Leaf], depth: int = 0) -> Iterator[Any]:
        """Values of `leaf`, with those at its own bounds and at the bounds of `near`."""
        bounded = [leaf, *near]
        candidates: Iterable[Any]
        if (listed := listed_values(leaf)) is not None:
            candidates = listed
        elif isinstance(leaf, Object):
            candidates = self._objects(leaf, bounded, depth + 1)
        elif isinstance(leaf, Array):
            candidates = self._arrays(leaf, bounded, depth + 1)
        elif isinstance(leaf, Scalar) and leaf.kind != "string":
            candidates = _numbers(leaf, bounded)
        else:
            candidates = _texts(leaf, bounded)
        for value in candidates:
            small = len(json.dumps(value)) <= _MAX_CHARACTERS
            if small and self.version.meets_keywords(leaf, value) is not False:
                yield value

    def _objects(self, leaf: Object, bounded: list[Leaf], depth: int) -> Iterator[Any]:
        least = {
            f.name: self.simplest(f.type, depth) for f in leaf.fields if f.required
        }
        if not all(least.values()):
            return
        base = {name: values[0] for name, values in least.items()}
        yield base
        options = {f.name: self.simplest(f.type, depth) for f in leaf.fields}
        firsts = {name: values[0] for name, values in options.items() if values}
        yield from ({**base, n: v} for n, v in firsts.items() if n not in base)
        yield firsts
        others = self.simplest(leaf.rest or ANY, depth)
        for size in _sizes(bounded, "Properties"):
            keys = (unique(f"other{n or ''}", options, "") for n in range(size))
            extra = dict.fromkeys(keys, others[0]) if others else {}
            for more in (firsts, {}):
                yield dict(
                    islice({**base, **more, **extra}.items(), max(size, len(base)))
                )
        yield from ({**base, key: v} for key in ("other", "A b") for v in others[:2])
        for start in (base, firsts):
            yield from ({**start, n: v} for n, vs in options.items() for v in vs[1:])

    def _arrays(self, leaf: Array, bounded: list[Leaf], depth: int) -> Iterator[Any]:
        fixed = [self.simplest(type, depth) for type in leaf.prefix]
        items = self.simplest(leaf.item, depth)
        sizes = _sizes(bounded, "Items", max(len(fixed), 1))
        for size, step in product(sizes, (0, 1)):
            columns = [*fixed, *[items] * size][:size]
            if all(columns):
                yield [c[n * step % len(c)] for n, c in enumerate(columns)]
        if all(fixed):
            yield from ([*(c[0] for c in fixed), item] for item in items)


def _weight(value: Any) -> tuple[bool, int]:
    return value is None, len(str(value)) if isinstance(value, dict | list) else 0


def _sizes(bounded: list[Leaf], what: str, plain: int = 1) -> list[int]:
    ends = [end for leaf in bounded for end in size_range(leaf, what)]
    around = (end + step for end in ends for step in (0, 1, -1))
    sizes = (int(n) for n in (plain, *around, 2) if 0 <= n <= _MAX_CHARACTERS)
    return list(dict.fromkeys(sizes))


def _texts(leaf: Leaf, bounded: list[Leaf]) -> Iterator[str]:
    notes = dict(leaf.info.annotations)
    given = [*notes.get("examples", ()), notes.get("default")]
    yield from distinct((*(v for v in given if isinstance(v, str)), *_TEXTS))
    # For a pattern: what the description quotes, and runs as long as the pattern counts.
    yield from re.findall(r"""['"`]([^'"`\s]{1,80})['"`]""", leaf.info.description)
    patterns = " ".join(v for word, v in leaf.info.limits if word == "pattern")
    counted = map(int, re.findall(r"[{,](\d{1,3})(?=[,}])", patterns))
    for size in (*_sizes(bounded, "Length"), *counted):
        yield from (letter * size for letter in "aA1")


def _numbers(leaf: Scalar, bounded: list[Leaf]) -> Iterator[float]:
    ends = [
        end
        for other in bounded
        for end, _ in number_range(other)
        if abs(end) != math.inf
    ]
    steps = [Fraction(str(v)) for w, v in leaf.info.limits if w == "multipleOf"]
    step = steps[0] if steps else Fraction(1)
    numbers: list[Fraction] = []
    for point in map(Fraction, map(str, (1, *ends, 100))):
        numbers += (step * (point // step + offset) for offset in (0, 1, -1, 2, -2))
    if leaf.kind == "number":
        points = [Fraction(str(end)) for end in (1, *ends)]
        numbers += (*points, *((a + b) / 2 for a, b in product(points, repeat=2)))
        numbers += (
            p + Fraction(offset, 10) for p in points for offset in (5, -5, 1, -1)
        )
    for number in dict.fromkeys(numbers):
        if number.denominator == 1:
            yield int(number)
        elif leaf.kind == "number" and abs(number) < 2**53:
            yield float(number)
