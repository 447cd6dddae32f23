"""Anthropic's Messages API."""

from __future__ import annotations

from typing import Any

from ..calls import Image, Result
from .data import (
    MalformedData,
    Object,
    append,
    as_object,
    at,
    count,
    objects,
    text_of,
    without_nulls,
)
from .options import members
from .turn import Choice, Ending, Turn, Usage
from .wire import Assembler, ModelWire, base64_of, ending, object_call

_MAX_TOKENS = 4096  # the API has no default
_ENDINGS: dict[str, Ending] = {
    "end_turn": "whole",
    "stop_sequence": "whole",
    "tool_use": "whole",
    "pause_turn": "paused",
    "compaction": "paused",
    "max_tokens": "cut_off",
    "model_context_window_exceeded": "cut_off",
    "refusal": "refused",
}
_THOUGHTS = ("thinking", "redacted_thinking")


class Anthropic(ModelWire):
    api = "Anthropic"

    def assembler(self) -> Assembler:
        return _Assembler()

    def _options(self, options: Object) -> Object:
        return {"max_tokens": _MAX_TOKENS, **options}

    def _choice(self, choice: Choice) -> Any:
        if choice.tool:
            return {"type": "tool", "name": choice.tool}
        return {"type": "any" if choice.mode == "required" else choice.mode}

    def _choose(self, request: Object, choice: Choice) -> Object:
        ours = self._choice(choice)
        theirs = members(request.get("tool_choice"))
        if choice.mode == "required" and theirs.get("disable_parallel_tool_use"):
            ours["disable_parallel_tool_use"] = True
        return {**request, "tool_choice": ours}

    def _image(self, image: Image) -> Object:
        source = {"type": "base64", "media_type": image.media_type}
        return {"type": "image", "source": {**source, "data": base64_of(image)}}

    def _read(self, reply: Object) -> Turn:
        blocks = objects(reply, "content", True)
        reason = at(reply, "stop_reason", str)
        end = ending(reason, _ENDINGS)
        calls = []
        for block in blocks:
            block.pop("parsed_output", None)  # the SDK's helpers add it
            if block.get("type") == "tool_use":
                calls.append(object_call(block, "input", "id"))
            elif isinstance(block.get("input"), str):  # a server's call, from a stream
                block["input"] = as_object(block["input"]) or {}
        # A blank text block is a 400, and so is a turn of thoughts alone.
        kept = [
            b for b in blocks if b.get("type") != "text" or at(b, "text", str).strip()
        ]
        while end == "cut_off" and kept and kept[-1].get("type") != "text":
            kept.pop()
        spoke = any(block.get("type") not in _THOUGHTS for block in kept)
        usage = reply.get("usage")
        cached = count(usage, "cache_read_input_tokens")
        fresh = count(usage, "input_tokens", "cache_creation_input_tokens")
        return Turn(
            [{"role": "assistant", "content": kept}] if spoke else [],
            calls,
            text_of(blocks),
            end,
            reason,
            Usage(fresh + cached, count(usage, "output_tokens"), cached),
        )

    def _results(self, results: list[Result], model: str) -> list[Object]:
        blocks = [
            {
                "type": "tool_result",
                "tool_use_id": result.call.id or "",
                "content": self._content(result),
                **({} if result.status == "ok" else {"is_error": True}),
            }
            for result in results
        ]
        return [{"role": "user", "content": blocks}]


class _Assembler(Assembler):
    def __init__(self) -> None:
        self._blocks: list[Object] = []
        self._open: dict[int, Object] = {}
        self._usage: Object = {}
        self._reason = ""

    def feed(self, event: Object) -> str:
        match event.get("type"):
            case "message_start":
                message = at(event, "message", dict, True)
                self._blocks += objects(message, "content")
                self._note(message, message)
            case "content_block_start":
                block = at(event, "content_block", dict, True)
                self._blocks.append(block)
                self._open[at(event, "index", int)] = block
                return text_of([block])
            case "content_block_delta":
                index = at(event, "index", int)
                if index not in self._open:
                    raise MalformedData("it continues a block that never began")
                return _grow(self._open[index], at(event, "delta", dict, True))
            case "message_delta":
                self._note(at(event, "delta", dict), event)
        return ""

    def reply(self) -> Object | None:
        reply = {"content": self._blocks, "usage": self._usage}
        return {**reply, "stop_reason": self._reason} if self._reason else None

    def _note(self, stop_in: Object, usage_in: Object) -> None:
        self._reason = at(stop_in, "stop_reason", str) or self._reason
        if isinstance(usage_in.get("usage"), dict):
            self._usage.update(without_nulls(usage_in["usage"]))


def _grow(block: Object, delta: Object) -> str:
    match delta.pop("type", None):
        case "text_delta":
            append(block, "text", text := at(delta, "text", str))
            return text
        case "input_json_delta":
            if fragment := at(delta, "partial_json", str):
                append(block, "input", fragment)
        case "thinking_delta":
            append(block, "thinking", at(delta, "thinking", str))
        case "citations_delta":
            block["citations"] = at(block, "citations", list)
            block["citations"].append(at(delta, "citation", dict, True))
        case _:  # signatures and compactions arrive whole
            block.update(without_nulls(delta))
    return ""


WIRES = {"anthropic": Anthropic()}
