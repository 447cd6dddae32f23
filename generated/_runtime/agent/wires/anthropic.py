"""Anthropic's Messages API."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ...core.calls import Image, Result
from . import claude
from .data import (
    Object,
    as_object,
    get,
    objects,
    peek,
    peek_objects,
    text_of,
    tokens,
    without_nulls,
)
from .fragments import (
    append_arguments,
    append_text,
    continued,
    is_whole,
    list_member,
    without_resent,
)
from .history import (
    HistoryFormat,
    ImageLink,
    Message,
    PastCall,
    PastResult,
    decoded_image,
    image_at,
    role_of,
)
from .model_wire import (
    Choice,
    ModelWire,
    ScriptedReply,
    StopReasons,
    as_dict,
    ending_of,
    with_value,
)
from .wire import Assembler, Ending, Turn, Usage, base64_of, object_call

_ENDINGS: dict[str, Ending] = {
    "end_turn": "whole",
    "stop_sequence": "whole",
    "tool_use": "whole",
    "pause_turn": "paused",
    "compaction": "paused",
    "server_timeout": "paused",
    "max_tokens": "cut_off",
    "model_context_window_exceeded": "cut_off",
    "refusal": "refused",
}
_THOUGHTS = ("thinking", "redacted_thinking")
_SERVER_CALLS = ("server_tool_use", "mcp_tool_use")
_CALL_LEFT_OUT = "[A tool call that had no result is left out.]"


class _History(HistoryFormat):
    results_key = "content"

    def read(self, message: Object) -> Message:
        calls, results = [], []
        for block in peek_objects(message, "content"):
            if block.get("type") == "tool_use":
                name = peek(block, "name", str)
                calls.append(PastCall(peek(block, "id", str), name, block.get("input")))
            elif block.get("type") == "tool_result":
                failed = bool(block.get("is_error")) or block.get("status") == "failed"
                call_id = peek(block, "tool_use_id", str)
                results.append(
                    PastResult(call_id, "", block.get("content"), failed, block)
                )
        return Message(role_of(message), message.get("content"), calls, results)

    def model_turn(self, text: str, calls: Sequence[PastCall]) -> list[Object]:
        blocks: list[Object] = [{"type": "text", "text": text}] if text else []
        for call in calls:
            use = {"type": "tool_use", "id": call.id, "name": call.name}
            blocks.append({**use, "input": call.arguments})
        return [{"role": "assistant", "content": blocks}]

    def image_link(self, url: str) -> Object | None:
        return {"type": "image", "source": {"type": "url", "url": url}}

    def unbound(self, messages: list[Object], model: str) -> list[Object]:
        return claude.without_bound_thinking(
            messages, model, lambda block: block.get("type") in _THOUGHTS
        )

    def _read_image(self, part: Object) -> Image | ImageLink | None:
        source = peek(part, "source", dict) if part.get("type") == "image" else {}
        inline = decoded_image(source.get("data"), peek(source, "media_type", str))
        return inline or image_at(peek(source, "url", str))


class Anthropic(ModelWire):
    api = "Anthropic"
    shape = "anthropic"
    history = _History()
    stop_reasons = StopReasons("end_turn", "tool_use", "max_tokens", "refusal")
    # A stream's "fallback" block names the model that took over.
    model_paths = (("model",), ("message", "model"), ("content_block", "to", "model"))

    def assembler(self) -> Assembler:
        return _Assembler()

    def request(
        self,
        messages: list[Object],
        system: Any,
        tools: list[Any],
        choice: Choice,
        options: Object,
    ) -> Object:
        sendable = _without_abandoned_calls(messages)
        return super().request(sendable, system, tools, choice, options)

    def with_server_state(self, request: Object, state: Mapping[str, str]) -> Object:
        # Code that waits for one of our results goes on only in its own container
        # (`container` in the SDK's types/message_create_params.py).
        if container := state.get("container"):
            theirs = request.setdefault("container", container)
            if isinstance(theirs, Mapping) and not theirs.get("id"):
                request = with_value(request, ("container", "id"), container)
        # A paused turn goes on with its token (types/beta/beta_resumption_available.py).
        token = state.get("resumption")
        if token and request["messages"][-1].get("role") == "assistant":
            request = {**request, "resumption": {"type": "enabled", "token": token}}
        return request

    def can_force(self, options: Object) -> bool:
        model = str(options.get("model"))
        return claude.takes_forced_choice(model, options.get("thinking"))

    def _with_defaults(self, options: Object) -> Object:
        limit = claude.default_max_tokens(
            str(options.get("model")), options.get("thinking")
        )
        return {"max_tokens": limit, **options}  # the API has no default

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
        resumption = get(get(reply, "stop_details", dict), "resumption", dict)
        token = get(resumption, "token", str) if end == "paused" else ""
        if reason == "server_timeout" and resumption and not token:
            end = "cut_off"
        state = {"resumption": token}
        if container := get(get(reply, "container", dict), "id", str):
            state["container"] = container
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
        is_echoed = spoke or (token and kept)
        return Turn(
            [{"role": "assistant", "content": kept}] if is_echoed else [],
            calls,
            text_of(blocks),
            end,
            reason,
            _usage(peek(reply, "usage", dict)),
            server_state=state,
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

    def scripted_reply(self, script: ScriptedReply) -> Object:
        (message,) = self.history.model_turn(script.text, script.calls)
        usage = {
            "input_tokens": script.usage.input_tokens - script.usage.cached_tokens,
            "cache_read_input_tokens": script.usage.cached_tokens,
            "output_tokens": script.usage.output_tokens,
        }
        return {**message, "stop_reason": script.reason, "usage": usage}

    def scripted_stream(self, script: ScriptedReply) -> Iterator[Object]:
        start = {"type": "content_block_start", "index": 0}
        yield {**start, "content_block": {"type": "text", "text": ""}}
        for word in script.words:
            delta = {"type": "text_delta", "text": word}
            yield {"type": "content_block_delta", "index": 0, "delta": delta}
        (message,) = self.history.model_turn("", script.calls)
        for index, block in enumerate(message["content"], 1):
            yield {**start, "index": index, "content_block": block}
        end = {"type": "message_delta", "delta": {"stop_reason": script.reason}}
        yield {**end, "usage": self.scripted_reply(script)["usage"]}


def _usage(reported: Object) -> Usage:
    """The totals leave compaction out (`iterations` in the SDK's types/beta/beta_usage.py).

    They leave out an advisor too. Its tokens have another model's price, so they stay out,
    as in pydantic-ai's models/anthropic/_response.py.
    """
    steps, total = peek_objects(reported, "iterations"), Usage()
    for part in (reported, *(s for s in steps if s.get("type") == "compaction")):
        cached = tokens(part, "cache_read_input_tokens")
        fresh = tokens(part, "input_tokens", "cache_creation_input_tokens")
        total += Usage(fresh + cached, tokens(part, "output_tokens"), cached)
    return total


def _without_abandoned_calls(messages: list[Object]) -> list[Object]:
    """Without the server's own calls that still had no result when the user spoke again.

    Such a call may wait behind our results, but is a 400 once text follows it
    (`drop_unpaired_native_tool_calls` in pydantic-ai's models/anthropic/_message_passes.py).
    A turn comes out the same in every later request, so the prompt cache holds.
    """
    blocks = (block for each in messages for block in peek_objects(each, "content"))
    answered = {peek(block, "tool_use_id", str) for block in blocks}
    sendable: list[Object] = []
    turn: list[Object] = []
    for message in messages:
        if _ends_waiting(message):
            sendable += [*_closed_turn(turn, answered), message]
            turn = []
        else:
            turn.append(message)
    return sendable + turn


def _ends_waiting(message: Object) -> bool:
    """Whether it is more of the user's than results, or a system entry with text."""
    kinds = [block.get("type") for block in peek_objects(message, "content")]
    if isinstance(message.get("content"), str):
        kinds = ["text"]
    if role_of(message) == "user":
        return any(kind != "tool_result" for kind in kinds)
    return role_of(message) == "system" and "text" in kinds


def _closed_turn(turn: list[Object], answered: set[str]) -> Iterator[Object]:
    dropped: set[str] = set()
    for message in turn:
        blocks, kept = peek_objects(message, "content"), []
        for block in blocks:
            kind, call_id = block.get("type"), peek(block, "id", str)
            if kind in _SERVER_CALLS and call_id not in answered:
                dropped.add(call_id)
            elif peek(peek(block, "caller", dict), "tool_id", str) in dropped:
                # Dropped code made this call. It did run, so it stays, as a direct one.
                kept.append({k: v for k, v in block.items() if k != "caller"})
            elif not (dropped and kind in _THOUGHTS):  # signed with what went before it
                kept.append(block)
        if kept == blocks:
            yield message
            continue
        if not kept or kept[-1].get("type") in _THOUGHTS:  # either is a 400
            kept.append({"type": "text", "text": _CALL_LEFT_OUT})
        yield {**message, "content": kept}


class _Assembler(Assembler):
    def __init__(self) -> None:
        self._blocks: list[Object] = []
        self._open: dict[int, Object] = {}
        self._usage: Object = {}
        self._end: Object = {}
        self._stopped = False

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
                block = continued(self._open, event, "block")
                return _apply_delta(block, get(event, "delta", dict, True))
            case "message_delta":
                self._record_stop_and_usage(get(event, "delta", dict), event)
            case "message_stop":
                self._stopped = True
        return ""

    def reply(self) -> Object | None:
        blocks = without_resent(self._blocks, lambda block: block, "id", "input")
        if not self._end.get("stop_reason"):
            # Some gateways give no reason. A call cut off at its start still has `{}`.
            inputs = [block["input"] for block in blocks if "input" in block]
            if not (
                self._stopped and blocks and all(i and is_whole(i) for i in inputs)
            ):
                return None
        return {**self._end, "content": blocks, "usage": self._usage}

    def _record_stop_and_usage(self, stop_in: Object, usage_in: Object) -> None:
        for key in ("stop_reason", "stop_details", "container"):
            self._end[key] = stop_in.get(key) or self._end.get(key)
        self._usage.update(without_nulls(peek(usage_in, "usage", dict)))


def _apply_delta(block: Object, delta: Object) -> str:
    match delta.pop("type", None):
        case "text_delta":
            append_text(block, "text", text := get(delta, "text", str))
            return text
        case "input_json_delta":
            append_arguments(block, "input", get(delta, "partial_json", str))
        case "thinking_delta":
            append_text(block, "thinking", get(delta, "thinking", str))
        case "citations_delta":
            list_member(block, "citations").append(get(delta, "citation", dict, True))
        case _:  # signatures and compactions arrive whole
            block.update(without_nulls(delta))
    return ""


WIRES = {"anthropic": Anthropic()}
