"""A Toolbox as the SDK's low-level `Server`."""

# The package is type-checked also where this library is not installed.
# mypy: disable-error-code="import-not-found"

from __future__ import annotations

from collections.abc import Awaitable, Callable
from functools import partial
from inspect import iscoroutinefunction
from traceback import format_tb
from typing import Any

from mcp import MCPError, types
from mcp.server import ServerRequestContext
from mcp.server.auth.middleware.auth_context import get_access_token
from mcp.server.lowlevel import Server
from mcp.server.request_state import RequestStateBoundary, RequestStateSecurity

from ...agent.wires.mcp import WIRES
from ...core.calls import Call, Result, Target, ToolError
from ...core.redaction import Redactor
from ...core.target import target_record
from ...toolbox import failures
from ...toolbox.aio import AsyncDriver
from ...toolbox.catalogue import Entry
from ...toolbox.results import log
from ...toolbox.tasks import Semaphore, invoke, join
from ...toolbox.toolbox import Toolbox, settings_of
from .._offer import built_in, hints_of
from ._call import ServedCall
from ._clients import Clients, Load, mark_connections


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
    clients, load = Clients(), Load(max_calls)

    async def toolbox_for(
        context: ServerRequestContext[Any, Any], line: Semaphore
    ) -> Toolbox:
        if for_caller is None:
            return toolbox
        return await _callers_toolbox(toolbox, for_caller, context, line)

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
                served = ServedCall(context, params, own, call)
                result = await served.answer(session.caller(own), ask_approval)
            else:
                reason = "the server has too many calls under way"
                result = failures.skipped(call, reason, "Call it again later.")
        if not isinstance(result, Result):
            return result
        if result.status == "not_found":  # the protocol makes this one no result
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
    mark_connections(made)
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
    if entry is None:  # `read_result`
        return listed
    if entry.policy.check_returns == "warn":
        listed.pop("outputSchema", None)
    if entry.policy.effect != entry.tool.policy.effect:
        keys = ("readOnlyHint", "destructiveHint", "idempotentHint")
        hints = dict(zip(keys, hints_of(entry.policy), strict=True))
        listed["annotations"] = listed.get("annotations", {}) | hints
    return listed
