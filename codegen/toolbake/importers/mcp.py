"""The tools of a running MCP server. It is asked for its list, and nothing is called."""

import asyncio
import os
import sys
from collections.abc import Mapping
from contextlib import AsyncExitStack
from dataclasses import replace
from typing import Any

from ..command_lines import split_command
from ..diagnostics import Diagnostic, Failure, Mark
from ..mcp_client import CommandServer, Connector, UrlServer, innermost, require_sdk
from .source_tools import Place, SourceTool, SourceTools, mapping_of, shown, text_of
from .tool_json import tool_from_memory

_MAX_PAGES = 10_000
_CHECK = "check that it is an MCP server, and that it runs"


def is_url(address: str) -> bool:
    return address.lower().startswith(("http://", "https://"))


def read_tools(source: str, headers: Mapping[str, str], timeout: float) -> SourceTools:
    """`source` is a URL or a command line; `timeout` is for the whole exchange."""
    mark = Mark("MCP server")  # not the source, which can hold a key
    require_sdk("reading an MCP server", "import-bad-source")
    place, connector = Place(mark, []), Connector()
    try:
        listing = _list_tools(connector, _server(source, headers), place)
        name, about, listed = asyncio.run(asyncio.wait_for(listing, timeout))
    except Exception as error:
        status = connector.refusal(error)
        message, fix = _explain_failure(innermost(error), status, timeout)
        raise Failure(Diagnostic("import-bad-source", message, mark, fix)) from error
    tools = tuple(_forwarded(definition, mark) for definition in listed)
    return SourceTools(tools, tuple(place.notes), about, name)


def _server(source: str, headers: Mapping[str, str]) -> CommandServer | UrlServer:
    if is_url(source):
        return UrlServer(source, headers)
    words, stderr = split_command(source) or [""], sys.__stderr__ or sys.stderr
    return CommandServer(words, environment=os.environ, stderr=stderr)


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
    connector: Connector, server: CommandServer | UrlServer, place: Place
) -> tuple[str, str, list[Any]]:
    """The server's name, its description and its tools."""
    page: list[Any] = []

    async def take_tools(message: Any, call_next: Any) -> Any:
        # The SDK would refuse a whole page for one malformed tool.
        reply = await call_next(message)
        if message.method == "tools/list" and isinstance(reply.get("tools"), list):
            page[:] = reply["tools"]
            return {**reply, "tools": []}
        return reply

    async with AsyncExitStack() as stack:
        client = await connector.open(server, stack, [take_tools])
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


def _explain_failure(
    error: BaseException, status: int, timeout: float
) -> tuple[str, str]:
    if isinstance(error, TimeoutError):
        fix = f"{_CHECK}, or give a longer --timeout"
        return f"it did not list its tools within {timeout:g} s", fix
    if status in (401, 403):
        fix = 'give its credentials: --header "Authorization: Bearer $TOKEN"'
        return f"it answered HTTP {status}", fix
    if status:
        return f"it answered HTTP {status}", "check the URL, which often ends in /mcp"
    if isinstance(error, OSError) and error.filename is not None:
        return f'cannot run "{error.filename}": {error.strerror}', "check the command"
    reason = str(error).partition("\n")[0][:200] or type(error).__name__
    return f"cannot list its tools: {reason}", _CHECK
