"""Every recorded HTTP reply, as a plain dict and through the provider's SDK."""

import base64
import json

import pytest

from tests.support.servers import clients, serve
from tests.wires.reading import begun, received, said, target
from tests.wires.recordings import recordings
from toolbake.runtime.agent.wires.data import ReplyError

pytestmark = pytest.mark.shared

PARIS = ("get_weather", {"city": "Paris"})
HERE = {"location": "San Francisco"}
RATE = ("get_exchange_rate", {"from_currency": "USD", "to_currency": "EUR"})
COUNTRY = ("get_user_country", {})
TOPIC = ("generate_topic", {})
FAMILY = ["Alice", "Bob", "Charlie", "Daisy"]

# For each reply: its calls, or how its answer begins, or (the stop,), or ReplyError.
EXPECTED = {
    "anthropic/error_result": [[("stock_lookup", {"symbol": "AAPL"})]],
    "anthropic/image_result": ["I received an image"],
    "anthropic/parallel_calls": [
        [("retrieve_entity_info", {"name": n}) for n in FAMILY],
        "Based on",
    ],
    "anthropic/stream_no_arguments": [[("updateIssueList", {})]],
    "anthropic/stream_tool_search": [[RATE], "The current exchange rate"],
    "anthropic/thinking_signature": [[COUNTRY], "Based on"],
    "bedrock/error_result": ["<thinking> It appears"],
    "bedrock/server_tool_use": [[("final_result", {"result": 7006652.0})]],
    "bedrock/stream_round_trip": [
        [("get_temperature", {"city": "Paris"})],
        "The current temperature",
    ],
    "bedrock/thinking_signature": [[COUNTRY], "Based on"],
    "cohere/parallel_calls": [
        [("weather", HERE), ("cityAttractions", {"city": "San Francisco"})]
    ],
    "cohere/round_trip": [[PARIS], "The weather in Paris"],
    "cohere/stream_no_arguments": [[("currentTime", {})]],
    "gemini/error_result": [[("get_capital", {"country": "La France"})]],
    "gemini/image_result": ["I have retrieved"],
    "gemini/max_tokens_no_parts": [("cut_off",)],
    "gemini/parallel_calls_no_ids": [[TOPIC] * 3, [TOPIC]],
    "gemini/stream_call_with_id": [[COUNTRY], '{\n  "city": "Mexico City"'],
    "gemini/stream_thought_signature": [
        [("get_country", {})],
        "The capital of Mexico is",
    ],
    "gemini/vertex_blocked_prompt": [("refused",)],
    "gemini/vertex_unexpected_tool_call": [("failed",)],
    "gemini_interactions/call_then_answer": [[("getWeather", HERE)], "The weather in"],
    "gemini_interactions/stream_call": [[("getWeather", HERE)]],
    "mistral/round_trip": [[PARIS], "The current weather"],
    "mistral/stream_fragments_empty_name": [
        [("webSearchTool", {"query": "current Berlin weather"})]
    ],
    "mistral/stream_whole_call_no_index": [[("weather", HERE)]],
    "ollama/openai_compatible_call": [
        [("final_result", {"city": "Paris", "country": "France"})]
    ],
    "openai_chat/image_result_in_user_message": ["The image is"],
    "openai_chat/parallel_calls": [
        [("delete_file", {"path": ".env"}), ("create_file", {"path": "test.txt"})],
        "The file",
    ],
    "openai_chat/stream_parallel_calls": [
        [("get_country", {}), ("get_product_name", {})]
    ],
    "openai_chat/stream_round_trip": [
        [("get_capital", {"country": "UK"})],
        "The capital of the UK",
    ],
    "openai_chat/tool_choice_none": ["I can't fetch"],
    "openai_compatible/bedrock_responses_reused_call_id": [[("second_tool", {})]],
    "openai_compatible/deepseek_reasoning_content_parallel": [
        [("get_player_name", {}), ("roll_dice", {})]
    ],
    "openai_compatible/gemini_empty_call_id": [
        [("get_current_time", {})],
        "The current time",
    ],
    "openai_compatible/groq_error_400_arguments_fail_schema": [ReplyError],
    "openai_responses/error_400_orphan_reasoning": [ReplyError],
    "openai_responses/image_result": ["I used the"],
    "openai_responses/parallel_calls": [
        [("get_location", {"loc_name": n}) for n in ("Londos", "London")],
        "It seems",
    ],
    "openai_responses/reasoning_round_trip": [[PARIS], "Currently"],
    "openai_responses/stream_reasoning_phase": [
        [("get_capital", {"country": "PotatoLand"})]
    ],
    "openai_responses/tool_search": [[RATE], "Current rate"],
    "xai/rest_reasoning_call": [[("weather", HERE)]],
}
SIGNED = (
    "signature",
    "thoughtSignature",
    "thought_signature",
    "encrypted_content",
    "reasoning_content",
    "reasoning",
    "phase",
    "namespace",
    "tool_plan",
)


def test_no_recording_is_left_out(shared):
    assert recordings(shared).keys() == EXPECTED.keys()


