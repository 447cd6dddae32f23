"""The corpus's recorded HTTP traffic, each file with the wire that reads it."""

import json
from typing import NamedTuple

_BY_ENDPOINT = {
    "responses": "openai",
    "messages": "anthropic",
    "generateContent": "gemini",
    "streamGenerateContent": "gemini",
    "interactions": "gemini_interactions",
    "converse": "bedrock",
    "converse-stream": "bedrock",
    "v2/chat": "cohere",
    "chat/completions": "openai_chat",
}


class Recording(NamedTuple):
    """A reply is a body, or a list of events. A request may be None."""

    wire: str
    replies: list
    requests: list


def recordings(shared):
    """By "folder/name". xAI's gRPC messages are left out: they are not HTTP."""
    by_name = {}
    for path in sorted((shared / "corpus" / "recorded").glob("*/*.json")):
        if path.stem.startswith("grpc_"):
            continue
        data = json.loads(path.read_bytes())
        own = data["provider"] in ("mistral", "ollama", "xai", "deepseek")
        by_name[f"{path.parent.name}/{path.stem}"] = Recording(
            data["provider"] if own else _BY_ENDPOINT[data["endpoint"]],
            [each.get("events") or each["response"] for each in data["exchanges"]],
            [each.get("request") for each in data["exchanges"]],
        )
    return by_name
