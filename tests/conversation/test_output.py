"""`output=tool`: a typed final answer."""

import asyncio
import json

import pytest

from tests.conversation.desk import TARGETS, accepted


@pytest.mark.parametrize("wire", TARGETS)
def test_mistakes_go_back_to_the_model_and_a_valid_call_ends_the_run(desk, wire):
    script = [
        "It is solved.",
        desk.call("verdict", solved="sure"),
        desk.call("verdict", solved=True),
    ]
    model = desk.model(wire, *script, desk.call("verdict", solved=False))
    chat = desk.chat(wire, output=desk.verdict)
    chat.run(model.create)
    assert (chat.stop, chat.output) == (
        "answer",
        desk.pkg.desk.VerdictArgs(solved=True),
    )
    assert (
        "verdict" in model.requests[0].tools and "verdict" in model.requests[1].prompt
    )
    assert model.requests[2].results[0].is_error
    assert desk.reload(chat).output == chat.output

    chat.send("Sure?")
    assert chat.output is None
    asyncio.run(chat.arun(model.acreate, stream=True))
    assert chat.output.solved is False


@pytest.mark.parametrize(
    ("wire", "options", "forced"),
    [
        ("openai_strict", {}, True),
        ("mistral", {}, True),
        ("gemini_interactions", {}, True),
        (
            "anthropic",
            {"model": "claude-sonnet-5", "thinking": {"type": "adaptive"}},
            True,
        ),
        (
            "anthropic",
            {"model": "claude-sonnet-4-6", "thinking": {"type": "enabled"}},
            False,
        ),
        ("anthropic", {"model": "claude-opus-5-5"}, False),
        ("bedrock", {"model": "us.amazon.nova-pro-v1:0"}, True),
        ("bedrock", {"model": "us.anthropic.claude-sonnet-5-5"}, False),
        ("bedrock", {"model": "meta.llama4-scout-v1:0"}, False),
        ("deepseek", {"model": "deepseek-flash"}, False),
        ("deepseek", {"extra_body": {"thinking": {"type": "disabled"}}}, True),
        ("moonshot", {}, False),
        ("ollama", {}, False),
    ],
)
def test_the_last_turn_forces_it_where_the_provider_allows(desk, wire, options, forced):
    model = desk.model(wire, desk.call("note", text="a"), "No.")
    chat = desk.chat(wire, output=desk.verdict, max_turns=2)
    chat.run(model.create, **options)
    choices = [accepted(wire, request.body).choice for request in model.requests]
    assert choices == ["auto", "verdict" if forced else "auto"]
    assert "Call verdict now" in model.requests[1].results[0].content
    assert (chat.stop, chat.output) == ("max_turns", None)


def test_on_the_last_turn_only_the_answer_counts(desk):
    model = desk.model(
        "ollama", [desk.call("note", text="a"), desk.call("verdict", solved=True)]
    )
    chat = desk.chat("ollama", output=desk.verdict, max_turns=1)
    chat.run(model.create)
    assert (chat.stop, chat.output.solved, desk.ran) == ("answer", True, [])


def test_calls_beside_the_answer_run_and_a_failure_sends_it_back(desk):
    answer = desk.call("verdict", solved=True)
    model = desk.model(
        "anthropic",
        [desk.call("refund", cents=1), answer],
        [answer, desk.call("note", text="a")],
    )
    chat = desk.chat("anthropic", output=desk.verdict)
    chat.run(model.create)
    assert [json.loads(r.content)["error"] for r in model.requests[1].results] == [
        "denied",
        "skipped",
    ]
    assert (chat.stop, desk.ran) == ("answer", [("note", {"text": "a"})])


def test_a_bound_output_tool_is_checked_and_its_handler_is_not_run(desk):
    async def needs_summary(args):
        loops.append(asyncio.get_running_loop())
        if not args.summary:
            raise ValueError("Give a summary.")

    async def main():
        await chat.arun(model.acreate)
        return asyncio.get_running_loop()

    loops = []
    desk.toolbox = desk.toolbox_with(desk.recording("verdict", check=needs_summary))
    model = desk.model(
        "gemini",
        desk.call("verdict", solved=True),
        desk.call("verdict", solved=True, summary="Paid."),
    )
    chat = desk.chat("gemini", output=desk.verdict)
    assert [asyncio.run(main())] * 2 == loops
    assert "Give a summary." in model.requests[1].results[0].content
    assert (chat.output.summary, desk.ran) == ("Paid.", [])


def test_in_the_users_own_loop(desk):
    model = desk.model(
        "openai_strict",
        desk.call("verdict"),
        [desk.call("note", text="a"), desk.call("verdict", solved=True)],
    )
    chat = desk.chat("openai_strict", output=desk.verdict)
    while not chat.done:
        chat.respond(desk.toolbox.run(chat.receive(model.create(**chat.request()))))
    assert (chat.output.solved, len(desk.ran)) == (True, 1)


def test_mistakes_raise(desk):
    with pytest.raises(TypeError, match="output is a tool"):
        desk.chat("anthropic", output="verdict")
    with pytest.raises(ValueError, match="forbid the output tool"):
        desk.chat("anthropic", output=desk.verdict, choice="none")
    with pytest.raises(ValueError, match="without an output tool"):
        desk.reload(desk.chat("anthropic"), output=desk.verdict)
    saved = json.loads(desk.chat("anthropic", output=desk.verdict).save())
    saved["output_tool"]["name"] = "gone"
    with pytest.raises(ValueError, match="desk.gone.*output="):
        desk.pkg.Conversation.load(desk.target("anthropic"), desk.toolbox, saved)
