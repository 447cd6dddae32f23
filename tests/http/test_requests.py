"""What a call becomes on the wire. The styles' texts are those of the OpenAPI specification."""

import email
import json
from urllib.parse import parse_qsl, unquote

import httpx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.http.conftest import Api

VALUES = ["blue", ["blue", "black"], {"R": 100, "G": 200}]
STYLES = {
    "path simple false": ["blue", "blue,black", "R,100,G,200"],
    "path simple true": ["blue", "blue,black", "R=100,G=200"],
    "path label false": [".blue", ".blue,black", ".R,100,G,200"],
    "path label true": [".blue", ".blue.black", ".R=100.G=200"],
    "path matrix false": [";c=blue", ";c=blue,black", ";c=R,100,G,200"],
    "path matrix true": [";c=blue", ";c=blue;c=black", ";R=100;G=200"],
    "query form false": ["c=blue", "c=blue,black", "c=R,100,G,200"],
    "query form true": ["c=blue", "c=blue&c=black", "R=100&G=200"],
    "query spaceDelimited false": ["c=blue", "c=blue%20black", "c=R%20100%20G%20200"],
    "query pipeDelimited false": ["c=blue", "c=blue%7Cblack", "c=R%7C100%7CG%7C200"],
    "query tabDelimited false": ["c=blue", "c=blue%09black", "c=R%09100%09G%09200"],
    "query deepObject true": [
        "c=blue",
        "c%5B0%5D=blue&c%5B1%5D=black",
        "c%5BR%5D=100&c%5BG%5D=200",
    ],
    "header simple false": ["blue", "blue,black", "R,100,G,200"],
    "header simple true": ["blue", "blue,black", "R=100,G=200"],
    "cookie form false": ["c=blue", "c=blue,black", "c=R,100,G,200"],
    "cookie cookie true": ["c=blue", "c=blue; c=black", "R=100; G=200"],
}
SPEC = """
tools:
  ticket:
    parameters:
      required: [tenant]
      properties:
        tenant: {type: string}
        title: {type: string, default: Untitled}
        note: {type: [string, "null"]}
        version: {type: string, default: v2, hidden: true}
    http: {method: patch, path: "/tenants/{tenant}/tickets"}
  everywhere:
    parameters:
      required: [p]
      properties:
        p: {type: string}
        q: {type: [string, "null"]}
        h: {type: string}
        c: {type: string}
        limit: {type: integer, default: 10, maximum: 50}
        filter: {type: object}
        listed: {properties: {a: {type: boolean}}}
        as_json: {}
    http:
      method: GET
      path: /a/{p}/z?fixed=1
      header: [h]
      cookie: [c]
      encoding: {h: {name: X-Note}, as_json: {content_type: application/json}}
  one_name:
    parameters:
      required: [id, other]
      properties: {id: {type: string}, other: {type: string}}
    http: {method: GET, path: "/{id}", encoding: {other: {name: id}}}
  nested:
    parameters: {properties: {name: {type: string, default: all}, q: {type: string}}}
    http:
      method: GET
      path: /{name}
      encoding: {name: {allow_reserved: true}, q: {allow_reserved: true}}
  open:
    parameters: {properties: {a: {type: integer}}, additionalProperties: {type: string}}
    http: {method: POST, path: /, encoding: {a: {name: b}}}
  whole:
    parameters: {properties: {body: {}, dry: {type: boolean}}}
    http: {method: PUT, path: /, body: body}
  form:
    parameters: {properties: {body: {type: object}}}
    http:
      method: POST
      path: /
      body: body
      content_type: application/x-www-form-urlencoded
      encoding: {body: {fields: {deep: {style: deepObject}, csv: {explode: false}}}}
  upload:
    parameters: {properties: {photo: {type: string}, tags: {}, meta: {}, text: {}}}
    http:
      method: POST
      path: /
      content_type: multipart/form-data
      encoding: {photo: {file: true, base64: true, content_type: image/png}}
  related:
    parameters: {properties: {body: {type: object}}}
    http:
      method: POST
      path: /
      body: body
      content_type: multipart/related
      encoding: {body: {fields: {csv: {explode: false}}}}
  lines:
    parameters: {properties: {body: {}}}
    http: {method: POST, path: /, body: body, content_type: application/jsonl}
  search:
    parameters: {properties: {all: {type: object}}}
    http: {method: QUERY, path: /, querystring: all, accept: text/csv}
  by_hand: {}
"""


