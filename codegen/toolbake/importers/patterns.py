"""Regexes that JavaScript and PCRE take by leniency, restated so that the validator takes them."""

import re

from ..jsonschema.formats import is_pattern
from .source_tools import Place, shown

_CLASS = re.compile(r"\\.|(\[(?:\\.|[^\\\]])*\]?)", re.DOTALL)
# A hyphen beside \w, \d or \s cannot make a range, so it stands for itself.
_HYPHEN = re.compile(r"(\\[wdsWDS])-(?!\])|\\.|(?<![\[^])(-)(?=\\[wdsWDS])", re.DOTALL)


def checked(pattern: str, place: Place) -> str:
    if is_pattern(pattern):
        return pattern
    mended = _CLASS.sub(
        lambda m: _HYPHEN.sub(_escaped, m[1]) if m[1] else m[0], pattern
    )
    if is_pattern(mended):
        message = f"escaped a hyphen in the pattern {shown(pattern)}"
        place.say("import-repaired", message, "check that it means a hyphen")
    else:
        message = f"the pattern {shown(pattern)} is not a valid regex"
        place.say("import-bad-schema", message, "write it as ECMA-262 does")
    return mended


def _escaped(found: re.Match[str]) -> str:
    return f"{found[1] or ''}\\-" if found[1] or found[2] else found[0]
