"""A write that is still running holds back its caller's later writes, and nobody else's."""

import asyncio
import threading

import pytest

from tests.executor.probes import Script, statuses, until

SHORT = {"pay": {"timeout": 0.01}}


def test_later_writes_of_the_scope_are_skipped_until_it_ends(box, run, hang):
    handlers = {
        "pay": Script(hang.wait),
        "put": Script(),
        "send": Script(),
        "look": Script(),
    }
    mine, theirs = (box(handlers, policy=SHORT, cache_scope=who) for who in ("a", "b"))
    assert statuses(run(mine, "pay")) == ["timeout"]
    assert statuses(run(mine, "put", "send", "look")) == ["skipped", "ok", "ok"]
    assert statuses(run(theirs, "put")) == ["ok"]
    hang.set()
    until(lambda: statuses(run(mine, "put")) == ["ok"])


def test_the_scope_everyone_shares_no_waiting(box, run, hang):
    tools = box({"pay": Script(hang.wait), "put": Script()}, policy=SHORT)
    assert statuses(run(tools, "pay") + run(tools, "put")) == ["timeout", "ok"]


@pytest.mark.parametrize("ending", ["timeout", "cancelled"])
def test_a_conversation_waits_for_its_own_write_across_a_save(pkg, box, hang, ending):
    began, put, target = threading.Event(), Script(), pkg.targets.openai
    handlers = {"pay": lambda args: began.set() or hang.wait(), "put": put}
    tools = box(handlers, policy=SHORT if ending == "timeout" else {})
    turns = [pkg.Call("pay", {}), pkg.Call("put", {}), "Done."]
    model, chat = pkg.testing.Model(target, tools, turns), pkg.Conversation(
        target, tools, "Go."
    )
    chat.step(model.create)

    async def cancel():
        task = asyncio.create_task(chat.astep(model.acreate))
        assert await asyncio.to_thread(began.wait, 10)
        task.cancel()
        await asyncio.wait([task])

    chat.step(model.create) if ending == "timeout" else asyncio.run(cancel())
    pkg.Conversation.load(target, tools, chat.save()).run(model.create)
    assert put.seen == [] and "still running" in model.requests[-1].results[0].content
    hang.set()
    until(lambda: '"caller"' not in chat.save())
