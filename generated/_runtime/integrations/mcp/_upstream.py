"""A lasting link to an MCP server, for `toolbake call` and `serve`.

It connects again when the server has gone, and says of each failure whether the call can have
run. Each call runs in a task of its own, so that it stays open at the server while a question
of the server's is put to the caller.
"""

# The package is type-checked also where this library is not installed.
# mypy: disable-error-code="import-not-found"

from __future__ import annotations

import asyncio
import json
import re
from collections.abc import AsyncIterator, Callable, Coroutine, Mapping
from contextlib import asynccontextmanager, suppress
from contextvars import Context, ContextVar
from functools import partial
from http.client import responses
from math import inf
from time import monotonic
from typing import Any, TypeAlias

import anyio
import httpx2
from mcp import Client, MCPError, types
from mcp.shared.exceptions import ConnectionClosedError

from ...core.calls import TemporaryError, ToolError
from ...core.redaction import Redactor
from ...toolbox.callers import new_token
from ...toolbox.invocation import running
from .._relaying import TEMPORARY_STATUSES, Credentials, status_error
from ._questions import (
    FORWARDED,
    TICKET,
    ServerWaits,
    answer_to,
    answers_so_far,
    as_data,
    can_ask,
)

# Times are in seconds.
_HANDSHAKE = 60
_PATIENCE = 10  # how long after a connection was begun a call still waits for it
_SHORT_PAUSE = 2  # a call waits for a restart that is no further off
_FIRST_PAUSE, _LONGEST_PAUSE = 0.5, 30
_THINKING = 600  # as long as the sealed state of a question lasts
_LINGERING = 60  # how long a server may still be at work on a cancelled call
_MOST_WAITING = 1000
_MAX_ERROR_BYTES, _MAX_ERROR_CHARS = 65_536, 600
# The words of the official Python SDK, and of FastMCP.
_NO_WAY_BACK = re.compile(
    r"'elicitation/create': this transport context has no back-channel"
    r"|elicitation via server-initiated requests is unavailable"
)
_SHUT = "Connection closed"
_UNSENT = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.PoolTimeout)

_Answer: TypeAlias = "types.ElicitResult | types.ErrorData"

_sending: ContextVar[_Call | None] = ContextVar("sending", default=None)
"""The SDK handles a request's HTTP reply, and the questions in it, in the sender's context."""


