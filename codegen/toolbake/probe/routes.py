"""Where each API takes a request, and how, as its official SDK sends it."""

import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, cast
from urllib.parse import SplitResult, quote, urlsplit

from ..diagnostics import Diagnostic, Failure
from ..ir.lowered import Endpoint
from ..runtime.agent.wires import wire_named
from ..runtime.agent.wires.model_wire import Choice, ModelWire


@dataclass(frozen=True)
class Route:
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


def headers_of(endpoint: Endpoint, key: str) -> dict[str, str]:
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


def body_of(
    endpoint: Endpoint, model: str, prompt: str, tools: list[Any]
) -> dict[str, Any]:
    """No tool choice is sent, since several models refuse a forced one."""
    wire = cast(ModelWire, wire_named(endpoint.wire))
    in_path = "{model}" in _ROUTES.get(endpoint.wire, _CHAT).path
    options: dict[str, Any] = {} if in_path else {"model": model}
    if endpoint.wire == "openai":
        options["store"] = False
    body = wire.request(wire.user(prompt, []), None, tools, Choice(), options)
    config = body.pop("config", {})  # Gemini's SDK nests what its HTTP API does not
    return {**body, **config}
