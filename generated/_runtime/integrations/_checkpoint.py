"""Approvals in LangGraph, which runs a node again from its start after each interrupt.

One interrupt asks about all the calls of a turn, as HumanInTheLoopMiddleware does. Each call
may be a task of its own, so the first one asks, and the others stop with no question.

LangGraph keeps a task's answers in order, but not its questions. So each question is saved
in the checkpoint under its number, and an answer counts only for the question saved there.
The result of a write is saved too, so that the node's next start does not repeat it.
"""

# The package is type-checked also where this library is not installed.
# mypy: disable-error-code="import-not-found"

from __future__ import annotations

import threading
from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import suppress
from itertools import count
from typing import Any, NoReturn
from uuid import UUID

from langgraph.config import get_config
from langgraph.errors import GraphInterrupt
from langgraph.runtime import get_runtime
from langgraph.types import interrupt

from ..core.calls import Call
from ..toolbox.callers import digest
from ..toolbox.supervised import SupervisedRun
from ..toolbox.tasks import Driver, Future
from ._sessions import SECONDS_TO_ARRIVE, Session

# These are writes of tasks that no graph has, which LangGraph keeps and otherwise ignores.
_CHANNEL = "toolbake"
_INTERRUPT = "__interrupt__"
# LangGraph keeps the value of `Command(resume=...)` here even once it is used, and gives
# it to the node's next question if the graph is invoked with no new one.
_LAST_ANSWER, _NO_TASK = "__resume__", str(UUID(int=0))

Write = tuple[Any, list[tuple[str, Any]], str]
"""The arguments of a checkpointer's `put_writes`."""


class Step:
    """One start of one step of a graph. Its tasks and their calls may be on several threads."""

    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.saved: dict[str, dict[str, Any]] = defaultdict(dict)
        """By task and key: what the checkpoint holds of ours, with what this start adds."""
        self.shown: dict[str, list[Any]] | None = None
        """By task: the values of its latest interrupt. None until the checkpoint is read."""
        self.pauses: dict[str, GraphInterrupt] = {}
        self.answered: dict[str, Future[None]] = defaultdict(Future)
        """By task: that it has taken its answers."""

    def questions(self) -> list[tuple[str, str, dict[str, Any]]]:
        """Each with its task and its number, oldest first."""
        with self.lock:
            found = [
                (task, key, value)
                for task, own in self.saved.items()
                for key, value in own.items()
                if key.isdecimal()
            ]
        return sorted(found, key=lambda each: (each[2].get("round", 0), int(each[1])))

    def answer(self, name: str) -> tuple[str | None, bool, str | None]:
        """The latest for a call: the seal of what was shown, the verdict, and its reason."""
        for task, number, question in reversed(self.questions()):
            asked = [(question["call"], question["seal"]), *question.get("others", ())]
            verdicts = self.saved[task].get(f"answer {number}", ())
            for (call, seal), (approved, reason) in zip(asked, verdicts, strict=False):
                if call == name:
                    return seal, approved, reason
        return None, True, None

    def seal_to_ask(self, name: str, run: SupervisedRun) -> str | None:
        """Of a call that needs approval, unless the person has answered it as it is now."""
        old, approved, _ = self.answer(name)
        return new if approved and (new := run.seal(0, old)) != old else None


