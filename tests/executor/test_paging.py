"""A long result is cut to its limit, stays JSON, and can be read to its end."""

import base64
import json
import random
import re
from contextvars import ContextVar
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from toolbake.runtime.toolbox.tokens import estimate_tokens

ROWS = [{"id": n, "name": f"row {n}", "tags": ["a", "b"]} for n in range(1000)]
NOTE = re.compile(r"… \[(cut: |items )[^\]]*\]$")


def handle_in(content):
    found = re.findall(r"res_[A-Za-z0-9_-]+", content)
    assert len(found) <= 1
    return found[0] if found else None


def read(tools, calls, handle, **more):
    return tools.run(calls(("read_result", {"handle": handle, **more})))[0]


def parts(tools, calls, first=None, **more):
    """The content of each part, from the first result on."""
    contents = [(first or tools.run(calls("look"))[0]).content]
    while handle := handle_in(contents[-1]):
        result = read(tools, calls, handle, **more)
        assert result.status == "ok", result.content
        contents.append(result.content)
    return contents


def leaves(value):
    """The keys and scalars in order, without the notes of a cut."""
    if isinstance(value, dict):
        for key, member in value.items():
            if not (key.startswith("…") and str(member).startswith("[cut: ")):
                yield from leaves(member)
    elif isinstance(value, list):
        for item in value:
            yield from leaves(item)
    else:
        yield NOTE.sub("", value) if isinstance(value, str) else json.dumps(value)


def rows_of(contents, *path):
    rows = []
    for content in contents:
        found = json.loads(content)
        for key in path:
            found = found.get(key, [])
        rows += [row for row in found if isinstance(row, dict)]
    return rows


def test_the_content_is_cut_and_the_value_is_whole(box, run):
    (result,) = run(box({"look": lambda args: ROWS}), "look")
    assert 1700 < estimate_tokens(result.content) <= 2000
    *kept, note = json.loads(result.content)
    assert kept == ROWS[: len(kept)] and f"the first {len(kept)} of 1000 items" in note
    assert result.value is ROWS
    unlimited = box({"look": lambda args: ROWS}, {"max_result_tokens": None})
    assert json.loads(run(unlimited, "look")[0].content) == ROWS


def test_every_row_is_read_once_and_the_cursor_comes_last(box, calls):
    ran = []
    reply = {"next_cursor": "c2", "meta": {"has_more": True}, "items": ROWS, "total": 9}
    tools = box({"look": lambda args: ran.append(1) or reply, "pay": lambda args: 1})
    (first,) = tools.run(calls("look"))
    tools.run(calls("pay"))  # a write empties the cache, and not this
    contents = parts(tools, calls, first)
    assert rows_of(contents, "items") == ROWS and ran == [1]
    assert all(estimate_tokens(content) <= 2000 for content in contents)
    assert json.loads(contents[0])["total"] == 9
    assert ["c2" in c or "has_more" in c for c in contents[:-1]].count(True) == 0
    assert json.loads(contents[-1])["next_cursor"] == "c2"


def test_a_text_is_cut_between_lines(box, calls):
    text = "".join(f"line {n}: some words\n" for n in range(3000))
    pieces = [
        next(leaves(json.loads(c))) for c in parts(box({"look": lambda a: text}), calls)
    ]
    assert "".join(pieces) == text and len(pieces) > 3
    assert all(piece.endswith("\n") for piece in pieces)


def test_a_row_larger_than_the_limit_is_read_in_parts(box, calls):
    rows = [{"id": n, "body": f"word{n} " * 3000} for n in range(3)]
    contents = parts(box({"look": lambda args: rows}), calls)
    assert "".join(t for c in contents for t in leaves(json.loads(c))) == "".join(
        leaves(rows)
    )


