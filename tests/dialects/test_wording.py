"""The words that lowering adds to a description, and the patterns that it puts there."""

import pytest

from tests.support import laws
from toolbake.lower.dialect_check import refusals
from toolbake.lower.dialects import DIALECTS

TEXT = {"type": "string"}
# name: (target, schema, the description that the model reads)
FIELDS = {
    "bounds": (
        "ollama",
        {"type": "integer", "maximum": 9, "minimum": 0},
        "At least 0; at most 9.",
    ),
    "exact": (
        "ollama",
        {**TEXT, "minLength": 3, "maxLength": 3},
        "Exactly 3 characters.",
    ),
    "no_limit": ("ollama", {**TEXT, "minLength": 0}, None),
    "machine": (
        "ollama",
        {"type": "integer", "format": "int64", "maximum": 2**53 - 1},
        None,
    ),
    "digits": ("ollama", {**TEXT, "format": "int64"}, "In int64 format."),
    "null_default": ("ollama", {"type": ["string", "null"], "default": None}, None),
    "said": (
        "ollama",
        {**TEXT, "default": "a", "description": "Defaults to 'a'."},
        "Defaults to 'a'.",
    ),
    "said_otherwise": (
        "ollama",
        {"type": "number", "default": 1, "description": "Default: 1.5"},
        "Default: 1.5\nDefault: 1.",
    ),
    "unicode": (
        "gemini",
        {**TEXT, "pattern": r"^\p{L}+$"},
        r"Text that matches the regex ^\p{L}+$",
    ),
    "negated": (
        "gemini_openapi",
        {**TEXT, "pattern": r"\P{L}"},
        r"Text that matches the regex \P{L}",
    ),
    "bracket": (
        "deepseek",
        {**TEXT, "pattern": r"[a][z[\]]"},
        r"Text that matches the regex [a][z[\]]",
    ),
    "escaped": ("deepseek", {**TEXT, "pattern": r"\[[a\[][b]"}, None),
    "unanchored": (
        "llama_cpp",
        {**TEXT, "pattern": "^a"},
        "Text that matches the regex ^a",
    ),
    "either": (
        "llama_cpp",
        {**TEXT, "pattern": "^a|b$"},
        "Text that matches the regex ^a|b$",
    ),
    "plain": ("llama_cpp", {**TEXT, "pattern": r"^(ab|c)\.[a-z0-9_-]{2,8}$"}, None),
    "length": ("vllm", {**TEXT, "minLength": 1}, "At least 1 character."),
    "host": ("vllm", {**TEXT, "format": "hostname"}, "In hostname format."),
    "day": ("vllm", {**TEXT, "format": "date"}, None),
    "decimals": ("vllm", {"type": "number", "maximum": 90}, "At most 90."),
    "fraction": ("vllm", {"type": "integer", "minimum": 0.5}, "At least 0.5."),
    "whole": ("vllm", {"type": ["integer", "null"], "minimum": 1, "maximum": 1}, None),
    "empty": (
        "vllm",
        {"type": "integer", "exclusiveMinimum": 0, "maximum": 0},
        "Greater than 0; at most 0.",
    ),
    "rounded": ("vllm", {"enum": [1, 2**53 + 1]}, "One of 1, 9007199254740993."),
    **{
        f"sent_{number}": ("vllm", {**TEXT, "pattern": pattern}, None)
        for number, pattern in enumerate(
            [r"^[\w.+*-]+@\d{1,3}\.(a|b)$", r"^\++[\u4e00-\u9fff é]*?$", "^[#-Z]$"]
        )
    },
    **{
        f"told_{number}": (
            "vllm",
            {**TEXT, "pattern": pattern},
            f"Text that matches the regex {pattern}",
        )
        for number, pattern in enumerate(
            ["^a", "a$", r"^a\$", "^a|b$", "^.$", "^[^/]$", r"^\s$", "^[A-z]$", '^"$']
        )
    },
}
NOTE = {"type": ["string", "null"], "maxLength": 4, "description": "Null clears it."}


