"""`given`, `only`, aliases and `check=`: what the host decides, and the model cannot."""

import json
import logging

import pytest

from tests.executor.probes import Script, as_async, statuses

DESK = """
closed: true
tools:
  tickets:
    description: List tickets.
    effect: read
    cache: true
    tags: [agent, customer]
    aliases: [desk.list]
    parameters:
      required: [tenant]
      properties:
        tenant: {type: string, valueFrom: tenant}
        category: {type: string, enumFrom: categories}
  refund:
    description: Refund an order.
    approval: true
    tags: [agent]
    parameters:
      required: [tenant, order]
      properties:
        tenant: {type: string, valueFrom: tenant}
        version: {type: string, default: v2, hidden: true}
        order: {type: integer}
        notes: {type: array, items: {type: string}}
  ping: {description: Ping., effect: read, tags: [ops]}
"""
ANSWERS = """
tools:
  label:
    description: Label the ticket.
    parameters:
      properties:
        label: {type: string, enumFrom: labels}
"""
ACME = {"tenant": "acme", "categories": ["billing"]}


@pytest.fixture(scope="module")
def pkg(build):
    return build({"desk": DESK, "answers": ANSWERS}, targets=["openai"])


@pytest.fixture
def desk(pkg):
    def make(handler, check=None, **options):
        bound = [tool.bind(handler, check=check) for tool in pkg.desk.TOOLS.values()]
        return pkg.Toolbox(bound, **options)

    return make


def test_the_handler_gets_the_values_and_nobody_else_does(desk, run, caplog):
    caplog.set_level(logging.DEBUG)
    handler, approver = Script(), Script(True)
    tools = desk(handler, approve=approver).given(**ACME)
    turn = [("refund", {"order": 1}), ("refund", {"order": 1, "tenant": "other"})]
    results = run(tools, *turn)
    assert statuses(results) == ["ok", "invalid"]
    assert [(args.tenant, args.version) for args in handler.seen] == [("acme", "v2")]
    assert [call.arguments for call in approver.seen] == [{"order": 1}]
    assert "acme" not in caplog.text + repr(results)


def test_a_list_is_offered_and_enforced_as_it_was_given(pkg, desk, run):
    categories = {"billing": 1}
    tools = desk(Script()).given(tenant="acme").given(categories=categories.keys())
    categories["sales"] = 2
    offered = pkg.targets.openai.tools(tools)[0]["parameters"]["properties"]
    assert offered == {"category": {"type": "string", "enum": ["billing"]}}
    turn = [("tickets", {"category": name}) for name in categories]
    assert statuses(run(tools, *turn)) == ["ok", "invalid"]


def test_values_are_part_of_the_cache_key(desk, run):
    tools = desk(Script(), cache_scope="everyone")
    views = [tools.given(**ACME | other) for other in ({}, {"tenant": "b"}, {})]
    views.append(tools.given(**ACME | {"categories": ["sales"]}))
    assert [run(view, "tickets")[0].value for view in views] == [1, 2, 1, 3]


def test_a_missing_value_raises_before_any_call_runs(desk, run):
    handler = Script()
    tools = desk(handler).given(tenant="acme")
    with pytest.raises(ValueError, match="categories"):
        run(tools, "ping", "tickets")
    assert handler.seen == []


@pytest.mark.parametrize(
    "make, message",
    [
        (lambda tools: tools.given(tennant="a"), "did you mean 'tenant'"),
        (lambda tools: tools.given(tenant=7), "tenant"),
        (lambda tools: tools.only("agnet"), "did you mean 'agent'"),
        (lambda tools: tools.only(["agent"]), "expected text"),
    ],
)
def test_a_programmers_mistake_raises_at_once(desk, make, message):
    with pytest.raises((TypeError, ValueError), match=message):
        make(desk(Script()))


def test_only_keeps_order_overrides_and_values(desk, run):
    tools = desk(Script(), policy={"tickets": {"approval": True}}).given(**ACME)
    assert list(tools.only("ping", "agent").tools) == ["tickets", "refund", "ping"]
    assert list(tools.only("agent").only("ops").tools) == []
    customer = tools.only("customer")
    assert customer.policies["tickets"].needs_approval
    assert not customer.tools["tickets"].policy.needs_approval
    assert statuses(run(customer, "tickets", "refund")) == ["denied", "not_found"]
    assert statuses(run(tools.only("ops").given(tenant="b"), "ping")) == ["ok"]


def test_an_alias_runs_but_is_not_offered(pkg, desk, run):
    tools, target = desk(Script()).given(**ACME), pkg.targets.openai
    turn = ["desk.list", ("desk_list", {}, "1", target)]
    assert statuses(run(tools, *turn)) == ["ok", "ok"]
    assert statuses(run(tools.only("ops"), *turn)) == ["not_found"] * 2
    assert "list" not in {entry["name"][-4:] for entry in target.tools(tools)}


@pytest.mark.parametrize("wrap", [lambda f: f, as_async])
def test_check_runs_after_validation_and_before_approval(desk, run, wrap):
    def check(args):
        args.notes.clear()
        if args.order == 2:
            raise ValueError(f"order {args.order} is closed")
        return args.order != 3 and [1 / (args.order - 4)]

    handler, approver = Script(), Script(True)
    tools = desk(handler, wrap(check), approve=approver).given(**ACME)
    turn = [("refund", {"order": n, "notes": ["a"]}) for n in (1, 2, 3, 4, "x")]
    results = run(tools, *turn)
    assert statuses(results) == ["ok", "invalid", "invalid", "failed", "invalid"]
    assert json.loads(results[1].content)["faults"] == [{"fault": "order 2 is closed"}]
    assert [call.arguments["notes"] for call in approver.seen] == [["a"]]
    assert [args.notes for args in handler.seen] == [["a"]]


def test_what_check_raises_shows_the_model_no_host_value(desk, run):
    tools = desk(Script(), lambda args: int(args.tenant)).given(**ACME)
    [result] = run(tools, "tickets")
    assert result.status == "invalid" and "invalid literal" in result.content
    assert "acme" not in result.content


def test_an_output_tool_takes_values_from_a_toolbox_that_does_not_hold_it(pkg, desk):
    for tools in (pkg.Toolbox(), desk(Script()).given(**ACME)):
        chat = pkg.Conversation(
            pkg.targets.openai,
            tools.given(labels=["spam"]),
            "Hello.",
            output=pkg.answers.TOOLS["label"],
        )
        offered = chat.request()["tools"][-1]["parameters"]["properties"]
        assert offered["label"]["enum"] == ["spam"]
