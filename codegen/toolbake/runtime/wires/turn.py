"""What every wire reads a reply into, and the tool choice that every wire writes."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, TypeAlias

Ending: TypeAlias = Literal[
    "whole", "paused", "cut_off", "refused", "failed", "call_missing"
]
"""With "call_missing", the stop reason announces a call that the reply lacks."""


@dataclass(frozen=True, slots=True)
class Usage:
    """Tokens. Input includes the cached ones, and output includes reasoning."""

    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0

    @property
    def total_tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    def __add__(self, other: Usage) -> Usage:
        return Usage(
            self.input_tokens + other.input_tokens,
            self.output_tokens + other.output_tokens,
            self.cached_tokens + other.cached_tokens,
        )


class Choice(NamedTuple):
    """`tool` is the name that the model sees, when one tool is required."""

    mode: Literal["auto", "required", "none"] = "auto"
    tool: str | None = None


class WireCall(NamedTuple):
    """A call. `name_in` and `id_in` are the dicts of the turn's messages that hold those."""

    name: str
    arguments: Any
    id: str | None
    name_in: dict[str, Any]
    id_in: dict[str, Any]


class Turn(NamedTuple):
    """One reply. `messages` go into the history; `reason` is the provider's stop reason."""

    messages: list[dict[str, Any]]
    calls: list[WireCall]
    text: str
    ending: Ending
    reason: str
    usage: Usage
    foreign_calls: tuple[str, ...] = ()
    """The types of calls that wait for the client, but are not calls of a function."""

    @property
    def runnable_calls(self) -> list[WireCall]:
        return self.calls if self.ending in ("whole", "paused") else []


@dataclass(frozen=True, slots=True)
class TextDelta:
    """A piece of the model's text."""

    text: str