class Upstream:
    """`transport(on_response)` gives a new transport of the SDK's each time.

    A server that `is_process` is started again with backoff. Any other is connected to again
    when a call needs it. `warn` is told why the server is down. With `asks`, the server is
    told that it may ask the user. With `handshake`, the protocol is one before 2026-07-28.
    """

    def __init__(
        self,
        transport: Callable[[Any], Any],
        is_process: bool,
        secrets: Mapping[str, str],
        warn: Callable[[str], None],
        asks: bool,
        handshake: bool,
    ) -> None:
        self._transport, self._is_process = transport, is_process
        self._credentials = Credentials((), secrets)
        self._warn, self._asks, self._handshake = warn, asks, handshake
        self._connection: _Connection | None = None
        self._open: dict[asyncio.Task[None], _Connection] = {}
        self._waiting: dict[str, tuple[_Call, asyncio.TimerHandle]] = {}
        self._pause, self._trouble, self._is_closed = 0.0, "", False
        self.instructions = ""

    def connection(self) -> _Connection:
        """The present one. If there is none, one is begun."""
        if not self._connection or (self._connection.is_over and not self._is_closed):
            return self._begin(0)
        return self._connection

    async def close(self) -> None:
        self._is_closed = True
        for connection in self._open.values():
            connection.scope.cancel()
        if self._open:
            await asyncio.wait(self._open)

    def _begin(self, pause: float) -> _Connection:
        connection = self._connection = _Connection(monotonic() + pause, self._trouble)
        # In a call's own context, every later question would seem to be that call's.
        holding = self._hold(connection, list(self._open))
        task = asyncio.create_task(holding, context=Context())
        self._open[task] = connection
        task.add_done_callback(self._open.pop)
        return connection

    async def _hold(self, connection: _Connection, earlier: list[Any]) -> None:
        """The SDK's client must be opened and closed in one task."""
        reason = f"it did not answer within {_HANDSHAKE} s"
        try:
            with connection.scope as scope:
                if (
                    self._is_process and earlier
                ):  # the old one may hold a lock or a port
                    await asyncio.wait(earlier)
                await anyio.sleep(max(connection.begins - monotonic(), 0))
                scope.deadline = anyio.current_time() + _HANDSHAKE
                async with Client(
                    self._watched(connection),
                    mode="legacy" if self._handshake else "auto",
                    elicitation_callback=connection.elicit if self._asks else None,
                    # It would list the tools after a call. The spec's `returns` decides.
                    validate_tool_results=False,
                ) as client:
                    scope.deadline, connection.client = inf, client
                    said = client.instructions or ""
                    self.instructions = self._credentials.in_result.text(said)
                    connection.settled.set()
                    await connection.retired.wait()
                    if calls := [call.task for call in connection.calls]:
                        await asyncio.wait(calls)
                    scope.cancel()  # so that to say goodbye takes a bounded time
        except Exception as error:
            reason = self._reason(error, connection)
        self._end(connection, reason)

    @asynccontextmanager
    async def _watched(self, connection: _Connection) -> AsyncIterator[Any]:
        def closed() -> None:
            if connection.client is not None:
                self._end(connection, self._closed_reason)

        async with self._transport(connection.note) as (read, write):
            yield _WatchedStream(read, closed), write

    @property
    def _closed_reason(self) -> str:
        return "it exited" if self._is_process else "it closed the connection"

    def _reason(self, error: BaseException, connection: _Connection) -> str:
        """Of a library's error only the kind: its text can hold a header or a URL."""
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        if isinstance(error, ConnectionClosedError):
            if error.__cause__ is None:
                return self._closed_reason
            error = error.__cause__
        if isinstance(error, httpx2.HTTPStatusError):
            connection.refusal = error.response
        if connection.refusal is not None:
            return f"it answered HTTP {connection.refusal.status_code}"
        if isinstance(error, MCPError):
            return self._credentials.in_error.text(str(error))[:200]
        return getattr(error, "strerror", None) or type(error).__name__

    def _end(self, connection: _Connection, reason: str = "") -> None:
        """No further call goes to it. Those that it has are left to end."""
        if connection.is_over:
            return
        connection.failure = reason
        connection.retired.set()
        connection.settled.set()
        if self._is_closed:
            return
        if reason and (connection.has_served or reason != self._trouble):
            self._warn(reason)
        self._trouble = reason
        if self._is_process:
            has_lasted = monotonic() - connection.begins > _LONGEST_PAUSE
            if connection.has_served or (connection.client and has_lasted):
                self._pause = 0
            self._begin(self._pause)
            self._pause = min(max(2 * self._pause, _FIRST_PAUSE), _LONGEST_PAUSE)

    async def call(
        self,
        name: str,
        arguments: dict[str, Any],
        on_progress: Any,
        credentials: Credentials,
    ) -> types.CallToolResult:
        """Raises ServerWaits with a question, and is then called again for the same call."""
        answers = answers_so_far.get({})
        if isinstance(ticket := answers.pop(TICKET, None), str):
            call = self._take_up(ticket, answers.pop(FORWARDED, None))
        else:
            call = _Call(partial(self._send, name, arguments, credentials.in_error))
        call.on_progress = on_progress
        try:
            while question := await call.next_question():
                question = _without_secrets(question, credentials.in_result)
                may_ask = can_ask.get(None)
                if may_ask and may_ask(question) and len(self._waiting) < _MOST_WAITING:
                    raise self._set_aside(call, question)
                call.answer(_refusal("The client cannot ask its user this."))
        except asyncio.CancelledError:
            call.cancel()
            raise
        return call.task.result()

    def _set_aside(self, call: _Call, question: types.InputRequest) -> ServerWaits:
        ticket = new_token()

        def give_up() -> None:
            if ticket in self._waiting:
                self._waiting.pop(ticket)[1].cancel()
                call.cancel()

        timer = asyncio.get_running_loop().call_later(_THINKING, give_up)
        self._waiting[ticket] = call, timer
        return ServerWaits(question, ticket, give_up)

    def _take_up(self, ticket: str, answer: object) -> _Call:
        if ticket not in self._waiting:
            raise TemporaryError("The tool's question has expired, or has its answer.")
        call, timer = self._waiting.pop(ticket)
        timer.cancel()
        call.answer(answer_to(call.questions[0][0], answer) or _cancelled())
        return call

    async def _send(
        self, name: str, arguments: dict[str, Any], redactor: Redactor, call: _Call
    ) -> types.CallToolResult:
        _sending.set(call)
        is_renewed = False
        while True:
            connection = await self._ready()
            try:
                result = await connection.send(call, name, arguments)
                if result.is_error:
                    self._check_way_back(connection, str(result.content))
                return result
            except MCPError as error:
                self._check_way_back(connection, error.message)
                if not _has_expired(call.refusal):
                    # The SSE transport stops writing after a failure, and still reads.
                    if (
                        isinstance(error, ConnectionClosedError)
                        and error.message == _SHUT
                    ):
                        self._end(connection, self._closed_reason)
                    raise _http_failure(error, call, redactor) or error from None
            self._end(connection)
            if is_renewed or call.has_begun:
                message = "The tool's server has ended its session."
                raise TemporaryError(message, may_have_run=call.has_begun)
            is_renewed = True

    def _check_way_back(self, connection: _Connection, failure: str) -> None:
        """Many servers speak the protocol of 2026-07-28, and can ask only in an older one."""
        is_stateless = connection.client and connection.client.session.discover_result
        if not (self._asks and is_stateless and _NO_WAY_BACK.search(failure)):
            return
        self._handshake, self._pause = True, 0
        self._end(connection)
        entry = running.get().entry
        raise ToolError(
            "The tool stopped at a question to the user, which its connection could not "
            "carry. It has a new connection that can.",
            "Check that it changed nothing before its question, and call it again.",
            retry=entry is not None and entry.policy.effect in ("read", "idempotent"),
        )

    async def _ready(self) -> _Connection:
        """Gives up before the tool's timeout does, which would leave the outcome in doubt."""
        connection, now = self.connection(), monotonic()
        if not connection.settled.is_set() and connection.begins < now + _SHORT_PAUSE:
            left = (running.get().deadline or inf) - now
            seconds = min(connection.begins + _PATIENCE - now, left * 0.9)
            with anyio.move_on_after(max(seconds, 0)):
                await connection.settled.wait()
        if connection.client is not None and not connection.is_over:
            return connection
        reason = connection.failure or "it is still starting"
        message = f"The tool's server is not available ({reason}), so nothing was sent."
        if connection.refusal is None:
            raise TemporaryError(message, "Try again later.", may_have_run=False)
        error = status_error(message, connection.refusal, False)
        if isinstance(error, TemporaryError):
            error.may_have_run, error.retry = False, True
        raise error


