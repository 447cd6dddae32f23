"""Strings whose description lists the values that should be an enum. It reads English."""

import re
from collections.abc import Iterator

from ...diagnostics import Diagnostic
from ...jsonschema.keywords import words
from ...runtime.core.faults import short_json
from .parameters import LintedTool, takes_any_string, words_of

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
