"""examples/support, as a real server, with the official SDKs against the loopback providers."""

import json
import sqlite3
import subprocess
import sys
from contextlib import closing

import httpx
import pytest

from tests.examples.running import (
    PATIENCE,
    assert_types_check,
    environment,
    free_port,
    generated_copy,
    started,
)
from tests.support.servers import Reject, Say, serve

pytestmark = pytest.mark.external


def reply(message):
    return Say(calls=[("reply", {"message": message, "solved": True})])


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = generated_copy("support", tmp_path_factory.mktemp("example"))
    subprocess.run([sys.executable, "database.py"], cwd=project, check=True)
    return project


class Service:
    """`script` is what the models say next, and `down` the APIs that fail."""

    def __init__(self):
        self.script, self.down, self.seen, self.http = [], set(), [], None

    def model(self, seen):
        if seen.api in self.down:
            raise Reject("down", 403)  # a status that the SDKs do not retry
        self.seen.append(seen)
        return self.script.pop(0)

    def post(self, token, path, text=None):
        return self.http.post(path, headers={"X-Token": token}, json={"text": text})

    def run(self, token, chat, text=None):
        lines = self.post(token, f"/chats/{chat}", text).text.splitlines()
        return [json.loads(line) for line in lines]


@pytest.fixture(scope="module")
def service(project):
    service, port = Service(), free_port()
    command = [
        sys.executable,
        "-m",
        "uvicorn",
        "app:app",
        "--host=127.0.0.1",
        f"--port={port}",
    ]
    with (
        serve(service.model) as server,
        started(command, port, cwd=project, env=environment(server.url)),
        httpx.Client(
            base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=PATIENCE
        ) as service.http,
    ):
        yield service


def rows(project, table):
    with closing(sqlite3.connect(project / "support.db")) as db:
        return db.execute(f"SELECT * FROM {table}").fetchall()


def test_a_refund_is_approved_in_another_process_and_answered_by_the_second_provider(
    service, project
):
    service.down, service.seen = set(), []
    service.script = [
        Say("Let me look.", [("list_orders", {"since": "2026-11-01"})]),
        Say(calls=[("refund", {"order_id": 2, "amount": "1.00"})]),
        Say(calls=[("refund", {"order_id": 1, "amount": "12.50"})]),
        reply("Refunded."),
    ]
    chat = service.post("books-manager", "/chats", "The atlas is torn.").json()
    *events, paused, ended = service.run("books-manager", chat)
    assert [e["text"] for e in events if e["type"] == "text"] == ["Let me ", "look."]
    assert [e["status"] for e in events if "status" in e] == ["ok", "invalid"]
    orders = json.loads(service.seen[1].results[0].content)
    assert orders == [
        {"id": 1, "item": "Atlas", "placed": "2026-11-02", "total": "40.00"}
    ]
    [(call_id, call)] = paused["calls"].items()
    assert call == ["refund", {"order_id": 1, "amount": "12.50"}]
    assert (ended["stop"], rows(project, "refunds")) == ("approval", [])

    subprocess.run(
        [sys.executable, "approve.py", chat, call_id, "yes"], cwd=project, check=True
    )
    service.down = {"responses"}
    events = service.run("books-manager", chat)
    assert [e["type"] for e in events] == [
        "call_started",
        "call_finished",
        "provider_down",
        "ended",
    ]
    assert events[-1]["reply"] == {"message": "Refunded.", "solved": True}
    assert (service.seen[-1].api, len(service.seen[-1].turns)) == ("anthropic", 3)
    assert service.run("books-manager", chat) == events[-1:]
    assert rows(project, "refunds") == [(1, "12.50")]
    assert "books" not in json.dumps([seen.body for seen in service.seen])


def test_each_tenant_has_its_own_categories_roles_and_conversations(service, project):
    service.down, service.seen = set(), []
    tickets = [
        ("open_ticket", {"category": c, "summary": "Cracked."})
        for c in ("misprint", "warranty")
    ]
    service.script = [
        Say(calls=[*tickets, ("refund", {"order_id": 2, "amount": "1.00"})]),
        reply("Opened."),
    ]
    chat = service.post("bikes-agent", "/chats", "The helmet is cracked.").json()
    events = service.run("bikes-agent", chat)
    assert [e["status"] for e in events if "status" in e] == [
        "invalid",
        "ok",
        "not_found",
    ]
    assert service.seen[0].tools == ["list_orders", "open_ticket", "reply"]
    offered = json.dumps(service.seen[0].body["tools"])
    assert "warranty" in offered and "misprint" not in offered
    assert rows(project, "tickets") == [(1, "bikes", "warranty", "Cracked.")]
    assert service.post("books-manager", f"/chats/{chat}").status_code == 404
    assert service.post("nobody", "/chats", "Hello").status_code == 401
    assert "<form>" in service.http.get("/").text


def test_it_passes_mypy(project):
    assert_types_check(project)
