"""A Toolbox as tools of the OpenAI Agents SDK."""

# The package is type-checked also where this library is not installed.
# mypy: disable-error-code="import-not-found", allow-subclassing-any

from __future__ import annotations

import json
from base64 import b64encode
from collections import deque
from functools import partial
from typing import Any, cast

from agents import (
    Agent,
    AgentBase,
    FunctionTool,
    InputGuardrailTripwireTriggered,
    OutputGuardrailTripwireTriggered,
    RunContextWrapper,
    Tool,
    ToolApprovalItem,
    ToolInputGuardrailTripwireTriggered,
    ToolOutputGuardrailTripwireTriggered,
    ToolOutputImage,
    ToolOutputText,
)
from agents.tool_context import ToolContext

from ..core.calls import Call, Target
from ..toolbox.aio import AsyncDriver
from ..toolbox.callers import digest, new_token
from ..toolbox.scheduler import run_on_loop
from ..toolbox.supervised import SupervisedRun
from ..toolbox.tasks import Driver
from ..toolbox.toolbox import Toolbox, settings_of
from ._offer import OfferedTool, offers, possible_names, shows_all, target_or_default
from ._sessions import ForRun, Source, session_of

__all__ = ["pending_call", "tools"]

# In the place of a call's id: the tool behind `call_tool`, and the tenant, that were asked about.
_ASKED, _SEVERAL = "asked about", "several tools"
_NOT_MEANT = (
    "the user's standing approval may have been meant for another tool or account"
)
_NEEDS_A_RUN = (
    "`tools(function)` works only under `Runner`; elsewhere pass `tools(toolbox)`"
)
_REMEMBERED = 1000
_OF_THE_RUN = frozenset(
    [
        "description",
        "params_json_schema",
        "strict_json_schema",
        "needs_approval",
        "on_invoke_tool",
    ]
)
_SIGNALS = (
    InputGuardrailTripwireTriggered,
    OutputGuardrailTripwireTriggered,
    ToolInputGuardrailTripwireTriggered,
    ToolOutputGuardrailTripwireTriggered,
)


def tools(
    toolbox: Toolbox | ForRun[RunContextWrapper[Any]],
    target: Target | None = None,
    *,
    ask_approval: bool = False,
) -> list[Tool]:
    """For `Agent(tools=...)`. The schemas are `target`'s, by default `openai_chat`'s.

    In place of a Toolbox it takes a function, which is given each run's `RunContextWrapper`.
    With `ask_approval`, a valid call that needs approval is one of the run's `interruptions`.
    """
    source = Source(toolbox, *_SIGNALS)
    adapter = _Adapter(source, target_or_default(source.fixed, target), ask_approval)
    if source.fixed is None:
        return [_StandIn(name, adapter) for name in adapter.names]
    return list(adapter.tools_of(source.fixed).values())


async def pending_call(
    interruption: ToolApprovalItem, context: RunContextWrapper[Any] | None = None
) -> Call:
    """The call to show a person: in the spec's terms, with its defaults.

    The interruption itself has only the arguments that the model wrote. If a function
    makes the Toolbox, and another process paused the run, this needs the `context`.
    """
    name, written = interruption.name or "", interruption.arguments or "{}"
    call = Call(name, _parsed(written), interruption.call_id)
    for tool in interruption.agent.tools:
        if tool.name == name and isinstance(tool, _StandIn):
            if context is None:
                return tool.adapter.recall(call)
            tool = (await run_on_loop(partial(tool.adapter.make, context))).get(
                name, tool
            )
        ours = getattr(getattr(tool, "needs_approval", None), "__self__", None)
        if tool.name == name and isinstance(ours, _Tool):
            as_written = Call(name, written, call.id, ours.adapter.target)
            run = SupervisedRun(settings_of(ours.toolbox), [as_written])
            return run.shown(0) or call
    return call


class _Adapter:
    def __init__(self, source: Source, target: Target, ask_approval: bool) -> None:
        self.source, self.target, self.ask_approval = source, target, ask_approval
        self.names = dict.fromkeys(() if source.fixed else possible_names(target))
        self._shown: deque[tuple[Call, Call]] = deque(maxlen=_REMEMBERED)

    def tools_of(self, toolbox: Toolbox) -> dict[str, FunctionTool]:
        offered = offers(toolbox, self.target)
        return {o.name: _Tool(o, toolbox, self).for_the_sdk() for o in offered}

    async def make(
        self, context: RunContextWrapper[Any], driver: Driver
    ) -> dict[str, FunctionTool]:
        made = self.tools_of(await self.source.make(context, None, driver))
        if unknown := made.keys() - self.names.keys():
            raise ValueError(
                f"import the generated package of {min(unknown)} before you call `tools`"
            )
        return made

    def remember(self, written: Call, shown: Call) -> None:
        """An interruption does not lead to its run, nor so to that run's Toolbox."""
        if self.source.fixed is None:
            self._shown.appendleft((written, shown))

    def recall(self, call: Call) -> Call:
        for written, shown in self._shown.copy():
            if written == call:
                return shown
        if not isinstance(call.arguments, dict):  # the SDK pauses for broken JSON
            return call
        raise LookupError(
            "this agent does not hold the call; pass the run's context, as in "
            "`pending_call(item, RunContextWrapper(context))`"
        )


