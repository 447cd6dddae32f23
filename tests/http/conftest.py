"""Tools with an `http` key, run against a server that is a function."""

import asyncio
import importlib

import pytest

BIND_OPTIONS = ("max_reply_bytes", "secrets")


class Api:
    """A toolset bound to a client. `replies` are sent in turn, and the last one repeats."""

    def __init__(self, package, library, is_async, *replies, given=None, **options):
        self.requests = []
        self.library = library = importlib.import_module(library)
        self._package, self._is_async = package, is_async
        self._replies = list(replies) or [(200, {}, b"")]
        limit = {k: options.pop(k) for k in BIND_OPTIONS if k in options}
        scope = options.pop("cache_scope", None)
        self.client = client = (library.AsyncClient if is_async else library.Client)(
            **{"base_url": "http://127.0.0.1/v1", **options},
            transport=library.MockTransport(self._answer),
        )
        http = importlib.import_module(f"{package.__name__}.integrations.http")
        bound = http.bind(package.api, client, **limit)
        self.toolbox = package.Toolbox(
            bound,
            policy={"*": {"backoff": 0.001}},
            approve=lambda call: True,
            cache_scope=scope,
        )
        if given:
            self.toolbox = self.toolbox.given(**given)

    def _answer(self, request):
        self.requests.append(request)
        reply = self._replies.pop(0) if len(self._replies) > 1 else self._replies[0]
        if isinstance(reply, str):
            raise getattr(self.library, reply)(f"{request.url} {request.headers.raw}")
        status, headers, content = reply(request) if callable(reply) else reply
        stream = self.library.ByteStream(content)  # left unread, as a socket's would be
        return self.library.Response(status, headers=headers, stream=stream)

    def call(self, name, arguments=None):
        return self.run(self.toolbox, [self._package.Call(name, arguments or {})])[0]

    def run(self, toolbox, calls):
        return (
            asyncio.run(toolbox.arun(calls)) if self._is_async else toolbox.run(calls)
        )

    def request(self, name, arguments=None):
        result = self.call(name, arguments)
        assert result.status == "ok", result.content
        return self.requests[-1]


@pytest.fixture(
    params=[("httpx", False), ("httpx2", True)], ids=["httpx", "httpx2-async"]
)
def connect(request, package):
    return lambda *replies, **options: Api(package, *request.param, *replies, **options)
