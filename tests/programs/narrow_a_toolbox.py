"""Gives each caller of a service its own values and tools, and reads results and events."""

import json

from desk_app import tools

from generated import Call, CallFinished, CallStarted, Progress

acme = tools.given(tenant="acme", categories=["billing"])
customer = acme.only("customer", "record")
assert list(customer.tools) == ["list_tickets", "record"]
assert acme.policies["refund"].needs_approval
assert not acme.policies["record"].repair
assert acme.policies["list_tickets"].check_returns == "warn"

valid, repaired, foreign, left_out, recorded = customer.run(
    [
        Call("tickets", {"categories": ["billing"]}),
        Call("list_tickets", {"categories": "billing"}),
        Call("list_tickets", {"categories": ["sales"]}),
        Call("refund", {"order": 2}),
        Call("record"),
    ]
)
assert json.loads(valid.content) == [{"id": "acme"}]
assert valid.exception is None
assert [repair.path for repair in repaired.repairs] == [("categories",)]
assert (foreign.status, left_out.status) == ("invalid", "not_found")
assert (recorded.value.data, recorded.value.uri) == (b"RIFF", None)

[checked] = acme.run([Call("refund", {"order": 0})])
assert checked.status == "invalid" and isinstance(checked.exception, ValueError)

events = (
    CallStarted(valid.call),
    Progress(valid.call, 1, 2, "half"),
    CallFinished(valid),
)
assert [event.type for event in events] == ["call_started", "progress", "call_finished"]
assert (events[1].done, events[1].total, events[2].result) == (1, 2, valid)
