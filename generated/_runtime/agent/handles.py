"""Offers `read_result` from the moment at which the model has a handle to give it."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any

from ..core.target import target_record

if TYPE_CHECKING:
    from .setup import Setup
    from .state import State

HANDLE = re.compile(r"(?<=with handle )res_[a-z]{24}")


def holds_handle(messages: Any) -> bool:
    return bool(HANDLE.search(repr(messages)))


def offer_reader(setup: Setup, state: State) -> None:
    """Adds it to the tools that were saved, which otherwise stay as they are."""
    if not setup.catalogue.whole.can_cut:
        return
    tools, added = state.tools, setup.target.tools(setup.catalogue.whole.reader.tool)
    group = target_record(setup.target).get("group")
    if group and tools:
        tools, added = tools[0][group], added[0][group]
    name = setup.catalogue.whole.reader.tool.name
    if not any(f"'name': '{name}'" in repr(entry) for entry in tools):
        tools += added
        state.messages = setup.wire.history.unbound(state.messages, state.model)
