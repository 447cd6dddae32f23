"""Cohere's Chat v2: Chat's messages, in an envelope and a stream of its own."""

from __future__ import annotations

from collections.abc import Container
from typing import Any

from .chat import Chat, ChatHistory
from .data import MalformedData, Object, append_text, get, objects, tokens
from .fragments import append_arguments, without_resent
from .turn import Choice, Ending, Turn, Usage
from .wire import Assembler, ending_of

_ENDINGS: dict[str, Ending] = {
    "complete": "whole",
    "tool_call": "whole",
    "stop_sequence": "whole",
    "max_tokens": "cut_off",
}


class Cohere(Chat):
    api = "Cohere"
    history = ChatHistory(fetches_images=False)
    image_types: Container[str] = ()
    usage_on_request = False

    def assembler(self) -> Assembler:
        return _Assembler()

    def _choice(self, choice: Choice) -> Any:
        return choice.mode.upper()

    def _with_choice(self, request: Object, choice: Choice) -> Object:
        return super()._with_choice(self._with_one_tool(request, choice), choice)

    def _read(self, reply: Object) -> Turn:
        reason = get(reply, "finish_reason", str)
        usage = reply.get("usage")
        spent = usage if isinstance(usage, dict) else {}
        counts = spent.get("tokens") or spent.get("billed_units")
        return self._turn(
            get(reply, "message", dict, True),
            ending_of(reason, _ENDINGS),
            reason,
            Usage(
                tokens(counts, "input_tokens"),
                tokens(counts, "output_tokens"),
                tokens(spent, "cached_tokens"),
            ),
        )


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
                if index not in self._functions:
                    raise MalformedData("it continues a call that never began")
                function = get(get(message, "tool_calls", dict), "function", dict)
                append_arguments(
                    self._functions[index], "arguments", get(function, "arguments", str)
                )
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
