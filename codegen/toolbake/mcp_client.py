"""Connects to an MCP server, for `import` and for forwarded tools.

The SDK is an optional dependency, so it is imported only inside functions.
"""

import logging
from collections.abc import Mapping, Sequence
from contextlib import AsyncExitStack
from importlib.util import find_spec
from typing import Any, NamedTuple, TextIO
from urllib.parse import urlsplit

from .diagnostics import Diagnostic, Failure

_MAX_EVENT_BYTES = 64 * 2**20  # the SDK drops a result of over 1 MiB by default


class CommandServer(NamedTuple):
    """A server to start, which speaks on its standard input and output."""

    words: Sequence[str]
    environment: Mapping[str, str]
    """What it gets beside a few basic variables, such as PATH."""
    stderr: TextIO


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

        # The SDK logs its failures with a traceback, and the caller reports them instead.
        logging.getLogger("mcp").addHandler(logging.NullHandler())
        transport = await self._transport(server, stack)
        client = Client(transport, middleware=list(middleware))
        await stack.enter_async_context(client)
        self._status = 0
        return client

    def refusal(self, error: BaseException) -> int:
        """The HTTP status behind an error; 0 if the server refused nothing."""
        response = getattr(innermost(error), "response", None)
        status = getattr(response, "status_code", self._status)
        return status if status >= 300 else 0

    async def _transport(
        self, server: CommandServer | UrlServer, stack: AsyncExitStack
    ) -> Any:
        import httpx2
        from mcp import StdioServerParameters, stdio_client
        from mcp.client.sse import sse_client
        from mcp.client.streamable_http import streamable_http_client

        if isinstance(server, CommandServer):
            (command, *words), environment, stderr = server
            process = StdioServerParameters(
                command=command, args=words, env=dict(environment)
            )
            return stdio_client(process, stderr)
        url, headers = server.url, dict(server.headers)
        if urlsplit(url).path.rstrip("/").endswith("/sse"):
            return sse_client(url, headers, max_sse_event_size=_MAX_EVENT_BYTES)

        async def note_status(response: httpx2.Response) -> None:
            if response.request.method == "POST":
                self._status = response.status_code

        hooks = {"response": [note_status]}
        http = httpx2.AsyncClient(headers=headers, timeout=None, event_hooks=hooks)
        return streamable_http_client(
            url,
            http_client=await stack.enter_async_context(http),
            max_sse_event_size=_MAX_EVENT_BYTES,
        )


def innermost(error: BaseException) -> BaseException:
    """The SDK's task groups wrap each exception that passes them."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return error
