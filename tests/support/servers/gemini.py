"""Gemini's generateContent. Its calls have no ids, and it takes keys in either spelling."""

import json

from pydantic.alias_generators import to_snake

from .script import (
    INPUT_TOKENS,
    OUTPUT_TOKENS,
    Assistant,
    Seen,
    ToolResult,
    User,
    as_text,
    need,
    only,
    pieces,
    words,
)


def _get(data, key, default=None):
    return data.get(key, data.get(to_snake(key), default))


def read(body):
    need("config" not in body and "model" not in body, "these are the SDK's arguments")
    history = []
    for content in body["contents"]:
        parts = content["parts"]
        need(
            parts and all(part not in ({}, {"text": ""}) for part in parts),
            "empty part",
        )
        if content.get("role") == "model":
            calls = [part for part in parts if _get(part, "functionCall")]
            names = [_get(part, "functionCall")["name"] for part in calls]
            history.append(
                Assistant(names, calls and _get(calls[0], "thoughtSignature"))
            )
        elif responses := [r for p in parts if (r := _get(p, "functionResponse"))]:
            turn = history[-1] if history else None
            whole = isinstance(turn, Assistant) and len(turn.calls) == len(responses)
            need(whole, "one content must answer every call")
            history += map(_result, responses)
        else:
            history.append(User(sum(bool(_get(part, "inlineData")) for part in parts)))
    config = _get(_get(body, "toolConfig", {}), "functionCallingConfig", {})
    allowed = _get(config, "allowedFunctionNames", [])
    mode = {"ANY": "required", "NONE": "none"}.get(config.get("mode"), "auto")
    need(not allowed or mode != "none", "allowedFunctionNames needs a mode that calls")
    tools = [
        declaration["name"]
        for group in body.get("tools", [])
        for declaration in _get(group, "functionDeclarations", [])
    ]
    system = words(_get(body, "systemInstruction", {}).get("parts"))
    return Seen(body, history, tools, allowed[0] if len(allowed) == 1 else mode, system)


def _result(result):
    only(result, "id name response parts")
    response = result["response"]
    need(isinstance(response, dict), "response is not an object")
    need('"$ref":' not in json.dumps(response), "$ref names no part")
    value = response.get("error", response.get("output", response))
    shown = len(result.get("parts", []))
    return ToolResult(result["name"], as_text(value), "error" in response, shown)


def _call_parts(speech):
    parts = [{"functionCall": {"name": n, "args": a}} for _, n, a in speech.calls]
    if parts and speech.signature:
        parts[0]["thoughtSignature"] = speech.signature
    return parts


def _chunk(parts, speech=None):
    candidate = {"content": {"role": "model", "parts": parts}, "index": 0}
    if speech:
        candidate["finishReason"] = speech.reason(
            "STOP", "STOP", "MAX_TOKENS", "SAFETY"
        )
    usage = {"promptTokenCount": INPUT_TOKENS, "candidatesTokenCount": OUTPUT_TOKENS}
    return {
        "candidates": [candidate],
        "usageMetadata": usage,
        "modelVersion": "stand-in",
    }


def reply(speech, body):
    text = [{"text": speech.say.text}] if speech.say.text else []
    return _chunk(text + _call_parts(speech), speech)


def events(speech, body):
    for part in [{"text": p} for p in pieces(speech.say.text)] + _call_parts(speech):
        yield _chunk([part])
    yield _chunk([{"text": ""}], speech)
