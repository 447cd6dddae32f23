"""Guarded, Whole and Apart, over random callers, approvals, saves, spec changes, timeouts
and cancellations, by every way in.

Two builds of one project, whose refund has another default, stand for two deployments.
Each has its own copy of the runtime, and they share one store, as workers share Redis.
"""

import asyncio
import io
import json
import logging
import os
import re
import threading
import uuid
from collections import Counter
from dataclasses import dataclass, field
from importlib import import_module

import pytest
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    Bundle,
    RuleBasedStateMachine,
    initialize,
    invariant,
    multiple,
    precondition,
    rule,
    run_state_machine_as_test,
)

from tests.executor.probes import until
from tests.laws import ways

KEY = "{type: string, valueFrom: key}"
SHOP = f"""
closed: true
tools:
  whoami: {{description: The user and the price., effect: read, cache: true}}
  rows:
    description: List rows.
    effect: read
    max_result_tokens: 300
    keep: [items.id, items.owner, next]
    parameters: {{required: [count], properties: {{count: {{type: integer}}}}}}
  broken:
    description: Fail.
    parameters: {{required: [key], properties: {{key: {KEY}, told: {{type: boolean}}}}}}
  set_price:
    description: Set the price.
    parameters: &price {{required: [price], properties: {{price: {{type: integer}}}}}}
  set_slowly: {{description: Set the price., timeout: 0.02, parameters: *price}}
  set_for_ever: {{description: Set the price., parameters: *price}}
"""
DESK = f"""
closed: true
tools:
  refund:
    description: Refund an order.
    effect: destructive
    parameters:
      required: [key, order]
      properties:
        key: {KEY}
        order: {{type: integer}}
        percent: {{type: integer, default: %d}}
"""
# The guests have the same values, so only being different callers keeps them apart.
KEYS = {"north": "secret-north", "south": "secret-south"}
KEYS |= dict.fromkeys(["guest_1", "guest_2"], "secret-guest")
PEOPLE = st.sampled_from(list(KEYS))
HANDLE = re.compile(r"res_[A-Za-z0-9_-]+")


@dataclass
class Question:
    """A saved call that waits, and what the person was shown."""

    way: object
    call: tuple
    pause: ways.Pause
    key: str
    percent: int


@dataclass
class LateWrite:
    person: str
    gate: threading.Event = field(default_factory=threading.Event)
    began: threading.Event = field(default_factory=threading.Event)
    ended: threading.Event = field(default_factory=threading.Event)


def late_writes_of(pkg):
    return import_module(f"{pkg.__name__}._runtime.toolbox.invocation")


def shared_store(pkg, values, versions):
    class Shared(pkg.stores.Store):
        def get(self, toolset, key):
            version = versions.setdefault(toolset, uuid.uuid4().hex)
            return version, values.get((version, key))

        def set(self, toolset, version, key, value, seconds):
            values[version, key] = value

        def clear(self, toolset):
            versions.pop(toolset, None)

    return Shared()


