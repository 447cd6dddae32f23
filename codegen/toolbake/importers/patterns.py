r"""Regexes that only lenient engines take, made valid: `[\w-.]` becomes `[\w\-.]`."""

import re

from ..jsonschema.formats import is_pattern
from .source_tools import Place, shown

_CLASS = re.compile(r"\\.|(\[(?:\\.|[^\\\]])*\]?)", re.DOTALL)
# A hyphen beside \w, \d or \s cannot make a range, so it stands for itself.
_HYPHEN = re.compile(r"(\\[wdsWDS])-(?!\])|\\.|(?<![\[^])(-)(?=\\[wdsWDS])", re.DOTALL)


def valid_pattern(pattern: str, place: Place) -> str:
    if is_pattern(pattern):
        return pattern
    escaped = _CLASS.sub(
        lambda m: _HYPHEN.sub(_escape_hyphen, m[1]) if m[1] else m[0], pattern
    )
    if is_pattern(escaped):
        message = f"escaped a hyphen in the pattern {shown(pattern)}"
        place.say("import-repaired", message, "check that it means a hyphen")
    else:
        message = f"the pattern {shown(pattern)} is not a valid regex"
        place.say("import-bad-schema", message, "write it as ECMA-262 does")
    return escaped


def _escape_hyphen(match: re.Match[str]) -> str:
    return f"{match[1] or ''}\\-" if match[1] or match[2] else match[0]
