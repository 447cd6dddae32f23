"""A provider's data as plain data, and checked access to it.

Nothing in it is trusted to have its documented type. `get` and `objects` raise
`MalformedData` for a wrong shape. `peek` and `peek_objects` pass over one, for what must
never fail to be read: a history from the user's database, or a count of tokens.
"""

from __future__ import annotations

import json
import math
import reprlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from enum import Enum
from typing import Any, TypeAlias, TypeVar

from ...core.json_data import RepeatedKeyDict, loads

__all__ = ["ReplyError"]

Object: TypeAlias = dict[str, Any]
T = TypeVar("T")

MAX_DEPTH = 250  # above the limit on arguments, whose excess the model is told of
_MAX_ECHOED_DEPTH = 100
_MAX_SHOWN = 2000
_KINDS: dict[type, str] = {dict: "an object", list: "a list", str: "text"}


class ReplyError(ValueError):
    """A reply that is not a model's turn, such as an error body. `reply` holds it."""

    def __init__(self, message: str, reply: object = None) -> None:
        super().__init__(message)
        self.reply = reply


class MalformedData(Exception):
    """What is wrong with the data being read. `as_reply_error` converts it."""


@contextmanager
def as_reply_error(reply: object, api: str) -> Iterator[None]:
    try:
        yield
    except MalformedData as fault:
        message = f"cannot read this {api} reply ({fault}): {_excerpt(reply)}"
        raise ReplyError(json_safe(message), reply) from None


def _excerpt(reply: object) -> str:
    try:
        data = to_plain(reply)
        readable = json.JSONEncoder(ensure_ascii=False, default=repr)
        text = data if isinstance(data, str) else readable.encode(data)
    except (MalformedData, ValueError):
        text = reprlib.repr(reply)
    return text if len(text) <= _MAX_SHOWN else f"{text[:_MAX_SHOWN]}…"


class StreamedText:
    """Streamed text, which `to_plain` joins once: `+=` would take quadratic time."""

    def __init__(self, *parts: str) -> None:
        self.parts = list(parts)

    def text(self) -> str:
        return "".join(self.parts)


def to_plain(value: object, room: int = MAX_DEPTH) -> Any:
    """A copy made of JSON data, and the bytes that boto3 uses. Takes SDK objects."""
    if isinstance(value, Enum):
        value = value.value
    if value is None or isinstance(value, (str, int, float, bytes)):
        return value
    if isinstance(value, StreamedText):
        return value.text()
    if room == 0:
        raise MalformedData(f"it is nested more than {MAX_DEPTH} levels deep")
    if isinstance(value, (list, tuple)):
        return [to_plain(item, room - 1) for item in value]
    if isinstance(value, Mapping):
        copy = {str(key): to_plain(item, room - 1) for key, item in value.items()}
        if isinstance(value, RepeatedKeyDict):
            copy = RepeatedKeyDict(copy)
            copy.repeated = value.repeated
        return copy
    dump = getattr(value, "model_dump", None)
    if dump is None:
        raise MalformedData(f"a {type(value).__name__} is not JSON data")
    try:
        # Without these, a dump has nulls and Python-side names that providers refuse.
        data = dump(mode="json", by_alias=True, exclude_unset=True, warnings=False)
    except ValueError as error:
        raise MalformedData(error) from None
    return to_plain(data, room - 1)


def read_object(reply: object) -> Object:
    """A whole reply or one event, from an SDK object, a dict or JSON text."""
    if isinstance(reply, (str, bytes)):
        try:
            reply = loads(reply)
        except (ValueError, RecursionError):
            raise MalformedData("it is not JSON") from None
    data = to_plain(reply)
    if not isinstance(data, dict):
        raise MalformedData("it is not an object")
    if data.get("error"):
        raise MalformedData("it reports an error")
    return data


def json_safe(data: Any) -> Any:
    """A copy that a client can encode: no half of a surrogate pair, no NaN, no subclass."""
    if isinstance(data, str):
        if type(data) is str and data.isascii():
            return data
        return str.encode(data, "utf-16", "surrogatepass").decode("utf-16", "replace")
    if isinstance(data, dict):
        return {json_safe(key): json_safe(item) for key, item in data.items()}
    if isinstance(data, list):
        return [json_safe(item) for item in data]
    if isinstance(data, float):
        return float(data) if math.isfinite(data) else None
    if isinstance(data, int) and not isinstance(data, bool):
        return int(data)
    return bytes(data) if isinstance(data, bytes) else data


def as_object(value: object) -> Object | None:
    """A dict, or the JSON text of one, as a dict that is safe to send; else None."""
    try:
        data = loads(value) if isinstance(value, str) else value
        data = to_plain(data, _MAX_ECHOED_DEPTH)
        json.dumps(data, allow_nan=False)
    except (MalformedData, ValueError, TypeError, RecursionError):
        return None
    return data if isinstance(data, dict) else None


def get(data: Object, key: str, kind: type[T], required: bool = False) -> T:
    """A member of the given type; an empty one where it is absent or null."""
    value = data.get(key)
    if isinstance(value, kind):
        return value
    if value is None and not required:
        return kind()
    expected = _KINDS.get(kind, "a whole number")
    raise MalformedData(
        f'"{key}" is {"missing" if value is None else f"not {expected}"}'
    )


def objects(data: Object, key: str, required: bool = False) -> list[Object]:
    items: list[Any] = get(data, key, list, required)
    if not all(isinstance(item, dict) for item in items):
        raise MalformedData(f'"{key}" holds something other than objects')
    return items


def peek(data: Object, key: str, kind: type[T]) -> T:
    """A member of the given type; an empty one where it is anything else."""
    value = data.get(key)
    return value if isinstance(value, kind) else kind()


def peek_objects(data: Object, key: str) -> list[Object]:
    return [item for item in peek(data, key, list) if isinstance(item, dict)]


def text_of(blocks: list[Object], kind: str = "text", key: str = "text") -> str:
    return "".join(
        get(block, key, str) for block in blocks if block.get("type") == kind
    )


def without_nulls(data: Object) -> Object:
    return {key: value for key, value in data.items() if value is not None}


def tokens(usage: Object, *keys: str) -> int:
    """The sum of token counts. A malformed one is 0, so that no answer is lost."""
    numbers = [n for n in map(usage.get, keys) if isinstance(n, (int, float))]
    return sum(int(number) for number in numbers if 0 < number < 2**53)
