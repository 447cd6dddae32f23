"""What every wire reads a reply into, and the tool choice that every wire writes."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any, ClassVar, Literal, NamedTuple, TypeAlias

from ...core.calls import Call, Target

__all__ = ["TextDelta"]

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


@dataclass(frozen=True, slots=True)
class ProgramCall(Call):
    """A call made by a program that the provider runs. Its result must name `caller`."""

    caller: Any = None


def new_call(
    name: str, arguments: Any, id: str | None, target: Target, caller: Any = None
) -> Call:
    if caller is None:
        return Call(name, arguments, id, target)
    return ProgramCall(name, arguments, id, target, caller=caller)


class WireCall(NamedTuple):
    """A call. `name_in` and `id_in` are the dicts of the turn's messages that hold those."""

    name: str
    arguments: Any
    id: str | None
    name_in: dict[str, Any]
    id_in: dict[str, Any]
    caller: Any = None

    def as_call(self, target: Target) -> Call:
        return new_call(self.name, self.arguments, self.id, target, self.caller)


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
    server_state: Mapping[str, str] = MappingProxyType({})
    """What later requests must bring back. An empty value ends an earlier one."""

    @property
    def runnable_calls(self) -> list[WireCall]:
        return self.calls if self.ending in ("whole", "paused") else []


@dataclass(frozen=True, slots=True)
class TextDelta:
    """A piece of the model's text."""

    type: ClassVar[Literal["text"]] = "text"
    text: str
