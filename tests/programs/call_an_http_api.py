"""Tools with `http:`, run on a sync and an async httpx client."""

import asyncio
import json

import httpx

from generated import Call, Toolbox, desk
from generated.integrations import http

sent = []


def answer(request):
    sent.append(request)
    if request.url.path == "/v1/tickets/404/files":
        return httpx.Response(404, text=f"no ticket for {request.headers['X-Key']}")
    return httpx.Response(200, json={"id": 7})


options = {
    "base_url": "http://127.0.0.1/v1",
    "headers": {"X-Key": "dummy-key"},
    "transport": httpx.MockTransport(answer),
}
tools = Toolbox(http.bind(desk, httpx.Client(**options))).given(tenant="acme")


def run(name, **arguments):
    (result,) = tools.run([Call(name, arguments)])
    return result


assert run("open_ticket", title="Help").value == {"id": 7}
assert (sent[-1].method, sent[-1].url.path) == ("POST", "/v1/tenants/acme/tickets")
assert json.loads(sent[-1].content) == {"title": "Help"}

run("find_tickets", labels=["a", "b"], range={"from": 1}, folder="x/y", trace="t")
expected = {"labels": "a,b", "range[from]": "1", "folder": "x/y"}
assert dict(sent[-1].url.params) == expected
assert sent[-1].headers["X-Trace"] == "t"
assert sent[-1].headers["Accept"] == "application/json"
assert run("find_tickets", theme="dark").status == "ok"
assert sent[-1].headers["Cookie"] == "theme=dark"
assert run("find_tickets", trace="a\r\nb: c").status == "invalid"

assert run("attach", id=1, form={"photo": "/wA="}).status == "ok"
assert b"image/png\r\n\r\n\xff\0\r\n" in sent[-1].content
missing = run("attach", id=404, form={})
assert missing.status == "failed" and "404" in missing.content
assert "dummy-key" not in missing.content

run("search", terms={"q": "a"}, text="b")
assert (sent[-1].url.query, json.loads(sent[-1].content)) == (b"q=a", {"text": "b"})


async def capped():
    async with httpx.AsyncClient(**options) as client:
        bound = http.bind([desk.TOOLS["find_tickets"]], client, max_reply_bytes=3)
        return await Toolbox(bound).arun([Call("find_tickets", {})])


assert asyncio.run(capped())[0].status == "failed"
