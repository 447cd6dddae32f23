"""Re-encodings as the model meets them, limits on a request, and targets of the user's own."""

import json
from pathlib import Path

import pytest

from tests.support.laws import (
    TARGETS,
    assert_sayable,
    declaration,
    parsed,
    wire_schema,
    writable,
)
from toolbake.jsonschema.keywords import walk
from toolbake.lower import tool as lowering

SPEC = """
tools:
  edit.row:
    parameters:
      properties:
        note: {type: [string, "null"], maxLength: 4}
        "size[]": {type: integer}
        tags: {type: object, additionalProperties: {type: integer}}
        pattern: {type: object, default: {pattern: x, $ref: y, title: z}}
        mode: {oneOf: [{enum: [a]}, {enum: [b]}]}
        sort:
          type: object
          additionalProperties: {enum: [1, -1, asc, {$meta: score}]}
          propertyNames: {type: string}
        deep:
          type: array
          maxItems: 3
          items:
            anyOf:
              - {type: string, pattern: "^a", minLength: 2}
              - {type: object, required: [n], properties: {n: {type: integer}}}
  edit_row:
    parameters:
      oneOf:
        - {required: [by, key], properties: {by: {const: name}, key: {type: string}}}
        - {required: [by, key], properties: {by: {const: id}, key: {type: integer}, all: {type: boolean}}}
"""
CALLS = {
    "edit.row": [
        {},
        {
            "note": None,
            "size[]": 1,
            "sort": {"a": "asc", "b": 1},
            "deep": ["ab", {"n": 1}],
        },
    ],
    "edit_row": [{"by": "name", "key": "7"}, {"by": "id", "key": 7}],
}
PROVIDERS = {
    name: {
        "base_url": "http://127.0.0.1:9/v1",
        "api_key_env": "GATEWAY_KEY",
        "model": f"{name}-model",
        "schema_policy": policy,
    }
    for name, policy in {
        "openai": "passthrough",
        "anthropic": "passthrough",
        "gemini": "flatten_union",
        "xai": "strip_unsupported",
    }.items()
}


@pytest.fixture(scope="module")
def pkg(build):
    config = """
    [tool.toolbake.target.gateway]
    wire = "openai_chat"
    dialect = "gemini_openapi"
    drop = ["pattern", "enum"]
    model = "gemini-2.5-pro"
    """
    return build({"s": SPEC}, [*TARGETS, "gateway"], config)


def keywords(target, tool):
    return {key for node in walk(wire_schema(target, tool)) for key in node}


@pytest.mark.parametrize("target", [*TARGETS, "gateway"])
def test_calls_come_back_unchanged(pkg, target):
    for name, calls in CALLS.items():
        assert_sayable(pkg.s.TOOLS[name], getattr(pkg.targets, target), calls)


def test_strict_mode_keeps_omit_and_null_apart(pkg):
    tool, strict = pkg.s.TOOLS["edit.row"], pkg.targets.openai_strict
    omitted = tool.encode({}, target=strict)
    assert (omitted["note"], omitted["tags"]) == ("__omit__", None)
    # "null clears it" must not be writable as a null that does nothing...
    assert not writable(strict, tool).is_valid({**omitted, "note": None})
    # ...but a saved conversation still offers that spelling.
    assert parsed(tool, {**omitted, "note": None}, strict) == {}
    assert tool.encode({"note": None}, target=strict)["note"] == {"value": None}
    pairs = [{"key": "a", "value": 1}]
    assert tool.encode({"tags": {"a": 1}}, target=strict)["tags"] == pairs
    assert parsed(tool, {"tags": pairs * 2}, strict) is None


def test_a_fault_names_the_field_as_the_model_saw_it(pkg):
    with pytest.raises(ValueError, match="^size: must be integer"):
        pkg.s.TOOLS["edit.row"].parse({"size": "x"}, target=pkg.targets.anthropic)
    with pytest.raises(ValueError, match=r"^tags\[0\]\.value: "):
        pairs = {"tags": [{"key": "a", "value": "x"}]}
        pkg.s.TOOLS["edit.row"].parse(pairs, target=pkg.targets.openai_strict)


def test_a_renamed_tool_collides_with_no_other_and_is_found(pkg):
    names = [entry["name"] for entry in pkg.targets.openai.tools(pkg.s)]
    assert names[1] == "edit_row" != names[0]
    box = pkg.Toolbox(
        *(tool.bind(lambda _, t=tool: t.name) for tool in pkg.s.TOOLS.values())
    )
    (result,) = box.run([pkg.Call(names[0], {}, target=pkg.targets.openai)])
    assert result.value == "edit.row"


