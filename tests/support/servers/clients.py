"""Each official SDK's create function, for a loopback address and with a dummy key."""

import os
import ssl
from functools import cache, partial
from urllib.parse import urlsplit

KEY = "dummy"
SDK_WIRES = (
    "openai",
    "openai_chat",
    "anthropic",
    "gemini",
    "gemini_interactions",
    "bedrock",
    "mistral",
    "cohere",
)
MODELS = {"bedrock": "us.anthropic.claude-stand-in", "mistral": "mistral-stand-in"}


def options(wire, stream=False):
    """What `create` needs beside the conversation's own arguments."""
    has_function = wire in ("gemini", "bedrock", "mistral", "cohere")
    flag = {"stream": True} if stream and not has_function else {}
    return {"model": MODELS.get(wire, "stand-in"), **flag}


def create(wire, url, *, stream=False, asynchronous=False):
    """The function to pass to `Conversation.run`, or to `arun`."""
    sdk = client(wire, url, asynchronous)
    match wire:
        case "openai":
            function = sdk.responses.create
        case "anthropic":
            function = sdk.messages.create
        case "gemini":
            models = sdk.aio.models if asynchronous else sdk.models
            function = (
                models.generate_content_stream if stream else models.generate_content
            )
        case "gemini_interactions":
            function = (sdk.aio if asynchronous else sdk).interactions.create
        case "bedrock":
            function = sdk.converse_stream if stream else sdk.converse
        case "mistral":
            name = "stream" if stream else "complete"
            function = getattr(sdk.chat, f"{name}_async" if asynchronous else name)
        case "cohere":
            function = sdk.chat_stream if stream else sdk.chat
        case _:
            function = sdk.chat.completions.create
    held = partial(function)
    held.client = sdk  # some SDKs close their connections when the client is collected
    held.__wrapped__ = function
    return held


def client(wire, url, asynchronous=False):
    assert urlsplit(url).hostname == "127.0.0.1", "tests reach loopback only"
    os.environ.update(AWS_EC2_METADATA_DISABLED="true", MISTRAL_SDK_TELEMETRY="false")
    if wire == "bedrock":
        return _bedrock(url)
    if wire == "cohere":
        import cohere
        import httpx

        kind = cohere.AsyncClientV2 if asynchronous else cohere.ClientV2
        return kind(KEY, base_url=url, httpx_client=_http(httpx, asynchronous))

    import httpx2

    http = _http(httpx2, asynchronous)
    if wire == "anthropic":
        import anthropic

        kind = anthropic.AsyncAnthropic if asynchronous else anthropic.Anthropic
        return kind(api_key=KEY, base_url=url, max_retries=0, http_client=http)
    if wire in ("gemini", "gemini_interactions"):
        from google import genai

        settings = {
            "base_url": url,
            "httpx_client": _http(httpx2, False),
            "httpx_async_client": _http(httpx2, True),
            "client_args": {"verify": _tls()},
            "async_client_args": {"verify": _tls(), "ssl": _tls()},
        }
        return genai.Client(vertexai=False, api_key=KEY, http_options=settings)
    if wire == "mistral":
        from mistralai.client import Mistral

        both = {"client": _http(httpx2, False), "async_client": _http(httpx2, True)}
        return Mistral(api_key=KEY, server_url=url, **both)

    import openai

    kind = openai.AsyncOpenAI if asynchronous else openai.OpenAI
    return kind(api_key=KEY, base_url=f"{url}/v1", max_retries=0, http_client=http)


@cache
def _tls():
    """Trusts no one. Loading certificates would take longer than most tests do."""
    return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


def _http(library, asynchronous):
    kind = library.AsyncClient if asynchronous else library.Client
    # llama.cpp closes a connection after a stream, so reusing one fails now and then.
    limits = library.Limits(max_keepalive_connections=0)
    return kind(verify=_tls(), trust_env=False, timeout=120, limits=limits)


@cache
def _aws():
    import boto3

    return boto3.Session(KEY, KEY, region_name="us-east-1")


def _bedrock(url):
    from botocore.config import Config

    config = Config(
        retries={"total_max_attempts": 1}, proxies={}, defaults_mode="legacy"
    )
    return _aws().client("bedrock-runtime", endpoint_url=url, config=config)
