"""For the same call, both languages send the same bytes, or refuse it in the same words."""

import json
import random
import re

import pytest
import yaml

from tests.http import test_requests
from tests.http.conftest import Api
from tests.http.test_corpus import (
    HOST_VALUES,
    OPERATIONS,
    sampled_calls,
    split_host_values,
)
from tests.typescript.both import HERE

pytestmark = pytest.mark.external

# What httpx or fetch adds by itself. Only Python asks for compression.
CLIENTS_OWN = (
    "host", "connection", "user-agent", "accept-language", "sec-fetch-mode", "content-length",
    "cache-control", "pragma", "accept-encoding",
)  # fmt: skip
AWKWARD = [
    "",
    ".",
    "..",
    "a/../b",
    " a",
    "a\r\nX: 1",
    "é天😀",
    "a,b|c;d=e",
    "%2e",
    "?#\\",
]
MORE = """
  versioned:
    parameters:
      properties:
        version: {type: string, default: "2024-01-01"}
        note: {type: [string, "null"], default: theirs}
        kind: {type: string}
        jar: {type: string}
        key: {type: string, hidden: true, default: hidden}
    http:
      method: GET
      path: /é x
      header: [version, note, kind, jar]
      encoding: {note: {name: X-Note}, kind: {name: Accept}, jar: {name: Cookie}}
  named:
    parameters: {properties: {sheet: {}, sheet_name: {}, title: {}}}
    http:
      method: POST
      path: /
      content_type: multipart/form-data
      encoding:
        sheet: {file: true, content_type: text/csv, filename_from: sheet_name}
        sheet_name: {name: n}
  ordered:
    parameters:
      properties:
        body:
          type: object
          properties:
            first: {type: number}
            tenant: {type: string, valueFrom: tenant}
            rows: {type: array, items: {properties: {a: {default: 1}, b: {}}}}
            file: {type: string}
            name: {type: string}
    http:
      method: POST
      path: /
      body: body
      content_type: multipart/form-data
      encoding: {body: {fields: {file: {file: true, filename_from: name}}}}
"""


def from_python(api, name, call):
    result = api.call(name, call)
    if result.status == "invalid":
        return {"refused": json.loads(result.content)["faults"][0]["fault"]}
    assert result.status == "ok", result.content
    request = api.requests[-1]
    return {
        "method": request.method,
        "target": request.url.raw_path.decode(),
        "headers": {
            key.decode().lower(): text.decode("latin-1")
            for key, text in request.headers.raw
        },
        "content": request.content.decode("latin-1"),
    }


def comparable(outcome):
    if "refused" in outcome:
        return outcome
    headers = {k: v for k, v in outcome["headers"].items() if k not in CLIENTS_OWN}
    # `URL` escapes an apostrophe in a query.
    target = outcome["target"].replace("'", "%27")
    text = json.dumps(outcome | {"headers": headers, "target": target})
    return json.loads(re.sub(r"(boundary=|--)[0-9a-f]{32}", r"\1", text))


def assert_same(project, calls, given, root="/v1", headers=None):
    """Gives what TypeScript made of each call."""
    options = {"base_url": f"http://127.0.0.1{root}", "headers": headers}
    api = Api(project.python, "httpx", False, given=given, **options)
    job = {"calls": calls, "given": given or {}, "root": root, "headers": headers or {}}
    theirs = list(map(comparable, project.run(HERE / "send.ts", given=json.dumps(job))))
    ours = [comparable(from_python(api, *call)) for call in calls]
    wrong = [
        each for each in zip(calls, ours, theirs, strict=True) if each[1] != each[2]
    ]
    shown = "\n".join(str(part)[:700] for each in wrong[:8] for part in each)
    assert not len(wrong), f"{len(wrong)} of {len(calls)} differ:\n{shown}"
    return theirs


@pytest.fixture(scope="module")
def by_hand(both):
    styled = "".join(
        f"  {key}: {json.dumps(test_requests.styled_tool(*key.split()))}\n"
        for key in test_requests.STYLES
    )
    return both({"api": test_requests.SPEC + styled + MORE}, ["mcp"])


def drawn_value(draw, depth=0):
    kind = draw.randrange(7 if depth < 2 else 4)
    if kind < 3:
        return draw.choice([*AWKWARD, "blue", "a b", "'(*)'", '"', "\t", "[x]"])
    if kind == 3:
        return draw.choice([None, True, False, 0, -7, 1.5, 1e-7, 0.00001, 1e22])
    members = [drawn_value(draw, depth + 1) for _ in range(draw.randrange(3))]
    keys = ["b", "a", "", "a=b", "é", "limit", "key", "s", "deep", "csv", "__proto__"]
    return members if kind == 4 else {draw.choice(keys): each for each in members}


