"""Whole replies: the calls that are found, and the turn that is echoed."""

import json
import re

import pytest

from tests.support.servers import Say, rendered
from tests.wires.reading import (
    APIS,
    chat_call,
    chat_reply,
    echo,
    received,
    said,
    target,
)
from toolbake.runtime.agent.wires.wire import Usage

CALLS = [("first", {"snake_case": [1, None]}), ("second", {})]


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("wire", APIS)
def test_calls_are_found_and_the_reply_is_not_changed(wire, stream):
    reply = rendered(wire, Say("Both.", CALLS, thinks=True), stream=stream)
    before, on = json.dumps(reply), target(wire)
    calls = on.calls(reply)
    assert said(calls) == CALLS
    assert {call.target for call in calls} == {on}
    assert json.dumps(reply) == before


@pytest.mark.parametrize("wire", APIS)
def test_a_body_may_be_json_text(wire):
    text = json.dumps(rendered(wire, Say(calls=CALLS)))
    assert (
        said(target(wire).calls(text))
        == said(target(wire).calls(text.encode()))
        == CALLS
    )


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("stop", ["cut_off", "refused"])
@pytest.mark.parametrize("wire", APIS)
def test_a_cut_off_or_refused_turn_runs_nothing(wire, stop, stream):
    reply = rendered(wire, Say("So", CALLS, stop), stream=stream)
    chat = received(wire, reply)
    assert target(wire).calls(reply) == chat.pending == []
    has_no_refusal = stop == "refused" and wire in ("cohere", "gemini_interactions")
    assert chat.stop == ("failed" if has_no_refusal else stop)
    assert (chat.text, len(chat.messages)) == ("So", 1)


@pytest.mark.parametrize("wire", APIS)
def test_a_cut_off_answer_stays_so_that_it_can_be_continued(wire):
    assert "Once upon" in json.dumps(
        echo(wire, rendered(wire, Say("Once upon", stop="cut_off")))
    )


@pytest.mark.parametrize("thinks", [False, True])
@pytest.mark.parametrize("wire", APIS)
def test_a_turn_that_says_nothing_is_not_echoed(wire, thinks):
    chat = received(wire, rendered(wire, Say(thinks=thinks)))
    assert (chat.stop, chat.text, len(chat.messages)) == ("answer", "", 1)


def test_an_unknown_reason_stops_and_is_reported(caplog):
    chat = received("openai_chat", chat_reply("overheated", tool_calls=[chat_call()]))
    assert (chat.pending, chat.stop, chat.stop_reason) == ([], "failed", "overheated")
    assert "overheated" in caplog.text


@pytest.mark.parametrize("reason", ["stop", "STOP", "eos", "", None])
def test_calls_are_found_by_content_not_by_reason(reason):
    assert target("openai_chat").calls(chat_reply(reason, tool_calls=[chat_call()]))


def test_a_refusal_in_words_is_the_text():
    part = {"type": "refusal", "refusal": "No."}
    responses = {
        "status": "completed",
        "output": [{"type": "message", "content": [part]}],
    }
    for chat in (
        received("openai", responses),
        received("openai_chat", chat_reply("stop", refusal="No.")),
    ):
        assert (chat.stop, chat.text) == ("refused", "No.")


def test_an_unfinished_call_vetoes_a_completed_response():
    reply = rendered("openai", Say(calls=CALLS))
    reply["output"][1]["status"] = "incomplete"
    assert received("openai", reply).stop == "cut_off"


