"""A spec's `cases`, which `toolbake eval` asks a model. A tool is named `toolset.name`."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from ..diagnostics import Mark


@dataclass(frozen=True, slots=True)
class EarlierText:
    role: Literal["user", "assistant"]
    text: str


@dataclass(frozen=True, slots=True)
class EarlierCall:
    tool: str
    arguments: dict[str, Any]
    result: Any


@dataclass(frozen=True, slots=True)
class Case:
    mark: Mark
    prompt: str
    tool: str | None
    """None if no call is right."""
    wanted: tuple[tuple[str, tuple[Any, ...]], ...]
    """Each argument that matters, with the values of which it must match one."""
    forbidden: tuple[str, ...]
    allowed: tuple[str, ...]
    system: str | None
    history: tuple[EarlierText | EarlierCall, ...]
    given: Mapping[str, Any]