@pytest.mark.parametrize("through_sdk", [False, True], ids=["dict", "sdk"])
@pytest.mark.parametrize("name", EXPECTED)
def test_a_recording_is_read(shared, name, through_sdk):
    wire, replies, _ = recordings(shared)[name]
    for reply, expected in zip(replies, EXPECTED[name], strict=True):
        if expected is ReplyError:
            with pytest.raises(ReplyError) as raised:
                target(wire).calls(reply)
            assert reply["error"]["message"][:30] in str(raised.value)
            continue
        chat, text = _read(wire, reply, through_sdk)
        assert text == chat.text
        calls = expected if isinstance(expected, list) else []
        assert said(chat.pending) == said(target(wire).calls(reply)) == calls
        if isinstance(expected, tuple):
            assert (chat.stop,) == expected
            assert len(chat.messages) == 1
            continue
        assert chat.stop == (None if calls else "answer")
        assert calls or chat.text.startswith(expected)
        assert _signatures(chat.messages) == _signatures(_turn_in(wire, reply))
        assert chat.usage == received(wire, reply).usage


@pytest.mark.parametrize("name", EXPECTED)
def test_a_whole_turn_is_echoed_as_it_came(shared, name):
    wire, replies, _ = recordings(shared)[name]
    for reply, expected in zip(replies, EXPECTED[name], strict=True):
        if isinstance(reply, dict) and isinstance(expected, (str, list)):
            echoed = received(wire, reply).messages[1:]
            assert _bare(echoed) == _bare(_turn_in(wire, reply))


@pytest.mark.parametrize(
    "name",
    [
        "anthropic/stream_tool_search",
        "bedrock/stream_round_trip",
        "openai_chat/stream_round_trip",
    ],
)
def test_a_streamed_turn_is_the_one_that_the_provider_took_back(shared, name):
    wire, replies, requests = recordings(shared)[name]
    echoed = received(wire, replies[0]).messages[1]
    assert _bare(echoed, "caller") == _bare(requests[1]["messages"][1])


@pytest.mark.parametrize(
    ("name", "tokens"),
    [
        ("anthropic/stream_tool_search", (1591, 175, 0)),
        ("bedrock/stream_round_trip", (471, 91, 0)),
        ("cohere/stream_no_arguments", (1445, 43, 704)),
        ("gemini/stream_thought_signature", (29, 10 + 202, 0)),
        ("gemini_interactions/stream_call", (53, 15 + 65, 0)),
        ("mistral/round_trip", (77, 12, 76)),
        ("openai_chat/stream_parallel_calls", (364, 40, 0)),
        ("openai_responses/reasoning_round_trip", (50, 81, 0)),
        ("xai/rest_reasoning_call", (291, 506 - 291, 244)),
    ],
)
def test_usage(shared, name, tokens):
    wire, replies, _ = recordings(shared)[name]
    usage = received(wire, replies[0]).usage
    assert (usage.input_tokens, usage.output_tokens, usage.cached_tokens) == tokens


def _read(wire, reply, through_sdk):
    chat = begun(wire)
    if not through_sdk:
        return chat, "".join(chat.stream(reply))
    stream = isinstance(reply, list)
    with serve([reply]) as server:
        create = clients.create(wire, server.url, stream=stream)
        request = chat.request(**clients.options(wire, stream))
        return chat, "".join(chat.stream(create(**request)))


def _turn_in(wire, reply):
    if isinstance(reply, list):
        done = [
            e["item"] for e in reply if e.get("type") == "response.output_item.done"
        ]
        return done or _joined_plan(reply) or reply
    match wire:
        case "openai":
            return reply["output"]
        case "anthropic":
            return [{"role": "assistant", "content": reply["content"]}]
        case "gemini":
            return [reply["candidates"][0]["content"]]
        case "gemini_interactions":
            return reply["steps"]
        case "bedrock":
            return [reply["output"]["message"]]
        case "cohere":
            return [reply["message"]]
    return [reply["choices"][0]["message"]]


def _joined_plan(events):
    plans = [
        e["delta"]["message"]["tool_plan"]
        for e in events
        if e.get("type") == "tool-plan-delta"
    ]
    return plans and {"tool_plan": "".join(plans)}


def _signatures(value):
    values = set()

    def note(data):
        for key in SIGNED:
            if data.get(key) and isinstance(data[key], str):
                # google-genai writes the same bytes in URL-safe base64.
                same = base64.urlsafe_b64decode if key == "thoughtSignature" else str
                values.add(same(data[key]))

    json.loads(json.dumps(value), object_hook=note)
    return values


def _bare(value, *ignored):
    """Without what the echo may mend: nulls, and a Chat call's index, type and empty id."""

    def bare(data):
        if "function" in data:
            made_up = len(data["id"]) in (0, 9)
            return {**data, "index": 0, "type": "", **({"id": ""} if made_up else {})}
        return {k: v for k, v in data.items() if v is not None and k not in ignored}

    return json.loads(json.dumps(value), object_hook=bare)