class Node:
    """One start of one task. Unless it `asks`, it saves nothing until it is interrupted."""

    def __init__(self, session: Session, asks: bool) -> None:
        settings, info = get_config()["configurable"], get_runtime().execution_info
        assert info is not None
        self._saver: Any = settings.get("__pregel_checkpointer")
        self._scratchpad: Any = settings["__pregel_scratchpad"]
        self._task, self._asks = info.task_id, asks
        graph = info.checkpoint_ns.rpartition("|")[0]
        self._checkpoint = _address(info.thread_id, graph, info.checkpoint_id)
        outermost = settings.get("checkpoint_map", {}).get("", info.checkpoint_id)
        self._outermost = _address(info.thread_id, "", outermost)
        self._step: Step = session.notes.setdefault((graph, info.checkpoint_id), Step())
        self._unsaved: list[Write] = []
        self._calls: Counter[str] = Counter()

    @staticmethod
    def of(session: Session, asks: bool) -> Node:
        new = Node(session, asks)
        node: Node = session.notes.setdefault(new._task, new)
        node._asks |= asks
        return node

    @property
    def has_answers(self) -> bool:
        pad = self._scratchpad
        return bool(pad.resume) or pad.get_null_resume(False) is not None

    @property
    def _saved(self) -> dict[str, Any]:
        with self._step.lock:
            return self._step.saved[self._task]

    def name(self, call: Call) -> str:
        """The same for this call at each start. A provider may give two calls one id."""
        with self._step.lock:
            return _name(call, self._calls)

    async def start(self, driver: Driver) -> None:
        """Reads the checkpoint, and takes the answers to this task's questions."""
        step, saver, writes = self._step, self._saver, list[Any]()
        if saver and step.shown is None:
            at = self._checkpoint
            found = saver.get_tuple(at) if driver.blocks else await saver.aget_tuple(at)
            writes = (found and found.pending_writes) or []
        with step.lock:
            if step.shown is None:  # all the step's calls go by one reading
                step.shown = {}
                for task, channel, value in writes:
                    if channel == _CHANNEL:
                        step.saved[value[0]][value[1]] = value[2]
                    elif channel == _INTERRUPT:
                        step.shown[task] = [each.value for each in value]
            if not step.answered[self._task].done:
                self._take_answers(step.shown.get(self._task, []))
                step.answered[self._task].resolve(None)

    def _take_answers(self, shown: list[Any]) -> None:
        """Also passes over those that ended calls have used, so that no handler gets them."""
        saved, answers = self._saved, self._scratchpad.resume
        last = max((int(key) for key in saved if key.isdecimal()), default=-1)
        used = [value for key, value in saved.items() if key.startswith("used ")]
        with suppress(GraphInterrupt):
            for _ in range(max([last + 1, *used])):
                self._interrupt(None)
        for number in range(len(answers), last + 1):
            saved.pop(f"answer {number}", None)
        # Another tool's interrupt, in the same node, may have gone out in place of ours.
        if 0 <= last < len(answers) and shown == [saved[str(last)]["request"]]:
            asked = len(shown[0]["action_requests"])
            self._keep(f"answer {last}", _verdicts(answers[last], asked))

    async def save(self, driver: Driver) -> None:
        with self._step.lock:
            if not (self._saver and (self._asks or self._task in self._step.pauses)):
                return
            unsaved, self._unsaved = self._unsaved, []
        for write in unsaved:
            if driver.blocks:
                self._saver.put_writes(*write)
            else:
                await self._saver.aput_writes(*write)

    def result(self, name: str) -> Any:
        return self._saved.get(name)

    def finish(self, name: str, outcome: Any) -> None:
        self._keep(name, outcome)
        if self._stops(name):
            self._keep(f"used {name}", len(self._scratchpad.resume))

    def stopped(self, name: str, pause: GraphInterrupt, midway: bool) -> GraphInterrupt:
        """Notes an interrupt. Returns the task's first, which the next answer will be for."""
        if midway:
            self._keep(f"stop {self._stops(name)} {name}", True)
        with self._step.lock:
            return self._step.pauses.setdefault(self._task, pause)

    def _stops(self, name: str) -> int:
        """How often the call's handler has been interrupted."""
        return next(n for n in count() if f"stop {n} {name}" not in self._saved)

    def _keep(self, key: str, value: Any) -> None:
        task = str(UUID(digest(self._task, key)[:32]))
        write = _CHANNEL, [self._task, key, value]
        with self._step.lock:
            self._saved[key] = value
            self._unsaved.append((self._checkpoint, [write], task))

    async def decide(
        self,
        run: SupervisedRun,
        name: str,
        later: Iterable[SupervisedRun],
        driver: Driver,
    ) -> None:
        """Gives the run the person's decision, or interrupts the graph to ask for one."""
        step, shown = self._step, (await run.approvals(driver)).get(0)
        for task, number, _ in step.questions() if shown else ():
            if f"answer {number}" not in step.saved[task]:
                await driver.wait(step.answered[task], SECONDS_TO_ARRIVE)
        if shown and (seal := step.seal_to_ask(name, run)):
            others = [] if step.pauses else await self._waiting(later, driver)
            self._ask([(name, seal, shown), *others])
        seal, approved, reason = step.answer(name)
        if seal is not None:
            run.decide(0, approved, reason, seal=seal)
            if stops := self._stops(name):  # each attempt spent a claim
                run.claim(0, digest(seal, stops))

    async def _waiting(
        self, runs: Iterable[SupervisedRun], driver: Driver
    ) -> list[tuple[str, str, Call]]:
        waiting, calls = [], Counter[str]()
        for run in runs:
            [invocation] = run.invocations
            name = _name(invocation.written, calls)
            if any(name in own for own in self._step.saved.copy().values()):
                continue
            with suppress(*invocation.signals):  # its own turn will raise that again
                shown = (await run.approvals(driver)).get(0)
                if shown and (seal := self._step.seal_to_ask(name, run)):
                    waiting.append((name, seal, shown))
        return waiting

    def _ask(self, calls: list[tuple[str, str, Call]]) -> NoReturn:
        (name, seal), *others = [(name, seal) for name, seal, _ in calls]
        request = _request([shown for _, _, shown in calls])
        question = {"call": name, "seal": seal, "others": others, "request": request}
        with self._step.lock:
            if pause := self._step.pauses.get(self._task):
                raise pause
            # A task's old interrupt stands until it gives a new one.
            if self._step.pauses and not (self._step.shown or {}).get(self._task):
                raise GraphInterrupt()
            while True:  # an answer to a question that was not saved is dropped
                self._interrupt(question | {"round": len(self._step.questions())})

    def _interrupt(self, new: dict[str, Any] | None) -> None:
        number = str(len(self._scratchpad.resume))
        question = self._saved.get(number, new)
        try:
            interrupt(question and question["request"])
        except GraphInterrupt as pause:
            if question is not None:
                self._step.pauses[self._task] = pause
                self._unsaved.append(
                    (self._outermost, [(_LAST_ANSWER, None)], _NO_TASK)
                )
                self._keep(number, question)
            raise


