"""A turn that stops for approval, is watched as it runs, or is cancelled."""

import asyncio
import threading
from contextlib import aclosing, closing
from importlib import import_module

import pytest

from tests.executor.probes import Script, as_async, statuses


@pytest.fixture
def start(pkg, calls):
    module = import_module(f"{pkg.__name__}._runtime.toolbox.supervised")
    return lambda tools, *turn, **options: module.SupervisedRun(
        tools._settings, calls(*turn), **options
    )


@pytest.fixture
def scheduler(pkg):
    return import_module(f"{pkg.__name__}._runtime.toolbox.scheduler")


@pytest.fixture(params=["events", "aevents"])
def watch(request):
    """watch(run, see) gives each event to `see`, and stops when that returns True."""

    async def awatch(run, see):
        async with aclosing(run.aevents()) as events:
            async for event in events:
                if see(event):
                    break

    def go(run, see):
        if request.param == "aevents":
            return asyncio.run(awatch(run, see))
        with closing(run.events()) as events:
            return any(map(see, events))

    return go


def test_a_run_stops_between_deciding_and_running(pkg, box, start, watch, scheduler):
    handler = Script()
    tools = box({"pay": handler, "drop": handler}, approve=lambda call: 1 / 0)
    turn = ["pay", *[("drop", {"n": n}, f"c{n}") for n in (1, -1, 2)]]
    run = start(tools, *turn, ask=False)
    expected = {
        1: pkg.Call("drop", {"n": 1, "unit": "celsius"}, "c1"),
        3: pkg.Call("drop", {"n": 2, "unit": "celsius"}, "c2"),
    }
    assert scheduler.run_blocking(run.approvals) == expected
    assert handler.seen == []
    run.decide(1, False, "Too soon.")
    run.decide(3, True)
    watch(run, lambda event: None)
    assert statuses(run.results) == ["ok", "denied", "invalid", "ok"]
    assert "Too soon." in run.results[1].content
    assert [args.n for args in handler.seen] == [None, 2]


def test_an_undecided_call_never_runs(box, start, scheduler):
    tools = box({"drop": Script()}, approve=lambda call: True)
    run = start(tools, "drop", ask=False)
    assert statuses(scheduler.run_blocking(run.answer)) == ["skipped"]


@pytest.mark.parametrize("kind", ["sync", "async"])
def test_events_come_as_they_happen(pkg, box, start, watch, kind):
    seen, events = threading.Event(), []

    def handler(args):
        pkg.Progress.report(1, 2, "half")
        return seen.wait(10)

    async def async_handler(args):
        return await asyncio.to_thread(handler, args)

    def see(event):
        events.append(event)
        if event.type == "progress":
            seen.set()

    run = start(box({"pay": handler if kind == "sync" else async_handler}), "pay", "x")
    watch(run, see)
    paid, unknown = run.results
    assert paid.value is True
    assert events == [
        pkg.CallStarted(paid.call),
        pkg.Progress(paid.call, 1, 2, "half"),
        pkg.CallFinished(paid),
        pkg.CallStarted(unknown.call),
        pkg.CallFinished(unknown),
    ]


def test_progress_with_nobody_watching_does_nothing(pkg, box, run):
    assert statuses(run(box({"pay": lambda args: pkg.Progress.report(1)}), "pay")) == [
        "ok"
    ]


def test_a_cancelled_turn_knows_how_far_each_call_came(pkg, box, start, watch, hang):
    def pay(args):
        if args.n == 2:
            pkg.Progress.report(0)
            hang.wait()
        return args.n

    run = start(box({"pay": pay}), *[("pay", {"n": n}) for n in (1, 2, 3)])
    watch(run, lambda event: event.type == "progress")
    done, began, never = run.results
    assert (done.status, done.value) == ("ok", 1)
    assert began.status == "failed" and "may or may not" in began.content
    assert never.status == "skipped" and "did not run" in never.content


def test_a_call_does_not_begin_until_its_start_is_taken(box, start, watch):
    handler = Script()
    run = start(box({"pay": as_async(handler)}), "pay")
    watch(run, lambda event: True)
    assert (handler.seen, statuses(run.results)) == ([], ["skipped"])


@pytest.mark.parametrize("hooked", [False, True])
def test_a_handler_that_ends_as_its_run_is_cancelled(box, start, scheduler, hooked):
    async def main():
        async def pay(args):
            task.cancel()
            return "receipt"

        async def around(call, proceed):
            return await proceed()

        run = start(box({"pay": pay}, around=around if hooked else None), "pay")
        task = asyncio.create_task(scheduler.run_on_loop(run.answer))
        await asyncio.wait([task])
        return run.results[0].content

    content = asyncio.run(main())
    assert "The call ran" in content if hooked else content == "receipt"
