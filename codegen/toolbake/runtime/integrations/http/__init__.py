"""Run the tools that have an `http` key on your own httpx client, with no handler.

httpx and httpx2 both work, sync or async. The client owns the address, the credentials and TLS.
"""

from collections.abc import Mapping
from contextlib import aclosing
from typing import Any

from ...core.model import to_data
from ...core.tool import Bound, Tool, compiled
from ...core.tool_list import tools_of
from ...toolbox.invocation import running
from .exchange import Exchange, library_of

__all__ = ["bind"]


def bind(
    toolset: object,
    client: object,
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
    sender = _Sender(client, max_reply_bytes, dict(secrets or {}))
    return [sender.bind(tool) for tool in tools]


class _Sender:
    def __init__(
        self, client: Any, max_reply_bytes: int, secrets: dict[str, str]
    ) -> None:
        self._is_async = isinstance(client, library_of(client).AsyncClient)
        if client.base_url.scheme not in ("http", "https") or not client.base_url.host:
            raise ValueError('the client needs a base_url, such as "https://host/v1"')
        if max_reply_bytes < 1:
            raise ValueError(f"max_reply_bytes must be above 0, not {max_reply_bytes}")
        self._client = client
        self._max_reply_bytes = max_reply_bytes
        self._secrets = secrets

    def bind(self, tool: Tool[Any, Any]) -> Bound:
        def exchange_for(args: Any) -> Exchange:
            plan = compiled(tool).record["http"]
            arguments, shown = to_data(args), tool.dump(args)
            return Exchange(
                self._client,
                plan,
                arguments,
                shown,
                self._max_reply_bytes,
                self._secrets,
            )

        def check(args: Any) -> None:
            """A call that cannot be sent is invalid, before any approval."""
            exchange_for(args)

        def handle(args: Any) -> Any:
            return self._send(exchange_for(args))

        async def ahandle(args: Any) -> Any:
            return await self._asend(exchange_for(args))

        return tool.bind(ahandle if self._is_async else handle, check=check)

    def _send(self, exchange: Exchange) -> Any:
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

    async def _asend(self, exchange: Exchange) -> Any:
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
