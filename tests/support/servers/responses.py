"""OpenAI's Responses API."""

from .script import (
    INPUT_TOKENS,
    OUTPUT_TOKENS,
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
    "input_tokens": INPUT_TOKENS,
    "input_tokens_details": {"cached_tokens": 0},
    "output_tokens": OUTPUT_TOKENS,
    "output_tokens_details": {"reasoning_tokens": 0},
    "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS,
}


def read(body):
    items = body["input"]
    items = [{"role": "user", "content": items}] if isinstance(items, str) else items
    system, history, places = body.get("instructions"), [], _namespaces(body)
    for item, following in zip(items, [*items[1:], {"role": "user"}], strict=True):
        need(item.get("status", "") is not None, "status is null")
        if item.get("type") == "function_call" and item["name"] in places:
            need(item.get("namespace") == places[item["name"]], "a wrong namespace")
        if item.get("role") in ("system", "developer"):
            system = words(item["content"])
        elif item.get("role") == "user":
            history.append(User(images(item["content"], "input_image")))
        elif item.get("type") == "function_call_output":
            output = item["output"]
            shown = images(output, "input_image")
            history.append(ToolResult(item["call_id"], words(output), None, shown))
        else:
            if not (history and isinstance(history[-1], Assistant)):
                history.append(Assistant())
            _add(history[-1], item, following)
    choice = body.get("tool_choice") or "auto"
    name = choice if isinstance(choice, str) else choice["name"]
    need(not places.get(name), "the choice names a deferred tool")
    return Seen(body, history, list(places), name, system)


def _namespaces(body):
    """The namespace that a call of each tool has; None for the default one."""
    places, deferred = {}, False
    for tool in body.get("tools") or []:
        members, namespace = [tool], tool.get("defer_loading") and tool["name"]
        if tool["type"] == "namespace":
            only(tool, "type name description tools")
            members, namespace = tool["tools"], tool["name"]
            need(members and tool["description"], "a namespace is empty")
            need(all(m["name"] != namespace for m in members), "a reserved namespace")
        deferred = deferred or any(m.get("defer_loading") for m in members)
        places |= {m.get("name", m["type"]): namespace or None for m in members}
    need(deferred == ("tool_search" in places), "a search goes with deferred tools")
    return places


def _add(turn, item, following):
    if item.get("type") == "reasoning":
        need(following.get("role") != "user", "reasoning without its following item")
        turn.signature = item.get("encrypted_content")
    elif item.get("type") == "function_call":
        only(item, "type id call_id name arguments status namespace caller")
        need_object_text(item["arguments"])
        need(item["call_id"] not in turn.calls, "ids are repeated")
        turn.calls.append(item["call_id"])
    elif isinstance(item.get("content"), list):
        for part in item["content"]:
            only(part, "type text annotations logprobs refusal")


def reply(speech, body):
    output = []
    if speech.signature:
        thought = {"type": "reasoning", "id": f"rs_{speech.number}", "summary": []}
        output.append({**thought, "encrypted_content": speech.signature})
    if speech.say.text:
        part = {"type": "output_text", "text": speech.say.text, "annotations": []}
        message = {"type": "message", "id": f"msg_{speech.number}", "role": "assistant"}
        output.append({**message, "status": "completed", "content": [part]})
    for id, name, arguments in speech.calls:
        call = {"type": "function_call", "id": f"fc_{id}", "call_id": id, "name": name}
        if namespace := _namespaces(body).get(name):
            call["namespace"] = namespace
        output.append({**call, "arguments": as_text(arguments), "status": "completed"})
    reason = speech.reason(None, None, "max_output_tokens", "content_filter")
    return {
        "id": f"resp_{speech.number}",
        "object": "response",
        "created_at": 1,
        "model": "stand-in",
        "status": "incomplete" if reason else "completed",
        "incomplete_details": reason and {"reason": reason},
        "error": None,
        "output": output,
        "parallel_tool_calls": True,
        "tool_choice": "auto",
        "tools": [],
        "usage": _USAGE,
    }


def events(speech, body):
    for number, (kind, event) in enumerate(_events(reply(speech, body))):
        yield {"type": f"response.{kind}", "sequence_number": number, **event}


def _events(whole):
    yield "created", {
        "response": {**whole, "status": "in_progress", "output": [], "usage": None}
    }
    for index, item in enumerate(whole["output"]):
        place = {"output_index": index, "item_id": item["id"]}
        empty = {"content": [], "arguments": "", "encrypted_content": "partial"}
        begun = {key: empty.get(key, value) for key, value in item.items()}
        yield "output_item.added", {"output_index": index, "item": begun}
        for part in item.get("content", []):
            place["content_index"] = 0
            yield "content_part.added", {**place, "part": {**part, "text": ""}}
            for piece in pieces(part["text"]):
                yield "output_text.delta", {**place, "delta": piece, "logprobs": []}
        for piece in pieces(item.get("arguments", "")):
            yield "function_call_arguments.delta", {**place, "delta": piece}
        yield "output_item.done", {"output_index": index, "item": item}
    yield whole["status"], {"response": whole}
