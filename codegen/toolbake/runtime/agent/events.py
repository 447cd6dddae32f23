"""The events of a run that are the conversation's own. Those of calls are in calls.py."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal, TypeAlias

from ..core.calls import Call, CallFinished, CallStarted, Progress
from .state import Stop
from .wires.streams import TextDelta

__all__ = ["Ended", "Event", "Paused"]


@dataclass(frozen=True, slots=True)
class Paused:
    """These calls wait for `Conversation.decide`."""

    type: ClassVar[Literal["paused"]] = "paused"
    approvals: list[Call]


@dataclass(frozen=True, slots=True)
class Ended:
    """The last event of every run that does not raise, a paused one too."""

    type: ClassVar[Literal["ended"]] = "ended"
    stop: Stop
    text: str
    output: Any = field(repr=False)  # a class of the user's would show hidden values


Event: TypeAlias = TextDelta | CallStarted | Progress | CallFinished | Paused | Ended
