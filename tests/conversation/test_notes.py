"""Our own notes in a history are known by their mark, and `trim` keeps system messages."""

import json

import pytest

from tests.conversation.desk import PNG, TARGETS, accepted
from tests.conversation.test_histories import CALL
from toolbake.runtime.agent import history
from toolbake.runtime.agent.wires import model_wire
from toolbake.runtime.agent.wires.model_wire import MARK

NOTES = [
    model_wire.ANSWER_NOW,
    model_wire.GO_ON,
    f"Images from call 1, photo:{MARK}",
    history.REAL_CALL,
    history.EARLIER_MESSAGES,
    history.REMINDER.format("verdict"),
]
SAVED_MARK = json.dumps(MARK)[1:-1]
MODELS = {"bedrock": "meta.llama4", "gemini": "gemini-2.5-pro"}  # images go apart


def carried(desk, chat, way):
    """The conversation, after it has gone one way of keeping it."""
    wire, target = chat.target.name, chat.target
    if way == "history":
        return desk.chat(wire, None, history=chat.messages)
    if way == "switch":
        chat.switch(desk.target("gemini_interactions"))
        chat.switch(target, model=MODELS.get(wire))
        return chat
    saved = chat.save()
    if way == "old save":
        saved = json.loads(saved.replace(SAVED_MARK, "")) | {"version": 2}
    return desk.pkg.Conversation.load(target, desk.toolbox, saved)


@pytest.mark.parametrize("way", ["save", "history", "switch"])
@pytest.mark.parametrize("wire", ["anthropic", "bedrock", "mistral", "ollama"])
def test_a_user_who_types_or_pastes_a_note_is_a_user(desk, wire, way):
    typed = [note.removesuffix(MARK) for note in NOTES]
    chat = desk.chat(wire)
    for prompt in [*typed, *NOTES, [NOTES[0] + MARK]]:
        chat.run(desk.model(wire, "OK.").create)
        chat.send(prompt)
    chat = carried(desk, chat, way)
    assert len(chat.messages) == 27
    for turns in range(13, 0, -1):
        chat.trim(turns=turns)
        assert len(chat.messages) == 2 * turns - 1
    assert MARK not in str(chat.messages) and typed[0] in str(chat.messages)


def with_notes(desk, wire):
    """Two messages of the user's, each followed by all the notes that the wire has."""
    chat = desk.chat(wire, "One", max_turns=3)
    for following in ("Two", None):
        first = CALL if wire == "ollama" else desk.call("note", text="a")
        model = desk.model(wire, first, desk.call("photo"), "Done.")
        chat.run(model.create, model=MODELS.get(wire, wire))
        assert SAVED_MARK not in json.dumps(
            [r.body for r in model.requests], default=repr
        )
        if following:
            chat.send(following)
    return chat


@pytest.mark.parametrize("way", ["save", "old save", "history", "switch"])
@pytest.mark.parametrize("wire", ["bedrock", "gemini", "mistral", "ollama"])
def test_a_note_is_never_the_user(desk, wire, way):
    chat = with_notes(desk, wire)
    before = chat.messages
    assert SAVED_MARK in chat.save()
    chat = carried(desk, chat, way)
    assert way == "switch" or chat.messages == before
    chat.trim(turns=1)
    assert "Two" in str(chat.messages[0])
    chat.switch(desk.target("anthropic"))
    chat.send("Three")
    model = desk.model("anthropic", "Bye.")
    chat.run(model.create)
    assert "No more tools" not in str(model.requests[0].body)
    assert "Images from" not in str(model.requests[0].body)


def test_a_reminder_is_a_note_in_an_old_save_too(desk):
    chat = desk.chat("anthropic", output=desk.verdict)
    model = desk.model("anthropic", "Prose.", desk.call("verdict", solved=True))
    chat.run(model.create)
    assert model.requests[1].prompt == NOTES[-1].removesuffix(MARK)
    assert carried(desk, chat, "old save").messages == chat.messages
    chat.trim(turns=1)
    assert chat.messages[0]["content"] == "Help."


def test_go_on_is_the_users_in_an_old_save(desk):
    chat = desk.chat("bedrock")
    for _ in range(2):
        chat.run(desk.model("bedrock", "OK.").create)
        chat.send("Go on.")
    assert carried(desk, chat, "old save").messages == chat.messages


@pytest.mark.parametrize("wire", TARGETS)
def test_results_for_a_loop_of_the_users_have_no_mark(desk, wire):
    call, image = desk.pkg.Call("photo", id="a"), desk.pkg.Image(PNG)
    result = desk.pkg.Result(call, "ok", "Here.", images=(image,))
    assert SAVED_MARK not in json.dumps(
        desk.target(wire).results([result]), default=repr
    )


def test_a_prompt_of_the_mark_alone_is_empty(desk):
    with pytest.raises(ValueError, match="empty"):
        desk.chat("anthropic", MARK)


def said(role, text, **more):
    return {"role": role, "content": text, **more}


def contents(messages):
    return [message["content"] for message in messages]


INSTRUCTED = [
    said("user", "One"),
    said("system", "In French."),
    said("assistant", "Un."),
    said("user", "Two"),
    said("system", "Briefly."),
    said("assistant", "Deux."),
]


def test_anthropic_gets_a_trimmed_system_entry_behind_the_users_turn(desk):
    chat = desk.chat("anthropic", "Three", history=INSTRUCTED)
    chat.trim(turns=2)
    assert contents(chat.messages) == [
        "Two",
        "In French.",
        "Briefly.",
        "Deux.",
        "Three",
    ]
    chat.trim(turns=1)
    assert contents(chat.request()["messages"]) == ["Three", "In French.", "Briefly."]

    # A refused reply leaves nothing behind the entries, and then the user speaks again.
    model = desk.pkg.testing.Model(chat.target, [], [desk.pkg.testing.Refusal()])
    chat.run(model.create)
    chat.send("Four")
    sent = chat.request()["messages"]
    assert contents(sent) == ["Three", "Four", "In French.", "Briefly."]


def test_one_that_an_earlier_release_left_in_front_is_sent_in_place(desk):
    chat = desk.chat("anthropic", None, history=[INSTRUCTED[1], INSTRUCTED[3]])
    assert contents(chat.request()["messages"]) == ["Two", "In French."]


def test_an_entry_for_one_turn_is_not_brought_back_and_an_effort_stays_first(desk):
    effort = said("system", [], output_config={"effort": "low"})
    passing = said("system", "Just now.", clear_at="next_user_message")
    earlier = [INSTRUCTED[0], effort, passing, INSTRUCTED[2]]
    chat = desk.chat("anthropic", "Two", history=earlier)
    chat.trim(turns=1)
    assert chat.messages == [effort, said("user", "Two")]


def test_other_providers_get_it_first(desk):
    chat = desk.chat("openai_chat", "Three", history=INSTRUCTED)
    chat.trim(turns=1)
    assert contents(chat.messages) == ["In French.", "Briefly.", "Three"]
    accepted("openai_chat", chat.request())
