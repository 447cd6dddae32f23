"""Values from `Toolbox.given` in a conversation."""

import pytest

from tests.conversation.desk import WIRES


def toolbox(desk, seen):
    return desk.pkg.Toolbox(
        desk.tools["balance"].bind(lambda args: seen.append(args.tenant) or 7)
    )


@pytest.mark.parametrize("wire", WIRES)
def test_a_hidden_value_is_in_no_request_approval_or_save(desk, wire):
    seen = []
    desk.toolbox = toolbox(desk, seen).given(tenant="SECRET", accounts=["main"])
    chat, model = desk.chat(wire, pause=True), desk.model(
        wire, desk.call("balance", account="main")
    )
    chat.run(model.create)
    assert chat.approvals[0].arguments == {"account": "main"}
    texts = [chat.save()]
    chat.decide(chat.approvals[0].id, True)
    chat.switch(desk.target("ollama"))
    other = desk.model("ollama", "Seven.")
    chat.run(other.create)
    texts += [chat.save(), repr(model.requests[0].body), repr(other.requests[0].body)]
    assert seen == ["SECRET"]
    assert all("SECRET" not in text and "main" in text for text in texts)


def test_a_missing_value_raises_before_anything_is_sent(desk):
    bare = desk.toolbox = toolbox(desk, [])
    with pytest.raises(ValueError, match="tenant|accounts"):
        desk.chat("anthropic")
    desk.toolbox = bare.given(tenant="a", accounts=["main"])
    chat, model = desk.chat("anthropic"), desk.model("anthropic")
    desk.toolbox = bare.given(accounts=["main"])
    with pytest.raises(ValueError, match="tenant"):
        desk.reload(chat).run(model.create)
    assert model.requests == []
