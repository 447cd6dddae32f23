"""Where the entries and the comments of a valid spec stand in its text."""

import codecs
import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from textwrap import dedent
from typing import Any, NamedTuple, TypeAlias

import yaml

from ..diagnostics import Mark

Position: TypeAlias = tuple[int, int]
"""A line and a column, both from 1."""

_BREAK = re.compile("\r\n|[\n\r\x85\u2028\u2029]")  # as the parser counts lines


class Entry(NamedTuple):
    """A key of a mapping, with its value."""

    key: Position
    value: Position
    end: Position


@dataclass
class _OpenCollection:
    """A mapping or a list that has begun. `key` is that of the value being read."""

    start: Position
    mapping: bool
    key: Position | None = None


class SpecText:
    def __init__(self, data: bytes) -> None:
        wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        self.lines = _BREAK.split(data.decode("utf-16" if wide else "utf-8-sig"))
        self._scalars: list[tuple[Position, Position]] = []
        self._aliases: list[tuple[Position, Position]] = []  # each with its anchor
        self.entries = sorted(self._read(data))
        self._by_key = {entry.key: entry for entry in self.entries}
        self._by_value = {entry.value: entry for entry in self.entries}

    def _read(self, data: bytes) -> Iterator[Entry]:
        stack: list[_OpenCollection] = []
        anchors: dict[str | None, Position] = {}
        end = 1, 1
        event: Any
        for event in yaml.parse(data, yaml.CSafeLoader):
            start, stop = _position(event.start_mark), _position(event.end_mark)
            if isinstance(event, yaml.AliasEvent):
                self._aliases.append((start, anchors[event.anchor]))
            elif getattr(event, "anchor", None):
                anchors[event.anchor] = start
            if isinstance(event, yaml.CollectionStartEvent):
                stack.append(
                    _OpenCollection(start, isinstance(event, yaml.MappingStartEvent))
                )
                continue
            if isinstance(event, yaml.CollectionEndEvent):
                end = stop if stop > start else end  # a block ends with its last value
                start = stack.pop().start
            elif isinstance(event, yaml.NodeEvent):
                end = stop
                # A comment may follow the | or > that opens a block of text.
                block = getattr(event, "style", "") in ("|", ">")
                self._scalars.append(((start[0] + 1, 0) if block else start, stop))
            if stack and stack[-1].mapping:
                if stack[-1].key:
                    yield Entry(stack[-1].key, start, end)
                stack[-1].key = None if stack[-1].key else start

    def key_of(self, value: Mark) -> Mark:
        """The key whose value starts at `value`; if there is none, `value`."""
        entry = self._by_value.get((value.line, value.column))
        return Mark(value.file, *entry.key) if entry else value

    def text(self, key: Mark) -> str:
        """The entry of this key, as it is written."""
        (first, left), _, (last, right) = self._by_key[key.line, key.column]
        lines = self.lines[first - 1 : last]
        lines[-1] = lines[-1][: right - 1]
        lines[0] = " " * (left - 1) * (len(lines) > 1) + lines[0][left - 1 :]
        return dedent("\n".join(lines)).strip()

    def holds(self, outer: Mark, inner: Mark) -> bool:
        """Whether the entry of the key `outer` includes the key `inner`."""
        entry = self._by_key[outer.line, outer.column]
        return entry.key <= (inner.line, inner.column) < entry.end

    def anchors_used(self, key: Mark) -> Iterator[Mark]:
        """For each `*name` in this key's entry, the key of the entry that has the `&name`."""
        start, _, end = self._by_key[key.line, key.column]
        first, last = (bisect_left(self._aliases, (at,)) for at in (start, end))
        for _, anchor in self._aliases[first:last]:
            index = bisect_left(self.entries, (anchor,))
            around = (self.entries[n] for n in range(index - 1, -1, -1))
            if entry := next((each for each in around if anchor < each.end), None):
                yield Mark(key.file, *entry.key)

    def comments(self) -> Iterator[tuple[Position, str]]:
        for number, line in enumerate(self.lines, 1):
            for match in re.finditer(r"(?<!\S)#", line):
                at = number, match.start() + 1
                before = bisect_left(self._scalars, (at,))
                if not before or self._scalars[before - 1][1] <= at:
                    yield at, line[match.start() :]
                    break

    def lines_under(self, comment: Position) -> range:
        """The lines of the entry that a comment follows or, on a line of its own, stands above."""
        line, column = comment
        alone = not self.lines[line - 1][: column - 1].strip()
        index = bisect_left(self.entries, ((line, 0),))
        for entry in self.entries[index : index + 1]:
            if alone or entry.key[0] == line:
                last, right = entry.end
                return range(line, last + (right > 1))
        return range(line, line + 1)


def _position(mark: Any) -> Position:
    return mark.line + 1, mark.column + 1
