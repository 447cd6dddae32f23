"""What passes a case, on each wire. The models are stand-ins on a loopback server."""

import json

import pytest

from tests.evaluation.sample import CHAT, REFUND, SHOP, TRACK, by_prompt, call
from tests.probe.sample import WIRES
from tests.support.servers import Reject, Say

SEVEN = ("refund", {"order": 7})
ITEMS = {"arguments": {"items": [{"sku": "a"}, {"sku": "b"}]}}


def calls(*made):
    return Say(calls=made)


# A case, the model's answer, and the outcome.
ANSWERS = [
    (REFUND, call("refund", order=7, note="More is fine."), "pass"),
    (REFUND, calls(("refund", '{"order": 7.0}')), "pass"),
    (REFUND, call("pay_back", order=7), "pass"),
    (REFUND, call("refund", order=8), "wrong-arguments"),
    (REFUND, call("refund", order="7"), "invalid"),
    (REFUND, calls(("refund", '{"order": 7')), "invalid"),
    (REFUND, call("cancel", order=7), "wrong-tool"),
    (REFUND, call("give_money", order=7), "wrong-tool"),
    (REFUND, call("read_result", handle="res_1"), "wrong-tool"),
    (REFUND, Say("I will not."), "wrong-tool"),
    (REFUND, Say("No.", stop="refused"), "wrong-tool"),
    (
        REFUND,
        Say(json.dumps({"name": "refund", "arguments": {"order": 7}})),
        "wrong-tool",
    ),
    (REFUND, calls(("track", {"order": 7}), SEVEN), "pass"),
    (
        REFUND | {"forbidden": ["track"]},
        calls(("track", {"order": 7}), SEVEN),
        "forbidden",
    ),
    (REFUND, calls(SEVEN, ("cancel", {"order": 7})), "wrong-tool"),
    (REFUND | {"allowed": ["cancel"]}, calls(SEVEN, ("cancel", {"order": 7})), "pass"),
    (REFUND | {"allowed": ["cancel"]}, call("cancel", order=7), "wrong-tool"),
    (REFUND, calls(SEVEN, ("refund", {"order": 8})), "wrong-arguments"),
    (REFUND, calls(SEVEN, ("nothing", {})), "invalid"),
    (TRACK, calls(("track", {"order": 2}), ("track", {"order": 3})), "pass"),
    (TRACK, call("track", order="3"), "pass"),
    (TRACK, Say(json.dumps({"name": "track", "arguments": {"order": 3}})), "pass"),
    (REFUND | {"arguments": {"speed": "slow"}}, calls(SEVEN), "pass"),
    (REFUND | {"arguments": {"speed": "fast"}}, calls(SEVEN), "wrong-arguments"),
    (REFUND | {"arguments": {"note": None}}, calls(SEVEN), "wrong-arguments"),
    (
        REFUND | {"accept": {"note": ["a", "b"]}},
        call("refund", order=7, note="b"),
        "pass",
    ),
    (
        REFUND | {"accept": {"note": ["a"]}},
        call("refund", order=7, note="A"),
        "wrong-arguments",
    ),
    (
        REFUND | ITEMS,
        call("refund", order=1, items=[{"sku": "a", "count": 1}, {"sku": "b"}]),
        "pass",
    ),
    (REFUND | ITEMS, call("refund", order=1, items=[{"sku": "a"}]), "wrong-arguments"),
    (CHAT, Say("Hello."), "pass"),
    (CHAT, call("track", order=1), "wrong-tool"),
    (CHAT | {"allowed": ["track"]}, call("track", order=1), "pass"),
    (REFUND, Reject("tool_use_failed"), "invalid"),
    (REFUND, Say(calls=[SEVEN], stop="cut_off"), "error"),
]


def test_each_kind_of_answer(desk):
    prompts = [f"Prompt {number}." for number in range(len(ANSWERS))]
    desk.cases(
        *(row[0] | {"prompt": p} for p, row in zip(prompts, ANSWERS, strict=True))
    )
    desk.model = by_prompt({p: row[1] for p, row in zip(prompts, ANSWERS, strict=True)})
    ran = desk.run()
    assert list(enumerate(desk.outcomes)) == list(enumerate(row[2] for row in ANSWERS))
    assert ran.code == 1 and len(desk.server.seen) == len(ANSWERS)
    assert (
        ran.err.count("\n") == ran.err.count("Asked ") + 1
    )  # and the turn that was cut off
    repaired = [
        c["prompt"] for c in desk.results["cases"] if c["attempts"][0]["repaired"]
    ]
    assert repaired == ["Prompt 20.", "Prompt 21."]


HISTORY = [
    {"user": "Refund order 5."},
    {"user": "Label it red."},
    {"assistant": "One moment."},
    {
        "tool": "refund",
        "arguments": {"order": 5, "labels": {"a": "red"}},
        "result": {"ok": 1},
    },
    {"tool": "track", "arguments": {"order": 5}, "result": "It is lost."},
]
ONE_OF_EACH_SHAPE = ["openai_strict", "gemini"]


