"""The state machine, with replies handed to it directly."""

import asyncio
import json
import threading

import pytest

from tests.conversation.sample import weather
from tests.support.servers import API_OF_WIRE, Say, rendered
from tests.support.servers.script import check


class Model:
    """A create function without a server. The last turn of its script repeats."""

    def __init__(self, wire, *script):
        self.wire, self.script, self.requests = wire, script, []

    def __call__(self, **request):
        number = len(self.requests)
        self.requests.append(request)
        return rendered(
            self.wire, self.script[min(number, len(self.script) - 1)], number
        )


def test_the_loop_in_the_users_hands(sample):
    chat, model = sample.chat("openai"), Model("openai", weather("Paris"), Say("Warm."))
    while not chat.done:
        calls = chat.receive(model(**chat.request(model="m")))
        assert calls == chat.pending
        chat.respond(sample.toolbox.run(calls))
    assert (chat.text, chat.stop, chat.stop_reason) == ("Warm.", "answer", "completed")
    assert chat.usage.total_tokens == 30
    assert chat.run(model) == "Warm." and len(model.requests) == 2


def test_a_strict_targets_nulls_are_decoded(sample):
    call = ("get_weather", {"city_name": "Paris", "days": None})
    sample.chat("openai_strict").run(Model("openai", Say(calls=[call]), Say("Warm.")))
    assert sample.ran == ["Paris"]


def test_there_are_ten_turns_and_the_last_forbids_calls(sample):
    chat, model = sample.chat("openai_chat"), Model("openai_chat", weather("Paris"))
    assert chat.run(model) == ""
    assert [r.get("tool_choice") for r in model.requests] == [None] * 9 + ["none"]
    assert all(r["tools"] == model.requests[0]["tools"] for r in model.requests)
    # This model called even so: the call is answered, and is not run.
    assert (len(sample.ran), chat.stop, chat.pending) == (9, "max_turns", [])
    chat.send("Well?")
    check(API_OF_WIRE["openai_chat"].read(chat.request()), {})
    chat.run(model)
    assert len(model.requests) == 20


def test_the_history_only_grows(sample):
    model = Model("anthropic", weather("Paris", thinks=True))
    sample.chat("anthropic", max_turns=4).run(model)
    histories = [request["messages"] for request in model.requests]
    assert [len(history) for history in histories] == [1, 3, 5, 7]
    assert all(histories[-1][: len(history)] == history for history in histories)


@pytest.mark.parametrize("wire", ["ollama", "bedrock"])
def test_a_provider_that_cannot_forbid_calls_is_asked_in_words(sample, wire):
    model = Model(wire, weather("Paris"), weather("Rome"), Say("Warm."))
    sample.chat(wire, max_turns=3).run(model, model="llama")
    assert ["Answer now" in json.dumps(r) for r in model.requests] == [
        False,
        False,
        True,
    ]
    assert "choice" not in json.dumps(model.requests).lower()
    check(API_OF_WIRE[wire].read(model.requests[-1]), {})


def test_choice_none_holds_on_every_turn_even_if_it_is_ignored(sample):
    model = Model("openai", weather("Paris"), Say("No idea."))
    assert sample.chat("openai", choice="none").run(model) == "No idea."
    assert [request["tool_choice"] for request in model.requests] == ["none", "none"]
    assert sample.ran == []


def test_a_paused_turn_is_sent_back_with_no_results(sample):
    chat = sample.chat("anthropic", max_turns=2)
    search = {"type": "server_tool_use", "id": "a", "name": "web_search", "input": {}}
    paused = {"content": [search], "stop_reason": "pause_turn"}
    assert (chat.receive(paused), chat.done) == ([], False)
    assert chat.request()["messages"][-1] == {"role": "assistant", "content": [search]}
    chat.receive(paused)
    assert chat.stop == "max_turns"


def test_earlier_history_may_hold_sdk_objects(sample):
    from openai.types.chat import ChatCompletionMessage

    history = [
        {"role": "user", "content": "Hi"},
        ChatCompletionMessage(role="assistant", content="Hello"),
    ]
    chat = sample.chat("openai_chat", "Again", history=history, system="Be brief.")
    assert [m["content"] for m in chat.request()["messages"]] == [
        "Be brief.",
        "Hi",
        "Hello",
        "Again",
    ]
    assert (len(chat.messages), len(history)) == (3, 2)


