"""Handlers that pass a call on to the MCP server that its tool was imported from."""

# The package is type-checked also where this library is not installed.
# mypy: disable-error-code="import-not-found"

from __future__ import annotations

import asyncio
from base64 import b64decode
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cache
from typing import Any

from mcp import Client, ClientSession, MCPError, types
from pydantic import TypeAdapter

from ...core.calls import (
    Attachment,
    Image,
    TemporaryError,
    ToolError,
    progress_listener,
)
from ...core.json_data import RESULT_DECODER, exact_text, is_inexact
from ...core.model import to_data
from ...core.redaction import Redactor
from ...core.target import tools_of
from ...core.tool import Bound, Tool, compiled
from ...toolbox.results import Relayed, WithMedia
from .._relaying import Credentials, hidden_values, parsed_json
from ._upstream import Upstream

_NO_ANSWER = (types.CONNECTION_CLOSED, types.REQUEST_TIMEOUT)
# The SDK's words for a request that was delivered, and whose reply it could not use.
_UNREADABLE = (
    "Failed to parse JSON response",
    "Failed to parse SSE message",
    "Server response contains undecodable text",
    "Unexpected content type",
    "server answered a request with 202",
)


def bind(
    toolset: object,
    client: Client | ClientSession | Upstream,
    *,
    secrets: Mapping[str, str] | None = None,
) -> list[Bound]:
    """Every tool of a toolset that has `mcp:`, tied to a client of the server.

    Run the calls while the client is open, with `arun` or from another thread.
    `secrets` are values, by name, to take out of results and errors, such as the server's key.
    """
    if not isinstance(client, Client | ClientSession | Upstream):
        raise TypeError(f"expected an mcp.Client, not {client!r}")
    tools = [tool for tool in tools_of([toolset]) if "mcp" in compiled(tool).record]
    if not tools:
        raise ValueError(f"no tool of {toolset!r} has `mcp:` in its spec")
    loop = None
    with suppress(RuntimeError):
        loop = asyncio.get_running_loop()
    return [
        tool.bind(_forwarder(tool, client, loop, dict(secrets or {}))) for tool in tools
    ]


def _forwarder(
    tool: Tool[Any, Any],
    client: Client | ClientSession | Upstream,
    loop: asyncio.AbstractEventLoop | None,
    secrets: dict[str, str],
) -> Callable[[Any], Awaitable[Any]]:
    name = compiled(tool).record["mcp"]["name"]
    lenient = tool.policy.check_returns == "warn"

    async def forward(args: Any) -> Any:
        arguments = compiled(tool).parameters.respelled(to_data(args))
        credentials = Credentials(hidden_values(arguments, tool.dump(args)), secrets)
        listener = progress_listener.get()

        async def relay(done: float, total: float | None, message: str | None) -> None:
            if listener is not None:
                listener(done, total, message and credentials.in_result.text(message))

        on_progress = relay if listener else None
        if isinstance(client, Upstream):
            sending = client.call(name, arguments, on_progress, credentials)
        else:
            sending = _send(client, name, arguments, on_progress, lenient)
        try:
            if loop is None or loop is asyncio.get_running_loop() or loop.is_closed():
                result = await sending
            else:  # a client works only on the loop that opened it
                there = asyncio.run_coroutine_threadsafe(sending, loop)
                result = await asyncio.wrap_future(there)
        except MCPError as error:
            raise _failure(error, credentials.in_error) from None
        except Exception as error:
            credentials.raise_without(error)
        if result.is_error:
            raise ToolError(credentials.in_error.message(_error_text(result)))
        return _value_of(result, compiled(tool).has_returns, credentials.in_result)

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
    try:
        return await client.call_tool(name, arguments, progress_callback=on_progress)
    except RuntimeError as error:
        if not str(error).startswith("Invalid structured content"):
            raise
    # The SDK's error quotes the result, which no log may hold.
    raise RuntimeError(f"a result of {name} breaks the server's own `outputSchema`")


@cache
def _result_adapter() -> TypeAdapter[Any]:
    return TypeAdapter(types.CallToolResult | types.InputRequiredResult)


def _failure(error: MCPError, redactor: Redactor) -> ToolError:
    if error.message.startswith(_UNREADABLE):
        return TemporaryError("The tool's server gave an answer that cannot be read.")
    if error.code not in _NO_ANSWER:
        details = [] if error.data in (None, "") else [exact_text(error.data)]
        return ToolError(redactor.message("\n".join([error.message, *details])))
    if "event exceeded" in error.message:  # it would be as large again
        return ToolError(
            "The tool ran, but its answer is over the MCP client's `max_sse_event_size`.",
            "If it only reads, ask for less. Otherwise do not repeat it; tell the user.",
        )
    return TemporaryError("The tool's server gave no answer.")


def _error_text(result: types.CallToolResult) -> str:
    """All that an error says: as text, as structured content and in resources."""
    data, said = _without_repeats(result.structured_content, _texts_of(result))
    if result.structured_content is not None:
        said.append(exact_text(data))
    return "\n".join([*said, *map(_in_words, _media_in(result))])


def _in_words(item: Image | Attachment) -> str:
    if isinstance(item, Attachment):
        if item.data is None:
            return str(item.uri)
        with suppress(UnicodeError):  # a blob can be text too
            return item.data if isinstance(item.data, str) else item.data.decode()
    return f"[{len(item.data or '')} bytes of {item.media_type or 'binary data'}]"


def _value_of(
    result: types.CallToolResult, has_returns: bool, redactor: Redactor
) -> Any:
    """The structured content, or else the text; with any images and attachments."""
    value, texts, exact = result.structured_content, _texts_of(result), None
    if value is not None:
        data, texts = _without_repeats(value, texts)
        value = redactor.data(value)
        exact = exact_text(redactor.data(data)) if is_inexact(data) else None
    text = "\n".join(map(redactor.message, texts))
    if value is None and text:  # some servers send their JSON only as text
        (value, exact), text = parsed_json(text) if has_returns else (text, None), ""
    if media := [_redacted(item, redactor) for item in _media_in(result)]:
        value = WithMedia([value, *media])
    extras = {"text": text} if text.strip() else {}
    return Relayed(value, extras, exact) if extras or exact or media else value


def _without_repeats(structured: Any, texts: list[str]) -> tuple[Any, list[str]]:
    """The structured content, and the texts that say something else.

    The SDK reads structured numbers as floats, so a text that repeats them gives their digits.
    """
    said = [_data_in(text) for text in texts]
    is_wrapped = isinstance(structured, dict) and structured.keys() == {"result"}
    if is_wrapped and structured["result"] in (said, texts):  # a block for each item
        return {"result": said} if structured["result"] == said else structured, []
    data, others = structured, []
    for text, value in zip(texts, said, strict=True):
        if structured is not None and value == structured:
            data = value
        elif is_wrapped and value == structured["result"]:
            data = {"result": value}
        elif not (is_wrapped and text == structured["result"]):
            others.append(text)
    return data, others


def _data_in(text: str) -> Any:
    try:
        return RESULT_DECODER.decode(text)
    except (ValueError, RecursionError):
        return text


def _texts_of(result: types.CallToolResult) -> list[str]:
    return [b.text for b in result.content if isinstance(b, types.TextContent)]


def _media_in(result: types.CallToolResult) -> list[Image | Attachment]:
    return [
        _media_of(b) for b in result.content if not isinstance(b, types.TextContent)
    ]


def _redacted(item: Image | Attachment, redactor: Redactor) -> Image | Attachment:
    if isinstance(item, Image):
        return item
    return replace(item, data=redactor.data(item.data), uri=redactor.data(item.uri))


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
