"""A Toolbox as the SDK's low-level `Server`: whose request it is, and how a call is served."""

# The package is type-checked also where this library is not installed.
# mypy: disable-error-code="import-not-found"

from __future__ import annotations

import json
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import ExitStack, aclosing, asynccontextmanager, contextmanager
from contextvars import ContextVar
from dataclasses import replace
from functools import partial
from inspect import iscoroutinefunction
from math import inf
from traceback import format_tb
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

from mcp import MCPError, types
from mcp.server import ServerRequestContext
from mcp.server.auth.middleware.auth_context import get_access_token
from mcp.server.auth.provider import principal_components
from mcp.server.lowlevel import Server
from mcp.server.request_state import RequestStateBoundary, RequestStateSecurity

from ...agent.wires.mcp import WIRES
from ...core.calls import Call, Progress, Result, Target, ToolError
from ...core.redaction import Redactor
from ...core.target import target_record
from ...toolbox import failures
from ...toolbox.aio import AsyncDriver
from ...toolbox.callers import Caller, digest, new_token
from ...toolbox.catalogue import Entry
from ...toolbox.invocation import has_answers
from ...toolbox.results import log
from ...toolbox.scheduler import run_on_loop
from ...toolbox.supervised import SupervisedRun
from ...toolbox.tasks import Semaphore, invoke, join
from ...toolbox.toolbox import Toolbox, settings_of
from .._offer import built_in, hints_of
from .._sessions import Session, session_of, with_handles_in
from . import _questions
from ._questions import (
    APPROVAL,
    FORWARDED,
    TICKET,
    InputNeeded,
    ServerWaits,
    is_stateless,
)

_SEAL = "toolbake_seal"


