"""With another default, the same call of a write does something else."""

import pytest

from tests.review.judging import changes_between, tool_of

PLACES = [
    "properties: {a: X}",
    "properties: {a: {properties: {b: {items: {properties: {c: X}}}}}}",
    "properties: {a: {additionalProperties: {properties: {b: X}}}}",
    "properties: {a: {prefixItems: [{properties: {b: X}}]}}",
    "properties: {a: {$ref: '#/$defs/A'}}, $defs: {A: X}",
    "properties: {a: {$ref: '#/$defs/A'}}, $defs: {A: {properties: {b: X, c: {$ref: '#/$defs/A'}}}}",
    "allOf: [{properties: {a: X}}, {properties: {b: {}}}]",
    "properties: {a: {anyOf: [{type: 'null'}, {type: object, properties: {b: X}}]}}",
    "properties: {a: {oneOf: [{properties: {k: {const: 1}}}, {properties: {k: {const: 2}, b: X}}]}}",
    "properties: {a: {patternProperties: {^b: {properties: {c: X}}}}}",
    "if: {required: [b]}, then: {properties: {a: X}}",
    "if: {required: [b]}, then: {$ref: '#/$defs/A'}, else: {$ref: '#/$defs/A'}, $defs: {A: {properties: {a: X}}}",
    "if: {required: [b]}, then: {$ref: '#/$defs/A'}, $defs: {A: {properties: {a: X}}}",
    "properties: {b: {}}, anyOf: [{required: [b]}, {properties: {a: X}}]",
    "dependentSchemas: {b: {properties: {a: X}}}",
]  # fmt: skip
NONE, ONE, TWO = (f"{{type: integer{d}}}" for d in ("", ", default: 1", ", default: 2"))


def ids(old, new, effect="write"):
    tools = (tool_of(f"{{effect: {effect}, parameters: {{{p}}}}}") for p in (old, new))
    return {change.id for change in changes_between(*tools)} - {"safe-change"}


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize("old, new", [(ONE, TWO), (NONE, ONE), (ONE, NONE)])
def test_it_breaks_a_write_at_any_depth(place, old, new):
    assert "breaking-default" in ids(place.replace("X", old), place.replace("X", new))


@pytest.mark.parametrize(
    "old, new",
    [
        (f"a: {ONE}, b: {TWO}", f"a: {TWO}, b: {ONE}"),
        (f"a: {NONE}", f"a: {NONE}, b: {ONE}"),
        ("a: {default: 1}", "a: {default: true}"),
        ("a: {default: {b: [1]}}", "a: {default: {b: [2]}}"),
        ("a: {hidden: true, default: 1}", "a: {hidden: true, default: true}"),
        ("a: {}", "a: {}, b: {hidden: true, default: 1}"),
    ],
)
@pytest.mark.parametrize("effect", ["idempotent", "write", "destructive", "read"])
def test_only_a_read_may_change_one(old, new, effect):
    found = ids(f"properties: {{{old}}}", f"properties: {{{new}}}", effect)
    assert ("breaking-default" in found) == (effect != "read")


def test_a_reads_new_default_is_not_judged():
    old, new = f"properties: {{a: {ONE}}}", f"properties: {{a: {TWO}}}"
    assert ids(old, new, "read") == {"unjudged-change"}


@pytest.mark.parametrize(
    "new",
    [
        f"properties: {{a: {{$ref: '#/$defs/A'}}}}, $defs: {{A: {ONE}}}",
        f"properties: {{a: {ONE}, b: {{properties: {{c: {TWO}}}}}}}",
    ],
)
def test_a_default_that_no_old_call_meets_breaks_nothing(new):
    assert not ids(f"properties: {{a: {ONE}}}", new)
