"""A Toolbox as tools of LangChain and LangGraph."""

# The package is type-checked also where this library is not installed.
# mypy: disable-error-code="import-not-found", allow-subclassing-any

from __future__ import annotations

import asyncio
from base64 import b64encode
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, replace
from functools import partial
from inspect import iscoroutinefunction
from time import monotonic
from typing import TYPE_CHECKING, Any

from langchain_core.messages import ToolMessage
from langchain_core.runnables import ensure_config
from langchain_core.tools import BaseTool, ToolException
from pydantic import PrivateAttr

from ..core.calls import Call, Result, Target
from ..core.target import target_record
from ..toolbox.callers import new_token
from ..toolbox.invocation import DONE, has_answers
from ..toolbox.scheduler import run_blocking, run_on_loop
from ..toolbox.supervised import SupervisedRun
from ..toolbox.tasks import Driver, Future
from ..toolbox.toolbox import Toolbox, settings_of
from ._offer import offers, possible_names, target_or_default
from ._sessions import SECONDS_TO_ARRIVE, ForRun, Session, Source

if TYPE_CHECKING:
    from langchain.agents.middleware import AgentMiddleware
    from langgraph.runtime import Runtime

    from ._checkpoint import Node

__all__ = ["middleware", "tools"]

_SIGNALS: tuple[type[Exception], ...] = (ToolException,)
_COMMANDS: tuple[type, ...] = ()
with suppress(ImportError):  # the tools also work with langchain-core alone
    from langgraph.errors import GraphBubbleUp, GraphInterrupt
    from langgraph.types import Command

    _SIGNALS, _COMMANDS = (ToolException, GraphBubbleUp), (Command,)

_READER = "read_result"
_NO_IMAGES = "\n[Images were left out: a result on this API is only text.]"
_USE_MIDDLEWARE = (
    "In place of `tools(function)`, pass `middleware=[middleware(function)]` to "
    "`create_agent`; `middleware` is in the same module as `tools`"
)

# LangChain gives `_run` the arguments as keywords, and not the call's id.
_current: ContextVar[Call] = ContextVar("current_call")
_enclosing: ContextVar[str | None] = ContextVar("enclosing_call", default=None)


def tools(
    toolbox: Toolbox | ForRun[Runtime[Any]],
    target: Target | None = None,
    *,
    ask_approval: bool = False,
) -> list[BaseTool]:
    """For `create_agent` or `ToolNode`. The schemas are `target`'s, by default `openai_chat`'s.

    In place of a Toolbox it takes a function, which is given each run's `Runtime`. The list
    then has every tool of the package; for an agent that is to offer fewer, see `middleware`.
    With `ask_approval`, a valid call that needs approval interrupts the graph.
    """
    adapter = _Adapter.of(toolbox, target, ask_approval)
    if adapter.source.fixed is not None:
        return list(adapter.tools_of(adapter.source.fixed).values())
    adapter.names = possible_names(adapter.target, _READER)
    return [_StandIn.of(adapter, name, "", {}) for name in adapter.names]


def middleware(
    toolbox: Toolbox | ForRun[Runtime[Any]],
    target: Target | None = None,
    *,
    ask_approval: bool = False,
) -> AgentMiddleware[Any, Any]:
    """For `create_agent(middleware=[...])`: adds to each run the tools of its own Toolbox."""
    from langchain.agents.middleware import AgentMiddleware

    adapter, label = _Adapter.of(toolbox, target, ask_approval), new_token()[:8]

    async def offer(request: Any, driver: Driver) -> Any:
        taken = {getattr(tool, "name", None) for tool in request.tools}
        own = (await adapter.for_run(driver)).tools
        new = [tool for name, tool in own.items() if name not in taken]
        return request.override(tools=[*request.tools, *new])

    async def supply(request: Any, driver: Driver) -> Any:
        own = (await adapter.for_run(driver)).tools.get(request.tool_call["name"])
        return request.override(tool=request.tool or own)

    class Toolbake(AgentMiddleware[Any, Any]):
        @property
        def name(self) -> str:  # an agent takes no two of one name
            return f"toolbake_{label}"

        def wrap_model_call(self, request: Any, handler: Any) -> Any:
            return handler(run_blocking(partial(offer, request)))

        async def awrap_model_call(self, request: Any, handler: Any) -> Any:
            return await handler(await run_on_loop(partial(offer, request)))

        def wrap_tool_call(self, request: Any, handler: Any) -> Any:
            return handler(run_blocking(partial(supply, request)))

        async def awrap_tool_call(self, request: Any, handler: Any) -> Any:
            return await handler(await run_on_loop(partial(supply, request)))

    return Toolbake()


@dataclass
class _OfRun:
    toolbox: Toolbox
    tools: dict[str, _Tool]
    context: object
    """Held, so that its id names no other while the run lasts."""