def styled_tool(location, style, explode):
    encoding = {"c": {"style": style, "explode": explode == "true"}}
    where = {"path": "/{c}"} if location == "path" else {"path": "/", location: ["c"]}
    return {
        "parameters": {"required": ["c"], "properties": {"c": {}}},
        "http": {"method": "GET", **where, "encoding": encoding},
    }


@pytest.fixture(scope="module")
def package(build):
    styled = [f"  {key}: {json.dumps(styled_tool(*key.split()))}\n" for key in STYLES]
    return build({"api": SPEC + "".join(styled)})


def test_the_path_and_the_query_may_share_a_name(api):
    request = api.request("one_name", {"id": "a", "other": "b"})
    assert request.url.raw_path == b"/v1/a?id=b"


@pytest.mark.parametrize("tool", STYLES)
def test_styles(api, tool):
    location = tool.split()[0]
    requests = [api.request(tool, {"c": value}) for value in VALUES]
    assert STYLES[tool] == [
        {
            "path": request.url.raw_path.decode().removeprefix("/v1/"),
            "query": request.url.query.decode(),
            "header": request.headers.get("c"),
            "cookie": request.headers.get("cookie"),
        }[location]
        for request in requests
    ]


def test_absent_stays_absent_and_null_stays_null(connect):
    request = connect().request("ticket", {"tenant": "a", "note": None, "admin": True})
    assert (request.method, request.url.path) == ("PATCH", "/v1/tenants/a/tickets")
    assert request.headers["content-type"] == "application/json"
    assert json.loads(request.content) == {"note": None, "version": "v2"}


def test_a_query_gets_no_default_null_or_unlisted_key(connect):
    arguments = {"p": "x", "q": None, "listed": {"a": True, "admin": 1}, "extra": 1}
    request = connect().request("everywhere", arguments | {"as_json": ["a"]})
    assert request.url.query == b"fixed=1&a=true&as_json=%5B%22a%22%5D"
    assert not request.content and "content-type" not in request.headers


TRICKY = st.lists(
    st.sampled_from([*'/\\?#&=;,%+ .:@\r\n\t\0"é天', "..", "%2F", "%2e", "//", "{q}"])
).map("".join)


@pytest.fixture(scope="module")
def api(package):
    return Api(package, "httpx", False)


@settings(max_examples=80)
@given(argument=st.sampled_from("pqhc"), text=TRICKY)
def test_an_argument_stays_text_or_is_refused(api, argument, text):
    api.requests.clear()
    arguments = dict.fromkeys("pqhc", "x") | {argument: text}
    result = api.call("everywhere", arguments)
    if result.status != "ok":
        assert (result.status, api.requests) == ("invalid", []) and argument in "ph"
        return
    (request,) = api.requests
    path, _, query = request.url.raw_path.decode().partition("?")
    assert request.url.host == "127.0.0.1"
    assert [*map(unquote, path.split("/"))] == ["", "v1", "a", arguments["p"], "z"]
    assert ".." not in unquote(path).split("/")
    assert parse_qsl(query, True) == [("fixed", "1"), ("q", arguments["q"])]
    assert dict(request.headers.raw)[b"X-Note"].decode() == arguments["h"]
    assert not {"\r", "\n"} & set(arguments["h"])
    (cookie,) = request.headers["cookie"].split(";")
    assert unquote(cookie) == f"c={arguments['c']}"


@pytest.mark.parametrize(
    "tool, arguments, words",
    [
        ("everywhere", {"p": ""}, "cannot be empty"),
        ("everywhere", {"p": "."}, "cannot be empty or a dot"),
        ("everywhere", {"p": "a/../b"}, ".."),
        ("everywhere", {"p": "x", "h": "a\r\nHost: b"}, "line break"),
        ("everywhere", {"p": "x", "filter": {"limit": 999}}, "another parameter"),
        ("everywhere", {"p": "x", "filter": {"fixed": 2}}, "another parameter"),
        ("everywhere", {"p": "x", "filter": {"key": "mine"}}, "sets itself"),
        ("everywhere", {"p": "x", "h": "mine"}, "sets itself"),
        ("nested", {"name": "/other.example"}, "cannot be empty"),
        ("open", {"b": "unchecked"}, "another parameter"),
        ("form", {"body": {"deep": {"a][admin": 1}}}, "bracket"),
        ("upload", {"photo": "no!"}, "base64"),
        ("path label false", {"c": ""}, "a dot"),
        ("query pipeDelimited false", {"c": ["a|b"]}, "no item can hold"),
        ("header simple false", {"c": ["a,b"]}, "no item can hold"),
        ("cookie cookie true", {"c": "a; admin=1"}, "semicolon"),
    ],
)
def test_what_the_server_would_misread_is_invalid(package, tool, arguments, words):
    api = Api(package, "httpx", False, params={"key": "k"}, headers={"x-note": "n"})
    result = api.call(tool, arguments)
    assert (result.status, api.requests) == ("invalid", []) and words in result.content


