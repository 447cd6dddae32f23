"""The `.imported` file beside a spec: what the last import wrote, before the user's edits.

It is JSON with one line for each tool and type, so that git can merge it. Comparing it with a
new import shows how the source has changed.
"""

import json
from collections.abc import Iterable, Iterator
from os.path import commonprefix
from pathlib import Path
from typing import Any, NamedTuple

from ...diagnostics import Mark
from ...documents.spans import KeyPath
from ..repetition import is_only_dropped
from ..source_tools import bad_record, shown
from .values import MISSING, Document, fingerprint, label, same

_VERSION = 1
_ABOUT = (
    "Written by `toolbake import`, for --update and --check. Commit it; do not edit it."
)
_CONTEXT = 20  # characters shown before the first difference in a long text


class Base(NamedTuple):
    document: Document
    left_out: tuple[str, ...] = ()
    """The source's tools that could not be imported."""
    conflicts: tuple[tuple[KeyPath, Any], ...] = ()
    """For each conflict of the last update, the value that both sides started from."""
    dropped: tuple[tuple[KeyPath, Any], ...] = ()
    """What the source no longer has, of the parts that the user removed, renamed or kept."""


def base_path(spec: Path) -> Path:
    return spec.with_suffix(".imported")


def base_text(base: Base) -> str:
    head = {
        "left_out": base.left_out,
        "conflicts": _as_entries(base.conflicts),
        "dropped": _as_entries(base.dropped),
    }
    content = {"about": _ABOUT, "version": _VERSION, **head, "spec": base.document}
    return _lines(content, 3) + "\n"


def _as_entries(values: Iterable[tuple[KeyPath, Any]]) -> list[dict[str, Any]]:
    return [
        {"path": path} if value is MISSING else {"path": path, "before": value}
        for path, value in values
    ]


def _from_entries(entries: Any) -> tuple[tuple[KeyPath, Any], ...]:
    values = tuple((tuple(e["path"]), e.get("before", MISSING)) for e in entries)
    if not all(path and {*map(type, path)} <= {str, int} for path, _ in values):
        raise TypeError
    return values


def _lines(value: Any, levels: int) -> str:
    if not levels or not isinstance(value, dict):
        return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    members = (f"{_lines(k, 0)}: {_lines(v, levels - 1)}" for k, v in value.items())
    return "{\n" + ",\n".join(members) + "\n}"


def read_base(spec: Path) -> Base:
    path = base_path(spec)
    try:
        content = json.loads(path.read_bytes())
        if content["version"] != _VERSION:
            message, fix = "a later toolbake wrote this file", "upgrade toolbake"
            raise bad_record(message, Mark(str(path)), fix)
        document = content["spec"]
        for section in document["tools"], document.get("$defs", {}):
            if not isinstance(section, dict):
                raise TypeError
        conflicts = _from_entries(content["conflicts"])
        dropped = _from_entries(content.get("dropped", ()))
        if any(len(path) < 2 for path, _ in dropped):
            raise TypeError
        return Base(document, tuple(content["left_out"]), conflicts, dropped)
    except FileNotFoundError:
        message = "this file is missing, and your edits cannot be told without it"
        fix = "restore it from version control, or rename it if you renamed the spec"
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        message = "this file is not as `toolbake import` wrote it"
        fix = "restore it from version control"
    raise bad_record(message, Mark(str(path)), fix)


def new_tools(old: Base, new: Base, usual_effect: str) -> list[str]:
    """A line for each, such as `added tools.purge (destructive)`."""
    return [
        f"added {label(('tools', name))} ({tool.get('effect', f'{usual_effect}, by default')})"
        for name, tool in new.document["tools"].items()
        if name not in old.document["tools"]
    ]


def changes(old: Base, new: Base) -> list[str]:
    """A source's other changes, in lines such as `changed tools.a.effect: "read" to "write"`."""
    before, after = ({"tools": {}, "$defs": {}, **each.document} for each in (old, new))
    after["tools"] = {k: v for k, v in after["tools"].items() if k in before["tools"]}
    unreadable = [name for name in new.left_out if name not in old.left_out]
    return [
        *(f"cannot import {label(('tools', name))}" for name in unreadable),
        *_differences(before, after, ()),
    ]


def _differences(old: Any, new: Any, path: KeyPath) -> Iterator[str]:
    if same(old, new) or is_only_dropped(path, old, new):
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
