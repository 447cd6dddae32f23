"""Python and TypeScript give each call the same verdict and the same value, on every target.

TOOLBAKE_SEEDS=100-200 runs more random schemas.
"""

import json
import os
import random

import pytest
import yaml

from tests.arguments import test_repair as repair_tests
from tests.arguments.conftest import SHOP
from tests.support import laws
from tests.support.random_schemas import Drawer, drawn_tools
from tests.typescript.both import on_targets

pytestmark = pytest.mark.external
FIRST, LAST = map(int, os.environ.get("TOOLBAKE_SEEDS", "1-2").split("-"))


def with_slips(value, chance):
    """A value with the mistakes that repair is for, and with others, at random places."""
    if isinstance(value, dict):
        value = {key: with_slips(member, chance) for key, member in value.items()}
    if isinstance(value, list):
        value = [with_slips(member, chance) for member in value]
    if chance.random() > 0.2:
        return value
    slips = [json.dumps(value), json.dumps(json.dumps(value)), None, ""]
    slips += value[:1] * 3 if isinstance(value, list) else []
    slips += [value.upper()] * 2 if isinstance(value, str) else []
    return chance.choice(slips)


def with_text_slip(text, chance):
    slips = [text, text, f"```json\n{text}\n```", f"{text[:-1]},{text[-1]}", text[:-1]]
    return chance.choice([*slips, text.replace("a", "\\_"), text.replace("a", "\n")])


@pytest.mark.parametrize("seed", range(FIRST, LAST + 1))
def test_random_schemas(both, seed):
    tools = drawn_tools(seed, 25, calls=12)
    spec = {"tools": {name: {"parameters": s} for name, (s, _) in tools.items()}}
    spec["defaults"] = {"effect": "read"}  # so that repair may leave fields out
    project = both({"open": spec, "shut": {"closed": True, **spec}}, laws.TARGETS)
    drawer, chance, cases = Drawer(seed), random.Random(seed), []
    for toolset in ("open", "shut"):
        for key, (_, calls) in tools.items():
            cases += on_targets(project, toolset, key, calls, laws.TARGETS)
            for target in laws.TARGETS:
                on = getattr(project.python.targets, target)
                wire = laws.wire_schema(on, project.tool(toolset, key))
                written = drawer.value(wire, wire.get("$defs", {}))
                cases.append((toolset, key, target, json.dumps(written), {}))
    for toolset, key, target, text, _ in chance.sample(cases, 6000):
        faulty = json.dumps(with_slips(json.loads(text), chance))
        cases.append(
            (toolset, key, target, with_text_slip(faulty, chance), {"repair": True})
        )
    outcomes = project.assert_agree(cases)
    assert 0.15 < sum("decoded" in each for each in outcomes) / len(outcomes) < 0.85


def test_a_default_that_javascript_would_round_is_refused(both):
    field = {"type": "integer", "default": 2**63 - 1}
    spec = {"tools": {"t": {"parameters": {"properties": {"most": field}}}}}
    calls = ["{}", '{"most": 1}']
    project = both({"s": spec}, ["openai"])
    project.assert_agree(("s", "t", None, call, {}) for call in calls)


DEFAULTS = """
tools:
  t:
    parameters:
      allOf:
        - properties: {merged: {type: integer, default: 1}}
      properties:
        account: {type: object, valueFrom: account, properties: {plan: {type: string, default: free}}}
        size:
          anyOf:
            - type: object
              properties: {n: {type: integer, maximum: 9}, box: {type: string, default: small}}
            - type: object
              properties: {n: {type: integer, minimum: 10}, box: {type: string, default: large}}
"""


def test_defaults_reach_merged_fields_host_values_and_the_variant_within_bounds(both):
    case = "s", "t", None, '{"size": {"n": 10}}', {"given": {"account": {}}}
    (outcome,) = both({"s": DEFAULTS}, ["openai"]).assert_agree([case])
    assert outcome["parsed"] == {
        "merged": 1,
        "account": {"plan": "free"},
        "size": {"n": 10, "box": "large"},
    }


