"""A typed answer that was saved before its spec changed."""

import pytest

SPEC = "tools: {final: {parameters: {properties: {team: {type: %s}}}}}"


def test_an_answer_that_no_longer_fits_says_so_and_the_conversation_goes_on(build):
    old, new = (build({"desk": SPEC % kind}) for kind in ("string", "integer"))
    target, script = old.targets.openai, [old.Call("final", {"team": "billing"})]
    chat = old.Conversation(
        target, old.Toolbox(), "Who?", output=old.desk.TOOLS["final"]
    )
    chat.run(old.testing.Model(target, old.desk, script).create)

    target, script = new.targets.openai, [new.Call("final", {"team": 4})]
    chat = new.Conversation.load(target, new.Toolbox(), chat.save())
    with pytest.raises(new.InvalidArguments, match="saved answer no longer fits"):
        repr(chat.output)
    chat.send("As a number.")
    chat.run(new.testing.Model(target, new.desk, script).create)
    assert chat.output.team == 4
