"""One line of the summary."""

from dataclasses import dataclass
from typing import Any

from ...diagnostics import Diagnostic, Mark
from ...diagnostics.ids.diff import IDS

KINDS = ("breaking", "unjudged", "loss", "safe", "wording")


@dataclass(frozen=True)
class Change:
    id: str
    tool: str
    """`toolset.tool`, or a toolset's name alone."""
    message: str
    mark: Mark
    example: tuple[Any, ...] = ()
    """None or one: a call that passed and now fails, or a result that is newly allowed."""

    @property
    def kind(self) -> str:
        return next(kind for kind in KINDS if kind in self.id)

    @property
    def diagnostic(self) -> Diagnostic:
        message, severity = f"{self.tool}: {self.message}", IDS[self.id][0]
        return Diagnostic(self.id, message, self.mark, "", severity, self.tool)


def change_text(what: str, old: str, new: str) -> str:
    """A change in words, where an empty text stands for a thing that is not there."""
    if old and new:
        return f"{what} changed from {old} to {new}"
    return f"{what} {new} is added" if new else f"{what} {old} is removed"
