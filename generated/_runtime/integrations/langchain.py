"""A Toolbox as tools of LangChain and LangGraph."""

# The package is type-checked also where this library is not installed.
# mypy: disable-error-code="import-not-found", allow-subclassing-any

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from langchain_core.tools import BaseTool, ToolException
from pydantic import PrivateAttr

from ..calls import Call, Result, Target
from ..tool_run import ToolRun
from ..toolbox import Toolbox
from ..tools.target import target_record
from ..wires import wire_named
from ..wires.wire import base64_of
from ._offer import Offer, offers, target_or_default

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
        run = ToolRun(self._toolbox, [_current.get()])
        if self._ask_approval:
            _interrupt_for(run, run.approvals())
        return self._content(*run.run())

    async def _arun(self, /, *_: Any, **keywords: Any) -> Any:
        run = ToolRun(self._toolbox, [_current.get()])
        if self._ask_approval:
            _interrupt_for(run, await run.aapprovals())
        return self._content(*await run.arun())

    def _content(self, result: Result) -> str | list[dict[str, str]]:
        if result.status != "ok":
            raise ToolException(result.content)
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


def _interrupt_for(run: ToolRun, waiting: dict[int, Call]) -> None:
    """The request and its answer have the shapes of LangChain's HumanInTheLoopMiddleware."""
    from langgraph.types import interrupt

    for position, call in waiting.items():
        review = {"action_name": call.name, "allowed_decisions": ["approve", "reject"]}
        action = {"name": call.name, "args": call.arguments}
        match interrupt({"action_requests": [action], "review_configs": [review]}):
            case True | {"decisions": [{"type": "approve"}]}:
                run.decide(position, True)
            case {"decisions": [{"message": str(reason)}]}:
                run.decide(position, False, reason)
            case _:
                run.decide(position, False)