def test_a_root_union_is_flattened_explained_and_still_enforced(pkg):
    tool, target = pkg.s.TOOLS["edit_row"], pkg.targets.anthropic
    assert wire_schema(target, tool) == {
        "type": "object",
        "properties": {
            "by": {"type": "string", "enum": ["name", "id"]},
            "key": {"type": ["string", "integer"]},
            "all": {"type": "boolean"},
        },
        "required": ["by", "key"],
    }
    assert '{by: "id", key: integer, all?}' in declaration(target, tool)["description"]
    assert parsed(tool, {"by": "id", "key": "7"}, target) is None


@pytest.mark.parametrize("target", TARGETS)
def test_a_default_reaches_the_model_untouched(pkg, target):
    field = wire_schema(getattr(pkg.targets, target), pkg.s.TOOLS["edit.row"])[
        "properties"
    ]["pattern"]
    default = {"pattern": "x", "$ref": "y", "title": "z"}
    in_words = json.dumps(default, separators=(",", ":"))
    assert field.get("default") == default or in_words in field["description"]


def test_a_decode_plan_is_built_only_where_it_is_needed(pkg):
    def planned(target):
        path = Path(pkg.__path__[0], f"_data/targets/{target}/s.json")
        records = json.loads(path.read_bytes())["tools"]
        return [name for name, record in records.items() if "plan" in record]

    assert planned("mcp") == planned("anthropic") and planned("gemini") == []
    assert planned("anthropic") == ["edit.row"]


def test_a_gateway_pairs_a_wire_with_another_dialect(pkg):
    gateway, tool = pkg.targets.gateway, pkg.s.TOOLS["edit.row"]
    assert gateway.tools(tool)[0]["type"] == "function"
    assert gateway.model == "gemini-2.5-pro"
    assert not keywords(gateway, tool) & {"pattern", "enum", "additionalProperties"}
    assert "regex ^a" in json.dumps(gateway.tools(tool))


def test_a_provider_file_gives_four_policies_on_one_gateway(build, tmp_path):
    (tmp_path / "providers.json").write_text(json.dumps({"providers": PROVIDERS}))
    pkg = build({"s": SPEC}, PROVIDERS, f"providers = '{tmp_path}/providers.json'")
    row, union = pkg.s.TOOLS.values()
    for name in PROVIDERS:
        target = getattr(pkg.targets, name)
        assert (target.base_url, target.model) == (
            "http://127.0.0.1:9/v1",
            f"{name}-model",
        )
        assert all(
            entry.keys() == {"type", "function"} for entry in target.tools(pkg.s)
        )
        assert wire_schema(target, union).keys() == {"type", "properties", "required"}
        for key, calls in CALLS.items():
            assert_sayable(pkg.s.TOOLS[key], target, calls)
        assert parsed(row, {"deep": ["bb"]}, target) is None
    assert {"oneOf", "pattern"} <= keywords(pkg.targets.anthropic, row)
    assert not {"oneOf", "anyOf"} & (
        keywords(pkg.targets.gemini, row) | keywords(pkg.targets.gemini, union)
    )
    assert wire_schema(pkg.targets.gemini, row)["properties"]["mode"]["enum"] == [
        "a",
        "b",
    ]
    assert not {"pattern", "minLength", "maxLength", "maxItems"} & keywords(
        pkg.targets.xai, row
    )


@pytest.mark.parametrize(
    ("config", "id", "words"),
    [
        ('targets = ["opnai"]', "bad-config", '"openai"?'),
        ('tagets = ["openai"]', "bad-config", '"targets"?'),
        ('targets = "openai"', "bad-config", "a list"),
        ('output = "."', "bad-config", "its own"),
        ("version = 2", "bad-config", "upgrade"),
        ('target.a = {wire = "opnai_chat"}', "bad-config", '"openai_chat"?'),
        (
            'target.a = {wire = "xai", drop = ["type"]}',
            "bad-config",
            "cannot be dropped",
        ),
        ('diagnostics = {syntax = "ignore"}', "bad-config", "stays an error"),
        ('providers = "none.json"', "bad-config", "no file"),
        (
            'target.a = {wire = "xai", api_key = "sk-SECRET"}',
            "literal-key",
            "api_key_env",
        ),
        ('target.a = {heat = 1, api_key = "sk-SECRET"}', "literal-key", "unknown key"),
        ('target.a = {api_key = "sk-SECRET"', "syntax", "TOML"),
        ('targets.a = {wire = "xai"}', "bad-config", "target.NAME"),
        (
            'target.a = {wire = "xai", api_key_env = "sk-SECRET"}',
            "literal-key",
            "api_key_env",
        ),
        (
            'target.a = {wire = "xai", base_url = "https://u:SECRET@a.example"}',
            "literal-key",
            "",
        ),
    ],
)
def test_bad_config_is_refused_at_its_line(project, config, id, words):
    project.write("pyproject.toml", f"[tool.toolbake]\n{config}\n")
    done = project.run("generate")
    assert done.code == 1
    assert (
        f"error[{id}]" in done.err
        and "pyproject.toml:2:" in done.err
        and words in done.err
    )
    assert "SECRET" not in done.err


