"""Resumes a stored conversation twice. The call that it approves runs once."""

from pathlib import Path

from generated import Conversation, Toolbox, desk, stores, targets, testing


class Claims(stores.Memory):
    def claim(self, key):
        claimed.append(key)
        return super().claim(key)


ran, claimed, target = [], [], targets.openai_chat
toolbox = Toolbox(
    desk.TOOLS["tickets"].bind(lambda args: []),
    desk.TOOLS["refund"].bind(lambda args: ran.append(args.percent)),
    cache=Claims(),
).given(tenant="acme")

for _ in range(2):
    chat = Conversation.load(target, toolbox, Path("approved.json").read_text())
    assert chat.run(testing.Model(target, toolbox, ["Done."]).create) == "Done."
assert ran == [10] and len(claimed) == 2
