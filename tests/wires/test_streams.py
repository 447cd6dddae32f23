"""Streams: text as it comes, and the same turn in the end as a whole reply gives."""

import asyncio
import json
import threading

import pytest

from tests.support.servers import Say, rendered
from tests.wires.reading import (
    APIS,
    begun,
    chat_call,
    chat_stream,
    echo,
    received,
    said,
    target,
)
from toolbake.runtime.agent.wires.data import ReplyError

TURN = Say(
    "I will look up both.",
    [("first", {"city": "北京", "n": [1, 2]}), ("second", {})],
    thinks=True,
)


@pytest.mark.parametrize(
    "wire", [wire for wire in [*APIS, "mistral"] if wire != "gemini"]
)
def test_a_stream_adds_up_to_the_whole_reply(wire):
    whole, streamed = (
        received(wire, rendered(wire, TURN, stream=s)) for s in (False, True)
    )
    assert json.loads(streamed.save()) == json.loads(whole.save())


def test_geminis_parts_are_kept_apart_without_the_empty_last_one():
    (content,) = echo("gemini", rendered("gemini", TURN, stream=True))
    assert [part.get("text") for part in content["parts"]] == [
        "I will ",
        "look up",
        " both.",
        None,
        None,
    ]


@pytest.mark.parametrize("wire", APIS)
def test_text_is_handed_on_before_the_stream_is_over(wire):
    events = iter(rendered(wire, TURN, stream=True))
    texts = begun(wire).stream(events)
    assert next(texts) == "I will "
    assert len(list(events)) > 3


@pytest.mark.parametrize("wire", APIS)
def test_a_stream_that_breaks_off_runs_nothing_and_changes_nothing(wire):
    events = rendered(wire, TURN, stream=True)
    after_the_end = wire in ("openai_chat", "anthropic", "bedrock")
    chat = begun(wire)
    before = chat.save()
    for length in range(len(events) - after_the_end):
        with pytest.raises(ReplyError, match="stream ended"):
            chat.receive(events[:length])
    assert chat.save() == before
    assert len(chat.receive(events)) == 2


@pytest.mark.parametrize("wire", ["anthropic", "bedrock", "gemini_interactions"])
def test_broken_json_is_never_repaired(wire):
    chat = received(
        wire, rendered(wire, Say(calls=[("f", '{"ids":[1,2')]), stream=True)
    )
    assert chat.pending[0].arguments == '{"ids":[1,2'
    assert "ids" not in json.dumps(chat.messages)


def piece(arguments, name=None, **members):
    return chat_call(name, arguments, **members)


A, B = ("f", {"a": 1}), ("f", {"b": 2})


@pytest.mark.parametrize(
    ("fragments", "expected"),
    [
        pytest.param(
            [
                piece('{"a"', "f", index=0, id="x"),
                piece('{"b"', "f", index=1, id="y"),
                piece(":1}", index=0),
                piece(":2}", index=1),
            ],
            [A, B],
            id="interleaved",
        ),
        pytest.param(
            [piece('{"a":1}', "f", id="x"), piece('{"b":2}', "f", id="y")],
            [A, B],
            id="no index",
        ),
        pytest.param(
            [piece('{"a":', "f", id="x"), piece("1}")], [A], id="no index, in pieces"
        ),
        pytest.param(
            [
                piece('{"a":1}', "f", index=0, id=""),
                piece('{"b":2}', "f", index=0, id=""),
            ],
            [A, B],
            id="one index, no ids",
        ),
        pytest.param(
            [piece({"a": 1}, "f", id="null"), piece({"b": 2}, "f", id="null")],
            [A, B],
            id="objects",
        ),
        pytest.param(
            [
                piece('{"a":1}', "f", index=0, id="x"),
                piece('{"b":2}', "f", index=1, id="x"),
            ],
            [A, B],
            id="one id",
        ),
        pytest.param(
            [piece(text, "f", index=0, id="x") for text in ('{"a":', "1}", "")],
            [A],
            id="name repeated",
        ),
        pytest.param(
            [piece(text, "f", index=0) for text in ('{"a":', '{"b":2}', "}", "")],
            [("f", {"a": {"b": 2}})],
            id="name repeated, no id",
        ),
        pytest.param(
            [piece('{"a":', "f", index=0, id="x"), piece("1}", "", index=0, id="y")],
            [A],
            id="a new id for each piece",
        ),
        pytest.param(
            [piece("", "get_", index=0, id="x"), piece("{}", "time", index=0)],
            [("get_time", {})],
            id="name in pieces",
        ),
        pytest.param(
            [piece("", "f"), piece("", "g")], [("f", {}), ("g", {})], id="names alone"
        ),
    ],
)
def test_chat_fragments_are_told_apart(fragments, expected):
    events = chat_stream(*({"tool_calls": [fragment]} for fragment in fragments))
    assert said(target("openai_chat").calls(events)) == expected


