"""What handlers are given: names, absence, defaults, shared types and errors in own words."""

import ast
import inspect
import itertools
import json
from typing import Any

import black
import pytest
import yaml
from pydantic import TypeAdapter

from tests.support.laws import TARGETS, assert_sayable, oracle, parsed
from tests.support.projects import REPOSITORY
from toolbake.backends.python.module import toolset_files
from toolbake.config import PythonSettings
from toolbake.spec.files import SpecFolder
from toolbake.spec.toolset import load_toolset

ODD_NAMES = {
    "from": "from_",
    "_id": "id",
    "content-type": "content_type",
    "城市": "城市",
    "str": "str_",
    "list": "list_",
    "model_config": "model_config_",
    "userId": "userId",
    "user_id": "user_id",
    "user-id": "user_id_",
    "2fa": "field_2fa",
    "": "field",
    "µ": "μ",
    "self": "self",
    "register": "register_",
    "Config": "Config_",
    "__init__": "init",
    "Field": "Field_",
}
HOSTILE = (
    "\"\"\"''' \\N{x} \\u12 {{ 1/0 }} {% raw %}\nimport os\r\x00\u2028\u202e 😀 \\"
)
SHOP = """
closed: true
$defs:
  Node:
    type: object
    properties:
      children: {type: array, items: {$ref: "#/$defs/Node"}, default: []}
      twin: {$ref: "#/$defs/Node", default: {}}
  Json:
    anyOf:
      - type: [string, "null"]
      - {type: array, items: {$ref: "#/$defs/Json"}}
tools:
  update:
    parameters:
      required: [owner]
      properties:
        owner: {type: [string, null]}
        force: {type: boolean}
        note: {type: [string, null]}
        unit: {enum: [c, f], default: c}
        size: {type: integer, minimum: 1, default: 0}
        home: {$ref: "common.yaml#/$defs/Address", default: {city: Oslo}}
        point: {type: array, prefixItems: [{type: number}, {type: string}], minItems: 2, maxItems: 2}
        count: {type: integer}
        level: {enum: [0, 1]}
        huge: {enum: [1, 18446744073709551615, -18446744073709551615]}
        code: {type: string, pattern: "^[a-z]+$", errorMessage: {pattern: 只能用小写字母}}
  tree: {parameters: {$ref: "#/$defs/Node"}}
  nest: {parameters: {properties: {value: {$ref: "#/$defs/Json"}}}}
  find:
    parameters:
      properties: {all: {type: boolean}}
      oneOf:
        - {required: [id], properties: {id: {}}}
        - {required: [email], properties: {email: {}, host: {}}}
  hosted:
    parameters:
      required: [n]
      properties:
        n: {type: integer}
        api-key: {type: [string, null], minLength: 2, valueFrom: key}
        version: {type: string, default: v2, hidden: true}
        debug: {type: string, maxLength: 5, hidden: true}
    returns: {type: object}
  idle: {returns: {type: "null"}}
"""
COMMON = """
$defs:
  Address: {type: object, required: [city], properties: {city: {type: string}}}
  Team: {type: array, items: {$ref: "people.yaml#/$defs/Person"}}
"""
PEOPLE = """
prefix: hr
$defs:
  Person:
    type: object
    properties:
      home: {$ref: "common.yaml#/$defs/Address"}
      team: {$ref: "common.yaml#/$defs/Team"}
tools:
  hire: {parameters: {$ref: "#/$defs/Person"}}
"""


@pytest.fixture(scope="module")
def pkg(build):
    fields = {name: {"type": "string"} for name in ODD_NAMES}
    text = {"description": HOSTILE, "enum": [HOSTILE, "b"], "default": HOSTILE}
    odd = {
        "description": HOSTILE,
        "$defs": {HOSTILE: text, "Model": {"type": "string", "x-python-import": "os"}},
        "tools": {
            "names": {"parameters": {"properties": fields}},
            "clash": {
                "parameters": {
                    "properties": {
                        "a-b": {"default": {}},
                        "Model": {"$ref": "#/$defs/Model"},
                    }
                }
            },
            "object": {},
            "class": {},
            HOSTILE: {
                "description": HOSTILE,
                "parameters": {"properties": {HOSTILE: text}},
            },
        },
    }
    return build(
        {"shop": SHOP, "common": COMMON, "people": PEOPLE, "odd": odd}, TARGETS
    )