class _Connection:
    """One process or session of the server, from the time when it `begins`."""

    def __init__(self, begins: float, failure: str) -> None:
        self.begins = begins
        self.failure = failure
        """Why it is over; until then, why the one before it is."""
        self.client: Client | None = None
        self.refusal: httpx2.Response | None = None
        """The handshake's last reply, if that was no success."""
        self.scope = anyio.CancelScope()
        self.settled, self.retired = asyncio.Event(), asyncio.Event()
        self.has_served = False
        self.calls: list[_Call] = []
        self._lingering: list[str] = []
        """The callers of cancelled calls."""

    @property
    def is_over(self) -> bool:
        return self.retired.is_set()

    async def send(
        self, call: _Call, name: str, arguments: dict[str, Any]
    ) -> types.CallToolResult:
        assert self.client is not None
        self.calls.append(call)
        call.refusal, listener = None, call.report if call.on_progress else None
        try:
            result = await self.client.call_tool(name, arguments, None, listener)
        except asyncio.CancelledError:
            self._lingering.append(call.caller)
            loop = asyncio.get_running_loop()
            loop.call_later(_LINGERING, self._lingering.remove, call.caller)
            raise
        finally:
            self.calls.remove(call)
        self.has_served = True
        return result

    async def note(self, response: httpx2.Response) -> None:
        """The SDK's errors do not have the HTTP status."""
        refusal, call = None if response.is_success else response, _sending.get()
        if self.client is None and response.request.method == "POST":
            self.refusal = refusal
        elif call is not None and _is_call(response.request):
            if response.is_error:
                await response.aread()
            call.refusal = response if response.is_error else None
            call.has_begun |= response.is_success

    async def elicit(
        self, context: object, params: types.ElicitRequestParams
    ) -> _Answer:
        """Before 2026-07-28 a question says which call it is for only by its HTTP stream.

        On stdio it is passed on if all the calls that it can be for have one caller.
        """
        call = _sending.get()
        if call is None and self.calls:
            callers = {*(each.caller for each in self.calls), *self._lingering}
            if len(callers) == 1:
                call = min(reversed(self.calls), key=lambda each: len(each.questions))
        if call not in self.calls or call is None:
            return _refusal("The gateway cannot tell which client this is for.")
        return await call.ask(types.ElicitRequest(params=params))


