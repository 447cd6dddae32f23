"""A description that is given by its URL, on loopback."""

import gzip
import json
import threading
from contextlib import contextmanager
from http.server import ThreadingHTTPServer

import pytest

from tests.importers import test_mcp
from tests.importers.test_openapi import api, content
from toolbake.importers import fetching

KEY = "Authorization: Bearer dummy-key-1"


def described(*names, **schemas):
    paths = {f"/{name}": {"get": {"operationId": name}} for name in names}
    for name, address in schemas.items():
        body = content({"$ref": address})
        paths[f"/{name}"] = {"post": {"operationId": name, "requestBody": body}}
    return json.dumps(api(paths)).encode()


class Handler(test_mcp.Handler):
    """A GET is answered from the server's `pages`. A POST is for the MCP server at /mcp."""

    def do_GET(self):
        self.server.seen.append((self.path, self.headers["Authorization"]))
        page = self.server.pages.get(self.path.partition("?")[0], (404, {}, b""))
        status, headers, body = page if isinstance(page, tuple) else (200, {}, page)
        self.send_response(status)
        for name, value in ({"Content-Length": len(body)} | headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)
        if "X-Hang" in headers:
            self.server.is_over.wait()

    def do_POST(self):
        self.server.seen.append(("POST", None))
        super().do_POST()


@contextmanager
def serving():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.pages, server.seen, server.is_over = {}, [], threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.is_over.set()
        server.shutdown()


@pytest.fixture
def site():
    with serving() as server:
        yield server


@pytest.fixture
def other():
    with serving() as server:
        yield server


def test_an_update_fetches_it_again(project, site):
    site.pages["/shop-api/v3/api-docs"] = described("a")
    url = f"{site.url}/shop-api/v3/api-docs?format=json"
    assert project.run("import", url, "--name", "shop").code == 0
    assert f"document: {url}" in project.read("specs/shop.yaml").replace("'", "")
    zipped = gzip.compress(described("a", "b"))
    site.pages["/shop-api/v3/api-docs"] = 200, {"Content-Encoding": "gzip"}, zipped
    assert "added tools.b (read)" in project.run("import", "--update").out
    site.pages.clear()
    before = project.files("specs")
    assert "HTTP 404" in project.run("import", "--update").err
    assert project.files("specs") == before and len(site.seen) == 3


def test_no_credential_is_recorded_or_leaves_its_origin(project, site, other):
    site.pages["/k9Xq2w7z/a.json"] = 302, {"Location": "/b.json"}, b""
    site.pages["/b.json"] = 307, {"Location": f"{other.url}/c.json"}, b""
    other.pages["/c.json"] = described("a").replace(
        b'"get": {', b'"get": {"summary": "q7w8e9r0",'
    )
    url = site.url.replace("//", "//me:pass-w0rd@") + "/k9Xq2w7z/a.json?key=q7w8e9r0"
    done = project.run("import", url, "--header", KEY)
    assert done.code == 0 and other.seen == [("/c.json", None)]
    assert [key for _, key in site.seen] == ["Bearer dummy-key-1"] * 2
    written = b"".join(project.files("specs").values()).decode() + done.out + done.err
    for secret in "k9Xq2w7z", "q7w8e9r0", "pass-w0rd", "dummy-key-1":
        assert secret not in written


def test_only_files_in_its_own_folder_are_fetched(project, importing, site, other):
    project.write("local.json", '{"type": "string"}')
    site.pages["/docs/types/a.yaml"] = b"$ref: ../b.json"
    site.pages["/docs/b.json"] = b'{"type": "integer"}'
    site.pages["/docs/openapi.json"] = described(
        near="types/a.yaml",
        whole=f"{site.url}/docs/b.json",
        far=f"{other.url}/docs/b.json",
        above="../b.json",
        route="logout",
        local=str(project.root / "local.json"),
    )
    got = importing(f"{site.url}/docs/openapi.json")
    assert got.code == 1 and list(got.tools) == ["near", "whole"]
    assert got.accepts("near", {"body": 1}) and not got.accepts("near", {"body": "a"})
    assert (
        sorted(path for path, _ in site.seen) == sorted(site.pages) and not other.seen
    )


@pytest.mark.parametrize(
    "page",
    [
        (405, {}, b""),
        (
            200,
            {"Content-Type": "text/event-stream", "Content-Length": 9, "X-Hang": 1},
            b"",
        ),
        b'{"tools": ["move"]}',
    ],
)
def test_an_mcp_server_is_known_by_its_answer(importing, site, page):
    site.pages["/mcp/desk"] = page
    got = importing(f"{site.url}/mcp/desk", "--header", test_mcp.KEY, "--tool", "last")
    assert got.tools["last"]["mcp"] == "last" and "url" in got.spec["source"]


def test_a_description_is_known_by_its_content(importing, site):
    site.pages["/sse.d/mcp"] = b"openapi: 3.1.0\npaths: {/a: {get: {}}}"
    assert list(importing(f"{site.url}/sse.d/mcp").tools) == ["get_a"]
    site.pages["/tools.json"] = b'[{"name": "t"}]'
    assert list(importing(f"{site.url}/tools.json").tools) == ["t"]


@pytest.mark.parametrize(
    "page, words",
    [
        ((401, {}, b""), "--header"),
        (b"<html>", "no API description"),
        (b'{"openapi": ', "<fetched>/a.json:1"),
        ((302, {"Location": "/a.json"}, b""), "more than 5 times"),
        ((302, {"Location": "file:///a.json"}, b""), "less safe"),
        ((200, {"Content-Length": 99}, b"openapi: 3.1.0"), "broke off"),
        ((200, {"Content-Length": 10**9}, b""), "past"),
        ((200, {"Content-Encoding": "gzip"}, gzip.compress(b" " * 2000)), "past"),
        ((200, {"Content-Length": 99, "X-Hang": 1}, b"{"), "within 0.3 s"),
    ],
)
def test_a_failure_is_explained(importing, site, page, words, monkeypatch):
    monkeypatch.setattr(fetching, "MAX_BYTES", 1000)
    site.pages["/a.json"] = page
    timeout = "0.3" if "within" in words else "60"
    got = importing(f"{site.url}/a.json?key=hidden", "--timeout", timeout)
    assert (got.code, got.text) == (1, "") and words in got.err
    assert "hidden" not in got.err and ("POST", None) not in site.seen


@pytest.mark.parametrize(
    "url", ["http://", "http://127.0.0.1:port/a.json", "http://[/a"]
)
def test_a_malformed_url(importing, url):
    assert "not a valid URL" in importing(url).err
