"""OpenAI's Chat Completions, whose shape most other APIs have too."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import Any

from ...core.calls import Image, Result
from .chat_stream import ChatAssembler
from .data import MalformedData, Object, get, objects, text_of, tokens, without_nulls
from .history import (
    HistoryFormat,
    ImageLink,
    Message,
    PastCall,
    PastResult,
    dict_at,
    dicts_in,
    image_at,
    role_of,
    text_at,
)
from .turn import Choice, Ending, Turn, Usage, WireCall
from .wire import Assembler, ModelWire, captioned_images, data_url, ending_of, text_call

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


class ChatHistory(HistoryFormat):
    def __init__(
        self, beside_calls: Object | None = None, fetches_images: bool = True
    ) -> None:
        self._beside_calls = beside_calls or {}
        self._fetches_images = fetches_images

    def read(self, message: Object) -> Message:
        content = message.get("content") or message.get("refusal")
        if message.get("role") == "tool":
            call_id = text_at(message, "tool_call_id")
            name = text_at(message, "tool_name", "name")
            return Message(
                "user", results=[PastResult(call_id, name, content, False, message)]
            )
        calls = []
        for entry in dicts_in(message.get("tool_calls")):
            if (entry.get("type") or "function") in ("function", *_CLIENT_CALL_TYPES):
                function = dict_at(entry, "function", "custom")
                name, arguments = text_at(function, "name"), function.get("arguments")
                calls.append(PastCall(text_at(entry, "id"), name, arguments))
        return Message(role_of(message), content, calls)

    def model_turn(self, text: str, calls: Sequence[PastCall]) -> list[Object]:
        message: Object = {"role": "assistant", "content": text or None}
        for call in calls:
            arguments = json.dumps(call.arguments, ensure_ascii=False)
            function = {"name": call.name, "arguments": arguments}
            entry = {"id": call.id, "type": "function", "function": function}
            message.setdefault("tool_calls", []).append(entry)
        return [{**message, **self._beside_calls} if calls else message]

    def image_link(self, url: str) -> Object | None:
        part = {"type": "image_url", "image_url": {"url": url}}
        return part if self._fetches_images else None

    def _read_image(self, part: Object) -> Image | ImageLink | None:
        return image_at(
            text_at(dict_at(part, "image_url"), "url") or text_at(part, "image_url")
        )


class Chat(ModelWire):
    api = "Chat Completions"
    shape = "chat"
    history = ChatHistory()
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
        chosen = [
            t
            for t in request["tools"]
            if t.get("function", {}).get("name") == choice.tool
        ]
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
