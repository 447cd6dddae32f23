"""`approval: {when: ...}` asks about the calls that meet a schema, as they will run."""

import pytest

from tests.executor.probes import Script, statuses

SHOP = """
closed: true
defaults:
  repair: true
  approval: {when: {required: [force], properties: {force: {const: true}}}}
tools:
  refund:
    description: Refund an order.
    effect: destructive
    parameters:
      properties:
        order: {type: integer}
        amount: {type: number, default: 500}
    approval: {when: {properties: {amount: {$ref: "limits.yaml#/$defs/Large"}}}}
  order:
    description: Order goods.
    parameters:
      required: [plan, lines]
      properties:
        plan: {type: string, valueFrom: plan}
        lines:
          type: array
          items: {type: object, properties: {count: {type: integer, default: 12}}}
    approval:
      when:
        anyOf:
          - properties: {plan: {const: trial}}
          - properties: {lines: {contains: {required: [count], properties: {count: {minimum: 10}}}}}
  push: {description: Push., parameters: &force {properties: {force: {type: boolean}}}}
  wipe: {description: Wipe., effect: destructive, parameters: *force}
  ping: {description: Ping.}
"""
LIMITS = "$defs: {Large: {exclusiveMinimum: 100}}"


@pytest.fixture(scope="module")
def shop(build):
    return build({"shop": SHOP, "limits": LIMITS}, ["openai_strict"])


def toolbox(shop, plan="paid", **options):
    bound = [tool.bind(Script()) for tool in shop.shop.TOOLS.values()]
    return shop.Toolbox(bound, **options).given(plan=plan)


@pytest.mark.parametrize(
    ("name", "arguments", "asks"),
    [
        ("refund", {"order": 1, "amount": 100}, False),
        ("refund", {"order": 1, "amount": 100.01}, True),
        ("refund", {"order": 1}, True),
        ("order", {"lines": [{"count": 9}]}, False),
        ("order", {"lines": [{"count": 9}, {}]}, True),
        ("push", {}, False),
        ("push", {"force": True}, True),
        ("wipe", {}, True),
        ("ping", {}, False),
    ],
)
def test_only_the_calls_that_meet_it_are_asked_about(shop, name, arguments, asks):
    tools, target = toolbox(shop), shop.targets.openai_strict
    call = shop.Call(name, arguments)
    assert statuses(tools.run([call])) == ["denied" if asks else "ok"]

    model = shop.testing.Model(target, tools, [call, "Done."])
    chat = shop.Conversation(target, tools, "Go.", pause=True)
    chat.run(model.create)
    assert chat.stop == ("approval" if asks else "answer")


def test_it_sees_the_hosts_values_and_the_repaired_call(shop):
    asked = []
    tools = toolbox(
        shop, "trial", approve=lambda call: not asked.append(call.arguments)
    )
    calls = [
        ("order", {"lines": []}),
        *(("refund", {"amount": n}) for n in ("5", "500")),
    ]
    assert statuses(tools.run([shop.Call(*call) for call in calls])) == ["ok"] * 3
    assert asked == [{"lines": []}, {"amount": 500}]


@pytest.mark.parametrize("keys", [{"approval": True}, {"effect": "destructive"}])
def test_the_toolbox_can_ask_about_every_call(shop, keys):
    tools = toolbox(shop, policy={"push": keys})
    assert statuses(tools.run([shop.Call("push", {})])) == ["denied"]


def test_a_search_says_that_it_may_ask_and_call_tool_does(shop):
    tools = toolbox(shop).searchable()
    small, large = ({"name": "refund", "arguments": {"amount": n}} for n in (1, 101))
    found, *results = tools.run(
        [
            shop.Call("search_tools", {"query": "refund"}),
            shop.Call("call_tool", small),
            shop.Call("call_tool", large),
        ]
    )
    assert "refund [destructive, may need approval]" in found.content
    assert statuses(results) == ["ok", "denied"]
