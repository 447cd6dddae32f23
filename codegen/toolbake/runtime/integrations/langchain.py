"""A Toolbox as tools of LangChain and LangGraph."""

# The package is type-checked also where this library is not installed.
# mypy: disable-error-code="import-not-found", allow-subclassing-any

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from langchain_core.runnables import ensure_config
from langchain_core.tools import BaseTool, ToolException
from pydantic import PrivateAttr

from ..calls import Call, Result, Target
from ..execution.step import running
from ..toolbox import Toolbox
from ..tools.target import target_record
from ..wires import wire_named
from ..wires.wire import base64_of
from ._offer import Offer, offers, target_or_default
from ._sessions import Session, session_of

__all__ = ["tools"]

_NO_IMAGES = "\n[Images were left out: a result on this API is only text.]"

# LangChain gives `_run` the arguments as keywords, and not the call's id.
_current: ContextVar[Call] = ContextVar("current_call")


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
    _is_plain_read: bool = PrivateAttr()

    @classmethod
    def of(
        cls, offer: Offer, toolbox: Toolbox, target: Target, ask_approval: bool
    ) -> _Tool:
        tool = cls(
            name=offer.name,
            description=offer.description,
            args_schema=offer.schema,
            handle_tool_error=True,
        )
        tool._toolbox, tool._target, tool._ask_approval = toolbox, target, ask_approval
        tool._is_plain_read = not (offer.entry.writes or offer.entry.needs_approval)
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
        call, session = _current.get(), _session()
        run = session.run_of(self._toolbox, call, ask=not self._ask_approval)
        if not self._ask_approval:
            return _returned(self._outcome(session.answer(self._toolbox, run)))
        from ._checkpoint import Node

        node = Node.of(session)
        name = node.name(call)
        node.load()
        try:
            node.decide(run, name, run.approvals().get(0))
            if (outcome := node.result(name)) is None:
                outcome = self._outcome(session.answer(self._toolbox, run))
                if not self._is_plain_read:
                    node.keep(name, outcome)
        finally:
            node.save()
        return _returned(outcome)

    async def _arun(self, /, *_: Any, **keywords: Any) -> Any:
        call, session = _current.get(), _session()
        run = session.run_of(self._toolbox, call, ask=not self._ask_approval)
        if not self._ask_approval:
            return _returned(self._outcome(await session.aanswer(self._toolbox, run)))
        from ._checkpoint import Node

        node = Node.of(session)
        name = node.name(call)
        await node.aload()
        try:
            node.decide(run, name, (await run.aapprovals()).get(0))
            if (outcome := node.result(name)) is None:
                outcome = self._outcome(await session.aanswer(self._toolbox, run))
                if not self._is_plain_read:
                    node.keep(name, outcome)
        finally:
            await node.asave()
        return _returned(outcome)

    def _outcome(self, result: Result) -> dict[str, Any]:
        """As JSON data, which a checkpoint can hold."""
        if result.status != "ok":
            return {"error": result.content}
        return {"content": self._content(result)}

    def _content(self, result: Result) -> str | list[dict[str, str]]:
        if not result.images:
            return result.content
        # LangChain would put them in the tool message, which Chat Completions refuses.
        if wire_named(target_record(self._target)["wire"]).shape == "chat":
            return result.content + _NO_IMAGES
        images = [
            {"type": "image", "base64": base64_of(image), "mime_type": image.media_type}
            for image in result.images
        ]
        return [{"type": "text", "text": result.content}, *images]


def _returned(outcome: dict[str, Any]) -> Any:
    if "error" in outcome:
        raise ToolException(outcome["error"])
    return outcome["content"]


def _session() -> Session:
    """That of the graph's run. Outside a graph, each call has its own."""
    runtime = ensure_config()["configurable"].get("__pregel_runtime")
    if runtime is None or runtime.execution_info is None:
        return Session()
    # LangGraph makes the writer anew for each run. A graph that a handler invokes may
    # inherit it, and must not wait for the very call that it is part of.
    return session_of(runtime.stream_writer, running.get(None))
