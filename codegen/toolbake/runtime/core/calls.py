"""What passes between a model and the handlers: calls, results, errors and images."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Literal, TypeAlias

from .faults import Repair

__all__ = [
    "Attachment",
    "Call",
    "CallFinished",
    "CallStarted",
    "Image",
    "Progress",
    "Result",
    "Target",
    "ToolError",
]

Status: TypeAlias = Literal[
    "ok", "invalid", "not_found", "denied", "timeout", "failed", "skipped"
]


class Target(ABC):
    """A provider that the tools were compiled for. Find them in `targets`."""

    name: str
    base_url: str | None
    model: str | None
    api_key_env: str | None

    @abstractmethod
    def tools(self, *sources: object) -> list[Any]:
        """The request's `tools` value for toolsets, tools or a Toolbox."""

    @abstractmethod
    def calls(self, reply: object) -> list[Call]:
        """The calls of a reply or a stream; none if the turn was cut off or refused.

        Raises ReplyError for anything that is not a model's turn.
        """

    @abstractmethod
    def results(self, results: Iterable[Result]) -> list[Any]:
        """What to add to the history, after the model's turn, to answer its calls."""


class _HoldsTerms:
    # What a Conversation knows of a pending call, for whichever run it is passed to, and the
    # call of `call_tool` that carried it. No fields, so that a Call can be compared and pickled.
    __slots__ = ("_carrier", "_terms")


@dataclass(frozen=True, slots=True)
class Call(_HoldsTerms):
    """A model's request to run a tool: `name` and `arguments` as it wrote them for `target`."""

    name: str
    arguments: Any = None
    id: str | None = None
    target: Target | None = None


def carried_by(carrier: Call, call: Call) -> Call:
    object.__setattr__(call, "_carrier", carrier)
    return call


def as_written(call: Call) -> Call:
    """The call that the model made, which is another if `call_tool` carried this one."""
    return getattr(call, "_carrier", call)


@dataclass(frozen=True, slots=True)
class Image:
    """An image for the model to see. A handler returns one, or a list that holds some."""

    data: bytes
    media_type: str = "image/png"


@dataclass(frozen=True, slots=True)
class Attachment:
    """Audio or a file for an MCP client. A handler returns it as it would an Image.

    A model reads `data` if it is text, and is otherwise told that there was a file.
    With no `data` it is a link to `uri`.
    """

    data: bytes | str | None
    media_type: str | None = None
    uri: str | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.uri if self.data is None else self.data, bytes | str):
            raise TypeError("an Attachment holds bytes or text, or else has a `uri`")


class _HoldsException:
    # Not a field, so that a Result can still be compared, copied and pickled.
    __slots__ = ("_exception",)


@dataclass(frozen=True, slots=True)
class Result(_HoldsException):
    """How a call ended. `content` is the text for the model, and is never empty."""

    call: Call
    status: Status
    content: str
    value: Any = None
    attempts: int = 0
    images: tuple[Image, ...] = ()
    repairs: tuple[Repair, ...] = field(default=(), repr=False, kw_only=True)
    """What the policy `repair` mended in the call; empty for one that was valid."""

    @property
    def exception(self) -> BaseException | None:
        """What made the call fail, for tracing. The model sees only `content`."""
        return getattr(self, "_exception", None)


@dataclass(frozen=True, slots=True)
class StructuredResult(Result):
    """On MCP, the result of a tool with `returns`."""

    structured: Any = field(default=None, repr=False)
    """The whole value, in the shape of the tool's `outputSchema`."""


class _UnfrozenResult(_HoldsException):
    __slots__ = Result.__slots__


def success(call: Call, content: str, value: Any, attempts: int) -> Result:
    """A Result that is "ok". The goal for a call's cost leaves no room for a frozen `__init__`."""
    result: Any = _UnfrozenResult()
    result.call, result.status, result.content = call, "ok", content
    result.value, result.attempts = value, attempts
    result.images = result.repairs = ()
    result.__class__ = Result
    return result  # type: ignore[no-any-return]


def with_exception(result: Result, error: BaseException | None) -> Result:
    object.__setattr__(result, "_exception", error)
    return result


def amended(result: Result, **changes: Any) -> Result:
    """As `dataclasses.replace`, but it keeps the exception."""
    return with_exception(replace(result, **changes), result.exception)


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


class TemporaryError(ToolError):
    """A failure of the service behind a tool that may pass, such as HTTP's 503.

    The call is tried again, after at least `retry_after` seconds, if its effect allows
    that or if the request surely did nothing (`may_have_run=False`).
    """

    def __init__(
        self,
        message: str,
        suggestion: str | None = None,
        *,
        retry_after: float | None = None,
        may_have_run: bool = True,
    ) -> None:
        super().__init__(message, suggestion, retry=not may_have_run)
        self.retry_after = retry_after
        self.may_have_run = may_have_run


progress_listener: ContextVar[
    Callable[[float, float | None, str | None], None] | None
] = ContextVar("progress_listener", default=None)
"""Where the progress of the handler that is running goes."""


@dataclass(frozen=True, slots=True)
class Progress:
    """How far a running call has come. A handler calls `Progress.report`."""

    type: ClassVar[Literal["progress"]] = "progress"
    call: Call
    done: float
    total: float | None = None
    message: str | None = None

    @staticmethod
    def report(
        done: float, total: float | None = None, message: str | None = None
    ) -> None:
        """Tell whoever watches this call, as in `Progress.report(3, 10, "Page 3")`.

        It does not block, and does nothing if nobody watches. The model is not told.
        """
        if not isinstance(done, int | float) or not isinstance(
            total, int | float | None
        ):
            raise TypeError("expected numbers, as in Progress.report(3, 10, 'Page 3')")
        if listener := progress_listener.get():
            listener(done, total, None if message is None else str(message))


@dataclass(frozen=True, slots=True)
class CallStarted:
    """A call's turn has come. It is not validated yet."""

    type: ClassVar[Literal["call_started"]] = "call_started"
    call: Call


@dataclass(frozen=True, slots=True)
class CallFinished:
    """A call has its result, of whatever status."""

    type: ClassVar[Literal["call_finished"]] = "call_finished"
    result: Result


CallEvent: TypeAlias = CallStarted | Progress | CallFinished
