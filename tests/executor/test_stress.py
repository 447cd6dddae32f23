"""Many calls, threads and tasks on one Toolbox."""

import asyncio
import gc
import json
import logging
import random
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.executor.probes import Script, until

TOOLS = ["look", "cached", "total", "report", "put", "pay", "drop", "secret"]
FATES = ["ok"] * 40 + ["raise", "exit", "refuse", "junk", "yield"] * 2 + ["hang"]
JUNK = ['{"n": ', "[]", {"n": "x"}, {"what": 1}, 3.5, b"\xff", "[" * 999]
STATUSES = {"ok", "invalid", "not_found", "denied", "timeout", "failed", "skipped"}


class Chaos:
    """Calls that carry their own fate, and the handlers that act it out."""

    def __init__(self, pkg):
        self.pkg, self.random = pkg, random.Random(4)
        self.made, self.writes, self.hung = 0, [], 0

    def turn(self):
        return [self.call() for _ in range(self.random.randint(1, 9))]

    def call(self):
        choice, self.made = self.random.choice, self.made + 1
        name = choice([*TOOLS * 3, "nope"])
        # Few values for reads, so that they meet in the cache and in flight.
        n = self.made if name in ("pay", "drop") else self.random.randrange(4)
        arguments = choice([{"n": n, "note": choice(FATES)}] * 70 + JUNK)
        return self.pkg.Call(name, arguments, str(self.made))

    def handler(self, name, asynchronous):
        def handle(args):
            if name in ("pay", "drop"):
                self.writes.append(args.n)
            match args.note:
                case "raise":
                    raise RuntimeError("hunter2")
                case "exit":
                    raise SystemExit("hunter2")
                case "refuse":
                    raise self.pkg.ToolError("No.")
                case "junk":
                    return object()
                case "hang" if not asynchronous:
                    time.sleep(0.3)
            return {"total": args.n}

        async def ahandle(args):
            value = handle(args)
            self.hung += 1
            try:
                await asyncio.sleep({"hang": 600, "yield": 0.001}.get(args.note, 0))
            finally:
                self.hung -= 1
            return value

        return ahandle if asynchronous else handle


async def through(call, proceed):
    return await proceed()


@pytest.mark.external
def test_ten_thousand_calls(pkg, box, caplog):
    caplog.set_level(logging.CRITICAL, "toolbake")
    chaos, store = Chaos(pkg), pkg.stores.Memory()
    boxes = [
        box(
            {name: chaos.handler(name, (i + n) % 2) for n, name in enumerate(TOOLS)},
            {"timeout": 0.1, "retries": 1},
            approve=lambda call: int(call.id) % 3 > 0,
            around=around,
            cache=store,
        )
        for i, around in enumerate([None, None, through, lambda call, go: go()])
    ]
    plans = []
    while chaos.made < 10_000:
        how = chaos.random.choice(["arun"] * 5 + ["run"] * 3 + ["cancel"] * 2)
        delay = chaos.random.random() / 200
        plans.append((chaos.random.choice(boxes), chaos.turn(), how, delay))
    seen, loop_errors = Counter(), []

    async def play(queue, pool):
        loop = asyncio.get_running_loop()
        for tools, turn, how, delay in queue:
            if how == "run":
                task = loop.run_in_executor(pool, tools.run, turn)
            else:
                task = asyncio.create_task(tools.arun(turn))
            if how == "cancel":
                await asyncio.sleep(delay)
                if task.cancel():
                    with pytest.raises(asyncio.CancelledError):
                        await task
                    seen["cancelled"] += 1
                    continue
            for call, result in zip(turn, await task, strict=True):
                assert result.call is call and "hunter2" not in result.content
                body = json.loads(result.content)
                if result.status == "ok":
                    assert body == {"total": call.arguments["n"]}
                else:
                    assert body["error"] == result.status
                seen[result.status] += 1

    async def main():
        loop = asyncio.get_running_loop()
        loop.set_exception_handler(lambda _, context: loop_errors.append(context))
        with ThreadPoolExecutor(16) as pool:
            queue = iter(plans)
            await asyncio.gather(*[play(queue, pool) for _ in range(16)])
        gc.collect()
        assert asyncio.all_tasks() == {asyncio.current_task()}

    asyncio.run(main())
    assert set(seen) == STATUSES | {"cancelled"}
    assert len(chaos.writes) == len(set(chaos.writes)) > 500
    assert loop_errors == []
    until(lambda: chaos.hung == 0)


def mixed(n):
    return [("cached", {"n": 0}), ("look", {"n": n}), ("send", {"n": n})]


def shared_box(box):
    slow, sent = Script(lambda: time.sleep(0.05) or "once"), Script()
    # Each write empties the cache, so here `send` is a read.
    handlers = {"cached": slow, "look": lambda args: args.n, "send": sent}
    return box(handlers, policy={"send": {"effect": "read"}}), slow, sent


def check(turns, slow, sent):
    for n, (cached, look, send) in enumerate(turns):
        assert (cached.value, look.value, send.status) == ("once", n, "ok")
    assert len(slow.seen) == 1
    assert sorted(args.n for args in sent.seen) == list(range(len(turns)))


def test_two_hundred_threads_share_one_toolbox(box, calls):
    tools, slow, sent = shared_box(box)
    start = threading.Barrier(200, timeout=60)

    def work(n):
        start.wait()
        return tools.run(calls(*mixed(n)))

    with ThreadPoolExecutor(200) as pool:
        check(list(pool.map(work, range(200))), slow, sent)


def test_a_thousand_tasks_share_one_toolbox(box, calls):
    tools, slow, sent = shared_box(box)

    async def main():
        turns = await asyncio.gather(
            *[tools.arun(calls(*mixed(n))) for n in range(1000)]
        )
        assert len(asyncio.all_tasks()) == 1
        return turns

    check(asyncio.run(main()), slow, sent)