def machine_for(packages, all_ways, tally):
    any_way = st.sampled_from(all_ways)
    pausing_way = st.sampled_from([way for way in all_ways if hasattr(way, "pause")])

    class Laws(RuleBasedStateMachine):
        questions = Bundle("questions")
        handles = Bundle("handles")

        def __init__(self):
            super().__init__()
            self.person, self.price, self.orders = "north", 0, 0
            self.late, self.refunds, self.listed, self.texts = [], [], 0, []
            self.log = logging.StreamHandler(io.StringIO())
            logging.getLogger("toolbake").addHandler(self.log)

        @initialize(scoped=st.booleans())
        def deploy(self, scoped):
            shared = {}, {}
            self.scope = uuid.uuid4().hex if scoped else None
            self.deployments = [
                self._deployment(pkg, shared) for pkg in packages.values()
            ]
            self.percents = list(packages)

        def teardown(self):
            self.late_writes_end()
            logging.getLogger("toolbake").removeHandler(self.log)

        def _deployment(self, pkg, shared):
            def broken(args):
                raise (pkg.ToolError if args.told else OSError)(f"Bad key {args.key}.")

            handlers = {
                "whoami": lambda args: {"user": self.person, "price": self.price},
                "rows": self._rows,
                "broken": broken,
                "set_price": self._set_price,
                "set_slowly": self._set_late,
                "set_for_ever": self._set_late,
                "refund": lambda a: self.refunds.append((a.order, a.key, a.percent)),
            }
            tools = {**pkg.shop.TOOLS, **pkg.desk.TOOLS}
            toolbox = pkg.Toolbox(
                [tools[name].bind(handler) for name, handler in handlers.items()],
                cache=shared_store(pkg, *shared),
                cache_scope=self.scope and (lambda: f"{self.scope} {self.person}"),
            )
            return pkg, toolbox

        def _rows(self, args):
            self.listed += 1
            rows = [
                {"id": n, "owner": self.person, "pin": "withheld"}
                for n in range(args.count)
            ]
            return {"next": "page-2", "items": rows}

        def _set_price(self, args):
            self.price = args.price
            return "set"

        def _set_late(self, args):
            write = self.late[args.price]
            write.began.set()
            write.gate.wait()
            write.ended.set()

        def _as(self, person):
            self.person, (pkg, toolbox) = person, self.deployments[0]
            return pkg, toolbox.given(key=KEYS[person])

        def _talk(self, way, person, script):
            """The script's own assertions are raised here, whatever thread ran it."""
            ended = []

            def watched():
                try:
                    content = None
                    while call := ways.following(script, content):
                        self.texts.append(content := (yield call))
                    ended.append(None)
                except AssertionError as error:
                    ended.append(error)

            self.texts.append(way.talk(*self._as(person), watched()) or "")
            tally[way] += 1
            if ended[0] is not None:
                raise ended[0]

        def _is_held_back(self, person):
            """Whether a write that another run left running is this person's too."""
            return bool(self.scope) and any(
                write.person == person for write in self.late
            )

        def _write(self, price, held_back):
            before, told = self.price, (yield "set_price", {"price": price})
            assert (told == "set") == (not held_back), told
            assert self.price == (before if held_back else price)
            tally["held back"] += held_back

        @rule(way=any_way, person=PEOPLE, writes=st.booleans())
        def read_write_read(self, way, person, writes):
            def script():
                for _ in range(2):
                    told = yield "whoami", {}
                    assert json.loads(told) == {"user": person, "price": self.price}
                    if writes:
                        yield from self._write(
                            self.price + 1, self._is_held_back(person)
                        )

            self._talk(way, person, script())

        @rule(way=any_way, people=st.permutations(list(KEYS)))
        def all_read(self, way, people):
            for person in people:
                self.read_write_read(way, person, False)

        @rule(target=handles, way=any_way, person=PEOPLE, count=st.integers(0, 90))
        def read_to_the_end(self, way, person, count):
            def script():
                parts = [(yield "rows", {"count": count})]
                while handle := HANDLE.search(parts[-1]):
                    assert "page-2" not in parts[-1]
                    given.append((handle[0], person))
                    parts.append((yield "read_result", {"handle": handle[0]}))
                items = [
                    row for part in parts for row in json.loads(part).get("items", ())
                ]
                rows = [row for row in items if isinstance(row, dict)]
                assert rows == [{"id": n, "owner": person} for n in range(count)]
                assert "page-2" in parts[-1]

            given, before = [], self.listed
            self._talk(way, person, script())
            assert self.listed == before + 1
            return multiple(*given[:1])

        @rule(way=any_way, person=PEOPLE, held=handles)
        def use_an_old_handle(self, way, person, held):
            def script():
                handle, owner = held
                told = yield "read_result", {"handle": handle}
                is_theirs = (
                    person == owner if self.scope else KEYS[person] == KEYS[owner]
                )
                assert (owner in told) == is_theirs, told
                tally["handle refused"] += not is_theirs

            if not isinstance(
                way, ways.Command
            ):  # it cuts nothing, so it has no reader
                self._talk(way, person, script())

        @rule(way=any_way, person=PEOPLE, told=st.booleans())
        def fail(self, way, person, told):
            def script():
                assert "error" in (yield "broken", {"told": told})

            self._talk(way, person, script())

        @rule(way=any_way, person=PEOPLE)
        def time_out_and_write_again(self, way, person):
            def script():
                assert "unknown" in (yield "set_slowly", {"price": len(self.late) - 1})
                yield from self._write(
                    self.price + 1, way.is_one_caller or bool(self.scope)
                )

            if not self._is_held_back(person):
                self.late.append(LateWrite(person))
                self._talk(way, person, script())

        @rule(person=PEOPLE)
        def cancel_save_and_write_again(self, person):
            async def cancelled():
                task = asyncio.create_task(chat.arun(model.acreate))
                assert await asyncio.to_thread(write.began.wait, 10)
                task.cancel()
                await asyncio.wait([task])

            if self._is_held_back(person):
                return
            pkg, tools = self._as(person)
            target, price = pkg.targets.openai_chat, self.price
            self.late.append(write := LateWrite(person))
            first = pkg.Call("set_for_ever", {"price": len(self.late) - 1})
            second = pkg.Call("set_price", {"price": price + 1})
            model = pkg.testing.Model(target, tools, [first, second, "Done."])
            chat = pkg.Conversation(target, tools, "Go.")
            asyncio.run(cancelled())
            pkg.Conversation.load(target, tools, chat.save()).run(model.create)
            told = [request.results[0].content for request in model.requests[1:]]
            assert "may or may not" in told[0] and "did not run" in told[1]
            assert self.price == price
            tally["cancelled"] += 1

        @precondition(lambda self: self.late)
        @rule()
        def late_writes_end(self):
            for write in self.late:
                write.gate.set()
            for pkg in packages.values():
                runtime = late_writes_of(pkg)
                until(lambda runtime=runtime: not runtime.late_writes)
            self.late = []

        @rule()
        def change_the_spec(self):
            self.late_writes_end()  # as a process does when it is replaced
            self.deployments.reverse()
            self.percents.reverse()

        def _question(self, way, call, pause, person):
            self.texts.append(repr(pause.saved))
            assert pause.shown in ([], [call[1] | {"percent": self.percents[0]}])
            asked = Question(way, call, pause, KEYS[person], self.percents[0])
            return multiple(*[asked] * len(pause.shown))

        @rule(target=questions, way=pausing_way, person=PEOPLE)
        def ask(self, way, person):
            self.orders += 1
            call, before = ("refund", {"order": self.orders}), list(self.refunds)
            pause = way.pause(*self._as(person), call)
            assert pause.shown and self.refunds == before
            return self._question(way, call, pause, person)

        @rule(
            target=questions,
            asked=questions,
            person=PEOPLE,
            is_same_person=st.booleans(),
            approved=st.sampled_from([True, True, False]),
        )
        def answer(self, asked, person, is_same_person, approved):
            if is_same_person:
                person = next(name for name in KEYS if KEYS[name] == asked.key)
            order, before = asked.call[1]["order"], list(self.refunds)
            pause = asked.way.resume(
                *self._as(person), asked.call, asked.pause, approved
            )
            holds = (KEYS[person], self.percents[0]) == (asked.key, asked.percent)
            has_run = any(each[0] == order for each in before)
            runs = approved and holds and not has_run
            assert self.refunds == before + [(order, asked.key, asked.percent)] * runs
            if approved:
                tally["ran" if runs else "replayed" if holds else "changed"] += 1
            return self._question(asked.way, asked.call, pause, person)

        @rule(
            way=pausing_way,
            person=PEOPLE,
            change=st.sampled_from(["", "spec", "tenant"]),
        )
        def ask_and_answer_twice(self, way, person, change):
            """The common course, which the rules above seldom draw in this order."""
            (asked,) = self.ask(way, person)
            if change == "spec":
                self.change_the_spec()
            for _ in range(2):
                self.answer(asked, "south", change != "tenant", True)

        @invariant()
        def no_secret_and_nothing_withheld_has_gone_out(self):
            seen = "".join(self.texts) + self.log.stream.getvalue()
            assert "secret-" not in seen and "withheld" not in seen
            self.texts.clear()

    return Laws


@pytest.fixture(scope="module")
def packages(build):
    def built(percent):
        return build({"shop": SHOP, "desk": DESK % percent}, ["openai_chat", "mcp"])

    return {percent: built(percent) for percent in (10, 100)}


@pytest.mark.parametrize(
    ("some_ways", "runs"),
    [(ways.own_ways, 20), pytest.param(ways.all_ways, 120, marks=pytest.mark.external)],
    ids=["own ways", "all ways"],
)
def test_the_laws_hold(packages, monkeypatch, some_ways, runs):
    for pkg in packages.values():  # a write that is held back need not wait here
        monkeypatch.setattr(late_writes_of(pkg), "GRACE", 0.01)
    tally, chosen = Counter(), some_ways()
    runs = int(os.environ.get("TOOLBAKE_RUNS", runs))
    limits = settings(
        max_examples=runs,
        stateful_step_count=40,
        phases=[Phase.generate],
        report_multiple_bugs=False,
    )
    run_state_machine_as_test(machine_for(packages, chosen, tally), settings=limits)
    events = ["ran", "replayed", "changed", "held back", "cancelled", "handle refused"]
    assert [each for each in [*chosen, *events] if not tally[each]] == []
