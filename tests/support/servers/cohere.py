"""Cohere's Chat v2. A turn's plan stands in for its signature."""

from . import chat
from .script import INPUT_TOKENS, OUTPUT_TOKENS, THOUGHT, need, pieces

_USAGE = {"tokens": {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS}}


def read(body):
    choice = body.get("tool_choice")
    need(choice in (None, "REQUIRED", "NONE"), "no such tool_choice")
    seen = chat.read({**body, "tool_choice": choice and choice.lower()})
    seen.body = body
    return seen


def _end(speech):
    reason = speech.reason("COMPLETE", "TOOL_CALL", "MAX_TOKENS", "ERROR")
    return {"finish_reason": reason, "usage": _USAGE}


def _plan(speech):
    return THOUGHT + speech.signature if speech.signature else ""


def reply(speech, body):
    message = {"role": "assistant"}
    if speech.signature:
        message["tool_plan"] = _plan(speech)
    if speech.say.text:
        message["content"] = [{"type": "text", "text": speech.say.text}]
    if speech.calls:
        message["tool_calls"] = chat.tool_calls(speech)
    return {"id": "1", "message": message, **_end(speech)}


def events(speech, body):
    def event(kind, index=0, **message):
        return {"type": kind, "index": index, "delta": {"message": message}}

    yield {**event("message-start", role="assistant"), "id": "1"}
    for piece in pieces(_plan(speech)):
        yield event("tool-plan-delta", tool_plan=piece)
    if speech.say.text:
        yield event("content-start", content={"type": "text", "text": ""})
        for piece in pieces(speech.say.text):
            yield event("content-delta", content={"text": piece})
        yield {"type": "content-end", "index": 0}
    for index, call in enumerate(chat.tool_calls(speech)):
        start = {**call, "function": {**call["function"], "arguments": ""}}
        yield event("tool-call-start", index, tool_calls=start)
        for piece in pieces(call["function"]["arguments"]):
            yield event(
                "tool-call-delta", index, tool_calls={"function": {"arguments": piece}}
            )
        yield {"type": "tool-call-end", "index": index}
    yield {"type": "message-end", "delta": _end(speech)}
