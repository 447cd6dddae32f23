"""JSON data: its types, and reading and writing it without losing what was written.

`json.loads` loses a repeated key, and the digits that a float does not hold. Here such an
object is a `RepeatedKeyDict` and such a number a `WrittenFloat`, and `exact_text` writes both
back. So a call is checked as the model wrote it, and a price reaches the model with all its digits.
"""

import json
import marshal
import math
from collections.abc import Iterable
from decimal import Decimal
from typing import Any

from .faults import InvalidArguments, JsonPath, refusal, short_json

MAX_SIZE = 4_000_000
"""Characters of JSON text; of data, characters of its strings plus one for each value."""
MAX_DEPTH = 200
_EXACT_BELOW = 2**53
_HOLDERS = frozenset([list, dict])
_ENCODER = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), default=repr)


def kind_of(value: Any) -> str:
    """The narrowest JSON Schema type of a value."""
    if value is None:
        return "null"
    if isinstance(value, bool):
        return "boolean"
    if isinstance(value, (int, float)):
        return "integer" if value == int(value) else "number"
    if isinstance(value, str):
        return "string"
    return "array" if isinstance(value, list) else "object"


def json_type(kind: str) -> str:
    """The JSON type that a JSON Schema type is part of."""
    return "number" if kind == "integer" else kind


def value_at(data: Any, path: Iterable[str | int]) -> Any:
    """`value_at({"a": [7]}, ["a", 0])` is 7."""
    for key in path:
        data = data[key]
    return data


def members_of(holder: dict[str, Any] | list[Any]) -> Iterable[tuple[Any, Any]]:
    """The keys and values of an object, or the indexes and items of a list."""
    return holder.items() if isinstance(holder, dict) else enumerate(holder)


def same_json(first: Any, second: Any) -> bool:
    """Equality as JSON has it: 1.0 is 1, and true is not."""
    if first != second or isinstance(first, bool) != isinstance(second, bool):
        return False
    if isinstance(first, dict):
        return all(same_json(value, second[key]) for key, value in first.items())
    return not isinstance(first, list) or all(map(same_json, first, second))


def copy_json(data: Any) -> Any:
    """A deep copy of plain JSON data, about ten times as quick as `copy.deepcopy`."""
    return marshal.loads(marshal.dumps(data))


def literal(value: Any) -> str:
    """A value as JSON text with no spaces."""
    return _ENCODER.encode(value)


def sendable(text: str) -> str:
    """A lone surrogate, as in a file name that is not UTF-8, must be escaped."""
    return text.encode(errors="backslashreplace").decode()


class WrittenFloat(float):
    """A float that may not be the number that was written, such as 9007199254740993.0."""

    __slots__ = ("text",)
    text: str
    """What was written; empty if the number came as data, already rounded."""


class RepeatedKeyDict(dict[str, Any]):
    """An object in which `repeated` was given more than once."""

    repeated: str


def is_inexact(data: Any) -> bool:
    """Whether there is a WrittenFloat or a RepeatedKeyDict anywhere in the data."""
    values = [data]
    for value in values:
        kind = type(value)
        if kind in _HOLDERS:
            values += value if kind is list else value.values()
        elif kind is WrittenFloat or kind is RepeatedKeyDict:
            return True
    return False


def exact_text(data: object) -> str:
    """JSON text with the numbers as they were written, and a repeated key repeated."""
    if isinstance(data, WrittenFloat):
        return data.text
    if isinstance(data, list):
        return "[" + ",".join([exact_text(item) for item in data]) + "]"
    if isinstance(data, dict):
        pairs = [(data.repeated, None)] if isinstance(data, RepeatedKeyDict) else []
        pairs += data.items()
        members = [f"{exact_text(key)}:{exact_text(value)}" for key, value in pairs]
        return "{" + ",".join(members) + "}"
    return sendable(literal(data))


def _with_text(value: float, text: str) -> WrittenFloat:
    number = WrittenFloat(value)
    number.text = text
    return number


