"""OpenAI's Responses API, used without state: every request holds the whole history."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import Any

from ...core.calls import Call, Image, Result
from .data import (
    MalformedData,
    Object,
    get,
    json_safe,
    objects,
    peek,
    peek_objects,
    text_of,
    tokens,
)
from .fragments import function_call, join_arguments, without_resent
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
    Choice,
    ModelWire,
    ScriptedReply,
    StopReasons,
    ending_of,
)
from .wire import (
    Assembler,
    Ending,
    ProgramCall,
    Turn,
    Usage,
    WireCall,
    data_url,
    text_call,
)

_ENDINGS: dict[str, Ending] = {"completed": "whole", "incomplete": "cut_off"}
# Items that wait for an answer from the client, unless the reply has answered them.
_CLIENT_CALL_TYPES = (
    "custom_tool_call",
    "computer_call",
    "local_shell_call",
    "shell_call",
    "apply_patch_call",
    "mcp_approval_request",
)
# These read `instructions` after the input, where the cache does not reach
# (pydantic-ai's profiles/openai.py).
_UNCACHED_INSTRUCTIONS = re.compile(r"gpt-(6\.[2-9]|[7-9]\b)")
_UNFINISHED = ("incomplete", "in_progress")
_SEARCH = {"type": "tool_search"}


class _History(HistoryFormat):
    def read(self, message: Object) -> Message:
        call_id = peek(message, "call_id", str)
        match message.get("type"):
            case "function_call":
                name, arguments = peek(message, "name", str), message.get("arguments")
                return Message("assistant", calls=[PastCall(call_id, name, arguments)])
            case "function_call_output":
                result = PastResult(call_id, "", message.get("output"), False, message)
                return Message("user", results=[result])
            case "message" | None if "role" in message:
                return Message(role_of(message), message.get("content"))
        return Message("assistant")  # reasoning, and the provider's own tools

    def model_turn(self, text: str, calls: Sequence[PastCall]) -> list[Object]:
        items: list[Object] = [{"role": "assistant", "content": text}] if text else []
        for call in calls:
            item = {"type": "function_call", "call_id": call.id, "name": call.name}
            items.append({**item, "arguments": arguments_text(call)})
        return items

    def image_link(self, url: str) -> Object | None:
        return {"type": "input_image", "image_url": url}

    def _read_image(self, part: Object) -> Image | ImageLink | None:
        return image_at(peek(part, "image_url", str))


class Responses(ModelWire):
    api = "Responses"
    shape = "responses"
    history = _History()
    stop_reasons = StopReasons("", "", "max_output_tokens", "content_filter")
    model_paths = (("model",), ("response", "model"))
    history_key = "input"
    system_path = ("instructions",)
    id_key = "call_id"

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
        if choice.tool:
            tools = _with_loaded(tools, choice.tool)
        request = super().request(messages, system, tools, choice, options)
        offered = request.get("tools")
        offered = list(offered) if isinstance(offered, (list, tuple)) else []
        if _SEARCH in tools and not any(
            f.get("defer_loading") for _, f in _placed(offered)
        ):
            offered.remove(_SEARCH)  # a search with nothing to find is refused
            request = {**request, "tools": offered}
        return {**request, "input": _with_namespaces(request["input"], offered)}

    def _with_system(self, request: Object, system: Any) -> Object:
        uncached = _UNCACHED_INSTRUCTIONS.search(str(request.get("model")))
        if not uncached or not isinstance(system, str) or request.get("instructions"):
            return super()._with_system(request, system)
        first = {"role": "developer", "content": system}
        return {**request, "input": [first, *request["input"]]}

    def _choice(self, choice: Choice) -> Any:
        return {"type": "function", "name": choice.tool} if choice.tool else choice.mode

    def _text(self, text: str) -> Object:
        return {"type": "input_text", "text": text}

    def _image(self, image: Image) -> Object:
        return {"type": "input_image", "image_url": data_url(image)}

    def _read(self, reply: Object) -> Turn:
        items = [_as_input(item) for item in objects(reply, "output", True)]
        status = get(reply, "status", str)
        if status in ("queued", "in_progress"):
            raise MalformedData("it is not finished yet")
        reason = get(get(reply, "incomplete_details", dict), "reason", str) or status
        entries = list(filter(function_call, items))
        messages = [item for item in items if item.get("type") == "message"]
        # Commentary is what the model says on its way to the answer.
        final = [item for item in messages if item.get("phase") != "commentary"]
        parts = [
            part for item in final or messages for part in objects(item, "content")
        ]
        refusal = text_of(parts, "refusal", "refusal")
        end = ending_of(status, _ENDINGS)
        if refusal or reason == "content_filter":
            end = "refused"
        elif end == "whole" and any(e.get("status") in _UNFINISHED for e in entries):
            end = "cut_off"
        while items and items[-1].get("type") == "reasoning":
            items.pop()  # one without the item that followed it is a 400
        usage = peek(reply, "usage", dict)
        details = peek(usage, "input_tokens_details", dict)
        return Turn(
            items,
            [_read_call(entry) for entry in entries],
            text_of(parts, "output_text") or refusal,
            end,
            reason,
            Usage(
                tokens(usage, "input_tokens"),
                tokens(usage, "output_tokens"),
                tokens(details, "cached_tokens"),
            ),
            _foreign_calls(items),
        )

    def _results(self, results: list[Result], model: str) -> list[Object]:
        return [
            {
                "type": "function_call_output",
                "call_id": result.call.id or "",
                "output": self._content(result),
                **_caller_of(result.call),
            }
            for result in results
        ]

    def scripted_reply(self, script: ScriptedReply) -> Object:
        content = [{"type": "output_text", "text": script.text}]
        said = {"type": "message", "role": "assistant", "content": content}
        items = self.history.model_turn("", script.calls)
        reply: Object = {
            "status": "completed",
            "output": [said, *items] if script.text else items,
            "usage": {
                "input_tokens": script.usage.input_tokens,
                "input_tokens_details": {"cached_tokens": script.usage.cached_tokens},
                "output_tokens": script.usage.output_tokens,
            },
        }
        if script.reason:
            reply |= {
                "status": "incomplete",
                "incomplete_details": {"reason": script.reason},
            }
        return reply

    def scripted_stream(self, script: ScriptedReply) -> Iterator[Object]:
        for word in script.words:
            yield {"type": "response.output_text.delta", "delta": word}
        response = self.scripted_reply(script)
        yield {"type": f"response.{response['status']}", "response": response}


def _placed(tools: list[Any]) -> Iterator[tuple[str, Object]]:
    """Each tool with its namespace, which is "" for the default one.

    A deferred tool outside any namespace is in one of its own name.
    """
    for tool in tools:
        if not isinstance(tool, dict):
            continue
        name = peek(tool, "name", str)
        if tool.get("type") == "namespace":
            yield from ((name, member) for member in peek_objects(tool, "tools"))
        else:
            yield name if tool.get("defer_loading") else "", tool


def _with_loaded(tools: list[Any], name: str) -> list[Any]:
    """With this tool as an ordinary one, since a choice cannot name a deferred tool
    (models/openai_responses.py of the openai-agents package)."""
    loaded = []
    for tool in tools:
        members = [member for _, member in _placed([tool])]
        others = [member for member in members if member.get("name") != name]
        if len(others) == len(members):
            loaded.append(tool)
            continue
        chosen = next(member for member in members if member.get("name") == name)
        loaded += [{**tool, "tools": others}] if others else []
        loaded.append({k: v for k, v in chosen.items() if k != "defer_loading"})
    return loaded


def _with_namespaces(items: list[Object], tools: list[Any]) -> list[Object]:
    """Each past call names the namespace that its tool is in for this request.

    Otherwise it is a 400, "Missing namespace for function_call" (pydantic-ai's
    models/openai/_tool_search.py). A call of a tool that is not on offer stays as it is.
    """
    places: dict[str, list[str]] = {}
    for namespace, tool in _placed(tools):
        if tool.get("type") == "function":
            places.setdefault(peek(tool, "name", str), []).append(namespace)
    named = []
    for item in items:
        found = places.get(peek(item, "name", str)) if function_call(item) else None
        if found and peek(item, "namespace", str) not in found:
            item = {k: v for k, v in item.items() if k != "namespace"}
            item |= {"namespace": found[0]} if found[0] else {}
        named.append(item)
    return named


def _read_call(item: Object) -> WireCall:
    caller = get(item, "caller", dict)
    by_program = caller.get("type") not in (None, "direct")
    call = text_call(item, item, "call_id")
    return call._replace(caller=json_safe(caller)) if by_program else call


def _caller_of(call: Call) -> Object:
    """See `caller` of FunctionCallOutput, in the SDK's response_input_param.py."""
    return {"caller": call.caller} if isinstance(call, ProgramCall) else {}


