"""Changes to the keywords that check nothing: descriptions, titles, examples and defaults."""

from typing import Any, NamedTuple

from ...diagnostics import Mark
from ...ir import Object, Part
from ...ir.queries import canonical_json
from .limits import is_checked
from .pairing import pairs
from .schema_version import Leaf, SchemaVersion


class AnnotationChange(NamedTuple):
    where: str
    word: str
    old: list[Any]
    new: list[Any]
    """Each has one value, or none."""
    mark: Mark | None


def changed_annotations(old: Part, new: Part) -> list[AnnotationChange]:
    changes: dict[Any, AnnotationChange] = {}
    for pair in pairs(old, new):
        before, after = _annotations(pair.old), _annotations(pair.new)
        for word in {**before, **after}:
            was, now, mark = (
                before.get(word, []),
                after.get(word, []),
                pair.new.info.mark,
            )
            if canonical_json(was) != canonical_json(now):
                change = AnnotationChange(pair.where(), word, was, now, mark)
                changes.setdefault((word, mark), change)
    return list(changes.values())


def defaults_of_new_fields(old: Part, new: Part) -> list[AnnotationChange]:
    """An old call leaves such a field out, and so now runs with its default."""
    version, changes = SchemaVersion(new.shape.defs), []
    for pair in pairs(old, new):
        if isinstance(pair.old, Object) and isinstance(pair.new, Object):
            known = {field.name for field in pair.old.fields}
            for field in (each for each in pair.new.fields if each.name not in known):
                values = (
                    _annotations(x).get("default") for x in version.leaves(field.type)
                )
                if default := next(filter(None, values), None):
                    where, mark = pair.where(field.name), field.type.info.mark
                    changes.append(
                        AnnotationChange(where, "default", [], default, mark)
                    )
    return changes


def _annotations(leaf: Leaf) -> dict[str, list[Any]]:
    unchecked = (limit for limit in leaf.info.limits if not is_checked(*limit))
    annotations = {
        word: [value] for word, value in (*leaf.info.annotations, *unchecked)
    }
    text = leaf.info.description
    return {"description": [text], **annotations} if text else annotations
