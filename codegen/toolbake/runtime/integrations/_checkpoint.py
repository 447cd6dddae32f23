"""Approvals in LangGraph, which runs a node again from its start after each interrupt.

LangGraph keeps a node's answers in order, but not its questions. So each question is saved
in the checkpoint under its number, and an answer counts only for the question saved there.
The result of a write is saved too, so that the node's next start does not repeat it.
"""

# The package is type-checked also where this library is not installed.
# mypy: disable-error-code="import-not-found"

from __future__ import annotations

import threading
from collections import Counter
from typing import Any
from uuid import UUID

from langgraph.config import get_config
from langgraph.errors import GraphInterrupt
from langgraph.runtime import get_runtime
from langgraph.types import interrupt

from ..core.calls import Call
from ..toolbox.callers import digest
from ..toolbox.supervised import SupervisedRun
from ._sessions import Session

# These are writes of tasks that no graph has, which LangGraph keeps and otherwise ignores.
_CHANNEL = "toolbake"
# LangGraph keeps the value of `Command(resume=...)` here even once it is used, and gives
# it to the node's next question if the graph is invoked with no new one.
_LAST_ANSWER, _NO_TASK = "__resume__", str(UUID(int=0))

Write = tuple[Any, list[tuple[str, Any]], str]
"""The arguments of a checkpointer's `put_writes`."""


class Node:
    """One start of one node. Its calls may be on several threads."""

    def __init__(self) -> None:
        settings = get_config()["configurable"]
        if (info := getattr(get_runtime(), "execution_info", None)) is None:
            raise RuntimeError("`ask_approval` needs a graph to interrupt")
        self._saver: Any = settings.get("__pregel_checkpointer")
        self._task = info.task_id
        graph = info.checkpoint_ns.rpartition("|")[0]
        self._checkpoint = _address(info.thread_id, graph, info.checkpoint_id)
        outermost = settings.get("checkpoint_map", {}).get("", info.checkpoint_id)
        self._outermost = _address(info.thread_id, "", outermost)
        self._lock = threading.RLock()
        self._saved: dict[str, Any] | None = None
        self._unsaved: list[Write] = []
        self._calls: Counter[str] = Counter()
        self._asked = 0
        self._answers: dict[str, tuple[str, Any]] = {}
        """By the call's name: the seal of its latest question, and the answer."""
        self._pause: GraphInterrupt | None = None

    @staticmethod
    def of(session: Session) -> Node:
        new = Node()
        node: Node = session.notes.setdefault(new._task, new)
        return node

    def name(self, call: Call) -> str:
        """The same for this call at each start. A provider may give two calls one id."""
        same = digest(call.name, call.id, repr(call.arguments))
        with self._lock:
            self._calls[same] += 1
            return digest(same, self._calls[same])

    async def load(self, blocks: bool) -> None:
        if self._saver and self._saved is None:
            saver, address = self._saver, self._checkpoint
            found = (
                saver.get_tuple(address) if blocks else await saver.aget_tuple(address)
            )
            writes = (found and found.pending_writes) or ()
            kept = (value for _, channel, value in writes if channel == _CHANNEL)
            own = {key: value for task, key, value in kept if task == self._task}
            with self._lock:  # all the node's calls go by one reading
                self._saved = own if self._saved is None else self._saved

    async def save(self, blocks: bool) -> None:
        with self._lock:
            unsaved, self._unsaved = self._unsaved, []
        for write in unsaved if self._saver else ():
            if blocks:
                self._saver.put_writes(*write)
            else:
                await self._saver.aput_writes(*write)

    def result(self, name: str) -> Any:
        return (self._saved or {}).get(name)

    def keep(self, key: str, value: Any) -> None:
        task = str(UUID(digest(self._task, key)[:32]))
        write = _CHANNEL, [self._task, key, value]
        with self._lock:
            self._unsaved.append((self._checkpoint, [write], task))

    def decide(self, run: SupervisedRun, name: str, shown: Call | None) -> None:
        """Gives the run the person's decision, or interrupts the graph to ask for one."""
        saved = self._saved or {}
        own = [int(k) for k in saved if k.isdecimal() and saved[k]["call"] == name]
        with self._lock:
            while self._asked <= max(own, default=-1):
                self._ask(None)
            while True:
                seal, answer = self._answers.get(name, (None, True))
                approved, reason = _verdict(answer)
                if not (approved and shown and self.result(name) is None):
                    break
                if (now := run.seal(0, seal)) == seal:
                    break
                self._ask({"call": name, "seal": now, "request": _request(shown)})
        if seal is not None:
            run.decide(0, approved, reason, seal=seal)

    def _ask(self, new: dict[str, Any] | None) -> None:
        """Takes the node's next answer. One to a question that was not saved is dropped."""
        if self._pause is not None:  # the next answer will be to that question
            raise self._pause
        number, self._asked = str(self._asked), self._asked + 1
        old = (self._saved or {}).get(number)
        question = old or new
        try:
            answer = interrupt(question and question["request"])
        except GraphInterrupt as pause:
            self._pause = pause
            self._unsaved.append((self._outermost, [(_LAST_ANSWER, None)], _NO_TASK))
            if not old and new:
                self.keep(number, new)
            raise
        if old:
            self._answers[old["call"]] = old["seal"], answer


def _address(thread: str | None, graph: str, checkpoint: str) -> Any:
    keys = {"thread_id": thread, "checkpoint_ns": graph, "checkpoint_id": checkpoint}
    return {"configurable": keys}


def _request(call: Call) -> dict[str, Any]:
    """It and its answer have the shapes of LangChain's HumanInTheLoopMiddleware."""
    review = {"action_name": call.name, "allowed_decisions": ["approve", "reject"]}
    action = {"name": call.name, "args": call.arguments}
    return {"action_requests": [action], "review_configs": [review]}


def _verdict(answer: Any) -> tuple[bool, str | None]:
    match answer:
        case True | {"decisions": [{"type": "approve"}]}:
            return True, None
        case {"decisions": [{"message": str(reason)}]}:
            return False, reason
        case _:
            return False, None
