"""Where each value and comment of a YAML text starts and ends, to quote or edit it in place.

The YAML reader fills this in only on request. A build needs no more than the `Mark` at which
each value starts. A position here is an index into the text.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from textwrap import dedent
from typing import Any, NamedTuple, TypeAlias

import yaml

from ..diagnostics import Mark

KeyPath: TypeAlias = tuple[str | int, ...]
"""The keys and indexes that lead to a value."""

_BREAKS = "\n\r\x85\u2028\u2029"  # as the parser counts lines
_BREAK = re.compile(f"\r\n|[{_BREAKS}]")
_COMMENT = re.compile(f"#[^{_BREAKS}]*")


@dataclass(slots=True)
class Span:
    start: int
    end: int
    is_block: bool = False  # a mapping or list with one member to a line
    is_shared: bool = False  # an alias, or an anchor that an alias uses
    keys: dict[str, "Span"] = field(default_factory=dict)
    members: dict[Any, "Span"] = field(default_factory=dict)  # by key, or by index
    target: "Span | None" = None  # of an alias


class Comment(NamedTuple):
    start: int
    text: str


class Spans:
    """An entry is a key with its value. Methods that take an entry take its key's `Mark`."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.root = Span(0, 0)
        self._open: list[Span] = []  # the mappings and lists that are being read
        self._anchors: dict[str, Span] = {}
        self._end = 0  # of the last value that was read
        # Each of these is in the order of the text.
        self._entries: dict[int, Span] = {}  # the value, by the start of its key
        self._aliases: list[tuple[int, int]] = []  # its start, and its anchor's
        self._scalars: list[tuple[int, int]] = []  # where a "#" starts no comment

    def add(self, event: Any, name: str | None = None, key_event: Any = None) -> None:
        """For the reader: a value starts. In a mapping, it has a name and a key."""
        key = key_event and self._span(key_event)
        span = self._span(event)
        if self._open:
            holder = self._open[-1]
            holder.members[len(holder.members) if name is None else name] = span
            if name is not None:
                holder.keys[name], self._entries[key.start] = key, span
        if isinstance(event, yaml.CollectionStartEvent):
            span.is_block = not event.flow_style
            self._open.append(span)

    def close(self, event: Any) -> None:
        """For the reader: a mapping or a list ends."""
        span = self._open.pop()
        span.end = self._end = self._end if span.is_block else event.end_mark.index
        if not self._open:
            self.root = span

    def _span(self, event: Any) -> Span:
        span = Span(event.start_mark.index, event.end_mark.index)
        if isinstance(event, yaml.AliasEvent):
            if target := self._anchors.get(str(event.anchor)):  # else the reader fails
                span.target, span.is_shared, target.is_shared = target, True, True
                self._aliases.append((span.start, target.start))
        elif event.anchor:
            self._anchors[event.anchor] = span
        if isinstance(event, yaml.ScalarEvent):
            start = span.start
            if event.style in ("|", ">"):
                written = self.text[span.start : span.end]
                start += len(_BREAK.split(written, 1)[0])  # a comment may follow the |
                if not event.value.endswith("\n\n"):
                    span.end = span.start + len(written.rstrip())
            self._scalars.append((start, max(start, span.end)))
        self._end = span.end
        return span

    @cached_property
    def comments(self) -> list[Comment]:
        comments, position = [], 0
        for start, end in *self._scalars, (len(self.text), 0):
            found = _COMMENT.finditer(self.text, position, start)
            comments += [Comment(match.start(), match[0]) for match in found]
            position = end
        return comments

    def comments_between(self, start: int, end: int) -> list[Comment]:
        first, last = (bisect_left(self.comments, (at,)) for at in (start, end))
        return self.comments[first:last]

    def shared_paths(self) -> list[KeyPath]:
        """The paths whose value, through an anchor, an alias or `<<`, is also another's."""
        return list(_shared_paths(self.root, ()))

    def mark(self, file: str, position: int) -> Mark:
        line = bisect_right(self._line_starts, position)
        return Mark(file, line, position - self._line_starts[line - 1] + 1)

    def key_of(self, value: Mark) -> Mark:
        """The key whose value starts at `value`; if there is none, `value`."""
        key = self._key_by_value.get(self._position(value))
        return value if key is None else self.mark(value.file, key)

    def quoted(self, key: Mark) -> str:
        """The entry, as it is written."""
        start, end = self._extent(key)
        written = _BREAK.sub("\n", self.text[start:end])
        return dedent(" " * (key.column - 1) + written).strip()

    def holds(self, outer: Mark, inner: Mark) -> bool:
        start, end = self._extent(outer)
        return start <= self._position(inner) < end

    def anchors_used(self, key: Mark) -> Iterator[Mark]:
        """For each `*name` in the entry, the innermost entry that has the `&name`."""
        first, last = (bisect_left(self._aliases, (at,)) for at in self._extent(key))
        for _, anchor in self._aliases[first:last]:
            for start in reversed(self._keys[: bisect_left(self._keys, anchor)]):
                if anchor < self._entries[start].end:
                    yield self.mark(key.file, start)
                    break

    def lines_under(self, comment: Mark) -> range:
        """The lines of the entry that a comment follows or, on a line of its own, stands above."""
        line_start, position = self._line_starts[comment.line - 1], self._position(
            comment
        )
        is_alone = not self.text[line_start:position].strip()
        index, last = bisect_left(self._keys, line_start), comment.line
        for key in self._keys[index : index + 1]:
            if is_alone or key < position:
                last = self.mark(comment.file, self._entries[key].end - 1).line
        return range(comment.line, last + 1)

    def _position(self, mark: Mark) -> int:
        return self._line_starts[mark.line - 1] + mark.column - 1

    def _extent(self, key: Mark) -> tuple[int, int]:
        start = self._position(key)
        return start, self._entries[start].end

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(match.end() for match in _BREAK.finditer(self.text))]

    @cached_property
    def _keys(self) -> list[int]:
        return list(self._entries)

    @cached_property
    def _key_by_value(self) -> dict[int, int]:
        return {value.start: key for key, value in self._entries.items()}


def _shared_paths(span: Span, path: KeyPath) -> Iterator[KeyPath]:
    if span.is_shared:
        yield path
        return
    yield from (
        (*path, key) for key in _inherited_keys(span) if key not in span.members
    )
    for key, member in span.members.items():
        if member.members or member.is_shared:
            yield from _shared_paths(member, (*path, key))


def _inherited_keys(span: Span) -> Iterator[str]:
    if merge := span.members.get("<<"):
        is_list = merge.members and not merge.keys
        for source in merge.members.values() if is_list else [merge]:
            yield from (source.target or source).keys
            yield from _inherited_keys(source.target or source)
