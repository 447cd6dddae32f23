"""The JSON that a conversation's state is saved as.

What one release saved, every later one must open: add members with a default, and
raise VERSION only for a change that an older release would misread.
"""

from __future__ import annotations

import base64
import json
from dataclasses import asdict, fields
from functools import cache
from typing import Any, TypeAlias

from pydantic import TypeAdapter, ValidationError

from .state import Pending, State
from .wires.data import MAX_DEPTH, MalformedData, json_safe, to_plain

FORMAT = "toolbake.conversation"
VERSION = 2
"""Version 2 is written only with `pause` or `output`, which version 1 would ignore."""

_Path: TypeAlias = list[str | int]
_LEFT_OUT_IF_EMPTY = (
    "server_state",
    "repeats",
    "trimmed",
    "caller",
    "pause",
    "output_tool",
)


def dump_state(state: State) -> str:
    data = {each.name: getattr(state, each.name) for each in fields(state)}
    data["choice"] = state.choice._asdict()
    data["usage"] = asdict(state.usage)
    data["pending"] = [_dump_pending(call) for call in state.pending]
    if state.output_tool:
        data["output_tool"] = asdict(state.output_tool)
    else:
        del data["output"]
    data = {k: v for k, v in data.items() if v or k not in _LEFT_OUT_IF_EMPTY}
    paths: list[_Path] = []
    data = _bytes_to_base64(data, [], paths)
    version = 2 if state.pause or state.output_tool else 1
    return json.dumps({"format": FORMAT, "version": version, **data, "bytes": paths})


def _dump_pending(call: Pending) -> dict[str, Any]:
    data = {"name": call.name, "arguments": _without_nan(call.arguments), "id": call.id}
    if call.caller:
        data["caller"] = call.caller
    if call.from_text:
        data["from_text"] = True
    if call.claim:
        data["claim"] = call.claim
    if call.approval:
        data["approval"] = {
            f.name: getattr(call.approval, f.name) for f in fields(call.approval)
        }
    return data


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
    state.messages, state.system, state.tools = json_safe(
        [state.messages, state.system, state.tools]
    )
    waits = any(call.undecided for call in state.pending)
    ended = state.stop not in (None, "approval")
    if (
        not state.messages
        or (state.pending and ended)
        or waits != (state.stop == "approval")
    ):
        raise _damaged("its messages, pending calls and stop contradict each other")
    return state


@cache
def _state_validator() -> TypeAdapter[State]:
    return TypeAdapter(State)


def _damaged(why: str) -> ValueError:
    return ValueError(f"this saved conversation is damaged ({why})")
