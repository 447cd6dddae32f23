"""The cache, on the store in memory and on a real Redis alike."""

import asyncio
import json
import os
import signal
import threading
import time
from collections import OrderedDict
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from enum import StrEnum

import pytest

from tests.executor.probes import Script, statuses, until

USER = ContextVar("user")


@pytest.fixture(params=["memory", pytest.param("redis", marks=pytest.mark.external)])
def worker(request, pkg):
    """Gives the store of one more worker of the same service."""
    if request.param == "memory":
        store = pkg.stores.Memory()
        return lambda: store
    server = request.getfixturevalue("redis_server")
    return lambda: pkg.stores.Redis(server.client())


def values(run, tools, *wanted):
    return [run(tools, call)[0].value for call in wanted]


def test_the_key_is_the_validated_arguments(box, run, worker):
    tools = box({"cached": Script()}, cache=worker())
    turn = [
        {"n": 1, "tags": {"a": 1, "b": 2}},
        '{"tags": {"b": 2, "a": 1}, "unit": "celsius", "n": 1.0}',
        {"n": 1, "tags": {"a": 1, "b": 2}, "note": None},
        {"n": 2},
    ]
    assert values(run, tools, *[("cached", a) for a in turn]) == [1, 1, 2, 3]


def test_only_reads_that_ask_are_cached(box, run):
    tools = box({"look": Script(), "cached": Script()})
    assert values(run, tools, "look", "look", "cached", "cached") == [1, 2, 1, 1]
    tools = box({"look": Script(), "pay": Script()}, {"cache": True})
    assert values(run, tools, "look", "look", "pay", "pay") == [1, 1, 1, 2]
    tools = box({"cached": Script()}, {"cache": False})
    assert values(run, tools, "cached", "cached") == [1, 2]


def test_a_hit_equals_the_first_result_and_is_the_callers_own(pkg, box, run, worker):
    image = pkg.Image(b"\xff\x00", "image/jpeg")
    cases = [
        ("total", pkg.shop.Total(total=7)),
        ("total", {"total": 7}),
        ("cached", {"城市": [1, 2.5, None]}),
        ("cached", image),
        ("cached", ["chart", image]),
        ("cached", None),
    ]
    for n, (tool, value) in enumerate(cases):
        tools = box({tool: Script(value)}, cache=worker())
        (first,), (hit,) = run(tools, (tool, {"n": n})), run(tools, (tool, {"n": n}))
        assert (hit.value, hit.content, hit.images) == (
            value,
            first.content,
            first.images,
        )
        assert (first.attempts, hit.attempts) == (1, 0)
        assert value is None or hit.value is not value


def test_errors_and_huge_values_are_not_stored(pkg, box, run, worker):
    handler = Script(pkg.ToolError("No."), object(), "x" * 1_000_001)
    tools = box({"cached": handler}, cache=worker())
    assert values(run, tools, *["cached"] * 5)[3:] == [4, 4]


def test_entries_expire(box, run, worker):
    tools = box({"cached": Script()}, {"cache": 0.01}, cache=worker())
    run(tools, "cached")
    time.sleep(0.03)
    assert values(run, tools, "cached") == [2]


def test_identical_calls_in_flight_run_once(box, run, worker):
    def slowly(outcome):
        def handle(args):
            ran.append(args.n)
            time.sleep(0.2)
            return outcome()

        return handle

    ran, turn = [], [("cached", {"n": 1}, str(i)) for i in range(4)]
    results = run(box({"cached": slowly(list)}, cache=worker()), *turn)
    assert ran == [1] and statuses(results) == ["ok"] * 4
    failing = slowly(lambda: 1 / 0)
    results = run(box({"cached": failing}, {"retries": 0}), *turn)
    assert ran == [1, 1] and statuses(results) == ["failed"] * 4
    assert [result.call.id for result in results] == ["0", "1", "2", "3"]


