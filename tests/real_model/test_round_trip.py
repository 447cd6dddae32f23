"""A real model calls a tool and answers from its result. Run these with run.sh.

The model is tiny: it is offered one tool, and shows that the plumbing works.
"""

import os

import pytest

from tests.support.servers import clients

pytestmark = pytest.mark.real_model

SPEC = """
closed: true
tools:
  get_weather:
    description: Weather for a city.
    effect: read
    parameters: {type: object, required: [city], properties: {city: {type: string}}}
"""
TOKEN_LIMIT = {
    "openai_chat": "max_tokens",
    "openai": "max_output_tokens",
    "anthropic": "max_tokens",
}


@pytest.fixture(scope="module")
def pkg(build):
    return build({"weather": SPEC}, targets=list(TOKEN_LIMIT))


def ask(pkg, wire, stream, tokens, **settings):
    """The conversation, the cities that the handler was asked about, and the text."""
    cities, texts = [], []

    def get_weather(args):
        cities.append(args.city)
        return "sunny, 21 degrees"

    tools = pkg.Toolbox(pkg.weather.TOOLS["get_weather"].bind(get_weather))
    prompt = "What is the weather in Paris?"
    chat = pkg.Conversation(getattr(pkg.targets, wire), tools, prompt, **settings)
    create = clients.create(wire, os.environ["TOOLBAKE_LOCAL_MODEL_URL"])
    options = {**clients.options(wire, stream), TOKEN_LIMIT[wire]: tokens}
    chat.run(create, on_text=texts.append, **options)
    return chat, cities, texts


@pytest.mark.parametrize("stream", [False, True], ids=["whole", "streamed"])
@pytest.mark.parametrize("wire", TOKEN_LIMIT)
def test_a_round_trip(pkg, wire, stream):
    chat, cities, texts = ask(pkg, wire, stream, 80)
    assert (cities, chat.stop) == (["Paris"], "answer")
    assert "21" in chat.text
    assert "".join(texts) == chat.text
    assert (len(texts) > 1) == stream
    assert chat.usage.input_tokens > chat.usage.output_tokens > 0


@pytest.mark.parametrize("stream", [False, True], ids=["whole", "streamed"])
@pytest.mark.parametrize("wire", TOKEN_LIMIT)
def test_a_call_that_is_cut_off_does_not_run(pkg, wire, stream):
    chat, cities, _ = ask(pkg, wire, stream, 21, max_turns=2)
    assert cities == []
    # This server reports a cut-off response as completed, so its JSON is what is refused.
    assert (
        "not valid JSON" in str(chat.messages)
        if wire == "openai"
        else chat.stop == "cut_off"
    )
