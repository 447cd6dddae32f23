"""`call` and `serve` on a toolset with `http:`, with no Python of the user's."""

import asyncio
import json
import os
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.integrations.test_serve import TOOLBAKE
from tests.support.projects import Project
from tests.support.stdio import stdio

pytestmark = pytest.mark.external

SPEC = """
tools:
  get_order:
    description: Get an order.
    effect: read
    keep: [path, key]
    http: {method: GET, path: "/orders/{id}"}
    parameters: {required: [id], properties: {id: {type: integer}}}
  cancel:
    description: Cancel orders.
    effect: destructive
    http: {method: DELETE, path: "/{shop}/orders"}
    parameters:
      required: [shop]
      properties: {shop: {type: string, valueFrom: shop}, why: {type: string, enumFrom: reasons}}
  by_hand: {description: Have no route.}
"""
VALUES = "--value", "shop=SHOP", "--json-value", "reasons=REASONS"


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("shop"))
    project.configure(["mcp"], 'output = "shop_tools"')
    remote = "tools: {ping: {description: Ping., mcp: ping}}"
    project.write_specs({"orders": SPEC, "remote": remote})
    assert project.run("generate").code == 0
    return project


@pytest.fixture(autouse=True)
def variables(monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    for name, value in {"KEY": "s3cret\n", "SHOP": "7", "REASONS": '["late"]'}.items():
        monkeypatch.setenv(name, value)


@pytest.fixture(scope="module")
def api():
    class Echo(BaseHTTPRequestHandler):
        def do_GET(self):
            key = self.headers["Authorization"] or self.headers["X-Key"]
            server.seen.append((self.command, self.path, key))
            body = b'{"path": "a", "internal": 1}'
            self.send_response(401 if self.command == "POST" else 200)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        do_DELETE = do_POST = do_GET

        def log_message(self, *given):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Echo) as server:
        server.seen, server.url = [], f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize(
    "words, path, key",
    [
        ([], "/v1/orders/1", "Bearer s3cret"),
        (["--key-header", "X-Key"], "/v1/orders/1", "s3cret"),
        (
            ["--key-header", "Authorization: token {key}"],
            "/v1/orders/1",
            "token s3cret",
        ),
        (["--key-query", "api_key"], "/v1/orders/1?api_key=s3cret", None),
    ],
)
def test_the_key_goes_where_it_is_told_to(shop, api, words, path, key):
    words = ["--url", api.url, "--key-env", "KEY", *words]
    ran = shop.run("call", "orders", "get_order", '{"id": 1}', *words)
    assert (ran.code, ran.out) == (0, '{"path":"a"}\n')
    assert api.seen[-1] == ("GET", path, key)
    assert "[no-route]" in ran.err and "by_hand" in ran.err


def test_values_come_from_variables(shop, api):
    words = "call", "orders", "cancel", '{"why": "late"}', "--url", api.url, *VALUES
    assert "run it with --approve" in shop.run(*words).err
    assert shop.run(*words, "--approve").code == 0
    assert api.seen[-1] == ("DELETE", "/v1/7/orders?why=late", None)


@pytest.mark.parametrize(
    "words, said",
    [
        (["order", "get_order"], 'did you mean "orders"?'),
        (["orders", "get_order", "--key-env", "s3cret"], "is not set"),
        (["orders", "cancel", "--approve"], "--value SLOT=VAR"),
        (["orders", "cancel", "--value", "shoe=SHOP"], "did you mean 'shop'"),
        (["orders", "cancel", "--json-value", "reasons=KEY"], "does not hold JSON"),
        (["remote", "ping", "--key-env", "KEY"], "answered HTTP 401"),
    ],
)
def test_a_mistake_is_named_and_the_key_is_not(shop, api, words, said):
    ran = shop.run("call", *words, "--url", api.url)
    assert (ran.code, ran.out) == (1, "")
    assert said in ran.err and "s3cret" not in ran.err and "Traceback" not in ran.err


def test_a_command_that_does_not_exist(shop):
    ran = shop.run("call", "remote", "ping", "--command", "./absent --flag")
    assert ran.code == 1 and "[no-upstream]" in ran.err and "No such file" in ran.err


@pytest.mark.parametrize(
    "words",
    [
        ["orders"],
        ["orders", "--url", "shop.example"],
        ["orders", "--command", "server"],
        ["orders,remote", "--url", "http://127.0.0.1"],
        ["orders", "--url", "http://127.0.0.1", "--key-header", "X-Key"],
        ["app:tools", "--url", "http://127.0.0.1"],
    ],
)
def test_wrong_usage(shop, words):
    assert shop.run("serve", *words).code == 2


def test_an_edit_that_was_not_generated_is_pointed_out(shop, api):
    words = "call", "orders", "get_order", '{"id": 1}', "--url", api.url
    assert "stale" not in shop.run(*words).err
    shop.write_specs({"orders": SPEC.replace("effect: read", "approval: true")})
    try:
        assert "[stale-package]" in shop.run(*words).err
    finally:
        shop.write_specs({"orders": SPEC})


def test_serve_asks_the_clients_user_and_then_calls_the_api(shop, api):
    from mcp import Client, types

    async def accept(context, params):
        asked.append(params.message)
        return types.ElicitResult(action="accept")

    async def main():
        words = ["serve", "orders", "--url", api.url, "--key-env", "KEY", *VALUES]
        server = stdio(
            command=TOOLBAKE, args=words, cwd=shop.root, env=dict(os.environ)
        )
        async with Client(server, elicitation_callback=accept) as client:
            listed = (await client.list_tools()).tools
            return listed, await client.call_tool("cancel", {"why": "late"})

    asked = []
    (_, cancel, _), result = asyncio.run(main())
    assert cancel.input_schema["properties"] == {
        "why": {"type": "string", "enum": ["late"]}
    }
    assert json.loads(result.content[0].text)["path"] == "a" and len(asked) == 1
    assert api.seen[-1] == ("DELETE", "/v1/7/orders?why=late", "Bearer s3cret")
