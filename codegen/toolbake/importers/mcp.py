"""The tools of a running MCP server. It is asked for its list, and nothing is called."""

import asyncio
import logging
import os
import shlex
import sys
from collections.abc import Mapping
from contextlib import AsyncExitStack
from importlib.util import find_spec
from typing import Any
from urllib.parse import urlsplit

from ..diagnostics import Diagnostic, Failure, Mark
from .source_tools import SourceTools
from .tool_json import tool_from_memory

_MAX_PAGES = 10_000
_CHECK = "check that it is an MCP server, and that it runs"


def is_url(source: str) -> bool:
    return source.lower().startswith(("http://", "https://"))


def read_tools(source: str, headers: Mapping[str, str], timeout: float) -> SourceTools:
    """`source` is a URL or a command line; `timeout` is for the whole exchange."""
    mark = Mark("MCP server")  # not the source, which can hold a key
    if not find_spec("mcp"):
        message = 'reading an MCP server needs the "mcp" package'
        fix = 'install it: pip install "mcp>=2.4,<3"'
        raise Failure(Diagnostic("import-bad-source", message, None, fix))
    statuses: list[int] = []
    # The SDK logs its failures with a traceback, and they are reported here instead.
    logging.getLogger("mcp").addHandler(logging.NullHandler())
    try:
        listing = _list_tools(source, headers, statuses)
        name, about, listed = asyncio.run(asyncio.wait_for(listing, timeout))
    except Exception as error:
        message, fix = _explain_failure(error, statuses, timeout)
        raise Failure(Diagnostic("import-bad-source", message, mark, fix)) from error
    tools = tuple(tool_from_memory(definition, mark) for definition in listed)
    return SourceTools(tools, description=about, name=name)


async def _list_tools(
    source: str, headers: Mapping[str, str], statuses: list[int]
) -> tuple[str, str, list[Any]]:
    from mcp import Client

    listed: list[Any] = []

    async def take_tools(message: Any, call_next: Any) -> Any:
        # The SDK would refuse a whole page for one malformed tool.
        reply = await call_next(message)
        if message.method == "tools/list" and isinstance(reply.get("tools"), list):
            listed.extend(reply["tools"])
            return {**reply, "tools": []}
        return reply

    async with AsyncExitStack() as stack:
        transport = await _transport(source, headers, statuses, stack)
        client = Client(transport, middleware=[take_tools])
        await stack.enter_async_context(client)
        statuses.clear()
        cursors: set[str] = set()
        cursor = None
        while cursor := (await client.list_tools(cursor=cursor)).next_cursor:
            if cursor in cursors or len(cursors) == _MAX_PAGES:
                raise ValueError("its pages never end")
            cursors.add(cursor)
        info = client.server_info
        return (info.name, info.description or "", listed) if info else ("", "", listed)


async def _transport(
    source: str, headers: Mapping[str, str], statuses: list[int], stack: AsyncExitStack
) -> Any:
    import httpx2
    from mcp import StdioServerParameters, stdio_client
    from mcp.client.sse import sse_client
    from mcp.client.streamable_http import streamable_http_client

    if not is_url(source):
        command, *words = shlex.split(source, posix=os.name != "nt") or [""]
        server = StdioServerParameters(
            command=command, args=words, env=dict(os.environ)
        )
        return stdio_client(server, sys.__stderr__ or sys.stderr)
    if urlsplit(source).path.rstrip("/").endswith("/sse"):
        return sse_client(source, dict(headers))

    async def note_status(response: httpx2.Response) -> None:
        if response.request.method == "POST":
            statuses.append(response.status_code)

    http = httpx2.AsyncClient(
        headers=dict(headers), timeout=None, event_hooks={"response": [note_status]}
    )
    return streamable_http_client(
        source, http_client=await stack.enter_async_context(http)
    )


def _explain_failure(
    error: BaseException, statuses: list[int], timeout: float
) -> tuple[str, str]:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, TimeoutError):
        fix = f"{_CHECK}, or give a longer --timeout"
        return f"it did not list its tools within {timeout:g} s", fix
    refused = getattr(getattr(error, "response", None), "status_code", 0)
    status = refused or (statuses[-1] if statuses else 0)
    if status in (401, 403):
        fix = 'give its credentials: --header "Authorization: Bearer $TOKEN"'
        return f"it answered HTTP {status}", fix
    if status >= 300:
        return f"it answered HTTP {status}", "check the URL, which often ends in /mcp"
    if isinstance(error, OSError) and error.filename is not None:
        return f'cannot run "{error.filename}": {error.strerror}', "check the command"
    reason = str(error).partition("\n")[0][:200] or type(error).__name__
    return f"cannot list its tools: {reason}", _CHECK
