"""A reply that asks for a call which cannot be run is never taken for the answer."""

import pytest

from tests.wires.reading import chat_call, chat_reply, chat_stream, received, said

CUSTOM = {"type": "custom", "id": "b", "custom": {"name": "g", "input": "x"}}


def response(*items):
    return {"status": "completed", "output": list(items)}


@pytest.mark.parametrize(
    ("wire", "reply"),
    [
        ("openai_chat", chat_reply(content=None)),
        ("openai_chat", chat_reply(content="Let me look.", tool_calls=[])),
        ("openai_chat", chat_reply("function_call")),
        ("openai_chat", chat_stream({"content": ""})),
        ("openai_chat", chat_reply("stop", tool_calls=[CUSTOM])),
        ("openai_chat", chat_reply(tool_calls=[chat_call(id="a"), CUSTOM])),
        ("anthropic", {"content": [], "stop_reason": "tool_use"}),
        ("bedrock", {"output": {"message": {"content": []}}, "stopReason": "tool_use"}),
        ("cohere", {"message": {"tool_plan": "Hm."}, "finish_reason": "TOOL_CALL"}),
        ("gemini_interactions", {"steps": [], "status": "requires_action"}),
        ("openai", response({"type": "custom_tool_call", "call_id": "a"})),
        ("openai", response({"type": "shell_call", "call_id": "a"})),
        ("openai", response({"type": "mcp_approval_request", "id": "a"})),
        ("openai", response({"type": "tool_search_call", "execution": "client"})),
    ],
)
def test_the_turn_fails_and_stays_out_of_the_history(wire, reply):
    chat = received(wire, reply)
    assert (chat.stop, chat.pending, len(chat.messages)) == ("failed", [], 1)


def test_a_shell_call_that_the_provider_ran_is_no_failure():
    items = [{"type": t, "call_id": "a"} for t in ("shell_call", "shell_call_output")]
    assert received("openai", response(*items)).stop == "answer"


@pytest.mark.parametrize(
    "reply",
    [
        chat_reply(
            "function_call", function_call={"name": "f", "arguments": '{"a":1}'}
        ),
        chat_stream(
            {"function_call": {"name": "f", "arguments": '{"a"'}},
            {"function_call": {"arguments": ":1}"}},
            reason="function_call",
        ),
    ],
)
def test_a_legacy_function_call_is_a_call(reply):
    chat = received("openai_chat", reply)
    assert said(chat.pending) == [("f", {"a": 1})]
    assert chat.messages[1]["tool_calls"][0]["id"] == chat.pending[0].id
    assert "function_call" not in chat.messages[1]
