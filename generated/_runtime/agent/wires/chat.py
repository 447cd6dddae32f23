"""OpenAI's Chat Completions, and the APIs of its shape, with what each does differently."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import Any

from ...core.calls import Image, Result
from .data import (
    MalformedData,
    Object,
    as_object,
    get,
    objects,
    peek,
    peek_objects,
    text_of,
    to_plain,
    tokens,
    without_nulls,
)
from .fragments import append_arguments, append_text, canonical, is_whole
from .history import (
    HistoryFormat,
    ImageLink,
    Message,
    PastCall,
    PastResult,
    arguments_text,
    image_at,
    role_of,
)
from .model_wire import (
    ANSWER_NOW,
    FILLER,
    Choice,
    ModelWire,
    ScriptedReply,
    StopReasons,
    captioned_images,
    ending_of,
    value_at,
)
from .wire import Assembler, Ending, Turn, Usage, WireCall, data_url, text_call

_ENDINGS: dict[str, Ending] = {
    "stop": "whole",
    "tool_calls": "whole",
    "function_call": "whole",
    # Compatible servers pass on the words of the model behind them.
    "eos": "whole",
    "eos_token": "whole",
    "end_turn": "whole",
    "stop_sequence": "whole",
    "tool_use": "whole",
    "length": "cut_off",
    "max_tokens": "cut_off",
    "model_length": "cut_off",
    "content_filter": "refused",
}
# OpenAI's free-text tools and Moonshot's search both wait for a result from the client.
_CLIENT_CALL_TYPES = ("custom", "builtin_function")
_NO_GIF = ("image/png", "image/jpeg", "image/webp")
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
_CHUNK = "toolbake.chunk"  # the number of the chunk in which a call began


class ChatHistory(HistoryFormat):
    def __init__(
        self, beside_calls: Object | None = None, fetches_images: bool = True
    ) -> None:
        self._beside_calls = beside_calls or {}
        self._fetches_images = fetches_images

    def read(self, message: Object) -> Message:
        content = message.get("content") or message.get("refusal")
        if message.get("role") == "tool":
            call_id = peek(message, "tool_call_id", str)
            name = peek(message, "tool_name", str) or peek(message, "name", str)
            return Message(
                "user", results=[PastResult(call_id, name, content, False, message)]
            )
        calls = []
        for entry in peek_objects(message, "tool_calls"):
            if (entry.get("type") or "function") in ("function", *_CLIENT_CALL_TYPES):
                function = peek(entry, "function", dict) or peek(entry, "custom", dict)
                name, arguments = peek(function, "name", str), function.get("arguments")
                calls.append(PastCall(peek(entry, "id", str), name, arguments))
        return Message(role_of(message), content, calls)

    def model_turn(self, text: str, calls: Sequence[PastCall]) -> list[Object]:
        message: Object = {"role": "assistant", "content": text or None}
        for call in calls:
            function = {"name": call.name, "arguments": arguments_text(call)}
            entry = {"id": call.id, "type": "function", "function": function}
            message.setdefault("tool_calls", []).append(entry)
        return [{**message, **self._beside_calls} if calls else message]

    def image_link(self, url: str) -> Object | None:
        part = {"type": "image_url", "image_url": {"url": url}}
        return part if self._fetches_images else None

    def _read_image(self, part: Object) -> Image | ImageLink | None:
        url = peek(peek(part, "image_url", dict), "url", str)
        return image_at(url or peek(part, "image_url", str))


class Chat(ModelWire):
    api = "Chat Completions"
    shape = "chat"
    history = ChatHistory()
    stop_reasons = StopReasons("stop", "tool_calls", "length", "content_filter")
    model_paths = (("model",), ("data", "model"))  # Mistral's SDK wraps each chunk
    usage_on_request = True
    """Whether a stream reports usage only if `stream_options` asks for it."""

    def assembler(self) -> Assembler:
        return _Assembler()

    def _with_defaults(self, options: Object) -> Object:
        if self.usage_on_request and options.get("stream") is True:
            options = {"stream_options": {"include_usage": True}, **options}
            if options["stream_options"] is None:  # for a server that refuses the key
                del options["stream_options"]
        return options

    def _with_system(self, request: Object, system: Any) -> Object:
        first = {"role": "system", "content": system}
        return {**request, "messages": [first, *request["messages"]]}

    def _choice(self, choice: Choice) -> Any:
        if choice.tool:
            return {"type": "function", "function": {"name": choice.tool}}
        return choice.mode

    def _with_one_tool(self, request: Object, choice: Choice) -> Object:
        """For an API with no named choice: the chosen tool is offered alone."""
        if not choice.tool:
            return request
        chosen = [
            t
            for t in request["tools"]
            if t.get("function", {}).get("name") == choice.tool
        ]
        return {**request, "tools": chosen or request["tools"]}

    def _image(self, image: Image) -> Object:
        return {"type": "image_url", "image_url": {"url": data_url(image)}}

    def _read(self, reply: Object) -> Turn:
        choices = objects(reply, "choices", True)
        if not choices:
            raise MalformedData('"choices" is empty')
        message = get(choices[0], "message", dict, True)
        reason = get(choices[0], "finish_reason", str)
        usage = peek(reply, "usage", dict)
        sent = tokens(usage, "prompt_tokens")
        # xAI and Gemini count reasoning in the total, but not in completion_tokens.
        made = max(
            tokens(usage, "completion_tokens"), tokens(usage, "total_tokens") - sent
        )
        details = peek(usage, "prompt_tokens_details", dict)
        cached = tokens(details, "cached_tokens") or tokens(usage, "num_cached_tokens")
        return self._turn(
            message, ending_of(reason, _ENDINGS), reason, Usage(sent, made, cached)
        )

    def _turn(self, message: Object, end: Ending, reason: str, usage: Usage) -> Turn:
        # The SDK's helpers add `parsed`, `parsed_arguments`, `index` and nulls.
        echo = {"role": "assistant", **without_nulls(message)}
        echo.pop("parsed", None)
        if "content" in message:
            echo["content"] = message["content"]
        entries = [without_nulls(entry) for entry in objects(message, "tool_calls")]
        legacy = get(echo, "function_call", dict)  # the form before `tool_calls`
        echo.pop("function_call", None)
        if legacy.get("name") and not entries:
            entries = [{"function": legacy}]
        calls = [
            self._call(entry)
            for entry in entries
            if (entry.get("type") or "function") == "function"
        ]
        echo["tool_calls"] = entries
        if not entries:  # an empty list is a 400
            del echo["tool_calls"]
        text, refusal = _text_of(echo), get(echo, "refusal", str)
        return Turn(
            [echo] if text or entries or "audio" in echo else [],
            calls,
            text or refusal,
            "refused" if refusal else end,
            reason,
            usage,
            tuple(e["type"] for e in entries if e["type"] in _CLIENT_CALL_TYPES),
        )

    def _call(self, entry: Object) -> WireCall:
        entry.pop("index", None)
        entry["type"] = "function"
        function = get(entry, "function", dict, True)
        function.pop("parsed_arguments", None)
        return text_call(function, entry, "id")

    def _results(self, results: list[Result], model: str) -> list[Object]:
        messages = [self._result(result) for result in results]
        images = captioned_images(results)
        return messages + self.user(images, messages) if images else messages

    def _result(self, result: Result) -> Object:
        call_id = result.call.id or ""
        return {"role": "tool", "tool_call_id": call_id, "content": result.content}

    def scripted_reply(self, script: ScriptedReply) -> Object:
        (message,) = self.history.model_turn(script.text, script.calls)
        return {
            "choices": [
                {"index": 0, "message": message, "finish_reason": script.reason}
            ],
            "usage": {
                "prompt_tokens": script.usage.input_tokens,
                "prompt_tokens_details": {"cached_tokens": script.usage.cached_tokens},
                "completion_tokens": script.usage.output_tokens,
            },
        }

    def scripted_stream(self, script: ScriptedReply) -> Iterator[Object]:
        (message,) = self.history.model_turn("", script.calls)
        deltas: list[Object] = [{"content": word} for word in script.words]
        for index, entry in enumerate(message.get("tool_calls", [])):
            deltas.append({"tool_calls": [{**entry, "index": index}]})
        yield from ({"choices": [{"index": 0, "delta": delta}]} for delta in deltas)
        last = {"index": 0, "delta": {}, "finish_reason": script.reason}
        yield {**self.scripted_reply(script), "choices": [last]}


class _MistralHistory(ChatHistory):
    def between(self, last: Object, following: Object) -> list[Object]:
        # Some models refuse a user message straight after a tool message.
        refused = (last.get("role"), following.get("role")) == ("tool", "user")
        return self.model_turn(FILLER, []) if refused else []


class Mistral(Chat):
    api = "Mistral"
    usage_on_request = False
    history = _MistralHistory()
    id_pattern = "[A-Za-z0-9]{9}"


class DeepSeek(Chat):
    api = "DeepSeek"
    # While it thinks, a turn with calls needs this member (see `can_force` for the source).
    history = ChatHistory(beside_calls={"reasoning_content": ""})

    def takes_image(self, image: Image, model: str) -> bool:
        # The Flash models read images (github.com/vercel/ai/pull/19253); Pro and the
        # older ones answer 400 (github.com/rikkahub/rikkahub/issues/1433).
        text_only = re.search(r"-(pro|chat|reasoner|coder|r1|v3)\b", model.lower())
        return not text_only and super().takes_image(image, model)

    def can_force(self, options: Object) -> bool:
        # Not while it thinks, as it does by default (pydantic-ai's providers/deepseek.py).
        thinking = value_at(options, ("extra_body", "thinking", "type"))
        if thinking:
            return bool(thinking == "disabled")
        return options.get("model") == "deepseek-chat"


class Moonshot(Chat):
    """It refuses a forced choice (pydantic-ai's providers/moonshotai.py)."""

    api = "Moonshot"
    # As DeepSeek, but it must not be empty (LiteLLM's llms/moonshot/chat/transformation.py).
    history = ChatHistory(beside_calls={"reasoning_content": " "})

    def can_force(self, options: Object) -> bool:
        return False

    def _with_choice(self, request: Object, choice: Choice) -> Object:
        if choice.mode == "none":
            return super()._with_choice(request, choice)
        words = f"Call {choice.tool or 'one of the tools'} now."
        return {**request, "messages": [*request["messages"], *self.user(words, [])]}


class XAI(Chat):
    api = "xAI"
    image_types = _NO_GIF  # pydantic-ai's profiles/grok.py


class LlamaCpp(Chat):
    """Its server ignores a `tool_choice` that is an object, but obeys "required"."""

    def _with_choice(self, request: Object, choice: Choice) -> Object:
        return {**self._with_one_tool(request, choice), "tool_choice": choice.mode}


class Ollama(Chat):
    """Its /v1 endpoint, and /api/chat too. Neither has a tool choice."""

    api = "Ollama"
    history = ChatHistory(fetches_images=False)
    image_types = _NO_GIF  # `decodeImageURL` in its openai/openai.go

    def can_force(self, options: Object) -> bool:
        return False

    def before_last_turn(self, results: list[Object]) -> list[Object]:
        return [*results, {"role": "user", "content": ANSWER_NOW}]

    def _with_choice(self, request: Object, choice: Choice) -> Object:
        return request

    def _read(self, reply: Object) -> Turn:
        native = isinstance(reply.get("message"), dict)
        turn = super()._read(_ollama_as_chat(reply, "message") if native else reply)
        if native or reply.get("done"):
            for call in turn.calls:  # /api/chat takes them back only as an object
                call.name_in["arguments"] = as_object(call.arguments) or {}
        return turn

    def _result(self, result: Result) -> Object:
        return {**super()._result(result), "tool_name": result.call.name}


def _text_of(message: Object) -> str:
    if isinstance(message.get("content"), list):
        return text_of(objects(message, "content"))
    return get(message, "content", str)


def _ollama_as_chat(reply: Object, key: str) -> Object:
    """A reply or a chunk of /api/chat, in Chat's shape with its message under `key`."""
    reason = reply.get("done_reason") or ("stop" if reply.get("done") else None)
    return {
        "choices": [{key: reply["message"], "finish_reason": reason}],
        "usage": {
            "prompt_tokens": reply.get("prompt_eval_count"),
            "completion_tokens": reply.get("eval_count"),
        },
    }


class _Assembler(Assembler):
    def __init__(self) -> None:
        self._message: Object = {}
        self._calls = _CallCollector()
        self._reason = ""
        self._usage: object = None
        self._from_ollama = False
        self._usage_with_content = False
        self._closed_by_usage = False

    def feed(self, event: Object) -> str:
        if isinstance(event.get("data"), dict):  # Mistral's SDK wraps each chunk
            event = event["data"]
        if "done" in event and "message" in event:
            event, self._from_ollama = _ollama_as_chat(event, "delta"), True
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
        text = _text_of(delta) + get(delta, "refusal", str)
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


class _CallCollector:
    """The `tool_calls` fragments of a stream, sorted into the calls they belong to.

    OpenAI keys fragments by `index`. Other servers leave out the index or the id, give
    every call the same one, repeat the name, or send a finished call again.
    """

    def __init__(self) -> None:
        self._calls: list[Object] = []
        self._by_index: dict[int | None, Object] = {}
        self._by_id: dict[str, Object] = {}
        self._chunks = 0

    def add(self, fragments: list[Object]) -> None:
        """Takes the `tool_calls` of one chunk."""
        self._chunks += 1
        for fragment in fragments:
            self._add(without_nulls(fragment))

    def _add(self, fragment: Object) -> None:
        function = get(fragment, "function", dict)
        name, arguments = get(function, "name", str), function.get("arguments")
        call = self._call_of(fragment, name)
        current = call["function"]
        if name != current["name"]:  # some servers repeat the name, some split it
            current["name"] += name
        if isinstance(arguments, str):
            append_arguments(current, "arguments", arguments)
        elif arguments is not None:
            current["arguments"] = arguments
        for key, value in fragment.items():
            call.setdefault(key, value)
        if "index" in function:  # where Ollama's /api/chat has it
            call.setdefault("index", function["index"])

    def calls(self) -> list[Object]:
        """Each call once, however often the stream sent it."""
        kept: list[Object] = []
        earlier: dict[tuple[str, str | None], list[Object]] = {}
        for call in to_plain(self._calls):
            function = call["function"]
            name, arguments = function["name"], canonical(function.get("arguments"))
            twins = earlier.setdefault((name, arguments), [])
            if any(_is_resent(call, twin) for twin in twins):
                continue
            if kept and arguments == "{}" and _only_repeats_name(call, kept[-1]):
                continue
            twins.append(call)
            kept.append(call)
        return [{k: v for k, v in call.items() if k != _CHUNK} for call in kept]

    def _call_of(self, fragment: Object, name: str) -> Object:
        index = get(fragment, "index", int) if "index" in fragment else None
        call_id = fragment.get("id")
        if not isinstance(call_id, str) or call_id in ("", "null"):
            fragment.pop("id", None)  # "null" is the default of Mistral's SDK
            call_id = ""
        call = self._by_index.get(index)
        if call is not None and call_id and call.get("id", call_id) != call_id:
            call = self._by_id.get(call_id, call)
        if call is None or (name and _begins_another(fragment, call)):
            call = {"function": {"name": ""}, _CHUNK: self._chunks}
            self._calls.append(call)
        self._by_index[index] = self._by_index[None] = call
        if call_id:
            self._by_id[call_id] = call
        return call


def _begins_another(fragment: Object, call: Object) -> bool:
    """Whether a fragment with a name is a new call, though its index is not new.

    Mistral gives no index, and Gemini's compatible endpoint gives 0 and no id.
    """
    current, function = call["function"], fragment["function"]
    same_name, indexed = function["name"] == current["name"], "index" in fragment
    if "id" in fragment and "id" in call:
        if fragment["id"] != call["id"]:
            return True
        if indexed and same_name:
            return False
    if not same_name:
        return bool(current["name"]) and ("arguments" in current or not indexed)
    arguments = function.get("arguments")
    if isinstance(arguments, str) and arguments and arguments.lstrip()[:1] != "{":
        return False
    finished = as_object(to_plain(current.get("arguments")))
    if finished == {}:  # a placeholder, wherever an index or an id ties the two
        return not indexed and "id" not in call
    return finished is not None


def _is_resent(call: Object, twin: Object) -> bool:
    """Whether a call is a copy of an earlier one that has the same name and arguments."""
    if "id" in twin:
        return bool(call.get("id", twin["id"]) == twin["id"])
    if call[_CHUNK] == twin[_CHUNK]:
        return False
    return "index" not in call or call["index"] == twin.get("index")


def _only_repeats_name(call: Object, previous: Object) -> bool:
    """Whether a call without arguments is only the closing fragment of the one before."""
    same_name = call["function"]["name"] == previous["function"]["name"]
    tied = "index" in call or "arguments" not in call["function"] or "id" in previous
    same_index = call.get("index") == previous.get("index")
    return same_name and tied and same_index and _is_resent(call, previous)


WIRES = {
    "openai_chat": Chat(),
    "xai": XAI(),
    "moonshot": Moonshot(),
    "llama_cpp": LlamaCpp(),
    "mistral": Mistral(),
    "deepseek": DeepSeek(),
    "ollama": Ollama(),
}
