"""Each official SDK, against a loopback server that refuses malformed histories."""

import asyncio
import json

import pytest

from tests.conversation.sample import weather
from tests.support.servers import Reject, Say, clients, rendered, serve
from tests.support.servers.script import ToolResult

each_sdk = pytest.mark.parametrize("wire", clients.SDK_WIRES)
ANSWER = "It is 21 degrees in 北京 and in Paris."


def corrects_itself(seen):
    """Two calls, one invalid; the correction, once it is told the field; an answer."""
    if not seen.turns:
        calls = [
            ("get_weather", {"city_name": "北京"}),
            ("get_weather", {"city_name": 7}),
        ]
        return Say("Let me look.", calls, thinks=True)
    if (
        "city_name" in seen.results[-1].content
        and "invalid" in seen.results[-1].content
    ):
        return weather("Paris", thinks=True)
    return Say(ANSWER)


def run(chat, wire, server, stream=False, asynchronous=False, **more):
    create = clients.create(wire, server.url, stream=stream, asynchronous=asynchronous)
    options = {**clients.options(wire, stream), **more}
    if asynchronous:
        return asyncio.run(chat.arun(create, **options))
    return chat.run(create, **options)


@pytest.mark.parametrize("asynchronous", [False, True], ids=["sync", "async"])
@pytest.mark.parametrize("stream", [False, True], ids=["whole", "streamed"])
@each_sdk
def test_parallel_calls_a_correction_and_an_answer(
    sample, wire, stream, asynchronous, caplog
):
    chat, texts = sample.chat(wire, system="Be brief."), []
    with serve(corrects_itself) as server:
        assert (
            run(chat, wire, server, stream, asynchronous, on_text=texts.append)
            == ANSWER
        )
    assert sample.ran == ["北京", "Paris"]
    assert "".join(texts) == "Let me look." + ANSWER
    assert len(texts) > 2 if stream else len(texts) == 2
    first, second, third = server.seen
    good, bad = second.results
    assert json.loads(good.content) == {"city_name": "北京", "temperature": 21}
    assert not good.is_error and bad.is_error is not False
    assert first.tools == second.tools == third.tools and len(first.tools) == 3
    assert {(seen.system, seen.choice) for seen in server.seen} == {
        ("Be brief.", "auto")
    }
    assert (chat.stop, chat.usage.input_tokens, chat.usage.output_tokens) == (
        "answer",
        30,
        15,
    )
    assert [r.message for r in caplog.records if r.levelname == "WARNING"] == []


@each_sdk
def test_a_forced_choice_an_image_the_last_turn_and_a_follow_up(sample, wire):
    name = sample.name_on(wire, "maps.draw")
    script = [
        Say(calls=[(name, {})], thinks=True),
        weather("Atlantis"),
        Say("Here."),
        Say("Bye."),
    ]
    chat = sample.chat(wire, choice="maps.draw", max_turns=3)
    with serve(script) as server:
        assert run(chat, wire, server) == "Here."
        chat = sample.load(wire, chat.save())
        chat.send(["And this?", sample.pkg.Image(b"png")])
        assert run(chat, wire, server) == "Bye."
    forced = "required" if wire == "cohere" else name
    assert [seen.choice for seen in server.seen] == [forced, "auto", "none", "auto"]
    assert [len(seen.tools) for seen in server.seen] == [
        1 if wire == "cohere" else 3,
        3,
        3,
        3,
    ]
    shown = sum(getattr(entry, "images", 0) for entry in server.seen[1].history)
    assert shown == (wire != "cohere")
    assert "No station there." in server.seen[2].results[0].content
    assert server.seen[3].history[-1].images == 1


@pytest.mark.parametrize("stop", ["cut_off", "refused"])
@each_sdk
def test_the_history_is_still_good_after_a_turn_that_ran_nothing(sample, wire, stop):
    script = [weather("Paris"), weather("Rome", stop=stop, thinks=True), Say("Sorry.")]
    chat = sample.chat(wire, choice="required")
    with serve(script) as server:
        assert run(chat, wire, server) == ""
        chat.send("Try again.")
        assert run(chat, wire, server) == "Sorry."
    assert sample.ran == ["Paris"]
    assert [seen.choice for seen in server.seen] == ["required", "auto", "auto"]


@pytest.mark.parametrize(
    "wire", [wire for wire in clients.SDK_WIRES if wire != "gemini"]
)
def test_broken_json_and_an_unknown_tool_do_not_end_the_run(sample, wire):
    calls = [("get_weather", '{"city_name": "Par'), ("get.wether", {})]
    with serve([Say(calls=calls), Say("Sorry.")]) as server:
        assert run(sample.chat(wire), wire, server, stream=True) == "Sorry."
    errors = [json.loads(result.content)["error"] for result in server.seen[1].results]
    assert (errors, sample.ran) == (["invalid", "not_found"], [])


@pytest.mark.parametrize("asynchronous", [False, True], ids=["sync", "async"])
@pytest.mark.parametrize("wire", ["openai", "openai_chat", "anthropic"])
def test_the_sdks_stream_helpers(sample, wire, asynchronous):
    chat = sample.chat(wire)
    with serve(corrects_itself) as server:
        sdk = clients.client(wire, server.url, asynchronous)
        api = (
            sdk.messages
            if wire == "anthropic"
            else sdk.responses if wire == "openai" else sdk.chat.completions
        )
        if asynchronous:
            assert asyncio.run(chat.arun(api.stream, model="m")) == ANSWER
            return
        while not chat.done:
            with api.stream(**chat.request(model="m")) as stream:
                (final,) = (name for name in dir(stream) if name in FINALS)
                chat.respond(sample.toolbox.run(chat.receive(getattr(stream, final)())))
    assert (chat.text, sample.ran) == (ANSWER, ["北京", "Paris"])


