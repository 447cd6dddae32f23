"""YAML as JSON data, built from the parser's events.

PyYAML's own constructor follows YAML 1.1 (`no` is false, `12:30` is 750), keeps the last of
two equal keys and expands aliases without bound, so it is not used.
"""

import re
from typing import Any

import yaml
from yaml import (
    AliasEvent,
    MappingEndEvent,
    MappingStartEvent,
    ScalarEvent,
    SequenceEndEvent,
)

from ..diagnostics import Diagnostic, Mark
from .marked import MAX_DEPTH, Map, Seq, number, syntax_error, too_deep, too_large
from .spans import Spans

MAX_ALIASED_VALUES = 200_000

_WORDS: dict[str, bool | None] = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}
_NUMBER = re.compile(r"[-+]?((0|[1-9][0-9]*)(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?")
_STANDARD = "tag:yaml.org,2002:"
_TEXT_TAGS = {"!", f"{_STANDARD}str"}
_JSON_TAGS = {
    _STANDARD + name for name in ("int", "float", "bool", "null", "map", "seq")
}
_FIXES = {
    "cannot start any token": "indent with spaces, not tabs; quote text that starts with @ or `",
    "tab character": "indent with spaces, not tabs",
    "mapping values are not allowed": 'check the indentation, and quote text that holds ": "',
    "unknown escape": "write text that holds a backslash in single quotes",
    "escape code": "write the character itself",
}


def read_yaml(
    data: bytes,
    file: str,
    warnings: list[Diagnostic] | None = None,
    spans: Spans | None = None,
) -> Any:
    """If `spans` is given, it is told of each value that is read."""
    try:
        return _Reader(
            data, file, [] if warnings is None else warnings, spans
        ).document()
    except yaml.MarkedYAMLError as error:
        at, problem = error.problem_mark, error.problem or "not valid YAML"
        mark = Mark(file, at.line + 1, at.column + 1) if at else Mark(file)
        if "nesting depth" in problem:  # the scanner reads ahead of our own check
            raise too_deep(mark) from None
        fixes = (fix for sign, fix in _FIXES.items() if sign in problem)
        fix = next(fixes, "check the indentation, quotes and brackets up to here")
        raise syntax_error(problem, mark, fix) from None
    except yaml.reader.ReaderError as error:
        before = data[: error.position]
        mark = Mark(file, before.count(b"\n") + 1, len(before) - before.rfind(b"\n"))
        fix = "save the file as UTF-8, without control characters"
        raise syntax_error(error.reason, mark, fix) from None


class _Reader:
    def __init__(
        self, data: bytes, file: str, warnings: list[Diagnostic], spans: Spans | None
    ) -> None:
        self.next: Any = yaml.CSafeLoader(data).get_event
        self.file, self.warnings, self.spans = file, warnings, spans
        self.anchors: dict[str, tuple[Any, int, int]] = {}  # value, size, height
        self.size = 0  # of all that was read, aliases expanded
        self.aliased = 0
        self.deepest = 0

    def mark(self, event: Any) -> Mark:
        start = event.start_mark
        return tuple.__new__(Mark, (self.file, start.line + 1, start.column + 1))

    def document(self) -> Any:
        document = None
        while not isinstance(event := self.next(), yaml.StreamEndEvent):
            if isinstance(event, yaml.NodeEvent):
                if self.spans:
                    self.spans.add(event)
                value = self.value(event, 1)
                if document is not None and value is not None:
                    fix = "remove the `---`, or move what follows to a file of its own"
                    raise syntax_error("a second document", self.mark(event), fix)
                document = document if value is None else value
        return document

    def value(self, event: Any, depth: int) -> Any:
        is_scalar = type(event) is ScalarEvent
        if is_scalar and depth <= self.deepest and not (event.tag or event.anchor):
            self.size += 1  # most values need no further check
            return self.scalar(event)
        if type(event) is AliasEvent:
            return self.alias(event, depth)
        if depth > MAX_DEPTH:
            raise too_deep(self.mark(event))
        if event.tag and event.tag not in _TEXT_TAGS and event.tag not in _JSON_TAGS:
            fix = "remove the tag, or quote text that starts with !"
            raise syntax_error(
                f"the tag {event.tag} is not JSON", self.mark(event), fix
            )
        size, outer = self.size, self.deepest
        self.size += 1
        self.deepest = depth
        value: Any
        if is_scalar:
            value = self.scalar(event)
        elif type(event) is MappingStartEvent:
            value = self.mapping(event, depth)
        else:
            value = self.sequence(event, depth)
        if event.anchor:
            self.anchors[event.anchor] = value, self.size - size, self.deepest - depth
        self.deepest = max(outer, self.deepest)
        return value

    def scalar(self, event: Any) -> Any:
        text = event.value
        self.size += len(text) >> 6
        if event.tag in _TEXT_TAGS or (event.style and not event.tag):
            return text
        if text in _WORDS:
            return _WORDS[text]
        return (
            number(text, self.mark(event), self.warnings)
            if _NUMBER.fullmatch(text)
            else text
        )

    def alias(self, event: Any, depth: int) -> Any:
        mark = self.mark(event)
        if event.anchor not in self.anchors:
            message = f"*{event.anchor} names no anchor that is complete before it"
            fix = "define it first, use $ref for recursion, or quote text that starts with *"
            raise syntax_error(message, mark, fix)
        value, size, height = self.anchors[event.anchor]
        self.size += size
        self.aliased += size
        self.deepest = max(self.deepest, depth + height)
        if self.aliased > MAX_ALIASED_VALUES:
            message = f"aliases expand to more than {MAX_ALIASED_VALUES:,} values"
            raise too_large(message, mark, "share types with $defs and $ref")
        if self.deepest > MAX_DEPTH:
            raise too_deep(mark)
        return value

    def sequence(self, start: Any, depth: int) -> Seq:
        items = Seq(self.mark(start))
        while type(event := self.next()) is not SequenceEndEvent:
            if self.spans:
                self.spans.add(event)
            items.append(self.value(event, depth + 1))
            items.marks.append(self.mark(event))
        if self.spans:
            self.spans.close(event)
        return items

    def mapping(self, start: Any, depth: int) -> Map:
        own = Map(self.mark(start))
        merged: list[Map] = []
        while type(key := self.next()) is not MappingEndEvent:
            name = self.key(key, depth)
            event = self.next()
            if self.spans:
                self.spans.add(event, name, key)
            value = self.value(event, depth + 1)
            if name == "<<" and type(key) is ScalarEvent and not key.style:
                merged += self.merge_sources(value, self.mark(event))
            else:
                own.add(name, self.mark(key), value, self.mark(event))
        if self.spans:
            self.spans.close(key)
        if not merged:
            return own
        whole = Map(own.mark)  # merged keys come first; the mapping's own values win
        for key in dict.fromkeys(key for source in (*merged, own) for key in source):
            source = next(source for source in (own, *merged) if key in source)
            whole.add(key, source.key_marks[key], source[key], source.marks[key])
        return whole

    def key(self, event: Any, depth: int) -> str:
        if type(event) is ScalarEvent and not event.anchor:
            self.size += len(event.value) >> 6
            return event.value
        name = self.value(event, depth + 1)
        if not isinstance(name, str):
            fix = "quote text that starts with { or ["
            raise syntax_error("a key must be text", self.mark(event), fix)
        return name

    def merge_sources(self, value: Any, mark: Mark) -> list[Map]:
        sources = value if isinstance(value, Seq) else [value]
        if not all(isinstance(source, Map) for source in sources):
            raise syntax_error("<< merges only mappings", mark, "write `<<: *anchor`")
        return sources
