"""Rates, confused pairs, the files, and the comparison with a revision."""

import itertools
import json
from xml.etree import ElementTree

import pytest

from tests.evaluation.sample import (
    CHAT,
    REFUND,
    RIGHT,
    SHOP,
    TRACK,
    asked,
    by_prompt,
    call,
)
from tests.support.servers import Say
from toolbake.evaluation.results import Attempt, read_results
from toolbake.evaluation.scores import p_value, rates


def test_the_report_and_its_files(desk):
    odd = "<b> & \x1b[2J \ud800 \uffff"
    answers = {
        "One.": call("cancel", order=7),
        "Two.": call("cancel", order=7),
        "Three.": call("refund", order=8),
        "Four.": call("refund", order=0),
        "Five.": Say(odd),
    }
    desk.cases(
        *(REFUND | {"prompt": prompt} for prompt in answers), REFUND, TRACK, CHAT, CHAT
    )
    desk.model = by_prompt(
        RIGHT | answers | {TRACK["prompt"]: call("track", order="3")}
    )
    ran = desk.run("--junit", "reports/out.xml")
    assert ran.code == 1 and "\x1b" not in ran.out
    assert (
        'order is 8, and should be 7\n    called: shop.refund {"order": 8}' in ran.out
    )
    assert "2  shop.refund -> shop.cancel\n    1  shop.refund -> no call" in ran.out
    results = read_results(desk.project.root / "out.json")
    assert {name: (rate.count, rate.total) for name, rate in results.rates.items()} == {
        "passed": (4, 9),
        "right_tool": (6, 9),
        "right_arguments": (2, 4),
        "invalid": (1, 6),
        "repaired": (1, 6),
    }
    assert (results.input_tokens, results.output_tokens) == (90, 45)
    tests = ElementTree.parse(desk.project.root / "reports/out.xml").findall(
        "*/testcase"
    )
    assert [len(test) for test in tests] == [1] * 5 + [0] * 4
    assert (
        len({test.get("name") for test in tests}) == 9 and "<b> &" in tests[4][0].text
    )
    assert [desk.run("--threshold", share).code for share in ("0.44", "45%")] == [0, 1]


def test_an_interval_is_wilsons_and_repeats_do_not_narrow_it():
    def interval(repeat):
        cases = [
            (None, [Attempt(outcome=o)] * repeat)
            for o in ["pass"] * 25 + ["invalid"] * 5
        ]
        rate = rates(cases, False)["passed"]
        return round(rate.low, 3), round(rate.high, 3)

    assert interval(1) == interval(10) == (0.664, 0.927)


@pytest.mark.parametrize(
    "cases, chance",
    [
        ([], 1),
        ([(1, 1, 0, 1)], 1),
        ([(1, 1, 0, 1)] * 6 + [(1, 1, 1, 1)] * 50, 2 / 2**6),  # the sign test
        ([(1, 1, 0, 1)] * 8 + [(0, 1, 1, 1)] * 2, 112 / 1024),
        ([(5, 5, 0, 5)], 2 / 252),  # Fisher's exact test
        ([(0, 0, 1, 1)], 1),
    ],
)
def test_known_p_values(cases, chance):
    assert p_value(cases) == pytest.approx(chance)


def test_a_p_value_is_the_share_of_all_dealings_that_are_as_uneven():
    cases = [(3, 3, 1, 3), (2, 2, 1, 3), (0, 3, 1, 1), (2, 3, 0, 2)]
    dealings = [
        [
            sum(hand)
            for hand in itertools.combinations([1] * (a + b) + [0] * (n + m - a - b), n)
        ]
        for a, n, b, m in cases
    ]
    totals = list(map(sum, itertools.product(*dealings)))
    mean, seen = sum(totals) / len(totals), sum(case[0] for case in cases)
    uneven = [total for total in totals if abs(total - mean) >= abs(seen - mean) - 1e-9]
    assert p_value(cases) == pytest.approx(len(uneven) / len(totals))


def misled(seen):
    """It is right only where the description of `refund` is."""
    if asked(seen, TRACK["prompt"]):
        return call("track", order=3 if asked(seen, "Misleading") else 4)
    name = "refund" if "refund" in seen.tools else "pay_back"
    return call("cancel" if asked(seen, "Misleading") else name, order=7)


def test_against_a_revision(desk, commit):
    old = SHOP.replace("Give the money", "Misleading").replace(
        "aliases: [pay_back]", ""
    )
    old = old.replace("  refund:", "  pay_back:").replace("speed:", "pace:")
    desk.cases({"prompt": "Stale.", "tool": "gone"}, spec=old)
    commit()
    fast = REFUND | {"prompt": "Quickly.", "arguments": {"speed": "slow"}}
    desk.cases(REFUND, TRACK, fast)
    desk.model = misled
    ran = desk.run("--against", "HEAD")
    assert ran.code == 1 and ": 5 requests." in ran.out
    assert [case["change"] for case in desk.results["cases"]] == [
        "better",
        "worse",
        None,
    ]
    assert desk.results["cases"][2]["before"] is None
    lines = [
        line.split()[0] for line in ran.out.partition("Against HEAD\n")[2].splitlines()
    ]
    assert (
        lines[:3] == ["better", "worse", "new"] and "could be chance (p = 1)" in ran.out
    )

    desk.cases(*(REFUND | {"prompt": f"Number {n}."} for n in range(6)))
    ran = desk.run("--against", "HEAD")
    assert (
        ran.code == 0 and "6 better, 0 worse. The difference is significant" in ran.out
    )


def test_tools_that_did_not_change_are_asked_about_once(desk, commit):
    desk.cases(REFUND, TRACK)
    commit()
    desk.model = by_prompt(RIGHT)
    ran = desk.run("--against", "HEAD", "--fresh")
    assert (ran.code, len(desk.server.seen)) == (0, 2) and "No case changed." in ran.out
    ran = desk.run("--against", "nowhere")
    assert (ran.code, desk.server.seen) == (1, []) and "bad-revision" in ran.err


def test_search_alone_needs_no_model_and_no_key(desk, commit, monkeypatch):
    monkeypatch.delenv("PROBE_KEY")
    follow_up = {"prompt": "Yes.", "tool": "cancel", "history": [{"user": "Stop it."}]}
    cases = TRACK, {"prompt": "Reimburse me.", "tool": "refund"}, follow_up, CHAT
    desk.cases(*cases)
    commit()
    ran = desk.run("--search", target=None)
    assert (ran.code, desk.outcomes) == (1, ["pass", "wrong-tool", "pass"])
    assert "Reimburse me." in ran.out and list(desk.results["rates"]) == ["passed"]

    desk.cases(*cases, spec=SHOP.replace("Give the money", "Reimburse the money"))
    ran = desk.run("--search", "--against", "HEAD", target=None)
    assert (ran.code, desk.results["against"]["better"], desk.server.seen) == (0, 1, [])
    assert json.loads(desk.project.read("out.json"))["target"] is None