def server(
    toolbox: Toolbox,
    name: str = "toolbake",
    *,
    ask_approval: bool = False,
    for_caller: (
        Callable[[ServerRequestContext[Any, Any]], Toolbox | Awaitable[Toolbox]] | None
    ) = None,
    request_state_security: RequestStateSecurity | None = None,
    max_calls: int = 1000,
    **options: Any,
) -> Server[Any]:
    """The SDK's low-level `Server`, which takes `options` such as `instructions`.

    Args:
        ask_approval: Ask the client's user before a call that needs approval.
        for_caller: Is given each request's context, and returns the Toolbox for that
            caller, such as `toolbox.given(tenant=...).only(role)`.
        request_state_security: The keys that seal a call's state while its client is
            asked something. Workers behind one address must share them.
        max_calls: The most calls that run or wait at once. More are refused, and so is
            a call from a client that already holds as many as are left.
    """
    settings = settings_of(toolbox)
    target = built_in(toolbox, "mcp")
    if target_record(target)["wire"] != "mcp":
        raise ValueError(
            'the config gives the target "mcp" another wire; rename that target, '
            'add "mcp" to `targets` and run `toolbake generate`'
        )
    fixed = None if for_caller else _listing(toolbox, target)
    clients, load = _Clients(), _Load(max_calls)

    async def toolbox_for(
        context: ServerRequestContext[Any, Any], line: Semaphore
    ) -> Toolbox:
        if for_caller is None:
            return toolbox
        own = await _callers_toolbox(toolbox, for_caller, context, line)
        return with_handles_in(settings.store, own, clients.identity(context))

    async def list_tools(
        context: ServerRequestContext[Any, Any], params: object
    ) -> types.ListToolsResult:
        return types.ListToolsResult(
            tools=fixed or _listing(await toolbox_for(context, Semaphore(1)), target)
        )

    async def call_tool(
        context: ServerRequestContext[Any, Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        call = Call(params.name, params.arguments, target=target)
        session = clients.session(context)
        own = await toolbox_for(context, session.notes.setdefault("line", Semaphore(1)))
        result: Result | types.InputRequiredResult
        with load.place_for(clients.name(context, own)) as has_room:
            if has_room:
                with ExitStack() as at_end:
                    served = _ServedCall(context, params, own, call, at_end)
                    result = await served.answer(session.caller(own), ask_approval)
            else:
                reason = "the server has too many calls under way"
                result = failures.skipped(call, reason, "Call it again later.")
        if not isinstance(result, Result):
            return result
        # The protocol makes an unknown tool no result. `call_tool` itself is known.
        if result.status == "not_found" and settings_of(own).lookup(call)[2] is call:
            raise MCPError(types.INVALID_PARAMS, result.content)
        return types.CallToolResult.model_validate(WIRES["mcp"].results([result])[0])

    def input_schema(tool: str) -> Any:
        entry = settings.catalogue.offered_on(target).get(tool)
        if entry is None:
            return None
        tool_record = entry.compiled.on(target)
        return entry.compiled.toolset.entry(target.name, tool_record)["inputSchema"]

    made: Server[Any] = Server(
        name,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
        get_tool_input_schema=input_schema,
        **options,
    )
    _mark_connections(made)
    security = request_state_security or RequestStateSecurity.ephemeral()
    sealing = RequestStateBoundary(security, default_audience=name)

    async def seal_state(ctx: ServerRequestContext[Any, Any], call_next: Any) -> Any:
        """For tools alone: the user may have added prompts with a state of their own."""
        is_call = ctx.method == "tools/call"
        return await (sealing(ctx, call_next) if is_call else call_next(ctx))

    made.middleware.append(seal_state)
    return made


async def _callers_toolbox(
    served: Toolbox,
    for_caller: Callable[..., Any],
    context: ServerRequestContext[Any, Any],
    line: Semaphore,
) -> Toolbox:
    """Requests ask side by side, and leave the `line` in the order in which they came."""
    driver = AsyncDriver()
    job = driver.spawn(
        invoke(driver, for_caller, (context,), iscoroutinefunction(for_caller))
    )
    toolbox, error = await driver.run(line.hold(driver, partial(join, driver, job)))
    if isinstance(toolbox, Toolbox):
        return toolbox
    if isinstance(error, MCPError):
        raise error
    if isinstance(error, ToolError):
        token, values = get_access_token(), settings_of(served).values
        hidden = Redactor([values.data, token and token.token])
        raise MCPError(types.INVALID_REQUEST, hidden.message(str(error)))
    if error is None:
        log.error("`for_caller` gave a %s, not a Toolbox", type(toolbox).__name__)
    else:  # its text may quote the caller's values, which are not known here
        frames = "".join(format_tb(error.__traceback__)).rstrip()
        log.error("`for_caller` raised %s\n%s", type(error).__name__, frames)
    raise MCPError(types.INTERNAL_ERROR, "Internal server error")


def _listing(toolbox: Toolbox, target: Target) -> list[types.Tool]:
    entries = settings_of(toolbox).catalogue.offered_on(target)
    return [
        types.Tool.model_validate(_under_policy(listed, entries.get(listed["name"])))
        for listed in target.tools(toolbox)
    ]


def _under_policy(listed: dict[str, Any], entry: Entry | None) -> dict[str, Any]:
    """The compiled entry, promising no more than the Toolbox's overrides allow."""
    if entry is None:  # one of ours
        return listed
    if entry.policy.check_returns == "warn":
        listed.pop("outputSchema", None)
    if entry.policy.effect != entry.tool.policy.effect:
        keys = ("readOnlyHint", "destructiveHint", "idempotentHint")
        hints = dict(zip(keys, hints_of(entry.policy), strict=True))
        listed["annotations"] = listed.get("annotations", {}) | hints
    return listed


class _ServedCall:
    """One `tools/call` request: its approval, its questions, its progress and its result."""

    def __init__(
        self,
        context: ServerRequestContext[Any, Any],
        params: types.CallToolRequestParams,
        toolbox: Toolbox,
        call: Call,
        at_end: ExitStack,
    ) -> None:
        self._context, self._toolbox, self._call = context, toolbox, call
        self._at_end = at_end
        self._progress = -inf
        # The SDK encrypts the state, and ties it to this tool, its arguments and the user.
        state = json.loads((is_stateless(context) and params.request_state) or "{}")
        self._seal: str | None = state.pop(_SEAL, None)
        """Of the call that the client's user was shown."""
        responses = (params.input_responses or {}).items()
        self._answers: dict[str, Any] = {
            key: _questions.as_data(answer) for key, answer in responses
        } | state

    async def answer(
        self, caller: Caller, ask_approval: bool
    ) -> Result | types.InputRequiredResult:
        while True:
            run = SupervisedRun(settings_of(self._toolbox), [self._call], caller)
            questions = await self._approval(run) if ask_approval else {}
            if not questions:
                result = await self._run(run)
                if not isinstance(result.exception, InputNeeded):
                    return result
                questions = result.exception.questions
                if self._cannot_ask(questions):
                    return result
                if isinstance(result.exception, ServerWaits):
                    self._answers[TICKET] = result.exception.ticket
                    if not is_stateless(self._context):
                        self._at_end.callback(result.exception.give_up)
                # The handler will start again, and this attempt has spent its claim.
                self._seal = self._seal and run.seal(0)
            if is_stateless(self._context):
                kept = {k: a for k, a in self._answers.items() if k not in questions}
                return types.InputRequiredResult(
                    input_requests=questions,
                    request_state=json.dumps(kept | {_SEAL: self._seal}),
                )
            for key, question in questions.items():
                answer = await _questions.ask_now(self._context, question)
                if answer is None and key not in (APPROVAL, FORWARDED):
                    return result
                self._answers[key] = answer or {"action": "cancel"}

    async def _approval(self, run: SupervisedRun) -> dict[str, types.InputRequest]:
        """The question for the client's user, if one is still to be asked."""
        seal = self._seal
        verdict = _questions.verdict_in(self._answers.get(APPROVAL))
        if seal and verdict is False:
            run.decide(0, False)
            return {}
        waiting = await run_on_loop(run.approvals)
        if waiting and not (seal and verdict and run.seal(0, seal) == seal):
            questions: dict[str, types.InputRequest]
            questions = {APPROVAL: _questions.approval_question(waiting[0])}
            if not _questions.lacking(self._context, questions):
                self._seal, self._answers = run.seal(0, seal), {}
                return questions
            self._seal = None
        # A client can say yes to anything, so the Toolbox's `approve` keeps its veto.
        elif waiting and seal and settings_of(self._toolbox).approve is not None:
            run.claim(0, seal)
        elif seal:
            run.decide(0, bool(verdict), seal=seal)
        return {}

    def _cannot_ask(self, questions: dict[str, types.InputRequest]) -> bool:
        """The newer protocol has an error for this, which is raised."""
        missing = _questions.lacking(self._context, questions)
        if missing and is_stateless(self._context):
            raise MCPError(
                types.MISSING_REQUIRED_CLIENT_CAPABILITY,
                f"The tool needs a client with {' and '.join(missing)}",
                {"requiredCapabilities": missing},
            )
        return bool(missing)

    async def _run(self, run: SupervisedRun) -> Result:
        token = _questions.answers_so_far.set(self._answers)
        asking = _questions.can_ask.set(
            lambda question: not _questions.lacking(self._context, {"": question})
        )
        personal = has_answers.set(bool(self._answers.keys() - {APPROVAL}))
        try:
            async with aclosing(run.aevents()) as events:
                async for event in events:
                    # The protocol wants it to grow, and a retry starts again from 0.
                    if isinstance(event, Progress) and event.done > self._progress:
                        self._progress = event.done
                        await self._context.session.report_progress(
                            event.done, event.total, event.message
                        )
        finally:
            has_answers.reset(personal)
            _questions.can_ask.reset(asking)
            _questions.answers_so_far.reset(token)
        return run.results[0]


class _Lifespan(NamedTuple):
    session: Session
    value: Any
    """What the user's lifespan yielded, which may be one object for all."""


_of_lifespan: ContextVar[Session | None] = ContextVar("of_lifespan", default=None)


def _mark_connections(server: Server[Any]) -> None:
    """Except over HTTP, the SDK enters the lifespan once for each connection.

    On the stateless protocol it shows a handler nothing else of the connection.
    """
    lifespan = server.lifespan

    @asynccontextmanager
    async def marked(server: Server[Any]) -> AsyncIterator[_Lifespan]:
        async with lifespan(server) as value:
            yield _Lifespan(Session(), value)

    async def unmark(ctx: ServerRequestContext[Any, Any], call_next: Any) -> Any:
        session, value = None, ctx.lifespan_context
        if isinstance(value, _Lifespan):
            session, value = value
        token = _of_lifespan.set(session)
        try:
            return await call_next(replace(ctx, lifespan_context=value))
        finally:
            _of_lifespan.reset(token)

    server.lifespan = marked
    server.middleware.insert(0, unmark)


class _Clients:
    def __init__(self) -> None:
        self._salt = new_token()  # another server may give one name to another user
        self._signed_in: WeakValueDictionary[str, Session] = WeakValueDictionary()

    def session(self, context: ServerRequestContext[Any, Any]) -> Session:
        """The connection's; or else the signed-in user's; or else this request's own."""
        if connection := _connection(context):
            return connection
        if identity := self.identity(context):
            return self._signed_in.setdefault(identity, Session(identity))
        return Session()

    def name(self, context: ServerRequestContext[Any, Any], toolbox: Toolbox) -> str:
        """Whom a call counts against. To open more connections gains a user nothing."""
        if identity := self.identity(context):
            return identity
        if connection := _connection(context):
            return connection.id
        peer = getattr(context.request, "client", None)
        return digest(peer and peer.host, settings_of(toolbox).values.digest)

    def identity(self, context: ServerRequestContext[Any, Any]) -> str | None:
        if context.request is None or (token := get_access_token()) is None:
            return None
        # With no subject, two users of one application differ only in their tokens.
        user = token.subject or token.token
        return digest(self._salt, principal_components(token), user)


def _connection(context: ServerRequestContext[Any, Any]) -> Session | None:
    handshake = None if is_stateless(context) else context.session.client_params
    if handshake is not None:
        return session_of(handshake)
    return _of_lifespan.get() if context.request is None else None


class _Load:
    """A client may take a place while it holds fewer than are free: alone, half of them."""

    def __init__(self, places: int) -> None:
        if type(places) is not int or places < 1:
            raise ValueError(f"max_calls must be 1 or more, not {places!r}")
        self._free = places
        self._held: Counter[str] = Counter()

    @contextmanager
    def place_for(self, client: str) -> Iterator[bool]:
        if self._held[client] >= self._free:
            yield False
            return
        self._free -= 1
        self._held[client] += 1
        try:
            yield True
        finally:
            self._free += 1
            self._held[client] -= 1
            if not self._held[client]:
                del self._held[client]
