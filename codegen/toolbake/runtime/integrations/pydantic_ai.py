"""A Toolbox as a toolset of pydantic-ai."""

# The package is type-checked also where this library is not installed.
# mypy: disable-error-code="import-not-found", allow-subclassing-any

from __future__ import annotations

from copy import copy
from typing import Any

from pydantic_ai import BinaryContent, RunContext, ToolDefinition
from pydantic_ai.exceptions import ApprovalRequired, ToolFailed
from pydantic_ai.tools import ToolAnnotations
from pydantic_ai.toolsets import AbstractToolset, ToolsetTool
from pydantic_core import SchemaValidator, core_schema

from ..calls import Call, Target
from ..execution.callers import Caller
from ..tool_run import ToolRun
from ..toolbox import Toolbox, executor_of
from ._offer import Offer, hints_of, offers, target_or_default

__all__ = ["toolset"]

# Any object passes here, unchanged: the Toolbox is the judge.
_ANY_OBJECT = SchemaValidator(core_schema.dict_schema())


def toolset(
    toolbox: Toolbox,
    target: Target | None = None,
    *,
    id: str | None = None,
    ask_approval: bool = False,
) -> AbstractToolset[Any]:
    """For `Agent(toolsets=[...])`. The schemas are `target`'s, by default `openai_chat`'s.

    With `ask_approval`, a valid call that needs approval is deferred, as pydantic-ai's are.
    """
    return _Toolset(toolbox, target_or_default(toolbox, target), id, ask_approval)


class _Toolset(AbstractToolset[Any]):
    def __init__(
        self, toolbox: Toolbox, target: Target, id: str | None, ask_approval: bool
    ) -> None:
        self._toolbox = toolbox
        self._caller: Caller | None = None
        self._target = target
        self._offered = offers(toolbox, target)
        self._ask_approval = ask_approval
        self._id = id

    @property
    def id(self) -> str | None:
        return self._id

    async def for_run(self, ctx: RunContext[Any]) -> AbstractToolset[Any]:
        """Each run has a window of its own, so that one user's write holds up no other."""
        own = copy(self)
        own._caller = Caller(concurrency=executor_of(self._toolbox).concurrency)
        return own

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
        run = ToolRun(self._toolbox, [call], caller=self._caller)
        if self._ask_approval and (waiting := await run.aapprovals()):
            if not ctx.tool_call_approved:
                shown = waiting[0]
                raise ApprovalRequired(
                    {"name": shown.name, "arguments": shown.arguments}
                )
            run.decide(0, True)
        [result] = await run.arun()
        if result.status != "ok":
            # A ModelRetry would end the run at the model's second mistake.
            raise ToolFailed(result.content)
        images = [BinaryContent(i.data, media_type=i.media_type) for i in result.images]
        return [result.content, *images] if images else result.content


def _definition(offer: Offer) -> ToolDefinition:
    return ToolDefinition(
        name=offer.name,
        description=offer.description,
        parameters_json_schema=offer.schema,
        strict=offer.strict,  # left unsaid, pydantic-ai would choose
        sequential=offer.entry.writes,
        annotations=ToolAnnotations(**hints_of(offer.entry.policy)._asdict()),
    )