class _StandIn(FunctionTool):
    """The SDK takes its tools before any run, and lets each run enable some.

    So each tool of the package has a stand-in, which within a run is that run's tool.
    """

    def __init__(self, name: str, adapter: _Adapter) -> None:
        self.adapter = adapter
        super().__init__(name, "", {}, self._refuse, False, self._is_offered)

    def __getattribute__(self, key: str) -> Any:
        made = key in _OF_THE_RUN and self.adapter.source.made(_sdk_run())
        if made and self.name in made:
            return getattr(made[self.name], key)
        return super().__getattribute__(key)

    async def _is_offered(
        self, context: RunContextWrapper[Any], agent: AgentBase
    ) -> bool:
        if not isinstance(agent, Agent):
            raise TypeError(_NEEDS_A_RUN)
        if (run := _sdk_run()) is None:
            return True  # a RunState is being loaded, and its context may be bare JSON
        adapter, driver = self.adapter, AsyncDriver()
        make = partial(adapter.make, context, driver)
        made = await driver.run(adapter.source.once(run, None, make, driver))
        if (tool := made.get(self.name)) is None:
            return False
        return bool(
            tool.is_enabled is True or cast(Any, tool.is_enabled)(context, agent)
        )

    async def _refuse(self, context: ToolContext[Any], arguments: str) -> Any:
        raise RuntimeError(_NEEDS_A_RUN)


def _sdk_run() -> object:
    """The SDK reads a tool's schema with no context, so its own note of the run must do."""
    from agents.run_internal.agent_tool_configuration import _current_run

    run = _current_run.get()
    return None if run is None or run.closed else run


class _Tool:
    """The SDK makes a context's `usage` anew for each run, so that names the run."""

    def __init__(self, offer: OfferedTool, toolbox: Toolbox, adapter: _Adapter) -> None:
        self.offer, self.toolbox, self.adapter = offer, toolbox, adapter
        self._asks = adapter.ask_approval and offer.entry.needs_approval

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
        session = session_of(context.usage)
        session.meet(self.toolbox)
        for tool in agent.tools:
            if tool.name == self.offer.name and not isinstance(tool, _StandIn):
                return getattr(tool, "is_enabled", None) in (None, self._is_offered)
        key = self.offer.name, id(agent)
        return session.notes.setdefault(key, self.adapter) is self.adapter

    async def _needs_approval(
        self, context: RunContextWrapper[Any], arguments: dict[str, Any], call_id: str
    ) -> bool:
        run, name = self._run_of(context, arguments, call_id), self.offer.name
        if (shown := (await run_on_loop(run.approvals)).get(0)) is None:
            return False
        if _kept_seal(context, name, call_id) is None:
            _keep_seal(context, name, call_id, run.seal(0))
        if subject := self._subject(run, shown):
            is_alone = _kept_seal(context, name, _ASKED) in (None, subject)
            _keep_seal(context, name, _ASKED, subject if is_alone else _SEVERAL)
        self.adapter.remember(Call(name, arguments, call_id), shown)
        return True

    def _subject(self, run: SupervisedRun, shown: Call) -> str | None:
        """What `always_approve` is for, beyond the name by which the SDK knows the tool."""
        carried = shown.name if self.offer.entry.is_builtin else ""
        return carried + run.invocations[0].tenant or None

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
        call = Call(self.offer.name, arguments, call_id, self.adapter.target)
        session = session_of(context.usage)
        return self.adapter.source.run_of(session, self.toolbox, call, not self._asks)

    async def _approve(
        self, run: SupervisedRun, context: ToolContext[Any], arguments: str
    ) -> None:
        """The SDK cannot ask again, so a call that has changed goes back to the model."""
        name, call_id = self.offer.name, context.tool_call_id
        always = context.is_tool_approved(name, new_token())  # `always_approve`
        if always and self._asks and (shown := run.shown(0)):
            is_meant = _kept_seal(context, name, _ASKED) == self._subject(run, shown)
            if not is_meant and 0 in await run_on_loop(run.approvals):
                run.decide(0, False, _NOT_MEANT)
                return
        if seal := _kept_seal(context, name, call_id):
            run.decide(0, True, seal=seal)
        elif not self._asks:
            return
        elif always:
            run.decide(0, True)
        elif shown := (await run_on_loop(run.approvals)).get(0):
            # The state has no seals.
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
