"""Arguments reach the validator as the model wrote them, however they travel."""

import json

import pytest

from tests.support.servers import Say, rendered
from tests.wires.reading import APIS, begun, target

INEXACT = [
    '{"a":null,"a":2}',
    '{"b":[{"a":null,"a":2}]}',
    '{"a":9007199254740993.0}',
    '{"a":[0.99999999999999999999]}',
    '{"a":1e-999999999999999999999}',
]


def as_raw_text(wire, arguments, stream):
    """A reply, or each event, as the JSON text that an HTTP client gives."""
    if wire in ("openai", "openai_chat", "cohere") or (stream and wire != "gemini"):
        reply = rendered(wire, Say(calls=[("f", arguments)]), stream=stream)
    else:
        reply = rendered(wire, Say(calls=[("f", {"x": 0})]), stream=stream)
    texts = [
        json.dumps(part).replace('{"x": 0}', arguments)
        for part in (reply if stream else [reply])
    ]
    return texts if stream else texts[0]


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("wire", APIS)
def test_what_parsing_would_lose_stays_text(wire, stream):
    for arguments in INEXACT:
        reply = as_raw_text(wire, arguments, stream)
        assert [call.arguments for call in target(wire).calls(reply)] == [arguments]
        chat = begun(wire)
        chat.receive(reply)
        assert json.loads(chat.save())["pending"][0]["arguments"] == arguments


def test_an_mcp_request_as_text():
    for arguments in INEXACT:
        (call,) = target("mcp").calls(f'{{"name": "f", "arguments": {arguments}}}')
        assert call.arguments == arguments


def test_exact_arguments_are_still_data():
    reply = as_raw_text("anthropic", '{"a": 0.10, "b": 1e3}', stream=True)
    assert target("anthropic").calls(reply)[0].arguments == {"a": 0.1, "b": 1000}
