"""What a program gives a Conversation, checked and made into its state.

These are the programmer's mistakes, so they raise. Nothing here reads a reply.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from ..core.calls import Image
from ..core.tool import Tool, compiled
from .handles import holds_handle
from .pairing import with_paired_calls
from .setup import Setup
from .state import OutputTool, State
from .wires.data import MalformedData, json_safe, to_plain
from .wires.history import refuse_foreign
from .wires.model_wire import Choice, ModelWire, Prompt


def initial_state(
    setup: Setup,
    prompt: Prompt | None,
    system: object,
    history: Iterable[object] | None,
    choice: str | Tool[Any, Any] | None,
    max_turns: int,
    pause: bool,
) -> State:
    chosen = _resolve_choice(setup, "auto" if choice is None else choice)
    least = (
        2
        if chosen.mode == "required" and chosen.tool != (setup.output_name or "")
        else 1
    )
    if type(max_turns) is not int or max_turns < least:
        raise ValueError(
            f"max_turns must be a whole number of at least {least}, since the last "
            f"turn is for the answer; it is {max_turns!r}"
        )
    if not isinstance(system, (str, list, tuple, type(None))):
        raise TypeError(f"system is text or a list of blocks, not {system!r:.200}")
    if not isinstance(pause, bool):
        raise TypeError(f"pause is True or False, not {pause!r:.200}")
    setup.require_values()
    messages = _sendable_data([] if history is None else list(history), "history")
    if not all(isinstance(message, dict) for message in messages):
        raise TypeError("history must be a list of the provider's messages")
    refuse_foreign(setup.wire, messages)
    messages = with_paired_calls(setup.wire, messages, setup.target.model or "")
    if prompt is not None or not messages:
        messages += user_messages(setup.wire, prompt, messages)
    output = setup.output
    return State(
        target=setup.target.name,
        wire=setup.wire_name,
        system=_sendable_data(system, "system"),
        tools=setup.offered(holds_handle(messages)),
        choice=chosen,
        max_turns=max_turns,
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
    """What to add to the history for a prompt."""
    if not prompt or (isinstance(prompt, str) and prompt.isspace()):
        raise ValueError("the prompt is empty")
    parts = prompt if isinstance(prompt, (list, tuple)) else ()
    if not (isinstance(prompt, str) or (parts and all(map(_is_part, parts)))):
        raise TypeError(
            "a prompt is text or a list of texts, Images and the provider's content "
            f"parts; whole messages go in `history=`. It is {prompt!r:.200}"
        )
    messages: list[Any] = _sendable_data(wire.user(prompt, history), "the prompt")
    return messages


def _resolve_choice(setup: Setup, choice: str | Tool[Any, Any]) -> Choice:
    tools = setup.toolbox.tools
    if choice == "none" and setup.output:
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
    return Choice("required", compiled(tool).name_on(setup.target))


def _is_part(part: object) -> bool:
    if isinstance(part, Mapping):
        return "role" not in part
    return isinstance(part, (str, Image)) or hasattr(part, "model_dump")


def _sendable_data(value: object, what: str) -> Any:
    try:
        return json_safe(to_plain(value))
    except MalformedData as fault:
        raise TypeError(f"{what} cannot be sent: {fault}") from None
