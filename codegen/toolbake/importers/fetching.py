"""Fetches a description from its URL, and the files that it refers to in its own folder.

The user's headers go to the origin that the user named, and to no other. No message holds a
URL, since one can hold a key.
"""

import gzip
import posixpath
import threading
import zlib
from base64 import b64encode
from collections.abc import Mapping
from concurrent.futures import Future
from http.client import HTTPException, HTTPResponse, InvalidURL
from time import monotonic
from urllib import request
from urllib.parse import quote, unquote, urljoin, urlsplit

from ..diagnostics import Diagnostic, Failure, Mark
from ..documents import MAX_BYTES

MARK = Mark("<fetched>")
"""Stands for the URL in messages, and is the folder of the files that are fetched."""

_MAX_REDIRECTS = 5
_REDIRECTS = (301, 302, 303, 307, 308)
_AS_AN_MCP_SERVER_ANSWERS = (400, 405, 406)
_HEADERS = {
    "Accept": "application/json, application/yaml;q=0.9, */*;q=0.1",
    "User-Agent": "toolbake",
}


class NotFetched(Failure):
    """`answer` is what the server gave: "refusal" for a status that is no success, "mcp" for
    what an MCP server says to a GET, and "other" for a document that is no description.
    """

    def __init__(self, message: str, fix: str, answer: str = "") -> None:
        super().__init__(Diagnostic("import-bad-source", message, MARK, fix))
        self.answer = answer


class Site:
    """Where a description is. All of its requests together have `timeout` seconds."""

    def __init__(self, url: str, headers: Mapping[str, str], timeout: float) -> None:
        self._url, self._headers = url, dict(headers)
        self._timeout, self._seconds_left = timeout, timeout
        self._named = url

    def description(self) -> bytes:
        """Raises NotFetched. References are then relative to where it was found."""
        self._url, content = self._get(self._url, MAX_BYTES, may_leave=True)
        return content

    def relative(self, address: str) -> str:
        """A reference's address as a path from the description's folder, if it leads there."""
        folder = urljoin(self._url, ".")
        try:
            whole = urljoin(self._url, address)
        except ValueError:
            return address
        return whole.removeprefix(folder) if whole.startswith(folder) else address

    @property
    def file_name(self) -> str:
        return unquote(posixpath.basename(urlsplit(self._url).path))

    def file(self, path: str, limit: int) -> bytes:
        """`path` is below the description's folder. Raises NotFetched."""
        return self._get(
            urljoin(self._url, f"./{quote(path)}"), limit, may_leave=False
        )[1]

    def _get(self, url: str, limit: int, may_leave: bool) -> tuple[str, bytes]:
        # A socket's timeout is for one read, so only another thread can bound a slow reply.
        outcome: Future[tuple[str, bytes]] = Future()

        def work() -> None:
            try:
                outcome.set_result(self._follow(url, limit, may_leave))
            except Exception as error:
                outcome.set_exception(error)

        started = monotonic()
        try:
            if self._seconds_left <= 0:
                raise TimeoutError
            threading.Thread(target=work, daemon=True).start()
            return outcome.result(self._seconds_left)
        except (OSError, HTTPException, ValueError, EOFError, zlib.error) as error:
            raise self._failure(error) from None
        finally:
            self._seconds_left -= monotonic() - started

    def _follow(self, url: str, limit: int, may_leave: bool) -> tuple[str, bytes]:
        for _ in range(_MAX_REDIRECTS + 1):
            with self._open(url) as reply:
                if reply.status not in _REDIRECTS or "Location" not in reply.headers:
                    return url, _content(reply, limit)
                following = urljoin(url, reply.headers["Location"])
            here, there = _origin(url), _origin(following)
            if there[0] not in ("https", here[0]) or not (may_leave or there == here):
                message = "it redirects to an address that is less safe"
                raise NotFetched(message, "give the final URL", "refusal")
            url = following
        message = f"it redirects more than {_MAX_REDIRECTS} times"
        raise NotFetched(message, "give the final URL", "refusal")

    def _open(self, url: str) -> HTTPResponse:
        parts, named, headers = urlsplit(url), urlsplit(self._named), dict(_HEADERS)
        if _origin(url) == _origin(self._named):
            if named.username is not None:
                login = unquote(f"{named.username}:{named.password or ''}").encode()
                headers["Authorization"] = f"Basic {b64encode(login).decode()}"
            headers |= self._headers
        path, query = (quote(text, safe="%/:@!$&'()*+,;=?[]") for text in parts[2:4])
        bare = parts._replace(
            netloc=parts.netloc.rpartition("@")[2], path=path, query=query
        )
        # With these handlers alone, no other scheme is opened and no redirect is followed.
        opener = request.OpenerDirector()
        for handler in request.ProxyHandler, request.HTTPHandler, request.HTTPSHandler:
            opener.add_handler(handler())
        asking = request.Request(bare.geturl(), headers=headers)
        reply: HTTPResponse = opener.open(asking, timeout=self._seconds_left)
        return reply

    def _failure(self, error: Exception) -> NotFetched:
        cause = getattr(error, "reason", None)
        error = cause if isinstance(cause, OSError) else error
        if isinstance(error, TimeoutError):
            message = f"it was not fetched within {self._timeout:g} s"
            fix = "give a longer --timeout, or --mcp if it is an MCP server"
            return NotFetched(message, fix)
        if isinstance(error, OSError) and error.strerror:
            return NotFetched(
                f"it cannot be fetched: {error.strerror}", "check the URL"
            )
        if isinstance(error, ValueError | InvalidURL) or isinstance(cause, str):
            return NotFetched("this is not a valid URL", "check its host and its port")
        return NotFetched(
            "its reply broke off, or cannot be read", "try again", "refusal"
        )


def _origin(url: str) -> tuple[str, str | None, int]:
    parts = urlsplit(url)
    return (
        parts.scheme,
        parts.hostname,
        parts.port or {"https": 443}.get(parts.scheme, 80),
    )


def _content(reply: HTTPResponse, limit: int) -> bytes:
    if (status := reply.status) != 200:
        fix = "check the URL"
        if status in (401, 403):
            fix = 'give its credentials: --header "Authorization: Bearer $TOKEN"'
        answer = "mcp" if status in _AS_AN_MCP_SERVER_ANSWERS else "refusal"
        raise NotFetched(f"it answered HTTP {status}", fix, answer)
    if reply.headers.get_content_type() == "text/event-stream":
        raise NotFetched("it is a stream of events", "check the URL", "mcp")
    content = b""
    if (reply.length or 0) <= limit:
        is_zipped = reply.headers.get("Content-Encoding", "").lower() == "gzip"
        content = (gzip.GzipFile(fileobj=reply) if is_zipped else reply).read(limit + 1)
    if max(len(content), reply.length or 0) > limit:
        message = f"it takes the description past {MAX_BYTES >> 20} MiB"
        raise NotFetched(message, "import a smaller one")
    if (
        reply.length
    ):  # YAML that is cut short can read as a description with fewer tools
        raise EOFError
    return content