def test_any_property_name_has_its_own_attribute(pkg):
    tool, call = pkg.odd.TOOLS["names"], {name: f"<{name}>" for name in ODD_NAMES}
    args = tool.parse(call)
    assert {name: getattr(args, ODD_NAMES[name]) for name in call} == call
    assert tool.dump(args) == call
    for target in TARGETS:
        assert_sayable(tool, getattr(pkg.targets, target), [call, {"": "x"}, {}])


def test_a_python_name_is_only_another_key_on_the_wire(pkg):
    tool = pkg.odd.TOOLS["names"]
    args = tool.parse({"from_": 1})
    assert args.from_ is None
    assert tool.dump(args) == {"from_": 1}
    assert parsed(pkg.odd.TOOLS["clash"], {"a_b": False}) == {"a_b": False}
    assert parsed(tool, {"from_": 1, "from": "a"}) == {"from_": 1, "from": "a"}


@pytest.mark.parametrize("checked", [{"content-type": "checked"}, {}])
def test_an_unchecked_key_never_stands_in_for_a_checked_one(pkg, checked):
    call = {**checked, "content_type": "../x", "other": 1}
    args, wanted = pkg.odd.TOOLS["names"].parse(call), checked.get("content-type")
    nested = TypeAdapter(list[type(args)]).dump_python([args], by_alias=False)
    as_json = json.loads(args.model_dump_json(by_alias=False))
    for view in (dict(args), args.model_dump(by_alias=False), *nested, as_json):
        assert (view.get("content_type"), view["other"]) == (wanted, 1)
    assert args.content_type == wanted
    assert args.model_dump() == pkg.odd.TOOLS["names"].dump(args) == call
    assert "content-type" in args.model_json_schema(mode="serialization")["properties"]


def test_a_hosts_value_is_in_no_repr_or_error(pkg):
    args = pkg.shop.TOOLS["hosted"].parse({"n": 1}, given={"key": "sk-123"})
    assert (args.api_key, args.version) == ("sk-123", "v2")
    assert repr(args) == "HostedArgs(n=1)"
    with pytest.raises(ValueError) as caught:
        pkg.shop.HostedArgs(api_key="sk-123")
    assert "sk-123" not in str(caught.value)


def test_a_free_form_result_is_a_dict(pkg):
    assert pkg.shop.HostedResult == dict[str, Any]


def test_a_field_may_be_named_like_its_type(pkg):
    assert parsed(pkg.odd.TOOLS["clash"], {"Model": "x"}) == {"Model": "x"}


def test_a_description_with_escapes_suits_every_form_of_field(build):
    types = [
        {"type": "string"},
        {"type": ["string", "null"], "maxLength": 3},
        {"type": "string", "default": "a"},
        {"type": "string", "default": "a", "hidden": True},
        {"type": "string", "valueFrom": "v"},
        {"type": "object", "properties": {"b": {}}},
    ]
    forms = list(itertools.product(types, ["a", "from", "a-b"], [True, False]))
    tools = {
        f"t{number}": {
            "parameters": {
                "properties": {key: {**type, "description": HOSTILE}},
                "required": [key] * required,
            }
        }
        for number, (type, key, required) in enumerate(forms)
    }
    built = build({"s": {"tools": tools}}).s.TOOLS.values()
    for tool, (type, key, _) in zip(built, forms, strict=True):
        value = {} if type["type"] == "object" else "a"
        call = {} if type.keys() & {"hidden", "valueFrom"} else {key: value}
        args = tool.parse(call, given={"v": "a"})
        assert args.model_dump(exclude_none=True) == {key: value}


