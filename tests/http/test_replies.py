"""What a server's reply, or its silence, becomes for the model."""

import gzip
import json
import re
import time
import traceback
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
  typed:
    effect: read
    cache: true
    max_result_tokens: 200
    keep: [price, rows]
    returns: {type: object, properties: {price: {type: number}, rows: {type: array}}}
    http: {method: GET, path: /a, response_headers: [ETag, link, Set-Cookie]}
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
        ("application/octet-stream", b"a,b\n", "a,b\n"),
    ],
)
def test_values(connect, media_type, content, value):
    result = connect((200, {"content-type": media_type}, content)).call("read")
    assert (result.status, result.value) == ("ok", value)


def test_an_image(connect, package):
    result = connect((200, {"content-type": "image/png"}, b"\x89PNG")).call("read")
    assert result.images == (package.Image(b"\x89PNG", "image/png"),)


@pytest.mark.parametrize("tool", ["read", "typed"])
@pytest.mark.parametrize(
    "media_type, content",
    [
        ("application/zip", b"PK\3\4\0"),
        ("application/pdf", b"%PDF-1.4 all ASCII"),
        ("application/octet-stream", b"\xff\xfe"),
        ("audio/wav", b"RIFF"),
    ],
)
def test_a_binary_reply_is_an_attachment(connect, package, tool, media_type, content):
    result = connect((200, {"content-type": media_type}, content)).call(tool)
    assert (result.status, result.value) == (
        "ok",
        package.Attachment(content, media_type),
    )


@pytest.mark.parametrize("status", [201, 202, 204])
@pytest.mark.parametrize("tool", ["write", "trimmed", "typed"])
def test_an_empty_reply_gives_its_location(connect, tool, status):
    result = connect((status, {"location": "/v1/a/7"}, b"")).call(tool)
    assert result.value is None
    assert result.content == '{"result":null,"headers":{"Location":"/v1/a/7"}}'


def test_only_links_and_declared_headers_are_read(connect):
    headers = [
        *JSON.items(),
        ("link", "</a?page=2&appid=0f3a9c1d7e&lang=english>; rel=next"),
        ("link", "</a?page=9>; rel=last"),
        ("etag", "v7"),
        ("set-cookie", "a=b"),
        ("server", "nginx"),
    ]
    params = {"appid": "0f3a9c1d7e", "lang": "english"}
    api = connect((200, headers, b'{"price": 1}'), params=params, cache_scope="me")
    first, again = api.call("typed"), api.call("typed")
    link = "</a?page=2&appid=[redacted]&lang=english>; rel=next, </a?page=9>; rel=last"
    assert json.loads(first.content) == {
        "result": {"price": 1},
        "headers": {"Link": link, "ETag": "v7"},
    }
    assert (again.content, again.value) == (first.content, {"price": 1})
    assert len(api.requests) == 1


def test_an_error_has_its_headers(connect):
    reply = 409, {"location": "/v1/a/7", "etag": "v7"}, b"taken"
    message = json.loads(connect(reply).call("typed").content)["message"]
    assert message == "HTTP 409 Conflict: taken\nLocation: /v1/a/7\nETag: v7"


@pytest.mark.parametrize("digits", ["19.90", "12345678901234567.89", "1E+2", "-0.0"])
def test_a_decimal_keeps_its_digits(connect, digits):
    body = f'{{"price": {digits}, "other": 1}}'.encode()
    api = connect((200, JSON, body), cache_scope="me")
    assert api.call("read").content == f'{{"price":{digits},"other":1}}'
    for result in api.call("typed"), api.call("typed"):
        assert result.content == f'{{"price":{digits}}}'
        assert type(result.value["price"]) is float
    assert len(api.requests) == 2
    assert digits in connect((422, JSON, body)).call("read").content


