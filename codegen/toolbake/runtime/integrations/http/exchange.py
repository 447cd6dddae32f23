"""One call's request and reply on an httpx client. The sending is left to the caller."""

import re
import string
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from types import ModuleType
from typing import Any
from urllib.parse import parse_qsl, quote

from ...calls import TemporaryError, ToolError
from ...request_plan import RequestPlan
from .redaction import Redaction, hidden_values
from .reply import (
    ACCEPT_ENCODING,
    MAX_ERROR_BYTES,
    Reply,
    UnreadableBody,
    decompressed,
    error_of,
    value_of,
)
from .request import request_parts
from .styles import Pair, json_text

_MAX_REDIRECTS = 5
_KEY_IN_PATH = re.compile(r"[^/]{20,}")
_SAFE_METHODS = ("GET", "HEAD", "OPTIONS", "TRACE", "QUERY")
# Every client has these. They hold no credential, and a tool may set its own.
_PLAIN_HEADERS = (
    "accept", "accept-encoding", "connection", "content-length", "content-type", "cookie",
    "host", "user-agent",
)  # fmt: skip


def library_of(client: object) -> ModuleType:
    """httpx or httpx2, whichever made the client. Neither is imported here."""
    for name in ("httpx", "httpx2"):
        library = sys.modules.get(name)
        if library and isinstance(client, library.Client | library.AsyncClient):
            return library
    raise TypeError(f"give an httpx Client or AsyncClient, not {type(client).__name__}")


