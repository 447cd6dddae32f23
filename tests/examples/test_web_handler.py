"""The example web handler, against a site and a bystander on loopback."""

import asyncio
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

import pytest

from examples.handlers import Web
from generated import Call, Toolbox, web


class Site(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        url = urlsplit(self.path)
        query = {key: values[0] for key, values in parse_qs(url.query).items()}
        status, kind, body = 200, "text/plain; charset=utf-8", "你好"
        match url.path.removeprefix("/site/"):
            case "search":
                body = json.dumps(
                    [{"title": query["q"], "url": "u", "snippet": ""}] * 9
                )
            case "go":
                status = 302
            case "busy" if len(self.server.asked) == 1:
                status = 503
            case "missing":
                status = 404
            case "photo":
                kind = "image/png"
            case "huge":
                body = "x" * 2_000_001
        self.send_response(status)
        self.send_header("Location", query.get("to", self.path))
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body.encode())))
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *args):
        pass


def serving():
    with ThreadingHTTPServer(("127.0.0.1", 0), Site) as server:
        server.asked, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


site = pytest.fixture(serving, name="site")
bystander = pytest.fixture(serving, name="bystander")


@pytest.fixture
def tools(site, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    return Toolbox(web.bind(Web(f"{site.url}/site")), policy={"*": {"backoff": 0}})


def fetch(tools, url):
    return tools.run([Call("fetch_url", {"url": url})])[0]


def test_a_query_stays_text(tools):
    words = "天气 & limit=99 #x"
    (result,) = asyncio.run(
        tools.arun([Call("search_web", {"query": words, "limit": 2})])
    )
    assert [hit.title for hit in result.value] == [words] * 2


def test_pages_are_fetched_retried_and_followed(tools, site):
    assert fetch(tools, f"{site.url}/site/busy").attempts == 2
    page = fetch(tools, f"{site.url}/site/go?to=/site/page").value
    assert (page.url, page.text) == (f"{site.url}/site/page", "你好")


@pytest.mark.parametrize(
    ("path", "words"),
    [("missing", "404"), ("photo", "not text"), ("huge", "bytes"), ("go", "redirects")],
)
def test_pages_that_cannot_be_read(tools, site, path, words):
    result = fetch(tools, f"{site.url}/site/{path}")
    assert (result.status, result.attempts) == ("failed", 1) and words in result.content


@pytest.mark.parametrize(
    "url",
    [
        "{other}/site/page",
        "{site}@{other_host}/site/page",
        "{site}/site/go?to={other}/site/page",
        "{site}/site/go?to=/admin",
        "{site}/site-admin",
        "{site}/site/../admin",
        "{site}/site/%2e%2e/admin",
        "{site}/site/..%2fadmin",
    ],
)
def test_no_request_leaves_the_base_url(tools, site, bystander, url):
    host = bystander.url.removeprefix("http://")
    result = fetch(
        tools, url.format(site=site.url, other=bystander.url, other_host=host)
    )
    assert "outside the site" in result.content
    assert bystander.asked == []
    assert all(path.startswith("/site/go?") for path in site.asked)
