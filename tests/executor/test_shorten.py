"""Long results are cut to their limit and stay JSON."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from toolbake.runtime.execution.shorten import text_for_model
from toolbake.runtime.tools.tokens import estimate_tokens

ROWS = [{"id": n, "name": f"row {n}", "tags": ["a", "b"]} for n in range(5000)]


def shortened(data, limit=2000):
    text = text_for_model(data, limit)
    assert estimate_tokens(text) <= limit
    return json.loads(text)


def test_the_toolbox_shortens_content_and_keeps_the_value(box, run):
    (result,) = run(box({"look": lambda args: ROWS}), "look")
    assert 1700 < estimate_tokens(result.content) <= 2000
    assert result.value is ROWS
    (whole,) = run(
        box({"look": lambda args: ROWS}, {"max_result_tokens": None}), "look"
    )
    assert json.loads(whole.content) == ROWS


@pytest.mark.parametrize("depth", [0, 1, 3, 30])
def test_a_list_at_any_depth_keeps_its_first_items_and_its_count(depth):
    data = ROWS
    for _ in range(depth):
        data = {"inner": [data], "next": "page 2"}
    found = shortened(data)
    for _ in range(depth):
        assert found["next"] == "page 2"
        (found,) = found["inner"]
    *kept, note = found
    assert len(kept) > 10 and kept == ROWS[: len(kept)]
    assert f"{len(kept)} of 5000" in note


def test_large_fields_share_the_room_and_small_ones_stay():
    found = shortened({"a": ROWS, "text": "word " * 9999, "b": ROWS, "total": 5000})
    assert found["total"] == 5000
    assert len(found["a"]) == len(found["b"]) > 10
    assert found["text"].startswith("word " * 100) and "49995" in found["text"]


def test_a_large_map_keeps_its_first_entries_whole():
    found = shortened({f"k{n}": ROWS[:5] for n in range(3000)})
    *kept, note = found.values()
    assert len(kept) > 3 and all(rows == ROWS[:5] for rows in kept)
    assert "3000" in note


def test_chinese_is_not_escaped_and_costs_a_token_a_character():
    assert text_for_model(["北京" * 900], 2000) == f'["{"北京" * 900}"]'
    assert 1800 < shortened("北京" * 5000).index("…") < 2000


def test_json_that_is_already_text_is_cut_as_json():
    assert shortened(json.dumps(ROWS))[0] == ROWS[0]
    assert shortened("[NaN, 1e999" + ", 1" * 9999 + "]")[:3] == ["NaN", "1e999", 1]


def test_a_limit_too_small_for_a_note_still_gives_one():
    assert "5000" in json.loads(text_for_model(ROWS, 1))[0]


@pytest.mark.parametrize(
    "make",
    [
        lambda: "word " * 10_000_000,
        lambda: {"page": [{"text": "字" * 1000}] * 17_000},
        lambda: {"k" * 50_000_000: 1},
    ],
    ids=["text", "list", "key"],
)
def test_fifty_megabytes(box, calls, make):
    (result,) = box({"look": lambda args: make()}).run(calls("look"))
    assert result.status == "ok"
    assert json.loads(result.content) and estimate_tokens(result.content) <= 2000


@pytest.mark.external
def test_fifty_megabytes_of_small_rows_are_checked_to_the_end(build):
    row = {"type": "object", "properties": {"id": {"type": "integer"}}}
    tool = {"description": "A.", "effect": "read", "cache": True}
    tool |= {
        "parameters": {"type": "object"},
        "returns": {"type": "array", "items": row},
    }
    pkg = build({"big": {"tools": {"rows": tool}}})
    rows = [{"id": n, "name": "a row among very many others"} for n in range(10**6)]
    tools = pkg.Toolbox(pkg.big.TOOLS["rows"].bind(lambda args: rows))
    (result,) = tools.run([pkg.Call("rows")])
    assert "of 1000000 items" in json.loads(result.content)[-1]
    rows[-1] = {"id": "last"}
    assert tools.run([pkg.Call("rows")])[0].status == "failed"  # so it was not cached


def repeated(values):
    return st.builds(lambda value, n: value * n, values, st.sampled_from([1, 7, 60]))


DATA = st.recursive(
    st.none() | st.integers() | st.floats(-1e30, 1e30) | repeated(st.text(max_size=12)),
    lambda inner: repeated(st.lists(inner, max_size=2))
    | st.dictionaries(repeated(st.text(max_size=3)), inner),
    max_leaves=6,
)


@settings(max_examples=60)
@given(DATA, st.integers(40, 600))
def test_any_data_fits_any_limit_and_is_whole_if_it_can_be(data, limit):
    whole, text = text_for_model([data]), text_for_model([data], limit)
    assert estimate_tokens(text) <= limit
    assert isinstance(json.loads(text), list)
    assert (text == whole) == (estimate_tokens(whole) <= limit)
