"""Our part of a request, set among the user's options. Theirs are never changed."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, TypeAlias

from .data import Object

Path: TypeAlias = tuple[str, ...]


def as_dict(section: Any) -> Object:
    """A shallow copy of a dict or of an SDK's config object, which may hold classes."""
    if isinstance(section, Mapping):
        return dict(section)
    if hasattr(section, "model_fields_set"):
        return {key: getattr(section, key) for key in section.model_fields_set}
    if section:
        raise TypeError(f"expected a dict of options, not {section!r}")
    return {}


def value_at(options: Object, path: Path) -> Any:
    value: Any = options
    for key in path:
        value = as_dict(value).get(key)
    return value


def with_value(options: Object, path: Path, value: object) -> Object:
    key, *rest = path
    inner = with_value(as_dict(options.get(key)), tuple(rest), value) if rest else value
    return {**options, key: inner}


def with_merged(options: Object, path: Path, ours: Any) -> Object:
    """Lists are joined with ours first, since a cache point covers what is before it."""
    theirs = value_at(options, path)
    if not theirs:  # also the SDKs' markers for "not given"
        return with_value(options, path, ours)
    if isinstance(ours, list) and isinstance(theirs, (list, tuple)):
        return with_value(options, path, [*ours, *theirs])
    raise ValueError(
        f"the conversation sets `{'.'.join(path)}` too, and only two lists can be "
        "joined; give it in one place"
    )
