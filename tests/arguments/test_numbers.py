"""An integer that is written as a float arrives exactly, or is refused."""

import json

import pytest


def call(key, number):
    return f'{{"word": "a", "{key}": {number}}}'


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("3.0", 3),
        ("3e2", 300),
        ("-0.0", 0),
        ("9007199254740993.0", 9007199254740993),
        ("-9007199254740993.000", -9007199254740993),
        ("1e23", 10**23),
    ],
)
def test_an_integer_is_exact(package, find, written, meant):
    got = find.parse(call("id", written)).id
    assert type(got) is int and got == meant
    inside = f'{{"word": "a", "stock": [{{"key": "k", "value": {written}}}]}}'
    assert find.parse(inside, package.targets.openai_strict).stock == {"k": meant}
    assert find.parse({"word": "a", "id": written}, repair=True).id == meant


@pytest.mark.parametrize("key", ["id", "owner", "level"])
@pytest.mark.parametrize(
    "written",
    "0.99999999999999999999 1.00000000000000000001 9007199254740992.5 1e-400 1e400 "
    f"1e-99999999999999999999 NaN {'9' * 5000}".split(),
    ids=lambda written: written[:24],
)
def test_what_only_rounds_to_an_integer_is_refused(find, faults, key, written):
    assert faults(find, call(key, written))


@pytest.mark.parametrize(
    "written", ["0.99999999999999999999", "6.022e23", "1e-400", "1e2"]
)
def test_a_number_stays_the_nearest_float(find, written):
    args = find.parse(f'{{"word": "a", "price": {written}, "id": 9007199254740993.0}}')
    assert type(args.price) is float and args.price == float(written)
    assert args.id == 9007199254740993
    assert find.parse({"word": "a", "price": float(written)}).price == float(written)


def test_a_float_that_an_sdk_has_already_rounded_is_refused(find, faults):
    [fault] = faults(find, json.loads(call("id", "9007199254740993.0")))
    assert fault.startswith("id: is too large to be exact")
    assert find.parse({"word": "a", "id": 9007199254740991.0}).id == 9007199254740991
    assert find.parse({"word": "a", "level": 9007199254740992.0}).level == 2**53
    assert faults(find, call("level", "9007199254740993.0"))
