"""Saving at any step, and resuming elsewhere."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.conversation.sample import weather
from tests.support.servers import Say, clients, rendered

# As the first release saved it. Every later one must open it: never edit this.
VERSION_1 = """{"format": "toolbake.conversation", "version": 1,
"target": "bedrock", "wire": "bedrock", "model": "m", "system": "Be brief.",
"tools": [{"toolSpec": {"name": "pay", "inputSchema": {"json": {"type": "object"}}}}],
"choice": {"mode": "auto", "tool": null}, "max_turns": 10, "turns": 1,
"messages": [{"role": "user", "content": [{"text": "Pay 5."}]},
  {"role": "assistant", "content": [{"reasoningContent": {"redactedContent": "/wA="}},
    {"toolUse": {"toolUseId": "a", "name": "pay", "input": {"sum": 5}}}]}],
"pending": [{"name": "pay", "arguments": {"sum": 5}, "id": "a"}],
"text": "", "stop": null, "stop_reason": "tool_use",
"usage": {"input_tokens": 10, "output_tokens": 5, "cached_tokens": 0},
"bytes": [["messages", 1, "content", 0, "reasoningContent", "redactedContent"]]}"""


@pytest.mark.parametrize("wire", [*clients.SDK_WIRES, "ollama"])
def test_saving_at_every_step_changes_nothing(sample, wire):
    draw = sample.name_on(wire, "maps.draw")
    script = [
        weather("北京", "Atlantis", thinks=True),
        Say(calls=[(draw, {})]),
        Say("Warm."),
    ]

    def held(step):
        chat = step(
            sample.chat(wire, system="Be brief.", choice="get_weather", max_turns=3)
        )
        requests = []
        for number, say in enumerate(script):
            requests.append(chat.request(model="gemini-2.5"))
            chat = step(chat)
            chat.receive(rendered(wire, say, number))
            chat = step(chat)
            chat.respond(sample.toolbox.run(chat.pending))
            chat = step(chat)
        return requests, chat.messages, chat.text, chat.stop, chat.usage

    assert held(lambda chat: sample.load(wire, chat.save())) == held(lambda chat: chat)


def test_version_1_opens(sample):
    chat = sample.load("bedrock", VERSION_1, refresh_tools=False)
    assert (
        json.loads(chat.save()).items()
        >= (json.loads(VERSION_1) | {"version": 3}).items()
    )
    chat.respond(sample.toolbox.run(chat.pending))
    request = chat.request()
    assert (sample.ran, chat.usage.total_tokens) == ([5], 15)
    assert request["messages"][1]["content"][0] == {
        "reasoningContent": {"redactedContent": b"\xff\x00"}
    }
    assert len(request["toolConfig"]["tools"]) == 1, "the list stays as it was sent"


def test_it_opens_as_a_file_or_a_queue_gives_it_back(sample):
    forms = [
        json.loads(VERSION_1),
        json.dumps(json.loads(VERSION_1), sort_keys=True, indent=2),
        VERSION_1.encode("utf-8-sig"),
        "\ufeff" + VERSION_1,
        VERSION_1.encode("utf-16"),
        {**json.loads(VERSION_1), "added_by_a_later_release": 1},
    ]
    expected = json.loads(sample.load("bedrock", VERSION_1).save())
    for form in forms:
        assert json.loads(sample.load("bedrock", form).save()) == expected
    assert forms[0] == json.loads(VERSION_1)


def test_it_resumes_in_another_process_while_a_call_waits(sample):
    chat = sample.chat("anthropic")
    chat.receive(rendered("anthropic", Say(calls=[("pay", {"sum": 5})], thinks=True)))
    program = f"""
import sys
from {sample.pkg.__name__} import Conversation, Toolbox, sample, targets
tools = Toolbox(sample.TOOLS["pay"].bind(lambda args: f"paid {{args.sum}}"))
chat = Conversation.load(targets.anthropic, tools, sys.stdin.read())
chat.respond(tools.run(chat.pending))
print(chat.save())
"""
    folder = Path(sample.pkg.__path__[0]).parent
    saved = subprocess.check_output(
        [sys.executable, "-c", program],
        input=chat.save(),
        text=True,
        cwd=folder,
        timeout=60,
    )
    *before, results = sample.load("anthropic", saved).messages
    assert before == chat.messages
    assert "paid 5" in results["content"][0]["content"]


def test_arguments_that_json_cannot_hold_are_still_refused(sample):
    chat = sample.chat("anthropic")
    chat.receive(rendered("anthropic", Say(calls=[("pay", {"sum": float("nan")})])))
    saved = json.loads(chat.save(), parse_constant=pytest.fail)
    (result,) = sample.toolbox.run(sample.load("anthropic", saved).pending)
    assert result.status == "invalid"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 4}, "version 4 .* upgrade toolbake"),
        ({"version": "1"}, "damaged .its version"),
        ({"format": None}, "not a saved conversation"),
        ({"target": "other"}, "held with target other"),
        ({"messages": "gone", "bytes": []}, "damaged .messages"),
        ({"messages": [], "bytes": []}, "damaged"),
        ({"pending": [{"name": 1}]}, "damaged .pending.0.name"),
        ({"max_calls": "5"}, "damaged .max_calls"),
        ({"tokens": -1}, "damaged .tokens"),
        ({"turns": True}, "damaged .turns"),
        ({"choice": {"mode": "sometimes"}}, "damaged .choice"),
        ({"stop": "answer"}, "damaged"),
        ({"bytes": [["messages", 9]]}, "damaged"),
        ({"bytes": [["system"]]}, "damaged"),
        ({"bytes": 1}, "damaged"),
    ],
    ids=str,
)
def test_a_newer_or_damaged_one_is_refused(sample, change, message):
    with pytest.raises(ValueError, match=message):
        sample.load("bedrock", {**json.loads(VERSION_1), **change})


@pytest.mark.parametrize(
    "saved", ["", VERSION_1[:200], b"\xff", "[" * 100_000, "[]", None], ids=range(6)
)
def test_what_is_not_a_whole_save_is_refused(sample, saved):
    with pytest.raises(ValueError, match="saved conversation"):
        sample.load("bedrock", saved)