SPEC = r"""
closed: true
tools:
  open ticket:
    effect: read
    aliases: [create_ticket]
    parameters:
      required: [tenant, queue]
      properties:
        tenant: {type: string, valueFrom: tenant}
        version: {type: string, default: v2, hidden: true}
        queue: {type: string, enumFrom: queues}
        levels: {type: array, items: {type: [integer, "null"], enumFrom: levels}}
        lines:
          type: array
          items:
            type: object
            properties:
              by: {type: string, valueFrom: tenant}
              unit: {enum: [piece, box], default: piece}
        $top: {type: integer, maximum: 5, errorMessage: Give at most 5.}
        note: {type: [string, "null"]}
        at: {type: string, format: date-time}
        path: {type: string, format: relative-path}
        code: {type: string, pattern: '(?i)^ab\-\d+$'}
        counts: {type: object, additionalProperties: {type: integer}}
        size: {type: number}
        id: {type: integer}
        constructor: {type: string}
        __proto__: {type: object, properties: {admin: {type: boolean, default: false}}}
        who:
          oneOf:
            - {type: object, required: [id], properties: {id: {type: integer}}}
            - {type: object, required: [email], properties: {email: {type: string, format: email}}}
"""
GIVEN = {"tenant": "acme", "queues": ["billing", 'it\'s "odd"'], "levels": [1, 2]}
MEMBERS = r"""
"tenant": "other"|"version": "v1"|"levels": [1, null]|"levels": [3]|"levels": "2"|"lines": [{}]
|"lines": [{"by": "me"}]|"lines": {"unit": "BOX"}|"$top": 6|"$top": "3"|"top": 6|"note": null
|"note": "__omit__"|"note": {"value": null}|"note": 1|"at": "2030-01-31T12:00:00"|"at": null
|"at": "2030-01-31T12:00:00Z"|"path": "../x"|"code": "AB-1"|"code": "b"|"counts": "x"
|"counts": {"__proto__": 1, "constructor": 2}|"counts": [{"key": "__proto__", "value": 1}]
|"counts": [{"key": "a", "value": "b"}]|"counts": [{"key": "a", "value": 1}, {"key": "a", "value": 2}]
|"size": 0.99999999999999999999|"size": 1e300|"id": 9007199254740992|"id": 3.0|"id": 1, "id": 2
|"constructor": "a"|"constructor": 1|"__proto__": {}|"__proto__": {"admin": true}
|"who": {"id": 1, "email": ""}|"who": {}|"who": {"email": "a"}|"note": "\ud800"
"""


@pytest.fixture(scope="module")
def desk(both):
    return both({"desk": SPEC}, laws.TARGETS)


def test_the_cases_of_pythons_own_repair_tests(both):
    reads = {**yaml.safe_load(SHOP), "defaults": {"effect": "read"}}
    project = both({"shop": reads}, ["openai_strict", "gemini_openapi"])
    members = [
        *(
            case[:2]
            for case in cases_of(repair_tests.test_a_value_with_one_meaning_is_mended)
        ),
        *cases_of(repair_tests.test_anything_else_is_refused),
        *(
            next(iter(written.items()))
            for written, _ in cases_of(repair_tests.test_the_forms_of_a_strict_target)
        ),
    ]
    texts = [("find", json.dumps({"word": "a", key: value})) for key, value in members]
    texts += [
        ("find", t) for t, _ in cases_of(repair_tests.test_text) if isinstance(t, str)
    ]
    texts += [("nest", '{"it": ' + "[1, " * 40 + '"x"' + "]" * 40 + "}")]
    outcomes = project.assert_agree(
        ("shop", key, target, text, {"repair": True})
        for key, text in texts
        for target in (None, "openai_strict", "gemini_openapi")
    )
    assert 0.3 < sum("decoded" in each for each in outcomes) / len(outcomes) < 0.7


def cases_of(test):
    return test.pytestmark[0].args[1]


