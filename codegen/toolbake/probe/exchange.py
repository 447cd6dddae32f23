"""One request to an endpoint and its reply: the address, the headers, the body and the key.

This is the only code of `probe` and `eval` that opens a connection. The key is kept out of all that is shown.
"""

import base64
import json
import os
import re
import socket
import ssl
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from http.client import HTTPException
from time import monotonic
from typing import Any, NamedTuple, cast
from urllib.error import URLError
from urllib.parse import SplitResult, quote, urlsplit
from urllib.request import HTTPErrorProcessor, Request, build_opener

from ..diagnostics import Diagnostic, Failure
from ..ir.lowered import Endpoint
from ..runtime.agent.wires import wire_named
from ..runtime.agent.wires.model_wire import ModelWire
from ..runtime.core.redaction import MARK, Redactor
from ..runtime.integrations._relaying import retry_after
from ..text import decode_text

MAX_REPLY = 5_000_000
"""Bytes."""
_MAX_QUOTED = 400
_ERROR_KEYS = ("message", "Message", "error", "detail", "msg")
_RECOGNISABLE = 12  # characters of a key, in a row, that give too much of it away
_HIDDEN = "[key]"
_PADDING = {
    r"\A\s|\s\Z": "begins or ends with a space or a line break",
    r"\A[\"']|[\"']\Z": "has quotes around it",
    r"(?i)\Abearer\s": 'begins with "Bearer"',
    r"[^!-~]": "holds a space, or a character that is invisible or not ASCII",
}


class Reply(NamedTuple):
    status: int
    text: str
    data: Any
    """None unless the text is JSON."""
    location: str = ""
    wait: float | None = None
    """The seconds that `Retry-After` asks for."""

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
    timeout: float
    show: Callable[[str], None] | None = None
    """Is given each request and each reply, as text without the key."""

    @property
    def wire(self) -> ModelWire:
        return cast(ModelWire, wire_named(self.endpoint.wire))

    @property
    def options(self) -> dict[str, Any]:
        """What a wire needs to write a request for this endpoint."""
        unstored = {"store": False} if self.endpoint.wire == "openai" else {}
        return {self.wire.model_key: self.model, **unstored}

    def without_key(self, text: str) -> str:
        return _redacted(text, self.key)

    def quoted(self, text: str) -> str:
        """Text from the server, made fit for a message."""
        line = " ".join(self.without_key(text[: 20 * _MAX_QUOTED]).split())
        return line if len(line) <= _MAX_QUOTED else f"{line[:_MAX_QUOTED]}…"

    def send(self, arguments: dict[str, Any]) -> Reply:
        """Takes a request as a wire writes it, which is as the provider's SDK takes it."""
        body = dict(arguments)
        if "{model}" in _ROUTES.get(self.endpoint.wire, _CHAT).path:
            del body[self.wire.model_key]
        if self.endpoint.wire == "gemini":  # its SDK nests what its HTTP API does not
            body |= body.pop("config", {})
            if system := body.pop("system_instruction", None):
                body["systemInstruction"] = {"parts": [{"text": system}]}
        payload = json.dumps(body, ensure_ascii=False).encode(errors="replace")
        if self.show:
            shown = _headers_of(self.endpoint, self.key and _HIDDEN)
            lines = [f"{name}: {value}" for name, value in shown.items()]
            self.show("\n".join([f"POST {self.url}", *lines, "", payload.decode(), ""]))
        request = Request(self.url, payload, _headers_of(self.endpoint, self.key))
        try:
            reply = self._reply(request)
        except (OSError, HTTPException) as error:
            cause = error.reason if isinstance(error, URLError) else error
            raise Failure(self._unreachable(cause)) from None
        if self.show:
            self.show(f"HTTP {reply.status}\n\n{_redacted(reply.text, self.key)}\n")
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
        text = decode_text(content, "replace")
        try:
            data = json.loads(text)
        except (ValueError, RecursionError):
            data = None
        location = response.headers.get("Location", "")
        return Reply(
            response.status, text, data, location, retry_after(response.headers)
        )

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


@dataclass(frozen=True)
class Route:
    """Where an API takes a request, and how, as its official SDK sends it."""

    path: str
    key_header: str = "Authorization"
    headers: tuple[tuple[str, str], ...] = ()


_CHAT = Route("/chat/completions")
_ROUTES = {
    "openai": Route("/responses"),
    "anthropic": Route("/v1/messages", headers=(("anthropic-version", "2026-10-21"),)),
    "gemini": Route("/v1/models/{model}:generateContent", "x-goog-api-key"),
    "gemini_interactions": Route("/v1/interactions", "x-goog-api-key"),
    "bedrock": Route("/model/{model}/converse"),
    "cohere": Route("/v2/chat"),
}