def test_users_text_stays_text(pkg):
    tool = pkg.odd.TOOLS[HOSTILE]
    assert tool.description == HOSTILE
    assert list(vars(tool.parse({})).values()) == [HOSTILE]
    assert parsed(tool, {HOSTILE: HOSTILE}) == {HOSTILE: HOSTILE}
    assert pkg.odd.__doc__.split() == HOSTILE.split()
    tree = ast.parse(inspect.getsource(pkg.odd))
    assert not [node for node in ast.walk(tree) if isinstance(node, ast.Import)]


def test_absent_null_and_default_stay_distinct(pkg):
    tool = pkg.shop.TOOLS["update"]
    args = tool.parse({"owner": None})
    assert (args.force, args.note, args.unit) == (None, pkg.ABSENT, "c")
    assert not args.note
    assert args.size is None  # its schema forbids its default
    assert args.home == pkg.common.Address(city="Oslo")
    assert tool.dump(args) == {"owner": None}
    assert tool.parse({"owner": "a", "note": None}).note is None
    assert parsed(tool, {"owner": "a", "unit": "c"}) == {"owner": "a", "unit": "c"}
    assert parsed(tool, {"owner": "a", "force": None}) is None
    assert parsed(tool, {}) is None


def test_pydantics_own_dump_leaves_out_what_was_omitted(pkg):
    args = pkg.shop.TOOLS["update"].parse({"owner": None})
    wanted = {"owner": None, "unit": "c", "home": {"city": "Oslo"}}
    assert args.model_dump() == json.loads(args.model_dump_json()) == wanted
    assert "default" not in args.model_json_schema()["properties"]["note"]


@pytest.mark.parametrize(
    ("call", "fault"),
    [
        (
            {"id": 1, "email": "a"},
            'matches several alternatives (give only one of "id", "email")',
        ),
        (
            {"id": 1, "host": "a"},
            "host: is not allowed beside the other keys and values (leave it out)",
        ),
        ({}, 'needs "id" or "email"'),
    ],
)
def test_a_fault_of_a_union_says_what_to_do(pkg, call, fault):
    with pytest.raises(ValueError) as caught:
        pkg.shop.TOOLS["find"].parse(call)
    assert str(caught.value) == fault


def test_a_default_is_not_shared_and_does_not_recurse(pkg):
    tool = pkg.shop.TOOLS["tree"]
    tool.parse({}).children.append(1)
    assert tool.parse({}).children == []
    assert tool.parse({}).twin is None


@pytest.mark.parametrize(
    ("field", "given", "got"),
    [
        ("count", 1.0, 1),
        ("count", 2**70, 2**70),
        ("point", [7, "a"], (7, "a")),
        ("huge", 2**64 - 1, 2**64 - 1),
        ("huge", 1.0, 1),
    ],
)
def test_values_arrive_in_their_python_types(pkg, field, given, got):
    args = pkg.shop.TOOLS["update"].parse({"owner": "a", field: given})
    assert repr(getattr(args, field)) == repr(got)


@pytest.mark.parametrize(
    "wrong",
    [
        {"count": "1"},
        {"count": True},
        {"level": True},
        {"huge": 2**64},
        {"force": 1},
        {"code": "a\n"},
        {"x": 1},
    ],
)
def test_nothing_is_coerced(pkg, wrong):
    with pytest.raises(pkg.InvalidArguments) as caught:
        pkg.shop.TOOLS["update"].parse({"owner": "a", **wrong})
    assert [fault.field for fault in caught.value.faults] == list(wrong)


def test_every_fault_is_listed_in_the_specs_own_words(pkg):
    with pytest.raises(ValueError) as caught:
        pkg.shop.TOOLS["update"].parse('{"code": "A", "home": {"city": 1}}')
    faults = {fault.field: fault.message for fault in caught.value.faults}
    assert faults.keys() == {"owner", "code", "home.city"}
    assert faults["code"] == "只能用小写字母"


