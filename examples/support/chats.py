"""Chats, kept in the database with all that the page shows of them. It knows no engine.

A chat is "ready" when it has a message or decisions to act on. A run makes it "running",
and leaves it "idle", "paused" for approval, or "failed".
"""

import json
import time
from dataclasses import dataclass, field
from typing import Any
from uuid import uuid4

from database import query, sessions
from sqlalchemy.ext.asyncio import AsyncSession

LONGEST_RUN = 120  # seconds


class Conflict(Exception):
    """The chat cannot take this now. The text is for the user."""


@dataclass
class Run:
    """An engine acts on `prompt` or `decisions`, updates `saved`, and sets the rest."""

    chat_id: str
    engine: str
    saved: str | None
    prompt: str | None
    decisions: dict[str, bool]
    stop: str | None = None  # it stays None if the run fails
    reply: object = None
    waiting: dict[str, tuple[str, object]] = field(default_factory=dict)

    async def show(self, type: str, **members: object) -> None:
        async with sessions.begin() as db:
            await add_event(db, self.chat_id, type, **members)


async def add_event(db: AsyncSession, id: str, type: str, **members: object) -> None:
    sql = "INSERT INTO events (chat_id, event) VALUES (:id, :event)"
    await query(db, sql, id=id, event=json.dumps({"type": type, **members}))


async def create(token: str, engine: str, text: str) -> str:
    id = uuid4().hex
    sql = """INSERT INTO chats (id, token, engine, title, status, prompt)
             VALUES (:id, :token, :engine, substr(:text, 1, 40), 'ready', :text)"""
    async with sessions.begin() as db:
        await query(db, sql, id=id, token=token, engine=engine, text=text)
        await add_event(db, id, "message", text=text)
    return id


async def send(id: str, text: str) -> None:
    sql = """UPDATE chats SET status = 'ready', prompt = :text
             WHERE id = :id AND status IN ('idle', 'failed') RETURNING id"""
    async with sessions.begin() as db:
        if not await query(db, sql, id=id, text=text):
            raise Conflict(
                "Not sent. Send it again when the assistant has finished, "
                "and no refund waits for a decision."
            )
        await add_event(db, id, "message", text=text)


async def decide(id: str, approval: str, approved: bool) -> None:
    """Records a person's answer. The last one of a pause makes the chat ready."""
    sql = """UPDATE approvals SET approved = :approved
             WHERE id = :approval AND chat_id = :id AND approved IS NULL RETURNING id"""
    async with sessions.begin() as db:
        if not await query(db, sql, id=id, approval=approval, approved=approved):
            raise Conflict("That call does not wait for a decision, or has had one.")
        await add_event(db, id, "decided", call=approval, approved=approved)
        sql = """UPDATE chats SET status = 'ready' WHERE id = :id AND id NOT IN
                 (SELECT chat_id FROM approvals WHERE approved IS NULL)"""
        await query(db, sql, id=id)


async def start(id: str) -> Run | None:
    """None if there is nothing to act on, or a run is under way."""
    sql = """UPDATE chats SET status = 'running', started = :now
             WHERE id = :id AND status IN ('ready', 'failed') RETURNING *"""
    async with sessions.begin() as db:
        for chat in await query(db, sql, id=id, now=time.time()):
            sql = "DELETE FROM approvals WHERE chat_id = :id RETURNING *"
            rows = await query(db, sql, id=id)
            decisions = {row["call_id"]: bool(row["approved"]) for row in rows}
            return Run(id, chat["engine"], chat["saved"], chat["prompt"], decisions)
    return None


async def finish(run: Run) -> None:
    id, status, calls = run.chat_id, "idle" if run.stop else "failed", {}
    async with sessions.begin() as db:
        for call_id, call in run.waiting.items():
            approval = uuid4().hex  # a provider may use a call's id again
            calls[approval] = call
            sql = "INSERT INTO approvals VALUES (:approval, :id, :call_id, NULL)"
            await query(db, sql, approval=approval, id=id, call_id=call_id)
        if calls:
            status = "paused"
            await add_event(db, id, "paused", calls=calls)
        if run.stop:
            await add_event(db, id, "ended", stop=run.stop, reply=run.reply)
        else:
            await add_event(db, id, "error", message="The assistant could not finish.")
        sql = """UPDATE chats SET status = :status, saved = :saved, prompt = NULL
                 WHERE id = :id"""
        await query(db, sql, id=id, status=status, saved=run.saved)


async def read(id: str, after: int = 0) -> dict[str, Any]:
    """The status, and the events since `after`. Pass `last` as the next `after`."""
    async with sessions() as db:
        sql = "SELECT status, started FROM chats WHERE id = :id"
        [chat] = await query(db, sql, id=id)
        sql = "SELECT * FROM events WHERE chat_id = :id AND id > :after ORDER BY id"
        rows = await query(db, sql, id=id, after=after)
    status = chat["status"]
    if status == "running" and time.time() > chat["started"] + LONGEST_RUN + 30:
        status = "lost"  # its process was killed
    events = [json.loads(row["event"]) for row in rows]
    return {
        "status": status,
        "events": events,
        "last": rows[-1]["id"] if rows else after,
    }
