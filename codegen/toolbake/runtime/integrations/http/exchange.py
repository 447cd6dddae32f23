"""One call's request and reply on an httpx client. The sending is left to the caller.

The exchange ends when its tool's time is up. The cookies that a server sets are kept apart
by caller, and the client's own jar is only read.
"""

import logging
import re
import string
import sys
from collections import OrderedDict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from inspect import currentframe
from time import monotonic
from types import ModuleType
from typing import Any
from urllib.parse import parse_qsl, quote
from weakref import WeakKeyDictionary

from ...core.calls import TemporaryError, ToolError
from ...toolbox.invocation import Invocation
from ...toolbox.results import Relayed
from ...toolbox.tasks import Overdue, fork_safe_lock
from .._relaying import Credentials, NamedText, hidden_values
from .._request_plan import RequestPlan
from .reply import (
    ACCEPT_ENCODING,
    MAX_ERROR_BYTES,
    Reply,
    UnreadableBody,
    decompressed,
    error_of,
    value_of,
)
from .request import RequestParts, json_text

_MAX_REDIRECTS = 5
_KEY_IN_PATH = re.compile(r"[^/]{20,}")
_SAFE_METHODS = ("GET", "HEAD", "OPTIONS", "TRACE", "QUERY")
# Every client has these. They hold no credential, and a tool may set its own.
_PLAIN_HEADERS = (
    "accept", "accept-encoding", "connection", "content-length", "content-type", "cookie",
    "host", "user-agent",
)  # fmt: skip
_ALWAYS_SHOWN = ("Location", "Link")
_NEVER_SHOWN = ("set-cookie", "set-cookie2", "authorization")
_MOST_CALLERS = 10_000  # of one client; the one that called longest ago goes first
_MOST_COOKIES = 50  # of one caller
_MOST_CHARACTERS = 16_384  # of one caller

_under_way: ContextVar["Exchange"] = ContextVar("under_way")
_jars_lock = fork_safe_lock()
_jars: WeakKeyDictionary[Any, OrderedDict[str, Any]] = WeakKeyDictionary()


def library_of(client: object) -> ModuleType:
    """httpx or httpx2, whichever made the client. Neither is imported here."""
    for name in ("httpx", "httpx2"):
        library = sys.modules.get(name)
        if library and isinstance(client, library.Client | library.AsyncClient):
            return library
    raise TypeError(f"give an httpx Client or AsyncClient, not {type(client).__name__}")


