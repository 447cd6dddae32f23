"""Each provider's wire: how a request is written and a reply is read. No I/O is done.

A wire's module is imported on first use, and a project holds only those of its targets.
"""

from importlib import import_module

from .wire import Wire

_CHAT_WIRES = "openai_chat xai mistral ollama deepseek moonshot llama_cpp"


def module_of_wire(name: str) -> str:
    return "chat" if name in _CHAT_WIRES.split() else name


def wire_named(name: str) -> Wire:
    try:
        wire: Wire = import_module(f".{module_of_wire(name)}", __name__).WIRES[name]
    except ModuleNotFoundError as error:
        raise ValueError(f"no {name} wire here; add its target and generate") from error
    return wire
