"""Every call of the corpus and of the official suite, in both languages and on every target.

TOOLBAKE_ONLY='git*' runs just the toolsets and suite files of those names.
"""

import json
import os
import random
import re
import sys

import pytest

from tests.support import laws
from tests.support.projects import Project
from tests.typescript.both import on_targets
from toolbake.backends.python.naming import toolset_name
from toolbake.jsonschema.formats import CHECKED_FORMATS
from toolbake.runtime.core.json_data import same_json

pytestmark = [pytest.mark.external, pytest.mark.shared]
ONLY = os.environ.get("TOOLBAKE_ONLY", "*")


def real_toolsets(corpus):
    for path in sorted(corpus.glob(f"tools/{ONLY}.json")):
        calls = json.loads((corpus / "calls" / path.name).read_bytes())
        listed = json.loads(path.read_bytes())["tools"]
        yield path.stem, [
            tool | calls[tool["name"]] for tool in listed if tool["name"] in calls
        ]


@pytest.fixture(scope="module")
def built(shared, both, tmp_path_factory):
    """The project, and the tools of each toolset with their calls."""
    sys.path.insert(0, str(shared / "conformance"))
    try:
        from measures import suite_toolsets
    finally:
        del sys.path[0]
    corpus = shared / "corpus"
    sources = [*real_toolsets(corpus), *suite_toolsets(corpus, ONLY)]
    toolsets = {toolset_name(f"set_{name}"): tools for name, tools in sources if tools}
    project = Project(tmp_path_factory.mktemp("imported"))
    project.configure(["mcp"])
    for name, tools in toolsets.items():
        listing = [
            {k: tool.get(k, "") for k in ("name", "description", "inputSchema")}
            for tool in tools
        ]
        project.write("listing.json", json.dumps({"tools": listing}))
        assert project.run("import", "listing.json", "--name", name).code == 0
    specs = {name: project.read(f"specs/{name}.yaml") for name in toolsets}
    return both(specs, laws.TARGETS), toolsets


def test_each_call_gets_the_same_verdict_and_value(built):
    project, toolsets = built
    count, cases = 0, []
    for name, tools in toolsets.items():
        for tool in tools:
            calls = [
                *tool["valid"],
                *tool.get("valid_undeclared", []),
                *tool["invalid"],
            ]
            cases += on_targets(project, name, tool["name"], calls, laws.TARGETS)
        # Node takes a second to start, so small toolsets share a run.
        if len(cases) > 60_000 or name == next(reversed(toolsets)):
            count, cases = count + len(project.assert_agree(cases)), []
    print(f"{count:,} cases of {sum(map(len, toolsets.values())):,} tools")
    assert count > (200_000 if ONLY == "*" else 0)


def test_each_request_has_the_same_tools(built):
    project, toolsets = built
    program = """import * as all from "./web/index.ts";
    const { targets, InvalidArguments, ToolError, ...toolsets } = all;
    const entries = Object.entries(toolsets).flatMap(([name, { TOOLS }]) =>
      Object.entries(TOOLS).flatMap(([key, tool]) =>
        Object.values(targets).map((target) => [name, key, target.name, target.tools(tool)])));
    console.log(JSON.stringify(entries));"""

    # JavaScript rounds a bound such as 2**63 - 1, which no call that it takes can reach.
    def as_floats(value):
        return json.loads(json.dumps(value), parse_int=float)

    entries = project.run(program)
    assert len(entries) == sum(map(len, toolsets.values())) * len(laws.TARGETS)
    for name, key, target, tools in entries:
        ours = getattr(project.python.targets, target).tools(project.tool(name, key))
        assert same_json(tools, ours) or as_floats(tools) == as_floats(ours)


def test_the_whole_output_passes_tsc(built):
    assert built[0].type_errors("export {};") == ""


def test_each_format_agrees_on_the_suite_and_on_edits_of_it(shared, both):
    fields = {
        name: {"type": "string", "format": name} for name in sorted(CHECKED_FORMATS)
    }
    project = both(
        {"formats": {"tools": {"t": {"parameters": {"properties": fields}}}}}, ["mcp"]
    )
    chance, cases = random.Random(1), []
    for name in fields:
        path = shared / f"corpus/json-schema-suite/optional/format/{name}.json"
        groups = json.loads(path.read_bytes()) if path.exists() else []
        texts = [
            t["data"] for g in groups for t in g["tests"] if isinstance(t["data"], str)
        ]
        texts = texts or ["a/b.txt", "ab_c", "北京", "a-b=1"]
        # The two differ on a few rare characters of internationalized names.
        plain = [
            text
            for text in texts
            if name == "regex" or not re.search(r"(?i)xn--|[^\0-\x7f]", text)
        ]
        for _ in range(300):
            text = chance.choice(plain or texts)
            at = chance.randrange(len(text) + 1)
            new = "".join(
                chance.choices('aZ09-_.:/@[]%+ "#?\n~', k=chance.randrange(3))
            )
            texts.append(text[:at] + new + text[at + chance.randrange(2) :])
        cases += (
            ("formats", "t", None, json.dumps({name: text}), {}) for text in texts
        )
    project.assert_agree(cases)