@dataclass
class _Adapter:
    source: Source
    target: Target
    ask_approval: bool
    names: Sequence[str] = ()
    """Of its stand-ins."""

    @staticmethod
    def of(given: Any, target: Target | None, ask_approval: bool) -> _Adapter:
        source = Source(given, *_SIGNALS)
        return _Adapter(source, target_or_default(source.fixed, target), ask_approval)

    def tools_of(self, toolbox: Toolbox) -> dict[str, _Tool]:
        return {
            o.name: _Tool.of(self, o.name, o.description, o.schema, toolbox)
            for o in offers(toolbox, self.target)
        }

    async def for_run(self, driver: Driver) -> _OfRun:
        if (runtime := _runtime()) is None:
            raise RuntimeError(
                "`tools(function)` needs a graph's run: bind and call its tools inside a "
                "node, or else pass `tools(toolbox)`"
            )
        thread = runtime.execution_info.thread_id

        async def make() -> _OfRun:
            toolbox = await self.source.make(runtime, thread, driver)
            return _OfRun(toolbox, self.tools_of(toolbox), runtime.context)

        return await self.source.once(*_run_and_part(), make, driver)


class _Tool(BaseTool):
    _adapter: _Adapter = PrivateAttr()
    _toolbox: Toolbox | None = PrivateAttr()

    @classmethod
    def of(
        cls,
        adapter: _Adapter,
        name: str,
        description: str,
        schema: dict[str, Any],
        toolbox: Toolbox | None = None,
    ) -> _Tool:
        tool = cls(
            name=name,
            description=description,
            args_schema=schema,
            handle_tool_error=True,
        )
        tool._adapter, tool._toolbox = adapter, toolbox
        return tool

    def run(self, tool_input: Any, *args: Any, **options: Any) -> Any:
        with self._called_with(tool_input, options) as keywords:
            return super().run(keywords, *args, **options)

    async def arun(self, tool_input: Any, *args: Any, **options: Any) -> Any:
        with self._called_with(tool_input, options) as keywords:
            return await super().arun(keywords, *args, **options)

    @contextmanager
    def _called_with(self, tool_input: Any, options: dict[str, Any]) -> Iterator[Any]:
        call = Call(
            self.name, tool_input, options.get("tool_call_id"), self._adapter.target
        )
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
        toolbox = self._toolbox or (await self._adapter.for_run(driver)).toolbox
        turn = _Turn(self._adapter, toolbox, _current.get())
        outer = _enclosing.set(new_token())
        try:
            outcome = await turn.answer(driver)
        finally:
            _enclosing.reset(outer)
        if "error" in outcome:
            raise ToolException(outcome["error"])
        return outcome["content"]


class _StandIn(_Tool):
    """LangChain takes its tools before any run, but reads their schemas for each request."""

    def __getattribute__(self, key: str) -> Any:
        if key == "description" and _runtime():
            made = self._adapter.source.made(*_run_and_part())
            if made and self.name in made.tools:
                return made.tools[self.name].description
        return super().__getattribute__(key)

    @property
    def tool_call_schema(self) -> Any:
        adapter = self._adapter
        if iscoroutinefunction(adapter.source.given) and _is_on_loop():
            raise TypeError(f"a model is bound with no `await`. {_USE_MIDDLEWARE}")
        own = run_blocking(adapter.for_run).tools
        if self.name == _READER and _READER not in own:  # nothing is ever cut
            return {"type": "object", "properties": {}}
        if differing := (own.keys() ^ set(adapter.names)) - {_READER}:
            raise ValueError(
                f"this run's tools differ from the package's, as in {min(differing)}, and "
                f"LangChain cannot change an agent's list. {_USE_MIDDLEWARE}"
            )
        return own[self.name].tool_call_schema


