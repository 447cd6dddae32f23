"""The routes of examples/support. Each test runs under both engines."""

import json
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.examples.running import PATIENCE, assert_types_check, generated_copy
from tests.examples.support_service import (
    AGENT,
    ENGINES,
    MANAGER,
    Held,
    refund,
    reply,
    serving,
)
from tests.support.servers import Say

pytestmark = pytest.mark.external
each_engine = pytest.mark.parametrize("engine", ENGINES)

LIST = "list_orders", {"since": "2026-11-01"}
TICKET = "open_ticket", {"category": "misprint", "summary": "Torn."}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return generated_copy("support", tmp_path_factory.mktemp("example"))


@pytest.fixture(scope="module")
def running(project):
    with serving(project) as service:
        yield service


@pytest.fixture
def service(running):
    running.reset()
    return running


def worked(events):
    return [e["status"] == "ok" for e in events if e["type"] == "call_finished"]


def paused(service, engine, *calls):
    """A chat that waits, and the ids of its approvals."""
    service.script.insert(0, Say(calls=calls))
    chat = service.create(MANAGER, engine)
    *_, pause, ended = service.run(MANAGER, chat)
    assert ended["stop"] == "approval"
    return chat, *pause["calls"]


@each_engine
def test_a_refund_is_approved_in_another_process_and_answered_by_the_second_provider(
    service, engine
):
    service.script = [
        Say("Let me look.", [LIST, LIST]),
        Say(calls=[refund(20, order=2), refund(40.01)]),
        Say(calls=[refund(12.5)]),
        reply("Refunded."),
    ]
    chat = service.create(MANAGER, engine)
    *events, pause, ended = service.run(MANAGER, chat)
    assert [e["text"] for e in events if e["type"] == "text"] == ["Let me ", "look."]
    assert worked(events) == [True, True, False, False]
    orders = json.loads(service.seen[1].results[0].content)
    assert orders == [
        {"id": 1, "item": "Atlas", "placed": "2026-11-02", "total": "40.00"}
    ]
    [(call_id, call)] = pause["calls"].items()
    assert call == ["refund", {"order_id": 1, "amount": 12.5}]
    assert (ended["stop"], service.rows("refunds")) == ("approval", [])

    assert service.back_office(chat, call_id, "yes").returncode == 0
    again = service.back_office(chat, call_id, "no")
    assert again.returncode == 1 and again.stderr.startswith("That call does not wait")
    service.down = {"responses"}
    events = service.run(MANAGER, chat)
    assert worked(events) == [True]
    assert events[-1]["reply"] == {"message": "Refunded.", "solved": True}
    assert (service.seen[-1].api, len(service.seen[-1].turns)) == ("anthropic", 3)
    assert service.run(MANAGER, chat) == events[-1:]
    assert service.rows("refunds") == [(1, "12.50")]
    assert service.rows("ledger") == [("books", "-12.50")]
    assert "books" not in json.dumps([seen.body for seen in service.seen])


@each_engine
@pytest.mark.parametrize(
    ("amount", "stop", "stored"),
    [
        (0.07, "answer", [(1, "0.07")]),
        (10, "answer", [(1, "10.00")]),
        (10.01, "approval", []),
        ("39.99", "approval", []),
        (-20, "answer", []),
        (0.001, "answer", []),
    ],
)
def test_only_a_refund_over_ten_waits(service, engine, amount, stop, stored):
    service.script = [Say(calls=[refund(amount)]), reply("Done.")]
    events = service.run(MANAGER, service.create(MANAGER, engine))
    assert (events[-1]["stop"], service.rows("refunds")) == (stop, stored)


@each_engine
def test_a_call_that_fails_is_rolled_back_and_the_others_are_kept(service, engine):
    service.sql(
        "CREATE TRIGGER closed BEFORE INSERT ON ledger "
        "BEGIN SELECT RAISE(ABORT, 'the ledger is closed'); END"
    )
    service.script = [Say(calls=[TICKET, refund(5), TICKET]), reply("Sorry.")]
    events = service.run(MANAGER, service.create(MANAGER, engine))
    assert worked(events) == [True, False, True]
    assert (service.rows("refunds"), len(service.rows("tickets"))) == ([], 2)


@each_engine
def test_a_pause_goes_on_after_its_last_decision_and_takes_each_once(service, engine):
    service.sql("UPDATE orders SET total = '30.00' WHERE id = 3")
    service.script = [reply("One of two.")]
    chat, first, second = paused(service, engine, refund(20), refund(30, 3), TICKET)
    assert service.post(MANAGER, f"/chats/{chat}", text="Wait").status_code == 409
    assert service.decide(AGENT, chat, first, True).status_code == 404
    assert service.decide(MANAGER, chat, first, "no").status_code == 422
    assert service.decide(MANAGER, chat, first, False).status_code == 200
    assert service.get(MANAGER, f"/chats/{chat}").json()["status"] == "paused"
    with ThreadPoolExecutor() as pool:
        sent = pool.map(lambda _: service.decide(MANAGER, chat, second, True), range(3))
        assert sorted(each.status_code for each in sent) == [200, 409, 409]
    assert service.run(MANAGER, chat)[-1]["stop"] == "answer"
    assert service.rows("refunds") == [(3, "30.00")]
    assert len(service.rows("tickets")) == 1