def test_a_gateways_reasoning_and_signatures_are_put_together():
    def detail(**members):
        return {
            "reasoning_details": [{"type": "reasoning.text", "index": 0, **members}]
        }

    signed = {"extra_content": {"google": {"thought_signature": "S"}}}
    call = {"tool_calls": [chat_call(id="a", index=0, **signed)]}
    events = chat_stream(
        detail(text="Hm"), detail(text="m.", signature="T"), signed, signed, call
    )
    (message,) = echo("openai_chat", events)
    assert (
        message["reasoning_details"]
        == detail(text="Hmm.", signature="T")["reasoning_details"]
    )
    assert (
        message["extra_content"]
        == message["tool_calls"][0]["extra_content"]
        == signed["extra_content"]
    )


def test_only_the_first_choice_is_read():
    other = {
        "choices": [
            {"index": 1, "delta": {"content": "No."}, "finish_reason": "length"}
        ]
    }
    chat = received(
        "openai_chat", [*chat_stream({"content": "Yes."}, reason="stop"), other]
    )
    assert (chat.text, chat.stop) == ("Yes.", "answer")


def test_a_character_split_between_chunks_arrives_whole():
    chat = begun("openai_chat")
    events = chat_stream({"content": "a\ud83d"}, {"content": "\ude00"}, reason="stop")
    assert list(chat.stream(events)) == ["a", "😀"]
    assert chat.text == chat.messages[1]["content"] == "a😀"


def test_a_response_whose_items_come_only_at_the_end():
    events = rendered("openai", TURN, stream=True)
    chat = begun("openai")
    assert list(chat.stream(events[-1:])) == [TURN.text]
    assert said(chat.pending) == TURN.calls


def test_citations_are_kept():
    events = rendered("anthropic", Say("Yes."), stream=True)
    delta = {"type": "citations_delta", "citation": {"url": "u"}}
    events.insert(2, {"type": "content_block_delta", "index": 0, "delta": delta})
    assert echo("anthropic", events)[0]["content"][0]["citations"] == [{"url": "u"}]

    events = rendered("bedrock", Say("Yes."), stream=True)
    events.insert(2, {"contentBlockDelta": {"delta": {"citation": {"title": "t"}}}})
    chat = received("bedrock", events)
    cited = {"content": [{"text": "Yes."}], "citations": [{"title": "t"}]}
    assert (chat.text, chat.messages[1]["content"]) == (
        "Yes.",
        [{"citationsContent": cited}],
    )


def test_interactions_that_the_sdk_joins_are_one_turn():
    first = rendered("gemini_interactions", Say("One, "), stream=True)
    first[-1]["interaction"]["status"] = "requires_continuation"
    second = rendered("gemini_interactions", Say("two."), stream=True)
    chat = received("gemini_interactions", first + second)
    assert (chat.text, chat.stop, chat.usage.output_tokens) == (
        "One, two.",
        "answer",
        10,
    )


class Connection:
    def __init__(self):
        self.closed = False

    def __iter__(self):
        return iter(rendered("anthropic", TURN, stream=True))

    def close(self):
        self.closed = True


def test_a_stream_that_is_left_is_closed_and_changes_nothing():
    chat, connection = begun("anthropic"), Connection()
    texts = chat.stream(connection)
    next(texts)
    texts.close()
    assert connection.closed
    assert len(chat.messages) == 1


def test_an_async_stream_that_is_left_is_closed():
    async def leave():
        texts = begun("anthropic").astream(connection)
        await anext(texts)
        await texts.aclose()
        assert connection.closed

    connection = Connection()
    asyncio.run(leave())


def test_a_stream_that_is_both_blocking_and_async_is_read_either_way():
    class Both(list):
        async def __aiter__(self):
            for event in self:
                yield event

    async def texts(events):
        return [text async for text in begun("openai_chat").astream(events)]

    events = Both(rendered("openai_chat", TURN, stream=True))
    assert "".join(begun("openai_chat").stream(events)) == TURN.text
    assert "".join(asyncio.run(texts(events))) == TURN.text


def test_what_only_some_models_stream_is_echoed():
    events = rendered("bedrock", Say("Yes."), stream=True)
    delta = {"reasoningContent": {"redactedContent": b"\xff\x00"}}
    events.insert(1, {"contentBlockDelta": {"contentBlockIndex": 7, "delta": delta}})
    assert delta in echo("bedrock", events)[0]["content"]

    events = rendered("cohere", Say("Yes."), stream=True)
    citation = {"start": 0, "end": 3, "text": "Yes"}
    cited = {"type": "citation-start", "delta": {"message": {"citations": citation}}}
    events.insert(-1, cited)
    assert echo("cohere", events)[0]["citations"] == [citation]


def test_a_blocking_stream_can_be_cancelled_while_a_thread_reads_it():
    inside, release = threading.Event(), threading.Event()

    def events():
        inside.set()
        release.wait(10)
        yield from rendered("bedrock", TURN, stream=True)

    async def cancel():
        task = asyncio.create_task(chat.arun(lambda **request: events()))
        await asyncio.to_thread(inside.wait, 10)
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task
        release.set()

    chat = begun("bedrock")
    asyncio.run(cancel())
    assert len(chat.messages) == 1
