"""A Toolbox as tools of LangChain and LangGraph."""

# The package is type-checked also where this library is not installed.
# mypy: disable-error-code="import-not-found", allow-subclassing-any

from __future__ import annotations

from base64 import b64encode
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from time import monotonic
from typing import Any

from langchain_core.runnables import ensure_config
from langchain_core.tools import BaseTool, ToolException
from pydantic import PrivateAttr

from ..core.calls import Call, Result, Target
from ..core.target import target_record
from ..toolbox.scheduler import run_blocking, run_on_loop
from ..toolbox.supervised import SupervisedRun
from ..toolbox.tasks import Driver, Future
from ..toolbox.toolbox import Toolbox, settings_of
from ._offer import OfferedTool, offers, target_or_default
from ._sessions import Session, session_of

__all__ = ["tools"]

_NO_IMAGES = "\n[Images were left out: a result on this API is only text.]"

# An earlier call may never come: it ended before an interrupt, or a middleware answers it.
_SECONDS_TO_ARRIVE = 1

# LangChain gives `_run` the arguments as keywords, and not the call's id.
_current: ContextVar[Call] = ContextVar("current_call")
_enclosing: ContextVar[SupervisedRun | None] = ContextVar("enclosing_run", default=None)


def tools(
    toolbox: Toolbox, target: Target | None = None, *, ask_approval: bool = False
) -> list[BaseTool]:
    """For `create_agent` or `ToolNode`. The schemas are `target`'s, by default `openai_chat`'s.

    With `ask_approval`, a valid call that needs approval interrupts the graph.
    """
    target = target_or_default(toolbox, target)
    return [
        _Tool.of(offer, toolbox, target, ask_approval)
        for offer in offers(toolbox, target)
    ]


class _Tool(BaseTool):
    _toolbox: Toolbox = PrivateAttr()
    _target: Target = PrivateAttr()
    _ask_approval: bool = PrivateAttr()

    @classmethod
    def of(
        cls, offer: OfferedTool, toolbox: Toolbox, target: Target, ask_approval: bool
    ) -> _Tool:
        tool = cls(
            name=offer.name,
            description=offer.description,
            args_schema=offer.schema,
            handle_tool_error=True,
        )
        tool._toolbox, tool._target, tool._ask_approval = toolbox, target, ask_approval
        return tool

    def run(self, tool_input: Any, *args: Any, **options: Any) -> Any:
        with self._called_with(tool_input, options) as keywords:
            return super().run(keywords, *args, **options)

    async def arun(self, tool_input: Any, *args: Any, **options: Any) -> Any:
        with self._called_with(tool_input, options) as keywords:
            return await super().arun(keywords, *args, **options)

    @contextmanager
    def _called_with(self, tool_input: Any, options: dict[str, Any]) -> Iterator[Any]:
        call = Call(self.name, tool_input, options.get("tool_call_id"), self._target)
        token = _current.set(call)
        try:
            yield tool_input if isinstance(tool_input, dict) else {"input": tool_input}
        finally:
            _current.reset(token)

    def _run(self, /, *_: Any, **keywords: Any) -> Any:
        return run_blocking(self._answer)

    async def _arun(self, /, *_: Any, **keywords: Any) -> Any:
        return await run_on_loop(self._answer)

    async def _answer(self, driver: Driver) -> Any:
        call, settings = _current.get(), ensure_config()["configurable"]
        session, step = _place(settings)
        arrived, ended = _arrival_and_end(session, step, call.id)
        run = session.run_of(self._toolbox, call, ask=not self._ask_approval)
        arrived.resolve(None)
        outer = _enclosing.set(run)
        try:
            # LangGraph starts a turn's calls at once, and they arrive here in any order.
            deadline = monotonic() + _SECONDS_TO_ARRIVE
            for earlier in self._must_follow(run, settings):
                has_arrived, has_ended = _arrival_and_end(session, step, earlier)
                await driver.wait(has_arrived, max(0, deadline - monotonic()))
                if has_arrived.done:
                    await driver.wait(has_ended)
            outcome = await self._in_turn(session, run, call, bool(step), driver)
        finally:
            ended.resolve(None)
            _enclosing.reset(outer)
        if "error" in outcome:
            raise ToolException(outcome["error"])
        return outcome["content"]

    def _must_follow(self, run: SupervisedRun, settings: dict[str, Any]) -> list[str]:
        """The ids of the Toolbox's earlier calls in the turn, if either of the two writes."""
        [own], find = run.invocations, settings_of(self._toolbox).find
        writes = own.entry is not None and own.entry.writes
        ids: list[str] = []
        for other in _open_calls(settings):
            if other["id"] == own.call.id:
                return ids
            entry = find(Call(other["name"], other["args"], target=self._target))
            if entry is not None and (entry.writes or writes):
                ids.append(other["id"])
        return []

    async def _in_turn(
        self,
        session: Session,
        run: SupervisedRun,
        call: Call,
        in_graph: bool,
        driver: Driver,
    ) -> dict[str, Any]:
        entry = run.invocations[0].entry
        if not (entry and self._ask_approval and (in_graph or entry.needs_approval)):
            return self._outcome(await session.answer(self._toolbox, run, driver))
        from ._checkpoint import Node

        node = Node.of(session)
        name = node.name(call)
        await node.load(driver.blocks)
        try:
            waiting = await run.approvals(driver)
            node.decide(run, name, waiting.get(0))
            outcome: dict[str, Any] | None = node.result(name)
            if outcome is None:
                outcome = self._outcome(
                    await session.answer(self._toolbox, run, driver)
                )
                if entry.writes or entry.needs_approval:
                    node.keep(name, outcome)
            return outcome
        finally:
            await node.save(driver.blocks)

    def _outcome(self, result: Result) -> dict[str, Any]:
        """As JSON data, which a checkpoint can hold."""
        if result.status != "ok":
            return {"error": result.content}
        return {"content": self._content(result)}

    def _content(self, result: Result) -> str | list[dict[str, str]]:
        if not result.images:
            return result.content
        # LangChain would put them in the tool message, which Chat Completions refuses.
        if target_record(self._target).get("envelope") == "chat":
            return result.content + _NO_IMAGES
        images = [
            {
                "type": "image",
                "base64": b64encode(i.data).decode(),
                "mime_type": i.media_type,
            }
            for i in result.images
        ]
        return [{"type": "text", "text": result.content}, *images]


def _place(settings: dict[str, Any]) -> tuple[Session, str | None]:
    """The graph's run, and its step. Outside a graph, each call is a run of its own."""
    runtime = settings.get("__pregel_runtime")
    if runtime is None or runtime.execution_info is None:
        return Session(), None
    # LangGraph makes the writer anew for each run. A graph that a handler invokes may
    # inherit it, and must not wait for the very call that it is part of.
    session = session_of(runtime.stream_writer, _enclosing.get())
    return session, runtime.execution_info.checkpoint_id


def _arrival_and_end(session: Session, step: str | None, call_id: str | None) -> Any:
    """That a call has arrived, and that it has ended."""
    return session.notes.setdefault((step, call_id), (Future(), Future()))


def _open_calls(settings: dict[str, Any]) -> list[Any]:
    """Those of the model's latest turn that have no result, if the state has `messages`."""
    try:
        messages = settings["__pregel_read"]("messages")
    except KeyError:
        return []
    answered = set()
    for message in reversed(messages if isinstance(messages, list) else []):
        if calls := getattr(message, "tool_calls", None):
            return [call for call in calls if call["id"] not in answered]
        answered.add(getattr(message, "tool_call_id", None))
    return []
