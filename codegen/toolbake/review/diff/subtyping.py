"""Proves that the type `want` allows every value of the type `have`, or lists the mismatches.

For `have` = integer up to 7 and `want` = integer up to 6, there is one: "maximum changed from 7
to 6". In doubt it reports one, so none means that no value is lost, but for the two cases that
objects.py lets pass.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from ...ir import Anything, Array, Enum, Object, Type
from ...ir.queries import resolved
from ...runtime.core.faults import short_json
from ...runtime.core.json_data import json_type
from ...runtime.core.schema_validator import compile_schema
from .comparison import Comparison
from .limits import size_range, unmet_limits
from .mismatch import Mismatch, Step, deduplicated
from .objects import object_mismatches
from .schema_version import (
    Leaf,
    SchemaVersion,
    kind_of_leaf,
    listed_values,
    never_overlap,
)

MAX_DEPTH = 64


class Subtyping(Comparison):
    def __init__(
        self, have: SchemaVersion, want: SchemaVersion, forward: bool, results: bool
    ) -> None:
        super().__init__(have, want, forward, results)
        self._assumed: dict[tuple[int, int], None] = {}
        self._failed: dict[tuple[int, int], list[Mismatch]] = {}
        self._depth = 0

    def mismatches(self, have: Type, want: Type) -> list[Mismatch]:
        """A pair that is being compared is assumed to fit, which ends recursion."""
        pair = id(have), id(want)
        if pair in self._failed or pair in self._assumed:
            return self._failed.get(pair, [])
        known = len(self._assumed)
        self._assumed[pair] = None
        self._depth += 1
        result = deduplicated(self._compare(have, want))
        self._depth -= 1
        if result:
            self._failed[pair] = result
            while len(self._assumed) > known:  # these may rest on this pair
                self._assumed.popitem()
        return result

    def _compare(self, have: Type, want: Type) -> Iterator[Mismatch]:
        ours, theirs = tuple(self.have.leaves(have)), tuple(self.want.leaves(want))
        plain = not any(leaf.info.limits or leaf.info.rules for leaf in theirs)
        if plain and isinstance(resolved(want, self.want.defs), Anything):
            return
        if self.same.types(have, want):
            return
        kinds = self.have.summary(have), self.want.summary(want)
        mismatch = Mismatch(
            self.change_text("type", *kinds), self.mark(have, want), True, ours, theirs
        )
        if self._depth > MAX_DEPTH:
            message = f"changed over {MAX_DEPTH} levels down"
            yield replace(mismatch, message=message, certain=False)
            return
        for leaf in ours:
            candidates = self._candidates(leaf, ours, theirs)
            if listed_values(leaf) is None and candidates:
                yield from self._closest(leaf, candidates)
            elif listed_values(leaf) is None:
                yield self._unmatched(leaf, replace(mismatch, leaves=(leaf,)))
            elif lost := list(
                self._lost_values(leaf, replace(mismatch, leaves=(leaf,)))
            ):
                yield from self._closest(leaf, candidates) if candidates else lost
        if self.want.may_overlap(want):
            message = '"oneOf" changed, and a value may meet two of its branches'
            yield replace(mismatch, message=message, certain=False)

    def _candidates(
        self, leaf: Leaf, ours: tuple[Leaf, ...], theirs: tuple[Leaf, ...]
    ) -> list[Leaf]:
        """The alternatives that may hold the values of `leaf`."""
        if isinstance(leaf, Enum):
            return []
        kind = kind_of_leaf(leaf)
        same_kind = [y for y in theirs if kind_of_leaf(y) in (kind, json_type(kind))]
        if len(same_kind) == 1 == sum(kind_of_leaf(x) == kind for x in ours):
            return same_kind
        tags = self.have.tags(leaf)
        return [
            other
            for other in same_kind
            if all(v & tags.get(key, v) for key, v in self.want.tags(other).items())
        ]

    def _closest(self, leaf: Leaf, candidates: list[Leaf]) -> list[Mismatch]:
        candidates = [
            other for other in candidates if not never_overlap(leaf, other)
        ] or candidates
        tries = []
        for other in candidates:
            if not (mismatches := list(self._compare_leaves(leaf, other))):
                return []
            tries.append(
                (-len(_keys(leaf) & _keys(other)), len(mismatches), mismatches)
            )
        *_, mismatches = min(tries, key=lambda one: one[:2])
        # What one alternative refuses, another may take.
        return [
            replace(mismatch, certain=mismatch.certain and len(candidates) == 1)
            for mismatch in mismatches
        ]

    def _unmatched(self, leaf: Leaf, mismatch: Mismatch) -> Mismatch:
        if any(kind_of_leaf(other) == kind_of_leaf(leaf) for other in mismatch.against):
            tags = self.have.tags(leaf).items()
            tag_text = ", ".join(f"{key} {' or '.join(sorted(v))}" for key, v in tags)
            message = self.change_text("the variant", f"with {tag_text}", "")
            mismatch = replace(mismatch, message=message)
        # Limits may leave just the values that an enum lists.
        finite = leaf.info.limits and any(isinstance(y, Enum) for y in mismatch.against)
        return replace(
            mismatch,
            certain=not finite,
            is_example=lambda v: not any(
                self.want.admits(y, v) for y in mismatch.against
            ),
        )

    def _lost_values(self, leaf: Leaf, mismatch: Mismatch) -> Iterator[Mismatch]:
        lost: dict[bool, list[Any]] = {True: [], False: []}
        for value in listed_values(leaf) or ():
            verdicts = {self.want.admits(other, value) for other in mismatch.against}
            if True not in verdicts and self.have.admits(leaf, value) is not False:
                lost[None not in verdicts].append(value)
        for certain, values in lost.items():
            if not values:
                continue
            narrowed = replace(mismatch, certain=certain, leaves=(Enum(tuple(values)),))
            if isinstance(leaf, Enum) and any(
                isinstance(y, Enum) for y in mismatch.against
            ):
                verb = "no longer" if self.forward else "now"
                message = (
                    f"{verb} allows {short_json(values, 120)[1:].removesuffix(']')}"
                )
                narrowed = replace(narrowed, message=message)
            yield narrowed

    def _compare_leaves(self, have: Leaf, want: Leaf) -> Iterator[Mismatch]:
        """The mismatches between two alternatives of one kind."""
        mismatch = Mismatch("", self.mark(have, want), True, (have,), (want,))
        for word, value in unmet_limits(have, want):
            before = [short_json(v) for w, v in have.info.limits if w == word]
            message = self.change_text(word, " and ".join(before), short_json(value))
            # Whether one pattern or format takes in another, only an example tells.
            certain = word != "pattern" and (word != "format" or not have.info.limits)
            is_example = compile_schema({"not": {word: value}}).is_valid
            yield replace(
                mismatch, message=message, certain=certain, is_example=is_example
            )
        for rule in want.info.rules:
            if not any(self.same.rules(own, rule) for own in have.info.rules):
                word = next(iter(rule.schema))
                message = self.change_text("the rule", "", f'"{word}"')
                if any(word in own.schema for own in have.info.rules):
                    message = f'the rule "{word}" changed'
                yield replace(mismatch, message=message, certain=False)
        if isinstance(have, Object) and isinstance(want, Object):
            yield from object_mismatches(self, have, want, mismatch)
        if isinstance(have, Array) and isinstance(want, Array):
            yield from self._items(have, want)

    def _items(self, have: Array, want: Array) -> Iterator[Mismatch]:
        fixed = max(len(have.prefix), len(want.prefix))
        most = min(size_range(have, "Items")[1], size_range(want, "Items")[1])
        for index in range(int(min(fixed + 1, most))):
            ours, theirs = ((*a.prefix, a.item)[: index + 1][-1] for a in (have, want))
            step = Step(have, index, f"[{index}]" if index < fixed else "[]")
            yield from (
                mismatch.inside(step) for mismatch in self.mismatches(ours, theirs)
            )


def _keys(leaf: Leaf) -> set[str]:
    return {field.name for field in leaf.fields} if isinstance(leaf, Object) else set()