@pytest.mark.parametrize(
    "target",
    [
        t if t in ONE_OF_EACH_SHAPE else pytest.param(t, marks=pytest.mark.external)
        for t in WIRES
    ],
)
def test_one_case_serves_every_wire(desk, target):
    wanted = {"order": 7, "labels": {"b": "blue"}}
    desk.cases(
        REFUND | {"arguments": wanted, "system": "Be brief.", "history": HISTORY}
    )
    written = wanted
    if target in ("openai_strict", "gemini_openapi"):
        written = {"order": 7, "labels": [{"key": "b", "value": "blue"}]}
    if target == "openai_strict":
        written |= {"speed": None, "note": None, "items": None}
    desk.model = lambda seen: call("refund", **written)
    ran = desk.run(target=target)
    assert (ran.code, desk.server.rejected) == (0, []), ran.out
    [seen] = desk.server.seen
    assert (seen.system, seen.tools) == ("Be brief.", ["refund", "cancel", "track"])
    assert [len(turn.calls) for turn in seen.turns[:2]] == [1, 1]
    sent = json.dumps(seen.body).replace("\\", "").replace(" ", "")
    assert ('"key":"a"' in sent) == (written is not wanted) and "Itislost." in sent
    assert "modelId" not in seen.body
    assert desk.results["input_tokens"] == 10


def test_tools_offered_through_search(desk):
    desk.cases(REFUND | {"history": HISTORY}, TRACK, CHAT)

    def model(seen):
        assert seen.tools == [
            "search_tools",
            "describe_tool",
            "call_tool",
            "read_result",
        ]
        last = seen.history[-1]
        if "Refund order 7." in json.dumps(seen.body) and "refund [write]" in str(last):
            return call("call_tool", name="refund", arguments={"order": 7})
        if "Good morning." in json.dumps(seen.body):
            return Say("Hello.")
        return call("search_tools", query="money back")

    desk.model = model
    ran = desk.run("--search")
    assert (
        desk.outcomes == ["pass", "wrong-tool", "pass"]
        and "3 to 15 requests" in ran.out
    )
    assert len(desk.server.seen) == 2 + 5 + 1 and "still searching" in ran.out
    assert desk.results["cases"][0]["attempts"][0]["searches"] == ["money back"]
    assert desk.results["cases"][0]["attempts"][0]["input_tokens"] == 20
    assert "0 requests" in desk.run("--search").out and not desk.server.seen


SLOTS = SHOP + """
  assign:
    parameters:
      required: [team, tenant]
      properties:
        team: {type: string, enumFrom: teams}
        tenant: {type: string, format: uuid, valueFrom: tenant}
"""
ASSIGN = {
    "prompt": "Give it to billing.",
    "tool": "assign",
    "arguments": {"team": "billing"},
}


def test_host_values(desk, monkeypatch):
    desk.model = lambda seen: call("assign", team="billing")
    desk.cases(ASSIGN, spec=SLOTS)
    ran = desk.run()
    assert (ran.code, desk.server.seen) == (1, []) and "given: {teams: ...}" in ran.err

    sales = {"prompt": "To sales.", "tool": "assign", "given": {"teams": ["sales"]}}
    desk.cases(ASSIGN | {"given": {"teams": ["billing"]}}, sales, ASSIGN, spec=SLOTS)
    desk.run()
    assert desk.outcomes == ["pass", "invalid", "pass"]
    assert not any("tenant" in json.dumps(seen.body) for seen in desk.server.seen)

    monkeypatch.setenv("TEAMS", '["billing", "legal"]')
    desk.cases(ASSIGN, spec=SLOTS)
    assert desk.run("--json-value", "teams=TEAMS").code == 0
    assert "legal" in json.dumps(desk.server.seen[0].body)


def test_only_some_tools_and_no_code_of_the_users(desk):
    desk.cases(REFUND, TRACK)
    mapped = '[tool.toolbake.python]\ninclude = []\ntypes = {"shop.RefundArgs" = "gone:Refund"}\n'
    desk.project.write("pyproject.toml", desk.project.read("pyproject.toml") + mapped)
    desk.model = lambda seen: call("refund", order=7)
    ran = desk.run(
        "--only", "refund", "--only", "shop.cancel", "--option", "temperature=0"
    )
    [seen] = desk.server.seen
    assert (ran.code, seen.tools, seen.body["temperature"]) == (
        0,
        ["refund", "cancel"],
        0,
    )
    assert not (desk.project.root / "generated").exists()


@pytest.mark.parametrize(
    "words, code, said",
    [
        ([], 2, "name a TARGET"),
        (["opnai"], 1, 'did you mean "openai"'),
        (["mcp"], 3, "no endpoint"),
        (["openai", "--only", "refnud"], 1, 'did you mean "refund"'),
        (["openai", "--only", "cancel"], 1, "eval-no-cases"),
        (["openai", "--against", ""], 2, "it is empty"),
        (["openai", "--option", "model=x"], 2, "sets model itself"),
        (["openai", "--repeat", "0"], 2, "from 1 to"),
        (["openai", "--threshold", "90"], 2, "90%"),
        (["openai", "--option", "a={"], 2, "not JSON"),
        (["openai", "--option", "input=1"], 1, "--option"),
    ],
)
def test_a_mistake_costs_no_request(desk, words, code, said):
    desk.cases(REFUND)
    ran = desk.run(*words, target=None)
    assert (ran.code, desk.server.seen) == (code, []) and said in ran.err
