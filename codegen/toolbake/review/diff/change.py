"""One line of the summary."""

from typing import Any, NamedTuple

from ...diagnostics import Diagnostic, Mark
from ...diagnostics.ids import DIFF_IDS as IDS
from ...ir import ToolSpec
from ...runtime.core.json_data import literal

KINDS = ("added", "breaking", "unjudged", "loss", "deprecated", "safe", "wording")


class Change(NamedTuple):
    id: str
    message: str
    mark: Mark | None = None
    example: tuple[Any, ...] = ()
    """None or one: a call that passed and now fails, or a result that is newly allowed."""
    texts: tuple[str, str] = ("", "")
    """The old and the new wording, where a model reads it."""
    tool: str = ""
    """`toolset.tool`, or a toolset's name alone. `of` fills it in."""
    effect: str = ""
    """Of a tool that is new."""

    def of(self, tool: str, default_mark: Mark) -> "Change":
        return self._replace(tool=tool, mark=self.mark or default_mark)

    @property
    def kind(self) -> str:
        if self.effect:
            return "added"
        return next(kind for kind in KINDS if kind in self.id)

    @property
    def diagnostic(self) -> Diagnostic:
        message, severity = f"{self.tool}: {self.message}", IDS[self.id][0]
        return Diagnostic(self.id, message, self.mark, "", severity, self.tool)


def default_verdict(old: ToolSpec, new: ToolSpec) -> str:
    """The id for a changed default. With another one, the same call writes something else.

    It may also cease to meet the condition for approval.
    """
    reads = old.policy.effect == new.policy.effect == "read"
    is_harmless = reads and new.approval_when is None
    return "unjudged-change" if is_harmless else "breaking-default"


def as_texts(old: Any, new: Any) -> tuple[str, str]:
    """Text as it is, and any other value as JSON."""
    before, after = (
        value if isinstance(value, str) else literal(value) if value else ""
        for value in (old, new)
    )
    return before, after


def change_text(what: str, old: str, new: str) -> str:
    """A change in words, where an empty text stands for a thing that is not there."""
    if old and new:
        return f"{what} changed from {old} to {new}"
    return f"{what} {new} is added" if new else f"{what} {old} is removed"