class Exchange:
    """In `sending`, send `prepared()` while `follow` says so. Then `feed` it the body, for `value`.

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
        secrets: Mapping[str, str],
    ) -> None:
        self._client = client
        self._library = library_of(client)
        self._arguments, self._shown = arguments, shown
        self._limit = max_reply_bytes
        self._parts = RequestParts(plan, arguments, self._library)
        self._header_names = (*_ALWAYS_SHOWN, *plan.get("response_headers", ()))
        self._secrets = secrets
        self._invocation: Invocation | None = None
        self._deadline = _Deadline(None)
        self._callers_cookies = self._library.Cookies()
        self._redirects = 0
        self._raw = bytearray()
        self.request = self._first_request = self._build()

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
        self._clients_cookies = _parse_cookies(request.headers.get("cookie", ""))
        self._refuse_overrides(parse_qsl(query, True), self._clients_cookies)

        taken = {(location, name) for _, location, name, _ in parts.written}
        kept = [
            pair
            for pair in query.split("&")
            if pair and ("query", parse_qsl(pair, True)[0][0]) not in taken
        ]
        if kept or parts.query:
            written = "&".join([*parts.query, *kept])
            request.url = request.url.copy_with(query=_escaped(written))
        headers |= parts.headers
        for name, text in parts.default_headers.items():
            # What the application sets comes before an argument's default.
            if name not in client.headers or name.lower() in _PLAIN_HEADERS:
                headers[name] = text
        request.headers.update({name: text.encode() for name, text in headers.items()})
        return request

    def _refuse_overrides(
        self, query: list[NamedText], cookies: list[NamedText]
    ) -> None:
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

    @contextmanager
    def sending(self, invocation: Invocation | None) -> Iterator[Any]:
        """Gives the client to send on. No exception and no log line leaves with a secret."""
        self._invocation, self._deadline = invocation, _Deadline(
            invocation.deadline if invocation else None
        )
        caller = invocation.caller_key() if invocation else ""
        client = _with_callers_cookies(self._client, caller)
        self._callers_cookies = client.cookies
        logging.getLogger(self._library.__name__).addFilter(_redact_log_line)
        outer = _under_way.set(self)
        try:
            yield client
        except (self._library.RequestError, self._library.InvalidURL) as error:
            self._deadline.check()
            raise self._failure(error) from None
        except Exception as error:  # the client's hooks and `auth` can raise anything
            self._credentials().raise_without(error)
        finally:
            if invocation:
                _keep_cookies(self._client, caller, client.cookies)
            with suppress(ValueError):  # the collector closes a coroutine from anywhere
                _under_way.reset(outer)

    def prepared(self) -> Any:
        """`request`, with its cookies and the time that is left. A later cookie takes the name."""
        request, client = self.request, self._client
        as_header = {name.lower(): text for name, text in self._parts.headers.items()}
        cookies: list[NamedText] = []
        for layer in (
            _parse_cookies(as_header.get("cookie", "")),
            self._cookies_in(client.cookies),
            self._clients_cookies,
            self._cookies_in(self._callers_cookies),
            self._parts.cookies,
        ):
            names = dict(layer)
            cookies = [*(pair for pair in cookies if pair[0] not in names), *layer]
        headers = [pair for pair in request.headers.raw if pair[0].lower() != b"cookie"]
        if cookies:
            headers.append((b"Cookie", "; ".join(map("=".join, cookies)).encode()))
        # httpx has settled on ASCII for the old object, and a value may be UTF-8.
        request.headers = self._library.Headers(headers)
        limits = self._deadline.extensions(client, self._library)
        request.extensions = {**request.extensions, **limits}
        return request

    def _cookies_in(self, cookies: Any) -> list[NamedText]:
        """Those of a jar that are for the address of `request`."""
        if not cookies:
            return []
        blank = self._library.Request("GET", self.request.url)
        cookies.set_cookie_header(blank)
        return _parse_cookies(blank.headers.get("cookie", ""))

    def follow(self, response: Any) -> bool:
        """Whether the reply is a redirect to follow, which `request` now holds."""
        self.request = response.request  # `auth` may have made another
        if not self._redirects:
            self._first_request = self.request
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
            self.request = following
            self._redirects += 1
            return True
        reply = self._reply(response, b"", self._credentials())
        caution = "The change may have been made. Check before you repeat it."
        raise ToolError(
            reply.with_headers(
                f"{reply.summary}. The redirect {reason}, so it was not followed."
            ),
            None if self._parts.method in _SAFE_METHODS else caution,
        )

    def feed(self, response: Any, chunk: bytes) -> bool:
        """Keep a piece of the body as it was sent. False once there is enough."""
        self._deadline.check()
        self._raw += chunk
        return len(self._raw) <= self._limit_for(response)

    def _limit_for(self, response: Any) -> int:
        return self._limit if response.is_success else MAX_ERROR_BYTES

    def value(self, response: Any, was_read: bool) -> Relayed:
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
        credentials = self._credentials()
        reply = self._reply(response, content[:limit], credentials)
        if response.status_code == 304:
            return reply.relayed(None, note=reply.summary)
        if not response.is_success:
            raise error_of(reply, self.redacted, self._redirects > 0)
        if not problem:
            return value_of(reply, credentials.in_result)
        message = f"{reply.summary}, but the reply {problem}."
        if self._parts.method in _SAFE_METHODS:
            advice = "Ask for less, if the tool allows it."
            raise ToolError(reply.with_headers(message), advice)
        note = f"{message} The request succeeded, so do not repeat it."
        return reply.relayed(None, note=note)

    def _reply(self, response: Any, content: bytes, credentials: Credentials) -> Reply:
        shown = {
            name.lower(): (name, response.headers[name])
            for name in reversed(self._header_names)
            if name in response.headers and name.lower() not in _NEVER_SHOWN
        }
        headers = dict(reversed(shown.values()))
        if headers:
            redactor = credentials.in_link(text for _, text in self._in_address())
            headers = {name: redactor.text(text) for name, text in headers.items()}
        return Reply(response, content, headers)

    def redacted(self, error: str) -> str:
        """The text without the host's values, or anything that may be a credential."""
        error = self._credentials().in_error.message(error)
        return self._invocation.hidden().message(error) if self._invocation else error

    def _credentials(self) -> Credentials:
        """Of all that the model did not write, once the client's `auth` has run."""
        written = self._parts.written
        own = {
            (name.lower(), text) for arg, _, name, text in written if arg in self._shown
        }
        headers = self.request.headers
        sent = (
            *(pair for pair in headers.multi_items() if pair[0] not in _PLAIN_HEADERS),
            *_parse_cookies(headers.get("cookie", "")),
            *self._in_address(),
            *hidden_values(self._arguments, self._shown),
        )
        added = (pair for pair in sent if (pair[0].lower(), pair[1]) not in own)
        return Credentials(added, self._secrets)

    def _in_address(self) -> Iterator[NamedText]:
        base_url = self._client.base_url
        yield from self._client.params.multi_items()
        yield from parse_qsl(base_url.query.decode().removesuffix("/"))
        yield "password", base_url.password
        # Some APIs, such as Telegram's, have the key in their address.
        yield from (
            ("", invocation) for invocation in _KEY_IN_PATH.findall(base_url.path)
        )
        # The query of a redirect is the server's, and so is no credential of the client's.
        yield from self._first_request.url.params.multi_items()

    def _failure(self, error: Exception) -> ToolError:
        """Only the kind of a client's error: its text can hold a header or a URL."""
        library, kind = self._library, type(error).__name__
        if isinstance(error, library.LocalProtocolError | library.UnsupportedProtocol):
            return ToolError(f"The HTTP client could not send the request ({kind}).")
        unsent = library.ConnectError | library.ConnectTimeout | library.PoolTimeout
        if isinstance(error, unsent) and not self._redirects:
            message = f"The server could not be reached ({kind})."
            return TemporaryError(message, may_have_run=False)
        return TemporaryError(f"The server gave no whole reply ({kind}).")


