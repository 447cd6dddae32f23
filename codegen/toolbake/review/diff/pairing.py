"""Walks the old and the new version of a schema side by side, for the checks that go by place."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from ...ir import Array, Object, Part, Type
from .mismatch import Step
from .schema_version import Leaf, SchemaVersion, kind_of_leaf


class Pair(NamedTuple):
    """What one place, such as `filter.tags[]`, was and is."""

    steps: tuple[Step, ...]
    old: Leaf
    new: Leaf

    def where(self, field: str | None = None) -> str:
        path = "".join(step.label for step in self.steps)
        return (path if field is None else f"{path}.{field}").removeprefix(".")


def pairs(old_part: Part, new_part: Part) -> Iterator[Pair]:
    """Shallow places first. A type that is used in several places comes once."""
    old, new = SchemaVersion(old_part.shape.defs), SchemaVersion(new_part.shape.defs)
    todo: list[tuple[tuple[Step, ...], Type, Type]]
    todo, seen = [((), old_part.shape.root, new_part.shape.root)], set()
    for steps, one, other in todo:  # grows meanwhile
        if (id(one), id(other)) in seen:
            continue
        seen.add((id(one), id(other)))
        for was, now in _alternatives(old, one, new, other):
            yield Pair(steps, was, now)
            todo += (((*steps, step), a, b) for step, a, b in _children(was, now))


def _alternatives(
    old: SchemaVersion, one: Type, new: SchemaVersion, other: Type
) -> Iterator[tuple[Leaf, Leaf]]:
    """Each old alternative with the new one that is most like it."""

    def traits(version: SchemaVersion, leaf: Leaf) -> set[Any]:
        fields = leaf.fields if isinstance(leaf, Object) else ()
        tags = {(key, v) for key, values in version.tags(leaf).items() for v in values}
        return {(kind_of_leaf(leaf),), *tags, *(field.name for field in fields)}

    free = [(leaf, traits(new, leaf)) for leaf in new.leaves(other)]
    for leaf in old.leaves(one):
        if not free:
            return
        own = traits(old, leaf)
        scores = [len(own & theirs) / len(own | theirs) for _, theirs in free]
        if max(scores) or len(old.leaves(one)) == 1:
            yield leaf, free.pop(scores.index(max(scores)))[0]


def _children(old: Leaf, new: Leaf) -> Iterator[tuple[Step, Type, Type]]:
    if isinstance(old, Object) and isinstance(new, Object):
        types = {field.name: field.type for field in new.fields}
        for field in (field for field in old.fields if field.name in types):
            yield Step(old, field.name, f".{field.name}"), field.type, types[field.name]
        if old.rest and new.rest:
            yield Step(old, "other", ".*"), old.rest, new.rest
    if isinstance(old, Array) and isinstance(new, Array):
        for index, (one, other) in enumerate(zip(old.prefix, new.prefix, strict=False)):
            yield Step(old, index, f"[{index}]"), one, other
        yield Step(old, len(old.prefix), "[]"), old.item, new.item
