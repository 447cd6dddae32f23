"""Whatever the edit, "safe" means that no value is lost, and each example is a true one.

The judge is jsonschema-rs on the schemas as they were written, over a fixed set of values.
"""

import json
import random
import re
from collections import Counter

import jsonschema_rs
import pytest

from tests.review.drawing import Drawer, universe
from tests.review.judging import changes_between, tool_of

VALUES = universe(random.Random(0))


def trial(seed):
    rng = random.Random(seed)
    part, silent = rng.choice(["parameters", "returns"]), rng.random() < 0.4
    drawer = Drawer(rng, silent)
    old = drawer.root()
    new = drawer.edited(old)
    tools = tool_of({part: old}), tool_of({part: new})
    if old == new or not all(tools):
        return "skipped"
    changes = changes_between(*tools)
    context = json.dumps([seed, part, old, new, [c.message for c in changes]])
    have, want = (
        jsonschema_rs.Draft202012Validator(schema, validate_formats=True).is_valid
        for schema in ((old, new) if part == "parameters" else (new, old))
    )
    for value in (value for change in changes for value in change.example):
        assert have(value) and not want(value), context
    kinds = {change.kind for change in changes}
    if "breaking" in kinds:
        return "example" if any(change.example for change in changes) else "breaking"
    if "unjudged" in kinds:
        return "unjudged"

    # The two stated allowances: values that hold a field which the summary lists as added.
    said = " ".join(c.message for c in changes) if silent or part == "returns" else ""
    added = re.findall(r'(\w)" is added', said)
    lost = (json.dumps(value) for value in VALUES if have(value) and not want(value))
    assert not [v for v in lost if not any(f'"{key}":' in v for key in added)], context
    return "safe"


@pytest.mark.parametrize(
    "seeds", [range(300), pytest.param(range(300, 10_000), marks=pytest.mark.external)]
)
def test_a_change_that_loses_a_value_is_never_called_safe(seeds):
    verdicts = Counter(map(trial, seeds))
    print(verdicts)
    # Calling nothing safe, or showing no example, would pass the checks above.
    assert verdicts["safe"] > len(seeds) / 4
    assert verdicts["example"] > len(seeds) / 8
