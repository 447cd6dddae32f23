"""A saved conversation meets renamed tools, changed lists and validators that now refuse."""

import json
from dataclasses import dataclass

import pytest

from tests.support.servers import Say, rendered

SPEC = """
$defs:
  Order: {type: object, properties: {id: {type: integer}}}
  Verdict:
    type: object
    required: [tenant, category]
    properties:
      tenant: {type: string, valueFrom: tenant}
      category: {type: string, enumFrom: categories}
tools:
  refund:
    description: Refund an order.
    approval: true
    aliases: [pay_back]
    parameters:
      properties:
        order: {$ref: "#/$defs/Order"}
        note: {type: [string, "null"]}
  verdict:
    description: Answer.
    aliases: [final]
    parameters: {$ref: "#/$defs/Verdict"}
"""


@dataclass
class Order:
    id: int | None = None

    def __post_init__(self):
        if self.id in (13, 14):
            raise (ValueError if self.id == 13 else KeyError)("no such order")


@dataclass
class Verdict:
    tenant: str
    category: str


@pytest.fixture(scope="module")
def pkg(build):
    types = ", ".join(f'"desk.{n}" = "{__name__}:{n}"' for n in ("Order", "Verdict"))
    config = f"[tool.toolbake.python]\ntypes = {{{types}}}"
    return build({"desk": SPEC}, ["openai_strict", "anthropic"], config)


@pytest.fixture
def ran():
    return []


@pytest.fixture
def tools(pkg, ran):
    toolbox = pkg.Toolbox(pkg.desk.TOOLS["refund"].bind(ran.append))
    return toolbox.given(tenant="acme", categories=["billing"])


def model(pkg, target, *script):
    return pkg.testing.Model(target, pkg.desk, script).create


def test_an_approval_holds_for_a_tool_that_was_renamed(pkg, tools, ran):
    target = pkg.targets.anthropic
    chat = pkg.Conversation(target, tools, "Refund it.", pause=True)
    chat.run(model(pkg, target, pkg.Call("refund", {"note": "late"})))
    saved = chat.save().replace('"refund"', '"pay_back"')

    chat = pkg.Conversation.load(target, tools, saved)
    chat.decide(chat.approvals[0].id, True)
    assert chat.run(model(pkg, target, "Done.")) == "Done."
    assert [args.note for args in ran] == ["late"]


def test_a_renamed_output_tool_is_offered_by_the_name_that_is_forced(pkg, tools):
    target, output = pkg.targets.anthropic, pkg.desk.TOOLS["verdict"]
    chat = pkg.Conversation(target, tools, "Well?", output=output, max_turns=1)
    saved = chat.save().replace('"verdict"', '"final"')
    request = pkg.Conversation.load(target, tools, saved).request()
    assert request["tool_choice"]["name"] == request["tools"][-1]["name"] == "verdict"


def test_an_answer_outlives_its_list_and_shows_no_hidden_value(pkg, tools):
    target = pkg.targets.anthropic
    chat = pkg.Conversation(target, tools, "Well?", output=pkg.desk.TOOLS["verdict"])
    answer = pkg.Call("verdict", {"category": "billing"})
    events = list(chat.events(model(pkg, target, answer)))
    assert "acme" not in repr(events) + chat.save()

    later = tools.given(categories=["sales"])
    loaded = pkg.Conversation.load(target, later, chat.save())
    assert loaded.output == Verdict("acme", "billing")


@pytest.mark.parametrize("number", [13, 14])
def test_switch_re_encodes_a_call_that_the_users_class_refused(pkg, tools, number):
    target, arguments = pkg.targets.openai_strict, {"order": {"id": number}}
    chat = pkg.Conversation(target, tools, "Refund it.")
    chat.run(model(pkg, target, pkg.Call("refund", arguments), "I could not."))
    assert "__omit__" in json.dumps(chat.messages)
    chat.switch(pkg.targets.anthropic)
    assert chat.messages[1]["content"][0]["input"] == arguments


def test_the_model_is_offered_the_list_that_it_is_held_to(pkg, tools):
    target = pkg.targets.anthropic
    chat = pkg.Conversation(target, tools, "Well?", output=pkg.desk.TOOLS["verdict"])
    chat = pkg.Conversation.load(target, tools.given(categories=["sales"]), chat.save())
    schema = chat.request()["tools"][-1]["input_schema"]
    assert schema["properties"]["category"]["enum"] == ["sales"]


def test_a_save_can_be_read_without_the_hosts_values(pkg, tools):
    target = pkg.targets.anthropic
    saved = pkg.Conversation(
        target, tools, "Well?", output=pkg.desk.TOOLS["verdict"]
    ).save()
    chat = pkg.Conversation.load(target, pkg.Toolbox(), saved)
    assert chat.save() == saved
    with pytest.raises(ValueError, match="given"):
        chat.request()


@pytest.mark.parametrize(
    ("change", "system", "keeps_thinking"),
    [
        ({}, "Be brief.", True),
        ({"system": "Be brief."}, "Be brief.", True),
        ({"system": "Be kind."}, "Be kind.", False),
        ({"system": ""}, None, False),
        ({"tools": "note"}, "Be brief.", False),
    ],
    ids=str,
)
def test_thinking_is_dropped_only_if_what_it_is_bound_to_changed(
    desk, change, system, keeps_thinking
):
    chat = desk.chat("anthropic", system="Be brief.")
    chat.request(model="claude-opus-5-5")
    chat.receive(rendered("anthropic", Say("Yes.", thinks=True)))
    chat.send("More.")
    if "tools" in change:
        desk.toolbox = desk.toolbox.only(change["tools"])
    loaded = desk.reload(chat, system=change.get("system"))
    request = desk.reload(loaded).request()
    assert request.get("system") == system
    assert ("signature" in json.dumps(request)) == keeps_thinking
    assert (json.dumps(request) == json.dumps(chat.request())) == keeps_thinking


def test_a_system_prompt_of_the_wrong_type_is_refused(desk):
    with pytest.raises(TypeError, match="system is text"):
        desk.reload(desk.chat("anthropic"), system=7)
