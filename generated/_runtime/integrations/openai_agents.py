"""A Toolbox as tools of the OpenAI Agents SDK."""

# The package is type-checked also where this library is not installed.
# mypy: disable-error-code="import-not-found"

from __future__ import annotations

from typing import Any

from agents import FunctionTool, Tool, ToolOutputImage, ToolOutputText
from agents.tool_context import ToolContext

from ..calls import Call
from ..toolbox import Toolbox
from ..tools.target import Target
from ..wires.wire import data_url
from ._offer import Offer, chosen, offers

__all__ = ["tools"]


def tools(toolbox: Toolbox, target: Target | None = None) -> list[Tool]:
    """For `Agent(tools=...)`. The schemas are `target`'s, by default `openai_chat`'s."""
    target = chosen(target)
    offered = offers(toolbox, target)
    shared = toolbox._with_one_window()
    return [_tool(offer, shared, target) for offer in offered]


def _tool(offer: Offer, toolbox: Toolbox, target: Target) -> FunctionTool:
    async def invoke(context: ToolContext[Any], arguments: str) -> Any:
        call = Call(offer.name, arguments, context.tool_call_id, target)
        [result] = await toolbox.arun([call])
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
    )
