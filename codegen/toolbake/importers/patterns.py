r"""Regexes that only lenient engines take, made valid: `[\w-.]` becomes `[\w\-.]`."""

import re

from ..jsonschema.formats import is_pattern
from .source_tools import Place, shown

_CLASS = re.compile(r"\\.|(\[(?:\\.|[^\\\]])*\]?)", re.DOTALL)
# A hyphen beside \w, \d or \s cannot make a range, so it stands for itself.
_HYPHEN = re.compile(r"(\\[wdsWDS])-(?!\])|\\.|(?<![\[^])(-)(?=\\[wdsWDS])", re.DOTALL)
_OUTSIDE_CLASS = re.compile(rf"{_CLASS.pattern}|\{{,(?=\d+\}})", re.DOTALL)
# Python's and Ruby's spellings.
_RESPELLED = {r"\A": "^", r"\Z": "$", r"\z": "$", "{,": "{0,"}


def valid_pattern(pattern: str, place: Place) -> str:
    if is_pattern(pattern):
        return pattern
    escaped = _CLASS.sub(
        lambda m: _HYPHEN.sub(_escape_hyphen, m[1]) if m[1] else m[0], pattern
    )
    respelled = _OUTSIDE_CLASS.sub(lambda m: _RESPELLED.get(m[0], m[0]), escaped)
    if not is_pattern(respelled):
        message = f"the pattern {shown(pattern)} is not a valid regex"
        place.say("import-bad-schema", message, "write it as ECMA-262 does")
        return pattern
    if escaped != pattern:
        message = f"escaped a hyphen in the pattern {shown(pattern)}"
        place.say("import-repaired", message, "check that it means a hyphen")
    if respelled != escaped:
        message = f"rewrote the pattern {shown(pattern)} as {shown(respelled)}"
        place.say("import-repaired", message, "check that it means the same")
    return respelled


def _escape_hyphen(match: re.Match[str]) -> str:
    return f"{match[1] or ''}\\-" if match[1] or match[2] else match[0]
