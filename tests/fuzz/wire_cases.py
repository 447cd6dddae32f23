"""What the fuzzers of replies, streams and histories share: inputs that are nearly right, and the promise.

Random bytes are seldom JSON, so the fuzzer's bytes pick a good reply and edit it. If
TOOLBAKE_SHARED names the corpus, its recordings are among the replies.
"""

import json
import logging
import os
import sys
from pathlib import Path

import atheris

from tests.fuzz.edits import edited

with atheris.instrument_imports(include=["toolbake"]):
    from tests.support.servers import API_OF_WIRE, Say, rendered
    from tests.wires.recordings import recordings
    from toolbake.runtime.agent.conversation import Conversation
    from toolbake.runtime.agent.wires import wire_named
    from toolbake.runtime.agent.wires.data import ReplyError
    from toolbake.runtime.core.calls import Image, Result
    from toolbake.runtime.core.target import CompiledTarget
    from toolbake.runtime.toolbox.toolbox import Toolbox

    WIRES = [name for name in [*API_OF_WIRE, "mcp"] if wire_named(name)]

_TURNS = [
    Say("Some text."),
    Say("Both.", [("first", {"a": [1]}), ("second", {})], thinks=True),
    Say(calls=[("first", '{"a": [1')], stop="cut_off"),
]
_OLLAMA = {
    "message": {"tool_calls": [{"function": {"name": "first", "arguments": {"a": 1}}}]},
    "done": True,
    "done_reason": "stop",
}
_IN_TEXT = [
    '<tool_call>{"name": "first", "arguments": {"a": 1.00000000000000000001}}</tool_call>',
    "<function=first><parameter=a>1</parameter></function>",
]
_TURNS += [Say(text) for text in _IN_TEXT]
_MCP = {"method": "tools/call", "params": {"name": "first", "arguments": {"a": 1}}}


def reader_words():
    """Every short string in the readers: keys and kinds that no seed has."""
    folder = Path(sys.modules[ReplyError.__module__].__file__).parent
    quoted = (path.read_text().split('"') for path in folder.glob("*.py"))
    words = {word for parts in quoted for word in parts if len(word) < 40}
    return sorted(word for word in words if word[:1].isalpha() and " " not in word)


def _seeds(stream):
    seeds = {w: [rendered(w, t, stream=stream) for t in _TURNS] for w in API_OF_WIRE}
    seeds["ollama"].append([_OLLAMA] if stream else _OLLAMA)
    if not stream:
        seeds["mcp"] = [_MCP]
    if shared := os.environ.get("TOOLBAKE_SHARED"):
        for recording in recordings(Path(shared)).values():
            replies = [r for r in recording.replies if isinstance(r, list) == stream]
            seeds[recording.wire] += [r for r in replies if len(r) < 40]
    return [(wire, seed) for wire, each in seeds.items() for seed in each]


def check(wire, reply):
    """A reply is a ReplyError that changes nothing, or a turn that can be carried on."""
    target, toolbox = CompiledTarget(wire, wire), Toolbox()
    if wire == "mcp":
        try:
            target.results(Result(call, "ok", "{}") for call in target.calls(reply))
        except ReplyError as error:
            str(error).encode()
        return
    chat = Conversation(target, toolbox, "Hello", max_turns=2)
    before = chat.save()
    try:
        "".join(chat.stream(reply)).encode()
    except ReplyError as error:
        str(error).encode()
        assert chat.save() == before
        return
    saved = chat.save()
    json.loads(saved, parse_constant=_refuse)
    chat = Conversation.load(target, toolbox, saved)
    assert chat.save() == saved
    image = Image(b"png")
    chat.respond(Result(call, "ok", "done", images=(image,)) for call in chat.pending)
    chat.send("Go on")
    encoder = json.JSONEncoder(ensure_ascii=False, allow_nan=False, default=bytes.hex)
    encoder.encode([chat.request(), chat.text]).encode()


def _refuse(constant):
    raise AssertionError(f"{constant} is not JSON")


def fuzz(stream):
    logging.disable(logging.WARNING)
    seeds, words = _seeds(stream), reader_words()

    def one(data):
        choices = atheris.FuzzedDataProvider(data)
        wire, seed = choices.PickValueInList(seeds)
        mode = choices.ConsumeIntInRange(0, 15)
        if mode == 0:
            raw = choices.ConsumeBytes(len(data))
            reply = [*seed[:-1], raw] if stream else raw
        else:
            reply = edited(seed, choices, words)
        if mode == 1:
            wire = choices.PickValueInList(WIRES)
        try:
            check(wire, reply)
        except Exception:
            print(wire, ascii(reply)[:5000], file=sys.stderr)
            raise

    atheris.Setup([sys.argv[0], "-len_control=0", "-max_len=256", *sys.argv[1:]], one)
    atheris.Fuzz()
