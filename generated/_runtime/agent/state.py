"""Everything that a conversation remembers, and the JSON that it is saved as.

What one release saved, every later one must open: add members with a default, and
raise VERSION only for a change that an older release would misread.
"""

from __future__ import annotations

import base64
import json
from dataclasses import asdict, dataclass, field, fields
from functools import cache
from typing import Annotated, Any, Literal, TypeAlias

from pydantic import Field, Strict, StrictBool, StrictStr, TypeAdapter, ValidationError

from .wires.data import MAX_DEPTH, MalformedData, Object, json_safe, to_plain
from .wires.model_wire import Choice
from .wires.wire import Usage

FORMAT = "toolbake.conversation"
VERSION = 3

MAX_CALLS = 100
"""The default. It leaves room for ten calls in each of ten replies."""

_OPTIONAL = frozenset(
    "approval caller claim from_text output_tool pause repeats server_state trimmed".split()
)

_Place: TypeAlias = list[str | int]
Stop: TypeAlias = Literal[
    "answer", "approval", "max_turns", "budget", "cut_off", "refused", "failed"
]
_Count: TypeAlias = Annotated[int, Strict(), Field(ge=0)]
_Limit: TypeAlias = Annotated[int, Strict(), Field(ge=1)]


@dataclass(slots=True)
class Approval:
    """A call as the approver sees it, and the decision; `approved` is None until then."""

    id: StrictStr
    name: StrictStr
    arguments: Any
    approved: StrictBool | None = None
    reason: StrictStr | None = None
    seal: StrictStr | None = None
    """Tells whether the call has changed since. See toolbox/arguments.py."""


@dataclass(slots=True)
class Pending:
    """A call that waits for its result, as the model wrote it."""

    name: StrictStr
    arguments: Any
    id: StrictStr | None
    caller: Object | None = None
    approval: Approval | None = None
    from_text: StrictBool = False
    """The model wrote it as its text, and `repair` made it a call."""
    claim: StrictStr | None = None
    """For a write of a turn that paused: of all copies of a save, one runs it."""

    @property
    def undecided(self) -> bool:
        return self.approval is not None and self.approval.approved is None

    @property
    def declined(self) -> bool:
        return self.approval is not None and self.approval.approved is False


@dataclass(frozen=True, slots=True)
class OutputTool:
    toolset: StrictStr
    name: StrictStr


@dataclass(slots=True, kw_only=True)
class State:
    version: int = VERSION
    """Lower only in a save that `resume` has yet to bring up to date."""
    target: StrictStr
    wire: StrictStr
    model: StrictStr = ""
    system: StrictStr | list[Any] | None
    tools: list[Object]
    choice: Choice
    max_turns: _Limit
    max_calls: _Count | None = MAX_CALLS
    max_tokens: _Limit | None = None
    turns: _Count
    """The model's replies since the user's last message."""
    calls: _Count = 0
    """The calls in those replies, whether they ran or not, but for the output tool's."""
    tokens: _Count = 0
    """The input and output tokens of those replies."""
    messages: list[Object]
    pending: list[Pending]
    text: StrictStr
    stop: Stop | None
    stop_reason: StrictStr
    usage: Usage = field(default_factory=Usage)
    server_state: dict[StrictStr, StrictStr] = field(default_factory=dict)
    """What the provider asked to have back, such as Anthropic's container."""
    repeats: dict[StrictStr, _Count] = field(default_factory=dict)
    """For each call of the latest turn, how many times in a row it has had its result."""
    trimmed: _Count = 0
    """How many messages `trim` has dropped."""
    caller: StrictStr | None = None
    """Saved only while a write may still be running, for a load to wait for it."""
    pause: StrictBool = False
    output_tool: OutputTool | None = None
    output: Object | None = None
    """The arguments of the final answer, in the spec's terms."""

    @property
    def overrun(self) -> str:
        """The budget that the run has passed, in words; empty while it is within both."""
        if self.max_calls is not None and self.calls > self.max_calls:
            return f"the limit of {self.max_calls} tool calls"
        if self.max_tokens is not None and self.tokens > self.max_tokens:
            return f"the limit of {self.max_tokens} tokens"
        return ""


def dump_state(state: State) -> str:
    data = _members(state)
    data["choice"], data["usage"] = state.choice._asdict(), asdict(state.usage)
    data["pending"] = [_dump_pending(call) for call in state.pending]
    if state.output_tool:
        data["output_tool"] = asdict(state.output_tool)
    else:
        del data["output"]
    places: list[_Place] = []
    data = _bytes_to_base64(_in_use(data), [], places)
    return json.dumps({"format": FORMAT, **data, "bytes": places})


def _dump_pending(call: Pending) -> dict[str, Any]:
    data = _members(call) | {"arguments": _without_nan(call.arguments)}
    return _in_use(data | {"approval": call.approval and _members(call.approval)})


def _in_use(data: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in data.items() if value or key not in _OPTIONAL}


def _members(record: State | Pending | Approval) -> dict[str, Any]:
    return {each.name: getattr(record, each.name) for each in fields(record)}


def _without_nan(arguments: Any) -> Any:
    """JSON has no NaN. Kept as text, such arguments are refused just the same."""
    try:
        json.dumps(arguments, allow_nan=False, default=repr)
    except ValueError:
        return json.dumps(arguments, default=repr)
    return arguments


def _bytes_to_base64(value: Any, path: _Place, paths: list[_Place]) -> Any:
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
