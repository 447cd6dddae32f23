"""Whatever is not a model's turn is a ReplyError that shows it."""

import contextlib
import copy
import json
import pickle

import pytest

from tests.support.servers import Say, rendered
from tests.wires.reading import APIS, begun, chat_call, chat_reply, received, target
from toolbake.runtime.agent.wires.data import ReplyError


@pytest.mark.parametrize(
    ("reply", "shown"),
    [
        ({"error": {"message": "quota exceeded"}}, "quota exceeded"),
        ({"type": "error", "error": "配额不足"}, "配额不足"),
        ({"message": "Forbidden"}, "Forbidden"),
        ({"detail": "Not Found"}, "Not Found"),
        ("<html>502 Bad Gateway</html>", "502 Bad Gateway"),
        (b"\xff upstream reset", "upstream reset"),
        ([{"error": {"code": 429}}], "429"),
        ({}, "{}"),
        (None, "null"),
        (object(), "object"),
    ],
)
@pytest.mark.parametrize("wire", [*APIS, "ollama", "mcp"])
def test_an_error_body_is_shown(wire, reply, shown):
    with pytest.raises(ReplyError) as raised:
        target(wire).calls(reply)
    assert shown in str(raised.value)


def test_the_error_holds_the_reply_and_shows_only_its_start():
    reply = {"message": "x" * 100_000}
    with pytest.raises(ReplyError) as raised:
        target("openai").calls(reply)
    assert len(str(raised.value)) < 2200
    assert pickle.loads(pickle.dumps(raised.value)).reply == reply


@pytest.mark.parametrize(
    ("wire", "event"),
    [
        ("openai", {"type": "error", "message": "overloaded"}),
        (
            "openai",
            {
                "type": "response.failed",
                "response": {"error": {"message": "overloaded"}},
            },
        ),
        ("openai_chat", {"error": {"message": "overloaded"}}),
        ("anthropic", {"type": "error", "error": {"type": "overloaded"}}),
        (
            "gemini_interactions",
            {"event_type": "error", "error": {"code": "overloaded"}},
        ),
        ("bedrock", {"throttlingException": {"message": "overloaded"}}),
        ("cohere", {"type": "message-end", "delta": {"error": "overloaded"}}),
    ],
)
def test_an_error_in_a_stream_is_shown(wire, event):
    events = rendered(wire, Say("Some text."), stream=True)
    with pytest.raises(ReplyError, match="overloaded"):
        target(wire).calls([*events[:3], event])


@pytest.mark.parametrize("wire", ["openai", "gemini_interactions"])
def test_a_reply_in_the_background_is_not_an_answer(wire):
    with pytest.raises(ReplyError, match="not finished"):
        target(wire).calls({**rendered(wire, Say()), "status": "queued"})


@pytest.mark.parametrize("wire", APIS)
def test_a_reply_of_another_wire_is_refused(wire):
    for other in set(APIS) - {wire}:
        with pytest.raises(ReplyError):
            target(wire).calls(rendered(other, Say("Some text.")))


def nested(levels):
    return json.loads('{"a":' * levels + "1" + "}" * levels)


def test_nesting_has_a_limit_above_that_of_arguments():
    chat = received("anthropic", rendered("anthropic", Say(calls=[("f", nested(240))])))
    assert chat.pending[0].arguments == nested(240)
    assert chat.messages[1]["content"][0]["input"] == {}
    with pytest.raises(ReplyError, match="250 levels"):
        received("anthropic", rendered("anthropic", Say(calls=[("f", nested(250))])))


def test_a_reply_that_holds_itself():
    reply = {"content": []}
    reply["content"].append(reply)
    with pytest.raises(ReplyError, match="nested"):
        target("anthropic").calls(reply)


def test_what_no_client_can_encode_stays_out_of_the_history():
    call = chat_call("f", {"a": float("nan")}, id="\ud83d")
    chat = received(
        "openai_chat",
        chat_reply(content="\ud83d", score=float("inf"), tool_calls=[call]),
    )
    json.dumps(chat.messages, ensure_ascii=False, allow_nan=False).encode()
    assert chat.pending[0].id == chat.messages[1]["tool_calls"][0]["id"]


def places(value):
    for key in value if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], (dict, list)):
            yield from places(value[key])


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("wire", APIS)
def test_any_member_may_have_any_type(wire, stream):
    reply = copy.deepcopy(
        rendered(wire, Say("So.", [("f", {})], thinks=True), stream=stream)
    )
    on, refused = target(wire), 0
    for holder, key in list(places(reply)):
        right = holder[key]
        for holder[key] in (None, 1, "x", [1], {"x": 1}):
            with contextlib.suppress(ReplyError):
                refused += 1
                assert all(isinstance(call.name, str) for call in on.calls(reply))
                refused -= 1
        holder[key] = right
    assert refused


def test_an_async_clients_reply_needs_an_async_method():
    async def create():
        pass

    with pytest.raises(TypeError, match="arun"):
        begun("openai").run(lambda **request: create())
