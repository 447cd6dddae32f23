"""Values that a type is likely to allow, plain ones first. Callers check what they use."""

import json
import math
import re
from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import islice, product
from typing import Any

from ...ir import Array, Object, Scalar, Type
from ...ir.queries import distinct
from ...names import unique
from .limits import number_range, size_range
from .schema_version import ANY, Leaf, SchemaVersion, listed_values

MAX_CHARACTERS = 5_000
MAX_DEPTH = 12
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


class Sampler:
    def __init__(self, version: SchemaVersion) -> None:
        self.version = version
        self._simplest: dict[tuple[int, int], list[Any]] = {}

    def simplest(self, node: Type, depth: int = 0) -> list[Any]:
        """The plainest values of a type; none if it is too deep or too large."""
        if (key := (id(node), depth)) not in self._simplest:
            leaves = self.version.leaves(node) if depth <= MAX_DEPTH else []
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
            small = len(json.dumps(value)) <= MAX_CHARACTERS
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
    sizes = (int(n) for n in (plain, *around, 2) if 0 <= n <= MAX_CHARACTERS)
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
