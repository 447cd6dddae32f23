"""`diff` fails if `approval` asks about fewer calls."""

import itertools
import random

import pytest
from jsonschema import Draft202012Validator

from tests.review.judging import changes_between, tool_of

PARAMETERS = {
    "properties": {
        "amount": {"type": "integer"},
        "unit": {"enum": ["eur", "usd", "yen"]},
        "force": {"type": "boolean"},
        "tags": {"type": "object", "additionalProperties": {"type": "integer"}},
    }
}


def over(limit, **more):
    return {"properties": {"amount": {"exclusiveMinimum": limit}, **more}}


def tool(approval, **more):
    approval = {"when": approval} if isinstance(approval, dict) else approval
    return tool_of({"parameters": PARAMETERS, "approval": approval, **more})


def guards(old, new):
    return [c for c in changes_between(old, new) if c.id == "breaking-guard"]


FORCED = {"required": ["force"], "properties": {"force": {"const": True}}}


@pytest.mark.parametrize(
    ("more", "fewer"),
    [
        (over(100), over(200)),
        (True, over(100)),
        (over(100), False),
        (over(100), over(100, unit={"const": "eur"})),
        (over(100), {**over(100), "required": ["amount"]}),
        ({"anyOf": [over(100), FORCED]}, FORCED),
        (over(1, unit={"enum": ["eur", "usd"]}), over(1, unit={"const": "eur"})),
        ({"anyOf": [FORCED, over(100)]}, {"anyOf": [over(200), FORCED]}),
    ],
)
def test_fewer_fails_and_more_does_not(more, fewer):
    assert len(guards(tool(more), tool(fewer))) == 1
    assert [c.id for c in changes_between(tool(fewer), tool(more))] == [
        "unjudged-change"
    ]


def test_it_shows_a_call_that_is_no_longer_asked_about():
    [change] = guards(tool(over(100)), tool(over(200)))
    assert 100 < change.example[0]["amount"] <= 200


def test_a_destructive_tool_that_gains_a_condition_asks_about_fewer():
    assert guards(tool(False, effect="destructive"), tool(FORCED, effect="destructive"))


def test_a_default_can_take_a_read_below_the_limit():
    def read(default):
        amount = {"type": "integer", "default": default}
        parameters = {"properties": {"amount": amount}}
        return tool(over(100), effect="read", parameters=parameters)

    assert [c.id for c in changes_between(read(500), read(5))] == ["breaking-default"]


def condition(chance, depth=2):
    if depth and chance.random() < 0.5:
        word = chance.choice(["anyOf", "anyOf", "allOf", "oneOf", "not"])
        members = [condition(chance, depth - 1) for _ in range(2)]
        return {word: members[0] if word == "not" else members}
    tests = {
        "amount": {chance.choice(["minimum", "maximum"]): chance.randint(1, 2)},
        "unit": {"enum": chance.sample(["eur", "usd", "yen"], chance.randint(1, 2))},
        "force": {"const": chance.random() < 0.5},
        "tags": {
            chance.choice(["required", "x-none"]): ["a"],
            "properties": {"a": {"const": 1}},
        },
    }
    keys = chance.sample(list(tests), chance.randint(1, 2))
    required = [key for key in keys if chance.random() < 0.3]
    return {"properties": {key: tests[key] for key in keys}, "required": required}


def test_no_change_that_loses_a_call_passes():
    values = {
        "amount": range(4),
        "unit": ["eur", "usd", "yen"],
        "force": [True, False],
        "tags": [{}, {"a": 1}, {"a": 2}],
    }
    choices = ([(), *([(key, v)] for v in each)] for key, each in values.items())
    calls = [dict(itertools.chain(*picked)) for picked in itertools.product(*choices)]
    chance, passed = random.Random(1), 0
    conditions = [condition(chance) for _ in range(9)]
    conditions += [{"anyOf": conditions[n : n + 2]} for n in range(3)]
    versions = [
        (tool(each), [*map(Draft202012Validator(each).is_valid, calls)])
        for each in conditions
    ]
    for (old, was), (new, now) in itertools.permutations(versions, 2):
        if any(a and not b for a, b in zip(was, now, strict=True)):
            assert guards(old, new), (old.approval_when, new.approval_when)
        else:
            passed += not guards(old, new)
    assert passed
