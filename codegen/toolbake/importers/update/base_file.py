"""The `.imported` file beside a spec: what the last import wrote, before the user's edits.

It is JSON with one line for each tool and type, so that git can merge it.
"""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from ...diagnostics import Diagnostic, Failure, Mark
from ...documents.spans import KeyPath
from .values import MISSING, Document

_VERSION = 1
_ABOUT = (
    "Written by `toolbake import`, for --update and --check. Commit it; do not edit it."
)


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
            raise Failure(
                Diagnostic("import-bad-record", message, Mark(str(path)), fix)
            )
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
    raise Failure(Diagnostic("import-bad-record", message, Mark(str(path)), fix))
