"""Bedrock's Converse, with the binary framing of its streams."""

import json
import re
import struct
import zlib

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
    pieces,
    words,
)

_USAGE = {
    "inputTokens": INPUT_TOKENS,
    "outputTokens": OUTPUT_TOKENS,
    "totalTokens": INPUT_TOKENS + OUTPUT_TOKENS,
}


def read(body):
    history = []
    for number, message in enumerate(body["messages"]):
        need(
            message["role"] == ("user", "assistant")[number % 2], "roles must alternate"
        )
        blocks = message["content"]
        need(
            blocks and all(b.get("text", "x").strip() for b in blocks), "blank content"
        )
        results = [block["toolResult"] for block in blocks if "toolResult" in block]
        if message["role"] == "assistant":
            history.append(_assistant(blocks))
        elif results:
            need(len(results) == len(blocks), "other content in a turn of results")
            need("toolConfig" in body, "tool blocks need toolConfig")
            history += map(_result, results)
        else:
            history.append(User(images(blocks, "image")))
    config = body.get("toolConfig", {})
    ((kind, named),) = config.get("toolChoice", {"auto": {}}).items()
    choice = named.get("name") or {"any": "required", "auto": "auto"}[kind]
    if "tool_choice" in body.get("additionalModelRequestFields", {}):
        need("toolChoice" not in config, "two tool choices")
        choice = body["additionalModelRequestFields"]["tool_choice"]["type"]
    tools = [t["toolSpec"]["name"] for t in config.get("tools", []) if "toolSpec" in t]
    return Seen(body, history, tools, choice, words(body.get("system")))


def _assistant(blocks):
    calls = [block["toolUse"] for block in blocks if "toolUse" in block]
    for call in calls:
        need(re.fullmatch(r"[\w-]{1,64}", call["name"], re.ASCII), "a bad tool name")
        need(isinstance(call["input"], dict), "input is not an object")
    ids = [call["toolUseId"] for call in calls]
    need(len(set(ids)) == len(ids), "ids are repeated")
    thought = blocks[0].get("reasoningContent", {}).get("reasoningText", {})
    return Assistant(
        ids, thought["signature"] if thought.get("text") == THOUGHT else None
    )


def _result(result):
    content = result["content"]
    text = "".join(as_text(part.get("text", part.get("json", ""))) for part in content)
    failed = result.get("status") == "error"
    return ToolResult(result["toolUseId"], text, failed, images(content, "image"))


def reply(speech, body):
    blocks = []
    if speech.signature:
        thought = {"text": THOUGHT, "signature": speech.signature}
        blocks.append({"reasoningContent": {"reasoningText": thought}})
    if speech.say.text:
        blocks.append({"text": speech.say.text})
    for id, name, arguments in speech.calls:
        blocks.append({"toolUse": {"toolUseId": id, "name": name, "input": arguments}})
    return {
        "output": {"message": {"role": "assistant", "content": blocks}},
        "stopReason": speech.reason(
            "end_turn", "tool_use", "max_tokens", "content_filtered"
        ),
        "usage": _USAGE,
        "metrics": {"latencyMs": 1},
    }


def events(speech, body):
    whole = reply(speech, body)
    yield {"messageStart": {"role": "assistant"}}
    for index, block in enumerate(whole["output"]["message"]["content"]):
        place = {"contentBlockIndex": index}
        if use := block.get("toolUse"):
            start = {"toolUse": {"toolUseId": use["toolUseId"], "name": use["name"]}}
            yield {"contentBlockStart": {**place, "start": start}}
        for delta in _deltas(block):
            yield {"contentBlockDelta": {**place, "delta": delta}}
        yield {"contentBlockStop": place}
    yield {"messageStop": {"stopReason": whole["stopReason"]}}
    yield {"metadata": {"usage": _USAGE, "metrics": whole["metrics"]}}


def _deltas(block):
    if "reasoningContent" in block:
        thought = block["reasoningContent"]["reasoningText"]
        yield from ({"reasoningContent": {"text": p}} for p in pieces(thought["text"]))
        yield {"reasoningContent": {"signature": thought["signature"]}}
    yield from ({"text": piece} for piece in pieces(block.get("text", "")))
    for piece in pieces(as_text(block.get("toolUse", {}).get("input", ""))):
        yield {"toolUse": {"input": piece}}


def frame(event):
    """An event in the application/vnd.amazon.eventstream encoding."""
    ((kind, data),) = event.items()
    named = {":event-type": kind, ":message-type": "event"}
    headers = b"".join(
        bytes([len(key)])
        + key.encode()
        + struct.pack(">BH", 7, len(text))
        + text.encode()
        for key, text in named.items()
    )
    payload = json.dumps(data).encode()
    prelude = struct.pack(">II", 16 + len(headers) + len(payload), len(headers))
    message = prelude + struct.pack(">I", zlib.crc32(prelude)) + headers + payload
    return message + struct.pack(">I", zlib.crc32(message))
