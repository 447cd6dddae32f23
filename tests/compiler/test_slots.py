"""The spec keys for host values, trimming, old names and forwarding, and the settings by language."""

import json
from pathlib import Path

import pytest

from toolbake.ir import EnumSlot, McpRoute
from toolbake.ir.rewrite import nodes
from toolbake.spec.files import SpecFolder
from toolbake.spec.toolset import load_toolset

TENANT = "{type: string, valueFrom: tenant}"


def load(tool, top=""):
    text = f"{top}\ntools:\n  t: {tool}\n"
    folder = SpecFolder(Path("specs"), ["a.yaml"], lambda _: text.encode())
    return load_toolset(folder, "a.yaml")


def compiled(tool, top=""):
    loaded = load(tool, top)
    assert not loaded.diagnostics
    return loaded.toolset.tools[0]


def with_properties(properties, more=""):
    return f"{{parameters: {{properties: {{{properties}}}, {more}}}}}"


@pytest.mark.parametrize("closed", ["true", "false"])
@pytest.mark.parametrize(
    ("parameters", "paths"),
    [
        (f"{{required: [tenant], properties: {{tenant: {TENANT}}}}}", [("tenant",)]),
        ("{properties: {tenant: {$ref: '#/$defs/Id'}}}", [("tenant",)]),
        ("{$ref: '#/$defs/Scope'}", [("tenant",)]),
        (
            "{properties: {a: {$ref: '#/$defs/Scope', examples: [{tenant: t}]}}}",
            [("a", "tenant")],
        ),
        (
            "{allOf: [{$ref: '#/$defs/Scope'}, {required: [tenant], properties: {b: {}}}]}",
            [("tenant",)],
        ),
        (
            "{properties: {a: {$ref: '#/$defs/Scope'}, b: {type: array, items: {$ref: '#/$defs/Scope'}}}}",
            [("a", "tenant"), ("b", None, "tenant")],
        ),
        (
            "{properties: {a: {anyOf: [{$ref: '#/$defs/Scope'}, {type: 'null'}]}}}",
            [("a", "tenant")],
        ),
        (
            "{properties: {a: {type: object, additionalProperties: {$ref: '#/$defs/Scope'}}}}",
            [("a", None, "tenant")],
        ),
        (
            "{properties: {a: {type: array, prefixItems: [{type: string}, {$ref: '#/$defs/Scope'}], items: false}}}",
            [("a", 1, "tenant")],
        ),
        (
            f"{{properties: {{tenant: {TENANT}}}, oneOf: [{{required: [a, tenant], properties: {{a: {{}}}}}}, {{required: [b, tenant], properties: {{b: {{}}}}}}]}}",
            [("tenant",)],
        ),
    ],
)
def test_a_host_field_has_a_path_and_is_not_offered(parameters, paths, closed):
    defs = f"{{Id: {TENANT}, Scope: {{type: object, required: [tenant], properties: {{tenant: {TENANT}, q: {{}}}}}}}}"
    tool = compiled(f"{{parameters: {parameters}}}", f"closed: {closed}\n$defs: {defs}")
    assert [field.path for field in tool.host_fields] == paths
    assert {field.value_from for field in tool.host_fields} == {"tenant"}
    assert all(field.schema == {"type": "string"} for field in tool.host_fields)
    assert "tenant" not in json.dumps(tool.offered.schema)
    assert "tenant" not in repr(tool.offered.shape)
    assert "tenant" in json.dumps(tool.parameters.schema)
    assert "valueFrom" not in json.dumps(tool.parameters.schema)


def test_a_shared_type_keeps_a_field_where_it_is_not_hidden():
    base = "{$ref: '#/$defs/Base'}"
    hiding = f"{{allOf: [{base}, {{properties: {{v: {{hidden: true}}}}}}]}}"
    tool = compiled(
        with_properties(f"a: {base}, b: {hiding}"),
        "$defs: {Base: {type: object, properties: {v: {default: 2}, w: {}}}}",
    )
    assert [(f.path, f.default) for f in tool.host_fields] == [(("b", "v"), (2,))]
    offered = tool.offered.schema["properties"]
    assert "v" in offered["a"]["properties"]
    assert '"v"' not in json.dumps(offered["b"])


def test_a_tool_with_no_host_field_is_offered_as_it_is():
    tool = compiled(with_properties("a: {type: string, hidden: false}"))
    assert tool.offered is tool.parameters
    assert tool.parameters.schema["properties"] == {"a": {"type": "string"}}


@pytest.mark.parametrize(
    ("schema", "kind", "nullable", "steps"),
    [
        ("{type: string, enumFrom: e}", "string", False, ()),
        ("{type: [integer, 'null'], enumFrom: e}", "integer", True, ()),
        ("{anyOf: [{type: string}, {type: 'null'}], enumFrom: e}", "string", True, ()),
        ("{$ref: '#/$defs/Text', enumFrom: e}", "string", False, ()),
        (
            "{type: array, items: {type: string, enumFrom: e}}",
            "string",
            False,
            ("items",),
        ),
        (
            "{anyOf: [{type: 'null'}, {type: string, enumFrom: e}]}",
            "string",
            False,
            ("anyOf", 1),
        ),
    ],
)
def test_an_enum_slot_has_a_pointer(schema, kind, nullable, steps):
    tool = compiled(with_properties(f"a: {schema}"), "$defs: {Text: {type: string}}")
    assert tool.enum_slots == (
        EnumSlot("e", kind, nullable, ("properties", "a", *steps)),
    )
    marked = [node for node in nodes(tool.offered.shape) if node.info.enum_from]
    assert [node.kind for node in marked] == [kind]
    assert "enumFrom" not in json.dumps(tool.offered.schema)


