"""`max_calls` and `max_tokens`."""

import asyncio
import json

import pytest

from tests.conversation.desk import TARGETS, accepted
from tests.conversation.test_histories import CALL
from tests.support.servers import Say, rendered


def notes(desk, count):
    return [desk.call("note", text=str(number)) for number in range(count)]


def spending(desk, wire, *script):
    """Each reply takes 100 tokens."""
    return desk.model(wire, *script, usage=desk.pkg.Usage(90, 10))


@pytest.mark.parametrize(
    ("options", "ran", "stop"),
    [({}, 0, "budget"), ({"max_calls": None}, 101, "answer")],
)
def test_the_default_stops_a_runaway_reply(desk, options, ran, stop):
    chat = desk.chat("anthropic", **options)
    chat = desk.reload(chat)
    chat.run(desk.model("anthropic", notes(desk, 101), "Done.").create)
    assert (len(desk.ran), chat.stop) == (ran, stop)


@pytest.mark.parametrize("limit", [{"max_calls": 3}, {"max_tokens": 199}], ids=str)
@pytest.mark.parametrize("wire", TARGETS)
def test_the_reply_that_passes_runs_nothing_and_send_goes_on(desk, wire, limit):
    two = notes(desk, 2)
    model = spending(desk, wire, two, two, notes(desk, 3), "Done.")
    chat = desk.chat(wire, **limit)
    chat.run(model.create)
    assert (chat.stop, len(desk.ran), len(model.requests)) == ("budget", 2, 2)

    chat = desk.reload(chat)
    assert (chat.stop, chat.pending) == ("budget", [])
    chat.send("Finish it.")
    assert (chat.run(model.create), chat.stop, len(desk.ran)) == ("Done.", "answer", 5)
    told = model.requests[2].results
    assert [r.is_error and "did not run" in r.content for r in told] == [True, True]


def test_it_holds_in_async_code_and_in_a_loop_of_the_users(desk):
    chat = desk.chat("gemini", max_calls=1)
    asyncio.run(chat.arun(desk.model("gemini", notes(desk, 2)).acreate))
    own, model = desk.chat("gemini", max_calls=1), desk.model("gemini", notes(desk, 2))
    while not own.done:
        own.respond(desk.toolbox.run(own.receive(model.create(**own.request()))))
    assert (chat.stop, own.stop, desk.ran) == ("budget", "budget", [])
    assert own.messages == chat.messages


@pytest.mark.parametrize("limit", [{"max_calls": 1}, {"max_tokens": 100}], ids=str)
def test_it_lasts_through_a_pause_a_save_and_a_switch(desk, limit):
    refund = desk.call("refund", cents=1)
    chat = desk.chat("anthropic", pause=True, **limit)
    chat.run(spending(desk, "anthropic", refund).create)
    chat = desk.reload(chat)
    chat.decide(chat.approvals[0].id, True)
    chat.switch(desk.target("bedrock"))
    chat.run(spending(desk, "bedrock", refund).create)
    assert (chat.stop, chat.approvals, len(desk.ran)) == ("budget", [], 1)


def test_an_answer_is_taken_whatever_it_cost(desk):
    chat = desk.chat("anthropic", max_tokens=1)
    chat.run(spending(desk, "anthropic", "Done.").create)
    assert (chat.stop, chat.text) == ("answer", "Done.")
    chat = desk.chat("anthropic", max_tokens=1, max_calls=0, output=desk.verdict)
    chat.run(spending(desk, "anthropic", desk.call("verdict", solved=True)).create)
    assert (chat.stop, chat.output.solved) == ("answer", True)


def test_calls_of_the_output_tool_are_not_counted(desk):
    chat = desk.chat("anthropic", max_calls=1, output=desk.verdict)
    script = [desk.call("verdict"), notes(desk, 1), desk.call("verdict", solved=True)]
    chat.run(desk.model("anthropic", *script).create)
    assert (chat.stop, len(desk.ran)) == ("answer", 1)


def test_an_answer_beside_calls_that_did_not_run_is_not_taken(desk):
    chat = desk.chat("anthropic", max_calls=1, max_turns=2, output=desk.verdict)
    turn = [*notes(desk, 2), desk.call("verdict", solved=True)]
    chat.run(desk.model("anthropic", turn).create)
    assert (chat.stop, chat.output, desk.ran) == ("budget", None, [])
    assert "No other tool can be called" not in chat.save()


@pytest.mark.parametrize("case", ["prose", "invalid answer", "call as text"])
def test_the_model_is_not_asked_again_past_the_tokens(desk, case):
    turn = {"prose": "Hm.", "invalid answer": desk.call("verdict")}.get(case, CALL)
    output = None if case == "call as text" else desk.verdict
    chat = desk.chat("ollama", max_tokens=99, output=output)
    chat.run(spending(desk, "ollama", turn).create)
    assert chat.stop == "budget" and chat.messages[-1]["role"] != "user"
    chat.send("Again.")
    accepted("ollama", chat.request())


def test_a_turn_that_the_provider_paused_does_not_go_on_past_the_tokens(desk):
    chat = desk.chat("anthropic", max_tokens=14)
    chat.receive(rendered("anthropic", Say("So")) | {"stop_reason": "pause_turn"})
    assert chat.stop == "budget"


def test_a_reply_without_usage_is_pointed_out(desk, caplog):
    desk.chat("ollama", max_tokens=5).run(desk.model("ollama", "Hi.").create)
    assert "reports no usage" in caplog.text


def test_a_save_without_budgets_gets_the_defaults(desk):
    saved = json.loads(desk.chat("anthropic").save())
    budgets = ("max_calls", "calls", "max_tokens", "tokens")
    old = {key: saved[key] for key in saved if key not in budgets} | {"version": 2}
    chat = desk.pkg.Conversation.load(desk.target("anthropic"), desk.toolbox, old)
    assert json.loads(chat.save()) == saved


@pytest.mark.parametrize(
    "options",
    [
        {"max_calls": -1},
        {"max_calls": True},
        {"max_calls": 0, "choice": "required"},
        {"max_tokens": 0},
        {"max_tokens": 1e4},
        {"max_tokens": "9"},
    ],
    ids=str,
)
def test_a_limit_that_makes_no_sense_is_refused(desk, options):
    with pytest.raises(ValueError, match=f"{next(iter(options))} must be a whole"):
        desk.chat("anthropic", **options)
