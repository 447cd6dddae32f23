"""Proves that one type holds every value of another, or lists the gaps in the proof.

The type whose values are tested is read generously, and the one that must hold them strictly:
so no gaps means no such value, save for the two allowances that `objects` states.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from ...diagnostics import Mark
from ...ir import Anything, Array, Enum, Object, Type
from ...ir.queries import resolved
from ...runtime.arguments.faults import short_json
from ...runtime.arguments.json_types import json_type
from ...runtime.arguments.schema_validator import compile_schema
from .change import altered
from .limits import counts, unmet_limits
from .mismatch import Gap, Step, once
from .objects import object_gaps
from .sameness import Sameness
from .schema_version import Leaf, Side, cannot_meet, kind_of_leaf, listed_values

MAX_DEPTH = 64


class Comparison:
    """Whether the values of `have` are values of `want`. `forward` if `have` is the old side."""

    def __init__(self, have: Side, want: Side, forward: bool, results: bool) -> None:
        self.have, self.want = have, want
        self.forward, self.results = forward, results
        self.same = Sameness(have.defs, want.defs)
        self._assumed: dict[tuple[int, int], None] = {}
        self._failed: dict[tuple[int, int], list[Gap]] = {}
        self._depth = 0

    def gaps(self, have: Type, want: Type) -> list[Gap]:
        """A pair that is being compared is assumed to fit, which ends recursion."""
        pair = id(have), id(want)
        if pair in self._failed or pair in self._assumed:
            return self._failed.get(pair, [])
        known = len(self._assumed)
        self._assumed[pair] = None
        self._depth += 1
        found = once(self._between(have, want))
        self._depth -= 1
        if found:
            self._failed[pair] = found
            while len(self._assumed) > known:  # these may rest on this pair
                self._assumed.popitem()
        return found

    def mark(self, have: Type, want: Type) -> Mark | None:
        return (want if self.forward else have).info.mark

    def altered(self, what: str, have: str, want: str) -> str:
        return altered(what, *((have, want) if self.forward else (want, have)))

    def _between(self, have: Type, want: Type) -> Iterator[Gap]:
        ours, theirs = tuple(self.have.leaves(have)), tuple(self.want.leaves(want))
        plain = not any(leaf.info.limits or leaf.info.rules for leaf in theirs)
        if plain and isinstance(resolved(want, self.want.defs), Anything):
            return
        if self.same.types(have, want):
            return
        kinds = self.have.summary(have), self.want.summary(want)
        gap = Gap(
            self.altered("type", *kinds), self.mark(have, want), True, ours, theirs
        )
        if self._depth > MAX_DEPTH:
            message = f"changed over {MAX_DEPTH} levels down"
            yield replace(gap, message=message, sure=False)
            return
        for leaf in ours:
            near = self._near(leaf, ours, theirs)
            if listed_values(leaf) is None and near:
                yield from self._closest(leaf, near)
            elif listed_values(leaf) is None:
                yield self._unmatched(leaf, replace(gap, leaves=(leaf,)))
            elif lost := list(self._lost_values(leaf, replace(gap, leaves=(leaf,)))):
                yield from self._closest(leaf, near) if near else lost
        if self.want.may_overlap(want):
            message = '"oneOf" changed, and a value may meet two of its branches'
            yield replace(gap, message=message, sure=False)

    def _near(
        self, leaf: Leaf, ours: tuple[Leaf, ...], theirs: tuple[Leaf, ...]
    ) -> list[Leaf]:
        """The alternatives that may hold the values of `leaf`."""
        if isinstance(leaf, Enum):
            return []
        kind = kind_of_leaf(leaf)
        found = [y for y in theirs if kind_of_leaf(y) in (kind, json_type(kind))]
        if len(found) == 1 == sum(kind_of_leaf(x) == kind for x in ours):
            return found
        tags = self.have.tags(leaf)
        return [
            other
            for other in found
            if all(v & tags.get(key, v) for key, v in self.want.tags(other).items())
        ]

    def _closest(self, leaf: Leaf, near: list[Leaf]) -> list[Gap]:
        near = [other for other in near if not cannot_meet(leaf, other)] or near
        tries = []
        for other in near:
            if not (found := list(self._within(leaf, other))):
                return []
            tries.append((-len(_keys(leaf) & _keys(other)), len(found), found))
        *_, found = min(tries, key=lambda one: one[:2])
        # What one alternative refuses, another may take.
        return [replace(gap, sure=gap.sure and len(near) == 1) for gap in found]

    def _unmatched(self, leaf: Leaf, gap: Gap) -> Gap:
        if any(kind_of_leaf(other) == kind_of_leaf(leaf) for other in gap.against):
            tags = self.have.tags(leaf).items()
            told = ", ".join(f"{key} {' or '.join(sorted(v))}" for key, v in tags)
            message = self.altered("the variant", f"with {told}", "")
            gap = replace(gap, message=message)
        # Limits may leave just the values that an enum lists.
        few = leaf.info.limits and any(isinstance(y, Enum) for y in gap.against)
        return replace(
            gap,
            sure=not few,
            shows=lambda v: not any(self.want.admits(y, v) for y in gap.against),
        )

    def _lost_values(self, leaf: Leaf, gap: Gap) -> Iterator[Gap]:
        lost: dict[bool, list[Any]] = {True: [], False: []}
        for value in listed_values(leaf) or ():
            verdicts = {self.want.admits(other, value) for other in gap.against}
            if True not in verdicts and self.have.admits(leaf, value) is not False:
                lost[None not in verdicts].append(value)
        for sure, values in lost.items():
            if not values:
                continue
            found = replace(gap, sure=sure, leaves=(Enum(tuple(values)),))
            if isinstance(leaf, Enum) and any(isinstance(y, Enum) for y in gap.against):
                verb = "no longer" if self.forward else "now"
                message = (
                    f"{verb} allows {short_json(values, 120)[1:].removesuffix(']')}"
                )
                found = replace(found, message=message)
            yield found

    def _within(self, have: Leaf, want: Leaf) -> Iterator[Gap]:
        """The gaps between two alternatives of one kind."""
        gap = Gap("", self.mark(have, want), True, (have,), (want,))
        for word, value in unmet_limits(have, want):
            before = [short_json(v) for w, v in have.info.limits if w == word]
            message = self.altered(word, " and ".join(before), short_json(value))
            # Whether one pattern or format takes in another, only an example tells.
            sure = word != "pattern" and (word != "format" or not have.info.limits)
            shows = compile_schema({"not": {word: value}}).is_valid
            yield replace(gap, message=message, sure=sure, shows=shows)
        for rule in want.info.rules:
            if not any(self.same.rules(own, rule) for own in have.info.rules):
                word = next(iter(rule.schema))
                message = self.altered("the rule", "", f'"{word}"')
                if any(word in own.schema for own in have.info.rules):
                    message = f'the rule "{word}" changed'
                yield replace(gap, message=message, sure=False)
        if isinstance(have, Object) and isinstance(want, Object):
            yield from object_gaps(self, have, want, gap)
        if isinstance(have, Array) and isinstance(want, Array):
            yield from self._items(have, want)

    def _items(self, have: Array, want: Array) -> Iterator[Gap]:
        fixed = max(len(have.prefix), len(want.prefix))
        most = min(counts(have, "Items")[1], counts(want, "Items")[1])
        for index in range(int(min(fixed + 1, most))):
            ours, theirs = ((*a.prefix, a.item)[: index + 1][-1] for a in (have, want))
            step = Step(have, index, f"[{index}]" if index < fixed else "[]")
            yield from (gap.behind(step) for gap in self.gaps(ours, theirs))


def _keys(leaf: Leaf) -> set[str]:
    return {field.name for field in leaf.fields} if isinstance(leaf, Object) else set()
