"""Fuzzes the readers of histories and saves: python -m tests.fuzz.histories -max_total_time=600

A damaged history or save is refused with a ValueError or a TypeError. Otherwise its
approvals can be decided, it can be sent, saved, trimmed and switched to any other wire,
and there each of its calls has one result.
"""

import json
import logging
import sys
from dataclasses import fields
from typing import get_args

import atheris

from tests.fuzz.edits import edited
from tests.fuzz.package import instrumented_package
from tests.fuzz.wire_cases import reader_words

with atheris.instrument_imports(include=["toolbake"]):
    from tests.support.servers import API_OF_WIRE, Say, rendered
    from toolbake.runtime.agent.conversation import Conversation
    from toolbake.runtime.agent.history import pair_calls
    from toolbake.runtime.agent.state import State, Stop
    from toolbake.runtime.agent.text_calls import calls_in_text
    from toolbake.runtime.agent.wires import wire_named
    from toolbake.runtime.core.calls import Image, Result
    from toolbake.runtime.core.target import CompiledTarget
    from toolbake.runtime.toolbox.toolbox import Toolbox

TARGETS = [CompiledTarget(wire, wire) for wire in API_OF_WIRE]
TOOLBOX = Toolbox()
_CALLS = Say("Both.", [("first", {"a": [1]}), ("second", {})], thinks=True)
_REFUSALS = ("saved", "history", "held with", "answers with", "not iterable")
SPEC = """
tools:
  first: {approval: {when: {required: [a]}}, parameters: {properties: {a: {type: array}}}}
  second: {}
  final: {parameters: {properties: {a: {type: integer}}}}
"""


def answer(chat):
    image = Image(b"png")
    chat.respond(Result(call, "ok", "done", images=(image,)) for call in chat.pending)


def seed(target):
    """A save with two messages of the user, images, results and pending calls."""
    chat = Conversation(target, TOOLBOX, ["Look.", Image(b"png")], system="Be brief.")
    chat.receive(rendered(target.name, _CALLS))
    answer(chat)
    chat.receive(rendered(target.name, Say("Red."), 1))
    chat.send("More.")
    chat.receive(rendered(target.name, _CALLS, 2))
    return target, json.loads(chat.save()), chat.messages


def paused_saves(package, target, toolbox):
    """With budgets and an output tool: waiting for approval, approved, and answered."""
    options = {"max_calls": 5, "max_tokens": 10**6, "pause": True}
    output = package.desk.TOOLS["final"]
    chat = package.Conversation(target, toolbox, "Pay.", output=output, **options)
    chat.receive(rendered(target.name, _CALLS))
    yield chat.save()
    chat.decide(chat.approvals[0].id, True)
    yield chat.save()
    chat.respond(toolbox.run(chat.pending))
    chat.receive(rendered(target.name, Say(calls=[("final", {"a": 1})]), 1))
    yield chat.save()


def resume(package, target, toolbox, saved):
    try:
        chat = package.Conversation.load(target, toolbox, saved)
    except ValueError as error:
        assert any(word in str(error) for word in _REFUSALS), error
        return
    try:
        repr(chat.output)
    except package.InvalidArguments as error:  # as after a change of the output's spec
        assert "saved answer" in error.__notes__[0]
        return
    for call in chat.approvals:
        chat.decide(call.id, True)
    chat.run(lambda **request: rendered(target.name, Say("Done."), 3))
    package.Conversation.load(target, toolbox, chat.save())


def carry_on(chat, other):
    try:
        chat.switch(other)
    except ValueError as error:  # only a damaged save has such calls
        assert "pending calls" in str(error)
        return
    answer(chat)
    chat.send("Go on.")
    wire = wire_named(other.name)
    for turns in (9, 2):
        chat.trim(turns=turns)
        chat = Conversation.load(other, TOOLBOX, chat.save())
        encoder = json.JSONEncoder(
            ensure_ascii=False, allow_nan=False, default=bytes.hex
        )
        encoder.encode(chat.request()).encode()
        read = [wire.history.read(message) for message in chat.messages]
        pairs = [pair for turn in pair_calls(wire, read).values() for pair in turn]
        assert all(pair.result for pair in pairs)
        assert len(pairs) == sum(len(message.results) for message in read)


def main(package):
    logging.disable(logging.WARNING)
    seeds, words = [seed(target) for target in TARGETS], reader_words()
    words += [field.name for field in fields(State)] + list(get_args(Stop))
    bound = [package.desk.TOOLS[n].bind(lambda args: 1) for n in ("first", "second")]
    paused = [
        (target, json.loads(saved))
        for target in (getattr(package.targets, name) for name in API_OF_WIRE)
        for saved in paused_saves(package, target, package.Toolbox(*bound))
    ]

    def one(data):
        choices = atheris.FuzzedDataProvider(data)
        if choices.ConsumeBool():
            target, saved = choices.PickValueInList(paused)
            # The tools' JSON would draw most of the edits.
            damaged = edited(saved | {"tools": []}, choices, words)
            try:
                resume(package, target, package.Toolbox(*bound), damaged)
            except Exception:
                print(target, ascii(damaged)[:5000], file=sys.stderr)
                raise
            return
        target, saved, history = choices.PickValueInList(seeds)
        is_save, other = choices.ConsumeBool(), choices.PickValueInList(TARGETS)
        damaged = edited(saved if is_save else history, choices, words)
        calls_in_text(choices.ConsumeUnicode(100))
        try:
            if is_save:
                chat = Conversation.load(target, TOOLBOX, damaged)
            else:
                chat = Conversation(target, TOOLBOX, "Hello", history=damaged)
        except (ValueError, TypeError) as error:
            assert any(word in str(error) for word in _REFUSALS), error
            return
        try:
            carry_on(chat, other)
        except Exception:
            print(target, other, ascii(damaged)[:5000], file=sys.stderr)
            raise

    atheris.Setup([sys.argv[0], "-len_control=0", "-max_len=256", *sys.argv[1:]], one)
    atheris.Fuzz()


if __name__ == "__main__":
    with instrumented_package({"desk": SPEC}, API_OF_WIRE) as package:
        main(package)
