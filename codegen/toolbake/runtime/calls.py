"""What passes between a model and the handlers: calls, results, errors and images."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

if TYPE_CHECKING:
    from .tools.target import Target

Status: TypeAlias = Literal[
    "ok", "invalid", "not_found", "denied", "timeout", "failed", "skipped"
]


@dataclass(frozen=True, slots=True)
class Call:
    """A model's request to run a tool: `name` and `arguments` as it wrote them for `target`."""

    name: str
    arguments: Any = None
    id: str | None = None
    target: Target | None = None


@dataclass(frozen=True, slots=True)
class Image:
    """An image for the model to see. A handler returns one, or a list that holds some."""

    data: bytes
    media_type: str = "image/png"


@dataclass(frozen=True, slots=True)
class Result:
    """How a call ended. `content` is the text for the model, and is never empty."""

    call: Call
    status: Status
    content: str
    value: Any = None
    attempts: int = 0
    images: tuple[Image, ...] = ()


class ToolError(Exception):
    """A failure whose text the model reads. `retry=True` says that another try is safe."""

    # For a subclass whose own `__init__` sets neither.
    suggestion: str | None = None
    retry = False

    def __init__(
        self, message: str, suggestion: str | None = None, retry: bool = False
    ) -> None:
        super().__init__(message)
        self.message = message
        self.suggestion = suggestion
        self.retry = retry
