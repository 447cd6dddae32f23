"""The web service: uvicorn app:app"""

import asyncio
import json
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Annotated, Literal

import chats
import with_conversation
import with_pydantic_ai
from database import query, sessions
from fastapi import Body, Depends, FastAPI, Header, HTTPException, Request
from fastapi.responses import FileResponse, JSONResponse, Response, StreamingResponse
from handlers import User

ENGINES = {
    "conversation": with_conversation.answer,
    "pydantic-ai": with_pydantic_ai.answer,
}
runs: set[asyncio.Task[None]] = set()


@asynccontextmanager
async def lifespan(app: FastAPI) -> AsyncIterator[None]:
    yield
    await asyncio.gather(*runs)


app = FastAPI(lifespan=lifespan)


@app.exception_handler(chats.Conflict)
def conflict(request: Request, error: chats.Conflict) -> JSONResponse:
    return JSONResponse({"detail": str(error)}, 409)


async def signed_in(x_token: Annotated[str, Header()]) -> User:
    async with sessions() as db:
        sql = "SELECT * FROM users WHERE token = :token"
        for user in await query(db, sql, token=x_token):
            sql = "SELECT name FROM categories WHERE tenant = :tenant"
            rows = await query(db, sql, tenant=user["tenant"])
            return User(**user, categories=[row["name"] for row in rows])
    raise HTTPException(401, "You are not signed in.")


SignedIn = Annotated[User, Depends(signed_in)]


async def own_chat(user: SignedIn, chat_id: str) -> str:
    sql = "SELECT 1 FROM chats WHERE id = :id AND token = :token"
    async with sessions() as db:
        if not await query(db, sql, id=chat_id, token=user.token):
            raise HTTPException(404, "There is no such chat.")
    return chat_id


OwnChat = Annotated[str, Depends(own_chat)]


@app.get("/")
def page() -> FileResponse:
    return FileResponse(Path(__file__).with_name("index.html"))


@app.get("/chats")
async def newest_first(user: SignedIn) -> list[dict[str, str]]:
    sql = """SELECT id, engine, title, status FROM chats
             WHERE token = :token ORDER BY rowid DESC"""
    async with sessions() as db:
        return [dict(row) for row in await query(db, sql, token=user.token)]


@app.post("/chats")
async def create(
    user: SignedIn,
    text: Annotated[str, Body(pattern=r"\S")],
    engine: Annotated[Literal["conversation", "pydantic-ai"], Body()] = "conversation",
) -> str:
    return await chats.create(user.token, engine, text)


@app.get("/chats/{chat_id}")
async def read(id: OwnChat, after: int = 0) -> Response:
    # FastAPI's own encoder refuses half of a surrogate pair, which a model's text can hold.
    chat = json.dumps(await chats.read(id, after))
    return Response(chat, media_type="application/json")


@app.post("/chats/{chat_id}")
async def go_on(
    user: SignedIn,
    id: OwnChat,
    text: Annotated[str | None, Body(embed=True, pattern=r"\S")] = None,
) -> StreamingResponse:
    """Adds the user's message, if there is one, and streams the run as lines of JSON."""
    if text:
        await chats.send(id, text)
    last = (await chats.read(id))["last"]
    if not await start(user, id):
        last -= 1  # the latest event says how things stand
    return StreamingResponse(follow(id, last), media_type="application/x-ndjson")


@app.post("/chats/{chat_id}/approvals/{approval}")
async def decide(
    user: SignedIn,
    id: OwnChat,
    approval: str,
    approved: Annotated[bool, Body(embed=True, strict=True)],
) -> None:
    await chats.decide(id, approval, approved)
    await start(user, id)


async def start(user: User, id: str) -> bool:
    """A run is a task of its own, so that a reload or a lost connection cancels nothing."""
    if run := await chats.start(id):
        task = asyncio.create_task(answer(run, user))
        runs.add(task)
        task.add_done_callback(runs.remove)
    return run is not None


async def answer(run: chats.Run, user: User) -> None:
    try:
        async with sessions() as db, asyncio.timeout(chats.LONGEST_RUN):
            await ENGINES[run.engine](run, user, db)
    except Exception:
        logging.exception("a run of chat %s failed", run.chat_id)
    await chats.finish(run)


async def follow(id: str, after: int) -> AsyncIterator[str]:
    while True:
        # The shield lets a query end cleanly when the client hangs up.
        chat = await asyncio.shield(chats.read(id, after))
        for event in chat["events"]:
            yield json.dumps(event) + "\n"
        if chat["status"] != "running":
            return
        after = chat["last"]
        await asyncio.sleep(0.1)
