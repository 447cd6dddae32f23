"""Requests are made side by side, waited for, and paid for once."""

import os
import signal
import subprocess
import sys
import threading

import pytest

from tests.evaluation.sample import CHAT, REFUND, RIGHT, TRACK, asked, by_prompt, call
from tests.probe.sample import KEY
from tests.support.servers import Reject, Say
from toolbake.evaluation import replies


def numbered(count):
    return [CHAT | {"prompt": f"Hello {number}."} for number in range(count)]


def test_an_unchanged_case_is_not_asked_again(desk):
    desk.cases(REFUND, TRACK, REFUND)
    desk.model = by_prompt(RIGHT)
    ran = desk.run("--repeat", "2")
    assert (ran.code, len(desk.server.seen)) == (0, 4) and ": 4 requests." in ran.out

    desk.cases(REFUND | {"arguments": {"order": 8}}, TRACK, CHAT)
    ran = desk.run("--repeat", "3")
    assert len(desk.server.seen) == 1 + 1 + 3 and ": 5 requests, as" in ran.out
    assert desk.outcomes == ["wrong-arguments"] * 3 + ["pass"] * 6
    for words in (["--fresh"], ["--model", "another"]):
        desk.run(*words)
        assert len(desk.server.seen) == 3


def test_several_are_under_way_at_once(desk):
    desk.cases(*numbered(6))
    together = threading.Barrier(3, timeout=30)
    desk.model = lambda seen: Say(f"Hello, {together.wait()}.")
    ran = desk.run("--concurrency", "3")
    assert ran.code == 0 and "Asked 3 of 6." in ran.err


def test_a_rate_limit_is_waited_out(desk, monkeypatch):
    desk.cases(REFUND)
    script = [Reject("Slow down.", 429)] * 3 + [
        Reject("Busy.", 503),
        call("refund", order=7),
    ]
    script[0] = Reject("Slow down.", 429, headers={"Retry-After": "0.05"})
    waits, sleep = [], replies.time.sleep
    monkeypatch.setattr(replies.time, "sleep", lambda s: sleep(waits.append(s) or s))
    desk.model = lambda seen: by_prompt({"order": script.pop(0)})(seen)
    ran = desk.run()
    assert (ran.code, script) == (0, []) and "waiting 0.05 s" in ran.err and waits


def test_an_error_of_the_provider_is_neither_a_pass_nor_a_failure(desk):
    desk.cases(REFUND, TRACK, CHAT)
    broken = {TRACK["prompt"]: Reject(f"Oops, {KEY}.", 500)}
    desk.model = by_prompt(RIGHT | broken)
    ran = desk.run("--junit", "out.xml")
    assert (ran.code, desk.outcomes) == (3, ["pass", "error", "pass"])
    assert desk.results["rates"]["passed"]["total"] == 2 and "Oops, [key]" in ran.err
    assert 'failures="0" errors="1"' in desk.project.read("out.xml")

    desk.model = by_prompt(RIGHT | broken | {CHAT["prompt"]: call("track", order=1)})
    assert desk.run("--fresh").code == 1
    assert desk.run("--threshold", "60%").code == 3

    desk.model = by_prompt(RIGHT)
    assert desk.run("--threshold", "60%").code == 0 and len(desk.server.seen) == 1


@pytest.mark.parametrize(
    "error, requests",
    [
        (Reject("Invalid API key.", 401), 1),
        (Reject("insufficient_quota", 429), 1),
        (Reject("Slow down.", 429, headers={"Retry-After": "3600"}), 1),
        (Reject("Slow down.", 429), 7),
        (Reject("The schema is wrong."), 10),
    ],
)
def test_an_error_that_will_not_pass_ends_the_run(desk, error, requests):
    desk.cases(*numbered(12))
    desk.model = by_prompt({"Hello": error})
    ran = desk.run("--concurrency", "1")
    assert (ran.code, len(desk.server.seen)) == (3, requests)
    assert desk.outcomes == ["error"] * 12 and ran.err.count("error[") == 1


def test_no_key_is_shown_or_saved(desk, monkeypatch):
    desk.cases(REFUND)
    desk.model = lambda seen: Say(f"Your key is {KEY}.", [(KEY, {"key": KEY})])
    assert desk.run("--junit", "out.xml").code == 1
    files = desk.project.files(".")
    assert "out.xml" in files and not any(
        KEY[:12].encode() in f for f in files.values()
    )

    monkeypatch.delenv("PROBE_KEY")
    ran = desk.run()
    assert (ran.code, desk.server.seen) == (3, []) and "PROBE_KEY is not set" in ran.err


@pytest.mark.external
def test_an_interrupted_run_goes_on(desk):
    desk.cases(*numbered(5))
    stuck, released = threading.Event(), threading.Event()

    def model(seen):
        if asked(seen, "Hello 3."):
            stuck.set()
            released.wait(120)
        return Say("Hello.")

    desk.model = model
    command = os.path.join(os.path.dirname(sys.executable), "toolbake")
    words = [command, "eval", "openai_chat", "--concurrency", "1"]
    with subprocess.Popen(
        words,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    ) as process:
        assert stuck.wait(60)
        process.send_signal(signal.SIGINT)
        code = process.wait(60)  # with its request still open
        released.set()
        assert code == 130 and "Traceback" not in process.stderr.read()
    assert desk.run().code == 0 and len(desk.server.seen) == 2
