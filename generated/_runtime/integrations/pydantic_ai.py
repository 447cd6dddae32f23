"""A Toolbox as a toolset of pydantic-ai."""

# The package is type-checked also where this library is not installed.
# mypy: disable-error-code="import-not-found", allow-subclassing-any

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import Any

from pydantic_ai import BinaryContent, ModelResponse, RunContext, ToolDefinition
from pydantic_ai.exceptions import ApprovalRequired, ToolFailed
from pydantic_ai.tools import ToolAnnotations
from pydantic_ai.toolsets import AbstractToolset, ToolsetTool
from pydantic_core import SchemaValidator, core_schema

from ..core.calls import Call, Target
from ..core.json_data import parsed_result
from ..toolbox.aio import AsyncDriver
from ..toolbox.callers import digest
from ..toolbox.scheduler import run_on_loop
from ..toolbox.supervised import SupervisedRun
from ..toolbox.toolbox import Toolbox, settings_of
from ._offer import OfferedTool, hints_of, offers, shows_all, target_or_default
from ._sessions import Session, session_of

__all__ = ["toolset"]

# Any object passes here, unchanged: the Toolbox is the judge.
_ANY_OBJECT = SchemaValidator(core_schema.dict_schema())

_SEALS = "toolbake_seals"  # in a response's metadata, by call id
_SECTION = "_seals"  # of the store
_SECONDS = 30 * 24 * 3600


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
        self._target = target
        self._offered = offers(toolbox, target)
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
        return session.notes.setdefault((reader.name, ctx.run_step), self) is self

    async def call_tool(
        self,
        name: str,
        tool_args: dict[str, Any],
        ctx: RunContext[Any],
        tool: ToolsetTool[Any],
    ) -> Any:
        call = Call(name, tool_args, ctx.tool_call_id, self._target)
        session = _session(ctx)
        run = session.run_of(self._toolbox, call, ask=not self._ask_approval)
        if self._ask_approval or ctx.tool_call_approved:
            await self._approve(run, call, _Pending(self._toolbox, ctx))
        result = await run_on_loop(partial(session.answer, self._toolbox, run))
        if result.status != "ok":
            # A ModelRetry would end the run at the model's second mistake.
            raise ToolFailed(result.content)
        images = [BinaryContent(i.data, media_type=i.media_type) for i in result.images]
        return [result.content, *images] if images else result.content

    async def _approve(self, run: SupervisedRun, call: Call, pending: _Pending) -> None:
        """Gives the run the person's decision, or defers the call to ask for one."""
        shown = (
            (await run_on_loop(run.approvals)).get(0) if self._ask_approval else None
        )
        if shown is None:
            if seal := pending.saved_seal():  # it has ceased to need approval
                run.decide(0, pending.approved, seal=seal)
            return
        old = pending.saved_seal() or await pending.stored_seal()
        seal = run.seal(0, old or pending.claim())
        if pending.approved and (
            seal == old or await self._holds(call, shown, pending, old)
        ):
            run.decide(0, True, seal=seal)
            return
        await pending.keep(seal)
        raise ApprovalRequired({"name": shown.name, "arguments": shown.arguments})

    async def _holds(
        self, call: Call, shown: Call, pending: _Pending, seal: str | None
    ) -> bool:
        """For a history with no seals, and for arguments that the person has edited."""
        entry, _, meant = settings_of(self._toolbox).lookup(call)
        given = meant.arguments or {}
        if isinstance(given, str):  # as `call_tool` carries them on a strict target
            given = parsed_result(given)
        if not isinstance(given, dict):
            return False
        if seal is None:
            plain = entry is not None and shows_all(entry, given, shown)
            return plain and pending.claim() is not None
        written = replace(call, arguments=pending.written())
        asked = SupervisedRun(settings_of(self._toolbox), [written])
        if not (seen := (await run_on_loop(asked.approvals)).get(0)):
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
        seal: str | None = metadata.get(_SEALS, {}).get(self._id)
        return seal

    async def stored_seal(self) -> str | None:
        if not self.approved:  # a new call, where an earlier one may have stood
            return None
        found = await self._store.get(AsyncDriver(), _SECTION, self._key)
        return found[1] if found else None

    async def keep(self, seal: str) -> None:
        if self._index is not None:
            # In a copy: the history that was passed in still stands for the old question.
            metadata = dict(self._response.metadata or {})
            metadata[_SEALS] = {**metadata.get(_SEALS, {}), self._id: seal}
            self._messages[self._index] = replace(self._response, metadata=metadata)
        await self._store.put(AsyncDriver(), _SECTION, self._key, seal, _SECONDS)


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