@each_engine
@pytest.mark.parametrize(
    "change",
    ["UPDATE users SET role = 'agent'", "INSERT INTO refunds VALUES (1, '1.00')"],
)
def test_an_approved_refund_that_may_no_longer_be_made_is_not(service, engine, change):
    service.script = [reply("I cannot.")]
    chat, call = paused(service, engine, refund(20))
    service.sql(change)
    service.decide(MANAGER, chat, call, True)
    assert service.run(MANAGER, chat)[-1]["stop"] == "answer"
    assert service.rows("ledger") == []


@each_engine
@pytest.mark.parametrize("text", [None, "Are you there?"])
def test_a_run_that_loses_both_providers_keeps_what_it_did(service, engine, text):
    service.script = [reply("Refunded.")]
    chat, call = paused(service, engine, refund(20))
    service.back_office(chat, call, "yes")
    service.down = {"responses", "anthropic"}
    events = service.run(MANAGER, chat)
    assert (worked(events), events[-1]["type"]) == ([True], "error")
    service.down = set()
    events = service.run(MANAGER, chat, text)
    assert (worked(events), events[-1]["stop"]) == ([], "answer")
    assert [result.content for result in service.seen[-1].results] == ["Refunded."]


@each_engine
def test_the_next_request_reads_on_in_a_result_that_was_cut(service, engine):
    service.sql("UPDATE orders SET item = ? WHERE id = 1", "A long title. " * 900)
    service.script = [Say(calls=[LIST]), reply("It is long.")]
    chat = service.create(MANAGER, engine)
    service.run(MANAGER, chat)
    handle = re.search(r"res_[\w-]+", service.seen[-1].results[0].content)[0]
    service.script = [Say(calls=[("read_result", {"handle": handle})]), reply("So.")]
    assert worked(service.run(MANAGER, chat, "Read on.")) == [True]
    assert "long title" in service.seen[-1].results[0].content


@each_engine
def test_each_tenant_has_its_own_categories_roles_and_chats(service, engine):
    held = Held(Say(calls=[TICKET]))
    warranty = "open_ticket", {"category": "warranty", "summary": "Cracked."}
    service.script = [
        held,
        Say(calls=[TICKET, warranty, refund(1, order=2)]),
        reply("Bikes."),
        reply("Books."),
    ]
    with ThreadPoolExecutor() as pool:
        other = pool.submit(service.run, MANAGER, service.create(MANAGER, engine))
        assert held.asked.wait(PATIENCE)
        chat = service.create(AGENT, engine)
        events = service.run(AGENT, chat)
        held.release()
        assert worked(other.result()) == [True]
    assert sorted(worked(events)) == [False, False, True]
    offered = set(service.seen[1].tools) - {"read_result"}
    assert offered == {"list_orders", "open_ticket", "reply"}
    schemas = json.dumps(service.seen[1].body["tools"])
    assert "warranty" in schemas and "misprint" not in schemas
    assert service.rows("tickets") == [
        (1, "bikes", "warranty", "Cracked."),
        (2, "books", "misprint", "Torn."),
    ]
    assert [each["id"] for each in service.get(AGENT, "/chats").json()] == [chat]
    assert service.post(MANAGER, f"/chats/{chat}").status_code == 404
    assert service.get(MANAGER, f"/chats/{chat}").status_code == 404
    assert service.post("nobody", "/chats", text="Hello").status_code == 401


@each_engine
def test_a_chat_can_be_read_whatever_the_model_said(service, engine):
    service.script = [Say("Half of a pair: \ud83d", [LIST]), reply("Done.")]
    chat = service.create(MANAGER, engine)
    last = service.run(MANAGER, chat)[-1]
    assert service.get(MANAGER, f"/chats/{chat}").json()["events"][-1] == last


def test_another_worker_takes_up_a_pause_and_finishes_before_it_stops(service, project):
    service.sql("UPDATE orders SET total = '30.00' WHERE id = 3")
    pauses = [
        paused(service, engine, refund(20, order))
        for engine, order in zip(ENGINES, (1, 3), strict=True)
    ]
    with serving(project) as second:
        held = [Held(reply("Just in time.")) for _ in pauses]
        second.script = list(held)
        for (chat, call), turn in zip(pauses, held, strict=True):
            second.decide(MANAGER, chat, call, True)
            assert turn.asked.wait(PATIENCE)
        second.process.terminate()
        for turn in held:
            turn.release()
        second.process.wait(PATIENCE)
    for chat, _ in pauses:
        assert service.run(MANAGER, chat)[-1]["reply"]["message"] == "Just in time."
    assert service.rows("refunds") == [(1, "20.00"), (3, "20.00")]


def test_it_passes_mypy(project):
    assert_types_check(project)
