"""A scripted turn as each API's reply, whole or as the events of a stream."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any, Literal, TypeAlias, get_args

from ..wires.data import Object
from ..wires.history import PastCall
from ..wires.wire import ModelWire

Ending: TypeAlias = Literal["answer", "calls", "cut_off", "refused"]

# Each API's stop reason for each ending, in the order above.
_REASONS = {
    "chat": ("stop", "tool_calls", "length", "content_filter"),
    "cohere": ("COMPLETE", "TOOL_CALL", "MAX_TOKENS", "ERROR"),
    "responses": ("", "", "max_output_tokens", "content_filter"),
    "anthropic": ("end_turn", "tool_use", "max_tokens", "refusal"),
    "bedrock": ("end_turn", "tool_use", "max_tokens", "content_filtered"),
    "gemini": ("STOP", "STOP", "MAX_TOKENS", "SAFETY"),
    "interactions": ("completed", "requires_action", "incomplete", "failed"),
}


def _api_and_reason(wire: ModelWire, ending: Ending) -> tuple[str, str]:
    api = "cohere" if wire.api == "Cohere" else wire.shape
    return api, _REASONS[api][get_args(Ending).index(ending)]


def _as_text(arguments: Any) -> str:
    return arguments if isinstance(arguments, str) else json.dumps(arguments)


def _messages(wire: ModelWire, text: str, calls: Sequence[PastCall]) -> list[Object]:
    messages = wire.history.model_turn(text, calls)
    # Where arguments are text, the script's own text must not be encoded once more.
    if wire.shape == "chat":
        holders = [entry["function"] for entry in messages[0].get("tool_calls", [])]
    elif wire.shape == "responses":
        holders = [item for item in messages if "call_id" in item]
        said = {
            "type": "message",
            "role": "assistant",
            "content": [{"type": "output_text", "text": text}],
        }
        messages = [said, *holders] if text else holders
    else:
        return messages
    for holder, call in zip(holders, calls, strict=True):
        holder["arguments"] = _as_text(call.arguments)
    return messages


def whole_reply(
    wire: ModelWire, text: str, calls: Sequence[PastCall], ending: Ending
) -> Object:
    api, reason = _api_and_reason(wire, ending)
    messages = _messages(wire, text, calls)
    match api:
        case "chat":
            return {
                "choices": [
                    {"index": 0, "message": messages[0], "finish_reason": reason}
                ]
            }
        case "cohere":
            return {"message": messages[0], "finish_reason": reason}
        case "responses" if reason:
            details = {"reason": reason}
            return {
                "status": "incomplete",
                "incomplete_details": details,
                "output": messages,
            }
        case "responses":
            return {"status": "completed", "output": messages}
        case "anthropic":
            return {**messages[0], "stop_reason": reason}
        case "bedrock":
            return {"output": {"message": messages[0]}, "stopReason": reason}
        case "gemini":
            return {"candidates": [{"content": messages[0], "finishReason": reason}]}
    return {"steps": messages, "status": reason}


def reply_events(
    wire: ModelWire, text: str, calls: Sequence[PastCall], ending: Ending
) -> Iterator[Object]:
    """The text comes word by word, and each call in one piece."""
    api, reason = _api_and_reason(wire, ending)
    words = re.findall(r"\S+\s*|\s+", text)
    without_text = whole_reply(wire, "", calls, ending)
    match api:
        case "chat":
            entries = without_text["choices"][0]["message"].get("tool_calls", [])
            deltas: list[Object] = [{"content": word} for word in words]
            deltas += [
                {"tool_calls": [{**e, "index": i}]} for i, e in enumerate(entries)
            ]
            yield from ({"choices": [{"index": 0, "delta": delta}]} for delta in deltas)
            yield {"choices": [{"index": 0, "delta": {}, "finish_reason": reason}]}
        case "cohere":
            for word in words:
                yield {
                    "type": "content-delta",
                    "delta": {"message": {"content": {"text": word}}},
                }
            for i, entry in enumerate(without_text["message"].get("tool_calls", [])):
                yield {
                    "type": "tool-call-start",
                    "index": i,
                    "delta": {"message": {"tool_calls": entry}},
                }
            yield {"type": "message-end", "delta": {"finish_reason": reason}}
        case "responses":
            yield from (
                {"type": "response.output_text.delta", "delta": w} for w in words
            )
            response = whole_reply(wire, text, calls, ending)
            yield {"type": f"response.{response['status']}", "response": response}
        case "anthropic":
            start = {"type": "content_block_start", "index": 0}
            yield {**start, "content_block": {"type": "text", "text": ""}}
            for word in words:
                delta = {"type": "text_delta", "text": word}
                yield {"type": "content_block_delta", "index": 0, "delta": delta}
            for i, block in enumerate(without_text["content"], 1):
                yield {**start, "index": i, "content_block": block}
            yield {"type": "message_delta", "delta": {"stop_reason": reason}}
        case "bedrock":
            for word in words:
                yield {
                    "contentBlockDelta": {
                        "contentBlockIndex": 0,
                        "delta": {"text": word},
                    }
                }
            for i, block in enumerate(without_text["output"]["message"]["content"], 1):
                yield {"contentBlockStart": {"contentBlockIndex": i, "start": block}}
            yield {"messageStop": {"stopReason": reason}}
        case "gemini":
            yield from (
                {"candidates": [{"content": {"parts": [{"text": w}]}}]} for w in words
            )
            yield without_text
        case _:
            if words:
                yield {
                    "event_type": "step.start",
                    "index": 0,
                    "step": {"type": "model_output"},
                }
            for word in words:
                yield {
                    "event_type": "step.delta",
                    "index": 0,
                    "delta": {"type": "text", "text": word},
                }
            for i, step in enumerate(without_text["steps"], 1):
                yield {"event_type": "step.start", "index": i, "step": step}
            yield {
                "event_type": "interaction.completed",
                "interaction": {"status": reason},
            }