def _redact_log_line(record: logging.LogRecord) -> bool:
    """httpx logs the address of each request, which can hold a key or a host's value."""
    if exchange := _under_way.get(None):
        line = record.getMessage()
        if (safe := exchange.redacted(line)) != line:
            record.msg, record.args = safe, ()
    return True


def _origin(url: Any) -> tuple[str, str, int | None]:
    return url.scheme, url.host, url.port or {"http": 80, "https": 443}.get(url.scheme)


def _parse_cookies(header: str) -> list[NamedText]:
    pairs = (cookie.strip().partition("=") for cookie in header.split(";"))
    return [(name, text) for name, _, text in pairs if name]


def _escaped(query: str) -> bytes:
    """Arguments are encoded already, but the spec's own text in a query may not be ASCII."""
    return quote(query, safe=string.punctuation).encode()


class _Deadline:
    """Ends a request when its tool's time is up, so that it holds no thread or connection.

    httpx times each read by itself, so a reply that drips never times out. An async request
    is cancelled by the executor. A thread cannot be, so each of its reads gets only the time
    left. `at` is a time by `time.monotonic`, or None for a tool with no timeout.
    """

    def __init__(self, at: float | None) -> None:
        self._at = at
        self._stream: Any = None

    def check(self) -> None:
        self._capped(None)

    def _capped(self, seconds: float | None) -> float | None:
        if self._at is None:
            return seconds
        if (left := self._at - monotonic()) <= 0:
            raise Overdue("the time is up") from None
        return left if seconds is None else min(seconds, left)

    def extensions(self, client: Any, library: ModuleType) -> dict[str, Any]:
        """For a request that is about to be sent."""
        if self._at is None:
            return {}
        limits = client.timeout.as_dict()
        if client.timeout == library.Timeout(5):  # httpx's default yields to the tool's
            limits |= {"read": None, "write": None}
        timeout = {phase: self._capped(seconds) for phase, seconds in limits.items()}
        if isinstance(client, library.AsyncClient):
            return {"timeout": timeout}
        return {"timeout": timeout, "trace": self._trace}

    def _trace(self, event: str, info: object) -> None:
        """While the request has an HTTP/1.1 connection to itself, its reads pass through here."""
        if event == "http11.receive_response_headers.started":
            if stream := _stream_of_caller():
                self._stream, read = stream, type(stream).read
                stream.read = lambda size, timeout=None: read(
                    stream, size, self._capped(timeout)
                )
        elif event == "http11.response_closed.started" and self._stream:
            del self._stream.read
            self._stream = None


def _stream_of_caller() -> Any:
    """httpcore does not say which pooled connection a request got until its headers are in."""
    frame = currentframe()
    while frame := frame and frame.f_back:
        if frame.f_code.co_name == "handle_request":
            return getattr(frame.f_locals.get("self"), "_network_stream", None)
    return None


def _with_callers_cookies(client: Any, caller: str) -> Any:
    """The same client, with its pool and all its state, but for `cookies`: the caller's."""
    view: Any = object.__new__(_with_own_jar(client.__class__))
    view.__dict__ = client.__dict__
    with _jars_lock:
        cookies = _jars.get(client, OrderedDict()).get(caller)
    if cookies is None:
        cookies = type(client.cookies)()
        cookies.jar.set_policy(client.cookies.jar._policy)
    view.cookies = cookies
    return view


@cache
def _with_own_jar(kind: type) -> type:
    """httpx files every reply's cookies under `self.cookies`, and has no option not to."""
    # Some subclasses close their pool when they are collected.
    members = {"__slots__": ("cookies",), "__del__": lambda view: None}
    return type(kind.__name__, (kind,), members)


def _keep_cookies(client: Any, caller: str, cookies: Any) -> None:
    """For the caller's later calls on this client."""
    if not cookies:
        return
    with _jars_lock:
        jars = _jars.setdefault(client, OrderedDict())
        kept = jars.setdefault(caller, cookies)
        jars.move_to_end(caller)
        if len(jars) > _MOST_CALLERS:
            jars.popitem(last=False)
    with kept.jar._cookies_lock:  # the caller's other calls use it too
        if kept is not cookies:
            kept.update(cookies)
        kept.jar.clear_expired_cookies()
        size = 0
        for count, cookie in enumerate(sorted(kept.jar, key=_size), 1):
            size += _size(cookie)
            if count > _MOST_COOKIES or size > _MOST_CHARACTERS:
                kept.jar.clear(cookie.domain, cookie.path, cookie.name)


def _size(cookie: Any) -> int:
    return len(f"{cookie.name}{cookie.value}{cookie.path}")
