"""`within=` puts each attempt in the user's transaction, for any kind of manager and handler."""

import asyncio
import json
import threading
from contextlib import asynccontextmanager, contextmanager, nullcontext, suppress
from contextvars import ContextVar

import pytest

from tests.executor.probes import Gauge, Script, as_async, statuses, until

current = ContextVar("transaction", default=None)
HANDLERS = {
    "sync": lambda handler: handler,
    "async": as_async,
    "awaitable": lambda handler: lambda args: as_async(handler)(args),
}


class Database:
    """Each of `fails` is raised once, at the step that it is listed under."""

    def __init__(self, kind):
        self.log, self.fails = [], {}
        self.within = self.begin if kind == "sync" else self.abegin

    def step(self, name):
        self.log.append(name)
        if error := self.fails.pop(name, None):
            raise error

    @contextmanager
    def begin(self, call):
        self.step("begin")
        thread, token = threading.get_ident(), current.set(call.name)
        try:
            yield
        except BaseException:
            self.step("rollback")
            raise
        else:
            self.step("commit" if thread == threading.get_ident() else "wrong thread")
        finally:
            current.reset(token)

    @asynccontextmanager
    async def abegin(self, call):
        with self.begin(call):
            yield
            await asyncio.sleep(0)


@pytest.fixture(params=["sync", "async"])
def db(request):
    return Database(request.param)


@pytest.fixture(params=[(kind, t) for kind in HANDLERS for t in (30, None)], ids=str)
def tools(request, box, db):
    kind, timeout = request.param

    def make(**handlers):
        handlers = {name: HANDLERS[kind](each) for name, each in handlers.items()}
        return box(handlers, {"timeout": timeout}, within=db.within)

    return make


def test_each_attempt_has_a_transaction_and_a_failure_rolls_back(pkg, tools, db, run):
    toolbox = tools(
        look=Script(OSError(), current.get),
        pay=Script(pkg.ToolError("No funds.")),
        total=Script({"total": "many"}),
        drop=Script(),
    )
    results = run(toolbox, "look", "pay", "total", "drop", ("pay", {"n": -1}), "none")
    assert statuses(results) == "ok failed failed denied invalid not_found".split()
    assert results[0].content == "look" and "No funds." in results[1].content
    assert "not usable" in results[2].content
    assert db.log[::2] == ["begin"] * 4
    assert db.log[1::2] == ["rollback", "commit", "rollback", "rollback"]


def test_a_failed_commit_fails_the_call_and_holds_back_later_writes(tools, db, run):
    db.fails["commit"], put = OSError("disk"), Script()
    failed, later = run(tools(pay=Script("Paid."), put=put), "pay", "put")
    assert (failed.status, later.status, put.seen) == ("failed", "skipped", [])
    assert "Paid" not in failed.content and "unknown" in failed.content
    assert str(failed.exception) == "disk"


def test_a_commit_can_ask_for_another_attempt(pkg, box, db, run):
    db.fails["commit"] = pkg.ToolError("Two writers met.", retry=True)
    [result] = run(box({"pay": Script()}, within=db.within), "pay")
    assert (result.status, result.attempts) == ("ok", 2)


def test_no_handler_runs_without_its_transaction(box, db, run):
    db.fails["begin"], pay = OSError(), Script()
    for within in (db.within, lambda call: None):
        [result] = run(box({"pay": pay}, within=within), "pay")
        assert (result.status, pay.seen) == ("failed", [])
        assert "its change" not in json.loads(result.content)["message"]


@pytest.mark.parametrize("kind", HANDLERS)
def test_a_manager_cannot_swallow_a_failure(box, run, kind):
    pay = HANDLERS[kind](Script(OSError()))
    [result] = run(box({"pay": pay}, within=lambda call: suppress(OSError)), "pay")
    assert result.status == "failed" and isinstance(result.exception, OSError)


def test_a_cached_result_needs_no_transaction(box, db, run):
    run(box({"cached": Script()}, within=db.within), "cached", "cached")
    assert db.log == ["begin", "commit"]


def test_calls_take_turns_unless_concurrency_is_given(box, run):
    gauge, both = Gauge(), threading.Barrier(2, timeout=10)
    toolbox = box({"look": gauge.handler("look")}, within=nullcontext)
    assert [r.value for r in run(toolbox, *[("look", {"n": n}) for n in range(3)])] == [
        0,
        1,
        2,
    ]
    assert gauge.peak == 1
    toolbox = box({"look": lambda args: both.wait()}, within=nullcontext, concurrency=2)
    assert statuses(run(toolbox, "look", "look")) == ["ok", "ok"]


@pytest.mark.parametrize("name", ["look", "pay"])
def test_a_late_thread_keeps_others_out_and_then_rolls_back(
    pkg, box, db, calls, hang, name, monkeypatch
):
    monkeypatch.setattr(f"{pkg.Toolbox.__module__[:-8]}.invocation.GRACE", 0.01)
    late, inbox = Script(hang.wait), Script()
    handlers, policy = {name: late, "inbox": inbox}, {name: {"timeout": 0.1}}
    toolbox = box(handlers, policy=policy, within=db.within, cache_scope="a")
    assert statuses(toolbox.run(calls(name, "inbox"))) == ["timeout", "skipped"]
    assert (db.log, inbox.seen) == (["begin"], [])
    other = box(handlers, within=nullcontext, cache_scope="b")
    assert statuses(other.run(calls("inbox"))) == ["ok"]
    hang.set()
    until(lambda: statuses(toolbox.run(calls("inbox"))) == ["ok"])
    assert db.log == ["begin", "rollback", "begin", "commit"]


@pytest.mark.parametrize("kind", ["async", "awaitable"])
def test_a_cancelled_call_rolls_back(box, db, calls, kind):
    began = threading.Event()

    async def pay(args):
        began.set()
        await asyncio.sleep(60)

    async def main():
        handler = pay if kind == "async" else lambda args: pay(args)
        toolbox = box({"pay": handler}, within=db.within)
        task = asyncio.create_task(toolbox.arun(calls("pay")))
        assert await asyncio.to_thread(began.wait, 10)
        task.cancel()
        await asyncio.wait([task])

    asyncio.run(main())
    until(lambda: db.log == ["begin", "rollback"])


@pytest.mark.parametrize("within", [nullcontext(), Database("sync").begin(None), 1])
def test_one_manager_for_every_attempt_is_refused(box, within):
    with pytest.raises(TypeError, match="lambda call: session.begin"):
        box({}, within=within)
