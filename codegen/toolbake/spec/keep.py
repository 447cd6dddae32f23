"""Reads a tool's `keep`, and checks each path against `returns` as far as that can tell."""

from collections.abc import Iterable, Iterator

from ..diagnostics import did_you_mean
from ..documents import Seq
from ..ir import Anything, Array, Defs, Enum, Nothing, Object, Part, Type
from ..ir.queries import leaves, resolved
from .problems import Problems


def kept_paths(
    keep: Seq, returns: Part | None, problems: Problems
) -> tuple[tuple[str, ...], ...]:
    """`[id, owner.name]` gives `(("id",), ("owner", "name"))`."""
    paths = []
    for entry, mark in zip(keep, keep.marks, strict=True):
        path = tuple(entry.split(".") if isinstance(entry, str) else entry)
        if isinstance(entry, str) and not all(path):
            wanted = "keys with dots between them"
            problems.wrong_value("keep", wanted, entry, mark, "remove the extra dot")
        elif returns and (missing := _missing(path, returns)):
            problems.add("unknown-path", missing[0], mark, missing[1])
        paths.append(path)
    return tuple(dict.fromkeys(paths))


def _missing(path: tuple[str, ...], returns: Part) -> tuple[str, str] | None:
    """A message and a fix, if no result can have `path`."""
    types: list[Type] = [returns.shape.root]
    for depth, key in enumerate(path):
        members = list(_through_lists(types, returns.shape.defs, set()))
        if any(map(_may_hold_any_key, members)):
            return None
        objects = [node for node in members if isinstance(node, Object)]
        types = [type for node in objects for type in _under(node, key)]
        if not types:
            keys = [field.name for node in objects for field in node.fields]
            fix = did_you_mean(key, keys, "remove the path, or add it to `returns`")
            if dotted := [name for name in keys if name.startswith(f"{key}.")]:
                fix = f"write a key that holds a dot in a list: [{', '.join((*path[:depth], dotted[0]))}]"
            elif "[" in key or key == "*":
                fix = "a path passes through lists by itself: write `labels.name`"
            return f'`returns` has no "{".".join(path[: depth + 1])}"', fix
    return None


def _through_lists(types: Iterable[Type], defs: Defs, seen: set[int]) -> Iterator[Type]:
    for node in (resolved(leaf, defs) for type in types for leaf in leaves(type, defs)):
        if not isinstance(node, Array):
            yield node
        elif id(node) not in seen:
            seen.add(id(node))
            yield from _through_lists((*node.prefix, node.item), defs, seen)


def _may_hold_any_key(node: Type) -> bool:
    if isinstance(node, Enum):
        return any(isinstance(value, (dict, list)) for value in node.values)
    return isinstance(node, Anything)


def _under(node: Object, key: str) -> list[Type]:
    listed = [field.type for field in node.fields if field.name == key]
    has_others = node.rest is not None and not isinstance(node.rest, Nothing)
    return listed or ([node.rest] if node.rest and has_others else [])
