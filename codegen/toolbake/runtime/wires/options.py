"""Our part of a request, set among the user's options. Theirs are never changed."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, TypeAlias

from .data import Object

Path: TypeAlias = tuple[str, ...]


def members(section: Any) -> Object:
    """A shallow copy of a dict or of an SDK's config object, which may hold classes."""
    if isinstance(section, Mapping):
        return dict(section)
    if hasattr(section, "model_fields_set"):
        return {key: getattr(section, key) for key in section.model_fields_set}
    if section:
        raise TypeError(f"expected a dict of options, not {section!r}")
    return {}


def found_at(options: Object, path: Path) -> Any:
    value: Any = options
    for key in path:
        value = members(value).get(key)
    return value


def put(options: Object, path: Path, value: object) -> Object:
    key, *rest = path
    inner = put(members(options.get(key)), tuple(rest), value) if rest else value
    return {**options, key: inner}


def merged(options: Object, path: Path, ours: Any) -> Object:
    """Lists are joined with ours first, since a cache point covers what is before it."""
    theirs = found_at(options, path)
    if not theirs:  # also the SDKs' markers for "not given"
        return put(options, path, ours)
    if isinstance(ours, list) and isinstance(theirs, (list, tuple)):
        return put(options, path, [*ours, *theirs])
    raise ValueError(
        f"the conversation sets `{'.'.join(path)}` too, and only two lists can be "
        "joined; give it in one place"
    )
