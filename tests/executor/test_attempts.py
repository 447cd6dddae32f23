"""Timeouts, retries, threads, context variables and cancellation."""

import asyncio
import copy
import dataclasses
import pickle
import threading
import time
from contextvars import ContextVar
from importlib import import_module
from itertools import pairwise

import pytest

from tests.executor.probes import Script, as_async, statuses, until

USER = ContextVar("user")


def test_the_defaults(pkg):
    policy = pkg.shop.TOOLS["cached"].policy
    assert (policy.timeout, policy.retries, policy.backoff) == (30, 2, 1)
    assert (policy.cache, policy.max_result_tokens) == (300, 2000)


@pytest.mark.parametrize(("tool", "attempts"), [("look", 3), ("put", 3), ("pay", 1)])
def test_only_safe_tools_are_retried(box, run, hang, tool, attempts):
    crashes, hangs = Script(*[OSError()] * 9), Script(*[hang.wait] * 9)
    (crashed,) = run(box({tool: crashes}), tool)
    (late,) = run(box({tool: hangs}, {"timeout": 0.01}), tool)
    assert statuses([crashed, late]) == ["failed", "timeout"]
    assert crashed.attempts == late.attempts == len(crashes.seen) == attempts
    assert ("unknown" in late.content) == (tool != "look")


def test_a_handler_can_say_that_a_write_is_safe_to_repeat(pkg, box, run):
    busy = pkg.ToolError("Busy.", retry=True)
    (result,) = run(box({"pay": Script(busy, "paid")}), "pay")
    assert (result.content, result.attempts) == ("paid", 2)
    (result,) = run(box({"pay": Script(*[busy] * 9)}), "pay")
    assert "Busy." in result.content and result.attempts == 3


def test_the_backoff_doubles(box, run):
    moments = []

    def fail(args):
        moments.append(time.monotonic())
        raise OSError

    run(box({"look": fail}, {"backoff": 0.02, "retries": 3}), "look")
    pauses = [later - earlier for earlier, later in pairwise(moments)]
    assert all(p >= least for p, least in zip(pauses, [0.02, 0.04, 0.08], strict=True))


def test_an_async_handler_is_cancelled_at_its_timeout(box, run):
    cleaned = []

    async def slow(args):
        try:
            await asyncio.sleep(600)
        finally:
            await asyncio.sleep(0)
            cleaned.append(True)

    assert statuses(run(box({"pay": slow}, {"timeout": 0.05}), "pay")) == ["timeout"]
    until(lambda: cleaned)


def test_a_handler_that_ignores_cancellation_does_not_hold_up_the_run(box, run):
    async def stubborn(args):
        try:
            await asyncio.sleep(600)
        except asyncio.CancelledError:
            await asyncio.sleep(20)
        return "late"

    assert statuses(run(box({"pay": stubborn}, {"timeout": 0.01}), "pay")) == [
        "timeout"
    ]


def test_no_timeout_means_the_callers_thread(box, run):
    handlers = dict.fromkeys(["look", "pay"], lambda args: threading.get_ident())
    here = {threading.get_ident()}
    inline = box(handlers, {"timeout": None}, around=lambda call, proceed: proceed())
    assert {r.value for r in run(inline, "look", "look", "pay")} == here
    assert {r.value for r in run(box(handlers), "look", "pay")}.isdisjoint(here)


def test_worker_threads_are_reused(box, calls):
    tools = box({"pay": lambda args: id(threading.current_thread())})
    assert len({r.value for r in tools.run(calls(*["pay"] * 50))}) < 5


@pytest.mark.parametrize("timeout", [None, 30])
@pytest.mark.parametrize("wrap", [lambda f: f, as_async])
def test_context_variables_reach_the_handler(box, run, wrap, timeout):
    tools = box({"look": wrap(lambda args: USER.get())}, {"timeout": timeout})
    token = USER.set("u1")
    results = run(tools, "look") + run(tools, "look", "look")
    USER.reset(token)
    assert [result.value for result in results] == ["u1"] * 3