def _keep_spelling(text: str) -> float:
    """A WrittenFloat wherever a float would be spelled in another way, as 19.90 would."""
    value = float(text)
    return value if repr(value) == text else _with_text(value, text)


def _keep_if_rounded(text: str) -> float:
    """A WrittenFloat only where a float may be another number."""
    value = float(text)
    try:
        if abs(value) < _EXACT_BELOW and Decimal(text) == Decimal(repr(value)):
            return value
    except ArithmeticError:  # an exponent too large for a Decimal
        pass
    return _with_text(value, text)


def _argument_number(text: str) -> float:
    """Only a whole float can pass for an integer that was not written, so others stay plain."""
    value = float(text)
    if not math.isfinite(value):
        problem = "is too large" if text[-1].isdigit() else "is not a JSON number"
        raise refusal((), f"{text[:20]} {problem}", "send a finite number below 1e308")
    return _keep_if_rounded(text) if value.is_integer() else value


def _repeated_key(pairs: list[tuple[str, Any]]) -> str:
    seen = set()
    for key, _ in pairs:
        if key in seen:
            break
        seen.add(key)
    return key


def _mark_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(members := dict(pairs)) < len(pairs):
        members = RepeatedKeyDict(members)
        members.repeated = _repeated_key(pairs)
    return members


def _refuse_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(members := dict(pairs)) < len(pairs):
        key = short_json(_valid_text(_repeated_key(pairs)))
        raise refusal((), f"the key {key} is given twice", "give each key once")
    return members


DECODER = json.JSONDecoder(
    object_pairs_hook=_mark_repeats, parse_float=_keep_if_rounded
)
"""For a reply, which may hold a call's arguments."""
RESULT_DECODER = json.JSONDecoder(
    parse_float=_keep_spelling, parse_constant=_keep_spelling
)
"""For a tool's result."""
_ARGUMENT_DECODER = json.JSONDecoder(
    object_pairs_hook=_refuse_repeats,
    parse_float=_argument_number,
    parse_constant=_argument_number,
)


def loads(text: str | bytes) -> Any:
    """As `DECODER.decode`, for bytes too."""
    return json.loads(
        text, object_pairs_hook=_mark_repeats, parse_float=_keep_if_rounded
    )


def parsed_result(text: str) -> Any:
    """The object or list that a text is, if `exact_text` can write all of it; else the text."""
    try:
        value = json.loads(
            text,
            object_pairs_hook=_refuse_repeats,
            parse_float=_keep_spelling,
            parse_constant=_argument_number,
        )
        check_depth(value)
    except (ValueError, RecursionError):
        return text
    return value if type(value) in _HOLDERS else text


def text_of(arguments: object) -> str | None:
    """The arguments as a str, if they are text and not data."""
    if isinstance(arguments, (bytes, bytearray)):
        return arguments.decode("utf-8", "surrogateescape")
    return arguments if isinstance(arguments, str) else None


def read_arguments(arguments: object) -> Any:
    """Text or data as JSON data of bounded size and depth, which shares nothing with it.

    Each WrittenFloat in it is whole: see `validator.with_exact_numbers`.
    """
    text = arguments if type(arguments) is str else text_of(arguments)
    if text is None:
        data = _checked_copy(arguments)
    else:
        data = None if not text or text.isspace() else read_text(text)
    # Providers write a call without arguments as "", null or nothing.
    return {} if data is None else data


