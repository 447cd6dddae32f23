"""Run the tools that have an `http` key on your own httpx client, with no handler.

httpx and httpx2 both work, sync or async. The client owns the address, the credentials and TLS.
"""

from contextlib import aclosing
from typing import Any

from ...arguments.model import to_data
from ...tools.tool import Bound, Tool, compiled
from ...tools.tool_list import tools_of
from .exchange import Exchange, library_of

__all__ = ["bind"]


def bind(
    toolset: object, client: object, *, max_reply_bytes: int = 10_000_000
) -> list[Bound]:
    """Every tool of a toolset, or of a list of tools, that has `http:`, for a Toolbox.

    The client's `base_url` is the API's root, as in `httpx.Client(base_url="https://host/v1")`.
    """
    tools = [tool for tool in tools_of([toolset]) if "http" in compiled(tool).record]
    if not tools:
        raise ValueError(f"no tool of {toolset!r} has `http:` in its spec")
    caller = _Caller(client, max_reply_bytes)
    return [caller.bind(tool) for tool in tools]


class _Caller:
    def __init__(self, client: Any, max_reply_bytes: int) -> None:
        self._is_async = isinstance(client, library_of(client).AsyncClient)
        if client.base_url.scheme not in ("http", "https") or not client.base_url.host:
            raise ValueError('the client needs a base_url, such as "https://host/v1"')
        if max_reply_bytes < 1:
            raise ValueError(f"max_reply_bytes must be above 0, not {max_reply_bytes}")
        self._client = client
        self._max_reply_bytes = max_reply_bytes

    def bind(self, tool: Tool[Any, Any]) -> Bound:
        def exchange_for(args: Any) -> Exchange:
            plan = compiled(tool).record["http"]
            arguments, shown = to_data(args), tool.dump(args)
            return Exchange(self._client, plan, arguments, shown, self._max_reply_bytes)

        def check(args: Any) -> None:
            exchange_for(
                args
            )  # so a call that cannot be sent is invalid, before approval

        def handle(args: Any) -> Any:
            return self._send(exchange_for(args))

        async def ahandle(args: Any) -> Any:
            return await self._asend(exchange_for(args))

        return tool.bind(ahandle if self._is_async else handle, check=check)

    def _send(self, exchange: Exchange) -> Any:
        with exchange.translating_errors():
            while True:
                response = self._client.send(
                    exchange.request, stream=True, follow_redirects=False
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
        with exchange.translating_errors():
            while True:
                response = await self._client.send(
                    exchange.request, stream=True, follow_redirects=False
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
