"""The spec keys for host values, old names, trimming and forwarding."""

import json

from generated import Call, Toolbox, desk, targets

seen = []


def open_tickets(args):
    seen.append((args.version, [(t.tenant, t.category) for t in args.tickets]))
    return {"id": 1, "secret": "s", "app.io/name": "desk"}


tool = desk.TOOLS["open"]
assert (tool.policy.repair, tool.policy.check_returns) == (True, "warn")
assert desk.TOOLS["forward"].policy.approval
assert not desk.TOOLS["known"].policy.approval

toolbox = Toolbox(tool.bind(open_tickets)).given(tenant="acme", categories=["bug"])
offered = json.dumps(targets.openai.tools(toolbox.only("agent", "writer")))
assert "bug" in offered and "Use open_case." in offered
assert not any(word in offered for word in ("tenant", "version", "desk_create"))

tickets = [{"category": "bug"}, {"category": None}]
[result] = toolbox.run([Call("desk_create", {"tickets": tickets})])
assert json.loads(result.content) == {"id": 1, "app.io/name": "desk"}
assert seen == [("v2", [("acme", "bug"), ("acme", None)])]

for ticket in ({"category": "idea"}, {"category": "bug", "tenant": "other"}):
    [result] = toolbox.run([Call("desk_open", {"tickets": [ticket]})])
    assert result.status == "invalid"
assert len(seen) == 1