def read_text(text: str) -> Any:
    """One JSON value that a model wrote. Raises InvalidArguments."""
    if len(text) > MAX_SIZE:
        raise _too_large()
    try:
        # `decode` only adds the handling of white space, at a tenth of a call's cost.
        data, end = (
            _ARGUMENT_DECODER.raw_decode(text) if text[:1] == "{" else (None, -1)
        )
        if end != len(text):
            data = _ARGUMENT_DECODER.decode(text)
    except InvalidArguments:
        raise
    except RecursionError:
        raise too_deep() from None
    except json.JSONDecodeError as error:
        raise refusal((), f"not valid JSON: {error}", _advice(error)) from None
    except ValueError:  # Python reads no integer of over 4,300 digits
        raise refusal((), "a number has too many digits", "send less") from None
    if len(text) > MAX_DEPTH and text.count("{") + text.count("[") > MAX_DEPTH:
        check_depth(data)
    if not text.isascii() or "\\u" in text:
        try:
            literal(data).encode()
        except UnicodeEncodeError:
            _checked_copy(data)  # raises, with the path
    return data


def check_depth(data: Any) -> None:
    """Goes level by level, so that no value costs a Python call."""
    level = [data]
    for _ in range(MAX_DEPTH + 1):
        holders, level = [value for value in level if type(value) in _HOLDERS], []
        if not holders:
            return
        for holder in holders:
            level += holder if type(holder) is list else holder.values()
    raise too_deep()


def _checked_copy(data: Any) -> Any:
    room = MAX_SIZE

    def copy(value: Any, path: JsonPath) -> Any:
        nonlocal room
        room -= len(value) + 1 if isinstance(value, str) else 1
        if room < 0:
            raise _too_large()
        if isinstance(value, str):
            return _valid_text(value, path)
        if isinstance(value, int):
            return value if type(value) is bool else int(value)
        if value is None or (type(value) is WrittenFloat and value.is_integer()):
            return value
        if isinstance(value, float) and math.isfinite(value):
            return float(value) if abs(value) < _EXACT_BELOW else _with_text(value, "")
        if len(path) >= MAX_DEPTH:
            raise too_deep()
        if isinstance(value, list):
            return [copy(item, (*path, index)) for index, item in enumerate(value)]
        if isinstance(value, dict) and all(isinstance(key, str) for key in value):
            room -= sum(map(len, value))
            return {_valid_text(k, path): copy(v, (*path, k)) for k, v in value.items()}
        kind = value if isinstance(value, float) else type(value).__name__
        raise refusal(path, f"is not JSON data ({kind})")

    return copy(data, ())


def _valid_text(text: str, path: JsonPath = ()) -> str:
    """`text` as a plain str, also if it is a StrEnum. Half a surrogate pair is refused."""
    if not text.isascii() and sendable(text) != text:
        message = "holds text that is not valid Unicode"
        raise refusal(path, message, "write whole characters")
    return text if type(text) is str else str.__str__(text)


def _too_large() -> InvalidArguments:
    message = f"the arguments are over {MAX_SIZE:,} characters"
    return refusal((), message, "send less in one call")


def too_deep() -> InvalidArguments:
    message = f"the arguments are nested more than {MAX_DEPTH} levels deep"
    return refusal((), message, "flatten them")


def _advice(error: json.JSONDecodeError) -> str:
    """What to change, by what the parser stopped at."""
    before, rest = error.doc[: error.pos].rstrip(), error.doc[error.pos :].strip()
    if error.msg.startswith("Invalid control"):
        return r"inside a string, write a line break as \n and a tab as \t"
    if "escape" in error.msg and rest.endswith(('"', "]", "}")):
        return r"inside a string, write a backslash as \\"
    if error.msg.startswith("Extra data"):
        return "send one JSON value, and nothing after it"
    if not rest or error.msg.startswith("Unterminated"):
        return "send complete JSON"
    if "trailing comma" in error.msg or (before.endswith(",") and rest[0] in "]}"):
        return "remove the comma before the closing bracket"
    if rest[0] == "'" or error.msg.startswith("Expecting property"):
        return "put keys and strings in double quotes"
    if not before:
        return "send the JSON alone, with no code fence or words around it"
    if rest.startswith(("True", "False", "None")):
        return "write true, false and null"
    if not rest.endswith(("]", "}")):
        return "send complete JSON"
    return 'check the commas and brackets; inside a string, write a quote as \\"'
