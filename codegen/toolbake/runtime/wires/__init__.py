"""Each provider's wire: how a request is written and a reply is read. No I/O is done.

A wire's module is imported on first use, so that a program pays for its own alone.
"""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .wire import Wire

_CHAT_SHAPED = ("openai_chat", "xai", "mistral", "ollama", "deepseek", "moonshot")


def wire_named(name: str) -> Wire:
    module = import_module(f".{'chat' if name in _CHAT_SHAPED else name}", __name__)
    wire: Wire = module.WIRES[name]
    return wire
