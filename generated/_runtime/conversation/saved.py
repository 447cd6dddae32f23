"""A conversation's state, and the JSON that it is saved as.

What one release saved, every later one must open: add members with a default, and
raise VERSION only for a change that an older release would misread.
"""

from __future__ import annotations

import base64
import json
from dataclasses import dataclass, field, fields
from functools import cache
from typing import Annotated, Any, Literal, TypeAlias

from pydantic import Field, Strict, StrictStr, TypeAdapter, ValidationError

from ..wires.data import MAX_DEPTH, MalformedData, Object, to_plain
from ..wires.turn import Choice, Usage

FORMAT = "toolbake.conversation"
VERSION = 1

Stop: TypeAlias = Literal["answer", "max_turns", "cut_off", "refused", "failed"]
_Path: TypeAlias = list[str | int]


@dataclass(frozen=True, slots=True)
class Pending:
    name: StrictStr
    arguments: Any
    id: StrictStr | None


@dataclass(slots=True, kw_only=True)
class State:
    """`turns` counts the replies since the user's last message."""

    target: StrictStr
    wire: StrictStr
    model: StrictStr = ""
    system: StrictStr | list[Any] | None
    tools: list[Object]
    choice: Choice
    max_turns: Annotated[int, Strict(), Field(ge=1)]
    turns: Annotated[int, Strict(), Field(ge=0)]
    messages: list[Object]
    pending: list[Pending]
    text: StrictStr
    stop: Stop | None
    stop_reason: StrictStr
    usage: Usage = field(default_factory=Usage)


def dump_state(state: State) -> str:
    data = {each.name: getattr(state, each.name) for each in fields(state)}
    data["choice"] = state.choice._asdict()
    data["usage"] = {
        each.name: getattr(state.usage, each.name) for each in fields(Usage)
    }
    data["pending"] = [
        {"name": call.name, "arguments": _without_nan(call.arguments), "id": call.id}
        for call in state.pending
    ]
    paths: list[_Path] = []
    data = _bytes_to_base64(data, [], paths)
    return json.dumps({"format": FORMAT, "version": VERSION, **data, "bytes": paths})


def _without_nan(arguments: Any) -> Any:
    """JSON has no NaN. Kept as text, such arguments are refused just the same."""
    try:
        json.dumps(arguments, allow_nan=False, default=repr)
    except ValueError:
        return json.dumps(arguments, default=repr)
    return arguments


def _bytes_to_base64(value: Any, path: _Path, paths: list[_Path]) -> Any:
    """Bytes become base64. Their places are listed apart, where no text can pose as one."""
    if isinstance(value, bytes):
        paths.append(path)
        return base64.b64encode(value).decode("ascii")
    if isinstance(value, list):
        return [
            _bytes_to_base64(item, [*path, i], paths) for i, item in enumerate(value)
        ]
    if isinstance(value, dict):
        return {
            k: _bytes_to_base64(item, [*path, k], paths) for k, item in value.items()
        }
    return value


def load_state(saved: object) -> State:
    try:
        data = saved.removeprefix("\ufeff") if isinstance(saved, str) else saved
        data = json.loads(data) if isinstance(data, (str, bytes)) else data
        data = to_plain(data, MAX_DEPTH + 10)
    except (ValueError, RecursionError, MalformedData) as error:
        raise _damaged(f"it is not whole JSON: {error}") from None
    if not isinstance(data, dict) or data.get("format") != FORMAT:
        raise ValueError(
            f'this is not a saved conversation: it lacks "format": "{FORMAT}"; '
            "pass what Conversation.save returned"
        )
    version = data.get("version")
    if type(version) is not int or version < 1:
        raise _damaged(f"its version is {version!r}")
    if version > VERSION:
        raise ValueError(
            f"this conversation was saved in version {version} of the format, and this "
            f"package reads up to {VERSION}; upgrade toolbake and generate it again"
        )
    try:
        for *steps, last in data.get("bytes", []):
            holder = data
            for step in steps:
                holder = holder[step]
            holder[last] = base64.b64decode(holder[last], validate=True)
    except (LookupError, TypeError, ValueError):
        raise _damaged('"bytes" names a place that holds no base64') from None
    try:
        state = _state_validator().validate_python(data)
    except ValidationError as error:
        first = error.errors()[0]
        raise _damaged(f"{'.'.join(map(str, first['loc']))}: {first['msg']}") from None
    if not state.messages or (state.pending and state.stop):
        raise _damaged("its messages, pending calls and stop contradict each other")
    return state


@cache
def _state_validator() -> TypeAdapter[State]:
    return TypeAdapter(State)


def _damaged(why: str) -> ValueError:
    return ValueError(f"this saved conversation is damaged ({why})")
