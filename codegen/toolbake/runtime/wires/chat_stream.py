"""The chunks of a Chat-shaped stream, put together as the reply they stand for."""

from __future__ import annotations

from typing import Any

from .data import Object, append, as_object, at, objects, plain, text_of, without_nulls
from .wire import Assembler

# Members that arrive in pieces. Any other text, such as a signature, arrives whole.
_TEXTS = frozenset(
    [
        "content",
        "refusal",
        "reasoning",
        "reasoning_content",
        "thinking",
        "text",
        "summary",
    ]
)
# Items of a list that continue the item before: Mistral's chunks, OpenRouter's details.
_RUNS = ("text", "thinking", "reasoning.text", "reasoning.summary")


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
        self._calls: list[Object] = []
        self._open: dict[int | None, Object] = {}
        self._reason = ""
        self._usage: object = None
        self._from_ollama = False

    def feed(self, event: Object) -> str:
        if isinstance(event.get("data"), dict):  # Mistral's SDK wraps each chunk
            event = event["data"]
        if "done" in event and "message" in event:
            event, self._from_ollama = from_ollama(event, "delta"), True
        self._usage = event.get("usage") or self._usage
        choice = next((c for c in objects(event, "choices") if not c.get("index")), {})
        self._usage = choice.get("usage") or self._usage  # where Moonshot has it
        self._reason = at(choice, "finish_reason", str) or self._reason
        delta = at(choice, "delta", dict)
        for fragment in objects(delta, "tool_calls"):
            self._add_call(without_nulls(fragment))
        if isinstance(delta.get("content"), list):
            text = text_of(objects(delta, "content"))
        else:
            text = at(delta, "content", str)
        text += at(delta, "refusal", str)
        _grow(self._message, {k: v for k, v in delta.items() if k != "index"})
        return text

    def reply(self) -> Object | None:
        if not self._reason:
            return None
        message = {"content": None, **self._message, "tool_calls": self._calls}
        choice = {"message": message, "finish_reason": self._reason}
        return {"choices": [choice], "usage": self._usage, "done": self._from_ollama}

    def _add_call(self, fragment: Object) -> None:
        index = at(fragment, "index", int) if "index" in fragment else None
        function = at(fragment, "function", dict)
        name, arguments = at(function, "name", str), function.get("arguments")
        if fragment.get("id") in ("", "null"):  # the second is Mistral's SDK's default
            del fragment["id"]
        call = self._open.get(index)
        if call is None or (name and _begins_another(fragment, call)):
            call = {"function": {"name": ""}}
            self._calls.append(call)
        self._open[index] = self._open[None] = call
        held = call["function"]
        if name != held["name"]:  # some servers repeat the name, some split it
            held["name"] += name
        if isinstance(arguments, str):
            if arguments:
                append(held, "arguments", arguments)
        elif arguments is not None:
            held["arguments"] = arguments
        for key, value in fragment.items():
            call.setdefault(key, value)


def _begins_another(fragment: Object, call: Object) -> bool:
    """Whether a fragment with a name is a new call, though its index is not new.

    Mistral gives no index, and Gemini's compatible endpoint gives 0 and no id.
    """
    if "id" in fragment and "id" in call:
        if fragment["id"] != call["id"]:
            return True
        if (
            "index" in fragment
            and fragment["function"]["name"] == call["function"]["name"]
        ):
            return False
    held, arguments = call["function"], fragment["function"].get("arguments")
    if fragment["function"]["name"] != held["name"]:
        return bool(held["name"]) and ("arguments" in held or "index" not in fragment)
    opens = isinstance(arguments, dict) or str(arguments).lstrip().startswith("{")
    return opens and as_object(plain(held.get("arguments"))) is not None


def _grow(whole: Object, delta: Object) -> None:
    for key, value in without_nulls(delta).items():
        held = whole.get(key)
        if key == "tool_calls":
            continue
        if key == "content" and isinstance(value, list) != isinstance(held, list):
            # Mistral sends reasoning as a list of chunks, and the answer as text.
            held = whole[key] = _chunks(held)
            value = _chunks(value) if isinstance(value, str) else value
        if isinstance(value, str) and key in _TEXTS:
            append(whole, key, value)
        elif isinstance(value, list) and isinstance(held, list):
            _extend(held, value)
        elif isinstance(value, dict) and isinstance(held, dict):
            _grow(held, value)
        elif value or key not in whole:
            whole[key] = value


def _chunks(content: Any) -> list[Any]:
    if isinstance(content, list):
        return content
    text = plain(content)
    return [{"type": "text", "text": text}] if text else []


def _extend(held: list[Any], items: list[Any]) -> None:
    for item in items:
        last = held[-1] if held else None
        if (
            isinstance(item, dict)
            and isinstance(last, dict)
            and item.get("type") in _RUNS
            and all(item.get(key) == last.get(key) for key in ("type", "index"))
        ):
            _grow(last, item)
        else:
            held.append(item)
