"""Where the front end collects its diagnostics."""

from dataclasses import dataclass, field
from typing import Any

from ..diagnostics import Diagnostic, Mark
from ..diagnostics.ids import known
from ..runtime.core.faults import short_json


@dataclass(frozen=True)
class Problems:
    diagnostics: list[Diagnostic] = field(default_factory=list)
    tool: str = ""

    def of(self, tool: str) -> "Problems":
        """A view of the same collection that attributes each new problem to `tool`."""
        return Problems(self.diagnostics, tool)

    def add(self, id: str, message: str, mark: Mark | None, fix: str) -> None:
        severity = known()[id]
        self.diagnostics.append(Diagnostic(id, message, mark, fix, severity, self.tool))

    def wrong_value(
        self, key: str, wanted: str, value: Any, mark: Mark, fix: str = ""
    ) -> None:
        given = "empty" if value is None else short_json(value, 40)
        message = f'"{key}" must be {wanted}, not {given}'
        self.add("wrong-value", message, mark, fix or _fix(wanted, value))


def _fix(wanted: str, value: Any) -> str:
    if value is None:
        return "give it a value, or remove the key"
    if wanted == "text" and not isinstance(value, (dict, list)):
        return "put it in quotes"
    if wanted == "text":
        return 'quote text that starts with a bracket or holds ": "'
    if wanted.startswith("a list") and not isinstance(value, list):
        return "put it in [brackets]"
    return f"write {wanted}"
