"""One request to an endpoint and its reply. The only code here that opens a connection."""

import json
import re
import socket
import ssl
from collections.abc import Callable
from dataclasses import dataclass
from http.client import HTTPException
from time import monotonic
from typing import Any, NamedTuple
from urllib.error import URLError
from urllib.parse import urlsplit
from urllib.request import HTTPErrorProcessor, Request, build_opener

from ..diagnostics import Diagnostic, Failure
from ..ir.lowered import Endpoint
from .keys import redacted
from .routes import body_of, config_table, headers_of

MAX_REPLY = 5_000_000
"""Bytes."""
_MAX_QUOTED = 400
_ERROR_KEYS = ("message", "Message", "error", "detail", "msg")


class Reply(NamedTuple):
    status: int
    text: str
    data: Any
    """None unless the text is JSON."""
    location: str = ""

    @property
    def error(self) -> str:
        """The server's words, from wherever its API puts them; else the whole text."""
        part = self.data[0] if isinstance(self.data, list) and self.data else self.data
        while isinstance(part, dict):
            metadata = part.get("metadata")
            # A gateway's `metadata.raw` holds the words of the provider behind it.
            raw = metadata.get("raw") if isinstance(metadata, dict) else None
            part = raw or next(filter(None, map(part.get, _ERROR_KEYS)), None)
        return part if isinstance(part, str) else self.text

    @property
    def refused(self) -> bool:
        """Some gateways report an error with status 200."""
        failed = isinstance(self.data, dict) and self.data.get("error")
        return self.status >= 300 or bool(failed)


class _NoErrorHandling(HTTPErrorProcessor):
    """An error is a reply too, and a redirect is not followed: it would take the key along."""

    def http_response(self, request: Any, response: Any) -> Any:
        return response

    https_response = http_response


@dataclass(frozen=True, repr=False)
class Channel:
    endpoint: Endpoint
    url: str
    model: str
    key: str
    prompt: str
    timeout: float
    show: Callable[[str], None] | None
    """Is given each request and each reply, as text without the key."""

    def quoted(self, text: str) -> str:
        """Text from the server, made fit for a message."""
        line = " ".join(redacted(text[: 20 * _MAX_QUOTED], self.key).split())
        return line if len(line) <= _MAX_QUOTED else f"{line[:_MAX_QUOTED]}…"

    def send(self, tools: list[Any]) -> Reply:
        body = body_of(self.endpoint, self.model, self.prompt, tools)
        payload = json.dumps(body, ensure_ascii=False).encode(errors="replace")
        if self.show:
            shown = headers_of(self.endpoint, self.key and "[key]")
            lines = [f"{name}: {value}" for name, value in shown.items()]
            self.show("\n".join([f"POST {self.url}", *lines, "", payload.decode(), ""]))
        request = Request(self.url, payload, headers_of(self.endpoint, self.key))
        try:
            reply = self._reply(request)
        except (OSError, HTTPException) as error:
            cause = error.reason if isinstance(error, URLError) else error
            raise Failure(self._unreachable(cause)) from None
        if self.show:
            self.show(f"HTTP {reply.status}\n\n{redacted(reply.text, self.key)}\n")
        return reply

    def _reply(self, request: Request) -> Reply:
        deadline = monotonic() + self.timeout
        content = bytearray()
        with build_opener(_NoErrorHandling).open(
            request, timeout=self.timeout
        ) as response:
            while part := response.read1(2**16):
                content += part
                if monotonic() > deadline:
                    raise TimeoutError
                if len(content) > MAX_REPLY:
                    message = f"the reply is over {MAX_REPLY:,} bytes"
                    fix = f"check base_url in {config_table(self.endpoint)}"
                    raise Failure(Diagnostic("probe-bad-reply", message, None, fix))
        text = content.decode("utf-8-sig", "replace")
        try:
            data = json.loads(text)
        except (ValueError, RecursionError):
            data = None
        return Reply(response.status, text, data, response.headers.get("Location", ""))

    def _unreachable(self, cause: object) -> Diagnostic:
        place = urlsplit(self.url).netloc
        check = f"check base_url in {config_table(self.endpoint)}"
        if isinstance(cause, socket.gaierror):
            message = f'there is no host "{urlsplit(self.url).hostname}"'
            fix = f"{check} for a typing mistake, and that this machine is online"
        elif isinstance(cause, TimeoutError):
            message = f"{place} gave no answer within {self.timeout:g} s"
            fix = f"give a longer --timeout, or {check} and HTTPS_PROXY"
        elif isinstance(cause, ConnectionRefusedError):
            message, fix = (
                f"nothing listens at {place}",
                f"start the server, or {check}",
            )
        elif isinstance(cause, ssl.SSLCertVerificationError):
            message = (
                f"the certificate of {place} is not trusted: {cause.verify_message}"
            )
            fix = f"{check}, or name your authority's certificates in SSL_CERT_FILE"
        elif isinstance(cause, ssl.SSLError):
            message = f"{place} does not speak TLS ({cause.reason})"
            fix = f"{check}: a local server often has http://, not https://"
        else:
            reason = re.sub(r"^\[Errno \d+\] ", "", self.quoted(str(cause)))
            message, fix = f"the connection to {place} failed: {reason}", check
        return Diagnostic("probe-unreachable", message, None, fix)