def test_a_cut_reply_keeps_its_digits_and_ends_with_its_link(connect):
    body = b'{"rows": [%s]}' % b",".join([b"19.90"] * 300)
    api = connect((200, JSON | {"link": "</a?page=2>"}, body))
    pages = [api.call("typed").content]
    while handle := re.search(r"res_[\w-]+", pages[-1]):
        pages.append(api.call("read_result", {"handle": handle[0]}).content)
    assert len(pages) > 1 and "".join(pages).count("19.90") == 300
    assert ["page=2" in page for page in pages].index(True) == len(pages) - 1


def test_keep_does_not_withhold_that_a_write_succeeded(connect):
    result = connect(OK, max_reply_bytes=5).call("trimmed")
    assert result.status == "ok" and "do not repeat" in result.content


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


@pytest.mark.parametrize("status", [200, 400])
@pytest.mark.parametrize(
    "options",
    [
        {"headers": {"X-Auth-Mode": "standard", "X-Api-Version": "2024-01-01"}},
        {"headers": {"X-Token-Type": "standard", "X-Session-Kind": "standard"}},
        {"params": {"sort_key": "standard"}, "cookies": {"theme": "standard"}},
    ],
)
def test_a_setting_of_the_client_is_no_credential(connect, options, status):
    body = '{"plan":"standard","standard_since":"2024-01-01"}'
    result = connect((status, JSON, body.encode()), **options).call("read")
    said = result.content if status == 200 else json.loads(result.content)["message"]
    assert said.endswith(body)


@pytest.mark.parametrize("status", [200, 400])
def test_a_credential_goes_from_values_and_the_json_stays(connect, status):
    body = b'{"n":12345678,"12345678":9912345678,"price":1.50}'
    api = connect((status, JSON, body), headers={"X-Session-Id": "12345678"})
    content = api.call("read").content
    said = content if status == 200 else json.loads(content)["message"]
    assert said.endswith('{"n":"[redacted]","12345678":9912345678,"price":1.50}')


def test_a_value_is_redacted_before_an_error_is_shortened(connect):
    tenant = "tenant-with-a-long-name"
    api = connect(
        (400, {}, b"x " * 293 + tenant.encode()), given={"tenant": tenant, "token": "t"}
    )
    assert "tenant-" not in api.call("as_tenant").content


def test_a_named_secret_is_removed_whatever_carries_it(connect):
    options = {"headers": {"X-Shop": "a1b2c3d4e5"}}
    assert "a1b2c3d4e5" in connect(echo(200), **options).call("read").content
    api = connect(echo(200), secrets={"shop": "a1b2c3d4e5"}, **options)
    assert "a1b2c3d4e5" not in api.call("read").content


@pytest.mark.parametrize("told", [False, True])
def test_a_hooks_exception_and_the_clients_log_hold_no_key(
    connect, package, caplog, told
):
    def fail(request):
        error = package.ToolError if told else ValueError
        raise error(f"refused {request.url}") from KeyError(str(request.url))

    caplog.set_level("INFO")
    key = "-".join(["SECRET", "in", "query"])
    api = connect(OK, fail, params={"api_key": key})
    assert api.call("write").status == "ok"
    assert "/v1/a?api_key=[redacted]" in caplog.text
    result = api.call("write")
    trace = "".join(traceback.format_exception(result.exception))
    assert "refused" in trace and key not in result.content + trace + caplog.text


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
        ("read", 302, "http://127.0.0.1:81/?file=7", ["GET"]),
        ("read", 302, "https://127.0.0.1/", ["GET"]),
        ("write", 308, "//127.0.0.2/", ["POST"]),
    ],
)
def test_redirects_stay_on_the_origin(connect, tool, status, location, methods):
    api = connect((status, {"location": location}, b""), OK, follow_redirects=True)
    result = api.call(tool)
    assert [request.method for request in api.requests] == methods
    assert (result.status == "ok") == (len(methods) == 2)
    assert (f"Location: {location}" in result.content) == (len(methods) == 1)


def test_a_circle_of_redirects_ends(connect):
    api = connect((302, {"location": "/v1/a"}, b""))
    assert api.call("read").status == "failed" and len(api.requests) == 6
