"""What particular providers and models need in a request."""

import json

import pytest

from tests.conversation.sample import weather
from tests.support.servers import Say, rendered

CLAUDE_ON_BEDROCK = "us.anthropic.claude-opus-5-5"


@pytest.mark.parametrize(
    ("options", "limit"),
    [
        ({"model": "claude-opus-5-5"}, 16_384),
        ({"model": "claude-sonnet-4-5-20250929"}, 16_384),
        ({"model": "claude-opus-4-1-20250805"}, 4096),
        ({"model": "claude-3-haiku-20240307"}, 4096),
        ({"thinking": {"type": "enabled", "budget_tokens": 16_000}}, 20_096),
    ],
)
def test_claude_has_room_to_think(sample, options, limit):
    assert sample.chat("anthropic").request(**options)["max_tokens"] == limit


def test_so_it_has_on_bedrock(sample):
    def config(model, **given):
        request = sample.chat("bedrock").request(model=model, inferenceConfig=given)
        return request["inferenceConfig"]

    assert config(CLAUDE_ON_BEDROCK, topP=1) == {"topP": 1, "maxTokens": 16_384}
    assert config(CLAUDE_ON_BEDROCK, maxTokens=5) == {"maxTokens": 5}
    assert config("us.amazon.nova-micro-v1:0") == {}


@pytest.mark.parametrize("stream", [False, True])
def test_anthropics_container_is_saved_and_sent_back(sample, stream):
    reply = rendered("anthropic", weather("Paris"), stream=stream)
    (reply[-2]["delta"] if stream else reply)["container"] = {"id": "box"}
    chat = sample.chat("anthropic")
    chat.respond(sample.toolbox.run(chat.receive(reply)))
    chat.respond(
        sample.toolbox.run(chat.receive(rendered("anthropic", weather("Rome"), 1)))
    )
    chat = sample.load("anthropic", chat.save())
    assert chat.request()["container"] == "box"
    assert chat.request(container="mine")["container"] == "mine"
    assert chat.request(container={"skills": []})["container"] == {
        "skills": [],
        "id": "box",
    }


def test_a_server_timeout_is_resumed_with_its_token(sample):
    def timeout(**resumption):
        thought = {"type": "thinking", "thinking": "", "signature": "s"}
        details = {"resumption": resumption}
        return {
            "content": [thought],
            "stop_reason": "server_timeout",
            "stop_details": details,
        }

    chat = sample.chat("anthropic")
    chat.receive(timeout(type="available", token="T"))
    request = sample.load("anthropic", chat.save()).request(
        resumption={"type": "enabled"}
    )
    assert request["resumption"] == {"type": "enabled", "token": "T"}
    assert request["messages"][-1]["content"][0]["signature"] == "s"
    chat.respond(
        sample.toolbox.run(chat.receive(rendered("anthropic", weather("Rome"))))
    )
    assert "resumption" not in chat.request()
    chat.receive(timeout(type="unavailable"))
    assert chat.stop == "cut_off"


def after_an_image(sample, wire, model, media_type="image/png"):
    chat = sample.chat(wire)
    chat.request(model=model)
    (call,) = chat.receive(rendered(wire, weather("Paris")))
    image = sample.pkg.Image(b"data", media_type)
    chat.respond([sample.pkg.Result(call, "ok", "Here.", images=(image,))])
    return chat.messages[2:]


def test_bedrock_puts_an_image_in_the_result_only_for_claude_and_nova(sample):
    for model in (CLAUDE_ON_BEDROCK, "us.amazon.nova-pro-v1:0"):
        (message,) = after_an_image(sample, "bedrock", model)
        assert "image" in message["content"][0]["toolResult"]["content"][1]
    results, _, images = after_an_image(sample, "bedrock", "qwen.qwen3-vl-235b-a22b")
    assert results["content"][0]["toolResult"]["content"] == [{"text": "Here."}]
    assert "image" in images["content"][1]


@pytest.mark.parametrize(
    ("wire", "model", "media_type", "sent"),
    [
        ("ollama", "m", "image/png", True),
        ("ollama", "m", "image/gif", False),
        ("deepseek", "deepseek-flash", "image/gif", True),
        ("deepseek", "deepseek-v4-pro", "image/png", False),
    ],
)
def test_an_image_is_sent_where_it_is_taken(sample, wire, model, media_type, sent):
    text = json.dumps(after_an_image(sample, wire, model, media_type))
    assert ("image_url" in text, "left out" in text) == (sent, not sent)


def test_moonshot_is_asked_in_words_for_a_call(sample):
    request = sample.chat("moonshot", choice="pay").request()
    assert "tool_choice" not in request
    assert request["messages"][-1]["content"] == "Call pay now."
    assert sample.chat("moonshot", choice="none").request()["tool_choice"] == "none"


def test_responses_echoes_no_creator_and_names_the_caller(sample):
    caller = {"type": "program", "caller_id": "p1"}
    reply = rendered("openai", weather("Paris"))
    reply["output"][0] |= {"created_by": "someone", "caller": caller}
    chat = sample.chat("openai")
    chat.receive(reply)
    chat = sample.load("openai", chat.save())
    chat.respond(sample.toolbox.run(chat.pending))
    _, call, result = chat.messages
    assert "created_by" not in call
    assert call["caller"] == result["caller"] == caller
    target = sample.target("openai")
    assert target.results(sample.toolbox.run(target.calls(reply))) == [result]


def test_the_newest_gpt_models_get_the_system_prompt_where_it_is_cached(sample):
    chat = sample.chat("openai", system="Be brief.")
    assert chat.request(model="gpt-5.6")["instructions"] == "Be brief."
    request = chat.request(model="gpt-6.2-sol")
    assert request["input"][0] == {"role": "developer", "content": "Be brief."}
    assert "instructions" not in request


def test_a_forced_tool_is_not_deferred_on_responses(sample):
    saved = json.loads(sample.chat("openai", choice="pay").save())
    saved["tools"][-1]["defer_loading"] = True
    saved["tools"].append({"type": "tool_search"})
    chat = sample.load("openai", saved, refresh_tools=False)
    assert chat.request()["tools"] == sample.target("openai").tools(
        sample.toolbox.tools
    )
    chat.respond(
        sample.toolbox.run(chat.receive(rendered("openai", Say(calls=[("pay", {})]))))
    )
    assert chat.request()["tools"] == saved["tools"]


def test_gemini_is_told_of_built_in_tools_beside_ours(sample):
    def tool_config(model, tool):
        request = sample.chat("gemini").request(model=model, config={"tools": [tool]})
        return request["config"].get("tool_config")

    flag = {"include_server_side_tool_invocations": True}
    assert tool_config("gemini-3.8-flash", {"googleSearch": {}}) == flag
    assert tool_config("gemini-2.5-flash", {"googleSearch": {}}) is None
    assert tool_config("gemini-3.8-flash", print) is None
