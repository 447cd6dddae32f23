"""What a change does on each target: what is not enforced or is misread, and what it costs."""

import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from itertools import islice
from typing import Any, NamedTuple, TypeAlias

from ...diagnostics import Mark
from ...ir.lowered import LoweredTool
from ...ir.queries import canonical_json
from ...pipeline.project import Project
from ...runtime.core.decode import decode, encode
from ...runtime.core.faults import short_json
from ...runtime.core.schema_validator import compile_schema
from ..project import ToolOnTarget, tools_on_target
from .change import Change
from .schemas import Counterexamples, counterparts
from .values import SchemaVersion

_LOSSES = {
    "constraint-moved": "checked only locally: {}",
    "union-flattened": "{}",
    "reference-cut": "{}",
    "value-as-text": "{}",
    "not-strict": "{}",
}

ByTarget: TypeAlias = dict[str, dict[str, ToolOnTarget]]
"""By target, then by `toolset.tool`."""
_CALLS_PER_PLACE = 200


class TokenChange(NamedTuple):
    target: str
    before: int
    after: int


def by_target(project: Project, toolsets: Collection[str]) -> ByTarget:
    return {
        target.endpoint.name: {
            f"{toolset.name}.{each.tool.key}": each
            for toolset in project.toolsets
            if toolset.name in toolsets
            for each in tools_on_target(project, toolset, target)
        }
        for target in project.targets
    }


def token_changes(old: ByTarget, new: ByTarget) -> list[TokenChange]:
    def total(tools: dict[str, ToolOnTarget]) -> int:
        return sum(tool.tokens for tool in tools.values())

    return [
        TokenChange(target, total(old[target]), total(new[target])) for target in new
    ]


def target_changes(
    old: ByTarget, new: ByTarget, was: Mapping[str, str]
) -> Iterator[Change]:
    """`was` gives a tool's old label. Targets on which the same goes wrong share a line."""
    lines: dict[tuple[str, str, Mark | None], tuple[Change, list[str]]] = {}
    for target, tools in new.items():
        for label, now in tools.items():
            before = old[target].get(was.get(label, ""))
            misread = _wire_changes(before, now) if before else ()
            for change in *_new_losses(before, now), *misread:
                change = change.of(label, now.tool.mark)
                key = label, change.message, change.mark
                lines.setdefault(key, (change, []))[1].append(target)
    for change, targets in lines.values():
        names = dict.fromkeys(targets)
        listed = "every target" if len(names) == len(new) > 1 else ", ".join(names)
        yield change._replace(message=f"{change.message} ({listed})")


def _new_losses(old: ToolOnTarget | None, new: ToolOnTarget) -> Iterator[Change]:
    known = {_without_numbers(m) for m, _ in _losses(old.lowered)} if old else set()
    for message, mark in _losses(new.lowered):
        if _without_numbers(message) not in known:
            yield Change("new-loss", message, mark)


def _losses(lowered: LoweredTool) -> Iterator[tuple[str, Mark | None]]:
    for reason in lowered.refusals:
        yield f"refused, so the build fails: {reason}", None
    for change in lowered.changes:
        if change.id in _LOSSES:
            where = f'"{change.where}": ' if change.where else ""
            yield where + _LOSSES[change.id].format(change.message), change.mark


def _without_numbers(message: str) -> str:
    """A bound that was lost before is not newly lost when its number changes."""
    return re.sub(r"(?<= )-?\d[\d.,e+-]*", "", message)


def _wire_changes(old: ToolOnTarget, new: ToolOnTarget) -> Iterator[Change]:
    """Changes after which a call, as a model wrote it for a target, is read as another.

    A saved conversation still sends the old tool JSON. On a target that spells `$top` as `top`,
    its calls go to the wrong field once the spec gains a real `top`.
    """
    was, now = old.lowered, new.lowered
    if old.tool.name == new.tool.name and was.name != now.name:
        yield Change(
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
                yield Change("breaking-wire", message, example=(written,))
                return


def _calls_that_both_allow(old: ToolOnTarget, new: ToolOnTarget) -> Iterator[Any]:
    """Whole calls that vary each place in turn. Narrowings are reported elsewhere."""
    before, after = old.tool.offered, new.tool.offered
    version = SchemaVersion(before.shape.defs)
    examples = Counterexamples(version, before.schema, after.schema, old.tool.examples)
    for pair in counterparts(before, after):
        yield from islice(
            examples.shared_values(pair.old, pair.members), _CALLS_PER_PLACE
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
