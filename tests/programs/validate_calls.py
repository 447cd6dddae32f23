"""Parses calls into their types, on every target, and reads a tool's policy and faults."""

from pathlib import Path

import pytest
import tools
from shop_app import bound
from tools import common, shop

edit = shop.TOOLS["edit"]
call = {"from": "2027-01-02", "note": None, "size": {"width": 2}, "tags": {"a": 1}}
call["price"] = {"kind": "paid", "cents": 5}
args = edit.parse(call)
assert isinstance(edit, tools.Tool) and isinstance(bound[0], tools.Bound)
assert (args.from_, args.content_type, args.note, args.file) == (
    "2027-01-02",
    "a",
    None,
    None,
)
assert args.size == shop.EditArgsSize(width=2)
assert args.price == shop.EditArgsPricePaid(kind="paid", cents=5)
assert isinstance(edit.parse({}).note, tools.Absent) and not tools.ABSENT
assert (edit.name, edit.policy.effect, edit.policy.timeout) == (
    "edit",
    "idempotent",
    10,
)
policy = edit.policy
assert (policy.retries, policy.backoff, policy.after) == (2, 1, ("count",))
assert (policy.cache, policy.approval, policy.max_result_tokens) == (None, False, 2000)
assert edit.description.startswith("Change") and shop.Sku is common.Sku
with pytest.raises(tools.InvalidArguments) as raised:
    shop.TOOLS["count"].parse('{"sku": "a"}')
error = raised.value
assert [(f.field, f.message, f.suggestion) for f in error.faults] == [
    ("sku", "Use capitals.", "")
]
assert error.faults[0].path == ("sku",)
error = tools.ToolError("No.", "Ask.", True)
assert (error.message, error.suggestion, error.retry) == ("No.", "Ask.", True)


for folder in Path("tools/schemas").iterdir():
    target = getattr(tools.targets, folder.name)
    written = edit.encode(call, target=target)
    assert edit.dump(edit.parse(written, target=target)) == call
