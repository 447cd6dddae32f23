"""Gemini's Interactions API, without state."""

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
    pieces,
    words,
)


def read(body):
    steps = body["input"]
    steps = (
        [{"type": "user_input", "content": steps}] if isinstance(steps, str) else steps
    )
    history = []
    for step in steps:
        if step["type"] == "user_input":
            history.append(User(images(step["content"], "image")))
        elif step["type"] == "function_result":
            result, failed = step["result"], step.get("is_error", False)
            text = as_text(result) if isinstance(result, dict) else words(result)
            history.append(
                ToolResult(step["call_id"], text, failed, images(result, "image"))
            )
        else:
            if not (history and isinstance(history[-1], Assistant)):
                history.append(Assistant())
            turn = history[-1]
            if step["type"] == "thought" and not turn.calls:
                turn.signature = step.get("signature")
            if step["type"] == "function_call":
                need(isinstance(step["arguments"], dict), "arguments are not an object")
                need(step["id"] not in turn.calls, "ids are repeated")
                turn.calls.append(step["id"])
    choice = body.get("generation_config", {}).get("tool_choice", "auto")
    if isinstance(choice, dict):
        (choice,) = choice["allowed_tools"]["tools"]
    name = {"any": "required", "validated": "auto"}.get(choice, choice)
    tools = [tool.get("name", tool["type"]) for tool in body.get("tools", [])]
    return Seen(body, history, tools, name, body.get("system_instruction"))


def reply(speech, body):
    steps = (
        [{"type": "thought", "signature": speech.signature}] if speech.signature else []
    )
    if speech.say.text:
        content = [{"type": "text", "text": speech.say.text}]
        steps.append({"type": "model_output", "content": content})
    for id, name, arguments in speech.calls:
        steps.append(
            {"type": "function_call", "id": id, "name": name, "arguments": arguments}
        )
    return {
        "id": f"v1_{speech.number}",
        "status": speech.reason("completed", "requires_action", "incomplete", "failed"),
        "steps": steps,
        "usage": {
            "total_input_tokens": INPUT_TOKENS,
            "total_output_tokens": OUTPUT_TOKENS,
        },
    }


def events(speech, body):
    whole = reply(speech, body)
    begun = {"id": whole["id"], "status": "in_progress"}
    yield {"event_type": "interaction.created", "interaction": begun}
    for index, step in enumerate(whole.pop("steps")):
        begun = (
            {**step, "arguments": {}} if "arguments" in step else {"type": step["type"]}
        )
        yield {"event_type": "step.start", "index": index, "step": begun}
        for delta in _deltas(step):
            yield {"event_type": "step.delta", "index": index, "delta": delta}
        yield {"event_type": "step.stop", "index": index}
    yield {"event_type": "interaction.completed", "interaction": whole}


def _deltas(step):
    if "signature" in step:
        yield {"type": "thought_signature", "signature": step["signature"]}
    for piece in pieces(words(step.get("content", ""))):
        yield {"type": "text", "text": piece}
    for piece in pieces(as_text(step.get("arguments", ""))):
        yield {"type": "arguments_delta", "arguments": piece}
