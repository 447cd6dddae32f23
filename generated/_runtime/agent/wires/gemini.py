"""Gemini's generateContent. The request is google-genai's: `contents` and `config`."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from pydantic.alias_generators import to_camel, to_snake

from ...core.calls import Image, Result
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
from .fragments import without_resent
from .history import (
    HistoryFormat,
    Message,
    PastCall,
    PastResult,
    Role,
    decoded_image,
    role_of,
)
from .model_wire import (
    GEMINI_IMAGES,
    GEMINI_UNSIGNED,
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
from .wire import Assembler, Ending, Turn, Usage, base64_of, object_call

_BLOCKED = (
    "safety recitation language blocklist prohibited_content spii model_armor "
    "image_safety image_prohibited_content image_recitation"
)
_ENDINGS: dict[str, Ending] = {
    "stop": "whole",  # also for a turn with calls
    "max_tokens": "cut_off",
    "continuation": "cut_off",
    **dict.fromkeys(_BLOCKED.split(), "refused"),
}
# These models take no image inside a functionResponse.
_BEFORE_3 = re.compile(r"gemini-[12]\.")
# A `$ref` key is read as a pointer to a media part, and a number becomes a double.
_SAFER_AS_TEXT = re.compile(r'"\$ref"|[0-9]{16}')
_BUILT_IN_TOOLS = frozenset(
    ["google_search", "google_maps", "url_context", "file_search", "code_execution"]
)
_SERVER_CALLS = ("config", "tool_config", "include_server_side_tool_invocations")


class _History(HistoryFormat):
    """The SDK takes each key in camel case and in snake case."""

    results_key = "parts"

    def read(self, message: Object) -> Message:
        calls, results = [], []
        for part in peek_objects(message, "parts"):
            members = _camel_case(part)
            if call := peek(members, "functionCall", dict):
                name = peek(call, "name", str)
                calls.append(PastCall(peek(call, "id", str), name, call.get("args")))
            elif result := peek(members, "functionResponse", dict):
                results.append(_past_result(result, part))
        is_models = role_of(message) == "assistant"
        role: Role = "assistant" if is_models else "user"
        return Message(role, message.get("parts"), calls, results)

    def model_turn(self, text: str, calls: Sequence[PastCall]) -> list[Object]:
        parts: list[Object] = [
            {"functionCall": {"name": call.name, "args": call.arguments}}
            for call in calls
        ]
        if parts:
            parts[0]["thoughtSignature"] = GEMINI_UNSIGNED
        return [{"role": "model", "parts": [{"text": text}, *parts] if text else parts}]

    def _read_image(self, part: Object) -> Image | None:
        inline = _camel_case(peek(_camel_case(part), "inlineData", dict))
        return decoded_image(inline.get("data"), peek(inline, "mimeType", str))


def _past_result(result: Object, part: Object) -> PastResult:
    response = peek(result, "response", dict)
    value: object = response
    if response.keys() in ({"output"}, {"error"}):
        (value,) = response.values()
    if not isinstance(value, str):
        value = json.dumps(
            value, ensure_ascii=False, separators=(",", ":"), default=repr
        )
    content = [value, *peek_objects(result, "parts")]
    failed = response.keys() == {"error"}
    return PastResult(
        peek(result, "id", str), peek(result, "name", str), content, failed, part
    )


class Gemini(ModelWire):
    api = "Gemini"
    shape = "gemini"
    history = _History()
    stop_reasons = StopReasons("STOP", "STOP", "MAX_TOKENS", "SAFETY")
    image_types = GEMINI_IMAGES
    model_paths = (("modelVersion",), ("model_version",))
    history_key = "contents"
    system_path = ("config", "system_instruction")
    tools_path = ("config", "tools")
    choice_path = ("config", "tool_config", "function_calling_config")
    id_key = None  # name and order do the matching
    checks_names = False

    def _user_message(self, prompt: Prompt) -> Object:
        return {"role": "user", "parts": self._parts(prompt)}

    def assembler(self) -> Assembler:
        return _Assembler()

    def _with_defaults(self, options: Object) -> Object:
        # The SDK takes each key in two spellings, but not in both at once.
        for depth in range(1, len(self.choice_path) + 1):
            path = self.choice_path[:depth]
            if section := as_dict(value_at(options, path)):
                respelled = {to_snake(key): value for key, value in section.items()}
                options = with_value(options, path, respelled)
        return options

    def _with_tools(self, request: Object, tools: list[Any]) -> Object:
        # From Gemini 3, built-in tools beside functions need this flag, and earlier models
        # refuse it (pydantic-ai's models/google.py).
        theirs = value_at(request, self.tools_path)
        request = super()._with_tools(request, tools)
        if (
            any(map(_is_built_in, theirs or ()))
            and not _BEFORE_3.search(str(request.get("model")))
            and value_at(request, _SERVER_CALLS) is None
        ):
            return with_value(request, _SERVER_CALLS, True)
        return request

    def _choice(self, choice: Choice) -> Any:
        named = {"allowed_function_names": [choice.tool]} if choice.tool else {}
        return {"mode": "NONE" if choice.mode == "none" else "ANY", **named}

    def _text(self, text: str) -> Object:
        return {"text": text}

    def _image(self, image: Image) -> Object:
        return {"inlineData": {"mimeType": image.media_type, "data": base64_of(image)}}

    def _read(self, reply: Object) -> Turn:
        reply = _camel_case(reply)
        counts = _camel_case(peek(reply, "usageMetadata", dict))
        usage = Usage(
            tokens(counts, "promptTokenCount", "toolUsePromptTokenCount"),
            tokens(counts, "candidatesTokenCount", "thoughtsTokenCount"),
            tokens(counts, "cachedContentTokenCount"),
        )
        if blocked := _block_reason(reply):
            return Turn([], [], "", "refused", blocked, usage)
        candidate = _candidate(reply)
        if not candidate:
            raise MalformedData('it has no "candidates"')
        # A stream ends with an empty text part, which may not be sent back alone.
        parts = [part for part in _parts(candidate) if part not in ({}, {"text": ""})]
        calls = []
        for part in parts:
            if "functionCall" in part:
                call = part["functionCall"] = _camel_case(
                    get(part, "functionCall", dict)
                )
                calls.append(object_call(call, "args", "id"))
        spoke = any(
            not part.get("thought") and part.get("text") != "" for part in parts
        )
        reason = get(candidate, "finishReason", str)
        return Turn(
            [{"role": "model", "parts": parts}] if spoke or calls else [],
            calls,
            _text_of(parts),
            ending_of(reason, _ENDINGS),
            reason,
            usage,
        )

    def _results(self, results: list[Result], model: str) -> list[Object]:
        apart = captioned_images(results) if _BEFORE_3.search(model) else []
        parts = []
        for result in results:
            data = (
                None
                if _SAFER_AS_TEXT.search(result.content)
                else as_object(result.content)
            )
            key = "output" if result.status == "ok" else "error"
            response: Object = {
                **({"id": result.call.id} if result.call.id else {}),
                "name": result.call.name,
                "response": {key: data or result.content},
            }
            if result.images and not apart:
                response["parts"] = self._parts(result.images)
            parts.append({"functionResponse": response})
        return [
            {"role": "user", "parts": parts},
            *(self.user(apart, []) if apart else []),
        ]

    def scripted_reply(self, script: ScriptedReply) -> Object:
        (message,) = self.history.model_turn(script.text, script.calls)
        return {
            "candidates": [{"content": message, "finishReason": script.reason}],
            "usageMetadata": {
                "promptTokenCount": script.usage.input_tokens,
                "cachedContentTokenCount": script.usage.cached_tokens,
                "candidatesTokenCount": script.usage.output_tokens,
            },
        }

    def scripted_stream(self, script: ScriptedReply) -> Iterator[Object]:
        for word in script.words:
            yield {"candidates": [{"content": {"parts": [{"text": word}]}}]}
        yield self.scripted_reply(script._replace(text=""))


def _is_built_in(tool: object) -> bool:
    if not isinstance(tool, Mapping) and not hasattr(tool, "model_fields_set"):
        return False  # the SDK also takes functions and MCP sessions
    kinds = [to_snake(key) for key, value in as_dict(tool).items() if value is not None]
    return not _BUILT_IN_TOOLS.isdisjoint(kinds)


def _camel_case(data: Object) -> Object:
    """One level in the wire's spelling: the SDK's own dumps have snake case and nulls."""
    return {
        to_camel(key) if "_" in key else key: value
        for key, value in data.items()
        if value is not None
    }


def _block_reason(reply: Object) -> str:
    return get(_camel_case(get(reply, "promptFeedback", dict)), "blockReason", str)


def _candidate(reply: Object) -> Object:
    first = (c for c in objects(reply, "candidates") if not c.get("index"))
    return _camel_case(next(first, {}))


def _parts(candidate: Object) -> list[Object]:
    return [
        _camel_case(part) for part in objects(get(candidate, "content", dict), "parts")
    ]


def _text_of(parts: list[Object]) -> str:
    return "".join(get(part, "text", str) for part in parts if not part.get("thought"))


class _Assembler(Assembler):
    """Parts are kept apart, since a signature belongs to the part that it came on."""

    def __init__(self) -> None:
        self._reply: Object = {}
        self._parts: list[Object] = []
        self._reason = ""

    def feed(self, event: Object) -> str:
        event = _camel_case(event)
        self._reply.update(event)
        candidate = _candidate(event)
        self._reason = get(candidate, "finishReason", str) or self._reason
        parts = _parts(candidate)
        for part in parts:
            call = _camel_case(get(part, "functionCall", dict))
            if call.get("partialArgs") or call.get("willContinue"):
                raise MalformedData("turn off stream_function_call_arguments")
        self._parts += parts
        return _text_of(parts)

    def reply(self) -> Object | None:
        if not (self._reason or _block_reason(self._reply)):
            return None
        parts = without_resent(
            self._parts, lambda p: p.get("functionCall"), "id", "args"
        )
        candidate = {"content": {"parts": parts}, "finishReason": self._reason}
        return {**self._reply, "candidates": [candidate]}


WIRES = {"gemini": Gemini()}
