"""Everything that a conversation remembers. saved.py writes it as JSON."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, TypeAlias

from pydantic import Field, Strict, StrictBool, StrictStr

from .wires.data import Object
from .wires.model_wire import Choice
from .wires.wire import Usage

Stop: TypeAlias = Literal[
    "answer", "approval", "max_turns", "cut_off", "refused", "failed"
]
_Count: TypeAlias = Annotated[int, Strict(), Field(ge=0)]


@dataclass(slots=True)
class Approval:
    """A call as the approver sees it, and the decision; `approved` is None until then."""

    id: StrictStr
    name: StrictStr
    arguments: Any
    approved: StrictBool | None = None
    reason: StrictStr | None = None
    seal: StrictStr | None = None
    """Tells whether the call has changed since. See execution/seals.py."""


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
    target: StrictStr
    wire: StrictStr
    model: StrictStr = ""
    system: StrictStr | list[Any] | None
    tools: list[Object]
    choice: Choice
    max_turns: Annotated[int, Strict(), Field(ge=1)]
    turns: _Count
    """The model's replies since the user's last message."""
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
