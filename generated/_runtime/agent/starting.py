"""A conversation's first state: from what a program gives it, or from a save.

What is wrong here is the programmer's mistake, so it raises. Nothing here reads a reply.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from contextlib import suppress
from importlib import import_module
from typing import Any, cast

from ..core.calls import Call, Image, Target
from ..core.faults import HostValueError
from ..core.package import packages
from ..core.tool import Tool, compiled
from ..toolbox.callers import Caller, digest
from ..toolbox.catalogue import Entry
from ..toolbox.invocation import Invocation
from ..toolbox.toolbox import Toolbox
from .history import (
    holds_handle,
    ids_in,
    with_guessed_marks,
    with_paired_calls,
    without_references,
)
from .offer import Offer
from .state import VERSION, Approval, OutputTool, State
from .wires.data import MalformedData, Object, json_safe, peek, to_plain
from .wires.history import refuse_foreign
from .wires.model_wire import Choice, ModelWire, Prompt, without_mark


def initial_state(
    offer: Offer,
    prompt: Prompt | None,
    system: object,
    history: Iterable[object] | None,
    choice: str | Tool[Any, Any] | None,
    max_turns: int,
    max_calls: int | None,
    max_tokens: int | None,
    pause: bool,
) -> State:
    chosen = _resolve_choice(offer, "auto" if choice is None else choice)
    must_call = chosen.mode == "required" and chosen.tool != (offer.output_name or "")
    least = 2 if must_call else 1
    if type(max_turns) is not int or max_turns < least:
        raise ValueError(
            f"max_turns must be a whole number of at least {least}, since the last "
            f"turn is for the answer; it is {max_turns!r}"
        )
    _check_budget("max_calls", max_calls, 1 if must_call else 0)
    _check_budget("max_tokens", max_tokens, 1)
    if not isinstance(pause, bool):
        raise TypeError(f"pause is True or False, not {pause!r:.200}")
    offer.settings.require_values()
    messages = _sendable_data([] if history is None else list(history), "history")
    if not all(isinstance(message, dict) for message in messages):
        raise TypeError("history must be a list of the provider's messages")
    refuse_foreign(offer.wire, messages)
    messages = with_paired_calls(offer.wire, messages, offer.target.model or "")
    if prompt is not None or not messages:
        messages += user_messages(offer.wire, prompt, messages)
    output = offer.output
    return State(
        target=offer.target.name,
        wire=offer.wire_name,
        system=_system_prompt(system),
        tools=offer.tools(holds_handle(messages)),
        choice=chosen,
        max_turns=max_turns,
        max_calls=max_calls,
        max_tokens=max_tokens,
        turns=0,
        messages=messages,
        pending=[],
        text="",
        stop=None,
        stop_reason="",
        pause=pause,
        output_tool=(
            OutputTool(compiled(output).toolset.name, output.name) if output else None
        ),
    )


def user_messages(
    wire: ModelWire, prompt: Prompt | None, history: list[Any]
) -> list[Any]:
    """What to add to the history for a prompt, which cannot pass for a note of ours."""
    if not prompt or (isinstance(prompt, str) and not without_mark(prompt).strip()):
        raise ValueError("the prompt is empty")
    parts = prompt if isinstance(prompt, (list, tuple)) else ()
    if not (isinstance(prompt, str) or (parts and all(map(_is_part, parts)))):
        raise TypeError(
            "a prompt is text or a list of texts, Images and the provider's content "
            f"parts; whole messages go in `history=`. It is {prompt!r:.200}"
        )
    messages: list[Any] = _sendable_data(wire.user(prompt, history), "the prompt")
    return messages[:-1] + wire.unmarked(messages[-1:])


def _check_budget(name: str, limit: object, least: int) -> None:
    if limit is not None and (type(limit) is not int or limit < least):
        raise ValueError(
            f"{name} must be a whole number of at least {least}, or None for no limit; "
            f"it is {limit!r:.200}"
        )


def _system_prompt(system: object) -> Any:
    if not isinstance(system, (str, list, tuple, type(None))):
        raise TypeError(f"system is text or a list of blocks, not {system!r:.200}")
    return _sendable_data(system, "system")


def _resolve_choice(offer: Offer, choice: str | Tool[Any, Any]) -> Choice:
    listed = offer.settings.offered(offer.wire_name)
    is_search = offer.settings.search is not None
    tools = {e.tool.name: e.tool for e in listed if is_search or not e.is_builtin}
    if choice == "none" and offer.output:
        raise ValueError(
            'choice="none" would forbid the output tool; use an empty Toolbox'
        )
    if choice == "auto" or choice == "none":
        return Choice("none" if choice == "none" else "auto")
    if choice == "required" and tools:
        return Choice("required")
    tool = tools.get(choice) if isinstance(choice, str) else choice
    if not isinstance(tool, Tool) or tool not in tools.values():
        raise ValueError(
            'choice must be "auto", "none" or, with tools, "required" or one of '
            f"{list(tools)}; it is {choice!r}"
        )
    return Choice("required", compiled(tool).name_on(offer.target))


def _is_part(part: object) -> bool:
    if isinstance(part, Mapping):
        return "role" not in part
    return isinstance(part, (str, Image)) or hasattr(part, "model_dump")


def _sendable_data(value: object, what: str) -> Any:
    try:
        return json_safe(to_plain(value))
    except MalformedData as fault:
        raise TypeError(f"{what} cannot be sent: {fault}") from None


def resume(
    state: State,
    target: Target,
    toolbox: Toolbox,
    output: Tool[Any, Any] | None,
    system: object,
    refresh_tools: bool,
) -> Offer:
    offer = Offer(target, toolbox, _output_tool(state, toolbox, output))
    if (state.target, state.wire) != (target.name, offer.wire_name):
        raise ValueError(
            f"this conversation was held with target {state.target} (wire {state.wire}), "
            f"and cannot go on with {target.name} (wire {offer.wire_name}); load it "
            "with its own target, and then call switch"
        )
    _seal_old_approvals(offer, state)
    if state.version < 3:
        state.messages = with_guessed_marks(offer.wire, state.messages)
    state.version = VERSION
    if not state.pending:  # an earlier release saved a broken `history=` as it was
        state.messages = with_paired_calls(offer.wire, state.messages, state.model)
    saved = state.system or None, state.tools
    if system is not None:
        state.system = _system_prompt(system)
    # Reminders and a forced choice give the output tool's name, so that must be on offer.
    old, new = state.output_tool, offer.output
    if refresh_tools or (old and new and old.name != new.name):
        # Without the host's values it can be read, and its first step raises.
        with suppress(HostValueError):
            _refresh_tools(offer, state)
    if (state.system or None, state.tools) != saved:
        state.messages = offer.wire.history.unbound(state.messages, state.model)
    return offer


def _refresh_tools(offer: Offer, state: State) -> None:
    # `read_result` stays on offer after `trim` has dropped the last handle.
    tools = offer.tools(offer.has_reader(state.tools) or holds_handle(state.messages))
    if (
        offer.wire.shape == "bedrock"
        and not tools
        and ids_in(offer.wire, state.messages)
    ):
        return  # it refuses past calls in a request that has no tools
    if gone := _names(state.tools) - _names(tools):
        state.messages = without_references(state.messages, gone)
    state.tools = tools
    if state.choice.tool:
        entry = offer.entry_named(state.choice.tool)
        name = entry.compiled.name_on(offer.target) if entry else None
        state.choice = Choice("required", name) if name else Choice()
    if offer.output:
        state.output_tool = OutputTool(
            compiled(offer.output).toolset.name, offer.output.name
        )


def _names(tools: list[Object]) -> set[str]:
    return {peek(tool, "name", str) for tool in tools} - {""}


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
    own = [compiled(tool).toolset.package for tool in tools.values()]
    for package in dict.fromkeys([*own, *packages]):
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


def _seal_old_approvals(offer: Offer, state: State) -> None:
    """For a save that was written without seals. An approval left without one is asked again."""
    if all(p.approval is None or p.approval.seal for p in state.pending):
        return
    for position, pending in enumerate(state.pending):
        entry = offer.entry_named(pending.name, pending.arguments)
        old = pending.approval
        if entry is None or not (entry.writes or old):
            continue
        # Made of the save itself, so that each copy of it has the same claims.
        made = digest(repr(state.messages), position, offer.values.digest)
        pending.claim = pending.claim or made[:32]
        with suppress(HostValueError):
            call = Call(pending.name, pending.arguments, target=offer.target)
            today = Invocation(offer.settings, Caller(), call)
            if old and not old.seal and _surely_holds(offer, state, old, entry, today):
                old.arguments = today.shown().arguments
                old.seal = today.seal(pending.claim)


def _surely_holds(
    offer: Offer, state: State, old: Approval, entry: Entry, today: Invocation
) -> bool:
    """Such a save has the arguments and the tools' JSON, but no host value and no route."""
    if today.validate(entry) or today.checked.data != old.arguments:
        return False
    if old.approved and entry.compiled.record.keys() & {"host_fields", "http", "mcp"}:
        return False
    if today.shown().arguments == old.arguments:
        return True
    offered = entry.compiled.entry(offer.target.name, offer.values)
    return offered in offer.entries_in(state.tools)