def test_a_cancelled_call_hands_its_flight_on(box, calls, worker):
    handler = Script(lambda: asyncio.sleep(600))
    tools = box({"cached": handler}, cache=worker())

    async def main():
        first = asyncio.create_task(tools.arun(calls("cached")))
        while not handler.seen:
            await asyncio.sleep(0.001)
        second = asyncio.create_task(tools.arun(calls("cached")))
        await asyncio.sleep(0.02)
        first.cancel()
        return await second

    assert asyncio.run(main())[0].value == 2


def test_a_run_does_not_wait_for_a_flight_on_the_thread_that_it_blocks(box, calls):
    handler = Script(lambda: tools.run(calls("cached"))[0].value)
    tools = box({"cached": handler}, {"timeout": None})
    assert tools.run(calls("cached"))[0].value == 2


@pytest.mark.parametrize("outcome", ["done", OSError()])
def test_a_write_empties_its_toolset_for_every_worker(box, run, worker, outcome):
    reader = box(
        {"cached": Script(), "inbox": Script()}, cache=worker(), cache_scope="a"
    )
    writer = box({"pay": Script(outcome)}, cache=worker(), cache_scope="b")
    assert values(run, reader, "cached", "inbox", "cached") == [1, 1, 1]
    run(writer, "pay")
    assert values(run, reader, "cached", "inbox", "cached") == [2, 1, 2]


def test_a_read_that_a_write_overtook_is_neither_stored_nor_shared(
    box, run, worker, hang
):
    handler = Script(lambda: hang.wait() and "stale")
    reader = box({"cached": handler}, cache=worker())
    with ThreadPoolExecutor() as pool:
        slow = pool.submit(run, reader, "cached")
        try:
            until(lambda: handler.seen)
            run(box({"pay": Script()}, cache=worker()), "pay")
            assert values(run, reader, "cached") == [2]
        finally:
            hang.set()
        assert slow.result()[0].value == "stale"
    assert values(run, reader, "cached") != ["stale"]


def test_a_write_that_ends_after_its_timeout_empties_the_cache_again(box, run, worker):
    finish = threading.Event()
    handlers = {"cached": Script(), "pay": Script(finish.wait)}
    tools = box(handlers, policy={"pay": {"timeout": 0.01}}, cache=worker())
    assert values(run, tools, "cached", "pay", "cached", "cached") == [1, None, 2, 2]
    finish.set()
    until(lambda: values(run, tools, "cached") == [3])


def test_each_user_has_a_scope(box, run, worker):
    tools = box({"cached": Script()}, cache=worker(), cache_scope=USER.get)
    assert values(run, tools, "cached", "cached") == [1, 2]  # no user: uncached
    seen = []
    for user in ["a", "b", "a", None, None, 7, "7"]:
        token = USER.set(user)
        seen += values(run, tools, "cached")
        USER.reset(token)
    assert seen == [3, 4, 3, 5, 6, 7, 8]


@pytest.mark.parametrize("bound", [{"max_entries": 2}, {"max_characters": 2500}])
def test_memory_is_bounded_and_drops_the_least_recently_used(pkg, box, run, bound):
    tools = box({"cached": lambda args: "x" * 1000}, cache=pkg.stores.Memory(**bound))
    attempts = [
        run(tools, ("cached", {"n": n}))[0].attempts for n in (1, 2, 1, 3, 1, 2)
    ]
    assert attempts == [1, 1, 0, 1, 0, 1]


def test_a_store_that_fails_is_left_alone_and_then_caught_up(pkg, box, run, caplog):
    class Flaky(pkg.stores.Memory):
        broken = False

        def __getattribute__(self, name):
            if name in ("get", "set", "clear") and self.broken:
                raise ConnectionError
            return super().__getattribute__(name)

    store = Flaky()
    tools = box({"cached": Script(), "pay": Script()}, cache=store)
    assert values(run, tools, "cached", "cached") == [1, 1]
    store.broken = True
    assert values(run, tools, "pay", "cached", "cached") == [1, 2, 3]
    store.broken = False
    seen = []
    until(lambda: seen.extend(run(tools, "cached")) or seen[-1].attempts == 0)
    assert 1 not in [result.value for result in seen]
    assert caplog.text.count("run uncached") == 1


