"""Recognises a history in another provider's shape, which the API would only refuse."""

from __future__ import annotations

from .wires.data import Object
from .wires.history import dicts_in, text_at
from .wires.wire import ModelWire

_APIS = {
    "chat": "Chat Completions",
    "responses": "OpenAI's Responses",
    "anthropic": "Anthropic",
    "gemini": "Gemini's generateContent",
    "interactions": "Gemini's Interactions",
    "bedrock": "Bedrock",
}
# The `type`s, of a message and of a content part, that only one API has.
_MESSAGE_TYPES = {
    "user_input": "interactions",
    "model_output": "interactions",
    "function_result": "interactions",
    "function_call_output": "responses",
    "reasoning": "responses",
}
_PART_TYPES = {
    "tool_use": "anthropic",
    "tool_result": "anthropic",
    "input_text": "responses",
    "input_image": "responses",
    "output_text": "responses",
    "image_url": "chat",
}


def refuse_foreign(wire: ModelWire, messages: list[Object]) -> None:
    for index, message in enumerate(messages):
        shapes = _possible_shapes(message)
        if wire.shape not in shapes:
            raise ValueError(
                f"history[{index}] has the shape of {' or '.join(map(_APIS.__getitem__, shapes))}, "
                f"which {wire.api} does not take. Make the Conversation with the target "
                "that the history came from, and then call chat.switch(target)"
            )


def _possible_shapes(message: Object) -> list[str]:
    kind, content = text_at(message, "type"), message.get("content")
    if "parts" in message:
        return ["gemini"]
    if kind in _MESSAGE_TYPES:
        return [_MESSAGE_TYPES[kind]]
    if kind == "function_call":
        return ["responses" if "call_id" in message else "interactions"]
    if message.get("tool_calls") or message.get("role") == "tool":
        return ["chat"]
    parts = dicts_in(content)
    for part in parts:
        if text_at(part, "type") in _PART_TYPES:
            return [_PART_TYPES[part["type"]]]
        if "type" not in part and part.keys() & {"text", "toolUse", "toolResult"}:
            return ["bedrock"]
    if "role" in message and isinstance(content, str):
        return ["chat", "anthropic", "responses"]
    if "role" in message and any(part.get("type") == "text" for part in parts):
        return ["chat", "anthropic"]
    return list(_APIS)