def test_a_shared_type_is_one_class_even_when_files_refer_to_each_other(pkg):
    tool = pkg.people.TOOLS["hire"]
    args = tool.parse({"team": [{"home": {"city": "Oslo"}}]})
    assert type(args.team[0]) is pkg.people.Person
    assert type(args.team[0].home) is pkg.common.Address is pkg.shop.Address
    assert tool.name == "hr_hire"


def test_a_shared_type_follows_its_own_files_closed(pkg):
    call = {"owner": "a", "home": {"city": "Oslo", "floor": 3}}
    assert parsed(pkg.shop.TOOLS["update"], call) == call


def test_recursion_goes_to_any_depth_on_every_target(pkg):
    tree, nest = {}, "x"
    for _ in range(60):
        tree, nest = {"children": [tree]}, [nest]
    for target in TARGETS:
        on = getattr(pkg.targets, target)
        assert_sayable(pkg.shop.TOOLS["tree"], on, [tree])
        assert_sayable(pkg.shop.TOOLS["nest"], on, [{"value": nest}])


def test_a_class_with_a_forward_reference_dumps_its_own_keys(build):
    spec = """
    $defs:
      Link: {type: object, properties: {next-one: {$ref: "#/$defs/Chain"}}}
      Chain: {anyOf: [{type: string}, {$ref: "#/$defs/Link"}]}
    tools:
      echo:
        parameters: {properties: {chain: {$ref: "#/$defs/Chain"}}}
        returns: {$ref: "#/$defs/Chain"}
    """
    pkg = build({"s": spec})
    box = pkg.Toolbox(pkg.s.TOOLS["echo"].bind(lambda args: args.chain))
    (result,) = box.run([pkg.Call("echo", {"chain": {"next-one": {}}})])
    assert result.content == '{"next-one":{}}'


def test_a_null_result_is_checked_too(pkg):
    def status(value):
        box = pkg.Toolbox(pkg.shop.TOOLS["idle"].bind(lambda args: value))
        return box.run([pkg.Call("idle")])[0].status

    assert (status(None), status(1)) == ("ok", "failed")


@pytest.mark.parametrize(
    ("format", "good", "bad"),
    [
        ("date-time", "2026-01-02T03:04:05Z", "2026-01-02 03:04"),
        ("date", "2024-02-29", "2026-02-29"),
        ("time", "03:04:05+08:00", "25:00:00Z"),
        ("duration", "P1DT2H", "1 day"),
        ("email", "a@example.com", "a"),
        ("uri", "https://example.com/a", "/a"),
        ("uuid", "123e4567-e89b-12d3-a456-426614174000", "123"),
        ("hostname", "example.com", "-a"),
        ("ipv4", "192.0.2.1", "192.0.2"),
        ("ipv6", "2001:db8::1", "2001:::1"),
    ],
)
def test_common_formats_are_checked_and_stay_text(formats, format, good, bad):
    assert parsed(formats, {format: good}) == {format: good}
    assert parsed(formats, {format: bad}) is None


@pytest.fixture(scope="module")
def formats(build):
    names = "date-time date time duration email uri uuid hostname ipv4 ipv6".split()
    fields = {name: {"type": "string", "format": name} for name in names}
    return build(
        {"f": {"tools": {"t": {"parameters": {"properties": fields}}}}}
    ).f.TOOLS["t"]


@pytest.mark.parametrize(
    ("fields", "call"),
    [
        (
            {
                "a": {
                    "type": "integer",
                    "anyOf": [{"minimum": 0, "default": []}, {"type": "null"}],
                }
            },
            {},
        ),
        (
            {"a": {"oneOf": [{"format": "sql-identifier"}, {"type": "string"}]}},
            {"a": "1"},
        ),
        (
            {
                "a": {
                    "type": "object",
                    "additionalProperties": True,
                    "properties": {"b": {}},
                    "minProperties": 3,
                }
            },
            {"a": {"b": 1, "c": 2, "d": 3}},
        ),
        ({"a": {"prefixItems": [{"const": {}}, {"const": []}]}}, {"a": [{}, []]}),
    ],
)
def test_odd_combinations_stay_sayable(build, fields, call):
    pkg = build(
        {"s": {"tools": {"t": {"parameters": {"properties": fields}}}}}, TARGETS
    )
    for target in TARGETS:
        assert_sayable(pkg.s.TOOLS["t"], getattr(pkg.targets, target), [call])


