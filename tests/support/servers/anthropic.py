"""Anthropic's Messages API."""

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
    only,
    pieces,
    words,
)


def read(body):
    need("max_tokens" in body, "max_tokens is required")
    _check_server_calls(body["messages"])
    history = []
    for message in body["messages"]:
        only(message, "role content")
        blocks = message["content"]
        blocks = (
            [{"type": "text", "text": blocks}] if isinstance(blocks, str) else blocks
        )
        need(blocks, "a message is empty")
        need(
            all(b["text"].strip() for b in blocks if b["type"] == "text"), "blank text"
        )
        if message["role"] == "assistant":
            history.append(_assistant(blocks))
        else:
            need(message["role"] == "user", "unknown role")
            entries = [_from_user(block) for block in blocks]
            if isinstance(entries[0], ToolResult):
                need(
                    history and isinstance(history[-1], Assistant), "results are split"
                )
            history += entries
    choice = body.get("tool_choice") or {"type": "auto"}
    if choice["type"] == "none":
        only(choice, "type")
    name = choice.get("name") or {"any": "required"}.get(choice["type"], choice["type"])
    tools = [tool["name"] for tool in body.get("tools", [])]
    return Seen(body, history, tools, name, words(body.get("system")))


def _check_server_calls(messages):
    """A call that the server runs may wait for its result behind ours, but not behind text."""
    made, waiting = set(), set()
    for message in messages:
        content = message["content"]
        for block in [{"type": "text"}] if isinstance(content, str) else content:
            if block["type"] in ("server_tool_use", "mcp_tool_use"):
                made.add(block["id"])
                waiting.add(block["id"])
            waiting.discard(block.get("tool_use_id"))
            caller = (block.get("caller") or {}).get("tool_id")
            need(caller is None or caller in made, "a caller is not in the history")
            if message["role"] == "user" and block["type"] != "tool_result":
                need(not waiting, "text follows a server's call that has no result")


def _assistant(blocks):
    calls = [block for block in blocks if block["type"] == "tool_use"]
    for call in calls:
        only(call, "type id name input caller cache_control")
        need(isinstance(call["input"], dict), "input is not an object")
    ids = [call["id"] for call in calls]
    need(len(set(ids)) == len(ids), "ids are repeated")
    need(blocks[-1]["type"] != "thinking", "a turn ends with a thought")
    signed = blocks[0].get("thinking") == THOUGHT
    return Assistant(ids, blocks[0]["signature"] if signed else None)


def _from_user(block):
    if block["type"] != "tool_result":
        return User(images([block], "image"))
    content, failed = block["content"], block.get("is_error", False)
    return ToolResult(
        block["tool_use_id"], words(content), failed, images(content, "image")
    )


def reply(speech, body):
    blocks = []
    if speech.signature:
        blocks.append(
            {"type": "thinking", "thinking": THOUGHT, "signature": speech.signature}
        )
    if speech.say.text:
        blocks.append({"type": "text", "text": speech.say.text})
    for id, name, arguments in speech.calls:
        blocks.append({"type": "tool_use", "id": id, "name": name, "input": arguments})
    return {
        "id": f"msg_{speech.number}",
        "type": "message",
        "role": "assistant",
        "model": "stand-in",
        "content": blocks,
        "stop_reason": speech.reason("end_turn", "tool_use", "max_tokens", "refusal"),
        "stop_sequence": None,
        "usage": {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS},
    }


def events(speech, body):
    whole = reply(speech, body)
    usage = {**whole["usage"], "output_tokens": 1}
    begun = {**whole, "content": [], "stop_reason": None, "usage": usage}
    yield {"type": "message_start", "message": begun}
    for index, block in enumerate(whole["content"]):
        empty = {"text": "", "thinking": "", "signature": "", "input": {}}
        begun = {key: empty.get(key, value) for key, value in block.items()}
        yield {"type": "content_block_start", "index": index, "content_block": begun}
        for delta in _deltas(block):
            yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    end = {"stop_reason": whole["stop_reason"], "stop_sequence": None}
    yield {
        "type": "message_delta",
        "delta": end,
        "usage": {"output_tokens": OUTPUT_TOKENS},
    }
    yield {"type": "message_stop"}


def _deltas(block):
    for key in ("text", "thinking"):
        for piece in pieces(block.get(key, "")):
            yield {"type": f"{key}_delta", key: piece}
    if "signature" in block:
        yield {"type": "signature_delta", "signature": block["signature"]}
    for piece in pieces(as_text(block.get("input", ""))):
        yield {"type": "input_json_delta", "partial_json": piece}
