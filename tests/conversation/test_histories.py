"""Histories that a provider would refuse, and a model that is stuck or writes calls as text."""

import json
import random
from itertools import permutations

import pytest

from tests.conversation.desk import WIRES, accepted
from tests.support.servers import Say, rendered

LIST_KEYS = {"anthropic": "content", "bedrock": "content", "gemini": "parts"}


def history_on(desk, wire):
    chat = desk.chat(wire)
    for number in range(2):
        turn = [
            "Looking.",
            desk.call("note", text=f"n{number}"),
            desk.call("orders.find", id=1),
        ]
        chat.run(desk.model(wire, turn, "Done.").create)
        chat.send("More.")
    return chat.messages[:-1]


@pytest.mark.parametrize("wire", WIRES)
def test_a_sound_history_is_left_alone(desk, wire, caplog):
    history = history_on(desk, wire)
    assert desk.chat(wire, history=history).messages[:-1] == history
    assert not caplog.records


@pytest.mark.parametrize("wire", WIRES)
def test_every_window_of_a_history_is_accepted(desk, wire):
    history = history_on(desk, wire)
    desk.ran.clear()
    for end in range(1, len(history) + 1):
        accepted(wire, desk.chat(wire, history=history[:end]).request())
    for start, message in enumerate(history):
        if "done" in json.dumps(message):  # the window opens with a result
            accepted(wire, desk.chat(wire, history=history[start:]).request())
    assert desk.ran == []


@pytest.mark.parametrize("wire", WIRES)
def test_lost_repeated_and_late_results_are_mended(desk, wire, caplog):
    rng, key = random.Random(1), LIST_KEYS.get(wire)
    sound = history_on(desk, wire)
    for _ in range(12):
        history = json.loads(json.dumps(sound))
        index = rng.choice(
            [i for i, m in enumerate(history) if "done" in json.dumps(m)]
        )
        holder, place = (
            (history[index][key], rng.randrange(2)) if key else (history, index)
        )
        damage = rng.choice(["lost", "repeated", "late"])
        if damage == "lost":
            del holder[place]
        elif damage == "repeated":
            holder.insert(place, holder[place])
        else:
            history.insert(index, history[0])
        caplog.clear()
        chat = desk.chat(wire, history=history)
        accepted(wire, chat.request())
        text = json.dumps(chat.messages)
        assert (text.count("done"), text.count("may or may not")) == (
            (3, 1) if damage == "lost" else (4, 0)
        )
        assert "not paired" in caplog.text


def test_a_save_that_holds_a_broken_history_is_mended(desk):
    saved = json.loads(
        desk.chat("anthropic", history=history_on(desk, "anthropic")).save()
    )
    del saved["messages"][2]
    chat = desk.pkg.Conversation.load(desk.target("anthropic"), desk.toolbox, saved)
    assert "may or may not" in accepted("anthropic", chat.request()).history[2].content


def test_another_providers_history_is_refused(desk):
    histories = {wire: history_on(desk, wire) for wire in WIRES[:6]}
    for old, new in permutations(histories, 2):
        with pytest.raises(
            ValueError, match=r"history\[\d+\] has the shape of .*switch"
        ):
            desk.chat(new, history=histories[old])


@pytest.mark.parametrize("wire", WIRES)
def test_the_third_same_result_in_a_row_is_pointed_out(desk, wire):
    same, other = desk.call("note", text="a"), desk.call("note", text="b")
    model = desk.model(wire, same, same, other, same, [other, same], same, "Done.")
    chat = desk.chat(wire)
    while not chat.done:
        chat.step(model.create)
        chat = desk.reload(chat)
    told = ["3 times" in request.results[-1].content for request in model.requests[1:]]
    assert told == [False] * 5 + [True]


def test_polling_with_changing_results_is_not_a_loop(desk):
    counter = iter(range(9))
    desk.toolbox = desk.pkg.Toolbox(
        desk.tools["photo"].bind(lambda args: next(counter))
    )
    chat = desk.chat("anthropic")
    chat.run(desk.model("anthropic", *[desk.call("photo")] * 4, "Done.").create)
    assert "in a row" not in chat.save()