def test_patterns_mean_what_jsonschema_rs_takes_them_to(build):
    patterns = [
        "^a$",
        r"^\d+$",
        r"^\w$",
        "^.$",
        "^[a-c'\"]{1,2}$",
        "a?{2}",
        "^(?!a)",
        "^😀$",
    ]
    fields = {pattern: {"type": "string", "pattern": pattern} for pattern in patterns}
    tools = {
        name: {"parameters": {"properties": {"a": field}}}
        for name, field in fields.items()
    }
    for pattern, tool in build({"s": {"tools": tools}}).s.TOOLS.items():
        for text in ("", "a", "a\n", "\r", "٣", "é", "'\"", "a{2}", "😀"):
            assert bool(parsed(tool, {"a": text})) is oracle(fields[pattern]).is_valid(
                text
            )


def test_adding_a_tool_renames_no_class(project):
    def classes(*names):
        inner = {"type": "object", "properties": {"a": {"type": "string"}}}
        tool = {"parameters": {"properties": {"item": inner}}, "returns": inner}
        project.write_specs({"s": {"tools": dict.fromkeys(names, tool)}})
        assert project.run("generate").code == 0
        tree = ast.parse(project.read("generated/s.py"))
        return {n.name for n in tree.body if isinstance(n, ast.ClassDef)} - {"Handlers"}

    alone = classes("get")
    assert alone == {"GetArgs", "GetArgsItem", "GetResult"}
    assert alone < classes("get_item", "get", "put")


def test_the_editor_schema_takes_the_example_specs_and_no_typo():
    editor = oracle(
        json.loads((REPOSITORY / "generated/spec.schema.json").read_bytes())
    )
    for path in REPOSITORY.glob("specs/*.yaml"):
        editor.validate(yaml.safe_load(path.read_bytes()))
    assert not editor.is_valid({"tools": {"a": {"parameters": {"maxLenght": 1}}}})


def test_a_toolset_without_handlers_is_one_file_of_classes_and_tools(tmp_path):
    folder = SpecFolder(tmp_path, ["s.yaml"], lambda _: b"tools: {t: {}}")
    toolset = load_toolset(folder, "s.yaml").toolset
    [(path, text)] = toolset_files(toolset, PythonSettings(), with_handlers=False)
    assert path == "s.py" and "class TArgs(" in text and "\nTOOLS: " in text
    assert not any(word in text for word in ("Handlers", "bind", "_keys"))
    assert black.format_str(text, mode=black.Mode()) == text


def test_fields_of_one_outline_keep_their_own_names_and_text(tmp_path):
    spec = """
$defs:
  A:
    type: object
    properties: {a-b: {type: string}, x: {$ref: "#/$defs/Fields", description: One.}}
  Fields:
    type: object
    required: [a-b, Placeholder0]
    properties:
      a-b: {type: integer}
      Placeholder0: {enum: [Placeholder0, PlaceholderPlaceholder1]}
      y: {$ref: "#/$defs/A", description: Placeholder1}
"""
    folder = SpecFolder(tmp_path, ["s.yaml"], lambda _: spec.encode())
    toolset = load_toolset(folder, "s.yaml").toolset
    [(_, text)] = toolset_files(toolset, PythonSettings())
    for lines in (
        'a_b: Annotated[_Omittable[str], Field(alias="a-b")] = None',
        'x: _Omittable[Fields] = None\n    """One."""',
        'a_b: Annotated[int, Field(alias="a-b")]',
        'Placeholder0: Literal["Placeholder0", "PlaceholderPlaceholder1"]',
        'y: _Omittable[A] = None\n    """Placeholder1"""',
    ):
        assert f"\n    {lines}\n" in text
