"""The three-way merge of a spec as data, and what it leaves for the next one.

A change by one side wins. What the user removed stays removed, even if the source drops it and
brings it back. Where both sides changed one value in different ways, the user's is kept and a
comment marks the conflict.
"""

import re
from collections.abc import Collection, Iterable, Iterator
from typing import Any, NamedTuple, TypeVar

from ...diagnostics import Mark
from ...documents.spans import KeyPath
from ...documents.yaml_writer import yaml_text
from ...jsonschema.keywords import BY_NAME
from ..source_tools import mapping_of, without
from .values import (
    MISSING,
    Document,
    fingerprint,
    label,
    same,
    types_in_use,
    value_at,
    with_value,
)

_T = TypeVar("_T")

_DATA = ("default", "const")  # values, whose parts mean nothing alone
# An import leaves these keys out when they are empty.
_MAY_BE_EMPTY: dict[str, Any] = {
    "properties": {},
    "encoding": {},
    **{
        key: []
        for key in ("required", "tags", "query", "header", "cookie", "response_headers")
    },
}
_COMMENT = re.compile(
    r"^ *# CONFLICT at (.*?) *(?:\n|\Z)((?: *#\|.*(?:\n|\Z))*)", re.MULTILINE
)
_THEN = "then delete these lines."
_ITEM = "-"  # as a path's last step: an item of the list before it


class Conflict(NamedTuple):
    path: KeyPath
    base: Any
    theirs: Any
    reason: str


def merge_specs(
    base: Document,
    ours: Document,
    theirs: Document,
    shared: Collection[KeyPath] = (),
    used_elsewhere: Collection[str] = (),
    held: Collection[KeyPath] = (),
) -> tuple[Document, list[Conflict]]:
    """`shared` are the paths that a YAML anchor ties to others, which are never changed.

    `held` are tools and types that theirs lacks, and that count as edited whatever they hold.
    """
    merger = _Merger(shared, held)
    versions = base, ours, theirs
    old, own, new = (mapping_of(version, "$defs") for version in versions)
    # Types are merged last: which of them are needed depends on the merged tools.
    merged = merger.mapping(*({**v, "$defs": None} for v in versions), path=())
    both = [name for name in own if name in new]
    defs = {**own} | {
        name: merger.value(
            old.get(name, MISSING), own[name], new[name], ("$defs", name)
        )
        for name in both
    }
    removed = [name for name in own if name in old and name not in new]
    staying = [*used_elsewhere, *(own.keys() - {*removed})]
    known = {**new, **defs}
    needed = set(types_in_use(merged, known, *staying))
    for name in (name for name in removed if name not in needed):
        defs[name] = merger.value(old[name], own[name], MISSING, ("$defs", name))
    kept = [name for name, schema in defs.items() if schema is not MISSING]
    known |= {name: own[name] for name in removed}  # one that is kept may use another
    needed = set(types_in_use(merged, known, *kept))
    order = _in_merged_order(own, [name for name in new if name in needed])
    merged["$defs"] = {name: known[name] for name in order if name in needed}
    if not merged["$defs"] and (own or "$defs" not in ours):
        del merged["$defs"]
    order = _in_merged_order(ours, theirs)
    return {key: merged[key] for key in order if key in merged}, merger.conflicts


def _in_merged_order(ours: Iterable[_T], theirs: Iterable[_T]) -> list[_T]:
    """Ours, with each key that only theirs has put after the key that it follows there."""
    following: dict[_T | None, list[_T]] = {None: [], **{key: [] for key in ours}}
    anchor = None
    for key in theirs:
        if key in following:
            anchor = key
        else:
            following[anchor].append(key)
    first = following.pop(None)
    return first + [
        k for key, added in following.items() if key is not None for k in (key, *added)
    ]


def _keyword(path: KeyPath) -> str:
    """The path's last step, unless that is the name of a tool, a type or a property."""
    is_name = False
    for step in path[:-1]:
        is_name = not is_name and (step in BY_NAME or step in ("tools", "encoding"))
    return "" if is_name else str(path[-1])


def _empty_value(path: KeyPath) -> Any:
    """What it means that this key is left out: `[]` for `required`, and MISSING for most."""
    return _MAY_BE_EMPTY.get(_keyword(path), MISSING)


