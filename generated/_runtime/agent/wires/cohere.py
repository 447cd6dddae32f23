"""Cohere's Chat v2: Chat's messages, in an envelope and a stream of its own."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from .chat import Chat, ChatHistory
from .data import MalformedData, Object, get, objects, peek, tokens
from .fragments import append_arguments, append_text, continued, without_resent
from .model_wire import Choice, ScriptedReply, StopReasons, ending_of
from .wire import Assembler, Ending, Turn, Usage

_ENDINGS: dict[str, Ending] = {
    "complete": "whole",
    "tool_call": "whole",
    "stop_sequence": "whole",
    "max_tokens": "cut_off",
}


class Cohere(Chat):
    api = "Cohere"
    history = ChatHistory(fetches_images=False)
    stop_reasons = StopReasons("COMPLETE", "TOOL_CALL", "MAX_TOKENS", "ERROR")
    image_types = ()
    usage_on_request = False

    def assembler(self) -> Assembler:
        return _Assembler()

    def _choice(self, choice: Choice) -> Any:
        return choice.mode.upper()

    def _with_choice(self, request: Object, choice: Choice) -> Object:
        return super()._with_choice(self._with_one_tool(request, choice), choice)

    def _read(self, reply: Object) -> Turn:
        reason = get(reply, "finish_reason", str)
        usage = peek(reply, "usage", dict)
        counts = peek(usage, "tokens", dict) or peek(usage, "billed_units", dict)
        return self._turn(
            get(reply, "message", dict, True),
            ending_of(reason, _ENDINGS),
            reason,
            Usage(
                tokens(counts, "input_tokens"),
                tokens(counts, "output_tokens"),
                tokens(usage, "cached_tokens"),
            ),
        )

    def scripted_reply(self, script: ScriptedReply) -> Object:
        (message,) = self.history.model_turn(script.text, script.calls)
        return {"message": message, **_scripted_end(script)}

    def scripted_stream(self, script: ScriptedReply) -> Iterator[Object]:
        for word in script.words:
            delta: Object = {"message": {"content": {"text": word}}}
            yield {"type": "content-delta", "delta": delta}
        (message,) = self.history.model_turn("", script.calls)
        for index, entry in enumerate(message.get("tool_calls", [])):
            delta = {"message": {"tool_calls": entry}}
            yield {"type": "tool-call-start", "index": index, "delta": delta}
        yield {"type": "message-end", "delta": _scripted_end(script)}


def _scripted_end(script: ScriptedReply) -> Object:
    usage = script.usage
    counts = {"input_tokens": usage.input_tokens, "output_tokens": usage.output_tokens}
    reported = {"tokens": counts, "cached_tokens": usage.cached_tokens}
    return {"finish_reason": script.reason, "usage": reported}


def _flat_call(call: Object) -> Object:
    return {**call["function"], "id": call.get("id")}


class _Assembler(Assembler):
    def __init__(self) -> None:
        self._message: Object = {}
        self._content: dict[int, Object] = {}
        self._functions: dict[int, Object] = {}
        self._end: Object | None = None

    def feed(self, event: Object) -> str:
        delta = get(event, "delta", dict)
        message = get(delta, "message", dict)
        index = get(event, "index", int)
        match event.get("type"):
            case "content-start" | "content-delta":
                return self._add_content(index, get(message, "content", dict))
            case "tool-plan-delta":
                append_text(self._message, "tool_plan", get(message, "tool_plan", str))
            case "tool-call-start":
                call = get(message, "tool_calls", dict, True)
                self._functions[index] = get(call, "function", dict, True)
                self._message.setdefault("tool_calls", []).append(call)
            case "tool-call-delta":
                function = continued(self._functions, event, "call")
                piece = get(get(message, "tool_calls", dict), "function", dict)
                append_arguments(function, "arguments", get(piece, "arguments", str))
            case "citation-start":
                citation = get(message, "citations", dict, True)
                self._message.setdefault("citations", []).append(citation)
            case "message-end":
                if delta.get("error"):
                    raise MalformedData("it reports an error")
                self._end = delta
        return ""

    def reply(self) -> Object | None:
        if self._end is None:
            return None
        content = {"content": list(self._content.values())} if self._content else {}
        calls = without_resent(
            objects(self._message, "tool_calls"), _flat_call, "id", "arguments"
        )
        return {
            **self._end,
            "message": {**self._message, **content, "tool_calls": calls},
        }

    def _add_content(self, index: int, piece: Object) -> str:
        kind = "text" if piece.get("thinking") is None else "thinking"
        block = self._content.setdefault(
            index, {"type": get(piece, "type", str) or kind}
        )
        text = get(piece, block["type"], str)
        if block["type"] in ("text", "thinking"):
            append_text(block, block["type"], text)
        return text if block["type"] == "text" else ""


WIRES = {"cohere": Cohere()}
