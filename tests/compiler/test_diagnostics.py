"""Bad specs get a place, an id and a fix; specs as people save them compile the same."""

import json

import pytest

HEAD = "tools:\n  t:\n    parameters:\n      properties:\n"
GOOD = HEAD + "        a: {enum: [是, b], description: one}\n"


def field(text):
    return f"{HEAD}        a: {text}\n"


def asking(text):
    types = "{enum: [eur, usd]}\n        n: {type: string, format: decimal}"
    return f"{field(types)}    approval: {text}\n"


def problems(project):
    done = project.run("check", "--format", "json")
    found = json.loads(done.out)["diagnostics"]
    return [one for one in found if one["id"] != "stale-output"]


@pytest.mark.parametrize(
    ("spec", "id", "line", "fix"),
    [
        (field("{type: string, maxLenght: 3}"), "unknown-keyword", 5, '"maxLength"?'),
        (asking("{when: {required: [nn]}}"), "bad-condition", 7, "one of"),
        (asking("{when: {not: {properties: {b: {}}}}}"), "bad-condition", 7, "one of"),
        (asking("{when: {properties: {a: {const: EUR}}}}"), "bad-condition", 7, "eur"),
        (
            asking("{when: {properties: {n: {enum: [1]}}}}"),
            "bad-condition",
            7,
            "string",
        ),
        (
            asking("{when: {properties: {n: {minimum: 1}}}}"),
            "bad-condition",
            7,
            "string",
        ),
        (asking("{when: {n: {minimum: 1}}}"), "unknown-keyword", 7, '"properties"'),
        (asking("{when: n > 100}"), "wrong-value", 7, "exclusiveMinimum"),
        (asking("{when: {$ref: '#/$defs/No'}}"), "unresolved-reference", 7, "$defs"),
        (asking("{when: {properties: {n: {valueFrom: n}}}}"), "bad-slot", 7, "move"),
        (asking("{required: [n]}"), "unknown-key", 7, '"when"'),
        (asking("{}"), "wrong-value", 7, "when:"),
        (field("{type: strng}"), "wrong-value", 5, '"string"?'),
        (field("{type: string, required: true}"), "wrong-value", 5, "required"),
        (field("{minLength: '3'}"), "wrong-value", 5, "whole number"),
        (field("{pattern: '('}"), "bad-pattern", 5, ""),
        (field("{description: one, two}"), "unknown-keyword", 5, "quote"),
        (field("{$ref: '#/$defs/No'}"), "unresolved-reference", 5, "$defs"),
        (field("{$ref: '../x.yaml#/$defs/A'}"), "remote-reference", 5, "copy"),
        (field("{$ref: 'https://example.com/a'}"), "remote-reference", 5, "copy"),
        (field("{$id: a}"), "unsupported-keyword", 5, ""),
        (field("{$dynamicRef: '#a'}"), "unsupported-keyword", 5, ""),
        (field("{customTypePath: os.system}"), "unknown-keyword", 5, ""),
        (field("{type: integer, default: a}"), "bad-default", 5, "correct"),
        (
            field("{type: integer, minimum: 2, maximum: 1}"),
            "unsatisfiable",
            5,
            "bounds",
        ),
        (field("{type: string, format: datetime}"), "unknown-format", 5, "date-time"),
        (field("{type: integer, maxLength: 3}"), "idle-keyword", 5, '"maximum"?'),
        (
            field("{required: [nme], properties: {name: {}}}"),
            "unlisted-required",
            5,
            '"name"?',
        ),
        (field("{enum: []}"), "unsatisfiable", 5, ""),
        (field("{type: date}"), "wrong-value", 5, "format: date"),
        (field("{type: boolean, default: yes}"), "bad-default", 5, "true or false"),
        (field(r"{pattern: 'a\Z'}"), "bad-pattern", 5, "$"),
        (field("{$ref: #/$defs/X}") + "\n", "syntax", 5, "quotes"),
        (field("{type：string}"), "unknown-keyword", 5, "full-width"),
        ("description:\xa0a\ntools: {}\n", "syntax", 1, "no-break"),
        ("tools:\n<<<<<<< HEAD\n  a: {}\n=======\n", "syntax", 2, "merge conflict"),
        (f"```yaml\n{GOOD}```\n", "syntax", 1, "fence"),
        ("find: {description: Finds.}\n", "unknown-key", 1, '"tools"'),
        (field("{}") + "        a: {}\n", "duplicate-key", 6, "remove"),
        (field("{}") + "    examples: [1]\n", "bad-example", 6, "correct"),
        (field("{}") + "    efect: read\n", "unknown-key", 6, '"effect"?'),
        (field("{}") + "    cache: 5\n", "cache-needs-read", 6, "effect: read"),
        (field("{}") + "    after: [tt]\n", "unknown-tool", 6, ""),
        (
            "tools:\n  t:\n    parameters: {type: array}\n",
            "not-an-object",
            3,
            "properties",
        ),
        ("tools:\n\tt: {}\n", "syntax", 2, "space"),
        ("tools:\n  t: {description: [}\n", "syntax", 2, ""),
        (
            "$defs:\n  A: {$ref: '#/$defs/B'}\n  B: {$ref: '#/$defs/A'}\n",
            "reference-cycle",
            None,
            "property",
        ),
        ("tools:\n  - name: t\n", "wrong-value", 2, "no dashes"),
        ("closed: argument\ntools: {}\n", "wrong-value", 1, '"arguments"?'),
        ("tools: {t: {params: {}}}\n", "unknown-key", 1, '"parameters"?'),
        ("tools: {t: {timeout: 1e10}}\n", "wrong-value", 1, "seconds"),
        ("tools: {t: {backoff: 1}}\n", "unknown-key", 1, ""),
        ("tools: {}\n---\ntools: {}\n", "syntax", 3, ""),
        ("", "wrong-value", 1, "tools:"),
        (b"description: \xb1\xb1\xbe\xa9\n", "syntax", None, "UTF-8"),
    ],
)
def test_a_problem_has_an_id_a_place_and_a_fix(project, spec, id, line, fix):
    project.write("specs/s.yaml", spec)
    (found,) = problems(project)
    assert (found["id"], found["file"]) == (id, "specs/s.yaml")
    assert line in (None, found["line"])
    assert found["fix"] and fix in found["fix"]


