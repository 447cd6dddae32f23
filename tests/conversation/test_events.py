"""The run as a stream of events, and what the model is told when it is cancelled."""

import asyncio
import json
import re
import sys
import threading
from contextlib import aclosing
from types import SimpleNamespace

import pytest

from tests.conversation.desk import WIRES
from tests.wires.recordings import recordings
from toolbake.runtime.agent.wires import wire_named
from toolbake.runtime.agent.wires.streams import read_turn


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


def replies(events):
    return [event for event in events if event.type == "reply_finished"]


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("wire", WIRES)
def test_each_reply_has_an_event_with_its_own_usage(desk, wire, stream):
    first, second = desk.pkg.Usage(90, 10), desk.pkg.Usage(120, 5, 80)
    model = desk.model(
        wire,
        desk.call("note", text="a"),
        "Done.",
        stream=stream,
        usage=lambda request: second if request.results else first,
    )
    chat = desk.chat(wire)
    events = list(chat.events(model.create, model="asked"))
    assert [event.type for event in events] == [
        "reply_finished",
        "call_started",
        "call_finished",
        "text",
        "reply_finished",
        "ended",
    ]
    found = [(reply.model, reply.usage) for reply in replies(events)]
    assert found == [("asked", first), ("asked", second)]
    assert (chat.usage, events[4].stop_reason) == (first + second, chat.stop_reason)


def test_a_reply_is_timed_from_its_request(desk, monkeypatch):
    def create(**request):
        clock.append(12.5)
        return model.create(**request)

    clock, model = [10.0], desk.model("anthropic", desk.pkg.testing.Refusal())
    fake = SimpleNamespace(monotonic=lambda: clock[-1])
    monkeypatch.setattr(sys.modules[desk.pkg.Conversation.__module__], "time", fake)
    (reply,) = replies(desk.chat("anthropic").events(create, model="m"))
    assert (reply.seconds, reply.stop_reason) == (2.5, "refusal")


@pytest.mark.shared
def test_the_model_is_found_in_each_recorded_reply_that_names_one(shared):
    found = set()
    for name, recording in recordings(shared).items():
        for reply in [] if "error_400" in name else recording.replies:
            named = re.findall(r'"model(?:Version)?": "(.*?)"', json.dumps(reply))
            turn = read_turn(wire_named(recording.wire), reply)
            assert turn.model == (named[-1] if named else ""), name
            found.add(turn.model)
    assert len(found) > 20


ROUTED = {"trace": {"promptRouter": {"invokedModelId": "used"}}}
FALLBACK = {"type": "fallback", "to": {"model": "used"}}


@pytest.mark.parametrize(
    ("wire", "event"),
    [
        ("bedrock", {"metadata": ROUTED}),
        (
            "anthropic",
            {"type": "content_block_start", "index": 1, "content_block": FALLBACK},
        ),
    ],
)
def test_the_model_that_took_over_is_the_one_reported(desk, wire, event):
    def create(**request):
        return [*desk.model(wire, "Hi.", stream=True).create(**request), event]

    (reply,) = replies(desk.chat(wire).events(create, model="asked"))
    assert reply.model == "used"


@pytest.mark.parametrize("asynchronous", [False, True])
def test_a_run_that_is_left_at_a_finished_reply_can_go_on(desk, asynchronous):
    async def leave():
        async with aclosing(chat.aevents(model.acreate, model="m")) as events:
            return await anext(events)

    chat, model = two_notes(desk)
    if asynchronous:
        event = asyncio.run(leave())
    else:
        event = next(chat.events(model.create, model="m"))
    chat.send("Never mind.")
    assert (event.type, chat.run(model.create)) == ("reply_finished", "Done.")
    assert desk.ran == [] and "did not run" in model.requests[1].results[1].content


def test_a_pause_outlasts_a_run_that_is_left_there(desk):
    chat = desk.chat("anthropic", pause=True)
    model = desk.model("anthropic", desk.call("refund", cents=1))
    next(chat.events(model.create, model="m"))
    assert [call.name for call in chat.approvals] == ["refund"]
