"""Reads a cut result to its end, and resumes an approval that this release saved."""

import re
from pathlib import Path

from generated import Call, Conversation, Toolbox, desk, stores, targets, testing


class Claims(stores.Memory):
    def claim(self, key):
        claimed.append(key)
        return super().claim(key)


ran, claimed, target = [], [], targets.openai_chat
toolbox = Toolbox(
    desk.TOOLS["tickets"].bind(lambda args: [{"id": n} for n in range(2000)]),
    desk.TOOLS["refund"].bind(lambda args: ran.append(args.percent)),
    cache=Claims(),
).given(tenant="acme")

(result,) = toolbox.run([Call("tickets", {})])
handle = re.search(r"res_[A-Za-z0-9_-]+", result.content)[0]
arguments = {"handle": handle, "fields": ["id"], "find": "1999"}
assert toolbox.run([Call("read_result", arguments)])[0].content == '[{"id":1999}]'

for _ in range(2):
    chat = Conversation.load(target, toolbox, Path("approved.json").read_text())
    assert chat.run(testing.Model(target, toolbox, ["Done."]).create) == "Done."
assert ran == [10] and len(claimed) == 2
