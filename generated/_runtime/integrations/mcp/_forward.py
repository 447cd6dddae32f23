"""Handlers that pass a call on to the MCP server that its tool was imported from."""

# The package is type-checked also where this library is not installed.
# mypy: disable-error-code="import-not-found"

from __future__ import annotations

import asyncio
import json
import re
from base64 import b64decode
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import cache
from typing import Any

from mcp import Client, ClientSession, MCPError, types
from pydantic import TypeAdapter

from ...arguments.host_values import host_values_in
from ...arguments.model import to_data
from ...calls import Attachment, Image, TemporaryError, ToolError, progress_listener
from ...execution.outputs import WithMedia
from ...tools.tool import Bound, Tool, compiled
from ...tools.tool_list import tools_of

_NO_ANSWER = (types.CONNECTION_CLOSED, types.REQUEST_TIMEOUT)


def bind(toolset: object, client: Client | ClientSession) -> list[Bound]:
    """Every tool of a toolset that has `mcp:`, tied to a client of the server.

    Run the calls while the client is open, with `arun` or from another thread.
    """
    if not isinstance(client, Client | ClientSession):
        raise TypeError(f"expected an mcp.Client, not {client!r}")
    tools = [tool for tool in tools_of([toolset]) if "mcp" in compiled(tool).record]
    if not tools:
        raise ValueError(f"no tool of {toolset!r} has `mcp:` in its spec")
    loop = None
    with suppress(RuntimeError):
        loop = asyncio.get_running_loop()
    return [tool.bind(_forwarder(tool, client, loop)) for tool in tools]


def _forwarder(
    tool: Tool[Any, Any],
    client: Client | ClientSession,
    loop: asyncio.AbstractEventLoop | None,
) -> Callable[[Any], Awaitable[Any]]:
    name = compiled(tool).record["mcp"]["name"]
    lenient = tool.policy.check_returns == "warn"

    async def forward(args: Any) -> Any:
        listener = progress_listener.get()

        async def relay(done: float, total: float | None, message: str | None) -> None:
            if listener is not None:
                listener(done, total, message)

        arguments = compiled(tool).parameters.fitted(to_data(args))
        sending = _send(client, name, arguments, relay if listener else None, lenient)
        try:
            if loop is None or loop is asyncio.get_running_loop() or loop.is_closed():
                result = await sending
            else:  # a client works only on the loop that opened it
                there = asyncio.run_coroutine_threadsafe(sending, loop)
                result = await asyncio.wrap_future(there)
        except MCPError as error:
            if error.code in _NO_ANSWER:
                raise TemporaryError("The tool's server gave no answer.") from error
            raise _refusal(error.message, tool, arguments) from None
        if result.is_error:
            details = result.structured_content
            said = _text_of(result) or (json.dumps(details) if details else "")
            raise _refusal(said, tool, arguments)
        return _value_of(result, compiled(tool).has_returns)

    return forward


async def _send(
    client: Client | ClientSession,
    name: str,
    arguments: dict[str, Any],
    on_progress: Any,
    lenient: bool,
) -> types.CallToolResult:
    """`call_tool` raises for a result that breaks its schema, so `lenient` goes round it."""
    if lenient:
        session = client.session if isinstance(client, Client) else client
        params = types.CallToolRequestParams(name=name, arguments=arguments)
        try:
            result = await session.send_request(
                types.CallToolRequest(params=params),
                _result_adapter(),
                progress_callback=on_progress,
            )
            if isinstance(result, types.CallToolResult):
                return result
        except MCPError as error:
            if error.code != types.HEADER_MISMATCH:
                raise
        # The server did nothing yet: it wants input or a header, which `call_tool` gives.
    return await client.call_tool(name, arguments, progress_callback=on_progress)


@cache
def _result_adapter() -> TypeAdapter[Any]:
    return TypeAdapter(types.CallToolResult | types.InputRequiredResult)


def _refusal(message: str, tool: Tool[Any, Any], arguments: Any) -> ToolError:
    """The server's error, without the `valueFrom` values that it may quote."""
    fields = compiled(tool).record.get("host_fields", [])
    for value in host_values_in(fields, arguments):
        if value and isinstance(value, str):
            for spelling in {value, json.dumps(value)[1:-1]}:
                whole_word = rf"(?<![^\W_]){re.escape(spelling)}(?![^\W_])"
                message = re.sub(whole_word, "[hidden]", message)
    return ToolError(message)


def _text_of(result: types.CallToolResult) -> str:
    return "\n".join(b.text for b in result.content if isinstance(b, types.TextContent))


def _value_of(result: types.CallToolResult, has_returns: bool) -> Any:
    """The structured content, or else the text; with any images and attachments."""
    blocks, text, value = result.content, _text_of(result), result.structured_content
    if value is None and text:
        value = text
        if has_returns:  # some servers send their JSON only as text
            with suppress(ValueError):
                value = to_data(json.loads(text))
    media = [_media_of(b) for b in blocks if not isinstance(b, types.TextContent)]
    return WithMedia([value, *media]) if media else value


def _media_of(block: Any) -> Image | Attachment:
    if isinstance(block, types.ImageContent):
        return Image(b64decode(block.data), block.mime_type)
    if isinstance(block, types.AudioContent):
        return Attachment(b64decode(block.data), block.mime_type)
    if isinstance(block, types.ResourceLink):
        return Attachment(None, block.mime_type, str(block.uri))
    resource = block.resource
    is_text = isinstance(resource, types.TextResourceContents)
    data = resource.text if is_text else b64decode(resource.blob)
    return Attachment(data, resource.mime_type, str(resource.uri))
