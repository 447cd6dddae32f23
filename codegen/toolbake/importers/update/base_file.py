"""The `.imported` file beside a spec: what the last import wrote, before the user's edits.

It is JSON with one line for each tool and type, so that git can merge it.
"""

import json
from pathlib import Path as FilePath
from typing import Any, NamedTuple

from ...diagnostics import Diagnostic, Failure, Mark
from .values import MISSING, Document, Path

_VERSION = 1
_ABOUT = (
    "Written by `toolbake import`, for --update and --check. Commit it; do not edit it."
)


class Base(NamedTuple):
    document: Document
    left_out: tuple[str, ...] = ()
    """The source's tools that could not be imported."""
    conflicts: tuple[tuple[Path, Any], ...] = ()
    """For each conflict of the last update, the value that both sides started from."""


def base_path(spec: FilePath) -> FilePath:
    return spec.with_suffix(".imported")


def base_text(base: Base) -> str:
    conflicts = [
        {"path": path} if value is MISSING else {"path": path, "before": value}
        for path, value in base.conflicts
    ]
    head = {"left_out": base.left_out, "conflicts": conflicts}
    content = {"about": _ABOUT, "version": _VERSION, **head, "spec": base.document}
    return _lines(content, 3) + "\n"


def _lines(value: Any, levels: int) -> str:
    if not levels or not isinstance(value, dict):
        return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    members = (f"{_lines(k, 0)}: {_lines(v, levels - 1)}" for k, v in value.items())
    return "{\n" + ",\n".join(members) + "\n}"


def read_base(spec: FilePath) -> Base:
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
        conflicts = tuple(
            (tuple(each["path"]), each.get("before", MISSING))
            for each in content["conflicts"]
        )
        return Base(document, tuple(content["left_out"]), conflicts)
    except FileNotFoundError:
        message = "this file is missing, and your edits cannot be told without it"
        fix = "restore it from version control, or rename it if you renamed the spec"
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        message = "this file is not as `toolbake import` wrote it"
        fix = "restore it from version control"
    raise Failure(Diagnostic("import-bad-record", message, Mark(str(path)), fix))
