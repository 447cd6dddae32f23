"""A Toolbox as a toolset of pydantic-ai."""

# The package is type-checked also where this library is not installed.
# mypy: disable-error-code="import-not-found", allow-subclassing-any

from __future__ import annotations

from typing import Any

from pydantic_ai import BinaryContent, RunContext, ToolDefinition
from pydantic_ai.exceptions import ToolFailed
from pydantic_ai.tools import ToolAnnotations
from pydantic_ai.toolsets import AbstractToolset, ToolsetTool
from pydantic_core import SchemaValidator, core_schema

from ..calls import Call
from ..toolbox import Toolbox
from ..tools.target import Target
from ._offer import Offer, chosen, offers

__all__ = ["toolset"]

# Any object passes here, unchanged: the Toolbox is the judge.
_ANY_OBJECT = SchemaValidator(core_schema.dict_schema())


def toolset(
    toolbox: Toolbox, target: Target | None = None, *, id: str | None = None
) -> AbstractToolset[Any]:
    """For `Agent(toolsets=[...])`. The schemas are `target`'s, by default `openai_chat`'s."""
    target = chosen(target)
    return _Toolset(toolbox, target, offers(toolbox, target), id)


class _Toolset(AbstractToolset[Any]):
    def __init__(
        self, toolbox: Toolbox, target: Target, offered: list[Offer], id: str | None
    ) -> None:
        self._toolbox = toolbox._with_one_window()
        self._target = target
        self._offered = offered
        self._id = id

    @property
    def id(self) -> str | None:
        return self._id

    async def for_run(self, ctx: RunContext[Any]) -> AbstractToolset[Any]:
        """Each run has a window of its own, so that one user's write holds up no other."""
        return _Toolset(self._toolbox, self._target, self._offered, self._id)

    async def get_tools(self, ctx: RunContext[Any]) -> dict[str, ToolsetTool[Any]]:
        return {
            offer.name: ToolsetTool(
                toolset=self,
                tool_def=_definition(offer),
                max_retries=ctx.max_retries,
                args_validator=_ANY_OBJECT,
            )
            for offer in self._offered
        }

    async def call_tool(
        self,
        name: str,
        tool_args: dict[str, Any],
        ctx: RunContext[Any],
        tool: ToolsetTool[Any],
    ) -> Any:
        call = Call(name, tool_args, ctx.tool_call_id, self._target)
        [result] = await self._toolbox.arun([call])
        if result.status != "ok":
            # A ModelRetry would end the run at the model's second mistake.
            raise ToolFailed(result.content)
        images = [BinaryContent(i.data, media_type=i.media_type) for i in result.images]
        return [result.content, *images] if images else result.content


def _definition(offer: Offer) -> ToolDefinition:
    effect = offer.entry.policy.effect
    return ToolDefinition(
        name=offer.name,
        description=offer.description,
        parameters_json_schema=offer.schema,
        strict=offer.strict,  # left unsaid, pydantic-ai would choose
        sequential=offer.entry.writes,
        annotations=ToolAnnotations(
            read_only=effect == "read",
            destructive=effect == "destructive",
            idempotent=effect in ("read", "idempotent"),
        ),
    )