class _Call:
    """A call at the server, and the questions that the server has asked in it."""

    def __init__(
        self, send: Callable[[_Call], Coroutine[Any, Any, types.CallToolResult]]
    ) -> None:
        self.caller = running.get().caller_key()
        self.on_progress: Any = None
        self.refusal: httpx2.Response | None = None
        self.has_begun = False
        """The server has taken a request of it. One that asks a question makes several."""
        self.questions: list[tuple[types.ElicitRequest, asyncio.Future[Any]]] = []
        self._news = asyncio.Event()
        self.task = asyncio.create_task(send(self))
        self.task.add_done_callback(self._ended)

    def _ended(self, task: asyncio.Task[Any]) -> None:
        self._news.set()
        if not task.cancelled():
            task.exception()  # or asyncio would log it, if the caller has left

    async def report(
        self, progress: float, total: float | None, message: str | None
    ) -> None:
        if self.on_progress is not None:
            await self.on_progress(progress, total, message)

    async def ask(self, question: types.ElicitRequest) -> _Answer:
        answer: asyncio.Future[_Answer] = asyncio.Future()
        self.questions.append((question, answer))
        self._news.set()
        return await answer

    async def next_question(self) -> types.ElicitRequest | None:
        """None once the call has ended. A question that the server took back is skipped."""
        while True:
            self._news.clear()
            self.questions = [each for each in self.questions if not each[1].done()]
            if self.questions or self.task.done():
                return self.questions[0][0] if self.questions else None
            await self._news.wait()

    def answer(self, answer: _Answer) -> None:
        with suppress(asyncio.InvalidStateError):  # the server has stopped waiting
            self.questions.pop(0)[1].set_result(answer)

    def cancel(self) -> None:
        while self.questions:
            self.answer(_cancelled())
        self.task.cancel()


class _WatchedStream:
    """The SDK's client leaves its read stream when that ends, and tells no one."""

    def __init__(self, stream: Any, on_end: Callable[[], None]) -> None:
        self._stream, self._on_end = stream, on_end

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def __aiter__(self) -> Any:
        return aiter(self._stream)

    async def __aenter__(self) -> Any:
        return await self._stream.__aenter__()

    async def __aexit__(self, *error: Any) -> Any:
        self._on_end()
        return await self._stream.__aexit__(*error)


def _is_call(request: httpx2.Request) -> bool:
    is_post = request.method == "POST"
    return is_post and json.loads(request.read()).get("method") == "tools/call"


def _has_expired(refusal: httpx2.Response | None) -> bool:
    """The protocol says 404. Many servers say 400, with "No valid session ID"."""
    if refusal is None or "mcp-session-id" not in refusal.request.headers:
        return False
    said = refusal.content.lower()
    is_about_session = any(words in said for words in (b"session id", b"session not"))
    return refusal.status_code == 404 or (
        refusal.status_code == 400 and is_about_session
    )


def _http_failure(error: MCPError, call: _Call, redactor: Redactor) -> ToolError | None:
    """What a status or a network error means. None if the server's own error says more."""
    cause, refusal = error.__cause__, call.refusal
    if isinstance(cause, httpx2.RequestError):
        kind = type(cause).__name__
        if isinstance(cause, _UNSENT) and not call.has_begun:
            message = f"The tool's server could not be reached ({kind})."
            return TemporaryError(message, may_have_run=False)
        return TemporaryError(f"The tool's server gave no whole reply ({kind}).")
    if refusal is None:
        return None
    status, body = refusal.status_code, refusal.content[:_MAX_ERROR_BYTES]
    if status not in TEMPORARY_STATUSES and b'"jsonrpc"' in body:
        return None
    message = f"HTTP {status} {responses.get(status, '')}".rstrip()
    if said := " ".join(redactor.message(body.decode(errors="replace")).split()):
        message += (
            f": {said[:_MAX_ERROR_CHARS]}{'...' * (len(said) > _MAX_ERROR_CHARS)}"
        )
    return status_error(message, refusal, call.has_begun)


def _without_secrets(
    question: types.ElicitRequest, redactor: Redactor
) -> types.ElicitRequest:
    params = redactor.data(as_data(question.params))
    params = {key: params[key] for key in params if key not in ("_meta", "task")}
    if params.get("mode") == "url":  # a client of 2025-11-25 requires it
        params.setdefault("elicitationId", new_token())
    return types.ElicitRequest.model_validate({"params": params})


def _cancelled() -> types.ElicitResult:
    return types.ElicitResult(action="cancel")


def _refusal(message: str) -> types.ErrorData:
    return types.ErrorData(code=types.INVALID_REQUEST, message=message)
