"""Limits and annotations as short phrases, less those that would tell a model nothing."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from ..jsonschema.keywords import COUNTS, NUMBER_LIMITS
from ..runtime.core.explain import phrase
from ..runtime.core.json_data import literal

ENUM_FROM = "enumFrom"
# Generators such as Zod put this bound on every integer.
_SAFE_INTEGER = 2**53 - 1
# These name the machine type of a number. Nothing checks them.
_MACHINE_TYPE = re.compile(r"u?int\d*|float|double")
_FLAGS = {
    "deprecated": "deprecated",
    "readOnly": "read-only",
    "writeOnly": "write-only",
}
_ANNOTATIONS = "default", "examples", *_FLAGS, "title", "description"


def sentence(text: str) -> str:
    """Capitalised, with a full stop, except after a regex, where it would read as part of it."""
    stop = "" if not text or text[-1] in ".!?。" or "regex " in text else "."
    return text[:1].upper() + text[1:] + stop


def is_informative(keyword: str, value: Any, numeric: bool) -> bool:
    """Whether a limit is worth a model's reading: `minLength: 0`, for one, is not."""
    if keyword in NUMBER_LIMITS:
        return keyword == "multipleOf" or abs(value) != _SAFE_INTEGER
    if keyword == "format":
        return not (numeric and _MACHINE_TYPE.fullmatch(value))
    return value is not False and not (keyword.startswith("min") and value == 0)


def list_name(name: str) -> str:
    """How words refer to the host's `enumFrom` list."""
    return f"list {literal(name)}"


def limit_phrase(keyword: str, value: Any) -> str:
    return (
        f"from the {list_name(value)}"
        if keyword == ENUM_FROM
        else phrase(keyword, value)
    )


def limit_phrases(limits: Iterable[tuple[str, Any]]) -> list[str]:
    """`maximum: 9, minimum: 1` gives "at least 1", "at most 9". Equal counts give "exactly"."""
    ordered = sorted(limits, key=lambda limit: _position(limit[0]))
    phrases = []
    for keyword, value in ordered:
        text = limit_phrase(keyword, value)
        both = {(end + keyword[3:], value) for end in ("min", "max")}
        if keyword in COUNTS and both <= set(ordered):
            text = re.sub(r"at \w+", "exactly", text)
        phrases.append(text)
    return list(dict.fromkeys(phrases))


def _position(keyword: str) -> int:
    """Lower bounds come first. A regex comes last, so that it ends its line."""
    return 2 if keyword == "pattern" else "min" not in keyword.lower()


def annotation_phrase(keyword: str, value: Any, description: str, named: bool) -> str:
    """Empty if it adds nothing to `description`. `named`: the value is an object, whose
    one-word title is only the name of a class."""
    if keyword == "default":
        silent = value is None or _states_default(description, value)
        return "" if silent else f"default: {literal(value)}"
    if keyword == "examples":
        return f"examples: {', '.join(map(literal, value))}" if value else ""
    if keyword == "title" and (named and value.isidentifier() and value.isascii()):
        return ""
    return _FLAGS[keyword] * value if keyword in _FLAGS else str(value)


def annotation_phrases(schema: Mapping[str, Any]) -> list[str]:
    facts = schema.get("description", ""), schema.get("type") == "object"
    phrases = (
        annotation_phrase(k, schema[k], *facts) for k in _ANNOTATIONS if k in schema
    )
    return list(filter(None, phrases))


def _states_default(description: str, value: Any) -> bool:
    """Whether the author has written this very default, as in "(defaults to 20)"."""
    written = value if isinstance(value, str) else literal(value)
    lead = r"""\b[Dd]efaults?(?: value)?(?: is| to)?[ :=]+["'`]?"""
    return bool(written) and any(
        re.match(r"""["'`]?(?:[),;]|\.?(?:\n|$)|\. )""", rest[len(written) :])
        for rest in re.split(lead, description)[1:]
        if rest.startswith(written)
    )
