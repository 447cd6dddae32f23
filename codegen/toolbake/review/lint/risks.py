"""Free strings that look bound for a shell, SQL or the file system. It reads English."""

import re
from collections.abc import Iterator

from ...diagnostics import Diagnostic
from ...jsonschema.keywords import words
from .parameters import LintedTool, Parameter, takes_any_string, words_of

_FIXES = {
    "a shell": "offer an enum of commands, or add `format: shell-safe` or `approval: true`",
    "SQL": "take values and bind them in the handler, or add `approval: true`",
    "an SQL name": "add an enum, or `format: sql-identifier`",
    "a file path": "add `format: relative-path`, or a pattern",
}
_OPENING = 200  # a long description goes on to mention all sorts of things
_SQL = r"(my|postgre|p)?sql(ite)?|postgres"
_SHELL = r"shell|bash|powershell|ssh|command.line"
_DISK = r"files?|folders?|director(y|ies)|disk|absolute|local|file ?system"
_NOT_DISK = (
    r"url|uri|endpoint|api|json|jsonpath|xpath|route|field|contents? of|base64|id"
)
# With one of these beside it, a path is one inside some service.
_REMOTE = words("owner repo bucket")
_NOT_DISK_NAMES = words("url uri api json x key field query route sort include exclude")


def risky_string(linted: LintedTool) -> Iterator[Diagnostic]:
    if linted.tool.policy.approval:
        return
    for parameter in filter(takes_any_string, linted.parameters):
        if sink := _sink(parameter, linted):
            message = f'"{parameter.path}" takes any string, and looks bound for {sink}'
            mark = parameter.info.mark
            yield linted.finding("risky-string", message, mark, _FIXES[sink])


def _says(text: str, pattern: str) -> bool:
    return bool(re.search(rf"(?i)\b({pattern})\b", text))


def _sink(parameter: Parameter, linted: LintedTool) -> str | None:
    """A name alone is enough only where it has no other meaning."""
    *first, last = words_of(parameter.name) or [""]
    last, tool = last.removesuffix("s"), linted.tool
    own = parameter.info.description[:_OPENING]
    context = " ".join((*first, *words_of(tool.key), tool.description[:_OPENING], own))
    if last == "name" and first:
        *first, last = (*first[:-1], f"{first[-1]}name")

    if last == "sql" or (last == "command" and _says(own, _SQL)):
        return "SQL"
    if _says(context, _SQL):
        if last in ("query", "statement", "where", "clause"):
            return "SQL"
        if last.removesuffix("name") in ("table", "column"):
            return "an SQL name"
    if last in ("cmd", "command", "argv", "cmdline"):
        runs = _says(
            context, rf"{_SHELL}|terminal|(run|exec|execute)[sd]?|build|install"
        )
        return "a shell" if runs else None
    if last in ("script", "arg", "argument") and _says(context, _SHELL):
        return "a shell"
    return "a file path" if _is_path(first, last, own, context, linted) else None


def _is_path(
    first: list[str], last: str, own: str, context: str, linted: LintedTool
) -> bool:
    remote = any(other.name in _REMOTE for other in linted.parameters)
    if remote or _NOT_DISK_NAMES & set(first[-1:]):
        return False
    if _says(own, _NOT_DISK) and not _says(own, "absolute|local|file path"):
        return False
    if last in ("filepath", "dirname", "dir", "directory", "cwd", "workdir"):
        return True
    if last == "path":
        return bool(first) or _says(context, _DISK)
    if last == "filename":
        return _says(
            context, r"path|disk|directory|folder|(read|write|save|open|delete)s?"
        )
    return last in ("file", "folder") and _says(own, "path")
