"""`approve` and `around`, sync and async, under `run` and `arun`."""

import asyncio
import time
from contextvars import ContextVar
from dataclasses import replace

import pytest

from tests.executor.probes import Gauge, Script, as_async, statuses

SPAN = ContextVar("span", default=None)
either = pytest.mark.parametrize("wrap", [lambda f: f, as_async])


def test_without_an_approver_nothing_that_needs_one_runs(box, run):
    handler = Script()
    tools = box(
        {"drop": handler, "secret": handler}, policy={"drop": {"approval": False}}
    )
    assert statuses(run(tools, "drop", "secret")) == ["denied", "denied"]
    assert handler.seen == []


@either
def test_the_approver_sees_valid_calls_in_the_specs_terms(pkg, box, run, wrap):
    approver = Script(True, False)
    tools = box(
        {"shop.find": Script(), "look": Script()},
        policy={"shop.find": {"approval": True}},
        approve=wrap(approver),
    )
    target = pkg.targets.openai
    name = target.tools(tools)[0]["name"]
    turn = [(name, f'{{"n": {n}}}', f"c{n}", target) for n in (-1, 1, 2)]
    assert statuses(run(tools, "look", *turn)) == ["ok", "invalid", "ok", "denied"]
    assert approver.seen == [
        pkg.Call("shop.find", {"n": n, "unit": "celsius"}, f"c{n}") for n in (1, 2)
    ]


@either
@pytest.mark.parametrize("verdict", [False, None, "no", 1, RuntimeError("hunter2")])
def test_only_true_approves(box, run, wrap, verdict):
    handler = Script()
    (result,) = run(box({"drop": handler}, approve=wrap(Script(verdict))), "drop")
    assert (result.status, handler.seen) == ("denied", [])
    assert "hunter2" not in result.content


def test_an_approver_can_give_its_reason(pkg, box, run):
    tools = box({"drop": Script()}, approve=Script(pkg.ToolError("Not on Fridays.")))
    (result,) = run(tools, "drop")
    assert result.status == "denied" and "Not on Fridays." in result.content


def test_approval_comes_before_the_cache_and_outside_the_timeout(box, run):
    approver = Script(lambda: time.sleep(0.3) or True, False)
    tools = box({"secret": as_async(Script())}, {"timeout": 0.2}, approve=approver)
    assert statuses(run(tools, "secret") + run(tools, "secret")) == ["ok", "denied"]


def test_a_turn_asks_one_question_at_a_time(box, run):
    gauge = Gauge()

    async def approve(call):
        with gauge.during("ask"):
            await asyncio.sleep(0.005)
        return True

    results = run(box({"secret": Script()}, approve=approve), *["secret"] * 4)
    assert statuses(results) == ["ok"] * 4 and gauge.peak == 1


def sync_hook(seen):
    def around(call, proceed):
        SPAN.set(call.id)
        seen.append(proceed())
        return proceed()

    return around


def async_hook(seen):
    async def around(call, proceed):
        SPAN.set(call.id)
        seen.append(await proceed())
        return await proceed()

    return around


def wrapped_hook(seen):
    return lambda call, proceed: async_hook(seen)(call, proceed)


@either
@pytest.mark.parametrize("hook", [sync_hook, async_hook, wrapped_hook])
def test_a_hook_surrounds_every_call_and_runs_it_once(box, run, hook, wrap):
    seen, handler = [], Script(SPAN.get, SPAN.get)
    tools = box({"pay": wrap(handler)}, around=hook(seen))
    turn = [("pay", {}, "a"), ("nope", {}, "b"), ("pay", "{", "c"), ("pay", {}, "d")]
    results = run(tools, *turn)
    assert statuses(results) == ["ok", "not_found", "invalid", "ok"]
    assert seen == results
    assert [result.value for result in results] == ["a", None, None, "d"]
    assert len(handler.seen) == 2 and SPAN.get() is None


def test_a_hook_can_change_answer_or_refuse(pkg, box, run):
    def around(call, proceed):
        if call.id == "change":
            return replace(proceed(), content="[hidden]")
        if call.id == "answer":
            return pkg.Result(pkg.Call("other"), "ok", "mine")
        raise pkg.ToolError("Over quota.")

    handler, ids = Script(), ["change", "answer", "refuse"]
    results = run(box({"pay": handler}, around=around), *[("pay", {}, i) for i in ids])
    assert [result.content for result in results[:2]] == ["[hidden]", "mine"]
    assert results[2].status == "denied" and "Over quota." in results[2].content
    assert [result.call.id for result in results] == ids
    assert len(handler.seen) == 1


@pytest.mark.parametrize("tool", ["pay", "look"])
@pytest.mark.parametrize("when", ["before", "after", "forgets", "refuses"])
def test_a_hook_that_fails_never_leaves_ok(pkg, box, run, caplog, tool, when):
    def around(call, proceed):
        result = proceed() if when != "before" else None
        if when == "refuses":
            raise pkg.ToolError("The commit failed.")
        if when != "forgets":
            raise RuntimeError(f"broken hook {result and result.content}")

    tools = box({tool: lambda args: "private receipt", "put": Script()}, around=around)
    result, later = run(tools, tool, "put")
    wrote = tool == "pay" and when != "before"
    assert (
        result.status == "failed" and ("outcome is unknown" in result.content) == wrote
    )
    assert "private" not in result.content + caplog.text
    assert ("broken hook" in caplog.text) == (when in ("before", "after"))
    assert not wrote or later.attempts == 0


def test_a_hook_can_withhold_a_result(pkg, box, run):
    def around(call, proceed):
        proceed()
        raise pkg.ToolError("It holds private data.")

    (result,) = run(box({"look": Script("secret")}, around=around), "look")
    assert (result.status, result.attempts, result.value) == ("failed", 1, None)
    assert "private data" in result.content and "secret" not in result.content
