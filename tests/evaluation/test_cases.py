"""`cases` in a spec are checked against the tools, and generate nothing."""

import json
import textwrap
from pathlib import Path

import jsonschema
import pytest
import yaml

from tests.evaluation.sample import REFUND, SHOP
from tests.support.projects import REPOSITORY
from toolbake.spec.files import SpecFolder
from toolbake.spec.keys import editor_schema
from toolbake.spec.toolset import load_toolset

DESK = """
prefix: desk
tools:
  assign:
    parameters:
      oneOf:
        - {required: [team, user], additionalProperties: false, properties: {team: {type: string, enumFrom: teams}, user: {type: string}}}
        - {required: [queue], additionalProperties: false, properties: {queue: {type: integer}, user: {type: string}}}
  close:
    parameters: {required: [tenant], properties: {tenant: {type: integer, valueFrom: tenant}}}
"""


def load(cases):
    files = {
        "shop.yaml": f"{SHOP}cases:\n{textwrap.indent(cases, '  ')}",
        "desk.yaml": DESK,
    }
    folder = SpecFolder(Path(), files, lambda path: files[path].encode())
    return load_toolset(folder, "shop.yaml")


@pytest.mark.parametrize(
    "case, said",
    [
        ("tool: refnud", 'did you mean "refund"'),
        ("tool: pay_back", 'it is now called "refund"'),
        ("tool: close", 'write "desk.close"'),
        ("tool: desk.shut", 'desk.yaml has no tool "shut"'),
        ("tool: None", "tool: null"),
        ("tool: refund, arguments: {ordre: 7}", 'did you mean "order"'),
        ("tool: refund, arguments: {order: '7'}", "must be integer"),
        ("tool: refund, arguments: {order: 0}", "at least 1"),
        ("tool: refund, arguments: {items: [{skus: a}]}", 'no "items[0].skus"'),
        ("tool: refund, arguments: {labels: {any: 1}}", "must be string"),
        ("tool: refund, accept: {speed: [fast, quick]}", "speed"),
        ("tool: refund, accept: {speed: fast}", "give each argument a list"),
        ("tool: null, arguments: {order: 7}", "checks nothing"),
        ("tool: refund, forbidden: [cancle]", 'did you mean "cancel"'),
        ("tool: refund, forbidden: [refund]", "also expected"),
        ("tool: refund, allowed: [gone]", 'no tool "gone"'),
        ("tool: desk.assign, arguments: {team: a, queue: 1}", "no call of desk_assign"),
        ("tool: desk.assign, arguments: {team: c}, given: {teams: [a, b]}", "no call"),
        ("tool: desk.assign, given: {teams: [1]}", 'slot "teams" cannot take'),
        ("tool: desk.close, given: {tennant: 1}", 'did you mean "tenant"'),
        ("tool: desk.close, given: {tenant: acme}", "must be integer"),
        ("tool: desk.close, arguments: {tenant: 1}", "the model cannot set"),
        ("arguments: {order: 7}", 'a case needs a "tool"'),
        ("tool: refund, args: {}", 'did you mean "arguments"'),
        ("tool: null, history: [{assistant: Hi}]", "user must speak first"),
        ("tool: null, history: [{user: Hi, assistant: Hi}]", "a dash"),
        ("tool: null, history: [{role: user}]", "`user: TEXT`"),
        ("tool: null, history: [{user: Hi}, {tool: track, result: x}]", "order"),
        (
            "tool: null, history: [{user: Hi}, {tool: track, arguments: {order: 1}, result: {town: x}}]",
            "never returns",
        ),
    ],
)
def test_a_wrong_case_is_named_with_its_line(case, said):
    loaded = load(f"- {{prompt: Fine., tool: null}}\n- {{prompt: Do it., {case}}}")
    [problem] = loaded.diagnostics
    assert said in f"{problem.message}; {problem.fix}" and problem.severity == "error"
    assert problem.mark.line == SHOP.count("\n") + 3


@pytest.mark.parametrize(
    "case",
    [
        "tool: refund",
        "tool: shop.refund, arguments: {speed: fast, note: null}",
        "tool: refund, arguments: {items: [{count: 2}], labels: {any: key}}",
        "tool: desk.assign, arguments: {user: in both branches}",
        "tool: desk.desk_assign, arguments: {team: a}, given: {teams: [a], tenant: 1}",
        "tool: null, history: [{user: Hi}, {tool: track, arguments: {order: 1}, result: {day: 2}}]",
        "tool: null, history: [{user: Hi}, {tool: track, arguments: {order: 1}, result: Lost.}]",
        "tool: null, x-why: A comment.",
    ],
)
def test_a_case_need_give_only_what_matters(case):
    loaded = load(f"- {{prompt: Do it., {case}}}")
    assert (loaded.diagnostics, len(loaded.toolset.cases)) == ((), 1)
    jsonschema.validate(
        {"cases": yaml.safe_load(f"- {{prompt: Do it., {case}}}")},
        json.loads(editor_schema()),
    )


def test_cases_generate_nothing_and_a_rename_in_another_file_is_noticed(project):
    project.configure(["openai"], "[tool.toolbake.typescript]\noutput = 'ts'")
    project.write_specs({"shop": SHOP})
    assert project.run("generate").code == 0
    before = project.files(), project.files("ts")
    apart = {"cases": [REFUND | {"tool": "shop.refund"}]}
    project.write_specs(
        {"shop": f"cases: [{json.dumps(REFUND)}]\n{SHOP}", "evals": apart}
    )
    assert project.run("generate").code == 0
    assert (project.files(), project.files("ts")) == before

    project.write_specs({"shop": SHOP.replace("  refund:", "  repay:")})
    ran = project.run("generate")
    assert ran.code == 1 and "specs/evals.yaml:5:12: error[bad-case]" in ran.err


def test_an_update_keeps_the_cases_of_an_imported_spec(project):
    tool = {"name": "ping", "description": "Ping.", "input_schema": {"type": "object"}}
    project.write("net.json", json.dumps([tool]))
    assert project.run("import", "net.json").code == 0
    cases = "cases:\n  - {prompt: See if it is up., tool: ping}\n"
    project.write("specs/net.yaml", project.read("specs/net.yaml") + cases)
    project.write("net.json", json.dumps([tool, tool | {"name": "trace"}]))
    assert project.run("import", "--update").code == 0
    assert "trace:" in project.read("specs/net.yaml") and cases in project.read(
        "specs/net.yaml"
    )


def test_search_finds_the_tool_of_each_example_case(project):
    for spec in (REPOSITORY / "specs").iterdir():
        project.write(f"specs/{spec.name}", spec.read_bytes())
    ran = project.run("eval", "--search")
    assert ran.code == 0 and "14 of 14" in ran.out
