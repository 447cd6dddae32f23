"""Gemini's Interactions API, used without state: every request holds all the steps."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from typing import Any

from ...core.calls import Image, Result
from .data import (
    MalformedData,
    Object,
    get,
    objects,
    peek,
    text_of,
    tokens,
    without_nulls,
)
from .fragments import (
    append_arguments,
    append_text,
    continued,
    function_call,
    list_member,
    without_resent,
)
from .history import HistoryFormat, Message, PastCall, PastResult, decoded_image
from .model_wire import (
    GEMINI_IMAGES,
    GEMINI_UNSIGNED,
    Choice,
    ModelWire,
    Prompt,
    ScriptedReply,
    StopReasons,
    ending_of,
)
from .wire import Assembler, Ending, Turn, Usage, base64_of, object_call

_ENDINGS: dict[str, Ending] = {
    "completed": "whole",
    "requires_action": "whole",
    "incomplete": "cut_off",
    "budget_exceeded": "cut_off",
    "requires_continuation": "cut_off",
}
_INPUT = ("total_input_tokens", "total_tool_use_tokens")
_OUTPUT = ("total_output_tokens", "total_thought_tokens")
_CACHED = "total_cached_tokens"


class _History(HistoryFormat):
    def read(self, message: Object) -> Message:
        name = peek(message, "name", str)
        match message.get("type"):
            case "user_input":
                return Message("user", message.get("content"))
            case "model_output":
                return Message("assistant", message.get("content"))
            case "function_call":
                call = PastCall(
                    peek(message, "id", str), name, message.get("arguments")
                )
                return Message("assistant", calls=[call])
            case "function_result":
                content = message.get("result")
                if isinstance(content, dict):
                    content = json.dumps(content, ensure_ascii=False, default=repr)
                call_id = peek(message, "call_id", str)
                failed = bool(message.get("is_error"))
                result = PastResult(call_id, name, content, failed, message)
                return Message("user", results=[result])
        return Message("assistant")

    def model_turn(self, text: str, calls: Sequence[PastCall]) -> list[Object]:
        steps: list[Object] = [{"type": "function_call", **c._asdict()} for c in calls]
        if steps:
            steps[0]["signature"] = GEMINI_UNSIGNED
        said = {"type": "model_output", "content": [{"type": "text", "text": text}]}
        return [said, *steps] if text else steps

    def _read_image(self, part: Object) -> Image | None:
        return decoded_image(part.get("data"), peek(part, "mime_type", str))


class Interactions(ModelWire):
    api = "Gemini Interactions"
    shape = "interactions"
    history = _History()
    stop_reasons = StopReasons("completed", "requires_action", "incomplete", "failed")
    image_types = GEMINI_IMAGES
    model_paths = (("model",), ("interaction", "model"))
    history_key = "input"
    system_path = ("system_instruction",)
    choice_path = ("generation_config", "tool_choice")
    checks_names = False

    def _user_message(self, prompt: Prompt) -> Object:
        return {"type": "user_input", "content": self._parts(prompt)}

    def assembler(self) -> Assembler:
        return _Assembler()

    def _with_defaults(self, options: Object) -> Object:
        return {"store": False, **options}

    def _choice(self, choice: Choice) -> Any:
        if choice.tool:
            return {"allowed_tools": {"mode": "any", "tools": [choice.tool]}}
        return "any" if choice.mode == "required" else choice.mode

    def _image(self, image: Image) -> Object:
        return {
            "type": "image",
            "mime_type": image.media_type,
            "data": base64_of(image),
        }

    def _read(self, reply: Object) -> Turn:
        status = get(reply, "status", str)
        if status in ("queued", "in_progress"):
            raise MalformedData("it is not finished yet")
        if reply.get("errors") and status == "failed":
            raise MalformedData("it reports an error")
        end = ending_of(status, _ENDINGS)
        steps = objects(reply, "steps", end != "cut_off")
        entries = list(filter(function_call, steps))
        spoke = any(step.get("type") != "thought" for step in steps)
        usage = peek(reply, "usage", dict)
        return Turn(
            steps if spoke else [],
            [object_call(entry, "arguments", "id") for entry in entries],
            "".join(map(_text_of, steps)),
            end,
            status,
            Usage(
                tokens(usage, *_INPUT), tokens(usage, *_OUTPUT), tokens(usage, _CACHED)
            ),
        )

    def _results(self, results: list[Result], model: str) -> list[Object]:
        return [
            {
                "type": "function_result",
                "call_id": result.call.id or "",
                "name": result.call.name,
                "result": self._content(result),
                **({} if result.status == "ok" else {"is_error": True}),
            }
            for result in results
        ]

    def scripted_reply(self, script: ScriptedReply) -> Object:
        return {
            "steps": self.history.model_turn(script.text, script.calls),
            "status": script.reason,
            "usage": {
                "total_input_tokens": script.usage.input_tokens,
                "total_cached_tokens": script.usage.cached_tokens,
                "total_output_tokens": script.usage.output_tokens,
            },
        }

    def scripted_stream(self, script: ScriptedReply) -> Iterator[Object]:
        start = {"event_type": "step.start", "index": 0}
        if script.words:
            yield {**start, "step": {"type": "model_output"}}
        for word in script.words:
            delta = {"type": "text", "text": word}
            yield {"event_type": "step.delta", "index": 0, "delta": delta}
        for index, step in enumerate(self.history.model_turn("", script.calls), 1):
            yield {**start, "index": index, "step": step}
        usage = self.scripted_reply(script)["usage"]
        yield {
            "event_type": "interaction.completed",
            "interaction": {"status": script.reason, "usage": usage},
        }


def _text_of(step: Object) -> str:
    return (
        text_of(objects(step, "content")) if step.get("type") == "model_output" else ""
    )


class _Assembler(Assembler):
    """The SDK may join several interactions in one stream, each with its own usage."""

    def __init__(self) -> None:
        self._steps: list[Object] = []
        self._open: dict[int, Object] = {}
        self._usage = dict.fromkeys((*_INPUT, *_OUTPUT, _CACHED), 0)
        self._end: Object | None = None

    def feed(self, event: Object) -> str:
        match event.get("event_type"):
            case "step.start":
                step = get(event, "step", dict, True)
                self._steps.append(step)
                self._open[get(event, "index", int)] = step
                self._end = None
                return _text_of(step)
            case "step.delta":
                step = continued(self._open, event, "step")
                return _apply_delta(step, get(event, "delta", dict, True))
            case "interaction.completed":
                self._end = get(event, "interaction", dict, True)
                for key in self._usage:
                    self._usage[key] += tokens(peek(self._end, "usage", dict), key)
        return ""

    def reply(self) -> Object | None:
        if self._end is None:
            return None
        steps = without_resent(self._steps, function_call, "id", "arguments")
        return {**self._end, "steps": steps, "usage": self._usage}


def _apply_delta(step: Object, delta: Object) -> str:
    match delta.get("type"):
        case "text":
            append_text(_last_text(step), "text", text := get(delta, "text", str))
            return text if step.get("type") == "model_output" else ""
        case "text_annotation_delta":
            list_member(_last_text(step), "annotations").extend(
                get(delta, "annotations", list)
            )
        case "arguments_delta":
            append_arguments(step, "arguments", get(delta, "arguments", str))
        case "thought_summary":
            list_member(step, "summary").append(get(delta, "content", dict, True))
        case "image" | "audio" | "video" | "document":
            list_member(step, "content").append(delta)
        case _:  # signatures, and the calls and results of the server's own tools
            step.update(without_nulls({**delta, "type": None}))
    return ""


def _last_text(step: Object) -> Object:
    content = list_member(step, "content")
    last = content[-1] if content else None
    if isinstance(last, dict) and last.get("type") == "text":
        return last
    content.append(part := {"type": "text", "text": ""})
    return part


WIRES = {"gemini_interactions": Interactions()}
