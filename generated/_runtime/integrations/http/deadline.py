"""Ends a request when its tool's time is up, so that it holds no thread and no connection.

httpx times each read by itself, so a reply that drips never times out. An async request is
cancelled by the executor. A thread cannot be, so each of its reads gets only the time left.
"""

from inspect import currentframe
from time import monotonic
from types import ModuleType
from typing import Any

from ...toolbox.tasks import Overdue


class Deadline:
    """`at` is a time by `time.monotonic`, or None for a tool with no timeout."""

    def __init__(self, at: float | None) -> None:
        self._at = at
        self._stream: Any = None

    def check(self) -> None:
        self._capped(None)

    def _capped(self, seconds: float | None) -> float | None:
        if self._at is None:
            return seconds
        if (left := self._at - monotonic()) <= 0:
            raise Overdue("the time is up") from None
        return left if seconds is None else min(seconds, left)

    def extensions(self, client: Any, library: ModuleType) -> dict[str, Any]:
        """For a request that is about to be sent."""
        if self._at is None:
            return {}
        limits = client.timeout.as_dict()
        if client.timeout == library.Timeout(5):  # httpx's default yields to the tool's
            limits |= {"read": None, "write": None}
        timeout = {phase: self._capped(seconds) for phase, seconds in limits.items()}
        if isinstance(client, library.AsyncClient):
            return {"timeout": timeout}
        return {"timeout": timeout, "trace": self._trace}

    def _trace(self, event: str, info: object) -> None:
        """While the request has an HTTP/1.1 connection to itself, its reads pass through here."""
        if event == "http11.receive_response_headers.started":
            if stream := _stream_of_caller():
                self._stream, read = stream, type(stream).read
                stream.read = lambda size, timeout=None: read(
                    stream, size, self._capped(timeout)
                )
        elif event == "http11.response_closed.started" and self._stream:
            del self._stream.read
            self._stream = None


def _stream_of_caller() -> Any:
    """httpcore does not say which pooled connection a request got until its headers are in."""
    frame = currentframe()
    while frame := frame and frame.f_back:
        if frame.f_code.co_name == "handle_request":
            return getattr(frame.f_locals.get("self"), "_network_stream", None)
    return None
