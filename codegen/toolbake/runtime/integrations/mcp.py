"""A Toolbox as a server of the official `mcp` SDK."""

# The package is type-checked also where this library is not installed.
# mypy: disable-error-code="import-not-found"

from __future__ import annotations

from typing import Any

from mcp import MCPError, types
from mcp.server.lowlevel import Server

from ..calls import Call
from ..toolbox import Toolbox
from ._offer import built_in, check_toolbox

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
    check_toolbox(toolbox)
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
        return types.CallToolResult.model_validate(target.results([result])[0])

    return Server(
        name,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
        get_tool_input_schema=schemas.get,
        **options,
    )
