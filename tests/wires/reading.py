"""Shorthands for tests that need a wire but no tools."""

import json

from toolbake.runtime.agent.conversation import Conversation
from toolbake.runtime.core.target import CompiledTarget
from toolbake.runtime.toolbox.toolbox import Toolbox

APIS = [
    "openai",
    "openai_chat",
    "anthropic",
    "gemini",
    "gemini_interactions",
    "bedrock",
    "cohere",
]


def target(wire, model=None):
    return CompiledTarget(wire, wire, model=model)


def begun(wire):
    return Conversation(target(wire), Toolbox(), "Hello")


def received(wire, reply):
    chat = begun(wire)
    chat.receive(reply)
    return chat


def echo(wire, reply):
    return received(wire, reply).messages[1:]


def said(calls):
    """(name, arguments as data) of each call."""
    return [
        (
            c.name,
            json.loads(c.arguments) if isinstance(c.arguments, str) else c.arguments,
        )
        for c in calls
    ]


def chat_reply(reason="tool_calls", **message):
    message = {"role": "assistant", **message}
    return {"choices": [{"message": message, "finish_reason": reason}]}


def chat_stream(*deltas, reason="tool_calls"):
    chunks = [{"choices": [{"index": 0, "delta": delta}]} for delta in deltas]
    return [*chunks, {"choices": [{"index": 0, "finish_reason": reason}]}]


def chat_call(name="f", arguments="{}", **members):
    return {**members, "function": {"name": name, "arguments": arguments}}
