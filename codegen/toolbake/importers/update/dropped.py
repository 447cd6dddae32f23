"""Remembers the user's edits to what the source has dropped, for the day that it comes back.

The base holds only what the source had last. Without this record, a tool, a property or an
enum's value that the user removed would return as new after one update that lacks it.
"""

from collections.abc import Iterable, Iterator
from typing import Any

from ...documents.spans import KeyPath
from .merge import empty_value
from .values import MISSING, Document, same, value_at, with_value

_ITEM = "-"  # as a path's last step: an item of the list before it


def dropped_edits(
    base: Any, ours: Any, theirs: Any, path: KeyPath = ()
) -> Iterator[tuple[KeyPath, Any]]:
    """The parts of `base` that both sides have removed, each with what identifies it.

    Their content is not kept, as a user may have removed it for holding a secret.
    """
    if same(base, ours) or same(base, theirs):
        return
    if len(path) > 2:
        ours, theirs = (
            empty_value(path) if v is MISSING else v for v in (ours, theirs)
        )
    versions = base, ours, theirs
    if ours is MISSING and theirs is MISSING:
        if len(path) > 2:
            yield path, None
        elif path[:-1] == ("tools",) and isinstance(base, dict):
            yield path, {key: base[key] for key in ("http", "mcp") if key in base}
    elif all(isinstance(each, dict) for each in versions):
        for key in base:
            own, new = ours.get(key, MISSING), theirs.get(key, MISSING)
            yield from dropped_edits(base[key], own, new, (*path, key))
    elif all(isinstance(each, list) for each in versions):
        for index, item in enumerate(base):
            if isinstance(item, dict) and len(base) == len(ours) == len(theirs):
                yield from dropped_edits(
                    item, ours[index], theirs[index], (*path, index)
                )
            elif item not in ours and item not in theirs:
                yield (*path, _ITEM), item


def holds(document: Document, path: KeyPath, value: Any) -> bool:
    """Whether the document has this remembered part."""
    holder = value_at(document, path[:-1])
    if isinstance(holder, list):
        return value in holder
    return value_at(holder, path[-1:]) is not MISSING


def restored(document: Document, dropped: Iterable[tuple[KeyPath, Any]]) -> Document:
    """The base as if the source had not dropped these."""
    for path, value in dropped:
        items = value_at(document, path[:-1])
        items = empty_value(path[:-1]) if items is MISSING else items
        if path[-1] == _ITEM and isinstance(items, list):
            path, value = path[:-1], [*items, value]
        document = with_value(document, path, value)
    return document
