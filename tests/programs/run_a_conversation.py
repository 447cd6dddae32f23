"""Runs the agent loop, whole and streamed, and resumes a save of the first release."""

import asyncio
from pathlib import Path

from chat_replies import reply
from shop_app import toolbox
from tools import Conversation, targets


def model(messages, **options):
    last = messages[-1]
    return (
        reply(last["content"])
        if last["role"] == "tool"
        else reply(None, '{"sku":"AB"}')
    )


chat = Conversation(
    targets.openai_chat,
    toolbox,
    "How many?",
    system="Be brief.",
    history=[],
    choice="count",
    max_turns=3,
)
assert chat.run(model, on_text=print, model="m") == chat.text == '{"count":7}'
assert (chat.done, chat.stop, chat.stop_reason, len(chat.messages)) == (
    True,
    "answer",
    "stop",
    4,
)
usage = chat.usage
assert (
    usage.input_tokens,
    usage.cached_tokens,
    usage.output_tokens,
    usage.total_tokens,
) == (6, 0, 4, 10)
chat.send("Again?")
assert asyncio.run(chat.arun(model, model="m")) == '{"count":7}'
EVENT = {
    "choices": [{"index": 0, "delta": {"content": "Bye."}, "finish_reason": "stop"}]
}


async def events():
    yield EVENT


async def streamed():
    return [text async for text in chat.astream(events())]


chat.send("Thanks.")
assert list(chat.stream([EVENT])) == ["Bye."]
chat.send("Thanks.")
assert asyncio.run(streamed()) == ["Bye."]

saved = Path("conversation.json").read_text()
for _ in range(2):
    chat = Conversation.load(targets.openai_chat, toolbox, saved)
    saved = chat.save()
    chat.respond(toolbox.run(chat.pending))
    request = chat.request(model="m")
    assert [m["role"] for m in request["messages"]] == [
        "system",
        "user",
        "assistant",
        "tool",
    ]
    assert chat.receive(model(**request)) == [] and chat.text == '{"count":7}'
    assert chat.usage.total_tokens == 10
