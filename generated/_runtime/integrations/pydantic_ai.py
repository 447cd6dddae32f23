"""A Toolbox as a toolset of pydantic-ai."""

# The package is type-checked also where this library is not installed.
# mypy: disable-error-code="import-not-found", allow-subclassing-any

from __future__ import annotations

from contextvars import ContextVar
from dataclasses import replace
from functools import partial
from typing import Any

from pydantic_ai import BinaryContent, ModelResponse, RunContext, ToolDefinition
from pydantic_ai.exceptions import (
    ApprovalRequired,
    CallDeferred,
    ModelRetry,
    RunCancelled,
    SkipToolExecution,
    ToolFailed,
    UsageLimitExceeded,
)
from pydantic_ai.tools import ToolAnnotations
from pydantic_ai.toolsets import AbstractToolset, DynamicToolset, ToolsetTool
from pydantic_core import SchemaValidator, core_schema

from ..core.calls import Call, Result, Target
from ..core.json_data import parsed_result
from ..toolbox.aio import AsyncDriver
from ..toolbox.callers import digest
from ..toolbox.invocation import has_answers
from ..toolbox.scheduler import run_on_loop
from ..toolbox.supervised import SupervisedRun
from ..toolbox.tasks import Driver
from ..toolbox.toolbox import Toolbox, settings_of
from ._offer import OfferedTool, hints_of, offers, shows_all, target_or_default
from ._sessions import SEALS, ForRun, Session, Source, session_of

__all__ = ["run_context", "toolset"]

_SIGNALS = (
    ApprovalRequired,
    CallDeferred,
    ModelRetry,
    RunCancelled,
    SkipToolExecution,
    ToolFailed,
    UsageLimitExceeded,
)
_context: ContextVar[RunContext[Any]] = ContextVar("run_context")

# Any object passes here, unchanged: the Toolbox is the judge.
_ANY_OBJECT = SchemaValidator(core_schema.dict_schema())

_METADATA = "toolbake_seals"  # in a response's metadata, by call id
_SECONDS = 30 * 24 * 3600


def toolset(
    toolbox: Toolbox | ForRun[RunContext[Any]],
    target: Target | None = None,
    *,
    id: str | None = None,
    ask_approval: bool = False,
) -> AbstractToolset[Any]:
    """For `Agent(toolsets=[...])`. The schemas are `target`'s, by default `openai_chat`'s.

    In place of a Toolbox it takes a function, which is given each run's `RunContext`.
    With `ask_approval`, a valid call that needs approval is deferred, as pydantic-ai's are.
    """
    source = Source(toolbox, *_SIGNALS)
    if source.fixed is not None:
        return _Toolset(source, source.fixed, target, id, ask_approval)

    async def for_run(ctx: RunContext[Any]) -> _Toolset:
        own = await run_on_loop(partial(source.make, _Live(ctx), ctx.conversation_id))
        return _Toolset(source, own, target, id, ask_approval)

    return DynamicToolset(for_run, per_run_step=False, id=id)


def run_context() -> RunContext[Any]:
    """In a handler or a hook: the `RunContext` of its call, with `tool_call_approved`."""
    if (ctx := _context.get(None)) is None:
        raise RuntimeError("`run_context` works only in a call that pydantic-ai makes")
    return ctx


class _Live(RunContext[Any]):
    """The run's context. During a call it is that call's, for the handlers that keep it."""

    def __init__(self, ctx: RunContext[Any]) -> None:
        object.__setattr__(self, "_of_run", ctx)

    def __getattribute__(self, key: str) -> Any:
        of_run = object.__getattribute__(self, "_of_run")
        of_call = _context.get(of_run)
        return getattr(of_call if of_call.run_id == of_run.run_id else of_run, key)


