"""`switch`, `trim`, and taking today's tools on `load`."""

import base64
import json
from itertools import permutations

import pytest

from tests.conversation.desk import PNG, WIRES, accepted
from tests.support.servers import Say, rendered

FIND = {"id": 7, "note": None, "labels": {"a b": "c"}}


def portable(desk, chat, name):
    """What a model on this target reads in the chat's next request."""
    model = desk.model(name, "")
    model.create(**chat.request())
    (request,) = model.requests
    results = [(r.name, r.content, r.is_error) for r in request.results]
    return request.system, request.prompt, request.tools, results


@pytest.mark.parametrize(("old", "new"), list(permutations(WIRES, 2)))
def test_a_history_becomes_what_the_new_model_would_have_written(desk, old, new):
    def held(name):
        turn = ["Looking.", desk.call("orders.find", **FIND), desk.call("nothing")]
        model = desk.model(name, "Hello.", turn, ConnectionError())
        chat = desk.chat(name, system="Be brief.")
        chat.run(model.create)
        chat.send("Order 7?")
        with pytest.raises(ConnectionError):
            chat.run(model.create)
        return chat

    chat, native = held(old), held(new)
    chat.switch(desk.target(new))
    chat = desk.reload(chat)
    assert portable(desk, chat, new) == portable(desk, native, new)
    text = json.dumps(chat.messages)
    assert "Hello." in text and "Looking." in text
    encoded = json.dumps(desk.tools["orders.find"].encode(FIND, desk.target(new)))
    assert encoded in text or json.dumps(encoded) in text


@pytest.mark.parametrize("via", [wire for wire in WIRES if wire != "cohere"])
def test_images_are_carried_there_and_back(desk, via):
    model = desk.model(
        "anthropic", [desk.call("note", text="a"), desk.call("photo")], "Red."
    )
    chat = desk.chat("anthropic", ["This?", desk.pkg.Image(b"\xfb\xff", "image/jpeg")])
    chat.run(model.create)
    before = chat.messages
    chat.switch(desk.target(via))
    chat.switch(desk.target("anthropic"))
    assert chat.messages[0] == before[0]
    photo = chat.messages[2]["content"][1]["content"][1]
    assert base64.b64decode(photo["source"]["data"]) == PNG


def test_what_only_one_provider_can_read_is_dropped(desk, caplog):
    pdf = {"type": "document", "source": {"type": "file", "file_id": "f1"}}
    link = {
        "type": "image",
        "source": {"type": "url", "url": "https://example.com/a.png"},
    }
    chat = desk.chat(
        "anthropic",
        ["Read.", pdf, link],
        system=[{"type": "text", "text": "Be brief."}],
    )
    reply = rendered("anthropic", Say(calls=[("note", {"text": "a"})], thinks=True))
    chat.respond(desk.toolbox.run(chat.receive({**reply, "container": {"id": "box"}})))
    chat.switch(desk.target("deepseek"))
    request = chat.request()
    system, user, turn, _ = request["messages"]
    assert system["content"] == "Be brief." and "container" not in request
    assert "left out" in user["content"][1]["text"] and "document" in caplog.text
    assert user["content"][2]["image_url"] == {"url": "https://example.com/a.png"}
    assert (turn["content"], turn["reasoning_content"]) == (None, "")
    assert chat.usage.total_tokens == 15


def test_ids_and_signatures_are_made_to_fit(desk):
    call = desk.pkg.Call("note", {"text": "a"}, "functions.note:0")
    chat = desk.chat("openai_chat")
    chat.run(desk.model("openai_chat", call, call, "Done.").create)
    chat.switch(desk.target("mistral"))
    ids = {m["tool_call_id"] for m in chat.messages if m["role"] == "tool"}
    assert len(ids) == 2 and all(each.isalnum() and len(each) == 9 for each in ids)
    chat.switch(desk.target("gemini"))
    signature = chat.messages[1]["parts"][0]["thoughtSignature"]
    assert base64.b64decode(signature) == b"skip_thought_signature_validator"


@pytest.mark.parametrize("new", WIRES[1:])
def test_pending_calls_and_approvals_survive(desk, new):
    turn = [desk.call("orders.find", **FIND), desk.call("refund", cents=1)]
    chat = desk.chat("openai_strict", pause=True)
    chat.run(desk.model("openai_strict", turn).create)
    (approval,) = chat.approvals
    chat.switch(desk.target(new))
    chat.decide(approval.id, True)
    assert chat.run(desk.model(new, "Done.").create) == "Done."
    assert desk.ran == [("orders.find", FIND), ("refund", {"cents": 1})]


def test_a_forced_choice_takes_the_new_name(desk):
    chat = desk.chat("gemini", choice="orders.find")
    chat.switch(desk.target("anthropic"))
    assert accepted("anthropic", chat.request()).choice == "orders_find"


@pytest.mark.parametrize("wire", [*WIRES, "ollama"])
def test_trim_keeps_whole_turns(desk, wire):
    chat = desk.chat(wire, "One", system="Be brief.", output=desk.verdict)
    for following in ("Two", "Three", "Four"):
        script = [desk.call("photo"), "Prose.", desk.call("verdict", solved=True)]
        chat.run(desk.model(wire, *script).create)
        chat.send(following)
    whole = chat.messages
    chat.trim(turns=4)
    assert chat.messages == whole
    chat.trim(turns=2)
    assert (
        "Three" in str(chat.messages[0])
        and chat.messages == whole[-len(chat.messages) :]
    )
    assert portable(desk, chat, wire)[:2] == ("Be brief.", "Four")
    with pytest.raises(ValueError, match="at least 1"):
        chat.trim(turns=0)


@pytest.mark.parametrize(
    ("model", "kept"), [("claude-sonnet-4-6", True), ("claude-opus-5-5", False)]
)
def test_thinking_that_is_bound_to_trimmed_messages_goes_with_them(desk, model, kept):
    chat = desk.chat("anthropic")
    chat.run(desk.model("anthropic", "Hello.").create, model=model)
    chat.send("More.")
    chat.receive(rendered("anthropic", Say("Yes.", thinks=True)))
    chat.trim(turns=1)
    assert ("signature" in json.dumps(chat.messages)) == kept


def test_a_loaded_conversation_can_take_todays_tools(desk):
    today, desk.toolbox = desk.toolbox, desk.toolbox.only("note")
    chat = desk.chat("anthropic", system="Be brief.")
    chat.receive(rendered("anthropic", Say(calls=[("note", {"text": "a"})])))
    desk.toolbox = today
    for refresh, tools in [(False, ["note"]), (True, list(today.tools))]:
        loaded, model = desk.reload(chat, refresh_tools=refresh), desk.model(
            "anthropic", "Done."
        )
        loaded.run(model.create)
        (request,) = model.requests
        assert (request.tools, request.system, loaded.usage.total_tokens) == (
            tools,
            "Be brief.",
            15,
        )
        assert not request.results[0].is_error


def test_a_call_written_to_the_schema_of_an_old_save_still_decodes(desk):
    """The first release offered a bare null for leaving out a nullable field."""
    chat = desk.reload(desk.chat("openai_strict"))
    old = [{"id": 1, "note": note, "labels": None} for note in (None, {"value": None})]
    calls = chat.receive(
        rendered("openai", Say(calls=[("orders_find", a) for a in old]))
    )
    desk.pkg.Toolbox(desk.recording("orders.find"), concurrency=1).run(calls)
    assert [arguments for _, arguments in desk.ran] == [
        {"id": 1},
        {"id": 1, "note": None},
    ]
