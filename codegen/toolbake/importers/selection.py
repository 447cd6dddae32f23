"""Which of a source's tools the user asked for, with `--tag` and `--tool`."""

from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Protocol, TypeVar

from ..diagnostics import Diagnostic, Failure, Mark, did_you_mean
from .source_tools import shown

_MAX_LISTED = 20


class _Labelled(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def tags(self) -> Sequence[str]: ...


_Item = TypeVar("_Item", bound=_Labelled)


@dataclass(frozen=True)
class Selection:
    """Names or patterns with `*`. A tool that matches any one of them is taken."""

    tags: Sequence[str] = ()
    tools: Sequence[str] = ()
    must_match: bool = True  # off for an update: the source may have removed a tool

    def choose(self, items: Sequence[_Item], mark: Mark) -> list[_Item]:
        """The items that match, in their order; all of them if nothing was asked for."""
        if not self.tags and not self.tools:
            return list(items)
        by_tag = [(tag, item.name) for item in items for tag in item.tags]
        by_name = [(item.name, item.name) for item in items]
        chosen: set[str] = set()
        problems = []
        for kind, patterns, labels in (
            ("tag", self.tags, by_tag),
            ("tool", self.tools, by_name),
        ):
            for pattern in patterns:
                names = {name for label, name in labels if matches(label, pattern)}
                chosen |= names
                if not names and self.must_match:
                    known = sorted({label for label, _ in labels})
                    problems.append(_unmatched(kind, pattern, known, mark))
        if problems:
            raise Failure(*problems)
        return [item for item in items if item.name in chosen]


def matches(label: str, pattern: str) -> bool:
    return label == pattern or fnmatchcase(label, pattern)


def _unmatched(kind: str, pattern: str, known: list[str], mark: Mark) -> Diagnostic:
    listed = ", ".join(known[:_MAX_LISTED]) + ", ..." * (len(known) > _MAX_LISTED)
    fix = did_you_mean(pattern, known, f"there are: {listed or 'none'}")
    message = f"no {kind} matches {shown(pattern)}"
    return Diagnostic("import-bad-source", message, mark, fix)
