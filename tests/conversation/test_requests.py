"""The user's own options are merged with the conversation's, and never changed."""

import copy
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.servers import clients


def test_a_targets_model_is_the_default(sample):
    chat = sample.chat("gateway")
    assert chat.request()["model"] == "house-model"
    assert chat.request(model="other")["model"] == "other"


def test_bedrock_takes_its_model_under_either_name(sample):
    chat = sample.chat("bedrock")
    assert chat.request(model="m") == chat.request(modelId="m")
    assert "model" not in chat.request(model="m")


def test_defaults_give_way(sample):
    assert sample.chat("anthropic").request()["max_tokens"] == 16_384
    assert sample.chat("anthropic").request(max_tokens=5)["max_tokens"] == 5
    assert sample.chat("gemini_interactions").request()["store"] is False
    assert sample.chat("gemini_interactions").request(store=True)["store"] is True
    request = sample.chat("openai_chat").request(stream=True, stream_options=None)
    assert "stream_options" not in request


def test_the_providers_own_tools_follow_ours(sample):
    ours, search = sample.target("openai").tools(sample.toolbox.tools), {
        "type": "web_search"
    }
    assert sample.chat("openai").request(tools=[search])["tools"] == [*ours, search]


def test_bedrocks_nested_options(sample):
    point = {"cachePoint": {"type": "default"}}
    options = {
        "modelId": "us.anthropic.claude",
        "system": [point],
        "toolConfig": {"tools": [point], "toolChoice": {"auto": {}}},
        "additionalModelRequestFields": {"top_k": 5},
    }
    before = copy.deepcopy(options)
    request = sample.chat("bedrock", system="Be brief.", max_turns=1).request(**options)
    assert request["system"] == [{"text": "Be brief."}, point]
    assert request["toolConfig"] == {
        "tools": [*sample.target("bedrock").tools(sample.toolbox.tools), point]
    }
    assert request["additionalModelRequestFields"] == {
        "top_k": 5,
        "tool_choice": {"type": "none"},
    }
    assert options == before


def test_geminis_config_in_camel_case(sample):
    config = {
        "maxOutputTokens": 5,
        "toolConfig": {"functionCallingConfig": {"mode": "AUTO"}},
    }
    request = sample.chat("gemini", choice="required").request(config=config)
    assert request["config"].keys() == {"max_output_tokens", "tool_config", "tools"}
    assert request["config"]["tool_config"] == {
        "function_calling_config": {"mode": "ANY"}
    }


def test_interactions_generation_config(sample):
    request = sample.chat("gemini_interactions", choice="required").request(
        generation_config={"seed": 1}
    )
    assert request["generation_config"] == {"seed": 1, "tool_choice": "any"}


def test_the_users_own_choice_stands_until_the_conversation_has_one(sample):
    serial = {"type": "auto", "disable_parallel_tool_use": True}

    def choice(**options):
        return sample.chat("anthropic", **options).request(tool_choice=serial)[
            "tool_choice"
        ]

    assert choice() == serial
    assert choice(choice=sample.toolbox.tools["pay"]) == {
        **serial,
        "type": "tool",
        "name": "pay",
    }
    assert choice(max_turns=1) == {"type": "none"}


@pytest.mark.parametrize("options", [{"input": "Hi"}, {"instructions": "Be long."}])
def test_what_cannot_be_merged_raises(sample, options):
    with pytest.raises(ValueError, match=next(iter(options))):
        sample.chat("openai", system="Be brief.").request(**options)


@pytest.mark.parametrize("wire", clients.SDK_WIRES)
def test_without_tools_there_is_no_list_and_no_choice(sample, wire):
    sample.toolbox = sample.pkg.Toolbox()
    assert "tool" not in str(sample.chat(wire, max_turns=1).request()).lower()


def test_a_wire_is_imported_only_when_it_is_used(sample):
    name = sample.pkg.__name__
    program = f"""
import sys
from {name} import targets
wires = lambda: {{m.rpartition(".")[2] for m in sys.modules if ".wires." in m}}
assert not wires() & {{"anthropic", "chat"}}, wires()
targets.anthropic.results([])
assert wires() & {{"anthropic", "chat"}} == {{"anthropic"}}, wires()
"""
    folder = Path(sample.pkg.__path__[0]).parent
    subprocess.run([sys.executable, "-c", program], cwd=folder, check=True, timeout=60)
