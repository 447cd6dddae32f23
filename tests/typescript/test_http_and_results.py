"""HTTP tools and long results in TypeScript. The tests themselves are in the two .test.ts files."""

import json
import re
import shutil

import pytest

from tests.typescript.both import HERE

pytestmark = pytest.mark.external

API = """
tools:
  get:
    effect: read
    parameters: {properties: {q: {type: string}}}
    http: {method: GET, path: /get, response_headers: [X-Left, Set-Cookie, link]}
  post:
    parameters: {properties: {n: {type: integer}}}
    http: {method: POST, path: /post}
  put:
    effect: idempotent
    parameters: {properties: {n: {type: integer}}}
    http: {method: PUT, path: /put}
  slow_get: {effect: read, timeout: 0.2, retries: 0, http: {method: GET, path: /get}}
  slow_post: {timeout: 0.2, http: {method: POST, path: /post}}
  remove:
    effect: destructive
    parameters: {required: [id], properties: {id: {}}}
    http: {method: DELETE, path: "/{id}", encoding: {id: {style: label, explode: true}}}
  edit:
    approval: true
    parameters:
      properties:
        folder: {type: string, default: all}
        title: {type: string, default: Untitled}
        patch: {type: object, properties: {public: {type: boolean, default: true}}}
    http: {method: PATCH, path: "/{folder}"}
  kept: {effect: read, keep: [id], http: {method: GET, path: /get}}
  typed:
    effect: read
    returns: {type: object, required: [id], properties: {id: {type: integer}}}
    http: {method: GET, path: /get}
  mine:
    effect: read
    parameters:
      required: [tenant, api_key]
      properties:
        tenant: {type: string, valueFrom: tenant}
        api_key: {type: string, valueFrom: api_key}
    http: {method: GET, path: "/{tenant}"}
  search:
    effect: read
    parameters: {properties: {body: {type: object}}}
    http: {method: GET, path: /get, body: body}
  by_hand: {}
"""
DESK = """
defaults: {effect: read}
tools:
  rows: {max_result_tokens: 200}
  whole: {max_result_tokens: null}
  typed: {max_result_tokens: 200, returns: {type: array, items: {type: object}}}
"""
OWN = "tools: {read_result: {description: Reads a lab result., max_result_tokens: 100}}"
READ_ALL = """
import { readFileSync } from "node:fs";
import { desk, targets } from "./web/index.ts";

const pages = [];
for (const [value, question] of JSON.parse(readFileSync(0, "utf8"))) {
  const rows = desk.TOOLS.rows.bind(() => value);
  const handleIn = (page) => /res_[\\w-]+/.exec(JSON.stringify(page))?.[0];
  const read = (call) => targets.mcp.find("read_result", rows).run(call);
  pages.push(await rows.run({}));
  if (question) pages.push(await read({ handle: handleIn(pages.at(-1)), ...question }));
  while (handleIn(pages.at(-1))) pages.push(await read({ handle: handleIn(pages.at(-1)) }));
}
console.log(JSON.stringify(pages));
"""


@pytest.fixture(scope="module")
def project(both):
    specs = {"api": API, "desk": DESK, "own": OWN}
    return both(specs, ["openai", "openai_strict", "mcp"])


@pytest.mark.parametrize("file", ["http.test.ts", "results.test.ts"])
def test_in_node(project, file):
    for name in (file, "clients.ts"):
        shutil.copy(HERE / name, project.root)
    done = project.command("node", "--disallow-code-generation-from-strings", file)
    assert done.returncode == 0, done.stdout + done.stderr


def test_both_languages_cut_at_the_same_places(both):
    project = both({"desk": DESK}, ["mcp"])
    rows = [{"id": n, "owner": {"name": f"Team {n}", "id": -n}} for n in range(120)]
    log = "".join(f"line {n}: 天气 is fine\n" for n in range(200))
    listing = {"next_cursor": "c", "rows": rows, "log": log, "total": 120}
    deep = {"a": [[[[[[[[{"b": rows}]]]]]]]]}
    values = [rows, log, listing, deep, json.dumps(rows), "aB3/" * 500, {"k" * 99: log}]
    cases = [(value, None) for value in values]
    cases += [(listing, {"fields": ["owner.name"]}), (listing, {"fields": ["id"]})]
    cases += [(value, {"find": "team 1"}) for value in (rows, listing, log)]
    cases += [(log, {"find": "LINE 1"}), (rows, {"find": "7", "fields": ["id"]})]

    python, pages = project.python, []
    for value, question in cases:
        toolbox = python.Toolbox(python.desk.TOOLS["rows"].bind(lambda _, v=value: v))
        call = python.Call("rows", {})
        while call:
            (result,) = toolbox.run([call])
            pages.append(json.loads(result.content))
            handle = re.search(r"res_[\w-]+", result.content)
            arguments = handle and {"handle": handle[0], **(question or {})}
            call, question = arguments and python.Call("read_result", arguments), None

    def without_tokens(parts):
        return [re.sub("res_[a-z]+", "res_", json.dumps(part)) for part in parts]

    theirs = project.run(READ_ALL, given=json.dumps(cases))
    assert without_tokens(theirs) == without_tokens(pages) and len(pages) > 100
