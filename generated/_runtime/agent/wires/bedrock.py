"""Amazon Bedrock's Converse API, as boto3 speaks it: binary data is `bytes`."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from ...core.calls import Image, Result
from . import claude
from .data import (
    MalformedData,
    Object,
    as_object,
    get,
    objects,
    peek,
    peek_objects,
    tokens,
)
from .fragments import append_arguments, append_text, list_member, without_resent
from .history import (
    HistoryFormat,
    Message,
    Part,
    PastCall,
    PastResult,
    decoded_image,
    role_of,
)
from .model_wire import (
    ANSWER_NOW,
    FILLER,
    GO_ON,
    Choice,
    ModelWire,
    Prompt,
    ScriptedReply,
    StopReasons,
    as_dict,
    captioned_images,
    ending_of,
    value_at,
    with_value,
)
from .wire import Assembler, Ending, Turn, Usage, object_call

_ENDINGS: dict[str, Ending] = {
    "end_turn": "whole",
    "tool_use": "whole",
    "stop_sequence": "whole",
    "max_tokens": "cut_off",
    "model_context_window_exceeded": "cut_off",
    "guardrail_intervened": "refused",
    "content_filtered": "refused",
}
_THINKING = ("additionalModelRequestFields", "thinking")
_ROUTED_MODEL = ("trace", "promptRouter", "invokedModelId")
_MAX_TOKENS = ("inferenceConfig", "maxTokens")


def _is_other_vendors(model: str) -> bool:
    """Whether an id or an ARN names a model that is not known to be Claude or Nova.

    Only those two take a named tool choice, or an image inside a `toolResult` (the notes
    on ToolChoice and ToolResultContentBlock in botocore's model of bedrock-runtime).
    """
    return bool(re.search("[.:]", model)) and not re.search("anthropic|nova", model)


class _History(HistoryFormat):
    results_key = "content"

    def read(self, message: Object) -> Message:
        calls, results, on_server = [], [], set()
        for block in peek_objects(message, "content"):
            use, result = peek(block, "toolUse", dict), peek(block, "toolResult", dict)
            call_id = peek(use or result, "toolUseId", str)
            if use.get("type") == "server_tool_use":
                on_server.add(call_id)
            elif use:
                calls.append(
                    PastCall(call_id, peek(use, "name", str), use.get("input"))
                )
            elif result and call_id not in on_server:
                failed = result.get("status") == "error"
                results.append(
                    PastResult(call_id, "", result.get("content"), failed, block)
                )
        return Message(role_of(message), message.get("content"), calls, results)

    def model_turn(self, text: str, calls: Sequence[PastCall]) -> list[Object]:
        blocks: list[Object] = [{"text": text}] if text else []
        for call in calls:
            use = {"toolUseId": call.id, "name": call.name, "input": call.arguments}
            blocks.append({"toolUse": use})
        return [{"role": "assistant", "content": blocks}]

    def between(self, last: Object, following: Object) -> list[Object]:
        # Roles must alternate, and some models refuse text in a turn of results.
        if last.get("role") != following.get("role"):
            return []
        if last.get("role") == "user":
            return self.model_turn(FILLER, [])
        return [{"role": "user", "content": [{"text": GO_ON}]}]

    def unbound(self, messages: list[Object], model: str) -> list[Object]:
        return claude.without_bound_thinking(
            messages, model, lambda block: "reasoningContent" in block
        )

    def _read_part(self, part: Object) -> Part:
        if "json" in part:
            return json.dumps(part["json"], ensure_ascii=False, default=repr)
        cited = peek_objects(peek(part, "citationsContent", dict), "content")
        return "".join(peek(c, "text", str) for c in cited) or super()._read_part(part)

    def _read_image(self, part: Object) -> Image | None:
        image = peek(part, "image", dict)
        data = peek(image, "source", dict).get("bytes")
        return decoded_image(data, f"image/{peek(image, 'format', str)}")


class Bedrock(ModelWire):
    api = "Bedrock"
    shape = "bedrock"
    history = _History()
    stop_reasons = StopReasons("end_turn", "tool_use", "max_tokens", "content_filtered")
    model_key = "modelId"
    model_paths = (_ROUTED_MODEL, ("metadata", *_ROUTED_MODEL))
    tools_path = ("toolConfig", "tools")
    choice_path = ("toolConfig", "toolChoice")
    id_key = "toolUseId"

    def _user_message(self, prompt: Prompt) -> Object:
        return {"role": "user", "content": self._parts(prompt)}

    def before_last_turn(self, results: list[Object]) -> list[Object]:
        results[0]["content"][-1]["toolResult"]["content"].append({"text": ANSWER_NOW})
        return results

    def assembler(self) -> Assembler:
        return _Assembler()

    def can_force(self, options: Object) -> bool:
        model = str(options.get(self.model_key))
        thinking = value_at(options, _THINKING)
        return not _is_other_vendors(model) and claude.takes_forced_choice(
            model, thinking
        )

    def _with_defaults(self, options: Object) -> Object:
        # Bedrock's own limit for Claude is 4,096 tokens, which thinking can use up
        # (`_default_max_tokens` in pydantic-ai's models/bedrock.py).
        model = str(options.get(self.model_key))
        if "anthropic" not in model or value_at(options, _MAX_TOKENS):
            return options
        limit = claude.default_max_tokens(model, value_at(options, _THINKING))
        return with_value(options, _MAX_TOKENS, limit)

    def _with_system(self, request: Object, system: Any) -> Object:
        return super()._with_system(request, self._parts(system))

    def _choice(self, choice: Choice) -> Any:
        return {"tool": {"name": choice.tool}} if choice.tool else {"any": {}}

    def _with_choice(self, request: Object, choice: Choice) -> Object:
        if choice.mode != "none":
            return super()._with_choice(request, choice)
        # Converse has no "none". Claude takes its own, and other models have nothing.
        config = as_dict(request["toolConfig"])
        config.pop("toolChoice", None)
        request = {**request, "toolConfig": config}
        if "anthropic" not in str(request.get(self.model_key)):
            return request
        path = ("additionalModelRequestFields", "tool_choice")
        return with_value(request, path, {"type": "none"})

    def _text(self, text: str) -> Object:
        return {"text": text}

    def _image(self, image: Image) -> Object:
        kind = image.media_type.removeprefix("image/")
        return {"image": {"format": kind, "source": {"bytes": bytes(image.data)}}}

    def _read(self, reply: Object) -> Turn:
        message = get(get(reply, "output", dict, True), "message", dict, True)
        blocks = objects(message, "content", True)
        calls = []
        for use in (get(b, "toolUse", dict, True) for b in blocks if "toolUse" in b):
            if use.get("type") == "server_tool_use":
                use["input"] = as_object(use.get("input")) or {}
            else:
                calls.append(object_call(use, "input", "toolUseId"))
        # Blank text is a 400, and boto3 cannot send a block that it does not know.
        kept = [
            block
            for block in blocks
            if block
            and "SDK_UNKNOWN_MEMBER" not in block
            and (block.keys() != {"text"} or get(block, "text", str).strip())
        ]
        spoke = any(block.keys() != {"reasoningContent"} for block in kept)
        reason = get(reply, "stopReason", str)
        usage = peek(reply, "usage", dict)
        cached = tokens(usage, "cacheReadInputTokens")
        fresh = tokens(usage, "inputTokens", "cacheWriteInputTokens")
        return Turn(
            [{"role": "assistant", "content": kept}] if spoke else [],
            calls,
            "".join(map(_text_of, blocks)),
            ending_of(reason, _ENDINGS),
            reason,
            Usage(fresh + cached, tokens(usage, "outputTokens"), cached),
        )

    def _results(self, results: list[Result], model: str) -> list[Object]:
        if _is_other_vendors(model) and (images := captioned_images(results)):
            messages = self._results([replace(r, images=()) for r in results], model)
            return messages + self.user(images, messages)
        failed = {} if "writer." in model else {"status": "error"}  # Palmyra refuses it
        blocks = [
            {
                "toolResult": {
                    "toolUseId": result.call.id or "",
                    "content": self._parts([result.content, *result.images]),
                    **({} if result.status == "ok" else failed),
                }
            }
            for result in results
        ]
        return [{"role": "user", "content": blocks}]

    def scripted_reply(self, script: ScriptedReply) -> Object:
        (message,) = self.history.model_turn(script.text, script.calls)
        usage = {
            "inputTokens": script.usage.input_tokens - script.usage.cached_tokens,
            "cacheReadInputTokens": script.usage.cached_tokens,
            "outputTokens": script.usage.output_tokens,
        }
        return {
            "output": {"message": message},
            "stopReason": script.reason,
            "usage": usage,
        }

    def scripted_stream(self, script: ScriptedReply) -> Iterator[Object]:
        for word in script.words:
            change = {"contentBlockIndex": 0, "delta": {"text": word}}
            yield {"contentBlockDelta": change}
        (message,) = self.history.model_turn("", script.calls)
        for index, block in enumerate(message["content"], 1):
            yield {"contentBlockStart": {"contentBlockIndex": index, "start": block}}
        yield {"messageStop": {"stopReason": script.reason}}
        yield {"metadata": {"usage": self.scripted_reply(script)["usage"]}}


def _text_of(block: Object) -> str:
    cited = objects(get(block, "citationsContent", dict), "content")
    return "".join(get(part, "text", str) for part in [block, *cited])


class _Assembler(Assembler):
    def __init__(self) -> None:
        self._blocks: dict[int, Object] = {}
        self._citations: dict[int, list[Object]] = {}
        self._usage: object = None
        self._reason = ""

    def feed(self, event: Object) -> str:
        if any(key.endswith("Exception") for key in event):
            raise MalformedData("it reports an error")
        self._usage = get(event, "metadata", dict).get("usage", self._usage)
        stop = get(event, "messageStop", dict)
        self._reason = get(stop, "stopReason", str) or self._reason
        if start := get(event, "contentBlockStart", dict):
            index = get(start, "contentBlockIndex", int)
            self._blocks[index] = get(start, "start", dict)
        change = get(event, "contentBlockDelta", dict)
        if not change:
            return ""
        index, delta = get(change, "contentBlockIndex", int), get(change, "delta", dict)
        if citation := get(delta, "citation", dict):
            self._citations.setdefault(index, []).append(citation)
        block = self._blocks.setdefault(index, {})  # text has no start event
        _apply_delta(block, delta)
        return get(delta, "text", str)

    def reply(self) -> Object | None:
        if not self._reason:
            return None
        content = [
            (
                {"citationsContent": {"content": [block], "citations": cited}}
                if (cited := self._citations.get(index)) and block.keys() == {"text"}
                else block
            )
            for index, block in sorted(self._blocks.items())
        ]
        content = without_resent(
            content, lambda b: b.get("toolUse"), "toolUseId", "input"
        )
        output = {"message": {"content": content}}
        return {"output": output, "stopReason": self._reason, "usage": self._usage}


def _apply_delta(block: Object, delta: Object) -> None:
    if text := get(delta, "text", str):
        append_text(block, "text", text)
    if fragment := get(get(delta, "toolUse", dict), "input", str):
        append_arguments(get(block, "toolUse", dict, True), "input", fragment)
    if parts := objects(delta, "toolResult"):
        list_member(get(block, "toolResult", dict, True), "content").extend(parts)
    if image := get(delta, "image", dict):
        get(block, "image", dict, True).update(image)
    if thought := get(delta, "reasoningContent", dict):
        current = block["reasoningContent"] = get(block, "reasoningContent", dict)
        if "redactedContent" in thought:
            current["redactedContent"] = thought["redactedContent"]
            return
        words = current["reasoningText"] = get(current, "reasoningText", dict)
        append_text(words, "text", get(thought, "text", str))
        if signature := get(thought, "signature", str):
            append_text(words, "signature", signature)


WIRES = {"bedrock": Bedrock()}
