"""Cohere's Chat v2: Chat's messages, in an envelope and a stream of its own."""

from __future__ import annotations

from collections.abc import Container
from typing import Any

from .chat import Chat
from .data import MalformedData, Object, append, at, count
from .turn import Choice, Ending, Turn, Usage
from .wire import Assembler, ending

_ENDINGS: dict[str, Ending] = {
    "complete": "whole",
    "tool_call": "whole",
    "stop_sequence": "whole",
    "max_tokens": "cut_off",
}


class Cohere(Chat):
    api = "Cohere"
    image_types: Container[str] = ()
    usage_on_request = False

    def assembler(self) -> Assembler:
        return _Assembler()

    def _choice(self, choice: Choice) -> Any:
        return choice.mode.upper()

    def _choose(self, request: Object, choice: Choice) -> Object:
        if choice.tool:  # it has no named choice, so the tool is offered alone
            alone = next(
                t for t in request["tools"] if t["function"]["name"] == choice.tool
            )
            request = {**request, "tools": [alone]}
        return super()._choose(request, choice)

    def _read(self, reply: Object) -> Turn:
        reason = at(reply, "finish_reason", str)
        usage = reply.get("usage")
        spent = usage if isinstance(usage, dict) else {}
        tokens = spent.get("tokens") or spent.get("billed_units")
        return self._turn(
            at(reply, "message", dict, True),
            ending(reason, _ENDINGS),
            reason,
            Usage(
                count(tokens, "input_tokens"),
                count(tokens, "output_tokens"),
                count(spent, "cached_tokens"),
            ),
        )


class _Assembler(Assembler):
    def __init__(self) -> None:
        self._message: Object = {}
        self._content: dict[int, Object] = {}
        self._functions: dict[int, Object] = {}
        self._end: Object | None = None

    def feed(self, event: Object) -> str:
        delta = at(event, "delta", dict)
        message = at(delta, "message", dict)
        index = at(event, "index", int)
        match event.get("type"):
            case "content-start" | "content-delta":
                return self._add_content(index, at(message, "content", dict))
            case "tool-plan-delta":
                append(self._message, "tool_plan", at(message, "tool_plan", str))
            case "tool-call-start":
                call = at(message, "tool_calls", dict, True)
                self._functions[index] = at(call, "function", dict, True)
                self._message.setdefault("tool_calls", []).append(call)
            case "tool-call-delta":
                if index not in self._functions:
                    raise MalformedData("it continues a call that never began")
                function = at(at(message, "tool_calls", dict), "function", dict)
                append(
                    self._functions[index], "arguments", at(function, "arguments", str)
                )
            case "citation-start":
                citation = at(message, "citations", dict, True)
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
        return {**self._end, "message": {**self._message, **content}}

    def _add_content(self, index: int, piece: Object) -> str:
        kind = "text" if piece.get("thinking") is None else "thinking"
        block = self._content.setdefault(
            index, {"type": at(piece, "type", str) or kind}
        )
        text = at(piece, block["type"], str)
        if block["type"] in ("text", "thinking"):
            append(block, block["type"], text)
        return text if block["type"] == "text" else ""


WIRES = {"cohere": Cohere()}
