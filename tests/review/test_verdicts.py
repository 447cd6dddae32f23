"""What `diff` calls each kind of change to one tool."""

import jsonschema_rs
import pytest
import yaml

from tests.review.judging import changes_between, tool_of
from toolbake.runtime.core.schema_validator import compile_schema

CIRCLE = "{type: object, required: [kind], properties: {kind: {const: circle}, r: {type: %s}}}"
SQUARE = "{type: object, required: [kind], properties: {kind: {const: square}}}"
BY_ID = "{type: object, required: [id], properties: {id: {type: %s}}, additionalProperties: false}"
BY_NAME = "{type: object, required: [name], properties: {name: {}}, additionalProperties: false}"

# The first allows strictly less than the second.
NARROW_AND_WIDE = [
    ("{type: integer}", "{type: number}"),
    ("{type: string}", "{type: [string, 'null']}"),
    ("{type: string}", "{}"),
    ("{enum: [a]}", "{enum: [a, b]}"),
    ("{enum: [a, b]}", "{type: string}"),
    ("{const: true}", "{type: boolean}"),
    ("{enum: [1, 2]}", "{type: integer, minimum: 1, maximum: 3}"),
    ("{type: integer, maximum: 5}", "{type: integer, maximum: 6}"),
    ("{type: integer, minimum: 1, maximum: 5}", "{type: integer, minimum: 0, maximum: 5}"),
    ("{type: number, exclusiveMinimum: 0}", "{type: number, minimum: 0}"),
    ("{type: number, maximum: 0.25}", "{type: number, maximum: 0.3}"),
    ("{type: integer, maximum: 9007199254740992}", "{type: integer, maximum: 9007199254740993}"),
    ("{type: integer, multipleOf: 10}", "{type: integer, multipleOf: 5}"),
    ("{type: string, minLength: 1}", "{type: string}"),
    ("{type: string, maxLength: 9, format: email}", "{type: string, format: email}"),
    ("{type: string, pattern: '^[a-z]+$'}", "{type: string}"),
    ("{type: string, format: uuid}", "{type: string}"),
    ("{type: string, format: ipv4}", "{type: string}"),
    ("{type: array, maxItems: 2}", "{type: array, maxItems: 3}"),
    ("{type: array, uniqueItems: true}", "{type: array}"),
    ("{type: array, items: {enum: [a]}}", "{type: array, items: {type: string}}"),
    ("{type: array, prefixItems: [{}, {type: string}]}", "{type: array}"),
    ("{type: object, additionalProperties: {type: string}}", "{type: object}"),
    ("{type: object, properties: {a: {}}, required: [a]}", "{type: object, properties: {a: {}}}"),
    ("{type: object, properties: {a: {}}, additionalProperties: false}", "{type: object, properties: {a: {}}}"),
    ("{type: object, propertyNames: {maxLength: 2}}", "{type: object}"),
    ("{type: integer, not: {const: 1}}", "{type: integer}"),
    (CIRCLE % "number", f"{{oneOf: [{CIRCLE % 'number'}, {SQUARE}]}}"),
    (f"{{oneOf: [{SQUARE}, {CIRCLE % 'integer'}]}}", f"{{oneOf: [{CIRCLE % 'number'}, {SQUARE}]}}"),
    (f"{{oneOf: [{BY_ID % 'integer'}, {BY_NAME}]}}", f"{{oneOf: [{BY_ID % 'number'}, {BY_NAME}]}}"),
]  # fmt: skip


def holding(schema, part="parameters"):
    value = yaml.safe_load(schema)
    return tool_of({part: {"type": "object", "properties": {"x": value}}})


def verdicts(old, new):
    return [(c.id, c.message) for c in changes_between(tool_of(old), tool_of(new))]


@pytest.mark.parametrize("narrow, wide", NARROW_AND_WIDE)
@pytest.mark.parametrize("part", ["parameters", "returns"])
def test_narrower_calls_and_wider_results_break_and_the_reverse_is_safe(
    narrow, wide, part
):
    narrow, wide = holding(narrow, part), holding(wide, part)
    worse = (wide, narrow) if part == "parameters" else (narrow, wide)

    (change,) = changes_between(*worse)
    assert change.id == ("breaking-call" if part == "parameters" else "breaking-result")
    (example,) = change.example
    assert compile_schema(getattr(wide, part).schema).is_valid(example)
    assert not compile_schema(getattr(narrow, part).schema).is_valid(example)
    assert {change.id for change in changes_between(*worse[::-1])} == {"safe-change"}