class _Merger:
    def __init__(self, shared: Collection[KeyPath], held: Collection[KeyPath]) -> None:
        self._above_held = {path[:n] for path in held for n in (1, 2)}
        self._shared = set(shared)
        self._above_shared = {path[:n] for path in shared for n in range(len(path) + 1)}
        self.conflicts: list[Conflict] = []

    def value(self, base: Any, ours: Any, theirs: Any, path: KeyPath) -> Any:
        if same(base, theirs) or same(ours, theirs):
            return ours
        is_free = path not in self._above_shared and path not in self._above_held
        if is_free and same(base, ours):
            return theirs
        keyword, empty = _keyword(path), _empty_value(path)
        parts = [empty if each is MISSING else each for each in (base, ours, theirs)]
        merged = MISSING
        if parts[1] is MISSING:
            return MISSING
        if keyword not in _DATA and path not in self._shared:
            if all(isinstance(each, dict) for each in parts):
                merged = self.mapping(*parts, path=path)
            elif all(isinstance(each, list) for each in parts):
                merged = self._list(*parts, path=path)
        if merged is not MISSING:
            is_left_out = merged == empty and (ours is MISSING or theirs is MISSING)
            return MISSING if is_left_out else merged
        if path in self._above_shared:
            reason = "the source changed this, and a YAML anchor shares it"
        elif theirs is MISSING:
            did = "renamed" if same(base, ours) else "changed"
            reason = f"you {did} this, and the source removed it"
        else:
            did = "added" if base is MISSING else "changed"
            reason = f"you and the source both {did} this"
        self.conflicts.append(Conflict(path, base, theirs, reason))
        return ours

    def mapping(self, *versions: Document, path: KeyPath) -> Document:
        base, ours, theirs = versions
        unions = [version.keys() & {"oneOf", "anyOf"} for version in versions]
        is_repaired = unions == [{"oneOf"}, {"oneOf"}, {"anyOf"}]
        if is_repaired and path not in self._above_shared:
            # The user's edits to the branches follow them to their new keyword.
            base, ours = (
                {"anyOf" if key == "oneOf" else key: value for key, value in v.items()}
                for v in (base, ours)
            )
            versions = base, ours, theirs
        merged = {}
        for key in _in_merged_order(ours, theirs):
            old, own, new = (version.get(key, MISSING) for version in versions)
            if (value := self.value(old, own, new, (*path, key))) is not MISSING:
                merged[key] = value
        if isinstance(merged.get("required"), list) and "properties" in base:
            self._keep_optional(base, ours, merged, path)
        return merged

    def _keep_optional(
        self, base: Document, ours: Document, merged: Document, path: KeyPath
    ) -> None:
        """A property that the user removed cannot become required: no call could give it."""
        own = ours.get("required", [])
        removed = without(
            mapping_of(base, "properties"), mapping_of(ours, "properties")
        )
        lost = [
            k
            for k in removed
            if k in merged["required"] and not (isinstance(own, list) and k in own)
        ]
        if lost:
            reason = f'the source now requires "{lost[0]}", which you removed'
            before = base.get("required", MISSING)
            self.conflicts.append(
                Conflict((*path, "required"), before, merged["required"], reason)
            )
            merged["required"] = [k for k in merged["required"] if k not in lost]
            if not merged["required"] and "required" not in ours:
                del merged["required"]

    def _list(self, *versions: list[Any], path: KeyPath) -> Any:
        """Schemas that kept their positions are merged one by one, and all else as sets."""
        base, ours, theirs = versions
        old, own, new = ({fingerprint(item): item for item in v} for v in versions)
        has_schemas = any(isinstance(item, dict) for item in base)
        has_schemas = has_schemas and path[-1] not in ("enum", "examples")
        if has_schemas and _is_aligned(base, ours) and _is_aligned(base, theirs):
            rows = enumerate(zip(base, ours, theirs, strict=True))
            return [self.value(b, o, t, (*path, n)) for n, (b, o, t) in rows]
        # To a set, an edited schema is one removed and one added.
        contested = old.keys() - own.keys() - new.keys()
        is_ambiguous = (
            has_schemas and contested and (own.keys() ^ new.keys()) - old.keys()
        )
        if is_ambiguous or path[-1] == "prefixItems" or path in self._above_shared:
            return MISSING
        items = {**new, **own}
        merged = [
            items[key]
            for key in _in_merged_order(own, new)
            if key not in old or (key in own and key in new)
        ]
        return merged if merged or _keyword(path) in _MAY_BE_EMPTY else MISSING


def _is_aligned(base: list[Any], changed: list[Any]) -> bool:
    """Whether each item is the base's item in that position, edited or not."""
    return len(base) == len(changed) and all(
        same(old, item) or item not in base
        for old, item in zip(base, changed, strict=True)
    )


def comment_for(conflict: Conflict) -> list[str]:
    """The lines that mark a conflict in a spec. The conflict stands until they are deleted.

    # CONFLICT at tools.search.description
    #| The source now has the following. Take it or keep yours, then delete these lines.
    #| description: Search orders.
    description: Find an order by its number.
    """
    if conflict.theirs is MISSING:
        lines = [f"The source no longer has this. Remove it or keep it, {_THEN}"]
    else:
        depth, key = len(conflict.path) - 1, str(conflict.path[-1])
        lines = [f"The source now has the following. Take it or keep yours, {_THEN}"]
        lines += yaml_text({key: conflict.theirs}, depth).rstrip("\n").split("\n")
    heading = f"# CONFLICT at {label(conflict.path)}"
    return [heading, *(f"#| {line}".rstrip() for line in lines)]


def without_comments(text: str) -> tuple[str, set[str]]:
    """The text without its conflict comments, and their labels."""
    return _COMMENT.sub("", text), {comment[1] for comment in _COMMENT.finditer(text)}


def marks_of(text: str, file: str) -> dict[str, Mark]:
    """For each conflict's label, the line below its comment: the user's value."""
    marks, line, position = {}, 1, 0
    for comment in _COMMENT.finditer(text):
        line += text.count("\n", position, comment.end())
        position = comment.end()
        marks[comment[1]] = Mark(file, line, comment[0].index("#") + 1)
    return marks


def dropped_edits(
    base: Any, ours: Any, theirs: Any, path: KeyPath = ()
) -> Iterator[tuple[KeyPath, Any]]:
    """The parts of `base` that both sides have removed, each with what identifies it.

    The base holds only what the source had last. Without this record, a tool, a property or an
    enum's value that the user removed would return as new after one update that lacks it.
    Their content is not kept, as a user may have removed it for holding a secret.
    """
    if same(base, ours) or same(base, theirs):
        return
    if len(path) > 2:
        ours, theirs = (
            _empty_value(path) if v is MISSING else v for v in (ours, theirs)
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
        items = _empty_value(path[:-1]) if items is MISSING else items
        if path[-1] == _ITEM and isinstance(items, list):
            path, value = path[:-1], [*items, value]
        document = with_value(document, path, value)
    return document