def test_every_style_and_body_with_drawn_values(by_hand):
    draw, calls = random.Random(0), []
    for _ in range(60):
        value = drawn_value(draw)
        form = {"b": value, "deep": value, "csv": value, 'a"\r\n\\': "x"}
        for tool in test_requests.STYLES:
            if tool != "path label true" or value != ["."]:
                calls.append((tool, {"c": value}))
        calls += [(tool, {"body": value}) for tool in ("whole", "lines")]
        calls += [(tool, {"body": form}) for tool in ("form", "related")]
        calls += [("upload", {"text": value}), ("search", {"all": form})]
        calls.append(("everywhere", {"p": "x", "as_json": value}))
        if isinstance(value, dict):
            calls.append(("everywhere", {"p": "x", "filter": value}))
    for text in AWKWARD:
        calls += [("everywhere", {"p": "x", key: text}) for key in "pqhc"]
        calls += [("nested", {key: text}) for key in ("name", "q")]
    for text in ("/wA=", "/w A=\n", "/wA", "no!", "=", "", "é"):
        calls.append(("upload", {"photo": text}))
    calls += [
        ("ticket", {"note": None, "tenant": "a", "unlisted": 1}),
        ("everywhere", {"listed": {"admin": 1, "a": True}, "q": None, "p": "x"}),
        ("open", {"c": "é", "a": 1}),
        ("open", {"b": "unchecked"}),
        ("one_name", {"id": "a", "other": "b"}),
        *((tool, {}) for tool in ("open", "whole", "upload", "nested")),
    ]
    outcomes = assert_same(by_hand, calls, {"tenant": "acme"})
    assert 100 < sum("refused" in each for each in outcomes) < len(calls) / 2


def test_what_the_application_sets_is_kept(by_hand):
    calls = [
        ("everywhere", {"p": "x", "q": "1", "c": "2"}),
        ("versioned", {"kind": "text/csv", "jar": "s=2; t=3"}),
        ("everywhere", {"p": "x", "h": "mine"}),
        ("everywhere", {"p": "x", "filter": {"key": "mine"}}),
        ("cookie cookie true", {"c": {"s": "mine"}}),
    ]
    headers = {"X-Note": "ours", "Cookie": "s=1", "Accept": "text/html"}
    first, second, *rest = assert_same(
        by_hand, calls, {"tenant": "acme"}, "/a%20b/?key=k", headers
    )
    assert first["target"] == "/a%20b/a/x/z?fixed=1&q=1&key=k"
    assert first["headers"]["cookie"] == "s=1; c=2"
    assert second["headers"]["x-note"] == "ours"
    assert all("the application sets itself" in each["refused"] for each in rest)


def test_header_defaults_file_names_and_the_order_of_keys(by_hand):
    body = {"name": "a.txt", "file": "x\ny", "rows": [{"b": 1, "a": 2}, {}], "first": 1}
    calls = [
        ("versioned", {}),
        ("versioned", {"version": "1", "note": None}),
        ("ordered", {"body": body}),
        ("named", {"sheet": "a"}),
        ("named", {"sheet": ["a", "b", "c"], "sheet_name": ['é".csv', None]}),
        *(("named", {"sheet": "a", "sheet_name": name}) for name in [*AWKWARD, 1, []]),
    ]
    absent, given, ordered, *named = assert_same(by_hand, calls, {"tenant": "acme"})
    assert absent["headers"]["version"] == "2024-01-01"
    assert given["headers"]["version"] == "1" and "x-note" not in given["headers"]
    names = re.findall(r'name="(.*?)"', ordered["content"])
    assert names == ["first", "tenant", "rows", "rows", "file", "a.txt"]
    assert 'filename="sheet.csv"' in named[0]["content"]
    assert "takes a file's name" in named[2]["refused"]


def with_text(value, text):
    if isinstance(value, dict):
        return {key: with_text(value[key], text) for key in reversed(value)}
    if isinstance(value, list):
        return [with_text(item, text) for item in value]
    return text if isinstance(value, str) and value.startswith("a&b") else value


@pytest.mark.shared
@pytest.mark.parametrize("file", OPERATIONS)
def test_every_operation_of_the_corpus(file, shared, project, both):
    source = shared / "corpus" / file
    assert project.run("import", source, "--name", "api", "--no-returns").code == 0
    spec = yaml.load(project.read("specs/api.yaml"), yaml.CSafeLoader)
    tools, definitions = spec["tools"], spec.get("$defs", {})
    compiled = both({"api": project.read("specs/api.yaml")}, ["mcp"])
    given = HOST_VALUES if "slack" in file else None
    calls = []
    for name, tool in tools.items():
        for call in sampled_calls(name, tool, definitions):
            written = split_host_values(call, tool["parameters"], definitions)
            calls.append((name, written))
    sampled = len(calls)
    for name, call in dict(calls).items():
        parse = compiled.tool("api", name).parse
        for text in ("..", "", "é\n"):
            try:
                parse(
                    awkward := with_text(call, text),
                    **({"given": given} if given else {}),
                )
            except compiled.python.InvalidArguments:
                continue
            calls.append((name, awkward))
    outcomes = assert_same(compiled, calls, given)
    pairs = list(zip(calls, outcomes, strict=True))[:sampled]
    assert (
        len({name for (name, _), each in pairs if "target" in each}) == OPERATIONS[file]
    )
    refused = sum("refused" in each for each in outcomes)
    print(f"{file}: {len(calls)} calls, of which {refused} are refused")
