"""The work of refusing a call does not grow with its items. Work is counted, never timed."""

import json
import sys
from importlib import import_module

import pytest
from pydantic import ValidationError

MORE = "there are more faults than these"
SPEC = """
closed: true
$defs:
  Row: {type: object, required: [a], properties: {a: {type: integer}}}
tools:
  take:
    description: Take values.
    parameters:
      properties:
        limit: {type: integer}
        list: {type: array, items: {type: integer}}
        map: {type: object, additionalProperties: {type: integer}}
        row: {$ref: "#/$defs/Row"}
        rows: {type: array, items: {$ref: "#/$defs/Row"}}
        any:
          anyOf:
            - {type: array, items: {type: integer}}
            - {type: array, items: {type: boolean}}
  check:
    description: Take values that only the schema can judge.
    parameters:
      properties:
        unique: {type: array, items: {type: integer}, uniqueItems: true}
        has: {type: array, contains: {const: -1}}
        dates: {type: array, items: {type: string, format: date}}
        days:
          type: array
          items: {anyOf: [{type: string, format: date}, {type: string}]}
        limit: {type: integer}
"""


@pytest.fixture(scope="module")
def built(build):
    return build({"s": SPEC}, config="[tool.toolbake.python]\nformats = true\n")


def refusal(tool, arguments, **options):
    with pytest.raises(ValueError) as raised:
        tool.parse(json.dumps(arguments), **options)
    return raised.value.faults


def python_calls(work):
    count = 0

    def note(frame, event, arg):
        nonlocal count
        count += event == "call"

    sys.setprofile(note)
    try:
        work()
    finally:
        sys.setprofile(None)
    return count


def keys(count, value):
    return {f"k{n}": value for n in range(count)}


CALLS = {
    "bad items": ("take", lambda n: {"list": ["x"] * n}),
    "lists for items": ("take", lambda n: {"list": [[]] * n}),
    "one bad item": ("take", lambda n: {"list": [1] * n + ["x"]}),
    "bad members": ("take", lambda n: {"map": keys(n, "x")}),
    "one bad member": ("take", lambda n: {"map": {**keys(n, 1), "z": "x"}}),
    "undeclared keys": ("take", lambda n: {"row": {"a": 1, **keys(n, 1)}}),
    "a union": ("take", lambda n: {"any": ["x"] * n}),
    "a list for a number": ("take", lambda n: {"limit": ["é"] * n}),
    "a string for a list": ("take", lambda n: {"list": '"a", ' * n}),
    "one repeat": ("check", lambda n: {"unique": [*range(n), 0]}),
    "contains": ("check", lambda n: {"has": [1] * n}),
}


@pytest.mark.parametrize("repair", [False, True])
@pytest.mark.parametrize("name", CALLS)
def test_no_python_call_is_made_for_each_item(built, name, repair):
    tool, arguments = built.s.TOOLS[CALLS[name][0]], CALLS[name][1]
    refusal(tool, arguments(50), repair=repair)
    large = arguments(50_000)
    assert python_calls(lambda: refusal(tool, large, repair=repair)) < 10_000


@pytest.mark.parametrize(
    "arguments",
    [{"list": ["x"] * 99}, {"map": keys(99, "x")}, {"rows": [{}] * 99}],
    ids=["list", "map", "rows"],
)
def test_pydantic_keeps_one_error_but_a_model_still_lists_all(built, arguments):
    with pytest.raises(ValidationError) as raised:
        built.s.TakeArgs.model_validate(arguments)
    assert raised.value.error_count() == 99
    validators = import_module(f"{built.__name__}._runtime.core.model")
    with pytest.raises(ValidationError) as raised:
        validators.fail_fast_validator_of(built.s.TakeArgs)(arguments)
    assert raised.value.error_count() == 1


@pytest.mark.parametrize("repair", [False, True])
@pytest.mark.parametrize("bad", [1, 20, 21, 5000])
def test_the_faults_say_whether_they_are_all(built, bad, repair):
    arguments = {"list": [1] * 5000 + ["x"] * bad}
    faults = refusal(built.s.TOOLS["take"], arguments, repair=repair)
    fields = [f"list[{5000 + n}]" for n in range(min(bad, 20))]
    assert [fault.field for fault in faults[:20]] == fields
    assert [str(fault) for fault in faults[20:]] == [MORE] * (bad > 20)


def test_converting_stops_after_many_refusals(built, monkeypatch):
    real_types = import_module(f"{built.__name__}._runtime.core.real_types")
    made, make = [], real_types.Findings.__init__
    monkeypatch.setattr(
        real_types.Findings, "__init__", lambda *a: made.append(make(*a))
    )
    faults = refusal(built.s.TOOLS["check"], {"dates": ["0000-01-01"] * 5000})
    assert (faults[0].field, str(faults[-1]), len(made)) == ("dates[0]", MORE, 100)


def test_refusals_inside_a_union_leave_a_call_valid_and_converted(built):
    days = ["0000-01-01"] * 500
    call = {"days": days, "dates": ["2027-01-31"], "limit": 1.0}
    args = built.s.TOOLS["check"].parse(call)
    assert (args.days, args.dates[0].year, args.limit) == (days, 2027, 1)


def test_every_whole_float_of_a_list_becomes_an_int(built):
    assert built.s.TOOLS["take"].parse({"list": [1.0] * 99}).list_ == [1] * 99


def test_a_few_slips_in_a_large_call_are_repaired(built):
    rows = [{"a": 1}] * 30_000
    call = json.dumps({"limit": "7", "rows": [*rows, {"a": "2"}, *rows]})
    args = built.s.TOOLS["take"].parse(f"{call[:-1]},}}", repair=True)
    assert (args.limit, args.rows[30_000].a, len(args.rows)) == (7, 2, 60_001)


def test_repair_gives_up_past_its_steps(built):
    take = built.s.TOOLS["take"]
    assert take.parse({"list": ["1"] * 9_000}, repair=True).list_ == [1] * 9_000
    assert refusal(take, {"list": ["1"] * 11_000}, repair=True)[0].field == "list[0]"
