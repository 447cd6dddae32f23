"""Uses approval, typed answers, events, switching and the scripted model."""

import asyncio
from pathlib import Path

from tools import (
    Call,
    Conversation,
    Ended,
    Event,
    Paused,
    TextDelta,
    Toolbox,
    desk,
    targets,
    testing,
)

ran = []
toolbox = Toolbox(
    desk.TOOLS["find"].bind(lambda args: ran.append(args.id) or "found"),
    desk.TOOLS["refund"].bind(lambda args: ran.append(args.cents) or "sent"),
)
verdict = desk.TOOLS["verdict"]

# A run pauses.
turn = ["One moment.", Call("find", {"id": 7}), Call("refund", {"cents": 5})]
model = testing.Model(targets.openai_strict, desk, [turn], stream=True)
chat = Conversation(
    targets.openai_strict,
    toolbox,
    "Help.",
    system="Be brief.",
    output=verdict,
    pause=True,
)
*texts, paused, ended = chat.events(model.create)
assert all(isinstance(text, TextDelta) and text.type == "text" for text in texts)
assert "".join(text.text for text in texts) == "One moment."
assert (
    isinstance(paused, Paused) and isinstance(ended, Ended) and isinstance(ended, Event)
)
assert (paused.type, ended.type, ended.stop) == ("paused", "ended", "approval")
assert (ended.text, ended.output, chat.stop) == ("One moment.", None, "approval")
assert paused.approvals == chat.approvals and ran == []
(request,) = model.requests
assert isinstance(request, testing.Request) and "input" in request.body
assert (request.system, request.prompt) == ("Be brief.", "Help.")
assert request.tools == ["find", "refund", "verdict"]


# It is resumed, from a new save and from the stored one.
async def events_of(chat, model):
    return [event async for event in chat.aevents(model.acreate)]


for saved in (chat.save(), Path("paused.json").read_text()):
    ran.clear()
    chat = Conversation.load(
        targets.openai_strict, toolbox, saved, output=verdict, refresh_tools=True
    )
    (call,) = chat.approvals
    assert (call.name, call.arguments) == ("refund", {"cents": 5})
    chat.decide(call.id, True, reason=None)
    chat.switch(targets.anthropic, model="m")
    assert chat.target is targets.anthropic
    model = testing.Model(
        chat.target,
        [toolbox, verdict],
        lambda request: Call("verdict", {"solved": True}),
    )
    chat.step(model.create)
    assert ran == [7, 5] and model.requests == []
    assert asyncio.run(events_of(chat, model))[-1].output == chat.output
    assert (chat.stop, chat.output) == ("answer", desk.VerdictArgs(solved=True))
    result = model.requests[0].results[1]
    assert isinstance(result, testing.ToolResult)
    assert (result.name, result.content, result.is_error, result.images) == (
        "refund",
        "sent",
        False,
        (),
    )

# Old turns are dropped, and a turn may end badly.
chat.switch(targets.gemini)
model = testing.Model(
    targets.gemini, desk, [testing.CutOff(text="It"), testing.Refusal(text="")]
)
for stop in ("cut_off", "refused"):
    chat.send("And now?")
    chat.trim(turns=1)
    assert len(chat.messages) == 1
    asyncio.run(chat.astep(model.acreate))
    assert chat.stop == stop
