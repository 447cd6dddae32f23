"""Anthropic's own tools and its compaction: calls that never got a result, and usage."""

import json

import pytest

from tests.support.servers import Say, anthropic, clients, rendered, serve
from tests.support.servers.script import Reject

SEARCH = {"type": "server_tool_use", "id": "s1", "name": "web_search", "input": {}}
MCP = {**SEARCH, "type": "mcp_tool_use", "server_name": "desk"}
FOUND = {"type": "web_search_tool_result", "tool_use_id": "s1", "content": []}
PAY = {"type": "tool_use", "id": "t1", "name": "pay", "input": {}}
BY_CODE = {**PAY, "caller": {"type": "code_execution_20250825", "tool_id": "s1"}}
TEXT = {"type": "text", "text": "One moment."}
THOUGHT = {"type": "thinking", "thinking": "Hm.", "signature": "a"}
LATER_THOUGHT = {**THOUGHT, "signature": "b"}
NOTE = {"type": "text", "text": "[A tool call that had no result is left out.]"}


def reply(*blocks, reason="tool_use"):
    return json.loads(json.dumps({"content": blocks, "stop_reason": reason}))


def said(chat):
    """The model's turns in the next request, which the stand-in server must take."""
    request = chat.request(model="claude-opus-5-5")
    anthropic.read(request)
    return [m["content"] for m in request["messages"] if m["role"] == "assistant"]


@pytest.mark.parametrize(
    ("blocks", "sent"),
    [
        ([SEARCH, PAY], [PAY]),
        ([PAY, MCP], [PAY]),
        ([SEARCH, BY_CODE], [PAY]),
        ([THOUGHT, SEARCH, LATER_THOUGHT, PAY], [THOUGHT, PAY]),
        ([TEXT, SEARCH], [TEXT]),
        ([SEARCH], [NOTE]),
        ([THOUGHT, SEARCH], [THOUGHT, NOTE]),
        ([SEARCH, FOUND, LATER_THOUGHT, BY_CODE], None),
    ],
)
def test_a_waiting_call_is_left_out_once_the_user_writes(sample, blocks, sent):
    chat = sample.chat("anthropic", max_turns=1)
    calls = chat.receive(reply(*blocks, reason="pause_turn"))
    chat.respond(sample.toolbox.run(calls))
    chat.send("Never mind.")
    assert chat.messages[1]["content"] == blocks
    given = sample.chat("anthropic", None, history=chat.messages)
    for each in (chat, given, sample.load("anthropic", chat.save())):
        assert said(each) == [sent or blocks]


def test_the_stand_in_server_refuses_it(sample):
    messages = [
        {"role": "user", "content": "Search."},
        {"role": "assistant", "content": [SEARCH]},
        {"role": "user", "content": "Never mind."},
    ]
    with pytest.raises(Reject, match="has no result"):
        anthropic.read({"max_tokens": 1, "messages": messages})


def test_code_goes_on_waiting_through_several_of_our_results(sample):
    chat, again = sample.chat("anthropic"), {**BY_CODE, "id": "t2"}
    for blocks in ([SEARCH, BY_CODE], [again]):
        chat.respond(sample.toolbox.run(chat.receive(reply(*blocks))))
    assert said(chat) == [[SEARCH, BY_CODE], [again]]
    chat.receive(reply(FOUND, TEXT, reason="end_turn"))
    chat.send("Thanks.")
    assert said(chat) == [[SEARCH, BY_CODE], [again], [FOUND, TEXT]]


def test_our_reminder_ends_the_wait_and_later_thoughts_stay(sample):
    chat = sample.chat("anthropic", output=sample.pkg.sample.TOOLS["get_weather"])
    chat.receive(reply(SEARCH, TEXT, reason="end_turn"))
    chat.respond(sample.toolbox.run(chat.receive(reply(LATER_THOUGHT, PAY))))
    assert said(chat) == [[TEXT], [LATER_THOUGHT, PAY]]


@pytest.mark.parametrize(("kind", "sent"), [("text", [PAY]), ("tool_addition", None)])
def test_a_system_entry_ends_the_wait_if_it_has_text(sample, kind, sent):
    chat = sample.chat("anthropic")
    chat.respond(sample.toolbox.run(chat.receive(reply(SEARCH, PAY))))
    entry = {"role": "system", "content": [{**TEXT, "type": kind}]}
    request = sample.chat("anthropic", None, history=[*chat.messages, entry]).request()
    assert request["messages"][1]["content"] == (sent or [SEARCH, PAY])


@pytest.mark.external
@pytest.mark.parametrize("stream", [False, True])
def test_usage_includes_compaction(sample, stream):
    answer = rendered("anthropic", Say("Warm."), stream=stream)
    counts = {"input_tokens": 1000, "output_tokens": 200, "cache_read_input_tokens": 30}
    (answer[-2] if stream else answer)["usage"]["iterations"] = [
        {"type": "compaction", **counts, "cache_creation_input_tokens": 4},
        {"type": "advisor_message", **counts},
        {"type": "message", "input_tokens": 10, "output_tokens": 5},
    ]
    with serve([answer]) as server:
        chat = sample.chat("anthropic")
        options = clients.options("anthropic", stream=stream)
        chat.run(clients.create("anthropic", server.url), **options)
    used = chat.usage
    assert (used.input_tokens, used.output_tokens, used.cached_tokens) == (
        1044,
        205,
        30,
    )
