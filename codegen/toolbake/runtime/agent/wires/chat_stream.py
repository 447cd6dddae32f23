"""The chunks of a Chat-shaped stream, put together as the reply they stand for."""

from __future__ import annotations

from typing import Any

from .chat_calls import CallCollector
from .data import Object, append_text, get, objects, text_of, to_plain, without_nulls
from .fragments import is_whole
from .wire import Assembler

# Members that arrive in pieces. Any other text, such as a signature, arrives whole.
_STREAMED_KEYS = frozenset(
    [
        "content",
        "refusal",
        "reasoning",
        "reasoning_content",
        "thinking",
        "text",
        "summary",
        "arguments",  # of a legacy `function_call`
    ]
)
# Items of a list that continue the item before: Mistral's chunks, OpenRouter's details.
_CONTINUED_TYPES = ("text", "thinking", "reasoning.text", "reasoning.summary")


def from_ollama(reply: Object, key: str) -> Object:
    """A reply or a chunk of /api/chat, in Chat's shape with its message under `key`."""
    reason = reply.get("done_reason") or ("stop" if reply.get("done") else None)
    return {
        "choices": [{key: reply["message"], "finish_reason": reason}],
        "usage": {
            "prompt_tokens": reply.get("prompt_eval_count"),
            "completion_tokens": reply.get("eval_count"),
        },
    }


class ChatAssembler(Assembler):
    def __init__(self) -> None:
        self._message: Object = {}
        self._calls = CallCollector()
        self._reason = ""
        self._usage: object = None
        self._from_ollama = False
        self._usage_with_content = False
        self._closed_by_usage = False

    def feed(self, event: Object) -> str:
        if isinstance(event.get("data"), dict):  # Mistral's SDK wraps each chunk
            event = event["data"]
        if "done" in event and "message" in event:
            event, self._from_ollama = from_ollama(event, "delta"), True
        self._usage = event.get("usage") or self._usage
        choice = next((c for c in objects(event, "choices") if not c.get("index")), {})
        self._usage = choice.get("usage") or self._usage  # where Moonshot has it
        self._reason = get(choice, "finish_reason", str) or self._reason
        delta = get(choice, "delta", dict)
        has_content = any(value for key, value in delta.items() if key != "role")
        has_usage = bool(event.get("usage"))
        self._usage_with_content |= has_usage and has_content
        # Where every chunk has usage, only one without choices marks the end.
        marks_end = not choice or not (has_content or self._usage_with_content)
        self._closed_by_usage = has_usage and marks_end
        self._calls.add(objects(delta, "tool_calls"))
        if isinstance(delta.get("content"), list):
            text = text_of(objects(delta, "content"))
        else:
            text = get(delta, "content", str)
        text += get(delta, "refusal", str)
        _apply_delta(self._message, {k: v for k, v in delta.items() if k != "index"})
        return text

    def reply(self) -> Object | None:
        calls = self._calls.calls()
        if not self._reason and not self._ended_without_reason(calls):
            return None
        message = {"content": None, **self._message, "tool_calls": calls}
        choice = {"message": message, "finish_reason": self._reason}
        return {"choices": [choice], "usage": self._usage, "done": self._from_ollama}

    def _ended_without_reason(self, calls: list[Object]) -> bool:
        """Some gateways send no `finish_reason`, but still close with a usage chunk."""
        return (
            self._closed_by_usage
            and bool(calls or self._message.get("content"))
            and all(is_whole(call["function"].get("arguments")) for call in calls)
        )


def _apply_delta(whole: Object, delta: Object) -> None:
    for key, value in without_nulls(delta).items():
        current = whole.get(key)
        if key == "tool_calls":
            continue
        if key == "content" and isinstance(value, list) != isinstance(current, list):
            # Mistral sends reasoning as a list of chunks, and the answer as text.
            current = whole[key] = _as_chunks(current)
            value = _as_chunks(value) if isinstance(value, str) else value
        if isinstance(value, str) and key in _STREAMED_KEYS:
            append_text(whole, key, value)
        elif isinstance(value, list) and isinstance(current, list):
            _extend(current, value)
        elif isinstance(value, dict) and isinstance(current, dict):
            _apply_delta(current, value)
        elif value or key not in whole:
            whole[key] = value


def _as_chunks(content: Any) -> list[Any]:
    if isinstance(content, list):
        return content
    text = to_plain(content)
    return [{"type": "text", "text": text}] if text else []


def _extend(current: list[Any], items: list[Any]) -> None:
    for item in items:
        last = current[-1] if current else None
        if (
            isinstance(item, dict)
            and isinstance(last, dict)
            and item.get("type") in _CONTINUED_TYPES
            and all(item.get(key) == last.get(key) for key in ("type", "index"))
        ):
            _apply_delta(last, item)
        else:
            current.append(item)
