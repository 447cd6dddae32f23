"""A problem as a value: a stable id, a place and a fix. Printing is the CLI's job."""

from collections.abc import Iterable
from typing import Literal, NamedTuple, TypeAlias

Severity: TypeAlias = Literal["error", "warning", "note"]


class Mark(NamedTuple):
    """A place in a file. Lines and columns start at 1; line 0 means the whole file."""

    file: str
    line: int = 0
    column: int = 0

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}" if self.line else self.file


class Diagnostic(NamedTuple):
    """`id` is listed in `diagnostics.ids`; `tool` is `toolset.tool`, where one is meant."""

    id: str
    message: str
    mark: Mark | None = None
    fix: str = ""
    severity: Severity = "error"
    tool: str = ""


class Failure(Exception):
    """Work cannot go on. The CLI prints the diagnostics and exits with 1."""

    def __init__(self, *diagnostics: Diagnostic) -> None:
        super().__init__(*diagnostics)
        self.diagnostics = diagnostics


def has_errors(diagnostics: Iterable[Diagnostic]) -> bool:
    return any(diagnostic.severity == "error" for diagnostic in diagnostics)


def did_you_mean(word: str, known: Iterable[str], otherwise: str = "") -> str:
    """A fix that names the closest known word, or `otherwise` when none is close."""
    import difflib  # kept off the path of a build with nothing to do

    by_fold = {name.casefold(): name for name in sorted(known)}
    close = difflib.get_close_matches(word.casefold(), by_fold, n=1, cutoff=0.7)
    return f'did you mean "{by_fold[close[0]]}"?' if close else otherwise
