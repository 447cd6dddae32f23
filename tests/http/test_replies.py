"""What a server's reply, or its silence, becomes for the model."""

import gzip
import json
import time
import tracemalloc
import zlib

import pytest

SPEC = """
tools:
  read:
    effect: read
    parameters: {properties: {q: {type: string}}}
    http: {method: GET, path: /a}
  write:
    http: {method: POST, path: /a}
  replace:
    effect: idempotent
    http: {method: PUT, path: /a}
  as_tenant:
    parameters:
      properties:
        tenant: {type: string, valueFrom: tenant}
        form: {properties: {token: {type: string, valueFrom: token}}}
    http: {method: POST, path: "/{tenant}"}
  trimmed:
    keep: [id]
    check_returns: warn
    returns: {properties: {id: {type: string}}}
    http: {method: POST, path: /a}
"""
JSON = {"content-type": "application/json"}
OK = (200, JSON, b'{"id": 1, "more": 2}')


@pytest.fixture(scope="module")
def package(build):
    return build({"api": SPEC})


@pytest.mark.parametrize(
    "media_type, content, value",
    [
        ("application/json", b'\xef\xbb\xbf{"a": null}', {"a": None}),
        ("application/vnd.api+json; charset=utf-8", b'["\\u00e9"]', ["é"]),
        ("application/json", b"<html>", "<html>"),
        ("application/json", b"[NaN, 1e999]", "[NaN, 1e999]"),
        ("application/json", b"", None),
        ("text/plain; charset=latin-1", b"\xe9", "é"),
        ("text/plain; charset=rot13", b"12", "12"),
        ("image/svg+xml", b"<svg/>", "<svg/>"),
        (
            "application/zip",
            b"PK\3\4\0",
            "[5 bytes of application/zip, which cannot be shown]",
        ),
    ],
)
def test_values(connect, media_type, content, value):
    result = connect((200, {"content-type": media_type}, content)).call("read")
    assert (result.status, result.value) == ("ok", value)


def test_an_image(connect, package):
    result = connect((200, {"content-type": "image/png"}, b"\x89PNG")).call("read")
    assert result.images == (package.Image(b"\x89PNG", "image/png"),)


def test_keep_and_check_returns_apply(connect):
    assert connect(OK).call("trimmed").content == '{"id":1}'


@pytest.mark.parametrize("coding", ["gzip", "deflate"])
def test_a_compressed_reply(connect, coding):
    packed = (gzip if coding == "gzip" else zlib).compress(OK[2])
    headers = JSON | {"content-encoding": coding}
    assert connect((200, headers, packed)).call("read").value["id"] == 1
    assert "cannot be read" in connect((200, headers, packed[:-9])).call("read").content


def test_the_size_of_a_reply_is_capped(connect):
    assert (
        connect((200, {}, b"x" * 100), max_reply_bytes=100).call("read").status == "ok"
    )
    api = connect((200, {}, b"x" * 101), max_reply_bytes=100)
    read, write = api.call("read"), api.call("write")
    assert read.status == "failed" and "larger than 100 bytes" in read.content
    assert write.status == "ok" and "do not repeat" in write.content
    assert len(api.requests) == 2


def test_a_small_reply_cannot_expand_past_the_cap(connect):
    packed = gzip.compress(bytes(1 << 20)) * 50
    api = connect((200, {"content-encoding": "gzip"}, packed), max_reply_bytes=100_000)
    api.call("write")  # the first call loads the runtime
    tracemalloc.start()
    result = api.call("read")
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert "larger than" in result.content and peak < 5 << 20


def test_an_error_has_its_code_and_a_short_body(connect):
    api = connect((422, JSON, b'{\n "title": "' + b"too long " * 20_000 + b'"}'))
    result = api.call("read")
    assert result.status == "failed" and len(api.requests) == 1
    assert "HTTP 422" in result.content and "too long" in result.content
    assert len(result.content) < 900


def echo(status):
    def reply(request):
        seen = [str(request.url), request.content.decode(), *request.headers.values()]
        return (
            status,
            JSON,
            json.dumps([*seen, "pa/ss"]).replace("&", "\\u0026").encode(),
        )

    return reply


def sign(request):
    request.headers["X-Signed"] = "SECRET-signed"
    return request


