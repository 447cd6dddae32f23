"""Changes to the keywords that check nothing: descriptions, titles, examples and defaults."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from ...diagnostics import Mark
from ...ir import Array, Object, Type
from ...ir.queries import canonical_json
from .limits import is_checked
from .schema_version import Leaf, SchemaVersion, kind_of_leaf


class AnnotationChange(NamedTuple):
    where: str
    word: str
    old: tuple[Any, ...]
    new: tuple[Any, ...]
    """Each has one value, or none."""
    mark: Mark | None


def changed_annotations(
    old: SchemaVersion, new: SchemaVersion, roots: tuple[Type, Type]
) -> list[AnnotationChange]:
    changes: dict[Any, AnnotationChange] = {}
    todo, seen = [("", *roots)], set()
    for where, one, other in todo:  # grows meanwhile
        if (id(one), id(other)) in seen:
            continue
        seen.add((id(one), id(other)))
        for was, now in _paired(old, one, new, other):
            before, after = _annotations(was), _annotations(now)
            for word in {**before, **after}:
                values = before.get(word, []), after.get(word, [])
                if canonical_json(values[0]) != canonical_json(values[1]):
                    path, mark = where.removeprefix("."), now.info.mark
                    change = AnnotationChange(
                        path, word, tuple(values[0]), tuple(values[1]), mark
                    )
                    changes.setdefault((word, mark), change)
            todo += ((where + label, a, b) for label, a, b in _child_pairs(was, now))
    return list(changes.values())


def _paired(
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


def _annotations(leaf: Leaf) -> dict[str, list[Any]]:
    unchecked = (limit for limit in leaf.info.limits if not is_checked(*limit))
    annotations = {
        word: [value] for word, value in (*leaf.info.annotations, *unchecked)
    }
    text = leaf.info.description
    return {"description": [text], **annotations} if text else annotations


def _child_pairs(old: Leaf, new: Leaf) -> Iterator[tuple[str, Type, Type]]:
    if isinstance(old, Object) and isinstance(new, Object):
        types = {field.name: field.type for field in new.fields}
        kept = (field for field in old.fields if field.name in types)
        yield from ((f".{field.name}", field.type, types[field.name]) for field in kept)
        if old.rest and new.rest:
            yield ".*", old.rest, new.rest
    if isinstance(old, Array) and isinstance(new, Array):
        for index, pair in enumerate(zip(old.prefix, new.prefix, strict=False)):
            yield f"[{index}]", *pair
        yield "[]", old.item, new.item
