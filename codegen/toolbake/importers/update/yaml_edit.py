"""Makes a YAML text read as other data, by rewriting only the entries that differ.

An entry is one `key: value` of a block mapping, or one `- item` of a block list. All text
outside the entries that change is kept byte for byte, and so is every comment inside them.
"""

import re
from difflib import SequenceMatcher
from typing import Any, NamedTuple

from ...documents import read_spans
from ...documents.spans import KeyPath, Span, Spans
from ...documents.yaml_writer import yaml_text
from .values import Document, fingerprint, same

_DASH = re.compile(r"#.*|(-)(?=\s)")
# The order of changes that start at one position.
_APPENDED, _MOVED, _CONFLICT, _REPLACED = range(4)


class _Extent(NamedTuple):
    """Where an entry stands."""

    start: int  # of its key or its dash
    end: int  # of its last line, before the line break


def edited(
    spans: Spans, old: Document, new: Document, comments: dict[KeyPath, list[str]]
) -> str:
    """The text, which reads as `old`, changed to read as `new`, with `comments` above their paths."""
    if not spans.root.is_block:  # the whole spec is written as JSON
        if same(old, new) and not comments:
            return spans.text
        text = "".join(f"{each.text}\n" for each in spans.comments) + yaml_text(new)
        return edited(read_spans(text, "")[1], new, new, comments)
    editor = _Editor(spans)
    for path, lines in comments.items():
        editor.comment(spans.root, path, lines)
    editor.mapping(spans.root, old, new, 0)
    return editor.result() if editor.changes else spans.text


class _Editor:
    def __init__(self, spans: Spans) -> None:
        self._spans = spans
        self._text = spans.text.removesuffix("\n") + "\n"
        self.changes: list[tuple[int, int, int, str]] = []  # start, rank, end, new text

    def result(self) -> str:
        pieces: list[str] = []
        position = 0
        for start, _, end, text in sorted(self.changes, key=lambda change: change[:2]):
            pieces += self._text[position:start], text
            position = max(position, end)
        return "".join(pieces) + self._text[position:]

    def comment(self, span: Span, path: KeyPath, lines: list[str]) -> None:
        """Above the innermost entry on the path that has a line to itself."""
        start = span.start
        for step in path:
            if not span.is_block or step not in span.members:
                break
            start, span = self._entries(span)[step].start, span.members[step]
        self._above(start, lines, _CONFLICT)

    def mapping(self, span: Span, old: Document, new: Document, depth: int) -> None:
        entries = self._entries(span)
        previous = None
        for key, value in new.items():
            if key in entries:
                previous = entries[key]
                if not self._within(span.members[key], old[key], value, depth + 1):
                    self._replace(previous, yaml_text({key: value}, depth))
            elif key not in old:  # else it comes through `<<`
                self._insert(entries, previous, yaml_text({key: value}, depth), depth)
        for key in old.keys() - new.keys() & entries.keys():
            self._replace(entries[key], "")

    def _list(self, span: Span, old: list[Any], new: list[Any], depth: int) -> None:
        entries = self._entries(span)
        before, after = list(map(fingerprint, old)), list(map(fingerprint, new))
        for _, a, b, c, d in SequenceMatcher(None, before, after, False).get_opcodes():
            for n, item in zip(range(a, b), new[c:d], strict=False):
                if not self._within(span.members[n], old[n], item, depth + 1):
                    self._replace(entries[n], yaml_text([item], depth))
            for n in range(a + d - c, b):
                self._replace(entries[n], "")
            if added := new[c + b - a : d]:
                self._insert(
                    entries, entries.get(b - 1), yaml_text(added, depth), depth
                )

    def _within(self, span: Span, old: Any, new: Any, depth: int) -> bool:
        """Makes the change inside the value, if it can; else the whole entry must be replaced."""
        if same(old, new):
            return True
        if span.is_block and new and isinstance(old, dict) and isinstance(new, dict):
            self.mapping(span, old, new, depth)
        elif span.is_block and new and isinstance(old, list) and isinstance(new, list):
            self._list(span, old, new, depth)
        else:
            return False
        return True

    def _entries(self, span: Span) -> dict[Any, _Extent]:
        entries = {}
        # A list that is not indented under its key starts, to the parser, after its dash.
        position = span.start - (self._text[span.start - 1] == "-")
        for step, value in span.members.items():
            if key := span.keys.get(step):
                start = key.start
            else:
                signs = _DASH.finditer(self._text, position)
                start = next(sign.start() for sign in signs if sign[1])
            position = self._end_of_entry(start, max(value.end, start + 1))
            entries[step] = _Extent(start, position)
        return entries

    def _end_of_entry(self, start: int, value_end: int) -> int:
        """The end of the value's line, or of the more indented comments that follow it."""
        end = self._text.index("\n", value_end - 1)
        deeper = re.compile(rf"(?:(?:\n *)*\n {{{self._column(start) + 1},}}#.*)*")
        following = deeper.match(self._text, end)
        return following.end() if following else end

    def _column(self, position: int) -> int:
        return position - self._text.rfind("\n", 0, position) - 1

    def _starts_line(self, position: int) -> bool:
        return not self._text[position - self._column(position) : position].strip()

    def _above(self, position: int, lines: list[str], rank: int) -> None:
        line = position - self._column(position)
        lead = self._text[line:position]
        indent = lead[: len(lead) - len(lead.lstrip())]
        self.changes.append(
            (line, rank, line, "".join(f"{indent}{each}\n" for each in lines))
        )

    def _replace(self, entry: _Extent, rendered: str) -> None:
        """With nothing rendered, the entry is removed."""
        start, end = entry
        comments = self._spans.comments_between(start, end)
        text = _indented(rendered, self._column(start)).strip(" ").removesuffix("\n")
        line_end = self._text.index("\n", start)
        if text and "\n" not in text and comments and end == line_end:
            value = self._text[start : comments.pop().start]  # the comment stays put
            end = start + len(value.rstrip())
        if comments:
            self._above(start, [each.text for each in comments], _MOVED)
        if not text and self._starts_line(start):
            start, end = start - self._column(start), end + 1
        self.changes.append((start, _REPLACED, end, text))

    def _insert(
        self,
        entries: dict[Any, _Extent],
        previous: _Extent | None,
        rendered: str,
        depth: int,
    ) -> None:
        first = next(iter(entries.values())).start
        column = self._column(first)
        text = _indented(rendered, column)
        if previous:
            self.changes.append((previous.end + 1, _APPENDED, previous.end + 1, text))
        elif self._starts_line(first):
            position = first - column
            while (
                depth and (above := self._comment_above(position, column)) is not None
            ):
                position = above  # those comments are about the first entry
            self.changes.append((position, _APPENDED, position, text))
        else:  # it shares its line with a list's dash
            self.changes.append(
                (first, _APPENDED, first, text.lstrip(" ") + " " * column)
            )

    def _comment_above(self, line: int, column: int) -> int | None:
        above = self._text.rfind("\n", 0, line - 1) + 1
        return above if self._text.startswith(" " * column + "#", above) else None


def _indented(text: str, column: int) -> str:
    return re.sub(r"(?m)^(?=.)", " " * column, text)
