"""A Toolbox as tools of the OpenAI Agents SDK."""

# The package is type-checked also where this library is not installed.
# mypy: disable-error-code="import-not-found"

from __future__ import annotations

from typing import Any

from agents import (
    FunctionTool,
    RunContextWrapper,
    Tool,
    ToolOutputImage,
    ToolOutputText,
)
from agents.tool_context import ToolContext

from ..calls import Call, Target
from ..tool_run import ToolRun
from ..toolbox import Toolbox
from ..wires.wire import data_url
from ._offer import Offer, offers, target_or_default

__all__ = ["tools"]


def tools(
    toolbox: Toolbox, target: Target | None = None, *, ask_approval: bool = False
) -> list[Tool]:
    """For `Agent(tools=...)`. The schemas are `target`'s, by default `openai_chat`'s.

    With `ask_approval`, a valid call that needs approval is one of the run's `interruptions`.
    """
    target = target_or_default(toolbox, target)
    return [
        _tool(offer, toolbox, target, ask_approval) for offer in offers(toolbox, target)
    ]


def _tool(
    offer: Offer, toolbox: Toolbox, target: Target, ask_approval: bool
) -> FunctionTool:
    asks = ask_approval and offer.entry.needs_approval

    async def needs_approval(
        context: RunContextWrapper[Any], arguments: dict[str, Any], call_id: str
    ) -> bool:
        call = Call(offer.name, arguments, call_id, target)
        return bool(await ToolRun(toolbox, [call]).aapprovals())

    async def invoke(context: ToolContext[Any], arguments: str) -> Any:
        call = Call(offer.name, arguments, context.tool_call_id, target)
        run = ToolRun(toolbox, [call], ask=not asks)
        if asks and context.is_tool_approved(offer.name, context.tool_call_id):
            run.decide(0, True)
        [result] = await run.arun()
        if not result.images:
            return result.content
        images = [ToolOutputImage(image_url=data_url(i)) for i in result.images]
        return [ToolOutputText(text=result.content), *images]

    # The SDK's default, strict, would make every optional argument required.
    return FunctionTool(
        offer.name,
        offer.description,
        offer.schema,
        invoke,
        strict_json_schema=offer.strict,
        needs_approval=needs_approval if asks else False,
    )
