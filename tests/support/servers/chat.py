"""Chat Completions, as OpenAI and Mistral serve it."""

from .script import (
    INPUT_TOKENS,
    OUTPUT_TOKENS,
    THOUGHT,
    Assistant,
    Seen,
    ToolResult,
    User,
    as_text,
    images,
    need,
    need_object_text,
    only,
    pieces,
    words,
)

_USAGE = {
    "prompt_tokens": INPUT_TOKENS,
    "completion_tokens": OUTPUT_TOKENS,
    "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS,
}
_HEAD = {"id": "chatcmpl-1", "created": 1, "model": "stand-in"}


def read(body):
    system, history = None, []
    for message in body["messages"]:
        role, content = message["role"], message.get("content")
        if role in ("system", "developer"):
            system = system if history else words(content)
        elif role == "user":
            after_tool = history and isinstance(history[-1], ToolResult)
            need(not (after_tool and _is_mistral(body)), "user straight after tool")
            history.append(User(images(content, "image_url")))
        elif role == "tool":
            need(not images(content, "image_url"), "an image in a tool message")
            history.append(ToolResult(message["tool_call_id"], words(content)))
        else:
            history.append(_assistant(message))
    choice = body.get("tool_choice") or "auto"
    name = choice if isinstance(choice, str) else choice["function"]["name"]
    tools = [tool["function"]["name"] for tool in body.get("tools") or []]
    need(body.get("tools") != [], "tools is empty")
    return Seen(body, history, tools, {"any": "required"}.get(name, name), system)


def _is_mistral(body):
    return "mistral" in body.get("model", "")


def _assistant(message):
    need(message["role"] == "assistant", "unknown role")
    need("parsed" not in message, "unknown member: parsed")
    need(message.get("tool_calls") != [], "tool_calls is empty")
    calls, content = message.get("tool_calls") or [], message.get("content")
    need(calls or content, "the assistant's message is empty")
    for call in calls:
        only(call["function"], "name arguments")
        need_object_text(call["function"]["arguments"])
    ids = [call["id"] for call in calls]
    need(len(set(ids)) == len(ids), "ids are repeated")
    signed = message.get("reasoning_content") or message.get("tool_plan")
    if isinstance(content, list) and content and content[0]["type"] == "thinking":
        signed = words(content[0]["thinking"])
    return Assistant(ids, signed and signed.removeprefix(THOUGHT))


def tool_calls(speech):
    return [
        {
            "id": id,
            "type": "function",
            "function": {"name": name, "arguments": as_text(a)},
        }
        for id, name, a in speech.calls
    ]


def _thinking(text):
    return {"type": "thinking", "thinking": [{"type": "text", "text": text}]}


def _reason(speech):
    return speech.reason("stop", "tool_calls", "length", "content_filter")


def reply(speech, body):
    text = speech.say.text
    message = {"role": "assistant", "content": text or None}
    if speech.signature and _is_mistral(body):
        answer = [{"type": "text", "text": text}] if text else []
        message["content"] = [_thinking(THOUGHT + speech.signature), *answer]
    elif speech.signature:
        message["reasoning_content"] = THOUGHT + speech.signature
    if speech.calls:
        message["tool_calls"] = tool_calls(speech)
    choice = {"index": 0, "message": message, "finish_reason": _reason(speech)}
    return {**_HEAD, "object": "chat.completion", "choices": [choice], "usage": _USAGE}


def events(speech, body):
    def chunk(delta, reason=None):
        choice = {"index": 0, "delta": delta, "finish_reason": reason}
        return {**_HEAD, "object": "chat.completion.chunk", "choices": [choice]}

    mistral = _is_mistral(body)
    yield chunk({"role": "assistant"})
    for piece in pieces(THOUGHT + speech.signature if speech.signature else ""):
        yield chunk(
            {"content": [_thinking(piece)]} if mistral else {"reasoning_content": piece}
        )
    for piece in pieces(speech.say.text):
        yield chunk({"content": piece})
    for index, call in enumerate(tool_calls(speech)):
        if mistral:  # whole, and without an index
            yield chunk({"tool_calls": [call]})
            continue
        start = {
            **call,
            "index": index,
            "function": {**call["function"], "arguments": ""},
        }
        yield chunk({"tool_calls": [start]})
        for piece in pieces(call["function"]["arguments"]):
            yield chunk(
                {"tool_calls": [{"index": index, "function": {"arguments": piece}}]}
            )
    yield {**chunk({}, _reason(speech)), **({"usage": _USAGE} if mistral else {})}
    if (body.get("stream_options") or {}).get("include_usage"):
        yield {**chunk({}), "choices": [], "usage": _USAGE}