CALL = '{"name": "note", "arguments": {"text": "a"}}'


@pytest.fixture
def reading(desk):
    desk.toolbox = desk.toolbox_with(policy={"note": {"effect": "read"}})
    return desk


@pytest.mark.parametrize("stream", [False, True])
def test_a_write_as_text_is_asked_for_as_a_real_call(desk, stream):
    model = desk.model(
        "ollama", CALL, desk.call("note", text="b"), "Done.", stream=stream
    )
    assert desk.chat("ollama").run(model.create) == "Done."
    assert desk.ran == [("note", {"text": "b"})]
    assert "real tool call" in model.requests[1].body["messages"][-1]["content"]


def test_a_write_that_stays_text_is_the_answer(desk):
    model = desk.model("ollama", CALL, CALL)
    assert (desk.chat("ollama").run(model.create), desk.ran) == (CALL, [])


def test_a_read_from_text_that_has_become_a_write_does_not_run(reading):
    chat = reading.chat("ollama")
    chat.step(reading.model("ollama", CALL).create)
    reading.toolbox = reading.toolbox_with()
    reading.reload(chat).run(reading.model("ollama", "Done.").create)
    assert reading.ran == []


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(
    "text",
    [
        CALL,
        f" ```json\n{CALL}\n```\n",
        f"<tool_call>\n{CALL}\n</tool_call>",
        f"[TOOL_CALLS][{CALL}]",
        '[TOOL_CALLS]note[ARGS]{"text": "a"}',
        '<|python_tag|>{"type": "function", "name": "note", "parameters": {"text": "a"}}',
        json.dumps(
            {
                "type": "function",
                "function": {"name": "note", "arguments": '{"text": "a"}'},
            }
        ),
        '<function=note>{"text": "a"}</function>',
        "<tool_call><function=note>\n<parameter=text>\na\n</parameter>\n</function></tool_call>",
    ],
)
def test_a_text_that_is_a_read_runs_under_repair(reading, text, stream):
    desk = reading
    shown, model = [], desk.model("ollama", text, "[1] Noted.", stream=stream)
    assert desk.chat("ollama").run(model.create, on_text=shown.append) == "[1] Noted."
    assert (desk.ran, "".join(shown)) == ([("note", {"text": "a"})], "[1] Noted.")


@pytest.mark.parametrize(
    "text",
    [
        f"You could call {CALL}",
        f"{CALL} is how.",
        CALL[:-1],
        CALL.replace("note", "unknown"),
        '{"name": "note", "description": "x", "parameters": {}}',
        '{"name": "note"}',
        "[]",
    ],
)
def test_any_other_text_is_the_answer(desk, text):
    assert (desk.chat("ollama").run(desk.model("ollama", text).create), desk.ran) == (
        text,
        [],
    )


def test_the_result_says_that_the_call_was_read_from_text(reading):
    desk = reading
    events = desk.chat("ollama").events(desk.model("ollama", CALL, "Done.").create)
    (result,) = [event.result for event in events if event.type == "call_finished"]
    assert [repair.kind for repair in result.repairs] == ["text"]


def test_without_repair_it_is_a_warning(desk, caplog):
    text = '{"name": "photo", "arguments": {}}'
    assert desk.chat("ollama").run(desk.model("ollama", text).create) == text
    assert "wrote a call of photo as its text" in caplog.text and desk.ran == []


def test_a_call_in_text_is_checked_as_written_and_never_completed(reading):
    desk = reading
    twice = '{"name": "note", "arguments": {"text": "a", "text": "b"}}'
    model = desk.model("ollama", twice, desk.pkg.testing.CutOff(CALL))
    chat = desk.chat("ollama")
    chat.run(model.create)
    assert (model.requests[1].results[0].is_error, chat.stop, desk.ran) == (
        True,
        "cut_off",
        [],
    )


def test_a_call_that_the_stop_reason_announces_is_found_in_the_text(reading):
    desk = reading
    reply = rendered("ollama", Say(CALL))
    reply["choices"][0]["finish_reason"] = "tool_calls"
    assert [call.name for call in desk.chat("ollama").receive(reply)] == ["note"]
