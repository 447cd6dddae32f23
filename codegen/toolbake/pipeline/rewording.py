"""The front end for a large spec, which is mostly edited by rewording a description.

The IR of the last full run is cached. If only descriptions have changed since, just the entries
that show them are compiled, and put in the place of the cached ones. On any doubt, all is compiled.
"""

import re
from bisect import bisect_right
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from .. import cache
from ..backends.python.naming import RESERVED_CLASSES
from ..config import Config
from ..diagnostics import Diagnostic, Mark
from ..ir import ToolsetSpec, ToolSpec
from ..jsonschema.graph import reachable
from ..spec.files import SpecFolder, module_of
from ..spec.sections import (
    Section,
    first_lines,
    marks_in,
    section_references,
    split_sections,
    with_only,
    without_wording,
)
from ..spec.toolset import LoadedToolset, load_toolset
from . import memo
from .fingerprint import Fingerprints
from .snapshot import dump_ir, load_ir

_KEY = "the last full run"
_FEW_SECTIONS = 20
# An anchor may be used in any other section, and YAML counts these characters as line breaks.
_REACHES_FURTHER = re.compile(r"(?<![^\s\[{,])&[\w-]|\r(?!\n)|[\x85\u2028\u2029]")


def cached_toolset(config: Config, folder: SpecFolder, path: str) -> LoadedToolset:
    """What `load_toolset` gives, but sooner if a large spec is as it was, or only reworded."""
    data = folder.read(path)
    if len(data) < memo.LARGE_SPEC:
        return load_toolset(folder, path, RESERVED_CLASSES)
    sections = split_sections(data.decode(errors="surrogateescape"))
    settings = ascii((cache.toolchain(), folder.mark(path)))
    with memo.Memo(config.root, f"{module_of(path)}.ir", settings) as stored:
        last = stored.get(_KEY)
        if loaded := last and _reworded(folder, path, sections, last):
            return LoadedToolset(*loaded, reads=(path,))
        loaded = load_toolset(folder, path, RESERVED_CLASSES)
        if loaded.toolset and loaded.reads == (path,):
            last = {
                "sections": list(map(tuple, sections)),
                "references": section_references(sections, folder.file(path), folder),
                "toolset": dump_ir(loaded.toolset),
                "diagnostics": dump_ir(loaded.diagnostics),
            }
            stored.put(_KEY, last)
            stored.drop_unused()
        return loaded


class _Excerpt(NamedTuple):
    """Some entries of a spec, compiled without the others."""

    toolset: ToolsetSpec
    structure: str
    """All that it says but for its descriptions."""
    marks: list[Mark | None]
    """In the same order, whatever its descriptions are."""


def _reworded(
    folder: SpecFolder, path: str, new: Sequence[Section], last: dict[str, Any]
) -> tuple[ToolsetSpec, tuple[Diagnostic, ...]] | None:
    old = [Section(*section) for section in last["sections"]]
    if new == old:
        return load_ir(last["toolset"]), load_ir(last["diagnostics"])
    if not last["references"] or [s.group for s in old] != [s.group for s in new]:
        return None
    edited = {index for index, section in enumerate(new) if section != old[index]}
    kept = _affected(edited, last["references"])
    if len(kept) > max(len(new) // 2, _FEW_SECTIONS) or any(
        _REACHES_FURTHER.search(old[index].text + new[index].text) for index in edited
    ):
        return None
    before, after = (_excerpt(folder, path, with_only(s, kept)) for s in (old, new))
    if not (before and after and before.structure == after.structure):
        return None

    known = dict(zip(before.marks, after.marks, strict=True))
    old_lines, new_lines = first_lines(old), first_lines(new)

    def moved(file: str, line: int, column: int) -> Mark:
        index = bisect_right(old_lines, line) - 1
        shifted = Mark(file, line - old_lines[index] + new_lines[index], column)
        return index in edited and known.get(Mark(file, line, column)) or shifted

    toolset = _spliced(load_ir(last["toolset"], moved), before.toolset, after.toolset)
    return (toolset, load_ir(last["diagnostics"], moved)) if toolset else None


def _affected(edited: Collection[int], references: Sequence[Sequence[int]]) -> set[int]:
    """The edited sections, those that lead to them, and all that any of these needs."""
    users: list[list[int]] = [[] for _ in references]
    for index, targets in enumerate(references):
        for target in targets:
            users[target].append(index)
    return set(reachable(reachable(edited, users.__getitem__), references.__getitem__))


def _excerpt(folder: SpecFolder, path: str, text: str) -> _Excerpt | None:
    data = text.encode(errors="surrogateescape")
    alone = SpecFolder(folder.folder, [path], lambda _: data)
    loaded, spec = load_toolset(alone, path, RESERVED_CLASSES), alone.file(path).spec
    if not loaded.toolset:
        return None
    messages = [diagnostic.message for diagnostic in loaded.diagnostics]
    marks = [*marks_in(spec), *(d.mark for d in loaded.diagnostics)]
    structure = without_wording(spec), messages, list(loaded.toolset.defs), len(marks)
    return _Excerpt(loaded.toolset, repr(structure), marks)


def _spliced(
    whole: ToolsetSpec, before: ToolsetSpec, after: ToolsetSpec
) -> ToolsetSpec | None:
    """`whole` with `after` in the place of `before`; None if the other entries play a part."""
    tools, prints = {tool.key: tool for tool in whole.tools}, Fingerprints()
    old = {name: repr(type) for name, type in before.defs.items()}
    changed = {name for name, text in old.items() if repr(after.defs[name]) != text}
    if not changed and list(map(_schemas, before.tools)) == list(
        map(_schemas, after.tools)
    ):
        for new in after.tools:
            tools[new.key] = replace(
                tools[new.key], description=new.description, marks=new.marks
            )
        return replace(
            whole, description=after.description, tools=tuple(tools.values())
        )
    if any(repr(whole.defs.get(name)) != text for name, text in old.items()) or any(
        prints.of(tool) != prints.of(tools[tool.key]) for tool in before.tools
    ):
        return None
    redone = {tool.key: tool for tool in after.tools}
    for tool in (tool for tool in whole.tools if tool.key not in redone):
        for part in (tool.parameters, tool.returns):
            if part and not changed.isdisjoint(part.shape.defs):
                return None
    defs = {**whole.defs, **after.defs}
    offered = {**whole.offered_defs, **after.offered_defs}
    return replace(
        whole,
        description=after.description,
        tools=tuple((tools | redone).values()),
        defs=defs,
        offered_defs=defs if whole.offered_defs is whole.defs else offered,
    )


def _schemas(tool: ToolSpec) -> object:
    return tool.parameters.schema, tool.returns and tool.returns.schema