@dataclass
class Visit:
    day: date


class Colour(StrEnum):
    RED = "red"


def test_a_hit_has_the_classes_that_the_handler_returned(pkg, box, run, worker):
    total = pkg.shop.Total(total=7)
    cases = [
        ("cached", total),
        ("cached", {"totals": [total], "at": (1, date(2030, 1, 2)), 3: {Colour.RED}}),
        ("cached", [Visit(date(2030, 1, 2)), Decimal("1.10")]),
        ("cached", [pkg.Image(b"a"), pkg.Attachment(b"\xff", "audio/wav"), "last"]),
        ("total", OrderedDict(total=7)),
        ("total", {"total": 7.0}),
    ]
    for n, (tool, value) in enumerate(cases):
        tools = box({tool: Script(value)}, cache=worker())
        (first,), (hit,) = run(tools, (tool, {"n": n})), run(tools, (tool, {"n": n}))
        assert (hit.attempts, repr(hit.value)) == (0, repr(value))
        assert hit.content == first.content


def test_an_entry_cannot_name_a_class_that_no_handler_returned(pkg, box, run):
    class Foreign(pkg.stores.Memory):
        def get(self, toolset, key):
            value = ["pathlib:PosixPath", '"x"']
            return "0", json.dumps({"data": "x", "images": [], "value": value})

    assert values(run, box({"cached": Script()}, cache=Foreign()), "cached") == [1]


def test_a_retry_and_the_cache_see_the_call_as_it_was_validated(box, run):
    def empty_and_fail_once(args):
        seen.append(dict(args.tags))
        args.tags.clear()
        return seen[1]

    seen, call = [], ("cached", {"tags": {"a": 1}})
    tools = box({"cached": empty_and_fail_once})
    assert values(run, tools, call, call) == [{"a": 1}] * 2
    assert seen == [{"a": 1}] * 2 and call[1] == {"tags": {"a": 1}}


def test_with_no_scope_a_result_stays_with_its_caller(pkg, box, run, worker):
    tools = box({"cached": Script()}, cache=worker(), cache_scope=None)
    assert values(run, tools, "cached", "cached") == [1, 2]
    assert [result.value for result in run(tools, "cached", "cached")] == [3, 3]

    def told(by_hand):
        target, turns = pkg.targets.openai, [pkg.Call("cached", {})] * 2
        model = pkg.testing.Model(target, tools, [*turns, "Done."])
        chat = pkg.Conversation(target, tools, "Hello.")
        while by_hand and not chat.done:
            chat.respond(tools.run(chat.receive(model.create(**chat.request()))))
        chat.run(model.create)
        return [request.results[0].content for request in model.requests[1:]]

    assert (told(False), told(True)) == (["4", "4"], ["5", "5"])


def test_a_write_empties_every_toolset_of_its_toolbox(box, run, worker):
    tools = box({"inbox": Script(), "pay": Script()}, cache=worker())
    assert values(run, tools, "inbox", "inbox") == [1, 1]
    run(tools.only("pay"), "pay")
    assert values(run, tools, "inbox") == [2]


def test_a_read_between_a_write_and_its_commit_is_not_kept(box, calls):
    def transaction(call, proceed):
        result = proceed()
        if call.name == "pay":
            tools.run(calls("cached"))
        return result

    tools = box({"cached": Script(), "pay": Script()}, around=transaction)
    assert tools.run(calls("pay", "cached"))[1].value == 2


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_child_does_not_wait_for_its_parents_read(box, calls, hang):
    handler = Script(hang.wait)
    tools = box({"cached": handler})
    threading.Thread(target=tools.run, args=(calls("cached"),)).start()
    until(lambda: handler.seen)
    if not (child := os.fork()):
        signal.alarm(20)
        os._exit(tools.run(calls("cached"))[0].value)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 2