def test_run_works_inside_a_loop_and_inside_a_handler(box, calls):
    inner = box({"look": as_async(lambda args: "deep")})

    async def outer(args):
        return inner.run(calls("look"))[0].value

    async def main():
        return box({"look": outer}).run(calls("look", "look"))

    assert [result.value for result in asyncio.run(main())] == ["deep", "deep"]


def test_run_keeps_one_loop_for_async_clients(box, calls):
    tools = box({"look": as_async(lambda args: id(asyncio.get_running_loop()))})
    assert len({tools.run(calls("look"))[0].value for _ in range(3)}) == 1


@pytest.mark.parametrize("timeout", [None, 30])
@pytest.mark.parametrize("turn", [["look"], ["look"] * 9 + ["pay"]])
@pytest.mark.parametrize("around", [None, lambda call, proceed: proceed()])
def test_cancellation_reaches_the_handlers(box, calls, turn, around, timeout):
    started, cleaned, pay = [], [], Script()

    async def slow(args):
        started.append(True)
        try:
            await asyncio.sleep(600)
        finally:
            await asyncio.sleep(0)
            cleaned.append(True)

    async def main():
        tools = box({"look": slow, "pay": pay}, {"timeout": timeout}, around=around)
        task = asyncio.create_task(tools.arun(calls(*turn)))
        while len(started) < min(len(turn), 5):
            await asyncio.sleep(0.001)
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task
        assert len(asyncio.all_tasks()) == 1

    asyncio.run(main())
    assert len(cleaned) == len(started) == min(len(turn), 5)
    assert pay.seen == []


def test_an_interrupt_cancels_the_async_handlers_of_a_run(box, calls):
    started, cleaned = threading.Event(), threading.Event()

    async def slow(args):
        started.set()
        try:
            await asyncio.sleep(600)
        finally:
            cleaned.set()

    def interrupt(args):
        started.wait(10)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        box({"look": slow, "shop.find": interrupt}).run(calls("look", "shop.find"))
    assert cleaned.wait(10)


@pytest.fixture
def temporary(pkg):
    return import_module(f"{pkg.__name__}._runtime.core.calls").TemporaryError


@pytest.mark.parametrize(
    ("tool", "options", "attempts", "said"),
    [
        ("look", {}, 2, ""),
        ("put", {}, 2, ""),
        ("pay", {"may_have_run": False}, 2, ""),
        ("pay", {}, 1, "may or may not have been made"),
        ("pay", {"retry_after": 30}, 1, "asks for a wait of 30 s"),
        ("look", {"retry_after": 120}, 1, "Try again in 120 s"),
    ],
)
def test_a_temporary_error(box, run, temporary, tool, options, attempts, said):
    [result] = run(box({tool: Script(temporary("Busy.", **options))}), tool)
    assert result.attempts == attempts and said in result.content


def test_a_retry_waits_as_long_as_the_service_asks(box, run, temporary):
    handler = Script(temporary("Busy.", retry_after=0.05), time.monotonic)
    started = time.monotonic()
    assert run(box({"look": handler}), "look")[0].value >= started + 0.049


def test_no_write_follows_one_that_may_have_happened(box, run, temporary):
    results = run(box({"pay": Script(temporary("Lost."))}), "pay", "pay")
    assert [result.status for result in results] == ["failed", "skipped"]


def test_a_failure_keeps_its_exception_and_can_still_be_pickled(pkg, box, run):
    error = OSError(lambda: "cannot be pickled")

    def around(call, proceed):
        return dataclasses.replace(proceed(), content="withheld")

    tools = box({"pay": Script(error)}, around=around)
    failed, invalid, ok = run(tools, "pay", ("pay", {"n": -1}), "pay")
    assert (failed.exception, ok.exception) == (error, None)
    assert isinstance(invalid.exception, pkg.InvalidArguments)
    assert pickle.loads(pickle.dumps(failed)) == failed


def test_a_copied_call_equals_its_original_and_runs(pkg, box):
    call = pkg.Call("shop_find", {}, "1", pkg.targets.openai)
    tools = box({"shop.find": Script()})
    for other in (copy.deepcopy(call), pickle.loads(pickle.dumps(call))):
        assert other == call and tools.run([other])[0].status == "ok"
