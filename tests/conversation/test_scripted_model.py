"""`generated.testing`. Most tests of the loop use it too."""

import pytest

from tests.conversation.desk import PNG, TARGETS


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("wire", TARGETS)
def test_a_script_in_the_specs_terms_runs_on_every_target(desk, wire, stream):
    find = {"id": 1, "note": None, "labels": {"a": "b"}}
    mistakes = [desk.call("orders.find", labels=3), desk.pkg.Call("refund", "{")]
    script = [
        desk.call("orders.find", **find),
        mistakes,
        desk.pkg.testing.CutOff("It is"),
    ]
    model, chat = desk.model(wire, *script, stream=stream), desk.chat(
        wire, system="Be brief."
    )
    assert (chat.run(model.create), chat.stop) == ("It is", "cut_off")
    assert desk.ran == [("orders.find", find)]
    first, second, third = model.requests
    assert (first.system, first.prompt, first.tools) == (
        "Be brief.",
        "Help.",
        list(desk.toolbox.tools),
    )
    assert [(r.name, r.is_error) for r in second.results] == [("orders.find", False)]
    assert all(r.is_error and "invalid" in r.content for r in third.results)


@pytest.mark.parametrize(
    "wire", ["openai_strict", "openai_chat", "anthropic", "bedrock", "gemini"]
)
def test_images_and_refusals(desk, wire):
    model, chat = desk.model(
        wire, desk.call("photo"), desk.pkg.testing.Refusal()
    ), desk.chat(wire)
    chat.run(model.create)
    assert (chat.stop, model.requests[1].results[0].images[0].data) == ("refused", PNG)


def test_a_script_that_runs_out_or_makes_no_sense_says_so(desk):
    with pytest.raises(AssertionError, match="no turn for request 2"):
        desk.chat("gemini").run(desk.model("gemini", desk.call("photo")).create)
    model = desk.pkg.testing.Model(
        desk.target("gemini"), desk.toolbox, [desk.call("verdict")]
    )
    with pytest.raises(ValueError, match="verdict is not among"):
        desk.chat("gemini", output=desk.verdict).run(model.create)
    with pytest.raises(TypeError, match="a turn is text"):
        desk.chat("gemini").run(desk.model("gemini", {"name": "photo"}).create)
    with pytest.raises(TypeError, match="usage is a Usage"):
        desk.chat("gemini").run(desk.model("gemini", "Hi.", usage=100).create)
