"""A reply that drips or stalls is closed at the tool's timeout, on real sockets."""

import asyncio
import select
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib import import_module

import pytest

SPEC = """
tools:
  fetch:
    timeout: 1
    parameters: {required: [how], properties: {how: {type: string}}}
    http: {method: POST, path: "/{how}"}
"""
OK = b"HTTP/1.1 200 OK\r\n"
SLOW = {
    "/headers": (OK + b"X-Slow: ", b"a"),
    "/body": (OK + b"Content-Length: 99999\r\n\r\n", b"a"),
    "/error": (b"HTTP/1.1 400 Bad\r\n\r\n", b"a"),
    "/chunk-size": (OK + b"Transfer-Encoding: chunked\r\n\r\n1;", b"a"),
    "/silence": (b"", b""),
}


@pytest.fixture(scope="module")
def package(build):
    return build({"api": SPEC})


@pytest.fixture
def server():
    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def do_POST(self):
            if self.path not in SLOW:
                self.wfile.write(OK + b"Content-Length: 0\r\n\r\n")
                return
            start, drip = SLOW[self.path]
            self.close_connection = True
            with suppress(OSError):
                self.wfile.write(start)
                while not select.select([self.connection], [], [], 0.05)[0]:
                    self.wfile.write(drip)
            server.closed[self.path].set()

        def log_message(self, *given):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.closed = {path: threading.Event() for path in SLOW}
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def toolbox_on(package, client, **options):
    http = import_module(f"{package.__name__}.integrations.http")
    return package.Toolbox(http.bind(package.api, client), **options)


@pytest.mark.parametrize("library", ["httpx", "httpx2"])
@pytest.mark.parametrize("is_async", [False, True], ids=["sync", "async"])
def test_the_only_connection_is_free_again(package, server, library, is_async):
    httpx = import_module(library)
    options = {"limits": httpx.Limits(max_connections=1), "trust_env": False}
    kind = httpx.AsyncClient if is_async else httpx.Client
    clients = {path: kind(base_url=server.url, **options) for path in SLOW}

    async def wait_out(path, client):
        toolbox = toolbox_on(package, client)
        warm = client.post("/quick")  # so the call gets a connection from the pool
        if is_async:
            await warm
        [slow] = await toolbox.arun([package.Call("fetch", {"how": path[1:]})])
        assert slow.status == "timeout", path
        assert await asyncio.to_thread(server.closed[path].wait, 2), path
        [quick] = await toolbox.arun([package.Call("fetch", {"how": "quick"})])
        assert quick.status == "ok", path
        await (client.aclose() if is_async else asyncio.to_thread(client.close))

    async def main():  # all at once, since each takes the whole timeout
        await asyncio.gather(*(wait_out(*each) for each in clients.items()))

    asyncio.run(main())


def test_a_calls_deadline_does_not_stay_on_the_connection(package, server):
    httpx = import_module("httpx")
    with httpx.Client(base_url=server.url, trust_env=False) as client:
        toolbox = toolbox_on(package, client)
        assert toolbox.run([package.Call("fetch", {"how": "quick"})])[0].status == "ok"
        stream = client.post("/quick").extensions["network_stream"]
        assert "read" not in vars(stream)


@pytest.mark.parametrize("options, seconds", [({}, 60), ({"timeout": 2}, 2)])
def test_only_the_clients_default_timeout_yields(package, options, seconds):
    def answer(request):
        return httpx.Response(200, json=request.extensions["timeout"]["read"])

    httpx = import_module("httpx")
    transport = httpx.MockTransport(answer)
    client = httpx.Client(base_url="http://127.0.0.1", transport=transport, **options)
    toolbox = toolbox_on(package, client, policy={"*": {"timeout": 60}})
    [result] = toolbox.run([package.Call("fetch", {"how": "quick"})])
    assert seconds / 2 < result.value <= seconds