@pytest.mark.parametrize("reply", [echo(401), echo(500), echo(200), "ReadError"])
def test_no_credential_reaches_the_model_or_the_log(connect, caplog, reply):
    api = connect(
        reply,
        headers={"Authorization": "Bearer SECRET&header", "X-Api-Key": "SECRET-key"},
        params={"api_key": "SECRET query/"},
        cookies={"session": "SECRET-cookie"},
        given={"tenant": "acme", "token": 'SECRET"token'},
    )
    result = api.call("as_tenant", {"form": {}})
    assert b"SECRET" in api.requests[0].content
    assert "SECRET" not in f"{result.content} {result.exception!r} {caplog.text}"
    assert ("acme" in result.content) == (result.status == "ok")


@pytest.mark.parametrize("auth, secret", [(("me", "pa/ss"), "pa/ss"), (sign, "SECRET")])
def test_what_the_clients_auth_adds_is_redacted_too(connect, auth, secret):
    content = (
        connect(echo(403), auth=auth).call("read", {"q": "the-models-own"}).content
    )
    assert (
        secret not in content and "bWU6" not in content and "the-models-own" in content
    )


@pytest.mark.parametrize(
    "tool, failure, tries",
    [
        ("read", (503, {}, b""), 2),
        ("read", "ReadTimeout", 2),
        ("read", (404, {}, b""), 1),
        ("replace", (502, {}, b""), 2),
        ("write", (429, {}, b""), 2),
        ("write", "ConnectError", 2),
        ("write", (500, {}, b""), 1),
        ("write", (503, {"retry-after": "0"}, b""), 1),
        ("write", "ReadTimeout", 1),
        ("write", "RemoteProtocolError", 1),
    ],
)
def test_only_what_is_safe_is_repeated(connect, tool, failure, tries):
    api = connect(failure, OK)
    result = api.call(tool)
    assert (len(api.requests), result.status) == (tries, ["failed", "ok"][tries - 1])
    assert ("may or may not" in result.content) == (tool == "write" and tries == 1)


@pytest.mark.parametrize("failure", [(429, {}, b""), "ConnectError"])
def test_a_write_is_not_repeated_when_the_page_after_it_fails(connect, failure):
    api = connect((303, {"location": "/v1/new"}, b""), failure, OK)
    assert api.call("write").status == "failed"
    assert [request.method for request in api.requests] == ["POST", "GET"]


def test_retry_after_is_waited_for(connect):
    times = []

    def busy(_):
        times.append(time.monotonic())
        return 503, {"retry-after": "0.05"}, b""

    connect(busy).call("read")
    assert len(times) == 3 and times[1] - times[0] >= 0.045


@pytest.mark.parametrize("wait", ["3600", "Thu, 01 Jan 2026 01:00:00 GMT"])
def test_a_long_wait_is_told_to_the_model(connect, wait):
    headers = {"retry-after": wait, "date": "Thu, 01 Jan 2026 00:00:00 GMT"}
    api = connect((429, headers, b""), OK)
    assert "3600" in api.call("read").content and len(api.requests) == 1


@pytest.mark.parametrize(
    "tool, status, location, methods",
    [
        ("read", 301, "/v2/a", ["GET", "GET"]),
        ("write", 307, "http://127.0.0.1:80/v2/a", ["POST", "POST"]),
        ("write", 303, "/v2/a", ["POST", "GET"]),
        ("write", 301, "/v2/a", ["POST"]),
        ("replace", 302, "/v2/a", ["PUT"]),
        ("read", 302, "http://127.0.0.1:81/?key=SECRET", ["GET"]),
        ("read", 302, "https://127.0.0.1/", ["GET"]),
        ("write", 308, "//127.0.0.2/", ["POST"]),
    ],
)
def test_redirects_stay_on_the_origin(connect, tool, status, location, methods):
    api = connect((status, {"location": location}, b""), OK, follow_redirects=True)
    result = api.call(tool)
    assert [request.method for request in api.requests] == methods
    assert (result.status == "ok") == (
        len(methods) == 2
    ) and "SECRET" not in result.content


def test_a_circle_of_redirects_ends(connect):
    api = connect((302, {"location": "/v1/a"}, b""))
    assert api.call("read").status == "failed" and len(api.requests) == 6
