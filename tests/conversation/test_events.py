"""The run as a stream of events, and what the model is told when it is cancelled."""

import asyncio
import json
import threading
from contextlib import aclosing

import pytest

from tests.conversation.desk import WIRES


async def collected(events):
    return [event async for event in events]


@pytest.mark.parametrize("asynchronous", [False, True])
@pytest.mark.parametrize("wire", WIRES)
def test_the_events_of_a_run(desk, wire, asynchronous):
    def note(args):
        desk.pkg.Progress.report(1, 2, "Half")
        return "noted"

    desk.toolbox = desk.toolbox_with(desk.tools["note"].bind(note), without=["note"])
    script = [
        ["One moment.", desk.call("note", text="a")],
        desk.call("refund", cents=1),
    ]
    model, chat = desk.model(wire, *script, stream=True), desk.chat(wire, pause=True)
    if asynchronous:
        events = asyncio.run(collected(chat.aevents(model.acreate)))
    else:
        events = list(chat.events(model.create))
    assert [event.type for event in events] == [
        "text",
        "text",
        "call_started",
        "progress",
        "call_finished",
        "paused",
        "ended",
    ]
    assert (events[0].text, events[3].message, events[4].result.content) == (
        "One ",
        "Half",
        "noted",
    )
    assert (events[5].approvals, events[6].stop) == (chat.approvals, "approval")


def test_progress_arrives_while_the_handler_still_runs(desk):
    seen = threading.Event()

    def note(args):
        desk.pkg.Progress.report(1)
        return seen.wait(20)

    desk.toolbox = desk.toolbox_with(desk.tools["note"].bind(note), without=["note"])
    model = desk.model("anthropic", desk.call("note", text="a"), "Done.")
    for event in desk.chat("anthropic").events(model.create):
        if event.type == "progress":
            seen.set()
    assert model.requests[1].results[0].content == "true"


def test_a_cancelled_turn_tells_the_truth_of_each_call(desk):
    async def note(args):
        desk.ran.append(args.text)
        if args.text == "second":
            task.cancel()
            await asyncio.Event().wait()
        return "noted"

    async def main():
        nonlocal task
        task = asyncio.create_task(chat.arun(model.acreate))
        with pytest.raises(asyncio.CancelledError):
            await task
        await chat.arun(model.acreate)

    task = None
    desk.toolbox = desk.toolbox_with(desk.tools["note"].bind(note), without=["note"])
    turn = [desk.call("note", text=text) for text in ("first", "second", "third")]
    chat, model = desk.chat("anthropic"), desk.model("anthropic", turn, "Hm.")
    asyncio.run(main())
    first, second, third = (result.content for result in model.requests[1].results)
    assert first == "noted" and "may or may not" in second and "did not run" in third
    assert desk.ran == ["first", "second"]


def two_notes(desk):
    turn = [desk.call("note", text="a"), desk.call("note", text="b")]
    return desk.chat("openai_chat"), desk.model("openai_chat", turn, "Done.")


@pytest.mark.parametrize("asynchronous", [False, True])
def test_a_stream_that_is_left_repeats_no_call(desk, asynchronous):
    async def leave():
        async with aclosing(chat.aevents(model.acreate)) as events:
            async for event in events:
                if event.type == "call_finished":
                    break

    chat, model = two_notes(desk)
    if asynchronous:
        asyncio.run(leave())
    else:
        next(e for e in chat.events(model.create) if e.type == "call_finished")
    assert chat.run(model.create) == "Done."
    assert desk.ran.count(("note", {"text": "a"})) == 1
    assert not model.requests[1].results[0].is_error


def test_a_save_made_while_calls_run_never_runs_them_again(desk):
    chat, model = two_notes(desk)
    events = chat.events(model.create)
    next(event for event in events if event.type == "call_finished")
    loaded = desk.reload(chat)
    with pytest.raises(RuntimeError, match="calls are running"):
        chat.run(model.create)
    assert list(events)[-1].text == "Done."
    first, second = (json.loads(m["content"]) for m in loaded.messages[-2:])
    assert (loaded.pending, first) == ([], {"done": "note"})
    assert "may or may not" in second["message"]
