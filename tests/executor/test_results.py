"""Every call gets one result, whatever the model wrote and the handler did."""

import asyncio
import json
import logging

import pytest

from tests.executor.probes import Script, as_async, statuses


@pytest.mark.parametrize(
    "wrap", [lambda f: f, as_async, lambda f: lambda a: as_async(f)(a)]
)
def test_results_come_in_the_order_of_the_calls(box, run, wrap):
    tools = box({"look": wrap(lambda args: {"n": args.n, "城市": "北京"})})
    results = run(tools, ("look", {"n": 1}, "a"), "nope", ("look", '{"n": 2}', "a"))
    assert statuses(results) == ["ok", "not_found", "ok"]
    assert [r.content for r in results[::2]] == [
        '{"n":1,"城市":"北京"}',
        '{"n":2,"城市":"北京"}',
    ]
    assert results[2].value == {"n": 2, "城市": "北京"}
    assert [r.attempts for r in results] == [1, 0, 1]
    assert run(tools) == []


def test_invalid_arguments_name_field_fault_and_suggestion(box, run):
    handler = Script()
    (result,) = run(box({"look": handler}), ("look", {"n": -1, "unti": "celsius"}))
    body = json.loads(result.content)
    assert (result.status, body["error"], handler.seen) == ("invalid", "invalid", [])
    assert "n" in [fault.get("field") for fault in body["faults"]]
    assert all(fault["fault"] for fault in body["faults"])
    assert any("unit" in fault.get("suggestion", "") for fault in body["faults"])


@pytest.mark.parametrize(
    "arguments",
    [
        '{"n": ',
        "[1]",
        7,
        object(),
        "[" * 100_000,
        {"note": "x" * 5_000_000},
        {"tags": {f"k{i}": "x" for i in range(500)}},
        {"x" * 100_000: 1},
    ],
    ids=range(8),
)
def test_junk_gets_a_short_answer(box, run, arguments):
    (result,) = run(box({"look": Script()}), ("look", arguments))
    assert result.status == json.loads(result.content)["error"] == "invalid"
    assert len(result.content) < 2500


@pytest.mark.parametrize("name", [None, "", ["look"], 3, "x" * 100_000], ids=range(5))
def test_any_name_is_answered(box, run, name):
    (result,) = run(box({"look": Script()}), (name, {}))
    assert result.status == "not_found"
    assert "look" in result.content and len(result.content) < 300


def test_a_renamed_tool_is_found_and_suggested_by_that_name(pkg, box, run):
    tools, target = box({"shop.find": Script()}), pkg.targets.openai
    seen = target.tools(tools)[0]["name"]
    assert seen != "shop.find"
    hit, spec_name, miss = run(
        tools, *[(name, {}, None, target) for name in (seen, "shop.find", seen + "s")]
    )
    assert statuses([hit, spec_name, miss]) == ["ok", "ok", "not_found"]
    assert json.loads(miss.content)["suggestion"] == f"Did you mean {seen}?"


def test_the_model_reads_a_tool_error(pkg, box, run):
    (result,) = run(box({"look": Script(pkg.ToolError("没有", "换一个"))}), "look")
    assert result.content == '{"error":"failed","message":"没有","suggestion":"换一个"}'
    assert result.attempts == 1


def test_any_subclass_of_tool_error_is_answered(pkg, box, run):
    class Missing(pkg.ToolError):
        def __init__(self, what):
            self.what = what

    class Unreadable:
        def __str__(self):
            raise RuntimeError

    handler = Script(Missing("order 7"), pkg.ToolError(Unreadable()))
    missing, unreadable = run(box({"pay": handler}), "pay", "pay")
    assert missing.content == '{"error":"failed","message":"order 7"}'
    assert json.loads(unreadable.content)["message"] == "The tool failed."


@pytest.mark.parametrize("timeout", [None, 30])
@pytest.mark.parametrize("wrap", [lambda f: f, as_async])
@pytest.mark.parametrize(
    "kind",
    [RuntimeError, SystemExit, asyncio.CancelledError, StopIteration, TimeoutError],
)
def test_other_exceptions_are_logged_and_hidden(box, run, caplog, kind, wrap, timeout):
    handler = wrap(Script(kind("password=hunter2")))
    results = run(box({"pay": handler}, {"timeout": timeout}), "pay", "pay")
    assert statuses(results) == ["failed", "ok"]
    assert "hunter2" not in results[0].content
    assert "tell the user" in json.loads(results[0].content)["suggestion"]
    assert "hunter2" in caplog.text


def test_an_interrupt_ends_the_run(box, calls):
    later = Script()
    tools = box({"pay": Script(KeyboardInterrupt()), "look": later}, {"timeout": None})
    with pytest.raises(KeyboardInterrupt):
        tools.run(calls("pay", "look"))
    assert later.seen == []


@pytest.mark.parametrize(
    ("tool", "value"),
    [("total", {"total": "7"}), ("total", None), ("look", object()), ("look", 1e999)],
)
def test_a_wrong_return_value_fails_without_a_retry(box, run, caplog, tool, value):
    (result,) = run(box({tool: Script(value)}), tool)
    assert (result.status, result.attempts, result.value) == ("failed", 1, None)
    assert ("may not return" if tool == "look" else "breaks `returns`") in caplog.text


def test_a_generator_does_not_run_outside_the_timeout(box, run, caplog):
    started = []

    def rows(args):
        started.append(args)
        yield 1

    tools = box({"look": rows, "pay": lambda args: {"rows": rows(args)}})
    assert statuses(run(tools, "look", "pay")) == ["failed", "failed"]
    assert started == [] and "make it a list" in caplog.text


def test_absent_never_reaches_the_model_as_text(box, run):
    handlers = {"look": lambda args: [args.note], "pay": lambda args: {"a": args.note}}
    listed, keyed = run(box(handlers), "look", "pay")
    assert (listed.status, keyed.content) == ("failed", "{}")


@pytest.mark.parametrize(
    ("value", "content"),
    [
        ("hi", "hi"),
        ("", '""'),
        (" ", '" "'),
        (None, "null"),
        (["\udc80"], '["\\udc80"]'),
    ],
    ids=range(5),
)
def test_content_is_never_empty_and_can_be_sent(box, run, value, content):
    assert run(box({"look": Script(value)}), "look")[0].content == content


def test_images_are_set_apart(pkg, box, run):
    image = pkg.Image(b"\x89PNG")
    handler = Script(image, ["a chart", image], pkg.Image("not bytes"))
    alone, mixed, wrong = run(box({"pay": handler}), "pay", "pay", "pay")
    assert alone.images == mixed.images == (image,)
    assert alone.content and mixed.content == '["a chart"]'
    assert wrong.status == "failed"


def test_each_call_is_logged_without_its_arguments(box, run, caplog):
    caplog.set_level(logging.DEBUG, "toolbake")
    run(box({"pay": Script()}), ("pay", {"note": "private"}, "c1"), "forged\nline")
    paid, unknown = (r for r in caplog.records if r.name == "toolbake")
    assert (paid.tool, paid.call_id, paid.status, paid.attempts) == (
        "pay",
        "c1",
        "ok",
        1,
    )
    assert (unknown.tool, unknown.status) == (None, "not_found")
    assert "private" not in caplog.text and "forged" not in caplog.text