@pytest.mark.parametrize("depth", [3, 30, 400])
def test_deep_data_is_read_to_its_end(box, calls, depth):
    text = '{"in":' * depth + json.dumps(ROWS) + "}" * depth
    contents = parts(box({"look": lambda args: text}), calls)
    assert all(estimate_tokens(content) <= 2000 for content in contents)
    assert len(re.findall(r"row", "".join(contents))) == 1000


def test_a_key_larger_than_the_limit_is_read_as_text(box, calls):
    data = {"word " * 5000: 1}
    contents = parts(box({"look": lambda args: data}), calls)
    assert json.loads("".join(next(leaves(json.loads(c))) for c in contents)) == data


def test_numbers_keep_their_digits_and_a_repeated_key_is_not_lost(box, calls):
    numbers = "[" + "19.90,12345678901234567.89,1e999," * 900 + "0]"
    whole = "".join(parts(box({"look": lambda args: numbers}), calls))
    assert whole.count("19.90,") == whole.count("567.89") == whole.count("1e999") == 900
    twice = "[" + '{"a": "one", "a": "two"},' * 900 + "NaN]"
    contents = parts(box({"look": lambda args: twice}), calls)
    assert "".join(next(leaves(json.loads(c))) for c in contents) == twice


def test_chinese_is_not_escaped_and_costs_a_token_a_character(box, calls):
    (result,) = box({"look": lambda args: "北京" * 5000}).run(calls("look"))
    assert 1800 < json.loads(result.content).index("…") < 2000


def test_base64_is_estimated_at_seven_tokens_in_ten_characters():
    text = base64.b64encode(random.Random(1).randbytes(3000)).decode()
    assert estimate_tokens(text) == 2800
    assert estimate_tokens("repos/octo/HelloWorld/issues/1347/comments") < 15


def test_a_limit_too_small_for_a_note_still_gets_to_the_end(box, calls):
    tools = box({"look": lambda args: list(range(99))}, {"max_result_tokens": 1})
    found = [n for c in parts(tools, calls) for n in json.loads(c) if type(n) is int]
    assert found == list(range(99))


def test_a_long_error_is_read_to_its_end(pkg, box, calls):
    def fail(args):
        raise pkg.ToolError("".join(f"problem {n}\n" for n in range(2000)))

    assert "".join(parts(box({"look": fail}), calls)).count("problem") == 2000


def test_fields_narrow_the_whole_result(box, calls):
    rows = [{**row, "owner": {"id": -1, "name": "n"}} for row in ROWS]
    tools = box({"look": lambda args: {"items": rows, "next": "c2", "total": 1}})
    handle = handle_in(tools.run(calls("look"))[0].content)
    for more in ({}, {"fields": ["id"]}):  # a model may repeat its arguments, or not
        contents = parts(
            tools, calls, read(tools, calls, handle, fields=["id"]), **more
        )
        assert rows_of(contents, "items") == [{"id": n} for n in range(1000)]
        assert json.loads(contents[-1])["next"] == "c2"
    named = read(tools, calls, handle_in(contents[0]), fields=["items.owner.name"])
    assert rows_of([named.content], "items")[0] == {"owner": {"name": "n"}}
    wrong = read(tools, calls, handle, fields=["title"])
    assert wrong.status == "failed" and "name, tags" in wrong.content


def test_find_gives_the_rows_or_the_lines_that_hold_a_text(box, calls):
    tools = box({"look": lambda args: {"items": ROWS}})
    handle = handle_in(tools.run(calls("look"))[0].content)
    assert json.loads(read(tools, calls, handle, find="ROW 987").content) == {
        "items": [ROWS[987]]
    }
    both = read(tools, calls, handle, find="row 5", fields=["id"])
    assert len(rows_of([both.content], "items")) == 111
    assert "does not hold" in read(tools, calls, handle, find=".*").content
    tools = box({"look": lambda args: "".join(f"line {n}.\n" for n in range(9000))})
    handle = handle_in(tools.run(calls("look"))[0].content)
    assert json.loads(read(tools, calls, handle, find=" 8765.").content) == "line 8765."