def test_nothing_handed_out_can_change_the_state(sample):
    chat = sample.chat("anthropic", system=[{"type": "text", "text": "Be brief."}])
    before, request = chat.save(), chat.request()
    for entry in (
        request["messages"][0],
        request["tools"][-1],
        request["system"][0],
        chat.messages[0],
    ):
        entry["cache_control"] = {"type": "ephemeral"}
    request["tools"][0]["input_schema"]["properties"].clear()
    assert chat.save() == before
    assert sample.chat("anthropic").request()["tools"] == chat.request()["tools"]
    (call,) = chat.receive(rendered("anthropic", weather("Paris")))
    call.arguments.clear()
    assert chat.pending[0].arguments == chat.messages[1]["content"][0]["input"] != {}


def test_a_prompt_may_be_a_subclass_of_str(sample):
    class Markup(str):
        pass

    chat = sample.chat("openai_chat", Markup("Hi"), system=Markup("Be brief."))
    assert [m["content"] for m in chat.request()["messages"]] == ["Be brief.", "Hi"]


def test_steps_out_of_order_raise(sample):
    chat, reply = sample.chat("openai"), rendered("openai", weather("Paris", "Rome"))
    results = sample.toolbox.run(chat.receive(reply))
    for step in (chat.request, lambda: chat.receive(reply), lambda: chat.send("Hi")):
        with pytest.raises(RuntimeError, match="pending calls"):
            step()
    for wrong in ([], results[:1], results[::-1], results * 2):
        with pytest.raises(ValueError, match="one result for each"):
            chat.respond(wrong)
    chat.respond(results)
    with pytest.raises(ValueError, match="one result for each"):
        chat.respond(results)
    chat.receive(rendered("openai", Say("Warm.")))
    with pytest.raises(RuntimeError, match="done"):
        chat.request()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"prompt": " "}, "empty"),
        ({"prompt": None}, "empty"),
        ({"prompt": {"role": "user"}}, "text or a list"),
        ({"prompt": [{"role": "user", "content": "Hi"}]}, "history="),
        ({"prompt": [7]}, "text or a list"),
        ({"history": "Hello"}, "history must be a list"),
        ({"history": [{"at": object()}]}, "history cannot be sent"),
        ({"system": 7}, "system"),
        ({"choice": "get_wether"}, "get_weather"),
        ({"choice": {"type": "any"}}, "choice must be"),
        ({"max_turns": 0}, "at least 1"),
        ({"max_turns": 1, "choice": "required"}, "at least 2"),
    ],
)
def test_the_programmers_mistakes_raise(sample, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        sample.chat("openai", **options)


def test_a_target_and_a_toolbox_are_needed(sample):
    with pytest.raises(ValueError, match="no model"):
        sample.chat("mcp")
    with pytest.raises(TypeError, match="Toolbox"):
        sample.pkg.Conversation(sample.target("openai"), sample.pkg.sample, "Hi")


def test_a_run_that_the_network_broke_goes_on_without_repeating_a_write(sample):
    model = Model("openai", Say(calls=[("pay", {"sum": 5})]))

    def fails_second(**request):
        if model.requests:
            raise ConnectionError
        return model(**request)

    chat = sample.chat("openai")
    with pytest.raises(ConnectionError):
        chat.run(fails_second)
    assert (chat.run(Model("openai", Say("Paid."))), sample.ran) == ("Paid.", [5])


def test_a_cancelled_run_goes_on_without_repeating_a_write(sample):
    async def pay(args):
        sample.ran.append(args.sum)
        task.cancel()
        await asyncio.Event().wait()

    async def main():
        nonlocal task
        task = asyncio.create_task(chat.arun(model))
        with pytest.raises(asyncio.CancelledError):
            await task
        return await chat.arun(model)

    task, sample.toolbox = None, sample.toolbox_with(pay)
    chat = sample.chat("openai")
    model = Model("openai", Say(calls=[("pay", {"sum": 5})]), Say("Please check."))
    assert (asyncio.run(main()), sample.ran) == ("Please check.", [5])
    assert "may or may not have run" in model.requests[1]["input"][-1]["output"]


def test_arun_keeps_a_blocking_client_off_the_event_loop(sample):
    threads, texts = set(), []

    def create(**request):
        for event in rendered("bedrock", Say("A long answer."), stream=True):
            threads.add(threading.current_thread())
            yield event

    async def show(text):
        texts.append(text)

    asyncio.run(sample.chat("bedrock").arun(create, on_text=show))
    assert texts == ["A long ", "answer."]
    assert threading.current_thread() not in threads
