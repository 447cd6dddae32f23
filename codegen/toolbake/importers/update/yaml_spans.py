"""Where each value of a YAML text starts and ends, so that the text can be edited in place."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import yaml

from .values import Path


@dataclass(slots=True)
class Span:
    start: int
    end: int
    is_block: bool = False  # a mapping or list with one member to a line
    is_scalar: bool = False
    is_shared: bool = False  # an alias, or an anchor that an alias uses
    keys: dict[str, "Span"] = field(default_factory=dict)
    members: dict[Any, "Span"] = field(default_factory=dict)  # by key, or by index
    target: "Span | None" = None  # of an alias


def parse_spans(text: str) -> Span:
    """`text` must be a YAML document that `read_document` has taken."""
    next_event: Any = yaml.CSafeLoader(text).get_event
    anchors: dict[str, Span] = {}

    def span_of(event: Any) -> Span:
        span = Span(event.start_mark.index, event.end_mark.index)
        if isinstance(event, yaml.AliasEvent):
            span.target = anchors[str(event.anchor)]
            span.is_shared = span.target.is_shared = True
            return span
        if event.anchor:
            anchors[event.anchor] = span
        if isinstance(event, yaml.ScalarEvent):
            span.is_scalar = True
            if event.style in ("|", ">") and not event.value.endswith("\n\n"):
                span.end = span.start + len(text[span.start : span.end].rstrip())
            return span
        span.is_block = not event.flow_style
        member: Any
        while not isinstance(member := next_event(), yaml.CollectionEndEvent):
            step = len(span.members)
            if isinstance(event, yaml.MappingStartEvent):
                step = getattr(member, "value", step)
                span.keys[str(step)], member = span_of(member), next_event()
            last = span.members[step] = span_of(member)
        closing: Any = member.end_mark
        span.end = last.end if span.is_block else closing.index
        return span

    while not isinstance(event := next_event(), yaml.CollectionStartEvent):
        pass
    return span_of(event)


def shared_paths(span: Span, path: Path = ()) -> list[Path]:
    """The paths whose value, through an anchor, an alias or `<<`, is also another's."""
    if span.is_shared:
        return [path]
    paths = [(*path, key) for key in _inherited_keys(span) if key not in span.members]
    for step, member in span.members.items():
        if member.members or member.is_shared:
            paths += shared_paths(member, (*path, step))
    return paths


def _inherited_keys(span: Span) -> Iterator[str]:
    if merge := span.members.get("<<"):
        is_list = merge.members and not merge.keys
        for source in merge.members.values() if is_list else [merge]:
            yield from (source.target or source).keys
            yield from _inherited_keys(source.target or source)


def comments_in(text: str, start: int, end: int, *spans: Span) -> list[str]:
    """The comments between two positions. `spans` are the values that stand there."""
    if "#" not in text[start:end]:
        return []
    comments, position = [], start
    for scalar in sorted(_scalars(spans), key=lambda span: span.start):
        # A block scalar can have a comment on its first line, after the | or >.
        header = re.compile(r"[|>][-+0-9]* +#.*").match(text, scalar.start)
        gap = text[position : header.end() if header else scalar.start]
        comments += re.findall("#.*", gap)
        position = scalar.end
    return comments + re.findall("#.*", text[position:end])


def _scalars(spans: tuple[Span, ...]) -> Iterator[Span]:
    for span in spans:
        if span.is_scalar:
            yield span
        yield from _scalars((*span.keys.values(), *span.members.values()))
