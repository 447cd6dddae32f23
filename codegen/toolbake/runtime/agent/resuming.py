"""A loaded state, joined to the target and the tools that the program has today."""

from __future__ import annotations

from importlib import import_module
from typing import Any, cast

from ..core.calls import Target
from ..core.tool import Tool, compiled
from ..toolbox.toolbox import Toolbox
from .handles import holds_handle
from .pairing import with_paired_calls
from .setup import Setup
from .state import OutputTool, State
from .unsealed import seal_old_approvals
from .wires.model_wire import Choice


def resume(
    state: State,
    target: Target,
    toolbox: Toolbox,
    output: Tool[Any, Any] | None,
    refresh_tools: bool,
) -> Setup:
    setup = Setup(target, toolbox, _output_tool(state, toolbox, output))
    if (state.target, state.wire) != (target.name, setup.wire_name):
        raise ValueError(
            f"this conversation was held with target {state.target} (wire {state.wire}), "
            f"and cannot go on with {target.name} (wire {setup.wire_name}); load it "
            "with its own target, and then call switch"
        )
    seal_old_approvals(setup, state)
    if not state.pending:  # an earlier release saved a broken `history=` as it was
        state.messages = with_paired_calls(setup.wire, state.messages, state.model)
    # Reminders and a forced choice give the output tool's name, so that must be on offer.
    old, new = state.output_tool, setup.output
    if refresh_tools or (old and new and old.name != new.name):
        _refresh_tools(setup, state)
    return setup


def _refresh_tools(setup: Setup, state: State) -> None:
    tools = setup.offered(holds_handle(state.messages))
    if tools != state.tools:
        state.messages = setup.wire.history.unbound(state.messages, state.model)
    state.tools = tools
    if state.choice.tool:
        entry = setup.entry_named(state.choice.tool)
        name = entry.compiled.name_on(setup.target) if entry else None
        state.choice = Choice("required", name) if name else Choice()
    if setup.output:
        state.output_tool = OutputTool(
            compiled(setup.output).toolset.name, setup.output.name
        )


def _output_tool(
    state: State, toolbox: Toolbox, given: Tool[Any, Any] | None
) -> Tool[Any, Any] | None:
    """The output tool of a loaded state: as given, or from the Toolbox or its package."""
    saved = state.output_tool
    if saved is None and given is not None:
        raise ValueError("this conversation was saved without an output tool")
    if saved is None or given is not None:
        return given
    tools = getattr(toolbox, "tools", {})
    if saved.name in tools:
        return toolbox.tools[saved.name]
    packages = [compiled(tool).toolset.package for tool in tools.values()]
    for package in dict.fromkeys([*packages, __name__.rsplit(".", 3)[0]]):
        exports = import_module(package)
        if saved.toolset in getattr(exports, "__all__", ()):
            tools = getattr(getattr(exports, saved.toolset), "TOOLS", {})
            for tool in tools.values():
                if saved.name in (tool.name, *compiled(tool).aliases_on(None)):
                    return cast(Tool[Any, Any], tool)
    raise ValueError(
        f"this conversation answers with the tool {saved.toolset}.{saved.name}, "
        "which was not found; pass it to load as `output=`"
    )