def test_a_handle_opens_only_under_its_own_scope(box, calls):
    user = ContextVar("user")

    def sign_in(call, proceed):
        user.set(names[0])
        return proceed()

    names = ["a"]
    tools = box({"look": lambda args: ROWS}, cache_scope=user.get, around=sign_in)
    handle = handle_in(tools.run(calls("look"))[0].content)
    assert read(tools, calls, handle).status == "ok"
    names[0] = "b"
    assert "expired" in read(tools, calls, handle).content


@pytest.mark.parametrize("change", ["", "res_" + "a" * 24, "{}-9999", "{}-0-0-0-0-0"])
def test_a_wrong_handle_is_a_result_that_says_so(box, calls, change):
    tools = box({"look": lambda args: ROWS})
    token = handle_in(tools.run(calls("look"))[0].content).split("-")[0]
    result = read(tools, calls, change.format(token))
    assert result.status == "failed" and "expired" in result.content


def test_results_live_in_the_bounded_store(pkg, box, calls):
    tools = box({"look": lambda args: ROWS}, cache=pkg.stores.Memory(max_entries=1))
    old, new = (handle_in(tools.run(calls("look"))[0].content) for _ in range(2))
    assert old != new and "expired" in read(tools, calls, old).content
    assert read(tools, calls, new).status == "ok"
    tiny = box({"look": lambda args: ROWS}, cache=pkg.stores.Memory(max_characters=99))
    (content,) = parts(tiny, calls)
    assert "could not be kept" in content


def test_the_hook_sees_the_whole_result_and_later_parts_are_as_it_left_them(box, calls):
    def redact(call, proceed):
        result = proceed()
        if call.name == "look":
            return replace(result, content=result.content.replace("row", "***"))
        return result

    whole = "".join(parts(box({"look": lambda args: ROWS}, around=redact), calls))
    assert "row" not in whole and whole.count("***") == 1000


def test_it_is_offered_with_a_toolbox_whose_results_can_be_cut(pkg, box):
    def names(source):
        return [tool["name"] for tool in pkg.targets.openai.tools(source)]

    tools = box({"look": id})
    assert names(tools) == names([tools, tools]) == ["look", "read_result"]
    assert list(tools.tools) == names(tools.tools) == ["look"]
    assert names(box({"look": id}, {"max_result_tokens": None})) == ["look"]


def test_a_tool_of_the_users_keeps_the_name(build):
    spec = {"tools": {"read_result": {"description": "Mine.", "effect": "read"}}}
    pkg = build({"own": spec}, targets=["openai"])
    tools = pkg.Toolbox(pkg.own.TOOLS["read_result"].bind(lambda args: ROWS))
    names = [tool["name"] for tool in pkg.targets.openai.tools(tools)]
    assert names == ["read_result", "toolbake_read_result"]
    (first,) = tools.run([pkg.Call("read_result", {})])
    assert "call toolbake_read_result" in first.content
    call = pkg.Call("toolbake_read_result", {"handle": handle_in(first.content)})
    assert "items" in tools.run([call])[0].content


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
    | st.dictionaries(st.text(max_size=9), inner),
    max_leaves=6,
)


@settings(max_examples=60)
@given(data=DATA, limit=st.integers(300, 900))
def test_any_data_is_read_whole_in_parts_within_any_limit(pkg, data, limit):
    look = pkg.shop.TOOLS["look"].bind(lambda args: [data])
    tools = pkg.Toolbox(look, policy={"*": {"max_result_tokens": limit}})
    contents = parts(
        tools, lambda *w: [pkg.Call(*w[0]) if type(w[0]) is tuple else pkg.Call(w[0])]
    )
    assert all(estimate_tokens(content) <= limit for content in contents)
    found = [leaf for content in contents for leaf in leaves(json.loads(content))]
    assert sorted("".join(found)) == sorted("".join(leaves([data])))
