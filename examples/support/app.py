"""The web service: uvicorn app:app"""

import json
from collections.abc import AsyncIterator
from contextlib import aclosing
from pathlib import Path
from typing import Annotated, Any

import anthropic
import chats
import openai
from database import query
from fastapi import Body, Depends, FastAPI, Header, HTTPException
from fastapi.responses import FileResponse, StreamingResponse
from tools import Event, ReplyError, targets

app = FastAPI()

# In order of preference. Each SDK reads its key and address from the environment.
PROVIDERS: list[tuple[Any, Any, str]] = [
    (targets.openai_strict, openai.AsyncOpenAI().responses.create, "gpt-6.2-sol"),
    (
        targets.anthropic,
        anthropic.AsyncAnthropic().messages.create,
        "claude-sonnet-5-5",
    ),
]


def signed_in(x_token: Annotated[str, Header()]) -> str:
    if not query("SELECT 1 FROM users WHERE token = ?", x_token):
        raise HTTPException(401)
    return x_token


Token = Annotated[str, Depends(signed_in)]


@app.get("/")
def page() -> FileResponse:
    return FileResponse(Path(__file__).with_name("index.html"))


@app.post("/chats")
def start(token: Token, text: Annotated[str, Body(embed=True, pattern=r"\S")]) -> str:
    return chats.create(token, text)


@app.post("/chats/{chat_id}")
def go_on(
    token: Token,
    chat_id: str,
    text: Annotated[str | None, Body(embed=True, pattern=r"\S")] = None,
) -> StreamingResponse:
    """Adds the user's message, if there is one, and streams the run as lines of JSON."""
    if not query("SELECT 1 FROM chats WHERE id = ? AND token = ?", chat_id, token):
        raise HTTPException(404)
    return StreamingResponse(run(chat_id, text), media_type="application/x-ndjson")


async def run(chat_id: str, text: str | None) -> AsyncIterator[str]:
    try:
        with chats.claimed(chat_id) as chat:
            if text:
                chat.send(text)
            for target, create, model in PROVIDERS:
                chat.switch(target)
                try:
                    async with aclosing(
                        chat.aevents(create, model=model, stream=True)
                    ) as events:
                        async for event in events:
                            if members := shown(event):
                                yield line(event.type, **members)
                    return
                except (openai.APIError, anthropic.APIError, ReplyError):
                    yield line("provider_down", provider=target.name)
    except (chats.Unavailable, RuntimeError) as error:
        yield line("error", message=str(error))


def shown(event: Event) -> dict[str, object]:
    """What the browser may see of an event."""
    match event.type:
        case "text":
            return {"text": event.text}
        case "reply_finished":
            return {}
        case "call_started" | "progress":
            return {"tool": event.call.name}
        case "call_finished":
            return {"tool": event.result.call.name, "status": event.result.status}
        case "paused":
            return {"calls": {c.id: [c.name, c.arguments] for c in event.approvals}}
        case "ended":
            return {
                "stop": event.stop,
                "reply": event.output and chats.REPLY.dump(event.output),
            }


def line(kind: str, **members: object) -> str:
    return json.dumps({"type": kind, **members}) + "\n"