def test_the_clients_own_settings_are_kept(connect):
    api = connect(params={"key": "a b"}, cookies={"s": "1"}, auth=("me", "secret"))
    request = api.request("everywhere", {"p": "x", "q": "1", "c": "2"})
    assert request.url.query == b"fixed=1&q=1&key=a+b"
    assert request.headers["cookie"] == "s=1; c=2"
    assert request.headers["authorization"] == "Basic bWU6c2VjcmV0"


def test_reserved_characters_stay_only_where_the_spec_allows_them(connect):
    api = connect(base_url="http://127.0.0.1/a%20b/?v=1")
    url = api.request("nested", {"name": "x/y?", "q": "a/b&c"}).url
    assert url.raw_path == b"/a%20b/x/y%3F?q=a/b%26c&v=1"
    assert api.request("nested").url.raw_path == b"/a%20b/all?v=1"


def test_json_bodies(connect):
    api = connect()
    assert api.request("open", {"a": 1, "c": "é"}).content == '{"b":1,"c":"é"}'.encode()
    assert api.request("open").content == b"{}"
    assert api.request("whole", {"body": None}).content == b"null"
    assert api.request("lines", {"body": [1, {"a": 2}]}).content == b'1\n{"a":2}\n'
    request = api.request("whole", {"dry": False})
    assert (request.url.query, request.content) == (b"dry=false", b"")
    assert "content-type" not in request.headers


def test_forms(connect):
    deep = {"items": [{"id": 1}]}
    body = {"a": "1&b=2", "n": None, "l": [1, 2], "o": {"k": 1}, "deep": deep}
    request = connect().request("form", {"body": body | {"csv": ["x", "y"]}})
    assert parse_qsl(request.content.decode(), True) == [
        *[("a", "1&b=2"), ("n", ""), ("l", "1"), ("l", "2"), ("o", '{"k":1}')],
        *[("deep[items][0][id]", "1"), ("csv", "x,y")],
    ]
    request = connect().request("search", {"all": {"a": [1, 2]}})
    assert (request.method, request.url.query) == ("QUERY", b"a=1&a=2")
    assert request.headers["accept"] == "text/csv"


def parts_of(request):
    head = f"Content-Type: {request.headers['content-type']}\r\n\r\n".encode()
    return [
        (
            part.get_param("name", header="content-disposition"),
            part.get_filename(),
            part["content-type"],
            part.get_payload(decode=True),
        )
        for part in email.message_from_bytes(head + request.content).get_payload()
    ]


def test_multipart(connect):
    arguments = {"photo": "/wA=", "tags": ["a", 1], "meta": {"k": 1}, "text": "\r\n--é"}
    assert parts_of(connect().request("upload", arguments)) == [
        ("photo", "photo.png", "image/png", b"\xff\0"),
        ("tags", None, None, b"a"),
        ("tags", None, None, b"1"),
        ("meta", None, "application/json", b'{"k":1}'),
        ("text", None, None, "\r\n--é".encode()),
    ]


def test_multipart_keeps_its_own_type_and_a_name_adds_no_header(connect):
    api = connect(headers={"Content-Type": "application/json"})
    body = {"csv": [1, 2], "none": None, 'a"\r\nX: 1': "b"}
    request = api.request("related", {"body": body})
    assert request.headers["content-type"].startswith("multipart/related; boundary=")
    assert parts_of(request) == [
        ("csv", None, None, b"1,2"),
        ("none", None, None, b""),
        ("a%22%0D%0AX: 1", None, None, b"b"),
    ]


def test_an_empty_multipart_form_still_has_its_closing_boundary(connect):
    request = connect().request("upload")
    boundary = request.headers["content-type"].partition("boundary=")[2]
    assert request.content == f"--{boundary}--\r\n".encode()


def test_the_programmers_mistakes_raise_at_once(package, connect):
    assert "by_hand" not in connect().toolbox.tools
    bind = package.integrations.http.bind
    with pytest.raises(ValueError, match="base_url"):
        bind(package.api, httpx.Client(transport=httpx.MockTransport(print)))
    with pytest.raises(TypeError, match="httpx Client"):
        bind(package.api, "http://127.0.0.1")
    with pytest.raises(ValueError, match="no tool"):
        bind([package.api.TOOLS["by_hand"]], None)
