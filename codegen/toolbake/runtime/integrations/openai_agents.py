"""A Toolbox as tools of the OpenAI Agents SDK."""

# The package is type-checked also where this library is not installed.
# mypy: disable-error-code="import-not-found"

from __future__ import annotations

import json
from base64 import b64encode
from functools import partial
from typing import Any, cast

from agents import (
    AgentBase,
    FunctionTool,
    RunContextWrapper,
    Tool,
    ToolApprovalItem,
    ToolOutputImage,
    ToolOutputText,
)
from agents.tool_context import ToolContext

from ..core.calls import Call, Target
from ..toolbox.callers import digest, new_token
from ..toolbox.scheduler import run_on_loop
from ..toolbox.supervised import SupervisedRun
from ..toolbox.toolbox import Toolbox, settings_of
from ._offer import OfferedTool, offers, shows_all, target_or_default
from ._sessions import session_of

__all__ = ["pending_call", "tools"]

# In the place of a call's id: the one tool behind `call_tool` that the person was asked about.
_ASKED, _SEVERAL = "asked about", "several tools"
_NOT_MEANT = "the user's standing approval may have been meant for another tool"


def tools(
    toolbox: Toolbox, target: Target | None = None, *, ask_approval: bool = False
) -> list[Tool]:
    """For `Agent(tools=...)`. The schemas are `target`'s, by default `openai_chat`'s.

    With `ask_approval`, a valid call that needs approval is one of the run's `interruptions`.
    """
    target = target_or_default(toolbox, target)
    return [
        _Tool(offer, toolbox, target, ask_approval).for_the_sdk()
        for offer in offers(toolbox, target)
    ]


async def pending_call(interruption: ToolApprovalItem) -> Call:
    """The call to show a person: in the spec's terms, with its defaults.

    The interruption itself has only the arguments that the model wrote.
    """
    name, written = interruption.name or "", interruption.arguments or "{}"
    call = Call(name, _parsed(written), interruption.call_id)
    for tool in interruption.agent.tools:
        ours = getattr(getattr(tool, "needs_approval", None), "__self__", None)
        if tool.name == name and isinstance(ours, _Tool):
            as_written = Call(name, written, call.id, ours.target)
            run = SupervisedRun(settings_of(ours.toolbox), [as_written])
            return (await run_on_loop(run.approvals)).get(0, call)
    return call


class _Tool:
    """The SDK makes a context's `usage` anew for each run, so that names the run."""

    def __init__(
        self, offer: OfferedTool, toolbox: Toolbox, target: Target, ask_approval: bool
    ) -> None:
        self.offer, self.toolbox, self.target = offer, toolbox, target
        self._asks = ask_approval and offer.entry.needs_approval

    def for_the_sdk(self) -> FunctionTool:
        # The SDK's default, strict, would make every optional argument required.
        return FunctionTool(
            self.offer.name,
            self.offer.description,
            self.offer.schema,
            self._invoke,
            strict_json_schema=self.offer.strict,
            is_enabled=self._is_offered if self.offer.entry.is_reader else True,
            needs_approval=self._needs_approval if self._asks else False,
        )

    def _is_offered(self, context: RunContextWrapper[Any], agent: AgentBase) -> bool:
        """An agent with several Toolboxes is given the first one's `read_result`."""
        session_of(context.usage).meet(self.toolbox)
        named = (tool for tool in agent.tools if tool.name == self.offer.name)
        return getattr(next(named, None), "is_enabled", None) in (
            None,
            self._is_offered,
        )

    async def _needs_approval(
        self, context: RunContextWrapper[Any], arguments: dict[str, Any], call_id: str
    ) -> bool:
        run = self._run_of(context, arguments, call_id)
        shown, name = (await run_on_loop(run.approvals)).get(0), self.offer.name
        if shown and _kept_seal(context, name, call_id) is None:
            _keep_seal(context, name, call_id, run.seal(0))
        if shown and self.offer.entry.is_builtin:
            is_alone = _kept_seal(context, name, _ASKED) in (None, shown.name)
            _keep_seal(context, name, _ASKED, shown.name if is_alone else _SEVERAL)
        return shown is not None

    async def _invoke(self, context: ToolContext[Any], arguments: str) -> Any:
        run = self._run_of(context, arguments, context.tool_call_id)
        if context.is_tool_approved(self.offer.name, context.tool_call_id):
            await self._approve(run, context, arguments)
        session = session_of(context.usage)
        result = await run_on_loop(partial(session.answer, self.toolbox, run))
        if not result.images:
            return result.content
        urls = (
            f"data:{i.media_type};base64,{b64encode(i.data).decode()}"
            for i in result.images
        )
        images = [ToolOutputImage(image_url=url) for url in urls]
        return [ToolOutputText(text=result.content), *images]

    def _run_of(
        self, context: RunContextWrapper[Any], arguments: Any, call_id: str
    ) -> SupervisedRun:
        call = Call(self.offer.name, arguments, call_id, self.target)
        return session_of(context.usage).run_of(self.toolbox, call, not self._asks)

    async def _approve(
        self, run: SupervisedRun, context: ToolContext[Any], arguments: str
    ) -> None:
        """The SDK cannot ask again, so a call that has changed goes back to the model."""
        name, call_id = self.offer.name, context.tool_call_id
        always = context.is_tool_approved(name, new_token())  # `always_approve`
        if always and self._asks and self.offer.entry.is_builtin:
            # The SDK knows every tool as `call_tool`, and the person meant only one.
            shown = (await run_on_loop(run.approvals)).get(0)
            if shown is None:
                return
            if _kept_seal(context, name, _ASKED) != shown.name:
                run.decide(0, False, _NOT_MEANT)
                return
        if seal := _kept_seal(context, name, call_id):
            run.decide(0, True, seal=seal)
        elif not self._asks:
            return
        elif always:
            run.decide(0, True)
        elif shown := (await run_on_loop(run.approvals)).get(
            0
        ):  # a state with no seals
            holds = shows_all(run.invocations[0], _parsed(arguments), shown)
            values = settings_of(self.toolbox).values.digest
            claim = digest(repr(context.turn_input), call_id, arguments, values)
            run.decide(0, True, seal=run.seal(0, claim) if holds else "")


def _parsed(arguments: str) -> Any:
    try:
        return json.loads(arguments)
    except ValueError:
        return arguments


def _keep_seal(
    context: RunContextWrapper[Any], name: str, call_id: str, seal: str
) -> None:
    """The one text of ours that a RunState saves is the reason for rejecting a tool.

    So the seal is such a reason, for a name that no tool can have.
    """
    item = ToolApprovalItem(cast(Any, None), {}, _seal_key(name, call_id))
    context.reject_tool(item, always_reject=True, rejection_message=seal)


def _kept_seal(context: RunContextWrapper[Any], name: str, call_id: str) -> str | None:
    seal: str | None = context.get_rejection_message(_seal_key(name, call_id), "")
    return seal


def _seal_key(name: str, call_id: str) -> str:
    return f"toolbake seal of {name} {call_id}"