class _Turn:
    """One call, among the others of the model's turn."""

    def __init__(self, adapter: _Adapter, toolbox: Toolbox, call: Call) -> None:
        self._adapter, self._toolbox, self._call = adapter, toolbox, call
        self._target, self._runtime = adapter.target, _runtime()
        self._session = Session()
        if self._runtime is not None:
            # A graph that a handler invokes must not wait for the call that it is part of.
            sessions = vars(self._runtime.stream_writer).setdefault("_toolbake", {})
            self._session = sessions.setdefault(_enclosing.get(), self._session)
        self._run = self._run_of(call)
        [self._own] = self._run.invocations
        self._own.commands = _COMMANDS

    def _run_of(self, call: Call) -> SupervisedRun:
        source, ask = self._adapter.source, not self._adapter.ask_approval
        return source.run_of(self._session, self._toolbox, call, ask)

    async def answer(self, driver: Driver) -> dict[str, Any]:
        asks = self._adapter.ask_approval
        if self._runtime is None:  # each call is then a run of its own
            if asks and await self._run.approvals(driver):
                raise RuntimeError("`ask_approval` needs a graph to interrupt")
            return await self._outcome(driver)
        from ._checkpoint import Node

        node = Node.of(self._session, asks)
        arrived, ended = self._arrival_and_end(self._call.id)
        arrived.resolve(None)
        try:
            await node.start(driver)
            earlier, later = self._others()
            # LangGraph starts a turn's calls at once, and they arrive here in any order.
            deadline = monotonic() + SECONDS_TO_ARRIVE
            for call in filter(self._must_follow, earlier):
                has_arrived, has_ended = self._arrival_and_end(call.id)
                await driver.wait(has_arrived, max(0, deadline - monotonic()))
                if has_arrived.done:
                    await driver.wait(has_ended)
            return await self._in_node(node, later, driver)
        finally:
            try:
                await node.save(driver)
            finally:
                ended.resolve(None)

    def _arrival_and_end(self, call_id: str | None) -> Any:
        """That a call has arrived, and that it has ended."""
        key = self._runtime.execution_info.checkpoint_id, call_id
        return self._session.notes.setdefault(key, (Future(), Future()))

    def _others(self) -> tuple[list[Call], list[Call]]:
        """The turn's open calls before this one, and those after it."""
        calls = [
            Call(c["name"], c["args"], c["id"], self._target) for c in _open_calls()
        ]
        for index, call in enumerate(calls):
            if call.id == self._call.id:
                return calls[:index], calls[index + 1 :]
        return [], []

    def _must_follow(self, earlier: Call) -> bool:
        """If either of the two writes, or both may ask."""
        own, other = self._own.entry, settings_of(self._toolbox).find(earlier)
        if own is None or other is None:
            return False
        both_ask = (
            self._adapter.ask_approval and own.needs_approval and other.needs_approval
        )
        return own.writes or other.writes or both_ask

    async def _in_node(
        self, node: Node, later: list[Call], driver: Driver
    ) -> dict[str, Any]:
        entry, name = self._own.entry, node.name(self._call)
        outcome: dict[str, Any] | None = node.result(name)
        if outcome is not None:
            return outcome
        answers = has_answers.set(node.has_answers)
        try:
            if self._adapter.ask_approval:
                await node.decide(self._run, name, map(self._run_of, later), driver)
            outcome = await self._outcome(driver)
        except GraphInterrupt as pause:
            for each in pause.args[0]:
                if isinstance(each.value, str):
                    each.value = self._own.hidden().message(each.value)
            raise node.stopped(name, pause, self._own.was_left_midway) from None
        finally:
            has_answers.reset(answers)
        if entry and (entry.writes or entry.needs_approval):
            node.finish(name, outcome)
        return outcome

    async def _outcome(self, driver: Driver) -> dict[str, Any]:
        """As data that a checkpoint can hold."""
        try:
            result = await self._session.answer(self._toolbox, self._run, driver)
        except ToolException as error:
            return {"error": error.args[0] if error.args else "The tool failed."}
        if result.status != "ok":
            return {"error": result.content}
        if isinstance(result.value, _COMMANDS) and result.content == DONE:
            return {"content": self._answering(result.value)}
        return {"content": self._content(result)}

    def _answering(self, command: Any) -> Any:
        """A command must answer its call, whose id a handler does not know."""
        update, call_id = command.update or {}, self._call.id
        if not (isinstance(update, dict) and call_id):
            return command
        messages = [
            (
                m.model_copy(update={"tool_call_id": call_id})
                if getattr(m, "tool_call_id", None) == ""
                else m
            )
            for m in update.get("messages", ())
        ]
        if not (messages or command.graph):
            messages = [ToolMessage(DONE, tool_call_id=call_id)]
        return (
            replace(command, update={**update, "messages": messages})
            if messages
            else command
        )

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


def _runtime() -> Any:
    """None outside a graph."""
    runtime = ensure_config()["configurable"].get("__pregel_runtime")
    return runtime if runtime is not None and runtime.execution_info else None


def _run_and_part() -> tuple[object, object]:
    """LangGraph makes the writer anew for each run, so what a run keeps is kept on that.

    A subgraph inherits the writer, but may have another context.
    """
    runtime = _runtime()
    info = runtime.execution_info
    graph = info.checkpoint_ns.rpartition("|")[0]
    return runtime.stream_writer, (info.thread_id, graph, id(runtime.context))


def _is_on_loop() -> bool:
    with suppress(RuntimeError):
        return bool(asyncio.get_running_loop())
    return False


def _open_calls() -> list[Any]:
    """Those of the model's latest turn that have no result, if the state has `messages`."""
    try:
        messages = ensure_config()["configurable"]["__pregel_read"]("messages")
    except KeyError:
        return []
    answered = set()
    for message in reversed(messages if isinstance(messages, list) else []):
        if calls := getattr(message, "tool_calls", None):
            return [call for call in calls if call["id"] not in answered]
        answered.add(getattr(message, "tool_call_id", None))
    return []
