"""examples/support as a real server, with the official SDKs against the loopback providers."""

import json
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing, contextmanager

import httpx

from tests.examples.running import PATIENCE, environment, free_port, started
from tests.support.servers import Reject, Say, serve

ENGINES = ["conversation", "pydantic-ai"]
MANAGER, AGENT = "books-manager", "bikes-agent"


def reply(message):
    return Say(calls=[("reply", {"message": message, "solved": True})])


def refund(amount, order=1):
    return "refund", {"order_id": order, "amount": amount}


class Held:
    """In a script, a turn that the model says only after `release`."""

    def __init__(self, say):
        self.say, self.asked, self._released = say, threading.Event(), threading.Event()
        self.release = self._released.set

    def wait(self):
        self.asked.set()
        assert self._released.wait(PATIENCE)
        return self.say


class Service:
    """`script` is what the models say next, and `down` the APIs that fail."""

    def __init__(self, project):
        self.project = project
        self.script, self.down, self.seen = [], set(), []

    def reset(self):
        """As after `python database.py`."""
        self.script, self.down, self.seen = [], set(), []
        tables = self.sql("SELECT name FROM sqlite_master WHERE type = 'table'")
        drops = "".join(f"DROP TABLE {name};" for [name] in tables)
        schema = (self.project / "schema.sql").read_text().partition(";")[2]
        with closing(self._connect()) as db:
            db.executescript(f"BEGIN IMMEDIATE; {drops} {schema} COMMIT;")

    def _connect(self):
        return sqlite3.connect(self.project / "support.db", timeout=PATIENCE)

    def sql(self, statement, *values):
        with closing(self._connect()) as db, db:
            return db.execute(statement, values).fetchall()

    def rows(self, table):
        return self.sql(f"SELECT * FROM {table}")

    def model(self, seen):
        if seen.api in self.down:
            raise Reject("down", 403)  # a status that the SDKs do not retry
        self.seen.append(seen)
        say = self.script.pop(0)
        return say.wait() if isinstance(say, Held) else say

    def get(self, token, path):
        return self.http.get(path, headers={"X-Token": token})

    def post(self, token, path, **body):
        return self.http.post(path, headers={"X-Token": token}, json=body)

    def create(self, token, engine, text="Help."):
        return self.post(token, "/chats", text=text, engine=engine).json()

    def run(self, token, chat, text=None):
        response = self.post(token, f"/chats/{chat}", text=text).raise_for_status()
        return [json.loads(line) for line in response.text.splitlines()]

    def decide(self, token, chat, call, approved):
        return self.post(token, f"/chats/{chat}/approvals/{call}", approved=approved)

    def back_office(self, *arguments):
        command = [sys.executable, "approve.py", *arguments]
        options = {"capture_output": True, "text": True, "timeout": PATIENCE}
        return subprocess.run(command, cwd=self.project, **options)


@contextmanager
def serving(project):
    if not (project / "support.db").exists():
        subprocess.run([sys.executable, "database.py"], cwd=project, check=True)
    service, port = Service(project), free_port()
    service.url = f"http://127.0.0.1:{port}"
    command = [sys.executable, "-m", "uvicorn", "app:app", "--no-access-log"]
    command += ["--host=127.0.0.1", f"--port={port}"]
    with (
        serve(service.model) as server,
        started(
            command, port, cwd=project, env=environment(server.url)
        ) as service.process,
        httpx.Client(
            base_url=service.url, trust_env=False, timeout=PATIENCE
        ) as service.http,
    ):
        yield service
