"""The rules on parameters that take any string. They read English.

One finds a description that lists what should be an enum. The other finds a string that looks
bound for a shell, SQL or the file system.
"""

import re
from collections.abc import Iterator

from ...diagnostics import Diagnostic
from ...jsonschema.keywords import words
from ...runtime.core.faults import short_json
from .parameters import LintedTool, Parameter, takes_any_string, words_of

_READ_CHARACTERS = 2_000
# After one of these names, even a bare list in brackets is a list of values.
_CATEGORIES = words(
    "action category direction encoding format kind level method mode operation order "
    "priority role severity size sort state status style timeframe type unit units visibility"
)
_QUOTED = r"""['"`][\w.+/:-]{1,40}(?: [\w.+/:-]{1,40}){0,2}(?<!:)['"`]"""
_BARE = r"[A-Za-z0-9](?:[\w.+-]{0,40}\w)?"
_GLOSS = r"(?: \([^()]{1,60}\))?"
_JOINT = r",? (?:or|and) |, ?| ?\| ?"
_LEAD = (
    r"\b(?:one of(?: the following| these)?(?: values)?:?|either:?|(?:must|can) be:?"
    r"|(?:allowed|valid|possible|supported|accepted|available) (?:values|options)(?: are:?|:)?"
    r"|(?:options|values|choices)(?: are:?|:))\s+[\[(]?"
)


def _series(before: str, item: str, joint: str = _JOINT) -> re.Pattern[str]:
    one = rf"(?!default\b|an? ){item}{_GLOSS}"
    end = r"(?=\)|\]|\s*(?:[.;](?!\w)|\(|\n|$)|, default)"
    return re.compile(rf"{before}(?P<list>{one}(?:(?:{joint}){one})+){end}", re.I)


_ANYWHERE = (
    _series(_LEAD, _QUOTED),
    _series(_LEAD, _BARE),
    _series(r"(?:^|: |\(|, | - )", _QUOTED),
    _series(r"(?:^|: |\()", _BARE, r" ?\| ?"),
)
_OF_A_CATEGORY = _series(r"(?:^|: |\(| - |, (?=\w+ or ))", _BARE)
_BULLETS = re.compile(rf"^ *[-*] ({_QUOTED})", re.MULTILINE)
# Words that make a list a sample of the values, or make the string hold several of them.
_OPEN_ENDED = re.compile(
    r"\b(e\.?g\b|examples?\b|such as|like\b|etc\b|includ|common|typical|other\b|custom\b"
    r"|separated|encoded|delimited|combination|for instance)|\.\.\.|…",
    re.IGNORECASE,
)


def should_be_enum(linted: LintedTool) -> Iterator[Diagnostic]:
    for parameter in filter(takes_any_string, linted.parameters):
        if values := listed_values(parameter.name, parameter.info.description):
            message = (
                f'"{parameter.path}" takes any string, but its description lists values'
            )
            fix = f"write `enum: {short_json(values, 200)}`"
            yield linted.finding("should-be-enum", message, parameter.info.mark, fix)


def listed_values(name: str, description: str) -> list[str]:
    """The values that a description gives as the only ones."""
    if words_of(name)[-1:] == ["query"]:
        return []  # its description lists a syntax
    text = description[:_READ_CHARACTERS].strip()
    category = not _CATEGORIES.isdisjoint(words_of(name)[-1:])
    bullets = list(_BULLETS.finditer(text))
    if len(bullets) > 1 and not _OPEN_ENDED.search(text, 0, bullets[0].start()):
        return [match[1][1:-1] for match in bullets] if category else []
    for pattern in (*_ANYWHERE, *[_OF_A_CATEGORY] * category):
        if match := pattern.search(text):
            # What comes after the list's own sentence speaks of something else.
            sentence = re.split(r"\. |\n", text[match.end() :])[0]
            if _OPEN_ENDED.search(text[: match.end()] + sentence):
                return []
            listed = re.sub(r" \([^()]*\)", "", match["list"])
            quoted = [value[1:-1] for value in re.findall(_QUOTED, listed)]
            values = list(dict.fromkeys(quoted or re.split(_JOINT, listed)))
            # "State or province" gives the parameter's other names.
            return [] if values[0].lower() == name.lower() else values
    return []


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
    if linted.tool.policy.approval is True:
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
