"""Connects to an MCP server, for `import` and for forwarded tools.

The SDK is an optional dependency, so it is imported only inside functions.
"""

import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple, TextIO
from urllib.parse import urlsplit

from .diagnostics import Diagnostic, Failure

_MAX_EVENT_BYTES = 64 * 2**20  # the SDK drops a result of over 1 MiB by default
_CONNECT_SECONDS = 10
_SILENT = logging.NullHandler()


class CommandServer(NamedTuple):
    """A server to start, which speaks on its standard input and output."""

    words: Sequence[str]
    environment: Mapping[str, str]
    """What it gets beside a few basic variables, such as PATH."""
    stderr: TextIO
    folder: Path | None = None


class UrlServer(NamedTuple):
    """A server on streamable HTTP, or on SSE if its path ends in /sse."""

    url: str
    headers: Mapping[str, str]


def require_sdk(purpose: str, id: str) -> None:
    if not find_spec("mcp"):
        message = f'{purpose} needs the "mcp" package'
        fix = 'install it: pip install "mcp>=2.4,<3"'
        raise Failure(Diagnostic(id, message, None, fix))


class Connector:
    """Opens a client, and keeps the server's last HTTP status, which the SDK's errors lack."""

    def __init__(self) -> None:
        self._status = 0

    async def open(
        self,
        server: CommandServer | UrlServer,
        stack: AsyncExitStack,
        middleware: Sequence[Any] = (),
    ) -> Any:
        """An `mcp.Client`, which is closed with `stack`."""
        from mcp import Client

        client = Client(
            transport(server, self._note_status), middleware=list(middleware)
        )
        await stack.enter_async_context(client)
        self._status = 0
        return client

    def refusal(self, error: BaseException) -> int:
        """The HTTP status behind an error; 0 if the server refused nothing."""
        response = getattr(innermost(error), "response", None)
        status = getattr(response, "status_code", self._status)
        return status if status >= 300 else 0

    async def _note_status(self, response: Any) -> None:
        if response.request.method == "POST":
            self._status = response.status_code


@asynccontextmanager
async def transport(
    server: CommandServer | UrlServer, on_response: Callable[[Any], Awaitable[None]]
) -> AsyncIterator[Any]:
    """The SDK's streams to the server. `on_response` sees each reply of streamable HTTP."""
    import httpx2
    from mcp import StdioServerParameters, stdio_client
    from mcp.client.sse import sse_client
    from mcp.client.streamable_http import streamable_http_client

    # The SDK logs its failures with a traceback, and the caller reports them instead.
    logging.getLogger("mcp").addHandler(_SILENT)
    async with AsyncExitStack() as stack:
        if isinstance(server, CommandServer):
            (command, *words), environment, stderr, folder = server
            process = StdioServerParameters(
                command=command, args=words, env=dict(environment), cwd=folder
            )
            streams = stdio_client(process, stderr)
        elif urlsplit(server.url).path.rstrip("/").endswith("/sse"):
            streams = sse_client(
                server.url, dict(server.headers), max_sse_event_size=_MAX_EVENT_BYTES
            )
        else:
            http = httpx2.AsyncClient(
                headers=dict(server.headers),
                event_hooks={"response": [on_response]},
                **client_options(httpx2),
            )
            streams = streamable_http_client(
                server.url,
                http_client=await stack.enter_async_context(http),
                max_sse_event_size=_MAX_EVENT_BYTES,
                keep_open_on_network_error=True,
            )
        yield await stack.enter_async_context(streams)


def client_options(httpx: ModuleType) -> dict[str, Any]:
    """A tool's policy has the timeout, and no caller waits for another's connection."""
    return {
        "timeout": httpx.Timeout(None, connect=_CONNECT_SECONDS),
        "limits": httpx.Limits(max_connections=None, max_keepalive_connections=20),
    }


def innermost(error: BaseException) -> BaseException:
    """The SDK's task groups wrap each exception that passes them."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return error