@pytest.mark.parametrize(
    ("written", "echoed"),
    [
        ('{"a":  1}', '{"a":  1}'),
        ({"a": "北京"}, '{"a": "北京"}'),
        ('{"a": [1', "{}"),
        ("[1]", "{}"),
        ('{"a": NaN}', "{}"),
        ("[" * 5000, "{}"),
        (7, "{}"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_arguments_reach_the_call_as_written_and_the_history_as_an_object(
    written, echoed
):
    chat = received("openai_chat", chat_reply(tool_calls=[chat_call("f", written)]))
    assert chat.pending[0].arguments == written
    assert chat.messages[1]["tool_calls"][0]["function"]["arguments"] == echoed


@pytest.mark.parametrize("nothing", ["", None])
@pytest.mark.parametrize("wire", APIS)
def test_no_arguments_are_an_empty_object(wire, nothing):
    text = json.dumps(rendered(wire, Say(calls=[("f", "@")])))
    reply = text.replace('"@"', json.dumps(nothing))
    assert said(target(wire).calls(reply)) == [("f", {})]


@pytest.mark.parametrize("wire", [wire for wire in APIS if wire != "gemini"])
@pytest.mark.parametrize("written", ["null", '""', '"same"'])
def test_missing_and_repeated_ids_are_replaced_on_both_sides(wire, written):
    text = re.sub(
        r'"call00x0\d"', written, json.dumps(rendered(wire, Say(calls=CALLS)))
    )
    chat = received(wire, text)
    first, second = (call.id for call in chat.pending)
    assert first != second
    assert re.fullmatch("[a-z0-9]{9}", second)
    assert all(
        json.dumps(chat.messages).count(f'"{id}"') == 1 for id in (first, second)
    )
    # In a user's own loop the echo is theirs, so the results must keep to its ids.
    assert [call.id for call in target(wire).calls(text)] == [json.loads(written)] * 2


def test_a_made_up_name_is_echoed_in_a_form_that_is_accepted():
    chat = received("bedrock", rendered("bedrock", Say(calls=[("multi.use all", {})])))
    assert chat.pending[0].name == "multi.use all"
    assert chat.messages[1]["content"][0]["toolUse"]["name"] == "multi_use_all"


def test_what_the_chat_helpers_add_is_removed():
    call = chat_call(id="a", index=0)
    call["function"]["parsed_arguments"] = {}
    reply = chat_reply(
        content=None, parsed={}, audio=None, tool_calls=[call], extra_content={"s": 1}
    )
    assert echo("openai_chat", reply) == [
        {
            "role": "assistant",
            "content": None,
            "extra_content": {"s": 1},
            "tool_calls": [chat_call(id="a", type="function")],
        }
    ]
    assert echo("openai_chat", chat_reply("stop", content="Hi", tool_calls=[])) == [
        {"role": "assistant", "content": "Hi"}
    ]


def test_a_bare_dump_of_a_response_is_mended():
    call = {"type": "function_call", "call_id": "a", "name": "f", "arguments": "{}"}
    dumped = {**call, "status": None, "async_": False, "parsed_arguments": None}
    assert echo("openai", {"output": [dumped]}) == [{**call, "async": False}]


def test_a_bare_dump_of_a_gemini_reply_is_read():
    from google.genai import types

    reply = rendered("gemini", Say("Both.", CALLS, thinks=True))
    typed = types.GenerateContentResponse.model_validate(reply)
    assert echo("gemini", typed.model_dump(mode="json")) == echo("gemini", reply)
    assert received("gemini", typed.model_dump()).usage == Usage(10, 5)


@pytest.mark.parametrize(
    ("wire", "reply"),
    [
        ("openai", {"output": [{"type": "web_search_call", "id": "a"}]}),
        (
            "openai_chat",
            chat_reply("stop", tool_calls=[{"type": "web_search", "id": "a"}]),
        ),
        (
            "anthropic",
            {"content": [{"type": "server_tool_use", "id": "a", "input": {}}]},
        ),
        (
            "gemini",
            {"candidates": [{"content": {"parts": [{"toolCall": {"id": "a"}}]}}]},
        ),
        ("gemini_interactions", {"steps": [{"type": "google_search_call", "id": "a"}]}),
    ],
)
def test_the_providers_own_calls_are_echoed_and_not_run(wire, reply):
    assert target(wire).calls(reply) == []
    assert '"id": "a"' in json.dumps(echo(wire, reply))


def test_blocks_that_cannot_be_sent_back_are_left_out():
    use = {"toolUse": {"toolUseId": "a", "name": "f", "input": {}}}
    blocks = [{"text": "\n"}, {"SDK_UNKNOWN_MEMBER": {"name": "new"}}, use]
    assert echo("bedrock", {"output": {"message": {"content": blocks}}})[0][
        "content"
    ] == [use]
    (message,) = echo("anthropic", rendered("anthropic", Say(" ", CALLS)))
    assert [block["type"] for block in message["content"]] == ["tool_use"] * 2


def test_thoughts_and_commentary_are_not_the_answer():
    parts = [{"text": "Hmm.", "thought": True}, {"text": "Yes."}]
    assert (
        received("gemini", {"candidates": [{"content": {"parts": parts}}]}).text
        == "Yes."
    )
    output = [
        {
            "type": "message",
            "phase": phase,
            "content": [{"type": "output_text", "text": text}],
        }
        for phase, text in [("commentary", "Hmm."), ("final_answer", "Yes.")]
    ]
    assert received("openai", {"output": output}).text == "Yes."
    assert (
        received("mistral", rendered("mistral", Say("Yes.", thinks=True))).text
        == "Yes."
    )


@pytest.mark.parametrize("stream", [False, True])
def test_ollamas_own_endpoint(stream):
    message = {
        "role": "assistant",
        "content": "",
        "thinking": "Hmm.",
        "tool_calls": [chat_call("f", {"a": 1})] * 2,
    }
    end = {"done": True, "done_reason": "stop", "prompt_eval_count": 3, "eval_count": 4}
    events = [{"message": message, "done": False}, {"message": {"content": ""}, **end}]
    chat = received("ollama", events if stream else {"message": message, **end})
    assert said(chat.pending) == [("f", {"a": 1})] * 2
    assert chat.messages[1]["tool_calls"][0]["function"]["arguments"] == {"a": 1}
    assert (chat.messages[1]["thinking"], chat.usage) == ("Hmm.", Usage(3, 4))


def test_cached_tokens_count_as_input():
    anthropic = {
        "input_tokens": 1,
        "cache_creation_input_tokens": 2,
        "cache_read_input_tokens": 4,
    }
    assert received("anthropic", {"content": [], "usage": anthropic}).usage == Usage(
        7, 0, 4
    )
    bedrock = {"inputTokens": 1, "cacheWriteInputTokens": 2, "cacheReadInputTokens": 4}
    assert received(
        "bedrock", {**rendered("bedrock", Say()), "usage": bedrock}
    ).usage == Usage(7, 0, 4)


def test_mcp_takes_a_request_or_its_params():
    params = {"name": "f", "arguments": {"a": 1}}
    for request in (
        params,
        {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params},
    ):
        assert said(target("mcp").calls(request)) == [("f", {"a": 1})]
