"""Changes after which a call, as a model wrote it for a target, is read as another.

A saved conversation still sends the old tool JSON. On a target that spells `$top` as `top`, its
calls go to the wrong field once the spec gains a real `top`.
"""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

from ...ir.queries import canonical_json
from ...runtime.core.decode import decode, encode
from ...runtime.core.faults import short_json
from ...runtime.core.schema_validator import compile_schema
from ..costs import ToolOnTarget
from .change import Verdict
from .counterexamples import Counterexamples
from .pairing import pairs
from .schema_version import SchemaVersion

_CALLS_PER_PLACE = 200


def wire_changes(old: ToolOnTarget, new: ToolOnTarget) -> Iterator[Verdict]:
    was, now = old.lowered, new.lowered
    if old.tool.name == new.tool.name and was.name != now.name:
        yield Verdict(
            "breaking-wire", f'was called "{was.name}", and is now "{now.name}"'
        )
    if was.plan == now.plan:
        return
    could_write = compile_schema(was.schema).is_valid
    for call in _calls_that_both_allow(old, new):
        with suppress(ValueError):  # the old target had no way to write this call
            written = encode(was.plan, call) if was.plan else call
            if could_write(written) and (reading := _misreading(new, written, call)):
                message = f"a call written for the old tool JSON {reading}"
                yield Verdict("breaking-wire", message, example=(written,))
                return


def _calls_that_both_allow(old: ToolOnTarget, new: ToolOnTarget) -> Iterator[Any]:
    """Whole calls that vary each place in turn. Narrowings are reported elsewhere."""
    before, after = old.tool.offered, new.tool.offered
    version = SchemaVersion(before.shape.defs)
    examples = Counterexamples(version, before.schema, after.schema, old.tool.examples)
    for pair in pairs(before, after):
        yield from islice(
            examples.shared_values(pair.old, pair.steps), _CALLS_PER_PLACE
        )


def _misreading(new: ToolOnTarget, written: Any, meant: Any) -> str:
    try:
        read = decode(new.lowered.plan, written) if new.lowered.plan else written
    except ValueError:
        return "is now refused"
    same = canonical_json(read) == canonical_json(meant)
    return (
        ""
        if same
        else f"meant {short_json(meant, 200)}, and now means {short_json(read, 200)}"
    )