@pytest.mark.parametrize(
    ("tool", "id", "words"),
    [
        (
            with_properties("a: {hidden: true}", "required: [a]"),
            "bad-slot",
            "required and hidden",
        ),
        (
            with_properties(f"a: {{type: array, items: {TENANT}}}"),
            "bad-slot",
            "belong on a property",
        ),
        ("{parameters: {hidden: true}}", "bad-slot", "belong on a property"),
        (
            with_properties(f"a: {TENANT}, b: {{$ref: '#'}}"),
            "bad-slot",
            "contains itself",
        ),
        (
            with_properties(f"a: {TENANT}", "dependentRequired: {a: [b]}"),
            "bad-slot",
            "depends on it",
        ),
        (
            with_properties(f"a: {TENANT}", "minProperties: 1"),
            "bad-slot",
            "depends on it",
        ),
        (
            with_properties("a: {}", f"not: {{properties: {{a: {TENANT}}}}}"),
            "bad-slot",
            "in a condition",
        ),
        (
            with_properties(f"a: {{default: {{b: x}}, properties: {{b: {TENANT}}}}}"),
            "bad-slot",
            "this default sets",
        ),
        (
            f"{{parameters: {{anyOf: [{{properties: {{a: {TENANT}}}}}, {{properties: {{b: {{}}}}}}]}}}}",
            "bad-slot",
            "only some of the objects",
        ),
        (
            with_properties("a: {type: array, enumFrom: e}"),
            "bad-slot",
            "a string or an integer",
        ),
        (
            with_properties("a: {enum: [x], enumFrom: e}"),
            "bad-slot",
            "list these values",
        ),
        (
            with_properties("a: {type: string, enumFrom: e, valueFrom: v}"),
            "bad-slot",
            "not a hidden one",
        ),
        (with_properties("a: {valueFrom: 3}"), "wrong-value", "must be a name"),
        (with_properties("a: {valuefrom: v}"), "unknown-keyword", '"valueFrom"'),
        (
            with_properties("a: {valueFrom: v, default: 1}"),
            "idle-keyword",
            "never used",
        ),
        (
            f"{{examples: [{{a: x}}], parameters: {{properties: {{a: {TENANT}}}}}}}",
            "bad-example",
            "cannot set",
        ),
        (
            "{keep: [nmae], returns: {type: object, properties: {name: {}}}}",
            "unknown-path",
            '"name"',
        ),
        (
            "{keep: [a.b], returns: {type: object, properties: {a.b: {}}}}",
            "unknown-path",
            "[a.b]",
        ),
        ("{keep: [a..b]}", "wrong-value", "extra dot"),
        ("{keep: []}", "wrong-value", "one or more"),
        ("{aliases: [u]}\n  u: {}", "duplicate-alias", "already a tool"),
        ("{aliases: [x]}\n  u: {aliases: [x]}", "duplicate-alias", 'an alias of "t"'),
        ("{mcp: t, http: {method: GET, path: /}}", "wrong-value", "not both"),
        ("{mcp: {nmae: t}}", "unknown-key", '"name"'),
    ],
)
def test_what_is_unclear_is_reported_with_a_line_and_a_fix(tool, id, words):
    problem = load(tool).diagnostics[0]
    assert (problem.id, problem.mark.line >= 3, bool(problem.fix)) == (id, True, True)
    assert words in f"{problem.message} {problem.fix}"


def test_keep_passes_through_lists_unions_and_free_form_values():
    returns = "{type: array, items: {type: [object, 'null'], properties: {a: {type: array, items: {type: object, properties: {b: {}}}}, c.d: {}}}}"
    tool = compiled(f"{{keep: [a.b.anything, [c.d]], returns: {returns}}}")
    assert tool.keep == (("a", "b", "anything"), ("c.d",))


def test_tags_add_up_and_aliases_take_the_prefix():
    top = "prefix: desk\ndefaults: {tags: [all], repair: true}"
    tool = compiled("{tags: [agent], aliases: [old], check_returns: warn}", top)
    assert (tool.tags, tool.aliases) == (("all", "agent"), ("desk_old",))
    assert (tool.policy.repair, tool.policy.check_returns) == (True, "warn")


@pytest.mark.parametrize(
    ("tool", "name", "approval"),
    [
        ("{mcp: upstream}", "upstream", False),
        ("{mcp: {annotated: false}}", "t", True),
        ("{mcp: {annotated: false}, effect: write}", "t", False),
    ],
)
def test_a_forwarded_tool_with_no_annotations_needs_approval(tool, name, approval):
    spec = compiled(tool)
    assert (spec.mcp, spec.policy.approval) == (McpRoute(name), approval)


def test_an_alias_that_another_file_has_is_a_warning(project):
    project.configure(["openai"])
    project.write_specs({"a": "tools: {t: {aliases: [old]}}", "b": "tools: {old: {}}"})
    done = project.run("generate")
    assert done.code == 0
    assert 'toolset "a" also has an alias "old"' in done.err


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ("python]\nformats = 1", "true or false"),
        ("python]\nformat = true", 'did you mean "formats"'),
        ("python]\ntypes = {Order = 'a:Order'}", "common.Order"),
        ("python]\ntypes = {'a.Order' = 'a.Order'}", "support.domain:Order"),
        ("python]\ntypes = {'a.Order' = 'import os;a:Order'}", "its value a class"),
        ("python]\nruntime = '../shared'", "import path"),
        ("typescript]", 'has no "output"'),
    ],
)
def test_a_wrong_language_setting_is_told(project, table, words):
    project.configure(["openai"], f"[tool.toolbake.{table}")
    done = project.run("generate")
    assert done.code == 1 and "error[bad-config]" in done.err and words in done.err