@pytest.mark.parametrize(
    "one, other",
    [
        ("{type: integer, exclusiveMinimum: 0}", "{type: integer, minimum: 1}"),
        ("{type: integer, minimum: 1, maximum: 3}", "{enum: [3, 2, 1]}"),
        ("{type: [string, 'null']}", "{anyOf: [{type: 'null'}, {type: string}]}"),
        ("{allOf: [{type: string}, {maxLength: 3}]}", "{type: string, maxLength: 3}"),
        ("{const: 1}", "{enum: [1.0]}"),
    ],
)
def test_another_way_to_say_the_same_is_safe(one, other):
    for old, new in ((one, other), (other, one)):
        (change,) = changes_between(holding(old), holding(new))
        assert (change.id, change.message) == (
            "safe-change",
            "parameters: rewritten, with the same meaning",
        )


@pytest.mark.parametrize(
    "old, new",
    [
        ("{type: string, pattern: '^x{9}y$'}", "{type: string, pattern: '^x{8}y$'}"),
        ("{type: string, pattern: '^[a-z]+$'}", "{type: string, pattern: '^[a-z0-9]+$'}"),
        ("{type: string, format: uri}", "{type: string, format: uri-reference}"),
        ("{type: integer}", "{type: integer, not: {const: 7919}}"),
        ("{oneOf: [{type: string}, {const: kiwi}]}", "{oneOf: [{type: string}, {enum: [kiwi, lime]}]}"),
    ],
)  # fmt: skip
def test_what_cannot_be_proved_is_not_judged(old, new):
    found = changes_between(holding(old), holding(new))
    assert [change.id for change in found] == ["unjudged-change"]


def test_a_tools_own_examples_settle_a_doubt():
    def tool(pattern):
        properties = {"x": {"type": "string", "pattern": pattern}}
        return {"parameters": {"properties": properties}, "examples": [{"x": "AB-12"}]}

    change, _ = changes_between(
        tool_of(tool(r"^\w\w-\d+$")), tool_of(tool(r"^\w\w-\d$"))
    )
    assert (change.id, change.example) == ("breaking-call", ({"x": "AB-12"},))


A, A_B = (
    "properties: {a: {type: string}}",
    "properties: {a: {type: string}, b: {type: integer}}",
)
SHUT = "additionalProperties: false"


@pytest.mark.parametrize(
    "part, old, new, expected",
    [
        ("parameters", A, A_B, ("safe-change", 'parameter "b" is added, and optional')),
        ("parameters", f"{A}, {SHUT}", f"{A_B}, {SHUT}", ("safe-change", 'parameter "b" is added, and optional')),
        ("parameters", A, f"{A_B}, required: [b]", ("breaking-call", 'parameter "b" is added, and required')),
        ("parameters", A_B, A, ("breaking-call", 'parameter "b" is removed')),
        ("parameters", A, "properties: {c: {type: string}}", ("breaking-call", 'parameter "a" is renamed to "c"')),
        ("parameters", A, "properties: {a: {type: string, description: New.}}", ("wording-change", 'parameter "a": description added')),
        ("parameters", A, "properties: {a: {type: string, format: colour}}", ("wording-change", 'parameter "a": format added')),
        ("parameters", A, "properties: {a: {type: string, errorMessage: Text.}}", ("wording-change", "parameters: wording changed")),
        ("returns", f"{A}, {SHUT}", f"{A_B}, {SHUT}, required: [b]", ("safe-change", 'result "b" is added, and required')),
        ("returns", A_B, A, ("breaking-result", 'result "b" is removed')),
        ("returns", A, "properties: {c: {type: string}}", ("breaking-result", 'result "a" is renamed to "c"')),
    ],
)  # fmt: skip
def test_fields(part, old, new, expected):
    old, new = (f"{part}: {{type: object, {text}}}" for text in (old, new))
    assert verdicts(old, new) == [expected]


def test_a_new_field_that_types_a_key_of_a_map_breaks():
    old, new = (
        f"parameters: {{{text}, additionalProperties: true}}" for text in (A, A_B)
    )
    assert (
        "breaking-call",
        'parameter "b": type changed from any value to integer',
    ) in verdicts(old, new)


def test_a_property_named_like_an_annotation_is_no_wording():
    old, new = (
        f"parameters: {{properties: {{description: {{type: {t}}}}}}}"
        for t in ("string", "integer")
    )
    assert [id for id, _ in verdicts(old, new)] == ["breaking-call"]


