"""LiteLLM with the static JSON, against a loopback server."""

from functools import partial

import pytest

from tests.support.servers import Say, clients, serve

pytestmark = [
    pytest.mark.external,
    pytest.mark.filterwarnings("ignore:.*(ReadOnly|attribute on the instance)"),
]


@pytest.fixture
def converse(pkg, tools, ran):
    import litellm

    litellm.disable_hf_tokenizer_download = True

    def run(model, path="", stream=False):
        turns = [Say(calls=[("notes_edit", {"due": None})]), Say("Fine.")]
        with serve(turns) as server:
            create = partial(
                litellm.completion, api_base=server.url + path, api_key=clients.KEY
            )
            chat = pkg.Conversation(pkg.targets.openai_chat, tools, "Go.")
            assert chat.run(create, model=model, stream=stream) == "Fine."
        assert ran == [("notes.edit", {"due": None})]
        assert "Done." in server.seen[1].results[0].content
        return server.seen[0].body["tools"]

    return run


@pytest.mark.parametrize("stream", [False, True])
def test_openai_gets_the_static_json(pkg, tools, converse, stream):
    sent = converse("openai/gpt-4.1", "/v1", stream)
    assert sent == pkg.targets.openai_chat.tools(tools.tools)


def test_anthropic_gets_the_same_schemas_in_its_envelope(pkg, tools, converse):
    sent = converse("anthropic/claude-sonnet-4-5")
    static = pkg.targets.openai_chat.tools(tools.tools)
    assert [t["input_schema"] for t in sent] == [
        t["function"]["parameters"] for t in static
    ]


def test_gemini_gets_a_rewritten_schema(converse):
    [group] = converse("gemini/gemini-2.5-pro")
    sent = {f["name"]: f["parameters"] for f in group["function_declarations"]}
    assert sent["notes_edit"]["properties"]["tags"] == {"type": "object"}
    node = sent["plant"]["properties"]["tree"]
    assert node["properties"]["children"]["items"] == {"type": "object"}
