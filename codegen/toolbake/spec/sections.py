"""A spec's text cut into one section for each tool and each entry of `$defs`.

This lets a build see which entries an edit touched, and compile a few of them alone.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from ..diagnostics import Mark
from ..documents import Map, Seq
from ..jsonschema import keywords as k
from .files import SpecFile, SpecFolder
from .references import Scope, Unresolved, resolve

_GROUP = re.compile(
    r"^(tools|\$defs): *(#.*)?\r?\n(?: *(#.*)?\r?\n)*(?P<indent> +)", re.M
)
_TOP_KEY = re.compile(r"^[^\s#]", re.M)


class Section(NamedTuple):
    group: str
    """For an entry of `tools` or `$defs`, that word; empty for any other part of the file."""
    text: str


def split_sections(text: str) -> list[Section]:
    """Sections that add up to `text`, cut by indentation alone."""
    starts = [(0, "")]
    for group in _GROUP.finditer(text):
        after = _TOP_KEY.search(text, group.end())
        end = after.start() if after else len(text)
        key = re.compile(rf"^{group['indent']}[^\s#]", re.M)
        keys = key.finditer(text, group.start("indent"), end)
        starts += [*((match.start(), group[1]) for match in keys), (end, "")]
    ends = [*(start for start, _ in starts[1:]), len(text)]
    return [Section(g, text[a:b]) for (a, g), b in zip(starts, ends, strict=True)]


def first_lines(sections: Sequence[Section]) -> list[int]:
    lines = [1]
    for section in sections[:-1]:
        lines.append(lines[-1] + section.text.count("\n"))
    return lines


def with_only(sections: Sequence[Section], kept: Collection[int]) -> str:
    """The text with all other entries commented out, so that each line keeps its number."""
    excerpt = "".join(
        text if not group or index in kept else "#\n" * text.count("\n")
        for index, (group, text) in enumerate(sections)
    )
    groups = {section.group for section in sections if section.group}
    for group in groups - {sections[index].group for index in kept}:
        excerpt = re.sub(rf"(?m)^{re.escape(group)}:", r"\g<0> {}", excerpt)
    return excerpt


def section_references(
    sections: Sequence[Section], file: SpecFile, folder: SpecFolder
) -> list[list[int]] | None:
    """For each section, those that it refers to. None if the cuts are not where the entries are."""
    entries = {
        mark.line: (group, key)
        for group in ("tools", "$defs")
        for key, mark in file.spec[group].key_marks.items()
    }
    cuts = {
        line: index
        for index, line in enumerate(first_lines(sections))
        if sections[index].group
    }
    count = len(file.spec["tools"]) + len(file.spec["$defs"])
    if cuts.keys() != entries.keys() or len(cuts) != count:
        return None
    index_of = {entries[line]: index for line, index in cuts.items()}
    references: list[list[int]] = [[] for _ in sections]
    for (group, key), index in index_of.items():
        entry = file.spec[group][key]
        scopes = [Scope(file, entry, key)]
        if group == "tools":
            scopes = [
                Scope(file, entry.get(part)) for part in ("parameters", "returns")
            ]
        names = {name for scope in scopes for name in _used_entries(scope, folder)}
        references[index] = sorted(index_of["$defs", name] for name in names)
    return references


def _used_entries(scope: Scope, folder: SpecFolder) -> Iterator[str]:
    for ref in {node["$ref"] for node in k.walk(scope.root) if "$ref" in node}:
        with suppress(Unresolved):
            if (entry := resolve(ref, scope, folder).entry) is not None:
                yield entry


def without_wording(spec: Map) -> str:
    """Text that is the same for two specs if only the words of their descriptions differ."""

    def unworded(node: Any) -> Any:
        if not isinstance(node, dict):
            return node
        copy = k.map_children(node, unworded)
        copy["description"] = bool(node.get("description"))
        # Members that are equal, in their descriptions too, count as one.
        return copy, [_repeats(node[key]) for key in ("allOf", "anyOf") if key in node]

    tools = {
        key: {
            word: unworded(value) if word in ("parameters", "returns") else value
            for word, value in tool.items()
            if word != "description"
        }
        for key, tool in spec["tools"].items()
    }
    return repr(unworded({**spec, "tools": tools}))


def marks_in(value: Any) -> Iterator[Mark]:
    """The place of each key and value, other than descriptions."""
    if isinstance(value, Map):
        yield value.mark
        for key, member in value.items():
            is_wording = key == "description" and isinstance(member, str)
            if key in value.marks and not is_wording:
                yield from (value.key_marks[key], value.marks[key], *marks_in(member))
    elif isinstance(value, Seq):
        yield from (value.mark, *value.marks)
        for member in value:
            yield from marks_in(member)


def _repeats(members: list[Any]) -> list[int]:
    first: dict[str, int] = {}
    return [first.setdefault(repr(member), i) for i, member in enumerate(members)]