@pytest.mark.parametrize(
    "old, new, id",
    [
        ("effect: read", "effect: idempotent", "breaking-effect"),
        ("effect: read", "{}", "breaking-effect"),
        ("{}", "effect: destructive", "breaking-effect"),
        ("effect: write", "effect: read", "breaking-guard"),
        ("returns: {type: string}", "{}", "breaking-result"),
        ("{}", "returns: {type: string}", "safe-change"),
        ("timeout: 5", "timeout: 9", "safe-change"),
        ("timeout: 9", "timeout: 5", "unjudged-change"),
        ("approval: true", "{}", "breaking-guard"),
        ("{}", "defer: true", "unjudged-change"),
        ("description: One.", "description: Two.", "wording-change"),
    ],
)
def test_the_rest_of_a_tool(old, new, id):
    assert [found for found, _ in verdicts(old, new)] == [id]


def linked(count, last, keys):
    """Types that each hold the next one under every key."""
    defs = {
        f"T{n}": {
            "type": "object",
            "required": list(keys),
            "properties": dict.fromkeys(keys, {"$ref": f"#/$defs/T{n + 1}"}),
        }
        for n in range(count)
    }
    schema = {"$ref": "#/$defs/T0", "$defs": defs | {f"T{count}": {"type": last}}}
    return tool_of({"parameters": schema})


def test_a_type_that_is_reached_by_a_billion_paths_is_listed_once_a_name():
    found = changes_between(linked(30, "number", "ab"), linked(30, "integer", "ab"))
    assert [(change.id, change.example) for change in found] == [
        ("breaking-call", ())
    ] * 2


def test_a_change_past_the_depth_limit_is_not_judged():
    (change,) = changes_between(linked(200, "number", "a"), linked(200, "integer", "a"))
    assert change.id == "unjudged-change" and "over 64 levels" in change.message


def test_a_change_in_a_recursive_type_has_an_example():
    def tree(most):
        name = {"type": "string", "maxLength": most}
        below = {"type": "array", "items": {"$ref": "#"}}
        return {"type": "object", "properties": {"below": below, "name": name}}

    (change,) = changes_between(*(tool_of({"parameters": tree(n)}) for n in (9, 3)))
    assert change.message == 'parameter "name": maxLength changed from 9 to 3'
    assert jsonschema_rs.is_valid(tree(9), change.example[0])


@pytest.mark.parametrize(
    "old, new, value",
    [
        ("{pattern: '^[A-Z]{3,5}$'", "{pattern: '^[A-Z]{3,4}$'", "AAAAA"),
        ("{pattern: '^#.', description: Such as `#ab`.", "{pattern: '^#\\d'", "#ab"),
    ],
)
def test_a_narrower_pattern_is_tried_on_likely_strings(old, new, value):
    old, new = (holding(f"{start}, type: string}}") for start in (old, new))
    assert changes_between(old, new)[0].example == ({"x": value},)


def test_a_keyword_that_reads_its_neighbours_is_never_taken_for_unchanged():
    old, new = (
        holding(
            "{type: object, allOf: [{properties: {a: {}, b: {}}}, "
            f"{{properties: {{{seen}}}, unevaluatedProperties: false}}]}}"
        )
        for seen in ("a: {}, b: {}", "a: {}")
    )
    (change,) = changes_between(old, new)
    assert change.kind in ("breaking", "unjudged")


def test_the_headers_that_the_model_reads_are_compared():
    old, new = (
        tool_of({"http": {"method": "GET", "path": "/", "response_headers": names}})
        for names in (["ETag", "X-Old"], ["etag", "X-New"])
    )
    assert [(c.id, c.message.split()[-1]) for c in changes_between(old, new)] == [
        ("breaking-result", "x-old"),
        ("unjudged-change", "x-new"),
    ]


def test_a_deep_change_with_no_example_is_judged_without_trying_every_surrounding():
    def nested(kind):
        code = {"type": "string", "pattern": "^x-y-z$"}  # which no sample matches
        schema = {"required": ["code"], "properties": {"code": code, "n": kind}}
        for _ in range(8):
            others = {name: {"type": "string"} for name in "abcdef"}
            schema = {"properties": {**others, "in": {"type": "object", **schema}}}
        return tool_of({"parameters": schema})

    [change] = changes_between(nested({"type": "string"}), nested({"type": "integer"}))
    assert (change.id, change.example) == ("breaking-call", ())
