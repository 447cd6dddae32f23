"""Replies in the form of Chat Completions."""


def reply(text=None, arguments=None, name="count"):
    message = {"role": "assistant", "content": text}
    if arguments:
        function = {"name": name, "arguments": arguments}
        message["tool_calls"] = [{"id": "c1", "type": "function", "function": function}]
    choice = {
        "message": message,
        "finish_reason": "tool_calls" if arguments else "stop",
    }
    return {"choices": [choice], "usage": {"prompt_tokens": 3, "completion_tokens": 2}}
