"""Conversations, kept in the database between requests and processes."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeAlias
from uuid import uuid4

from database import query
from handlers import toolbox_for
from tools import Conversation, desk, targets

Chat: TypeAlias = Conversation[desk.ReplyArgs]
REPLY = desk.TOOLS["reply"]


class Unavailable(Exception):
    """There is no such conversation, or another request has it."""


def create(token: str, prompt: str) -> str:
    chat = Conversation(
        targets.openai_strict,
        toolbox_for(token),
        prompt,
        system="You help a shop's staff with their customers.",
        output=REPLY,
        pause=True,
    )
    chat_id = uuid4().hex
    sql = "INSERT INTO chats VALUES (?, ?, ?, ?, FALSE)"
    query(sql, chat_id, token, chat.target.name, chat.save())
    return chat_id


@contextmanager
def claimed(chat_id: str) -> Iterator[Chat]:
    """Loads a conversation for one holder at a time, so that no call runs twice."""
    sql = "UPDATE chats SET busy = TRUE WHERE id = ? AND NOT busy RETURNING *"
    if not (rows := query(sql, chat_id)):
        raise Unavailable(f"conversation {chat_id} is unknown or in use")
    _, token, target, saved, _ = rows[0]
    try:
        chat = Conversation.load(
            getattr(targets, target),
            toolbox_for(token),
            saved,
            output=REPLY,
            refresh_tools=True,
        )
        try:
            yield chat
        finally:
            target, saved = chat.target.name, chat.save()
    finally:
        sql = "UPDATE chats SET target = ?, saved = ?, busy = FALSE WHERE id = ?"
        query(sql, target, saved, chat_id)
