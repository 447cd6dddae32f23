"""Run the tools that have an `http` key on your own httpx client, with no handler.

httpx and httpx2 both work, sync or async. The client owns the address, the credentials and TLS.
"""

from collections.abc import Mapping
from contextlib import aclosing
from typing import Any

from ...core.model import to_data
from ...core.target import tools_of
from ...core.tool import Bound, Tool, compiled
from ...toolbox.invocation import running
from .exchange import Exchange, library_of

__all__ = ["bind"]


def bind(
    toolset: object,
    client: Any,
    *,
    max_reply_bytes: int = 10_000_000,
    secrets: Mapping[str, str] | None = None,
) -> list[Bound]:
    """Every tool of a toolset, or of a list of tools, that has `http:`, for a Toolbox.

    The client's `base_url` is the API's root, as in `httpx.Client(base_url="https://host/v1")`.
    `secrets` are further values, by name, to take out of replies and errors.
    """
    tools = [tool for tool in tools_of([toolset]) if "http" in compiled(tool).record]
    if not tools:
        raise ValueError(f"no tool of {toolset!r} has `http:` in its spec")
    is_async = isinstance(client, library_of(client).AsyncClient)
    if client.base_url.scheme not in ("http", "https") or not client.base_url.host:
        raise ValueError('the client needs a base_url, such as "https://host/v1"')
    if max_reply_bytes < 1:
        raise ValueError(f"max_reply_bytes must be above 0, not {max_reply_bytes}")
    named_secrets = dict(secrets or {})

    def bind_tool(tool: Tool[Any, Any]) -> Bound:
        def exchange_for(args: Any) -> Exchange:
            plan = compiled(tool).record["http"]
            arguments, shown = to_data(args), tool.dump(args)
            return Exchange(
                client, plan, arguments, shown, max_reply_bytes, named_secrets
            )

        def check(args: Any) -> None:
            """A call that cannot be sent is invalid, before any approval."""
            exchange_for(args)

        def handle(args: Any) -> Any:
            return _send(exchange_for(args))

        async def ahandle(args: Any) -> Any:
            return await _asend(exchange_for(args))

        return tool.bind(ahandle if is_async else handle, check=check)

    return [bind_tool(tool) for tool in tools]


def _send(exchange: Exchange) -> Any:
    with exchange.sending(running.get(None)) as client:
        while True:
            response = client.send(
                exchange.prepared(), stream=True, follow_redirects=False
            )
            try:
                if exchange.follow(response):
                    continue
                was_read = response.is_stream_consumed
                for chunk in () if was_read else response.iter_raw():
                    if not exchange.feed(response, chunk):
                        break
            finally:
                response.close()
            return exchange.value(response, was_read)


async def _asend(exchange: Exchange) -> Any:
    with exchange.sending(running.get(None)) as client:
        while True:
            response = await client.send(
                exchange.prepared(), stream=True, follow_redirects=False
            )
            try:
                if exchange.follow(response):
                    continue
                if not (was_read := response.is_stream_consumed):
                    async with aclosing(response.aiter_raw()) as chunks:
                        async for chunk in chunks:
                            if not exchange.feed(response, chunk):
                                break
            finally:
                await response.aclose()
            return exchange.value(response, was_read)