class Exchange:
    """Send `request`, and again while `follow` says so. Then `feed` it the body, for `value`.

    `arguments` has the call's hidden values, and `shown` only what the model wrote.
    Raises ValueError if the arguments cannot be sent as they are.
    """

    def __init__(
        self,
        client: Any,
        plan: RequestPlan,
        arguments: Mapping[str, Any],
        shown: Mapping[str, Any],
        max_reply_bytes: int,
    ) -> None:
        self._client = client
        self._library = library_of(client)
        self._arguments, self._shown = arguments, shown
        self._limit = max_reply_bytes
        self._parts = request_parts(plan, arguments)
        self._redirects = 0
        self._raw = bytearray()
        self.request = self._build()

    def _build(self) -> Any:
        client, parts = self._client, self._parts
        headers = {"Accept-Encoding": ACCEPT_ENCODING}
        if parts.body:
            headers["Content-Type"] = parts.body.content_type
        root, _, root_query = client.base_url.raw_path.decode().partition("?")
        request = client.build_request(
            parts.method,
            client.base_url.copy_with(path=root.rstrip("/") + parts.path, query=None),
            content=parts.body.content if parts.body else None,
        )
        # httpx ends a base URL with "/", even after its query.
        query = "&".join([root_query.removesuffix("/"), request.url.query.decode()])
        cookies = _cookies(request.headers.get("cookie", ""))
        self._refuse_overrides(parse_qsl(query, True), cookies)

        taken = {(location, name) for _, location, name, _ in parts.written}
        kept = [
            pair
            for pair in query.split("&")
            if pair and ("query", parse_qsl(pair, True)[0][0]) not in taken
        ]
        if kept or parts.query:
            written = "&".join([*parts.query, *kept])
            request.url = request.url.copy_with(query=_escaped(written))
        if parts.cookies:
            cookies = [pair for pair in cookies if ("cookie", pair[0]) not in taken]
            headers["Cookie"] = "; ".join(map("=".join, [*cookies, *parts.cookies]))
        request.headers.update(
            {name: text.encode() for name, text in (headers | parts.headers).items()}
        )
        # httpx has settled on ASCII for the old object, and a value may be UTF-8.
        request.headers = self._library.Headers(request.headers.raw)
        return request

    def _refuse_overrides(self, query: list[Pair], cookies: list[Pair]) -> None:
        """The model never replaces what the client sets, such as a key or a tenant."""
        headers = self._client.headers.items()
        own = {
            "query": dict(query),
            "cookie": dict(cookies),
            "header": {
                name: text for name, text in headers if name not in _PLAIN_HEADERS
            },
        }
        for argument, location, name, _ in self._parts.written:
            key = name.lower() if location == "header" else name
            if argument in self._shown and key in own[location]:
                raise ValueError(
                    f"{json_text(argument)} cannot set {json_text(name)}, which the "
                    "application sets itself. Leave it out"
                )

    def follow(self, response: Any) -> bool:
        """Whether the reply is a redirect to follow, which `request` now holds."""
        following = response.next_request
        if following is None:
            return False
        status, method = response.status_code, self.request.method
        if _origin(following.url) != _origin(self.request.url):
            reason = "leads to another server"
        elif self._redirects == _MAX_REDIRECTS:
            reason = f"is the last of more than {_MAX_REDIRECTS}"
        elif (
            following.method != method
            and (status, method) != (302, "POST")
            and status != 303
        ):
            # A GET would succeed, and look as if the change had been made.
            reason = f"would turn the {method} into a GET"
        else:
            if "cookie" in self.request.headers:  # httpx keeps only its own jar's
                jar = _cookies(following.headers.get("cookie", ""))
                cookies = dict([*_cookies(self.request.headers["cookie"]), *jar])
                following.headers["Cookie"] = "; ".join(map("=".join, cookies.items()))
            self.request = following
            self._redirects += 1
            return True
        summary = Reply(status, {}, b"").summary
        caution = "The change may have been made. Check before you repeat it."
        raise ToolError(
            f"{summary}. The redirect {reason}, so it was not followed.",
            None if self._parts.method in _SAFE_METHODS else caution,
        )

    def feed(self, response: Any, chunk: bytes) -> bool:
        """Keep a piece of the body as it was sent. False once there is enough."""
        self._raw += chunk
        return len(self._raw) <= self._limit_for(response)

    def _limit_for(self, response: Any) -> int:
        return self._limit if response.is_success else MAX_ERROR_BYTES

    def value(self, response: Any, was_read: bool) -> Any:
        """The handler's value. `was_read` says that a hook or a mock had read the body."""
        limit, problem, content = self._limit_for(response), "", b""
        try:
            coding = response.headers.get("content-encoding", "")
            raw = bytes(self._raw)
            content = response.content if was_read else decompressed(raw, coding, limit)
        except UnreadableBody as error:
            problem = str(error)
        if max(len(content), len(self._raw)) > limit:
            problem = f"is larger than {limit:,} bytes"
        reply = Reply(response.status_code, response.headers, content[:limit])
        redaction = Redaction(
            self._added_by_client(response.request),
            hidden_values(self._arguments, self._shown),
        )
        if not response.is_success and response.status_code != 304:
            raise error_of(reply, redaction, self._redirects > 0)
        if response.status_code == 304:
            return reply.summary
        if not problem:
            return value_of(reply, redaction)
        message = f"{reply.summary}, but the reply {problem}."
        if self._parts.method in _SAFE_METHODS:
            raise ToolError(message, "Ask for less, if the tool allows it.")
        return f"{message} The request succeeded, so do not repeat it."

    def _added_by_client(self, sent: Any) -> Iterator[Pair]:
        """What a request holds, once the client's `auth` has run, that no argument gave."""
        written = {(name.lower(), text) for _, _, name, text in self._parts.written}
        url, headers = sent.url, sent.headers.multi_items()
        for name, text in (
            *(pair for pair in headers if pair[0] not in _PLAIN_HEADERS),
            *_cookies(sent.headers.get("cookie", "")),
            *url.params.multi_items(),
            *self._client.params.multi_items(),
            ("password", self._client.base_url.password),
            # Some APIs, such as Telegram's, have the key in their address.
            *(("", step) for step in _KEY_IN_PATH.findall(self._client.base_url.path)),
        ):
            if (name.lower(), text) not in written:
                yield name, text

    @contextmanager
    def translating_errors(self) -> Iterator[None]:
        """Keep only the kind of a client's error: its text can hold a header or a URL."""
        try:
            yield
        except (self._library.RequestError, self._library.InvalidURL) as error:
            raise self._failure(error) from None

    def _failure(self, error: Exception) -> ToolError:
        library, kind = self._library, type(error).__name__
        if isinstance(error, library.LocalProtocolError | library.UnsupportedProtocol):
            return ToolError(f"The HTTP client could not send the request ({kind}).")
        unsent = library.ConnectError | library.ConnectTimeout | library.PoolTimeout
        if isinstance(error, unsent) and not self._redirects:
            message = f"The server could not be reached ({kind})."
            return TemporaryError(message, may_have_run=False)
        return TemporaryError(f"The server gave no whole reply ({kind}).")


def _origin(url: Any) -> tuple[str, str, int | None]:
    return url.scheme, url.host, url.port or {"http": 80, "https": 443}.get(url.scheme)


def _cookies(header: str) -> list[Pair]:
    pairs = (cookie.strip().partition("=") for cookie in header.split(";"))
    return [(name, text) for name, _, text in pairs if name]


def _escaped(query: str) -> bytes:
    """Arguments are encoded already, but the spec's own text in a query may not be ASCII."""
    return quote(query, safe=string.punctuation).encode()
