"""The policies `repair` and `check_returns`, and a spec's `keep`."""

import json
import logging

import pytest

from tests.executor.probes import Script, statuses
from toolbake.runtime.toolbox.results import WITHHELD

SPEC = """
closed: true
defaults: {repair: true}
tools:
  tag:
    description: Tag things.
    approval: true
    parameters: {properties: {ids: {type: array, items: {type: integer}}}}
  exact: {description: Never repaired., repair: false, parameters: {properties: {n: {type: integer}}}}
  Twin: {description: One., effect: read}
  twin: {description: Another., effect: read}
  issues:
    description: List issues.
    effect: read
    cache: true
    keep: [id, owner.name, labels.name]
  issue:
    description: Open an issue.
    check_returns: warn
    keep: [id]
    returns: {required: [id, body], properties: {id: {type: integer}, body: {type: string}}}
"""


@pytest.fixture(scope="module")
def pkg(build):
    return build({"spec": SPEC}, targets=["openai", "mcp"])


@pytest.fixture
def make(pkg):
    def toolbox(handler, **options):
        return pkg.Toolbox(
            [t.bind(handler) for t in pkg.spec.TOOLS.values()], **options
        )

    return toolbox


def test_a_repair_is_recorded_logged_and_shown_to_approve(make, run, caplog):
    caplog.set_level(logging.INFO, "toolbake")
    handler, approver = Script(), Script(True, True)
    tools = make(handler, approve=approver)
    valid, mended = run(tools, ("tag", {"ids": [7]}), ("functions.tag", {"ids": 7}))
    assert (valid.repairs, [r.field for r in mended.repairs]) == ((), ["", "ids"])
    assert approver.seen[0] == approver.seen[1]
    assert [args.ids for args in handler.seen] == [[7], [7]]
    assert [bool(record.repairs) for record in caplog.records] == [False, True]
    assert str(mended.repairs[1]) in caplog.text


def test_the_policy_and_its_overrides_decide(make, run):
    turn = [("exact", {"n": "1"}), "EXACT", ("tag", {"ids": 7}), "TAG"]
    expected = ["invalid", "not_found", "denied", "denied"]
    assert statuses(run(make(Script()), *turn)) == expected
    policy = {"*": {"repair": False}, "exact": {"repair": True}}
    expected = ["ok", "ok", "invalid", "not_found"]
    assert statuses(run(make(Script(), policy=policy), *turn)) == expected


def test_a_name_is_never_mended_into_another_tools(make, run):
    results = run(make(Script()).only("twin"), "twin", "Twin", "TWIN")
    assert statuses(results) == ["ok", "not_found", "not_found"]


@pytest.mark.parametrize("encode", [lambda data: data, json.dumps])
def test_keep_trims_what_the_model_reads_and_not_the_value(make, run, encode):
    labels = [{"name": "bug", "url": "u"}, "plain"]
    whole = encode(
        [
            {"id": 1, "secret": 2, "owner": {"name": "a", "email": "b"}},
            {"id": 2, "owner": None, "labels": labels},
        ]
    )
    tools = make(Script(whole), cache_scope="everyone")
    for result in run(tools, "issues") + run(tools, "issues"):
        assert result.value == whole
        assert json.loads(result.content) == [
            {"id": 1, "owner": {"name": "a"}},
            {"id": 2, "owner": None, "labels": [{"name": "bug"}, WITHHELD]},
        ]


def test_warn_delivers_a_result_that_breaks_returns(pkg, make, run, caplog):
    broken = {"id": 1, "body": ["private"]}
    [result] = run(make(Script(broken)), ("issue", {}, "1", pkg.targets.mcp))
    assert (result.status, result.content) == ("ok", '{"id":1}')
    assert pkg.targets.mcp.results([result])[0]["structuredContent"] == {"id": 1}
    [record] = caplog.records
    assert "body" in record.getMessage() and "private" not in caplog.text
    strict = make(Script(broken), policy={"issue": {"check_returns": "error"}})
    assert statuses(run(strict, "issue")) == ["failed"]


def test_keep_trims_each_of_several_values_in_a_text(make, run):
    text = '{"id": 1, "secret": 2}\n{\n  "id": 3,\n  "secret": 4\n}\n2 found.'
    [result] = run(make(Script(text)), "issues")
    assert result.content == '{"id":1}\n{"id":3}\n' + WITHHELD


ROW = '{"id": 1, "secret": "s3"}'


@pytest.mark.parametrize(
    ("value", "shows_id"),
    [
        ("\ufeff" + ROW, True),
        ([ROW], True),
        ({"id": 1, "owner": ROW.replace("id", "name")}, True),
        (f"{ROW}\n---\n{ROW}", True),
        (f"One row:\n{ROW}", False),
        (json.dumps(ROW), False),
        ("id,secret\n1,s3", False),
        (["id,secret", "1,s3"], False),
        (ROW[:-1], False),
        ("[" * 5000 + ROW, False),
    ],
    ids=range(10),
)
def test_keep_withholds_what_it_cannot_parse(make, run, value, shows_id):
    [result] = run(make(Script(value)), "issues")
    assert result.status == "ok" and "s3" not in result.content
    assert ("1" in result.content) == shows_id


def test_keep_holds_for_a_file(pkg, make, run):
    files = [pkg.Attachment(ROW), pkg.Attachment("secret,s3"), pkg.Attachment(b"s3")]
    tools, mcp = make(lambda args: files), pkg.targets.mcp
    assert "s3" not in run(tools, "issues")[0].content
    (sent,) = mcp.results(run(tools, ("issues", {}, "1", mcp)))
    texts = [block["resource"]["text"] for block in sent["content"][1:]]
    assert texts == ['{"id":1}', WITHHELD, WITHHELD]


@pytest.mark.parametrize("effect", ["idempotent", "write", "destructive"])
def test_repair_drops_no_field_of_a_call_that_changes_something(make, run, effect):
    handler = Script()
    tools = make(handler, policy={"tag": {"effect": effect}}, approve=lambda call: True)
    results = run(
        tools, ("tag", {"ids": None}), ("tag", {"ids": ""}), ("tag", {"ids": "7"})
    )
    assert statuses(results) == ["invalid", "invalid", "ok"]
    assert [args.ids for args in handler.seen] == [[7]]


def test_a_read_says_what_repair_dropped_even_from_the_cache(make, run):
    policy = {"tag": {"effect": "read", "approval": False, "cache": True}}
    tools = make(Script("rows"), policy=policy, cache_scope="everyone")
    told = {"result": "rows", "dropped": ["ids"]}
    turn = ("tag", {"ids": None}), ("tag", {}), ("tag", {"ids": ""})
    first, plain, hit = (run(tools, call)[0] for call in turn)
    assert json.loads(first.content) == json.loads(hit.content) == told
    assert (plain.content, hit.value, hit.attempts) == ("rows", "rows", 0)