def _foreign_calls(items: list[Object]) -> tuple[str, ...]:
    outputs = [item for item in items if str(item.get("type")).endswith("_output")]
    answered = {get(item, "call_id", str) for item in outputs} - {""}
    return tuple(
        get(item, "type", str)
        for item in items
        if item.get("type") in _CLIENT_CALL_TYPES or item.get("execution") == "client"
        if get(item, "call_id", str) not in answered
    )


def _as_input(item: Object) -> Object:
    """Without what the SDK's helpers and a bare `model_dump()` add: each is a 400."""
    item.pop("parsed_arguments", None)
    # The SDK's output types have `created_by`, and its input types do not.
    item.pop("created_by", None)
    if item.get("type") == "shell_call_output":
        for chunk in objects(item, "output"):
            chunk.pop("created_by", None)
    if item.get("status") is None:
        item.pop("status", None)
    if (is_async := item.pop("async_", None)) is not None:
        item["async"] = is_async
    if item.get("type") == "message":
        for part in objects(item, "content"):
            part.pop("parsed", None)
    return item


class _Assembler(Assembler):
    def __init__(self) -> None:
        self._items: list[tuple[int, Object]] = []
        self._response: Object | None = None

    def feed(self, event: Object) -> str:
        match event.get("type"):
            case "response.output_text.delta" | "response.refusal.delta":
                return get(event, "delta", str)
            case "response.output_item.done":
                index = get(event, "output_index", int)
                self._items.append((index, get(event, "item", dict, True)))
            case "response.completed" | "response.incomplete" | "response.failed":
                status = event["type"].removeprefix("response.")
                self._response = {
                    "status": status,
                    **get(event, "response", dict, True),
                }
            case "error":
                raise MalformedData("it reports an error")
        return ""

    def reply(self) -> Object | None:
        if self._response is None:
            return None
        # Some servers list the items only as each is done, and some only at the end.
        done = [item for _, item in sorted(self._items, key=lambda pair: pair[0])]
        output = max(done, objects(self._response, "output"), key=len)
        for call in filter(function_call, output):
            if isinstance(call.get("arguments"), str):  # the gateway joined them itself
                call["arguments"] = join_arguments([call["arguments"]])
        output = without_resent(output, function_call, "call_id", "arguments")
        return {**self._response, "output": output}


WIRES = {"openai": Responses()}
