"""A header's default, and the name of an uploaded file."""

import pytest

from tests.http.test_requests import parts_of

SPEC = """
$defs:
  Version: {type: string, default: "2025-01-01"}
tools:
  me:
    parameters:
      properties:
        version: {$ref: "#/$defs/Version"}
        X-Flags: {type: [array, "null"], default: [a, b]}
        X-Draft: {type: boolean, default: false}
        X-Empty: {type: string, default: ""}
        limit: {type: integer, default: 10}
    http:
      method: GET
      path: /me
      header: [version, X-Flags, X-Draft, X-Empty]
      encoding: {version: {name: Shop-Version}}
  fields:
    parameters:
      properties: {sheet: {}, name: {}, logo: {}, blob: {}, book: {}, q: {}}
    http:
      method: POST
      path: /a
      body: [sheet, logo, blob, book]
      content_type: multipart/form-data
      encoding:
        sheet: {file: true, content_type: "text/csv; charset=utf-8", filename_from: name}
        name: {name: other}
        logo: {file: true, content_type: image/svg+xml, name: "logo[]"}
        blob: {file: true}
        book: {file: true, filename: book.xlsx}
  whole:
    parameters:
      properties:
        body: {properties: {pages: {type: array}, names: {type: array}}}
    http:
      method: POST
      path: /a
      body: body
      content_type: multipart/form-data
      encoding:
        body:
          fields: {pages: {file: true, content_type: text/plain, filename_from: names}}
"""


@pytest.fixture(scope="module")
def package(build):
    return build({"api": SPEC})


def names_in(request):
    return [part[:2] for part in parts_of(request)]


def test_a_header_that_is_left_out_is_sent_with_its_default(connect):
    request = connect().request("me")
    assert request.headers["shop-version"] == "2025-01-01"
    assert (request.headers["x-flags"], request.headers["x-draft"]) == ("a,b", "false")
    assert "x-empty" not in request.headers and not request.url.query


def test_the_call_and_the_client_come_before_a_default(connect):
    request = connect().request("me", {"version": "1", "X-Flags": None})
    assert request.headers["shop-version"] == "1" and "x-flags" not in request.headers
    request = connect(headers={"shop-version": "2"}).request("me")
    assert request.headers.get_list("shop-version") == ["2"]


def test_a_file_has_the_extension_of_its_type(connect):
    arguments = dict.fromkeys(["sheet", "logo", "blob", "book"], "x")
    assert names_in(connect().request("fields", arguments)) == [
        ("sheet", "sheet.csv"),
        ("logo[]", "logo.svg"),
        ("blob", "blob.bin"),
        ("book", "book.xlsx"),
    ]


def test_the_call_names_a_file_by_a_key_that_is_not_sent(connect):
    request = connect().request("fields", {"sheet": "x", "name": "may.csv"})
    assert names_in(request) == [("sheet", "may.csv")] and not request.url.query
    body = {"pages": ["a", None, "c", "d"], "names": ["1.md", "2.md", "3.md"]}
    request = connect().request("whole", {"body": body})
    assert [name for _, name in names_in(request)] == ["1.md", "3.md", "pages.txt"]


def test_a_name_that_is_a_path_is_refused(connect):
    api = connect()
    for name in "", ".", "..", "../a.csv", "a\\b.csv", "a\r\nX: 1", 7:
        result = api.call("fields", {"sheet": "x", "name": name})
        assert result.status == "invalid" and "a file's name" in result.content
    assert not api.requests


@pytest.mark.parametrize(
    "encoding, words",
    [
        ("{filename: a.csv}", 'error[bad-route]: "filename" is only for a file'),
        ("{file: true, filename: ../a}", "cannot be a file's name"),
        ("{file: true, filename_from: nmae}", 'did you mean "name"'),
        ("{file: true, filename_from: id}", "placed twice"),
    ],
)
def test_a_mistake_in_naming_a_file(project, encoding, words):
    spec = f"""tools:
  t:
    parameters: {{properties: {{id: {{}}, name: {{}}, doc: {{}}}}}}
    http: {{method: POST, path: /a, query: [id], encoding: {{doc: {encoding}}}}}
"""
    project.configure(["mcp"])
    project.write_specs({"api": spec})
    err = project.run("generate").err
    assert "api.yaml:4:" in err and words in err
