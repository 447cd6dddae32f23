"""Resumes a stored conversation that has spent two of its three calls, and holds a note."""

from pathlib import Path

from generated import (
    Call,
    Conversation,
    ReplyFinished,
    Toolbox,
    Usage,
    desk,
    targets,
    testing,
)

ran, target = [], targets.anthropic
toolbox = Toolbox(desk.TOOLS["find"].bind(lambda args: ran.append(args.id)))
saved = Path("spent.json").read_text()

chat = Conversation.load(target, toolbox, saved, system="Be kind.")
chat.trim(turns=1)
assert chat.messages[0]["content"] == "Go on."
script = [Call("find", {"id": 3}), Call("find", {"id": 4})]
model = testing.Model(target, desk, script, usage=Usage(90, 10))
first, *_, ended = chat.events(model.create, model="m")
assert isinstance(first, ReplyFinished)
assert (first.model, first.usage) == ("m", Usage(90, 10))
assert (ran, ended.stop, model.requests[0].system) == ([3], "budget", "Be kind.")

chat = Conversation(target, toolbox, "Help.", max_calls=None, max_tokens=99)
chat.run(testing.Model(target, desk, script, usage=Usage(90, 10)).create)
assert (ran, chat.stop) == ([3], "budget")
