"""The APIs of Chat's shape, with what each does differently."""

from __future__ import annotations

import re
from collections.abc import Container

from ...core.calls import Image, Result
from .chat import Chat, ChatHistory
from .chat_stream import from_ollama
from .data import Object, as_object
from .options import value_at
from .turn import Choice, Turn
from .wire import ANSWER_NOW, FILLER

_NO_GIF = ("image/png", "image/jpeg", "image/webp")


class _MistralHistory(ChatHistory):
    def between(self, last: Object, following: Object) -> list[Object]:
        # Some models refuse a user message straight after a tool message.
        refused = (last.get("role"), following.get("role")) == ("tool", "user")
        return self.model_turn(FILLER, []) if refused else []


class Mistral(Chat):
    api = "Mistral"
    usage_on_request = False
    history = _MistralHistory()
    id_pattern = "[A-Za-z0-9]{9}"


class DeepSeek(Chat):
    api = "DeepSeek"
    # While it thinks, a turn with calls needs this member (see `can_force` for the source).
    history = ChatHistory(beside_calls={"reasoning_content": ""})

    def takes_image(self, image: Image, model: str) -> bool:
        # The Flash models read images (github.com/vercel/ai/pull/19253); Pro and the
        # older ones answer 400 (github.com/rikkahub/rikkahub/issues/1433).
        text_only = re.search(r"-(pro|chat|reasoner|coder|r1|v3)\b", model.lower())
        return not text_only and super().takes_image(image, model)

    def can_force(self, options: Object) -> bool:
        # Not while it thinks, as it does by default (pydantic-ai's providers/deepseek.py).
        thinking = value_at(options, ("extra_body", "thinking", "type"))
        if thinking:
            return bool(thinking == "disabled")
        return options.get("model") == "deepseek-chat"


class Moonshot(Chat):
    """It refuses a forced choice (pydantic-ai's providers/moonshotai.py)."""

    api = "Moonshot"
    # As DeepSeek, but it must not be empty (LiteLLM's llms/moonshot/chat/transformation.py).
    history = ChatHistory(beside_calls={"reasoning_content": " "})

    def can_force(self, options: Object) -> bool:
        return False

    def _with_choice(self, request: Object, choice: Choice) -> Object:
        if choice.mode == "none":
            return super()._with_choice(request, choice)
        words = f"Call {choice.tool or 'one of the tools'} now."
        return {**request, "messages": [*request["messages"], *self.user(words, [])]}


class XAI(Chat):
    api = "xAI"
    image_types: Container[str] = _NO_GIF  # pydantic-ai's profiles/grok.py


class LlamaCpp(Chat):
    """Its server ignores a `tool_choice` that is an object, but obeys "required"."""

    def _with_choice(self, request: Object, choice: Choice) -> Object:
        return {**self._with_one_tool(request, choice), "tool_choice": choice.mode}


class Ollama(Chat):
    """Its /v1 endpoint, and /api/chat too. Neither has a tool choice."""

    api = "Ollama"
    history = ChatHistory(fetches_images=False)
    image_types: Container[str] = _NO_GIF  # `decodeImageURL` in its openai/openai.go

    def can_force(self, options: Object) -> bool:
        return False

    def before_last_turn(self, results: list[Object]) -> list[Object]:
        return [*results, {"role": "user", "content": ANSWER_NOW}]

    def _with_choice(self, request: Object, choice: Choice) -> Object:
        return request

    def _read(self, reply: Object) -> Turn:
        native = isinstance(reply.get("message"), dict)
        turn = super()._read(from_ollama(reply, "message") if native else reply)
        if native or reply.get("done"):
            for call in turn.calls:  # /api/chat takes them back only as an object
                call.name_in["arguments"] = as_object(call.arguments) or {}
        return turn

    def _result(self, result: Result) -> Object:
        return {**super()._result(result), "tool_name": result.call.name}


WIRES = {
    "openai_chat": Chat(),
    "xai": XAI(),
    "moonshot": Moonshot(),
    "llama_cpp": LlamaCpp(),
    "mistral": Mistral(),
    "deepseek": DeepSeek(),
    "ollama": Ollama(),
}
