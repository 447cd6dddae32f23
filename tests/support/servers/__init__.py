"""One loopback server that speaks every provider's API, and refuses malformed histories.

    with serve([Say(calls=[("get_weather", {"city": "Paris"})]), Say("Sunny.")]) as server:
        create = clients.create("anthropic", server.url)
        ...
    server.seen[-1].results[0].content

The model is a list of `Say`, or a function from `Seen` to `Say`, which may raise
`Reject`. In place of a `Say`, a dict is sent as it is, and a list as a stream's events.
The path picks the API, so `server.url` is the base for Anthropic, Gemini, Bedrock,
Mistral and Cohere, and `server.url + "/v1"` for OpenAI.
"""

from .script import Reject, Say, Seen
from .server import API_OF_WIRE, rendered, serve

__all__ = ["API_OF_WIRE", "Reject", "Say", "Seen", "rendered", "serve"]
