"""The tools of a running MCP server. It is asked for its list, and nothing is called."""

import asyncio
import logging
import os
import sys
from collections.abc import Mapping
from contextlib import AsyncExitStack
from dataclasses import replace
from importlib.util import find_spec
from typing import Any
from urllib.parse import urlsplit

from ..diagnostics import Diagnostic, Failure, Mark
from .secrets import split_command
from .source_tools import Place, SourceTool, SourceTools, mapping_of, shown, text_of
from .tool_json import tool_from_memory

_MAX_PAGES = 10_000
_CHECK = "check that it is an MCP server, and that it runs"


def is_url(address: str) -> bool:
    return address.lower().startswith(("http://", "https://"))


def read_tools(source: str, headers: Mapping[str, str], timeout: float) -> SourceTools:
    """`source` is a URL or a command line; `timeout` is for the whole exchange."""
    mark = Mark("MCP server")  # not the source, which can hold a key
    if not find_spec("mcp"):
        message = 'reading an MCP server needs the "mcp" package'
        fix = 'install it: pip install "mcp>=2.4,<3"'
        raise Failure(Diagnostic("import-bad-source", message, None, fix))
    statuses: list[int] = []
    place = Place(mark, [])
    # The SDK logs its failures with a traceback, and they are reported here instead.
    logging.getLogger("mcp").addHandler(logging.NullHandler())
    try:
        listing = _list_tools(source, headers, statuses, place)
        name, about, listed = asyncio.run(asyncio.wait_for(listing, timeout))
    except Exception as error:
        message, fix = _explain_failure(error, statuses, timeout)
        raise Failure(Diagnostic("import-bad-source", message, mark, fix)) from error
    tools = tuple(_forwarded(definition, mark) for definition in listed)
    return SourceTools(tools, tuple(place.notes), about, name)


def _forwarded(definition: Any, mark: Mark) -> SourceTool:
    """The tool with the `mcp:` key, which lets a call be sent on to the server."""
    obstacle = _why_not_forwarded(definition)
    if isinstance(definition, dict):
        definition = {k: v for k, v in definition.items() if k != "execution"}
    tool = tool_from_memory(definition, mark)
    place, entry = Place(mark, list(tool.notes)), dict(tool.entry)
    if obstacle:
        message = f"tool {shown(tool.name)} cannot be forwarded: {obstacle}"
        fix = "write a handler for it, or remove it from the spec"
        place.say("import-not-forwarded", message, fix)
    elif "effect" in entry:
        entry["mcp"] = tool.name
    else:
        entry["mcp"] = {"name": tool.name, "annotated": False}
    return replace(tool, entry=entry, notes=tuple(place.notes), is_mcp=True)


def _why_not_forwarded(definition: Any) -> str:
    from mcp.shared.inbound import find_invalid_x_mcp_header

    if text_of(mapping_of(definition, "execution"), "taskSupport") == "required":
        return "the server runs it only as a task"
    if reason := find_invalid_x_mcp_header(mapping_of(definition, "inputSchema")):
        return f"clients must ignore it ({reason})"
    return ""


async def _list_tools(
    source: str, headers: Mapping[str, str], statuses: list[int], place: Place
) -> tuple[str, str, list[Any]]:
    from mcp import Client

    page: list[Any] = []

    async def take_tools(message: Any, call_next: Any) -> Any:
        # The SDK would refuse a whole page for one malformed tool.
        reply = await call_next(message)
        if message.method == "tools/list" and isinstance(reply.get("tools"), list):
            page[:] = reply["tools"]
            return {**reply, "tools": []}
        return reply

    async with AsyncExitStack() as stack:
        transport = await _transport(source, headers, statuses, stack)
        client = Client(transport, middleware=[take_tools])
        await stack.enter_async_context(client)
        statuses.clear()
        listed = await _all_pages(client, page, place)
        info = client.server_info
        return (info.name, info.description or "", listed) if info else ("", "", listed)


async def _all_pages(client: Any, page: list[Any], place: Place) -> list[Any]:
    """Only a missing cursor ends the list. `page` holds the tools of the latest reply."""
    from mcp import MCPError

    listed: list[Any] = []
    cursor: str | None = None
    cursors: set[str] = set()
    for _ in range(_MAX_PAGES):
        page.clear()
        try:
            following = (await client.list_tools(cursor=cursor)).next_cursor
        except MCPError:
            if cursor != "":
                raise
            message = "the server gave an empty cursor, and then refused it"
            place.say("import-incomplete", message, "check that no tool is missing")
            return listed
        if (
            cursor == ""
            and all(tool in listed for tool in page)
            and (page or not following)
        ):
            return listed  # by "" this server meant the end, and it has started again
        listed += page
        if following is None:
            return listed
        if following and following in cursors:
            break
        cursors.add(cursor := following)
    raise ValueError("its pages never end")


async def _transport(
    source: str, headers: Mapping[str, str], statuses: list[int], stack: AsyncExitStack
) -> Any:
    import httpx2
    from mcp import StdioServerParameters, stdio_client
    from mcp.client.sse import sse_client
    from mcp.client.streamable_http import streamable_http_client

    if not is_url(source):
        command, *words = split_command(source) or [""]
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