FINALS = ("get_final_message", "get_final_response", "get_final_completion")


def test_a_loop_with_the_target_alone(sample):
    target, messages = sample.target("anthropic"), [{"role": "user", "content": "Hi"}]
    with serve(corrects_itself) as server:
        create = clients.create("anthropic", server.url)
        while True:
            reply = create(
                model="m",
                max_tokens=99,
                messages=messages,
                tools=target.tools(sample.toolbox),
            )
            if not (calls := target.calls(reply)):
                break
            messages.append({"role": "assistant", "content": reply.content})
            messages += target.results(sample.toolbox.run(calls))
    assert reply.content[0].text == ANSWER


def test_geminis_config_object_is_merged_and_left_as_it_was(sample):
    from google.genai import types

    config = types.GenerateContentConfig(
        temperature=0.5,
        tools=[types.Tool(google_search=types.GoogleSearch())],
        tool_config=types.ToolConfig(
            include_server_side_tool_invocations=True,
            function_calling_config=types.FunctionCallingConfig(mode="VALIDATED"),
        ),
    )
    before = config.model_copy(deep=True)
    with serve([weather("Paris"), Say("Warm.")]) as server:
        run(sample.chat("gemini", max_turns=2), "gemini", server, config=config)
    for seen, mode in zip(server.seen, ["VALIDATED", "NONE"], strict=True):
        assert seen.body["generationConfig"]["temperature"] == 0.5
        assert len(seen.tools) == 3 and {"googleSearch": {}} in seen.body["tools"]
        assert seen.body["toolConfig"] == {
            "includeServerSideToolInvocations": True,
            "functionCallingConfig": {"mode": mode},
        }
    assert config == before


@each_sdk
def test_a_gateways_error_with_status_200(sample, wire):
    def gateway(seen):
        raise Reject("no credit left", status=200)

    chat = sample.chat(wire)
    # The other clients check or reshape a body themselves, and raise their own errors.
    with serve(gateway) as server, pytest.raises(Exception) as raised:
        run(chat, wire, server)
    if wire in ("openai", "openai_chat", "anthropic"):
        assert isinstance(raised.value, sample.pkg.ReplyError)
        assert "no credit left" in str(raised.value)
    with serve([Say("Back.")]) as server:
        assert run(chat, wire, server) == "Back."


@pytest.mark.parametrize("damage", ["result lost", "signature lost"])
@each_sdk
def test_the_server_does_refuse_a_malformed_history(sample, wire, damage):
    chat, options = sample.chat(wire), clients.options(wire)
    with serve([weather("Paris", thinks=True), Say("Warm.")]) as server:
        create = clients.create(wire, server.url)
        chat.respond(
            sample.toolbox.run(chat.receive(create(**chat.request(**options))))
        )
        history = chat.messages[:-1]
        if damage == "signature lost":
            history = json.loads(
                json.dumps(chat.messages).replace("c2lnbmVk", "Zm9yZ2Vk")
            )
        request = chat.request(**options)
        key = next(key for key in ("messages", "input", "contents") if key in request)
        with pytest.raises(Exception, match="without results|not signed"):
            create(**{**request, key: history})
    assert len(server.seen) == 1


@each_sdk
def test_a_history_from_another_provider_is_taken(sample, wire):
    old = "anthropic" if wire == "openai" else "openai"
    chat = sample.chat(old, ["Here?", sample.pkg.Image(b"png")], system="Be brief.")
    calls = [
        *weather("Paris", "Atlantis").calls,
        (sample.name_on(old, "maps.draw"), {}),
    ]
    reply = rendered(old, Say("Let me look.", calls, thinks=True))
    chat.respond(sample.toolbox.run(chat.receive(reply)))
    chat.switch(sample.target(wire))
    with serve([Say("Warm.")]) as server:
        assert run(chat, wire, server) == "Warm."
    paris, atlantis, _ = [
        e for e in server.seen[0].history if isinstance(e, ToolResult)
    ]
    assert "21" in paris.content and atlantis.is_error in (True, None)
    assert server.seen[0].system == "Be brief."


@pytest.mark.parametrize("asynchronous", [False, True], ids=["sync", "async"])
@pytest.mark.parametrize("stream", [False, True], ids=["whole", "streamed"])
@each_sdk
def test_a_replys_event_has_its_model_and_usage(sample, wire, stream, asynchronous):
    async def collected():
        return [event async for event in chat.aevents(create, **options)]

    chat, options = sample.chat(wire), clients.options(wire, stream)
    asked = options["model"] = options["model"] + "-latest"
    with serve([Say("Hello.")]) as server:
        create = clients.create(
            wire, server.url, stream=stream, asynchronous=asynchronous
        )
        events = (
            asyncio.run(collected())
            if asynchronous
            else [*chat.events(create, **options)]
        )
    reply = events[-2]
    is_silent = wire in ("bedrock", "cohere", "gemini_interactions")  # on this server
    assert reply.model == (asked if is_silent else "stand-in")
    assert reply.usage == sample.pkg.Usage(10, 5)
