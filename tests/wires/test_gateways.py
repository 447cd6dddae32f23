"""Streams as gateways send them: each call runs once, and a cut-off one never."""

import copy
import json

import pytest

from tests.support.servers import Say, rendered
from tests.wires.reading import chat_call, chat_stream, received, said, target
from toolbake.runtime.agent.wires.data import ReplyError

WHOLE = '{"a": 1}'
A, B = ("f", {"a": 1}), ("f", {"b": 2})
USAGE = {"choices": [], "usage": {"prompt_tokens": 9, "completion_tokens": 4}}
IN_FRAGMENTS = ["openai_chat", "anthropic", "bedrock", "gemini_interactions", "cohere"]


def stream_of(wire, fragments):
    """A stream whose one call has its arguments in exactly these fragments."""
    events = []
    for event in rendered(wire, Say(calls=[("f", "@")]), stream=True):
        text = json.dumps(event)
        pieces = fragments if '"@"' in text else [""]
        events += [json.loads(text.replace('"@"', json.dumps(p))) for p in pieces]
    return events


@pytest.mark.parametrize("wire", IN_FRAGMENTS)
def test_placeholders_and_repeats_are_dropped(wire):
    for fragments in [
        ["{}", '{"a"', ": 1}"],
        [WHOLE, "{}"],
        ['{"a"', ": 1}", '{"a":1}'],
        ["{}", WHOLE, "\n", WHOLE],
        ['{"a', '{"a": ', WHOLE],
        ["{}", '{"', "a", WHOLE],
    ]:
        assert said(target(wire).calls(stream_of(wire, fragments))) == [A], fragments


@pytest.mark.parametrize("wire", IN_FRAGMENTS)
def test_what_has_no_single_reading_is_left_to_be_refused(wire):
    for fragments in [
        ["{}", '{"a": '],
        [WHOLE, '{"a": 2}'],
        [WHOLE, '{"a": true}'],
        [WHOLE, '{"a": 1.00000000000000000001}'],
        ['{"b": ', WHOLE],
        ["[]", WHOLE],
    ]:
        (call,) = target(wire).calls(stream_of(wire, fragments))
        assert call.arguments == "".join(fragments)


def test_text_that_parses_is_not_touched():
    events = stream_of("openai_chat", ['{"a": ', '{"a": 1}', "}"])
    assert said(target("openai_chat").calls(events)) == [("f", {"a": {"a": 1}})]


def test_a_placeholder_does_not_replace_arguments_that_came_with_the_start():
    events = stream_of("anthropic", ["{}"])
    events[1]["content_block"]["input"] = {"a": 1}
    assert said(target("anthropic").calls(events)) == [A]


def test_responses_arguments_that_a_gateway_joined():
    events = rendered("openai", Say(calls=[("f", "{}" + WHOLE)]), stream=True)
    assert said(target("openai").calls(events)) == [A]


def piece(arguments, name=None, **members):
    return chat_call(name, arguments, **members)


FIRST = piece(WHOLE, "f", index=0, id="x")


@pytest.mark.parametrize(
    ("fragments", "expected"),
    [
        ([FIRST, FIRST], [A]),
        ([FIRST, piece(WHOLE, "f", index=0)], [A]),
        ([FIRST, piece(WHOLE, "f")], [A]),
        ([FIRST, piece(WHOLE, "f", index=1)], [A]),
        ([FIRST, piece(WHOLE, "f", index=1, id="x")], [A]),
        ([FIRST, piece("", "f", index=0)], [A]),
        ([FIRST, piece("{}", "f", index=0)], [A]),
        ([piece(WHOLE, "f", index=0), FIRST], [A]),
        ([piece(WHOLE, "f", index=0)] * 2, [A]),
        ([piece(WHOLE, "f")] * 2, [A]),
        ([piece("{}", "f", index=0, id="x"), piece(WHOLE, "f", index=0)], [A]),
        ([FIRST, piece('{"b":2}', "f", index=0, id="y"), FIRST], [A, B]),
        ([FIRST, piece("", "f", index=0), piece('{"b":2}', index=0)], [A, B]),
        ([FIRST, piece(WHOLE, "f", index=1, id="y")], [A, A]),
        ([piece(WHOLE, "f", index=0), piece(WHOLE, "f", index=1)], [A, A]),
        ([piece("{}", "f"), piece(WHOLE, "f")], [("f", {}), A]),
    ],
)
def test_a_chat_call_that_is_sent_again_is_one_call(fragments, expected):
    events = chat_stream(*({"tool_calls": [fragment]} for fragment in fragments))
    assert said(target("openai_chat").calls(events)) == expected


@pytest.mark.parametrize(
    "wire", ["openai", "anthropic", "gemini_interactions", "cohere"]
)
def test_a_block_that_is_sent_again_is_one_call(wire):
    events = rendered(wire, Say(calls=[A]), stream=True)
    end = -2 if wire == "anthropic" else -1
    events[end:end] = copy.deepcopy(events[1:end])
    assert said(received(wire, events).pending) == [A]


def without_reason(*deltas):
    return chat_stream(*deltas)[:-1]


def test_a_usage_chunk_ends_a_stream_that_gives_no_reason():
    chat = received("openai_chat", [*without_reason({"tool_calls": [FIRST]}), USAGE])
    assert (said(chat.pending), chat.usage.total_tokens) == ([A], 13)
    chat = received("openai_chat", [*without_reason({"content": "Hi."}), USAGE])
    assert (chat.text, chat.stop) == ("Hi.", "answer")


def test_so_does_anthropics_message_stop():
    events = rendered("anthropic", Say(calls=[A]), stream=True)
    del events[-2]
    assert said(received("anthropic", events).pending) == [A]


@pytest.mark.parametrize(
    "events",
    [
        [USAGE],
        [*without_reason({"tool_calls": [piece('{"a": ', "f", index=0)]}), USAGE],
        [*without_reason({"tool_calls": [piece("", "f", index=0)]}), USAGE],
        [USAGE, *without_reason({"tool_calls": [FIRST]})],
        [{**USAGE, **chunk} for chunk in without_reason({"content": "Hi"}, {})],
    ],
)
def test_a_stream_that_was_cut_off_stays_an_error(events):
    with pytest.raises(ReplyError, match="stream ended"):
        received("openai_chat", events)
