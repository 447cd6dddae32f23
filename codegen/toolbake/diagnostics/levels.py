"""The severities that config sets, for the project or for one tool."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import cast

from . import Diagnostic, Severity
from .ids import known

LEVELS = ("error", "warning", "note", "ignore")
# Errors past which a correct build can still be made.
_OPTIONAL_ERRORS = {"bad-example", "bad-case"}


def can_lower(id: str) -> bool:
    return known()[id] != "error" or id in _OPTIONAL_ERRORS


@dataclass(frozen=True)
class Levels:
    project: Mapping[str, str] = field(default_factory=dict)
    by_tool: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """Keyed by `toolset.tool`, or by the tool's name alone."""

    def of(self, diagnostic: Diagnostic) -> str:
        tool = diagnostic.tool.partition(".")[2]
        tables = self.by_tool.get(diagnostic.tool), self.by_tool.get(tool), self.project
        levels = (
            table[diagnostic.id] for table in tables if table and diagnostic.id in table
        )
        return next(levels, diagnostic.severity)

    def apply(self, diagnostics: Iterable[Diagnostic]) -> list[Diagnostic]:
        """The diagnostics at their configured severity, without the silenced ones."""
        if not (self.project or self.by_tool):
            return list(diagnostics)
        return [
            diagnostic._replace(severity=cast(Severity, level))
            for diagnostic in diagnostics
            if (level := self.of(diagnostic)) != "ignore"
        ]