class _Toolset(AbstractToolset[Any]):
    def __init__(
        self,
        source: Source,
        toolbox: Toolbox,
        target: Target | None,
        id: str | None,
        ask_approval: bool,
    ) -> None:
        self._source, self._toolbox = source, toolbox
        self._target = target_or_default(toolbox, target)
        self._offered = offers(toolbox, self._target)
        self._ask_approval = ask_approval
        self._id = id

    @property
    def id(self) -> str | None:
        return self._id

    async def get_tools(self, ctx: RunContext[Any]) -> dict[str, ToolsetTool[Any]]:
        return {
            offer.name: ToolsetTool(
                toolset=self,
                tool_def=_definition(offer),
                max_retries=ctx.max_retries,
                args_validator=_ANY_OBJECT,
            )
            for offer in self._offered
            if not offer.entry.is_reader or self._is_first_with(offer, ctx)
        }

    def _is_first_with(self, reader: OfferedTool, ctx: RunContext[Any]) -> bool:
        """An agent with several Toolboxes is given the first one's `read_result`."""
        session = _session(ctx)
        session.meet(self._toolbox)
        first = session.notes.setdefault((reader.name, ctx.run_step), id(self))
        return bool(first == id(self))

    async def call_tool(
        self,
        name: str,
        tool_args: dict[str, Any],
        ctx: RunContext[Any],
        tool: ToolsetTool[Any],
    ) -> Any:
        call = Call(name, tool_args, ctx.tool_call_id, self._target)
        result = await run_on_loop(partial(self._answer, call, ctx))
        if result.status != "ok":
            # A ModelRetry would end the run at the model's second mistake.
            raise ToolFailed(result.content)
        images = [BinaryContent(i.data, media_type=i.media_type) for i in result.images]
        return [result.content, *images] if images else result.content

    def _run_of(self, call: Call, ctx: RunContext[Any]) -> SupervisedRun:
        ask = not self._ask_approval
        return self._source.run_of(_session(ctx), self._toolbox, call, ask)

    async def _answer(self, call: Call, ctx: RunContext[Any], driver: Driver) -> Result:
        run, seal = self._run_of(call, ctx), None
        outer, answers = _context.set(ctx), has_answers.set(ctx.tool_call_approved)
        try:
            if ctx.tool_call_approved:
                seal = await _Pending(self._toolbox, ctx).seal()
            waiting = await run.approvals(driver) if self._ask_approval else {}
            if waiting or ctx.tool_call_approved:
                self._approve(run, call, ctx, seal, bool(waiting))
            return await _session(ctx).answer(self._toolbox, run, driver)
        except ApprovalRequired:  # ours, or one that the user's code raised
            if run.shown(0):
                pending = _Pending(self._toolbox, ctx)
                claim = seal or pending.saved_seal() or pending.claim()
                is_spent = run.invocations[0].was_left_midway
                await pending.keep(run.seal(0, None if is_spent else claim))
            raise
        finally:
            _context.reset(outer)
            has_answers.reset(answers)

    def _approve(
        self,
        run: SupervisedRun,
        call: Call,
        ctx: RunContext[Any],
        old: str | None,
        must_ask: bool,
    ) -> None:
        """Gives the run the person's decision, or defers the call to ask for one."""
        if (shown := run.shown(0)) is None or not (old or must_ask):
            return
        pending = _Pending(self._toolbox, ctx)
        seal = run.seal(0, old or pending.claim())
        if not pending.approved or not (
            seal == old or self._holds(call, shown, ctx, old)
        ):
            raise ApprovalRequired({"name": shown.name, "arguments": shown.arguments})
        if self._ask_approval:
            run.decide(0, True, seal=seal)
        else:  # the question was the user's own, and does not stand in for `approve`
            run.claim(0, seal)

    def _holds(
        self, call: Call, shown: Call, ctx: RunContext[Any], seal: str | None
    ) -> bool:
        """For a history with no seals, and for arguments that the person has edited."""
        pending = _Pending(self._toolbox, ctx)
        given = settings_of(self._toolbox).lookup(call)[2].arguments or {}
        if isinstance(given, str):  # as `call_tool` carries them on a strict target
            given = parsed_result(given)
        asked = self._run_of(replace(call, arguments=pending.written()), ctx)
        if not isinstance(given, dict):
            return False
        if seal is None:
            plain = shows_all(asked.invocations[0], given, shown)
            return plain and pending.claim() is not None
        if not (seen := asked.shown(0)):
            return False
        edited = replace(seen, arguments=seen.arguments | given)
        return asked.seal(0, seal) == seal and shown == edited


class _Pending:
    """A call in the history. Its seal is kept in the metadata of the response that made it.

    The store has a copy, since a chat UI sends the history back without the metadata.
    """

    def __init__(self, toolbox: Toolbox, ctx: RunContext[Any]) -> None:
        self.approved: bool = ctx.tool_call_approved
        self._id, self._messages = ctx.tool_call_id, ctx.messages
        self._store = settings_of(toolbox).store
        responses = [
            index
            for index, message in enumerate(ctx.messages)
            if isinstance(message, ModelResponse)
        ]
        self._index = responses[-1] if responses else None
        self._key = digest(ctx.conversation_id, len(responses), self._id)

    @property
    def _response(self) -> Any:
        return None if self._index is None else self._messages[self._index]

    def written(self) -> Any:
        """The arguments as the model wrote them."""
        parts = self._response.tool_calls if self._response else ()
        return next(
            (part.args_as_dict() for part in parts if part.tool_call_id == self._id), {}
        )

    def claim(self) -> str | None:
        """For an approval with no seal: a name that each copy of the history gives."""
        response = self._response
        if not (self.approved and response and response.run_id):
            return None
        return digest(response.run_id, response.timestamp.timestamp(), self._id)

    def saved_seal(self) -> str | None:
        metadata = (self._response and self._response.metadata) or {}
        seal: str | None = metadata.get(_METADATA, {}).get(self._id)
        return seal

    async def seal(self) -> str | None:
        """Of an approved call. For a new one, the store may hold an earlier call's."""
        if seal := self.saved_seal():
            return seal
        found = await self._store.get(AsyncDriver(), SEALS, self._key)
        return found[1] if found else None

    async def keep(self, seal: str) -> None:
        if self._index is not None:
            # In a copy: the history that was passed in still stands for the old question.
            metadata = dict(self._response.metadata or {})
            metadata[_METADATA] = {**metadata.get(_METADATA, {}), self._id: seal}
            self._messages[self._index] = replace(self._response, metadata=metadata)
        await self._store.put(AsyncDriver(), SEALS, self._key, seal, _SECONDS)


def _session(ctx: RunContext[Any]) -> Session:
    """The host may give two runs one `usage`, or one `run_id`."""
    return session_of(ctx.usage, ctx.run_id)


def _definition(offer: OfferedTool) -> ToolDefinition:
    return ToolDefinition(
        name=offer.name,
        description=offer.description,
        parameters_json_schema=offer.schema,
        strict=offer.strict,  # left unsaid, pydantic-ai would choose
        sequential=offer.entry.writes,
        annotations=ToolAnnotations(**hints_of(offer.entry.policy)._asdict()),
    )
