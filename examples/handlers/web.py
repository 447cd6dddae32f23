"""Search and pages of one site. No request goes outside the base URL, redirects included.

The site answers `GET search?q=WORDS&limit=N` with a JSON list of title, url and snippet.
"""

import json
from contextlib import aclosing

import httpx

from generated import ToolError, web

_LARGEST_PAGE = 2_000_000
_MOST_REDIRECTS = 5


class Web(web.Handlers):
    def __init__(self, base_url: str) -> None:
        self._base = httpx.URL(f"{base_url.rstrip('/')}/")
        # Uncompressed, so that the limit on a page's size holds as it arrives.
        self._client = httpx.AsyncClient(headers={"Accept-Encoding": "identity"})

    async def search_web(self, args: web.SearchWebArgs) -> list[web.Hit]:
        query = {"q": args.query, "limit": str(args.limit)}
        page = await self._get(self._base.join("search").copy_merge_params(query))
        return [
            web.Hit(title=hit["title"], url=hit["url"], snippet=hit["snippet"])
            for hit in json.loads(page.text)[: args.limit]
        ]

    async def fetch_url(self, args: web.FetchUrlArgs) -> web.Page:
        try:
            return await self._get(httpx.URL(args.url))
        except httpx.InvalidURL as error:
            raise ToolError(f"That is not a usable address: {error}") from error

    async def _get(self, url: httpx.URL) -> web.Page:
        for _ in range(1 + _MOST_REDIRECTS):
            self._require_inside(url)
            request = self._client.build_request("GET", url)
            async with aclosing(await self._client.send(request, stream=True)) as reply:
                if reply.next_request is None:
                    return await _page(reply)
                url = reply.next_request.url
        raise ToolError("The page redirects too many times.")

    def _require_inside(self, url: httpx.URL) -> None:
        """Compares parts: as text, example.com.evil.test starts with example.com."""
        base = self._base
        if (
            (url.scheme, url.host, url.port) != (base.scheme, base.host, base.port)
            or url.userinfo
            or not f"{url.path}/".startswith(base.path)
            or ".." in url.path.replace("\\", "/").split("/")
        ):
            raise ToolError(
                "That address is outside the site.", f"Use an address under {base}."
            )


async def _page(reply: httpx.Response) -> web.Page:
    if not reply.is_success:
        passing = reply.status_code == 429 or reply.is_server_error
        raise ToolError(f"The site answered {reply.status_code}.", retry=passing)
    media_type = reply.headers.get("content-type", "text/plain").partition(";")[0]
    if not media_type.startswith("text/") and not media_type.endswith(("json", "xml")):
        raise ToolError(f"The page is {media_type}, which is not text.")
    parts = []
    async for part in reply.aiter_text():
        parts.append(part)
        if reply.num_bytes_downloaded > _LARGEST_PAGE:
            raise ToolError(f"The page is over {_LARGEST_PAGE:,} bytes.")
    return web.Page(url=str(reply.url), media_type=media_type, text="".join(parts))
