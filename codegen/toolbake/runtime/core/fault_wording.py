"""The words of each kind of fault, with the advice that fits it."""

import difflib
import re
from collections.abc import Iterable
from typing import Any

from .faults import LEAVE_OUT, Fault, Path, is_type_fault, short_json
from .phrases import one_of, phrase

UNKNOWN_KEY = "is not a known key"
_MOST_LISTED = 20
_UNQUOTE = "send it without quotes"
_QUOTED_VALUE = re.compile(r"-?\d[\d.eE+-]*$|[\[{]|true$|false$")
_ADD_OFFSET = 'add the offset from UTC at the end, such as "Z" or "+02:00"'
_NO_OFFSET = re.compile(r"(\d{4}-\d\d-\d\d[Tt ])?\d\d:\d\d:\d\d(\.\d+)?")
_FORMAT_EXAMPLES = {
    "date": "2027-01-31",
    "time": "09:30:00Z",
    "date-time": "2027-01-31T09:30:00Z",
    "duration": "P1DT2H",
    "email": "name@example.com",
    "uri": "https://example.com/a%20b",
    "uuid": "123e4567-e89b-12d3-a456-426614174000",
}
_NOT_CONSTRAINTS = frozenset(
    "type errorMessage title description default examples deprecated $defs".split()
)


def wrong_type(wanted: Iterable[str], value: Any, path: Path) -> Fault:
    kinds = list(dict.fromkeys(wanted))
    advice = ""
    if isinstance(value, str) and _QUOTED_VALUE.match(value):
        kind = {"[": "array", "{": "object", "t": "boolean", "f": "boolean"}.get(
            value[0]
        )
        if kind in kinds if kind else {"integer", "number"}.intersection(kinds):
            advice = _UNQUOTE
    if not advice and "array" in kinds and value is not None:
        advice = "send a list, also for one item"
    message = f"must be {' or '.join(kinds) or 'absent'}, not {short_json(value)}"
    return Fault(path, message, advice)


def beyond_limit(keyword: str, limit: Any, value: Any, path: Path) -> Fault:
    verb = "have" if keyword.endswith(("Length", "Items", "Properties")) else "be"
    advice = _format_advice(limit, value) if keyword == "format" else ""
    return Fault(path, f"must {verb} {phrase(keyword, limit)}", advice)


def _format_advice(name: str, text: str) -> str:
    example = _FORMAT_EXAMPLES.get(name)
    local = name in ("time", "date-time") and _NO_OFFSET.fullmatch(text)
    if local and bool(local[1]) == (name == "date-time") and " " not in text:
        return _ADD_OFFSET
    offset = ", with an offset from UTC" if name.endswith("time") else ""
    return f'write it like "{example}"{offset}' if example else ""


def not_listed(values: list[Any], value: Any, path: Path) -> Fault:
    if not values:
        return Fault(path, "has no allowed value at present", LEAVE_OUT)
    more = f" ({len(values) - _MOST_LISTED} more)" if len(values) > _MOST_LISTED else ""
    message = f"must be {one_of(values[:_MOST_LISTED])}{more}, not {short_json(value)}"
    quoted = any(value == short_json(v) for v in values if not isinstance(v, str))
    return Fault(path, message, _UNQUOTE if quoted else _did_you_mean(value, values))


def unknown_key(declared: Iterable[str], value: dict[str, Any], path: Path) -> Fault:
    advice = _did_you_mean(path[-1], (name for name in declared if name not in value))
    return Fault(path, UNKNOWN_KEY, advice or LEAVE_OUT)


def several_match(variants: list[dict[str, Any]], path: Path) -> Fault:
    needs = [set(variant.get("required", ())) for variant in variants]
    own = [sorted(keys - set.intersection(*needs)) for keys in needs]
    advice = "make it match exactly one"
    if all(own):
        advice = f"give only one of {', '.join(map(listed_keys, own))}"
    return Fault(path, "matches several alternatives", advice)


def from_validator(keyword: str, error: Any, path: Path) -> Iterable[Fault]:
    """The faults in an error of jsonschema-rs, for a keyword that has no words of ours."""
    if keyword != "unevaluatedProperties":
        return [Fault(path, error.message[-200:])]
    message = "is not allowed beside the other keys and values"
    return (Fault((*path, key), message, LEAVE_OUT) for key in error.kind.unexpected)


def listed_keys(keys: list[str]) -> str:
    """`"a"`, or `("a" and "b")`."""
    text = " and ".join(map(short_json, keys))
    return text if len(keys) == 1 else f"({text})"


def _did_you_mean(word: Any, known: Iterable[Any]) -> str:
    texts = {name.lower(): name for name in known if isinstance(name, str)}
    usable = isinstance(word, str) and len(word) <= 100
    close = difflib.get_close_matches(word.lower(), texts, n=1) if usable else []
    return f"did you mean {short_json(texts[close[0]])}?" if close else ""


def with_error_message(schema: Any, keyword: str, fault: Fault, path: Path) -> Fault:
    """The fault in the words of the spec's `errorMessage`, if those are about this fault."""
    own = schema.get("errorMessage")
    if isinstance(own, dict):
        own = own.get(keyword)
        if isinstance(own, dict):  # `required`, by property
            own = own.get(fault.path[-1])
    elif fault.path != path and keyword in ("properties", "items", "$ref", "allOf"):
        own = None  # a member's fault, which has words of its own
    elif is_type_fault(fault) and not schema.keys() <= _NOT_CONSTRAINTS:
        own = None  # "Give 1 to 5" does not say what is wrong with "3"
    if not own:
        return fault
    kept = fault.suggestion in (_ADD_OFFSET, _UNQUOTE)
    return Fault(fault.path, own, fault.suggestion if kept else "")
