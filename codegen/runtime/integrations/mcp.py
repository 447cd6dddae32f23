"""A Toolbox as a server of the official `mcp` SDK."""

from __future__ import annotations

from typing import Any

from mcp import MCPError, types
from mcp.server.lowlevel import Server

from ..calls import Call, Result
from ..execution.entries import Entry
from ..execution.failures import unusable
from ..execution.step import log
from ..execution.values import output_of
from ..target import Target
from ..toolbox import Toolbox
from ..wires.data import mended
from ._offer import built_in, catalogue_of

__all__ = ["server"]


def server(toolbox: Toolbox, name: str = "toolbake", **options: Any) -> Server[Any]:
    """The SDK's low-level `Server`, which takes `options` such as `instructions`.

    The Toolbox's concurrency cap holds over all clients, and a write runs alone.
    """
    target = built_in("mcp")
    if target._wire_name != "mcp":
        raise ValueError(
            'the config gives the target "mcp" another wire; rename that target, '
            'add "mcp" to `targets` and run `toolbake generate`'
        )
    find = catalogue_of(toolbox).find
    tools = [types.Tool.model_validate(entry) for entry in target.tools(toolbox)]
    schemas = {tool.name: tool.input_schema for tool in tools}
    shared = toolbox._with_one_window()

    async def list_tools(context: object, params: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=tools)

    async def call_tool(
        context: object, params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        call = Call(params.name, params.arguments, target=target)
        [result] = await shared.arun([call])
        if result.status == "not_found":  # the protocol makes this one no result
            raise MCPError(types.INVALID_PARAMS, result.content)
        return types.CallToolResult.model_validate(_answer(target, find(call), result))

    return Server(
        name,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
        get_tool_input_schema=schemas.get,
        **options,
    )


def _answer(target: Target, entry: Entry | None, result: Result) -> Any:
    """Shortened text may break `outputSchema`, so structured content is the whole value."""
    [answer] = target.results([result])
    if entry is None or entry.tool._returns is None or result.status != "ok":
        return answer
    try:
        _, data, _ = output_of(entry, result.value)
    except (TypeError, ValueError):  # an `around` hook can make a result of its own
        log.exception("the value of %s is not what `returns` says", entry.tool.name)
        return target.results([unusable(result.call, entry.writes, result.attempts)])[0]
    wrapped = entry.tool._on(target).get("wrapped")
    return {
        **answer,
        "structuredContent": mended({"result": data} if wrapped else data),
    }
