"""Arguments, as text or as data, read into plain JSON data of bounded size and depth."""

import json
import marshal
import math
from typing import Any, TypeVar

from .faults import InvalidArguments, Path, refusal, short_json

MAX_SIZE = 4_000_000
"""Characters of JSON text; of data, characters of its strings plus one for each value."""
MAX_DEPTH = 200

_T = TypeVar("_T")


def copy_json(data: _T) -> _T:
    """A deep copy of plain JSON data, about ten times as quick as `copy.deepcopy`."""
    copy: _T = marshal.loads(marshal.dumps(data))
    return copy


def read_arguments(arguments: object) -> Any:
    """Data that the caller may keep: it shares no list or dict with `arguments`."""
    if isinstance(arguments, (bytes, bytearray)):
        arguments = arguments.decode("utf-8", "surrogateescape")
    if isinstance(arguments, str):
        data = read_text(arguments) if arguments.strip() else None
    else:
        data = _Copier().copy(arguments, (), 1)
    # Providers write a call without arguments as "", null or nothing.
    return {} if data is None else data


def read_text(text: str) -> Any:
    if len(text) > MAX_SIZE:
        raise _too_large()
    try:
        data = _DECODER.decode(text)
    except InvalidArguments:
        raise
    except RecursionError:
        raise _too_deep() from None
    except ValueError as error:
        raise refusal((), f"not valid JSON: {error}", "send complete JSON") from None
    plain = text.isascii() and "\\u" not in text
    if plain and text.count("{") + text.count("[") < MAX_DEPTH:
        return data
    return _Copier().copy(data, (), 1)


def check_depth(data: Any) -> None:
    """For data that was put together from parts that were each within the limits."""
    _Copier().copy(data, (), 1)


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) < len(pairs):
        seen = set()
        for key, _ in pairs:
            if key in seen:
                message = f"the key {short_json(_whole(key))} is given twice"
                raise refusal((), message, "give each key once")
            seen.add(key)
    return found


def _number(text: str) -> float:
    value = float(text)
    if not math.isfinite(value):
        raise ValueError(f"{text[:20]} is not a JSON number")
    return value


_DECODER = json.JSONDecoder(
    object_pairs_hook=_object, parse_float=_number, parse_constant=_number
)


def _too_large() -> InvalidArguments:
    message = f"the arguments are over {MAX_SIZE:,} characters"
    return refusal((), message, "send less in one call")


def _too_deep() -> InvalidArguments:
    message = f"the arguments are nested more than {MAX_DEPTH} levels deep"
    return refusal((), message, "flatten them")


def _whole(text: str, path: Path = ()) -> str:
    if not text.isascii():
        try:
            text.encode()
        except UnicodeEncodeError:
            message = "holds text that is not valid Unicode"
            raise refusal(path, message, "write whole characters") from None
    return str.__str__(text)  # a plain str, also of a StrEnum


class _Copier:
    __slots__ = ("room",)

    def __init__(self) -> None:
        self.room = MAX_SIZE

    def copy(self, value: Any, path: Path, depth: int) -> Any:
        self.room -= len(value) + 1 if isinstance(value, str) else 1
        if self.room < 0:
            raise _too_large()
        if isinstance(value, str):
            return _whole(value, path)
        if value is None or isinstance(value, bool):
            return value
        if isinstance(value, int):
            return int(value)
        if isinstance(value, float) and math.isfinite(value):
            return float(value)
        if depth > MAX_DEPTH:
            raise _too_deep()
        if isinstance(value, list):
            return [self.copy(v, (*path, i), depth + 1) for i, v in enumerate(value)]
        if isinstance(value, dict) and all(isinstance(key, str) for key in value):
            self.room -= sum(map(len, value))
            return {
                _whole(key, path): self.copy(member, (*path, key), depth + 1)
                for key, member in value.items()
            }
        kind = value if isinstance(value, float) else type(value).__name__
        raise refusal(path, f"is not JSON data ({kind})")
