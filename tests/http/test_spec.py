"""Mistakes in the `http` key, and what counts as a changed route."""

from dataclasses import replace

import pytest

from toolbake.ir.http import HttpRoute, route_changes

SPEC = """tools:
  t:
    parameters:
      required: [id]
      properties: {id: {}, limit: {}, a b: {}, Host: {}}
    http: {%s}
"""
GET = "method: GET, path: /a"


@pytest.mark.parametrize(
    "http, words",
    [
        ("path: /a", 'needs a "method"'),
        ("method: GET, url: /a", 'did you mean "path"'),
        ("method: 'GET /', path: /a", "an HTTP method"),
        ("method: GET, path: 'https://example.com/a'", "names a host"),
        ("method: GET, path: //example.com", "names a host"),
        ("method: GET, path: a", 'write "/a"'),
        ("method: GET, path: /../a", '".." segment'),
        ("method: GET, path: '/{id'", "brace"),
        ("method: GET, path: '/{idd}'", 'did you mean "id"'),
        ("method: GET, path: '/{limit}'", "may leave it out"),
        ("method: GET, path: '/{id}', query: [id]", "placed twice"),
        (f"{GET}, query: [id], header: [id]", "placed twice"),
        (f"{GET}, header: [limt]", 'did you mean "limit"'),
        (f"{GET}, header: limit", "[brackets]"),
        (f"{GET}, header: [a b]", "cannot be the name of a header"),
        (f"{GET}, header: [Host]", "the client's to set"),
        (f"{GET}, response_headers: ETag", "a list of header names"),
        (f"{GET}, response_headers: [a b]", "a list of header names"),
        (f"{GET}, querystring: id", "the whole query"),
        (f'{GET}, content_type: "a/b\\r\\nX: y"', "a media type"),
        (f"{GET}, encoding: {{id: {{name: limit}}}}", "one name in the request"),
        (f"{GET}, encoding: {{id: {{style: matrix}}}}", "not for a query argument"),
        (f"{GET}, encoding: {{id: {{style: deep_object}}}}", 'mean "deepObject"'),
        (f"{GET}, encoding: {{id: {{fields: {{a: {{fil: true}}}}}}}}", 'mean "file"'),
    ],
)
def test_a_mistake_is_named_at_its_line(project, http, words):
    project.write_specs({"api": SPEC % http})
    done = project.run("generate")
    assert done.code == 1 and "api.yaml:6:" in done.err and words in done.err


def test_the_name_of_a_removed_parameter_is_only_a_warning(project):
    project.configure(["mcp"])
    project.write_specs({"api": SPEC % f"{GET}, header: [X-Trace]"})
    done = project.run("generate")
    assert done.code == 0 and "warning[unknown-argument]" in done.err


def test_only_another_request_for_the_same_call_is_a_changed_route():
    old = HttpRoute("GET", "/a", {"q": "query"}, {"q": {"keys": ["a"]}}, None, "", "")
    more = {"q": "query", "new": "header"}
    grown = replace(old, arguments=more, encoding={"q": {"keys": ["a", "b"]}})
    assert route_changes(old, grown) == []
    for change in (
        {"method": "DELETE"},
        {"path": "/b"},
        {"arguments": {"q": "header"}},
        {"encoding": {"q": {"name": "r"}}},
        {"content_type": "text/plain"},
    ):
        assert len(route_changes(old, replace(old, **change))) == 1
