"""`pause=True`: a run stops for approval, and goes on after a save and a load."""

import asyncio
import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.conversation.desk import WIRES


def statuses(request):
    return [json.loads(r.content).get("error", "ok") for r in request.results]


@pytest.mark.parametrize("wire", WIRES)
def test_calls_are_decided_one_by_one_and_run_once_in_order(desk, wire):
    turn = [
        desk.call("note", text="a"),
        desk.call("refund", cents=1),
        desk.call("refund", cents="many"),
        desk.call("refund", cents=2),
        desk.call("note", text="b"),
    ]
    model, chat = desk.model(wire, turn, "Done."), desk.chat(wire, pause=True)
    chat.run(model.create)
    assert (chat.stop, chat.done, desk.ran) == ("approval", True, [])
    first, second = chat.approvals
    assert (first.name, first.arguments, second.arguments) == (
        "refund",
        {"cents": 1},
        {"cents": 2},
    )

    chat = desk.reload(chat)
    chat.decide(second.id, True)
    chat.run(model.create)
    assert (chat.approvals, desk.ran) == ([first], [])

    chat = desk.reload(chat)
    chat.decide(first.id, False, "Too late.")
    chat = desk.reload(chat)
    assert (chat.run(model.create), chat.stop) == ("Done.", "answer")
    assert [arguments for _, arguments in desk.ran] == [
        {"text": "a"},
        {"cents": 2},
        {"text": "b"},
    ]
    assert statuses(model.requests[1]) == ["ok", "denied", "invalid", "ok", "ok"]
    assert "Too late." in model.requests[1].results[1].content


def paused(desk, *later, turn=None, wire="openai_chat"):
    model = desk.model(wire, turn or desk.call("refund", cents=1), *later)
    chat = desk.chat(wire, pause=True)
    chat.run(model.create)
    return chat, model


@pytest.mark.external
def test_it_is_decided_and_resumed_in_another_process(desk):
    chat, _ = paused(desk, wire="gemini")
    program = f"""
import sys
from {desk.pkg.__name__} import Conversation, Toolbox, desk, targets, testing
tools = Toolbox(desk.TOOLS["refund"].bind(lambda args: f"sent {{args.cents}}"))
chat = Conversation.load(targets.gemini, tools, sys.stdin.read())
chat.decide({chat.approvals[0].id!r}, True)
print(chat.run(testing.Model(targets.gemini, tools, lambda r: r.results[0].content).create))
"""
    folder = Path(desk.pkg.__path__[0]).parent
    command = [sys.executable, "-c", program]
    assert (
        subprocess.check_output(command, input=chat.save(), text=True, cwd=folder)
        == "sent 1\n"
    )


def test_a_decision_does_not_carry_over_to_a_later_call_with_the_same_id(desk):
    call = desk.pkg.Call("refund", {"cents": 1}, "call_0")
    chat, model = paused(desk, call, turn=call)
    (first,) = chat.approvals
    chat.decide(first.id, True)
    asyncio.run(chat.arun(model.acreate))
    assert (chat.stop, len(desk.ran)) == ("approval", 1)
    other, _ = paused(desk, turn=call)
    for later in (chat, other):
        with pytest.raises(ValueError, match="waits for a decision"):
            later.decide(first.id, True)


def test_the_toolboxs_own_approve_is_not_asked(desk):
    desk.toolbox = desk.toolbox_with(approve=lambda call: True)
    assert (paused(desk)[0].stop, desk.ran) == ("approval", [])


def test_the_policy_in_force_decides(desk):
    desk.toolbox = desk.toolbox_with(policy={"note": {"approval": True}})
    chat, _ = paused(desk, turn=desk.call("note", text="a"))
    assert [call.name for call in chat.approvals] == ["note"]


def test_a_refusal_holds_where_the_tool_needs_no_approval(desk):
    chat, model = paused(desk, "Fine.")
    chat.decide(chat.approvals[0].id, False)
    desk.toolbox = desk.toolbox_with(
        policy={"refund": {"effect": "write", "approval": False}}
    )
    desk.reload(chat).run(model.create)
    assert (desk.ran, statuses(model.requests[1])) == ([], ["denied"])


def test_a_call_that_must_follow_a_declined_one_is_skipped(desk):
    turn = [desk.call("notify"), desk.call("refund", cents=1)]
    chat, model = paused(desk, "Fine.", turn=turn)
    chat.decide(chat.approvals[0].id, False)
    chat.run(model.create)
    assert (desk.ran, statuses(model.requests[1])) == ([], ["skipped", "denied"])


def test_a_call_that_differs_from_what_was_approved_is_asked_again(desk):
    chat, model = paused(desk)
    chat.decide(chat.approvals[0].id, True)
    saved = json.loads(chat.save())
    saved["pending"][0]["arguments"] = {"cents": 900}
    chat = desk.pkg.Conversation.load(chat.target, desk.toolbox, saved)
    chat.run(model.create)
    assert ([call.arguments for call in chat.approvals], desk.ran) == (
        [{"cents": 900}],
        [],
    )


def test_a_call_that_its_check_refuses_is_not_asked(desk):
    def refuse(args):
        raise ValueError("Already refunded.")

    desk.toolbox = desk.toolbox_with(
        desk.recording("refund", check=refuse), without=["refund"]
    )
    chat, model = paused(desk, "Sorry.")
    assert (chat.stop, statuses(model.requests[1])) == ("answer", ["invalid"])


@pytest.mark.parametrize("wire", WIRES)
def test_a_new_message_declines_what_waits(desk, wire):
    turn = [
        desk.call("note", text="a"),
        *(desk.call("refund", cents=n) for n in (1, 2)),
    ]
    chat, model = paused(desk, "Fine.", turn=turn, wire=wire)
    chat.decide(chat.approvals[0].id, True)
    with pytest.raises(ValueError, match="empty"):
        chat.send("")
    assert chat.stop == "approval"
    chat.send("Never mind.")
    assert (chat.run(model.create), desk.ran) == ("Fine.", [])
    assert model.requests[1].prompt == "Never mind."
    history = json.dumps(chat.messages)
    assert (history.count("denied"), history.count("skipped")) == (2, 1)


def test_mistakes_raise(desk):
    chat, _ = paused(desk)
    (call,) = chat.approvals
    with pytest.raises(ValueError, match=call.id):
        chat.decide("other", True)
    with pytest.raises(TypeError, match="True or False"):
        chat.decide(call.id, "no")
    with pytest.raises(RuntimeError, match="decide"):
        chat.request()
    chat.decide(call.id, True)
    with pytest.raises(ValueError, match="waits for a decision"):
        chat.decide(call.id, False)
    with pytest.raises(RuntimeError, match="pending"):
        chat.send("The approved call has not run yet.")


def test_it_is_driven_step_by_step_through_saves(desk):
    script = [
        desk.call("note", text="a"),
        desk.call("refund", cents=1),
        desk.call("verdict", solved=True),
    ]
    model = desk.model("anthropic", *script)
    chat, trace = desk.chat("anthropic", pause=True, output=desk.verdict), []
    while chat.stop != "answer":
        for call in chat.approvals:
            chat.decide(call.id, True)
        asyncio.run(chat.astep(model.acreate))
        chat = desk.reload(chat)
        trace.append((len(model.requests), len(desk.ran)))
    assert trace == [(1, 0), (1, 1), (2, 1), (2, 2), (3, 2)]
    assert chat.output.solved is True