@pytest.mark.parametrize("repair", [False, True])
def test_slots_odd_keys_and_the_words_of_faults(desk, repair):
    texts = [f'{{"queue": "billing", {member}}}' for member in MEMBERS.split("|")]
    options = {"given": GIVEN, "repair": repair}
    cases = [
        ("desk", "open ticket", t, text, options)
        for t in (None, *laws.TARGETS)
        for text in texts
    ]
    cases = [case for case in cases if "\\ud800" not in case[3] or not case[2]]
    outcomes = desk.assert_agree(cases, same_faults=True)
    filled = {
        "tenant": "acme",
        "version": "v2",
        "lines": [{"by": "acme", "unit": "piece"}],
    }
    assert {
        "decoded": {"queue": "billing", "lines": [{}]},
        "parsed": {"queue": "billing", **filled},
    } in outcomes


@pytest.mark.parametrize(
    "queues", [GIVEN["queues"], [], [f"queue {n}" for n in range(2000)]]
)
def test_each_request_has_the_same_tools(desk, queues):
    given = {**GIVEN, "queues": queues}
    program = """import { desk, targets } from "./web/index.ts";
    const tools = desk.given(JSON.parse(process.argv[2]));
    console.log(JSON.stringify(Object.values(targets).map((t) => [t.name, t.tools(tools)])));"""
    toolbox = desk.python.Toolbox(desk.tool("desk", "open ticket").bind(print)).given(
        **given
    )
    assert dict(desk.run(program, json.dumps(given))) == {
        name: getattr(desk.python.targets, name).tools(toolbox.tools)
        for name in laws.TARGETS
    }


def test_an_integer_is_refused_and_not_rounded(desk):
    program = """import { desk } from "./web/index.ts";
    const tool = desk.given(JSON.parse(process.argv[2])).TOOLS["open ticket"];
    const numbers = ["9007199254740993", "9007199254740993.0", "-18446744073709551616", "0.99999999999999999999", "1e400"];
    const texts = numbers.map((number) => `{"queue": "billing", "id": ${number}}`);
    const inputs = [...texts, JSON.parse(texts[0]), { queue: "billing", id: 2n }, { queue: "billing", id: 2 ** 53 - 1 }];
    console.log(JSON.stringify(inputs.map((input) => {
      try { return tool.parse(input).id; } catch (error) { return error.name; }
    })));"""
    assert desk.run(program, json.dumps(GIVEN)) == [
        *["InvalidArguments"] * 7,
        2**53 - 1,
    ]


def test_odd_keys_are_data_and_nothing_is_shared(desk):
    program = """import assert from "node:assert/strict";
    import { desk, targets } from "./web/index.ts";
    const tools = desk.given(JSON.parse(process.argv[2]));
    const tool = tools.TOOLS["open ticket"];
    const args = tool.parse('{"queue": "billing", "__proto__": {"admin": true}}');
    assert.deepEqual([args.admin, args.constructor, ({}).admin], [undefined, undefined, undefined]);
    assert.equal(desk.TOOLS["constructor"], undefined);

    const input = { queue: "billing", lines: [{}] };
    tool.parse(input);
    assert.deepEqual(input, { queue: "billing", lines: [{}] });
    targets.openai.tools(tools)[0].parameters.properties = {};
    assert.ok(targets.openai.tools(tools)[0].parameters.properties.queue);

    for (const name of ["open_ticket", "open ticket", "create_ticket"]) assert.equal(targets.openai.find(name, tools), tool);
    for (const name of ["constructor", "functions.open_ticket"]) assert.equal(targets.openai.find(name, tools), undefined);
    assert.throws(() => targets.openai.tools(desk), /"tenant" is missing/);
    assert.throws(() => tools.given({ tenant: 12345 }).TOOLS["open ticket"].decode({}), (e) => e instanceof TypeError && !/12345/.test(e.message));
    assert.throws(() => tool.decode("[".repeat(100_000) + "]".repeat(100_000)), /nested more than 200/);
    console.log("true");"""
    assert desk.run(program, json.dumps(GIVEN))
