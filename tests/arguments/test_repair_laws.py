"""On seeded random schemas and every target: repair changes no valid call, and lets no
forbidden one through. TOOLBAKE_SEEDS=100-200 runs more of them."""

import json
import os
import random

import pytest

from tests.support import laws
from tests.support.random_schemas import drawn_tools

FIRST, LAST = map(int, os.environ.get("TOOLBAKE_SEEDS", "11-13").split("-"))
SLOW = [
    pytest.param((seed, 20), marks=pytest.mark.external, id=f"seed {seed}")
    for seed in range(FIRST, LAST + 1)
]


@pytest.fixture(scope="module", params=[pytest.param((10, 4), id="quick"), *SLOW])
def cases(request, build):
    """Each tool on each target, with its oracle and its calls as that target writes them."""
    drawn = drawn_tools(*request.param)
    tools = {
        name: {"parameters": schema, "effect": "read"}
        for name, (schema, _) in drawn.items()
    }
    package = build({"drawn": {"tools": tools}}, laws.TARGETS)
    cases = []
    for name, (schema, calls) in drawn.items():
        tool, allowed = package.drawn.TOOLS[name], laws.oracle(schema)
        valid = [call for call in calls if allowed.is_valid(call)][:4]
        invalid = [call for call in calls if not allowed.is_valid(call)][:3]
        for target in (getattr(package.targets, t) for t in laws.TARGETS):
            written = [tool.encode(call, target) for call in valid]
            cases.append((tool, target, allowed, written, invalid))
    return cases


def repaired(tool, arguments, target):
    try:
        return tool.dump(tool.parse(arguments, target, repair=True))
    except ValueError as error:
        assert error.faults
        return None


def spoiled(value, rng):
    """The value with one slip somewhere in it, of the kinds that models make."""
    if isinstance(value, (dict, list)) and value and rng.random() < 0.8:
        step = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
        value = value.copy()
        value[step] = spoiled(value[step], rng)
        return value
    if isinstance(value, list) and len(value) == 1 and rng.random() < 0.7:
        return value[0]
    if isinstance(value, str):
        return rng.choice([value.swapcase(), "", None])
    return rng.choice([json.dumps(value)] * 4 + ["", None])


def test_a_valid_call_is_never_changed(cases):
    for tool, target, _, written, _ in cases:
        for call in written:
            assert repaired(tool, call, target) == laws.parsed(tool, call, target)


def test_no_forbidden_call_gets_through(cases):
    rng, mended = random.Random(0), 0
    for tool, target, allowed, written, invalid in cases:
        for call in [*invalid, *(spoiled(call, rng) for call in written * 2)]:
            got = repaired(tool, call, target)
            assert got is None or allowed.is_valid(got), (tool, target, call, got)
            mended += got is not None and laws.parsed(tool, call, target) is None
    assert mended > len(cases)


def as_text(value):
    """The value with one of its parts written as JSON text, in each possible way."""
    if not isinstance(value, (str, type(None))):
        yield json.dumps(value)
    if isinstance(value, (dict, list)):
        for step in value if isinstance(value, dict) else range(len(value)):
            for member in as_text(value[step]):
                changed = value.copy()
                changed[step] = member
                yield changed


def test_a_part_written_as_text_is_mended_to_what_it_was_or_refused(cases):
    mended = refused = 0
    for tool, target, _, written, _ in cases:
        for call in written[:2]:
            meant = laws.parsed(tool, call, target)
            for text in map(json.dumps, list(as_text(call))[:6]):
                if meant is None or laws.parsed(tool, text, target) is not None:
                    continue
                got = repaired(tool, text, target)
                mended, refused = mended + (got is not None), refused + (got is None)
                if got is not None:
                    assert laws.canonical(got) == laws.canonical(meant), (
                        tool,
                        target,
                        text,
                    )
    assert mended > 3 * refused
