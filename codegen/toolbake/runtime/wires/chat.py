"""OpenAI's Chat Completions, and the APIs of that shape with what each does differently."""

from __future__ import annotations

import re
from collections.abc import Container
from typing import Any

from ..calls import Image, Result
from .chat_stream import ChatAssembler, from_ollama
from .data import (
    MalformedData,
    Object,
    as_object,
    get,
    objects,
    text_of,
    tokens,
    without_nulls,
)
from .options import value_at
from .turn import Choice, Ending, Turn, Usage, WireCall
from .wire import (
    ANSWER_NOW,
    FILLER,
    Assembler,
    ModelWire,
    Prompt,
    captioned_images,
    data_url,
    ending_of,
    text_call,
)

_ENDINGS: dict[str, Ending] = {
    "stop": "whole",
    "tool_calls": "whole",
    "function_call": "whole",
    # Compatible servers pass on the words of the model behind them.
    "eos": "whole",
    "eos_token": "whole",
    "end_turn": "whole",
    "stop_sequence": "whole",
    "tool_use": "whole",
    "length": "cut_off",
    "max_tokens": "cut_off",
    "model_length": "cut_off",
    "content_filter": "refused",
}
# OpenAI's free-text tools and Moonshot's search both wait for a result from the client.
_CLIENT_CALL_TYPES = ("custom", "builtin_function")
_NO_GIF = ("image/png", "image/jpeg", "image/webp")


class Chat(ModelWire):
    api = "Chat Completions"
    shape = "chat"
    usage_on_request = True
    """Whether a stream reports usage only if `stream_options` asks for it."""

    def assembler(self) -> Assembler:
        return ChatAssembler()

    def _with_defaults(self, options: Object) -> Object:
        if self.usage_on_request and options.get("stream") is True:
            options = {"stream_options": {"include_usage": True}, **options}
            if options["stream_options"] is None:  # for a server that refuses the key
                del options["stream_options"]
        return options

    def _with_system(self, request: Object, system: Any) -> Object:
        first = {"role": "system", "content": system}
        return {**request, "messages": [first, *request["messages"]]}

    def _choice(self, choice: Choice) -> Any:
        if choice.tool:
            return {"type": "function", "function": {"name": choice.tool}}
        return choice.mode

    def _with_one_tool(self, request: Object, choice: Choice) -> Object:
        """For an API with no named choice: the chosen tool is offered alone."""
        if not choice.tool:
            return request
        chosen = [t for t in request["tools"] if t.get("function", {}).get("name") == choice.tool]
        return {**request, "tools": chosen or request["tools"]}

    def _image(self, image: Image) -> Object:
        return {"type": "image_url", "image_url": {"url": data_url(image)}}

    def _read(self, reply: Object) -> Turn:
        choices = objects(reply, "choices", True)
        if not choices:
            raise MalformedData('"choices" is empty')
        message = get(choices[0], "message", dict, True)
        reason = get(choices[0], "finish_reason", str)
        usage = reply.get("usage")
        sent = tokens(usage, "prompt_tokens")
        # xAI and Gemini count reasoning in the total, but not in completion_tokens.
        made = max(
            tokens(usage, "completion_tokens"), tokens(usage, "total_tokens") - sent
        )
        details = (
            usage.get("prompt_tokens_details") if isinstance(usage, dict) else None
        )
        cached = tokens(details, "cached_tokens") or tokens(usage, "num_cached_tokens")
        return self._turn(
            message, ending_of(reason, _ENDINGS), reason, Usage(sent, made, cached)
        )

    def _turn(self, message: Object, end: Ending, reason: str, usage: Usage) -> Turn:
        # The SDK's helpers add `parsed`, `parsed_arguments`, `index` and nulls.
        echo = {"role": "assistant", **without_nulls(message)}
        echo.pop("parsed", None)
        if "content" in message:
            echo["content"] = message["content"]
        entries = [without_nulls(entry) for entry in objects(message, "tool_calls")]
        legacy = get(echo, "function_call", dict)  # the form before `tool_calls`
        echo.pop("function_call", None)
        if legacy.get("name") and not entries:
            entries = [{"function": legacy}]
        calls = [
            self._call(entry)
            for entry in entries
            if (entry.get("type") or "function") == "function"
        ]
        echo["tool_calls"] = entries
        if not entries:  # an empty list is a 400
            del echo["tool_calls"]
        content = echo.get("content")
        listed = isinstance(content, list)
        text = (
            text_of(objects(echo, "content")) if listed else get(echo, "content", str)
        )
        refusal = get(echo, "refusal", str)
        return Turn(
            [echo] if text or entries or "audio" in echo else [],
            calls,
            text or refusal,
            "refused" if refusal else end,
            reason,
            usage,
            tuple(e["type"] for e in entries if e["type"] in _CLIENT_CALL_TYPES),
        )

    def _call(self, entry: Object) -> WireCall:
        entry.pop("index", None)
        entry["type"] = "function"
        function = get(entry, "function", dict, True)
        function.pop("parsed_arguments", None)
        return text_call(function, entry, "id")

    def _results(self, results: list[Result], model: str) -> list[Object]:
        messages = [self._result(result) for result in results]
        images = captioned_images(results)
        return messages + self.user(images, messages) if images else messages

    def _result(self, result: Result) -> Object:
        call_id = result.call.id or ""
        return {"role": "tool", "tool_call_id": call_id, "content": result.content}


class Mistral(Chat):
    api = "Mistral"
    usage_on_request = False

    def user(self, prompt: Prompt, history: list[Object]) -> list[Object]:
        # Some models refuse a user message straight after a tool message.
        after_tool = history and history[-1].get("role") == "tool"
        filler = [{"role": "assistant", "content": FILLER}] if after_tool else []
        return [*filler, *super().user(prompt, history)]


class DeepSeek(Chat):
    api = "DeepSeek"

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
