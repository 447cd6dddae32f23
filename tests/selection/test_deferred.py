"""`defer: true` leaves a tool for the provider's own search to load."""

import json
from pathlib import Path

import pytest

from tests.support.servers import Say, clients, serve
from tests.wires.recordings import recordings

SPEC = """
closed: true
defaults: {defer: true}
tools:
  get_exchange_rate:
    description: The exchange rate between two currencies.
    parameters:
      required: [from_currency, to_currency]
      properties:
        from_currency: {type: string}
        to_currency: {type: string}
  get_time: {description: The time now., defer: false}
"""
SEARCH = {
    "openai": "tool_search",
    "openai_strict": "tool_search",
    "anthropic": "tool_search_tool_bm25_20251119",
    "anthropic_strict": "tool_search_tool_bm25_20251119",
    "gemini_interactions": "tool_search",
}
OTHERS = ["openai_chat", "gemini", "bedrock", "mcp"]
CALL = ("get_exchange_rate", {"from_currency": "USD", "to_currency": "EUR"})


@pytest.fixture(scope="module")
def bank(build):
    later = "tools: {audit: {description: Check the books., defer: true}}"
    return build({"money": SPEC, "later": later}, targets=[*SEARCH, *OTHERS])


@pytest.fixture
def tools(bank):
    return bank.Toolbox([t.bind(lambda _: "0.92") for t in bank.money.TOOLS.values()])


@pytest.mark.parametrize("name", SEARCH)
def test_one_search_tool_follows_the_deferred_ones(bank, tools, name):
    target = getattr(bank.targets, name)
    path = Path(bank.__path__[0], "schemas", name, "money.json")
    assert target.tools(tools)[-2]["name"] == "read_result"
    assert target.tools(tools.tools) == json.loads(path.read_bytes())
    *entries, search = target.tools(bank.money, bank.later)
    entries = [each for entry in entries for each in entry.get("tools", [entry])]
    assert [entry.get("defer_loading") for entry in entries] == [True, None, True]
    assert search["type"] == SEARCH[name]
    assert [entry["name"] for entry in target.tools(tools.select("time"))] == [
        "get_time",
        "read_result",
    ]


@pytest.mark.parametrize("name", OTHERS)
def test_other_targets_send_the_tool_as_usual(bank, name):
    text = json.dumps(getattr(bank.targets, name).tools(bank.money))
    assert "get_exchange_rate" in text and "defer" not in text and "search" not in text


@pytest.mark.external
@pytest.mark.parametrize("wire", ["openai", "anthropic", "gemini_interactions"])
def test_the_sdk_sends_the_marks(bank, tools, wire):
    target = getattr(bank.targets, wire)
    with serve([Say(calls=[CALL]), Say("Done.")]) as server:
        chat = bank.Conversation(target, tools, "USD to EUR?")
        chat.run(clients.create(wire, server.url), **clients.options(wire))
    assert server.seen[0].body["tools"] == target.tools(tools.tools)
    assert server.seen[1].results[0].content == "0.92"


@pytest.mark.shared
@pytest.mark.parametrize(
    "name", ["openai_responses/tool_search", "anthropic/stream_tool_search"]
)
def test_a_recorded_search_leads_to_the_handler(bank, tools, shared, name):
    wire, replies, requests = recordings(shared)[name]
    target = getattr(bank.targets, wire)
    assert target.tools(tools)[-1] in requests[0]["tools"]
    with serve(replies) as server:
        chat = bank.Conversation(target, tools, "USD to EUR?")
        options = clients.options(wire, stream=isinstance(replies[0], list))
        chat.run(clients.create(wire, server.url), **options)
    assert server.seen[1].results[0].content == "0.92"
    body = server.seen[1].body
    assert "tool_search" in json.dumps(body.get("input") or body["messages"])
