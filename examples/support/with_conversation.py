"""One run under toolbake's own loop."""

import json
from contextlib import aclosing
from typing import Any

import anthropic
import openai
from chats import Run
from handlers import User, toolbox_for
from sqlalchemy.ext.asyncio import AsyncSession
from tools import Conversation, Event, ReplyError, answers, targets

SYSTEM = "You help a shop's staff with their customers."
REPLY = answers.TOOLS["reply"]

# In order of preference. Each SDK reads its key and address from the environment.
PROVIDERS: list[tuple[Any, Any, str]] = [
    (targets.openai_strict, openai.AsyncOpenAI().responses, "gpt-6.2-sol"),
    (targets.anthropic, anthropic.AsyncAnthropic().messages, "claude-sonnet-5-5"),
]


async def answer(run: Run, user: User, db: AsyncSession) -> None:
    toolbox = toolbox_for(user, db)
    if run.saved is None:
        chat = Conversation(
            PROVIDERS[0][0],
            toolbox,
            run.prompt,
            system=SYSTEM,
            output=REPLY,
            pause=True,
        )
    else:
        name, saved = json.loads(run.saved)
        chat = Conversation.load(getattr(targets, name), toolbox, saved, output=REPLY)
        for call_id, approved in run.decisions.items():
            chat.decide(call_id, approved)
        if run.prompt:
            chat.send(run.prompt)
    try:
        await fail_over(run, chat)
    finally:  # calls may have run before a failure
        run.saved = json.dumps([chat.target.name, chat.save()])
    run.stop, run.reply = chat.stop, chat.output and REPLY.dump(chat.output)
    run.waiting = {str(call.id): (call.name, call.arguments) for call in chat.approvals}


async def fail_over(run: Run, chat: Conversation) -> None:
    for target, api, model in PROVIDERS:
        chat.switch(target)
        try:
            events = chat.aevents(api.create, model=model, stream=True)
            async with aclosing(events):
                async for event in events:
                    await show(run, event)
            return
        except (openai.APIError, anthropic.APIError, ReplyError):
            await run.show("provider_down", provider=target.name)
            if target is PROVIDERS[-1][0]:
                raise


async def show(run: Run, event: Event) -> None:
    """What the browser may see of an event."""
    match event.type:
        case "text":
            await run.show("text", text=event.text)
        case "call_started":
            await run.show("call_started", tool=event.call.name)
        case "call_finished":
            result = event.result
            await run.show("call_finished", tool=result.call.name, status=result.status)
