"""Merges a source's changes into a spec that its user has edited.

Three versions take part, as in git: the base (what the last import wrote), ours (the spec
now) and theirs (what an import would write now). The steps are pure functions:

    matching.like_base   gives theirs the base's names and places for types
    matching.Renames     follows the tools and types that the user renamed
    _flattened_like      flattens the bodies of the base and ours, where theirs has done so
    merge.merge_specs    merges the three as data, and lists the conflicts
    merge.dropped_edits  remembers the edits to what the source no longer has
    yaml_edit.edited     changes only those lines of the user's text whose data changed
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from ...diagnostics import Diagnostic, Failure, Mark
from ...documents import plain, read_document, read_spans
from ...documents.spans import KeyPath
from ..flattening import NotFlat, flattened, has_body
from ..references import type_named
from ..repetition import is_only_dropped
from ..source_tools import mapping_of
from .base_file import Base
from .matching import Renames, with_curated_names
from .merge import (
    Conflict,
    comment_for,
    dropped_edits,
    holds,
    marks_of,
    merge_specs,
    restored,
    without_comments,
)
from .values import MISSING, Document, label, same, types_in_use, value_at, with_value
from .yaml_edit import edited


@dataclass(frozen=True)
class Update:
    text: str
    base: Base
    conflicts: tuple[Diagnostic, ...]
    type_names: dict[str, str]
    """For each type of theirs that the merged spec has, its name there."""


def merge_into(
    text: str,
    file: str,
    base: Base,
    theirs: Base,
    used_elsewhere: frozenset[str],
    options: Mapping[str, Any] | None = None,
) -> Update:
    """`text` is the spec's, with "\\n" line ends. Other specs use the types `used_elsewhere`.

    `options` are keys to set in the spec's `source`.
    """
    text, unresolved = without_comments(text)
    document, spans = read_spans(text, file)
    ours: Document = plain(document)
    # With its old base, a conflict that still has its comment is met again.
    standing = [
        (path, old) for path, old in base.conflicts if label(path) in unresolved
    ]
    # A tool or type that both sides added is the user's own, whatever they call it now.
    own = [(path, old) for path, old in standing if len(path) == 2 and old is MISSING]
    known = restored(base.document, base.dropped)
    renames = Renames(_with_values(known, own), ours)
    curated = with_curated_names(theirs.document, known, ours)
    _refuse_taken_names(renames, curated, document)
    new = renames.applied(curated)
    # What the user keeps and the source still lacks is the user's own too.
    wanted = [
        (path, value)
        for path, value in base.dropped
        if holds(new, renames.path(path), value)
        or not holds(ours, renames.path(path), value)
    ]
    old = _with_values(renames.applied(restored(base.document, wanted)), standing)
    held = [
        renames.path(path)
        for path in _tools_and_types(known)
        if renames.path(path) != path and value_at(new, renames.path(path)) is MISSING
    ]
    mine = ours | {"source": ours["source"] | dict(options)} if options else ours
    if mapping_of(mine, "source").get("flatten"):
        shared = {path[:2] for path in spans.shared_paths()}
        old, mine = _flattened_like(new, old, mine, shared, used_elsewhere)
    merged, conflicts = merge_specs(
        old, mine, new, spans.shared_paths(), used_elsewhere, held
    )
    # An import that drops a repeated name has no quarrel with the user's wording.
    conflicts = [
        c
        for c in conflicts
        if not is_only_dropped(renames.base_path(c.path), c.base, c.theirs)
    ]
    comments = {conflict.path: comment_for(conflict) for conflict in conflicts}
    text = edited(spans, ours, merged, comments)
    _confirm(text, file, merged)
    marks = marks_of(text, file)
    names = {
        name: renames.types.get(name, name) for name in theirs.document.get("$defs", ())
    }
    return Update(
        text,
        theirs._replace(
            conflicts=tuple((c.path, c.base) for c in conflicts),
            dropped=tuple(_dropped(known, ours, merged, new, theirs.document, renames)),
        ),
        tuple(_diagnostic(c, marks[label(c.path)]) for c in conflicts),
        {k: name for k, name in names.items() if name in merged.get("$defs", ())},
    )


def _flattened_like(
    theirs: Document,
    base: Document,
    ours: Document,
    shared: Collection[KeyPath],
    used_elsewhere: Collection[str],
) -> tuple[Document, Document]:
    """The base and ours with the bodies flattened that theirs has, so that edits move with the fields."""
    versions = base, ours
    tools = [dict(mapping_of(version, "tools")) for version in versions]
    for name, tool in theirs["tools"].items():
        is_due = not has_body(tool) and all(has_body(own.get(name)) for own in tools)
        if is_due and ("tools", name) not in shared:
            with suppress(NotFlat):  # the merge then finds a conflict
                tools[0][name], tools[1][name] = (
                    flattened(own[name], partial(_type_at, version))
                    for own, version in zip(tools, versions, strict=True)
                )
    if tools[0] == base["tools"]:
        return base, ours
    base, mine = base | {"tools": tools[0]}, ours | {"tools": tools[1]}
    defs = mapping_of(ours, "$defs")
    needed = {*types_in_use(mine, defs, *used_elsewhere), *mapping_of(theirs, "$defs")}
    # The edits to these types are in the tools by now.
    emptied = {*types_in_use(ours, defs)} & mapping_of(base, "$defs").keys() - needed
    for name in emptied & defs.keys():
        mine = with_value(mine, ("$defs", name), base["$defs"][name])
    return base, mine


def _type_at(document: Document, reference: Any) -> Any:
    return mapping_of(document, "$defs").get(type_named({"$ref": reference}))


def _refuse_taken_names(renames: Renames, theirs: Document, ours: Any) -> None:
    """Two unrelated tools under one name would be merged into one."""
    for old, new in renames.tools.items():
        if old in theirs["tools"] and new in theirs["tools"]:
            message = (
                f'you renamed "{old}" to "{new}", and the source has added a "{new}"'
            )
            fix = "give yours another name, and update again"
            mark = ours["tools"].key_marks[new]
            raise Failure(Diagnostic("import-conflict", message, mark, fix))


def _tools_and_types(document: Document) -> list[KeyPath]:
    return [(key, name) for key in ("tools", "$defs") for name in document.get(key, ())]


def _dropped(
    known: Document,
    ours: Document,
    merged: Document,
    new: Document,
    theirs: Document,
    renames: Renames,
) -> Iterator[tuple[KeyPath, Any]]:
    """What the next base remembers, under the source's names. `new` is `theirs` under the user's."""
    names = dict(zip(new["tools"], theirs["tools"], strict=True))
    for path in _tools_and_types(known):
        key, name = own = renames.path(path)
        before, now = value_at(known, path), value_at(new, own)
        if now is MISSING and value_at(merged, own) is not MISSING:
            yield path, before
        else:
            latest = names.get(name, path[1]) if key == "tools" else path[1]
            yield from dropped_edits(before, value_at(ours, own), now, (key, latest))


def _with_values(document: Document, values: Sequence[tuple[KeyPath, Any]]) -> Document:
    for path, value in values:
        document = with_value(document, path, value)
    return document


def _confirm(text: str, file: str, merged: Document) -> None:
    """Nothing is written unless the edited text reads as exactly the merged data."""
    try:
        if same(read_document(text.encode(), file), merged):
            return
    except Failure:
        pass
    message = "the changes cannot be written into this YAML, so the spec is as it was"
    fix = "write out its `<<` keys and `?` keys as plain ones, and update again"
    raise Failure(Diagnostic("import-conflict", message, Mark(file), fix))


def _diagnostic(conflict: Conflict, mark: Mark) -> Diagnostic:
    message = f"{label(conflict.path)}: {conflict.reason}"
    fix = (
        "yours is kept, with the source's in a comment: choose, and delete the comment"
    )
    return Diagnostic("import-conflict", message, mark, fix)