def test_a_provider_that_is_not_listed_is_a_warning(project):
    project.configure(["open_router"], 'providers = "p.json"')
    project.write("p.json", '{"providers": {"Open-Router": {}, "other": {}}}')
    done = project.run("generate")
    assert "\nopen_router" in project.read("generated/targets.py")
    assert done.err.startswith(
        'p.json:1:36: warning[unused-target]: nothing is built for "other"'
    )


def test_anthropics_limits_hold_per_toolset_and_when_combined(build):
    def tool(optional):
        return {
            "parameters": {
                "properties": {f"f{n}": {"type": "string"} for n in range(optional)}
            }
        }

    many = {"tools": {"wide": tool(25), **{f"t{n}": tool(1) for n in range(21)}}}
    pkg = build(
        {"many": many, "more": {"tools": {"other": tool(1)}}}, ["anthropic_strict"]
    )
    target = pkg.targets.anthropic_strict
    assert ["strict" in entry for entry in target.tools(pkg.many)] == [
        False,
        *[True] * 20,
        False,
    ]
    with pytest.raises(ValueError, match=r"21 strict tools \(at most 20\)"):
        target.tools(pkg.many, pkg.more)


def test_too_many_tools_for_one_request_is_told_before_anything_is_sent(build):
    pkg = build({"many": {"tools": {f"t{n}": {} for n in range(129)}}}, ["openai_chat"])
    with pytest.raises(ValueError, match=r"129 tools \(at most 128\)"):
        pkg.targets.openai_chat.tools(pkg.many)


def test_output_that_the_provider_would_refuse_fails_the_build(project, monkeypatch):
    monkeypatch.setattr(lowering, "describe", lambda shape, context: shape)
    project.configure(["ollama"])
    project.write_specs({"s": SPEC})
    done = project.run("generate")
    assert done.code == 1
    assert (
        'error[not-accepted]: target "ollama" refuses the keyword "maxLength"'
        in done.err
    )


def test_what_differs_between_branches_is_told_of_each(build):
    def branch(kind, default):
        fields = {
            "kind": {"const": kind, "description": f"As {kind}."},
            "n": {"type": "integer", "default": default, "description": "Count."},
        }
        return {"required": ["kind"], "properties": fields}

    levels = [
        {"const": "lo", "title": "Low", "description": "Whenever."},
        {"const": "hi"},
    ]
    spec = {
        "$defs": {
            "Deal": {
                "properties": {"level": {"oneOf": levels, "description": "How urgent."}}
            }
        },
        "tools": {
            "查询": {"parameters": {"oneOf": [branch("text", 1), branch("rich", 7)]}},
            "deal": {"parameters": {"$ref": "#/$defs/Deal"}},
        },
    }
    pkg = build({"s": spec}, ["anthropic", "gemini_openapi"])
    union, deal = pkg.s.TOOLS.values()
    assert declaration(pkg.targets.anthropic, union)["description"].split("\n")[1:] == [
        '- {kind: "text" (As text.), n?: integer (default: 1)}',
        '- {kind: "rich" (As rich.), n?: integer (default: 7)}',
        'Stands for "查询".',
    ]
    assert wire_schema(pkg.targets.anthropic, union)["properties"]["n"] == {
        "type": "integer",
        "description": "Count.",
    }
    assert wire_schema(pkg.targets.anthropic, deal).keys() == {"type", "properties"}
    assert wire_schema(pkg.targets.gemini_openapi, deal)["properties"]["level"] == {
        "type": "STRING",
        "description": 'How urgent.\n"lo": Low; Whenever.',
        "enum": ["lo", "hi"],
    }


def test_an_impossible_tool_still_shows_its_fields(build):
    fields = {"id": {"enum": [], "description": "Which."}, "text": {"type": "string"}}
    spec = {"tools": {"t": {"parameters": {"properties": fields, "required": ["id"]}}}}
    pkg = build({"s": spec}, TARGETS)
    assert parsed(pkg.s.TOOLS["t"], {"id": None}) is None
    for target in TARGETS:
        shown = wire_schema(getattr(pkg.targets, target), pkg.s.TOOLS["t"])[
            "properties"
        ]
        assert shown.keys() == fields.keys() and "Which." in shown["id"]["description"]


@pytest.mark.parametrize("name", ["gone.json", "9" * 5000], ids=["missing", "too long"])
def test_a_provider_file_that_is_not_there(project, name):
    project.configure(["openai"], f'providers = "{name}"')
    ran = project.run("generate")
    assert ran.code == 1 and "pyproject.toml:3:" in ran.err
    assert "there is no file" in ran.err