def open_channel(
    endpoint: Endpoint,
    model: str,
    timeout: float,
    show: Callable[[str], None] | None = None,
) -> Channel:
    """Raises with all that is wrong with the settings, so that one run shows it."""
    if endpoint.wire == "mcp":
        fix = "try the tools with `toolbake serve` or `toolbake call`"
        raise Failure(Diagnostic("probe-bad-target", "it has no endpoint", None, fix))
    problems: list[Diagnostic] = []
    url = key = ""
    try:
        url = url_of(endpoint, model)
    except Failure as failure:
        problems += failure.diagnostics
    try:
        key = read_key(endpoint.api_key_env)
    except Failure as failure:
        problems += failure.diagnostics
    if not model:
        fix = f"give --model, or set `model` in {config_table(endpoint)}"
        problems.append(
            Diagnostic("probe-unknown-model", "no model is named", None, fix)
        )
    if problems:
        raise Failure(*problems)
    return Channel(endpoint, url, model, key, timeout, show)


def config_table(endpoint: Endpoint) -> str:
    return f"[tool.toolbake.target.{endpoint.name}]"


def url_of(endpoint: Endpoint, model: str) -> str:
    base = _base(endpoint)
    if endpoint.wire == "gemini":
        model = model.removeprefix("models/")
    name = quote(model, safe="", errors="replace")
    path = _ROUTES.get(endpoint.wire, _CHAT).path.format(model=name)
    return base._replace(path=base.path.rstrip("/") + path, fragment="").geturl()


def _base(endpoint: Endpoint) -> SplitResult:
    url = endpoint.base_url
    if url is None:
        message = "Bedrock has an address for each region, and none is set"
        fix = (
            f'in {config_table(endpoint)}, set base_url = "https://bedrock-runtime.REGION'
            '.amazonaws.com" and api_key_env = "AWS_BEARER_TOKEN_BEDROCK"'
        )
        raise Failure(Diagnostic("probe-bad-url", message, None, fix))
    with suppress(ValueError):  # of a port, a bracket or a host name that is malformed
        base = urlsplit(url)
        has_place = (base.hostname or "").encode("idna") and base.port != 0
        if has_place and re.fullmatch(r"(?ai)https?://[!-~]+", url):
            return base
    fix = f"in {config_table(endpoint)}, write base_url as https://HOST/PATH, in ASCII"
    raise Failure(Diagnostic("probe-bad-url", f'"{url}" is not a URL', None, fix))


def url_advice(endpoint: Endpoint) -> str:
    """The likeliest mistake in a base URL at which a server answers, but not the API."""
    added = _ROUTES.get(endpoint.wire, _CHAT).path.partition("/{")[0]
    base = _base(endpoint)
    path = base.path.rstrip("/")
    repeats = (
        added,
        added.rpartition("/")[0],
        *(["/v1beta"] * added.startswith("/v1/")),
    )
    for end in filter(None, repeats):
        if path.endswith(end):
            return (
                f'take "{end}" off the end of base_url, since the path {added} is added'
            )
    if added in ("/responses", _CHAT.path) and not re.search(r"/v\d", path):
        return f'try base_url = "{base._replace(path=f"{path}/v1").geturl()}"'
    advice = f"check base_url in {config_table(endpoint)}"
    if endpoint.wire == "openai":
        return f'{advice}; a server that has only Chat Completions needs wire = "openai_chat"'
    return f'{advice}, and that the server speaks the wire "{endpoint.wire}"'


def _headers_of(endpoint: Endpoint, key: str) -> dict[str, str]:
    route = _ROUTES.get(endpoint.wire, _CHAT)
    headers = {
        "Content-Type": "application/json",
        "User-Agent": "toolbake",
        **dict(route.headers),
    }
    if key:
        bearer = route.key_header == "Authorization"
        headers[route.key_header] = f"Bearer {key}" if bearer else key
    return headers


def read_key(variable: str | None) -> str:
    """Empty for an endpoint that is configured without one."""
    if variable is None:
        return ""
    key = os.environ.get(variable, "")
    if not key.strip():
        message = f"{variable} is {'empty' if variable in os.environ else 'not set'}"
        fix = f"export {variable}, or name another variable in api_key_env"
        raise Failure(Diagnostic("probe-missing-key", message, None, fix))
    for pattern, fault in _PADDING.items():
        if re.search(pattern, key):
            message = f"the key in {variable} {fault}, so it was not sent"
            fix = "set the variable to the key alone"
            raise Failure(Diagnostic("probe-padded-key", message, None, fix))
    return key


def expired_at(key: str) -> datetime | None:
    """When a JSON Web Token says that it ran out, if that is past."""
    try:
        _, claims, _ = key.split(".")
        seconds = json.loads(base64.urlsafe_b64decode(f"{claims}=="))["exp"]
        end = datetime.fromtimestamp(seconds, UTC)
    except (ValueError, LookupError, TypeError, OverflowError, OSError):
        return None
    return end if end < datetime.now(UTC) else None


def _redacted(text: str, key: str) -> str:
    """Some servers repeat the key in an error: whole, cut short, or with escapes in it."""
    starts = range(len(key) - _RECOGNISABLE + 1)
    pieces = [key[start : start + _RECOGNISABLE] for start in starts]
    return Redactor([key, pieces]).text(text).replace(MARK, _HIDDEN)
