"""Anthropic's Messages API."""

from __future__ import annotations

from typing import Any

from ..calls import Image, Result
from .data import (
    MalformedData,
    Object,
    append_text,
    as_object,
    get,
    objects,
    text_of,
    tokens,
    without_nulls,
)
from .options import as_dict
from .turn import Choice, Ending, Turn, Usage
from .wire import Assembler, ModelWire, base64_of, ending_of, object_call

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
    shape = "anthropic"

    def assembler(self) -> Assembler:
        return _Assembler()

    def _with_defaults(self, options: Object) -> Object:
        return {"max_tokens": _MAX_TOKENS, **options}

    def _choice(self, choice: Choice) -> Any:
        if choice.tool:
            return {"type": "tool", "name": choice.tool}
        return {"type": "any" if choice.mode == "required" else choice.mode}

    def _with_choice(self, request: Object, choice: Choice) -> Object:
        ours = self._choice(choice)
        theirs = as_dict(request.get("tool_choice"))
        if choice.mode == "required" and theirs.get("disable_parallel_tool_use"):
            ours["disable_parallel_tool_use"] = True
        return {**request, "tool_choice": ours}

    def _image(self, image: Image) -> Object:
        source = {"type": "base64", "media_type": image.media_type}
        return {"type": "image", "source": {**source, "data": base64_of(image)}}

    def _read(self, reply: Object) -> Turn:
        blocks = objects(reply, "content", True)
        reason = get(reply, "stop_reason", str)
        end = ending_of(reason, _ENDINGS)
        calls = []
        for block in blocks:
            block.pop("parsed_output", None)  # the SDK's helpers add it
            if block.get("type") == "tool_use":
                calls.append(object_call(block, "input", "id"))
            elif isinstance(block.get("input"), str):  # a server's call, from a stream
                block["input"] = as_object(block["input"]) or {}
        # A blank text block is a 400, and so is a turn of thoughts alone.
        kept = [
            b for b in blocks if b.get("type") != "text" or get(b, "text", str).strip()
        ]
        while end == "cut_off" and kept and kept[-1].get("type") != "text":
            kept.pop()
        spoke = any(block.get("type") not in _THOUGHTS for block in kept)
        usage = reply.get("usage")
        cached = tokens(usage, "cache_read_input_tokens")
        fresh = tokens(usage, "input_tokens", "cache_creation_input_tokens")
        return Turn(
            [{"role": "assistant", "content": kept}] if spoke else [],
            calls,
            text_of(blocks),
            end,
            reason,
            Usage(fresh + cached, tokens(usage, "output_tokens"), cached),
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
                message = get(event, "message", dict, True)
                self._blocks += objects(message, "content")
                self._record_stop_and_usage(message, message)
            case "content_block_start":
                block = get(event, "content_block", dict, True)
                self._blocks.append(block)
                self._open[get(event, "index", int)] = block
                return text_of([block])
            case "content_block_delta":
                index = get(event, "index", int)
                if index not in self._open:
                    raise MalformedData("it continues a block that never began")
                return _apply_delta(self._open[index], get(event, "delta", dict, True))
            case "message_delta":
                self._record_stop_and_usage(get(event, "delta", dict), event)
        return ""

    def reply(self) -> Object | None:
        reply = {"content": self._blocks, "usage": self._usage}
        return {**reply, "stop_reason": self._reason} if self._reason else None

    def _record_stop_and_usage(self, stop_in: Object, usage_in: Object) -> None:
        self._reason = get(stop_in, "stop_reason", str) or self._reason
        if isinstance(usage_in.get("usage"), dict):
            self._usage.update(without_nulls(usage_in["usage"]))


def _apply_delta(block: Object, delta: Object) -> str:
    match delta.pop("type", None):
        case "text_delta":
            append_text(block, "text", text := get(delta, "text", str))
            return text
        case "input_json_delta":
            if fragment := get(delta, "partial_json", str):
                append_text(block, "input", fragment)
        case "thinking_delta":
            append_text(block, "thinking", get(delta, "thinking", str))
        case "citations_delta":
            block["citations"] = get(block, "citations", list)
            block["citations"].append(get(delta, "citation", dict, True))
        case _:  # signatures and compactions arrive whole
            block.update(without_nulls(delta))
    return ""


WIRES = {"anthropic": Anthropic()}