def _name(call: Call, earlier: Counter[str]) -> str:
    same = digest(call.name, call.id, repr(call.arguments))
    earlier[same] += 1
    return digest(same, earlier[same])


def _address(thread: str | None, graph: str, checkpoint: str) -> Any:
    keys = {"thread_id": thread, "checkpoint_ns": graph, "checkpoint_id": checkpoint}
    return {"configurable": keys}


def _request(calls: list[Call]) -> dict[str, Any]:
    """It and its answer have the shapes of LangChain's HumanInTheLoopMiddleware."""
    return {
        "action_requests": [{"name": c.name, "args": c.arguments} for c in calls],
        "review_configs": [
            {"action_name": c.name, "allowed_decisions": ["approve", "reject"]}
            for c in calls
        ],
    }


def _verdicts(answer: Any, asked: int) -> list[tuple[bool, str | None]]:
    """For the first calls of a question. Too many decisions were meant for another."""
    match answer:
        case {"decisions": [*decisions]}:
            return list(map(_verdict, decisions)) if len(decisions) <= asked else []
        case _:
            return [(answer is True, None)]


def _verdict(decision: Any) -> tuple[bool, str | None]:
    match decision:
        case {"type": "approve"}:
            return True, None
        case {"message": str(reason)}:
            return False, reason
        case _:
            return False, None
