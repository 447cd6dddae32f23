"""Arguments, as text or as data, read into plain JSON data of bounded size and depth."""

import json
import marshal
import math
import re
from collections.abc import Iterator
from typing import Any

from .faults import InvalidArguments, Path, refusal, short_json

MAX_SIZE = 4_000_000
"""Characters of JSON text; of data, characters of its strings plus one for each value."""
MAX_DEPTH = 200
_EXACT_BELOW = 2**53
_HOLDERS = frozenset([list, dict])


class DoubtfulFloat(float):
    """A whole float that may not be the number that was written. See `exact_numbers`.

    Both 0.99999999999999999999 and 9007199254740993.0 are rounded to such a float.
    """

    __slots__ = ("text",)
    text: str | None
    """What was written; None if it came as data, already rounded."""


def _doubtful(value: float, text: str | None) -> DoubtfulFloat:
    number = DoubtfulFloat(value)
    number.text = text
    return number


def copy_json(data: Any) -> Any:
    """A deep copy of plain JSON data, about ten times as quick as `copy.deepcopy`."""
    return marshal.loads(marshal.dumps(data))


def text_of(arguments: object) -> str | None:
    """The arguments as a str, if they are text and not data."""
    if isinstance(arguments, (bytes, bytearray)):
        return arguments.decode("utf-8", "surrogateescape")
    return arguments if isinstance(arguments, str) else None


def read_arguments(arguments: object) -> Any:
    """Data that the caller may keep: it shares no list or dict with `arguments`."""
    text = arguments if type(arguments) is str else text_of(arguments)
    if text is None:
        data = _Copier().copy(arguments, (), 1)
    else:
        data = None if not text or text.isspace() else read_text(text)
    # Providers write a call without arguments as "", null or nothing.
    return {} if data is None else data


def read_text(text: str) -> Any:
    if len(text) > MAX_SIZE:
        raise _too_large()
    try:
        # `decode` only adds the handling of white space, at a tenth of a call's cost.
        data, end = _DECODER.raw_decode(text) if text[:1] == "{" else (None, -1)
        if end != len(text):
            data = _DECODER.decode(text)
    except InvalidArguments:
        raise
    except RecursionError:
        raise too_deep() from None
    except json.JSONDecodeError as error:
        raise refusal((), f"not valid JSON: {error}", _advice(error)) from None
    except ValueError:  # Python reads no integer of over 4,300 digits
        raise refusal((), "a number has too many digits", "send less") from None
    shallow = len(text) < MAX_DEPTH or text.count("{") + text.count("[") < MAX_DEPTH
    if not (text.isascii() and "\\u" not in text):
        _check_unicode(data)
    elif not shallow:
        check_depth(data)
    return data


def check_depth(data: Any) -> None:
    """For plain JSON data."""
    for _ in _levels(data):
        pass


def _check_unicode(data: Any) -> None:
    """Checks the depth too."""
    try:
        for level in _levels(data):
            for value in level:
                if type(value) is str and not value.isascii():
                    value.encode()
    except UnicodeEncodeError:
        _Copier().copy(data, (), 1)  # raises, with the path


def _levels(data: Any) -> Iterator[list[Any]]:
    """The keys and values at each depth, with no Python call for each of them."""
    level = [data]
    for _ in range(MAX_DEPTH + 1):
        yield level
        above, level, deeper = level, [], False
        for value in above:
            if type(value) in _HOLDERS:
                deeper = True
                level += value
                if type(value) is dict:
                    level += value.values()
        if not deeper:
            return
    raise too_deep()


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


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs):
        seen = set()
        for key, _ in pairs:
            if key in seen:
                message = f"the key {short_json(_valid_text(key))} is given twice"
                raise refusal((), message, "give each key once")
            seen.add(key)
    return members


_PLAINLY_WHOLE = re.compile(r"-?\d{1,15}\.0+")


def _float(text: str) -> float:
    value = float(text)
    if not math.isfinite(value):
        problem = "is too large" if text[-1].isdigit() else "is not a JSON number"
        raise refusal((), f"{text[:20]} {problem}", "send a finite number below 1e308")
    if not value.is_integer() or _PLAINLY_WHOLE.fullmatch(text):
        return value
    return _doubtful(value, text)


_DECODER = json.JSONDecoder(
    object_pairs_hook=_object, parse_float=_float, parse_constant=_float
)


def _too_large() -> InvalidArguments:
    message = f"the arguments are over {MAX_SIZE:,} characters"
    return refusal((), message, "send less in one call")


def too_deep() -> InvalidArguments:
    message = f"the arguments are nested more than {MAX_DEPTH} levels deep"
    return refusal((), message, "flatten them")


def _valid_text(text: str, path: Path = ()) -> str:
    """`text` as a plain str, also if it is a StrEnum. Half a surrogate pair is refused."""
    if not text.isascii():
        try:
            text.encode()
        except UnicodeEncodeError:
            message = "holds text that is not valid Unicode"
            raise refusal(path, message, "write whole characters") from None
    return text if type(text) is str else str.__str__(text)


class _Copier:
    __slots__ = ("room",)

    def __init__(self) -> None:
        self.room = MAX_SIZE

    def copy(self, value: Any, path: Path, depth: int) -> Any:
        self.room -= len(value) + 1 if isinstance(value, str) else 1
        if self.room < 0:
            raise _too_large()
        if isinstance(value, str):
            return _valid_text(value, path)
        if isinstance(value, int):
            return value if type(value) is bool else int(value)
        if value is None or type(value) is DoubtfulFloat:
            return value
        if isinstance(value, float) and math.isfinite(value):
            return float(value) if abs(value) < _EXACT_BELOW else _doubtful(value, None)
        if depth > MAX_DEPTH:
            raise too_deep()
        if isinstance(value, list):
            return [self.copy(v, (*path, i), depth + 1) for i, v in enumerate(value)]
        if isinstance(value, dict) and all(isinstance(key, str) for key in value):
            self.room -= sum(map(len, value))
            return {
                _valid_text(key, path): self.copy(member, (*path, key), depth + 1)
                for key, member in value.items()
            }
        kind = value if isinstance(value, float) else type(value).__name__
        raise refusal(path, f"is not JSON data ({kind})")
