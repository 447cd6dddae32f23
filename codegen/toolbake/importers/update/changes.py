"""How a source has changed since the last import, as lines for people."""

from collections.abc import Iterator
from os.path import commonprefix
from typing import Any

from ...documents.spans import KeyPath
from ..source_tools import shown
from .base_file import Base
from .conflicts import label
from .values import MISSING, fingerprint, same

_CONTEXT = 20  # characters shown before the first difference in a long text


def changes(old: Base, new: Base) -> list[str]:
    """Such as `changed tools.search.effect: "read" to "write"`."""
    before, after = ({"$defs": {}, **each.document} for each in (old, new))
    unreadable = [name for name in new.left_out if name not in old.left_out]
    return [
        *_differences(before, after, ()),
        *(f"cannot import {label(('tools', name))}" for name in unreadable),
    ]


def _differences(old: Any, new: Any, path: KeyPath) -> Iterator[str]:
    if same(old, new):
        return
    if isinstance(old, dict) and isinstance(new, dict):
        for key in {**new, **old}:
            pair = old.get(key, MISSING), new.get(key, MISSING)
            yield from _differences(*pair, (*path, key))
    elif isinstance(old, list) and isinstance(new, list):
        yield from _list_differences(old, new, path)
    elif old is MISSING:
        value = "" if isinstance(new, dict) else f": {_brief(new)}"
        yield f"added {label(path)}{value}"
    elif new is MISSING:
        yield f"removed {label(path)}"
    else:
        if isinstance(old, str) and isinstance(new, str):
            old, new = _from_first_difference(old, new)
        yield f"changed {label(path)}: {_brief(old)} to {_brief(new)}"


def _list_differences(old: list[Any], new: list[Any], path: KeyPath) -> Iterator[str]:
    if len(old) == len(new) and any(isinstance(item, dict) for item in old):
        for index, pair in enumerate(zip(old, new, strict=True)):
            yield from _differences(*pair, (*path, index))
        return
    before, after = ({fingerprint(item): item for item in each} for each in (old, new))
    added = [item for key, item in after.items() if key not in before]
    removed = [item for key, item in before.items() if key not in after]
    parts = [
        f"{verb} {_brief(items)}"
        for verb, items in (("gains", added), ("loses", removed))
        if items
    ]
    yield f"changed {label(path)}: {' and '.join(parts) or 'another order'}"


def _from_first_difference(old: str, new: str) -> tuple[str, str]:
    skipped = len(commonprefix([old, new])) - _CONTEXT
    if skipped <= _CONTEXT:
        return old, new
    return f"...{old[skipped:]}", f"...{new[skipped:]}"


def _brief(value: Any) -> str:
    if isinstance(value, list) and value:
        return ", ".join(map(_brief, value[:8])) + ", ..." * (len(value) > 8)
    return shown(value).replace("\n", "\\n")