@pytest.fixture(scope="module")
def pkg(build):
    optional = dict.fromkeys("abc", TEXT)
    tools = {
        "fields": {name: schema for name, (_, schema, _) in FIELDS.items()},
        "optional": optional,
        "patch": {**optional, "note": NOTE},
    }
    spec = {"tools": {n: {"parameters": {"properties": p}} for n, p in tools.items()}}
    targets = {"openai_strict", "moonshot", *(case[0] for case in FIELDS.values())}
    many = {"tools": {f"t{n}": {} for n in range(129)}}
    return build({"s": spec, "many": many}, sorted(targets))


def fields(pkg, target, tool):
    return laws.wire_schema(getattr(pkg.targets, target), pkg.s.TOOLS[tool])[
        "properties"
    ]


@pytest.mark.parametrize("name", FIELDS)
def test_a_field_reads_as_expected(pkg, name):
    target, schema, expected = FIELDS[name]
    field = fields(pkg, target, "fields")[name]
    assert field.get("description") == expected
    if "pattern" in schema:
        assert ("pattern" in field) is ("regex" not in (expected or ""))


def test_a_length_is_told_beside_a_repeated_group_only(build):
    listed = {
        name: {**TEXT, "pattern": pattern, "maxLength": 9}
        for name, pattern in {"group": "^(ab)+$", "plain": "^a+$"}.items()
    }
    parameters = {"properties": listed, "required": list(listed)}
    pkg = build({"s": {"tools": {"t": {"parameters": parameters}}}}, ["openai_strict"])
    sent = fields(pkg, "openai_strict", "t")
    assert sent["plain"] == listed["plain"]
    assert sent["group"] == {
        **TEXT,
        "description": "At most 9 characters.",
        "pattern": "^(ab)+$",
    }


def test_null_is_explained_once_only_where_it_has_one_meaning(pkg):
    strict = pkg.targets.openai_strict
    optional, patch = (
        laws.declaration(strict, pkg.s.TOOLS[n]) for n in ("optional", "patch")
    )
    assert optional["description"] == "Null to leave a field out."
    assert optional["parameters"]["properties"]["a"] == {"type": ["string", "null"]}
    assert "description" not in patch
    listed = patch["parameters"]["properties"]
    assert listed["a"]["description"] == "Null to leave out."
    assert listed["note"]["description"] == 'Null clears it.\n"__omit__" to leave out.'


def test_moonshot_gets_no_limit_beside_a_list_of_types(pkg):
    variants = fields(pkg, "moonshot", "patch")["note"]["anyOf"]
    assert variants == [{"type": "string", "maxLength": 4}, {"type": "null"}]


def test_only_deepseek_and_not_a_local_server_stops_at_128_tools(pkg):
    with pytest.raises(ValueError, match=r"129 tools \(at most 128\)"):
        pkg.targets.deepseek.tools(pkg.many)
    assert len(pkg.targets.vllm.tools(pkg.many)) == 129
    assert (pkg.targets.vllm.base_url, pkg.targets.vllm.api_key_env) == (
        "http://localhost:8000/v1",
        None,
    )


def test_a_title_is_dropped_only_if_it_says_no_more_than_the_name(build):
    fields = {"user_id": {"title": "User Id"}, "price": {"title": "Price ($)"}}
    pkg = build({"shop": {"tools": {"buy": {"parameters": {"properties": fields}}}}})
    sent = str(pkg.targets.openai.tools(pkg.shop))
    assert "Price ($)" in sent and "User Id" not in sent


@pytest.mark.parametrize(
    "field",
    [
        {"type": "number", "maximum": 1},
        {"type": "array", "items": {}, "minItems": 2, "maxItems": 1},
        {**TEXT, "pattern": "^.$"},
    ],
)
def test_the_last_check_finds_a_limit_that_should_be_in_words(field):
    schema = {"type": "object", "properties": {"v": field}}
    assert refusals(schema, DIALECTS["vllm"])
    assert not refusals(schema, DIALECTS["openai"])


def test_the_order_of_an_inner_tuple_is_told_once(build):
    schema = {"enum": ["innermost"]}
    for level in range(6):
        members = [schema, {"const": f"level {level}"}]
        schema = {"type": ["array", "null"], "prefixItems": members, "items": False}
    tools = {"t": {"parameters": {"properties": {"a": schema}}}}
    pkg = build({"s": {"tools": tools}}, ["ollama"])
    sent = laws.wire_schema(pkg.targets.ollama, pkg.s.TOOLS["t"])
    assert str(sent).count("Items, in order") == 6
