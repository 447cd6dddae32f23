"""A spec's regexes are translated by the compiler, and mean in JavaScript what they do in Python."""

import json

import pytest

from tests.typescript.both import CONFIG
from toolbake.backends.typescript import unicode_properties

# Each has a text that it matches and one that it does not.
PATTERNS = {
    r"(?i)^a\-b$|^c$": ("C", "a_b"),
    r"^(a(?i)b)c$": ("aBc", "aBC"),
    r"\Aa\z": ("a", "a\n"),
    r"\bé": (" é", "aé"),
    r"^\pL\p{greek}\P{ Lu }$": ("aαa", "aaa"),
    r"^[]\_a-c]+}$": ("]_b}", "d}"),
    r"^\x{41}\cA\0$": ("A\x01\0", "A"),
    r"^(?<n>a|b)\k<n>$": ("bb", "ab"),
    r"^a{2}{2}$": ("aaaa", "aa"),
    "(?x) ^a b # a comment [\n c$": ("abc", "a b c"),
    "^(?x:a b) c$": ("ab c", "abc"),
}


@pytest.mark.external
def test_each_gets_the_same_verdict_and_is_quoted_as_written(both):
    tools, cases = {}, []
    for number, (pattern, texts) in enumerate(PATTERNS.items()):
        field = {"type": "string", "pattern": pattern}
        tools[f"t{number}"] = {"parameters": {"properties": {"a": field}}}
        cases += (("s", f"t{number}", None, json.dumps({"a": t}), {}) for t in texts)
    project = both({"s": {"tools": tools}}, ["openai"])
    outcomes = project.assert_agree(cases, same_faults=True)
    assert ["decoded" in each for each in outcomes] == [True, False] * len(PATTERNS)


# JavaScript refuses `(?i)`, so a pattern that is not translated throws. No two are alike.
EVERYWHERE = """
tools:
  t:
    parameters:
      properties:
        tenant: {type: string, valueFrom: tenant, pattern: '(?i)^a'}
        queue: {type: string, enumFrom: queues, pattern: '(?i)^b'}
        map:
          type: object
          propertyNames: {pattern: '(?i)^c'}
          patternProperties: {'(?i)^cc': {type: integer}}
        other: {type: string, not: {pattern: '(?i)^d'}}
        either:
          anyOf:
            - {type: object, properties: {k: {type: string, pattern: '(?i)^e'}, n: {default: 1}}}
            - {type: object, properties: {k: {type: string, pattern: '(?i)^f'}, n: {default: 2}}}
    returns: {type: string, pattern: '(?i)^g'}
  shared: {returns: {$ref: '#/$defs/D0'}}
$defs:
  D100: {type: string, pattern: '(?i)^h'}
""" + "".join(
    f"  D{n}: {{type: [object, string], properties: {{a: {{$ref: '#/$defs/D{100 if n == 0 else 0}'}}, "
    f"b: {{$ref: '#/$defs/D{n + 1}'}}}}}}\n"
    for n in range(100)
)


@pytest.mark.external
def test_they_are_translated_wherever_they_stand(both):
    project = both({"s": EVERYWHERE}, ["openai"])
    assert "DEFINITIONS" in (project.root / "web/_data/tools/s.ts").read_text()
    given = {"tenant": "A", "queues": ["B"]}
    calls = [
        {"queue": "B", "map": {"CC": 1}, "other": "x"},
        {"map": {"x": 1}},
        {"map": {"CC": "1"}},
        {"other": "D"},
    ]
    cases = [("s", "t", None, json.dumps(call), {"given": given}) for call in calls]
    outcomes = project.assert_agree(cases, same_faults=True)
    assert ["decoded" in each for each in outcomes] == [True, False, False, False]
    program = """import { s } from "./web/index.ts";
    const { t, shared } = s.given(JSON.parse(process.argv[2])).TOOLS;
    const results = [[t, "G"], [t, "x"], [shared, { a: "H" }], [shared, { a: "x" }]];
    const runs = results.map(([tool, result]) => tool.bind(() => result).run({}).catch((error) => error.name));
    console.log(JSON.stringify([...await Promise.all(runs), t.parse({ either: { k: "F" } }).either.n]));"""
    results = project.run(program, json.dumps(given))
    assert results == ["G", "ToolError", {"a": "H"}, "ToolError", 2]


@pytest.mark.external
def test_javascript_knows_each_unicode_property(both):
    names = [*unicode_properties._CATEGORIES, *unicode_properties._BINARY]
    names += (f"scx={script}" for script in unicode_properties._SCRIPTS)
    program = """const names = JSON.parse(process.argv[2]);
    console.log(names.map((name) => new RegExp(`\\\\p{${name}}`, "u")).length);"""
    spelled = json.dumps([unicode_properties.property_name(name) for name in names])
    project = both({"s": "tools: {t: {}}"}, ["openai"])
    assert project.run(program, spelled) == len(names)


@pytest.mark.parametrize(
    ("schema", "part"),
    [
        (r"{type: string, pattern: '\p{Alnum}'}", r"\p{Alnum}"),
        (r"{type: string, pattern: '\b{start}a'}", "{"),
        ("{type: string, not: {pattern: '(?=a)(?>a)'}}", "(?>"),
        (r"{type: object, patternProperties: {'\p{^L}': {type: string}}}", r"\p{^L}"),
    ],
)
def test_one_that_javascript_cannot_run_stops_the_build(project, schema, part):
    spec = f"tools:\n  t:\n    parameters:\n      properties:\n        a: {schema}\n"
    project.write_specs({"s": spec})
    project.configure(["openai"], CONFIG)
    done = project.run("generate")
    assert done.code == 1 and not project.files() and not project.files("web")
    assert "specs/s.yaml:5:" in done.err and "error[bad-pattern]" in done.err
    assert f'"{part}"' in done.err and "`u` flag" in done.err
    project.configure(["openai"])
    assert project.run("generate").code == 0
