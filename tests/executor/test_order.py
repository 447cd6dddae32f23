"""The window, the order of writes, `after`, and what a write's timeout skips."""

import asyncio
import threading
from importlib import import_module

import pytest

from tests.executor.probes import Gauge, Script, statuses


@pytest.mark.parametrize(("options", "size"), [({}, 5), ({"concurrency": 2}, 2)])
def test_reads_fill_the_window_and_no_more(box, run, options, size):
    gauge, full = Gauge(), threading.Barrier(size, timeout=10)

    def look(args):
        with gauge.during("look"):
            full.wait()

    results = run(box({"look": look}, **options), *["look"] * size * 4)
    assert statuses(results) == ["ok"] * size * 4
    assert gauge.peak == size


def test_the_window_slides_past_a_slow_call(box, run):
    last = threading.Event()

    def look(args):
        if args.n == 9:
            last.set()
        return last.wait(10) if args.n == 0 else True

    turn = [("look", {"n": n}) for n in range(10)]
    assert all(r.value for r in run(box({"look": look}, concurrency=2), *turn))


def test_what_writes_runs_alone_and_in_order(box, run):
    gauge = Gauge()
    turn = ["look", "look", "pay", "put", "look", "send", "look"]
    handlers = {name: gauge.handler(name) for name in turn}
    run(box(handlers), *[(name, {"n": 1}) for name in turn])
    assert gauge.started == turn
    assert all(len(m) == 1 for m in gauge.moments if set(m) != {"look"})


def test_after_puts_predecessors_first_and_results_stay_in_order(box, run):
    gauge = Gauge()
    tools = box({name: gauge.handler(name) for name in ("report", "look", "pay")})
    turn = [("report", {"n": 0}), ("pay", {"n": 1}), ("look", {"n": 2})]
    assert [result.value for result in run(tools, *turn)] == [0, 1, 2]
    assert gauge.started[-1] == "report" and gauge.peak == 1
    assert statuses(run(tools, "report")) == ["ok"]


def test_a_read_that_waits_for_another_holds_up_no_third(box, run):
    third, gauge = threading.Event(), Gauge()

    def look(args):
        with gauge.during("look"):
            return third.wait(10)

    handlers = {"look": look, "report": gauge.handler("report")}
    tools = box({**handlers, "shop.find": lambda args: third.set()}, concurrency=2)
    assert run(tools, "look", "report", "shop.find")[0].value is True
    assert gauge.moments == [["look"], ["report"]]


@pytest.mark.parametrize("first", ["look", ("look", {"n": -1}), "pay"])
def test_a_failed_predecessor_skips_a_chain(pkg, box, run, first):
    failing, later = Script(pkg.ToolError("No.")), Script()
    handlers = {"look": failing, "pay": failing, "report": later, "send": later}
    tools = box(handlers, policy={"send": {"after": ["report"]}})
    send, report, _ = run(tools, "send", "report", first)
    assert statuses([send, report]) == ["skipped", "skipped"]
    assert "report" in send.content and later.seen == []


def test_after_a_write_times_out_only_unrelated_reads_run(box, run, hang):
    handlers = {name: Script() for name in ("look", "put", "send", "inbox")}
    tools = box(
        {**handlers, "pay": Script(hang.wait)}, policy={"pay": {"timeout": 0.01}}
    )
    results = run(tools, "look", "pay", "look", "put", "send", "inbox")
    assert statuses(results) == ["ok", "timeout", "skipped", "skipped", "skipped", "ok"]
    assert statuses(run(tools, "look", "put")) == ["ok", "ok"]


def test_an_attempt_that_is_still_running_cannot_undo_a_later_write(box, run, hang):
    tools = box(
        {"put": Script(hang.wait), "look": Script(), "pay": Script()},
        policy={"put": {"timeout": 0.2}},
    )
    assert statuses(run(tools, "put", "look", "pay")) == ["ok", "ok", "skipped"]


def test_simultaneous_runs_do_not_wait_for_each_other(box, calls):
    async def main():
        together = asyncio.Barrier(12)
        tools = box({"pay": lambda args: together.wait()})
        return await asyncio.gather(*[tools.arun(calls("pay")) for _ in range(12)])

    assert [r.status for (r,) in asyncio.run(main())] == ["ok"] * 12


def test_one_semaphore_spans_simultaneous_runs(pkg, box, calls):
    gauge = Gauge()
    handlers = {name: gauge.handler(name) for name in ("look", "pay")}
    runtime = import_module(f"{pkg.__name__}._runtime.toolbox.supervised")
    tools, caller = box(handlers), runtime.Caller(concurrency=3)
    turn = ["look"] * 8 + ["pay", "pay", "look", "pay", "look"]

    async def main():
        runs = [runtime.Run(tools._settings, calls(name), caller) for name in turn]
        tasks = [asyncio.create_task(runtime.run_on_loop(run.answer)) for run in runs]
        await asyncio.sleep(0)
        tasks.pop(9).cancel()  # while it waits its turn
        return await asyncio.gather(*tasks)

    assert [r.status for (r,) in asyncio.run(main())] == ["ok"] * 12
    assert gauge.started == turn[:9] + turn[10:]
    assert 1 < gauge.peak <= 3
    assert all(len(moment) == 1 for moment in gauge.moments if "pay" in moment)