def test_all_problems_come_together_with_their_source_lines(project):
    project.write_specs(
        {"a": field("{maxLenght: 1, typ: x}"), "b": "tool: {}\n", "c": GOOD}
    )
    done = project.run("generate")
    assert done.code == 1
    assert done.err.splitlines()[:3] == [
        'specs/a.yaml:5:13: error[unknown-keyword]: "maxLenght" is not a keyword; did you mean "maxLength"?',
        "    5 |         a: {maxLenght: 1, typ: x}",
        "      |             ^",
    ]
    assert done.err.count("error[") == 3
    assert not (project.root / "generated").exists()


@pytest.mark.parametrize("name", ["targets", "class", "_runtime", "_keys", "testing"])
def test_a_reserved_toolset_name_is_refused(project, name):
    project.write_specs({name: GOOD})
    assert [one["id"] for one in problems(project)] == ["bad-toolset-name"]


def test_a_file_that_takes_a_type_from_a_misnamed_one_is_not_compiled(project):
    page = {"type": "object", "properties": {"size": {"type": "integer"}}}
    parameters = {"properties": {"page": {"$ref": "class.yaml#/$defs/Page"}}}
    tool = {"description": "Lists.", "parameters": parameters}
    project.write_specs(
        {"class": {"$defs": {"Page": page}}, "a": {"tools": {"t": tool}}}
    )
    assert [one["id"] for one in problems(project)] == ["bad-toolset-name"]


def test_two_files_cannot_give_one_module(project):
    project.write_specs({"my-tools": GOOD, "sub/my_tools": GOOD})
    assert [one["id"] for one in problems(project)] == ["bad-toolset-name"]


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("s.yml", GOOD.encode()),
        ("s.yaml", GOOD.encode("utf-8-sig")),
        ("s.yaml", GOOD.encode("utf-16")),
        ("s.yaml", GOOD.replace("\n", "\r\n").encode()),
        ("s.yaml", f"%YAML 1.2\n---\n{GOOD}...\n".encode()),
        ("s.yaml", GOOD.replace("\n", "  \n\n").rstrip().encode()),
        (
            "s.yaml",
            (
                "x-base: &base {enum: [是, b], description: two}\n"
                + field("{<<: *base, description: one}")
            ).encode(),
        ),
    ],
)
def test_a_spec_as_people_save_it_gives_the_same_package(project, name, data):
    project.write("specs/s.yaml", GOOD)
    project.run("generate")
    (project.root / "specs/s.yaml").unlink()
    project.write(f"specs/{name}", data)
    assert project.run("check") == (0, "generated: up to date\n", "")


def test_yaml_scalars_are_what_they_look_like(project):
    project.write_specs(
        {"s": field("{type: [string, null], enum: [no, on, 12:30, 2026-01-02, null]}")}
    )
    shown = json.loads(project.run("show", "t", "--target", "mcp").out)
    assert shown["inputSchema"]["properties"]["a"] == {
        "type": ["string", "null"],
        "enum": ["no", "on", "12:30", "2026-01-02", None],
    }


def test_config_sets_the_level_of_any_id_for_the_project_or_a_tool(project):
    moved = {
        "parameters": {
            "properties": {"a": {"type": "string", "maxLength": 3, "default": 1}}
        }
    }
    project.write_specs({"s": {"tools": {"one": moved, "two": moved}}})
    project.configure(
        ["ollama"],
        'diagnostics = {constraint-moved = "error", bad-default = "ignore"}\n'
        'tool_diagnostics.two = {constraint-moved = "ignore"}',
    )
    found = [(one["id"], one["severity"], one["tool"]) for one in problems(project)]
    assert found == [("constraint-moved", "error", "s.one")]
    assert project.run("generate").code == 1


def test_github_annotations_keep_users_text_as_text(project):
    project.write_specs({"s": {"tools": {"t": {"a\n::error::b%": 1}}}})
    (line,) = project.run("check", "--format", "github").out.splitlines()
    assert line.startswith("::error file=specs/s.yaml,line=4,col=4,title=unknown-key::")
    assert "a%0A::error::b%25" in line
