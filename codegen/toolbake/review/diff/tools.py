"""Pairs the tools of two states of the specs, and judges all that differs."""

from collections.abc import Iterator, Sequence
from dataclasses import fields
from typing import get_args

from ...diagnostics import Mark
from ...ir import ToolsetSpec, ToolSpec
from ...ir.queries import canonical_json
from ...runtime.arguments.faults import short_json
from ...runtime.tools.policy import Effect
from .change import Change, change_text
from .equivalence import constraints_text
from .schemas import SchemaComparison

_BY_DANGER = get_args(Effect)


def tools_by_label(toolsets: Sequence[ToolsetSpec]) -> dict[str, ToolSpec]:
    return {f"{ts.name}.{tool.key}": tool for ts in toolsets for tool in ts.tools}


def new_labels(old: dict[str, ToolSpec], new: dict[str, ToolSpec]) -> dict[str, str]:
    """The new label of each old tool that is still there, perhaps renamed or moved."""
    labels = {label: label for label in old if label in new}
    for trait in (
        lambda tool: (tool.description, constraints_text(tool.parameters.schema)),
        lambda tool: tool.key,
        lambda tool: tool.description,
        lambda tool: tool.parameters.schema.get("properties")
        and constraints_text(tool.parameters.schema),
    ):
        taken = set(labels.values())
        groups: dict[object, tuple[list[str], list[str]]] = {}
        for version, (tools, done) in enumerate(((old, set(labels)), (new, taken))):
            for label, tool in tools.items():
                if label not in done and (key := trait(tool)):
                    groups.setdefault(key, ([], []))[version].append(label)
        labels |= {a[0]: b[0] for a, b in groups.values() if len(a) == len(b) == 1}
    return labels


def tool_changes(
    was: str, old: ToolSpec, label: str, new: ToolSpec
) -> Iterator[Change]:
    def change(id: str, message: str, key: str = "") -> Change:
        return Change(id, label, message, new.marks.get(key, new.mark))

    if was != label:
        verb = "moved" if old.key == new.key else "renamed"
        yield Change("breaking-tool", was, f"{verb} to {label}", new.mark)
    elif old.name != new.name:
        yield change("breaking-tool", change_text("name", old.name, new.name))

    parts = old.parameters, new.parameters
    yield from SchemaComparison(label, new.mark, *parts, calls=old.examples).changes()
    if old.returns and new.returns:
        yield from SchemaComparison(
            label, new.mark, old.returns, new.returns, True
        ).changes()
    elif old.returns:
        yield change("breaking-result", "returns is removed")
    elif new.returns:
        yield change("safe-change", "returns is added", "returns")

    for word in (field.name for field in fields(old.policy)):
        before, after = getattr(old.policy, word), getattr(new.policy, word)
        if before != after:
            message = change_text(word, short_json(before), short_json(after))
            yield change(_policy_verdict(word, before, after), message, word)
    if old.defer != new.defer:
        message = change_text("defer", short_json(old.defer), short_json(new.defer))
        yield change("unjudged-change", message, "defer")
    for word in ("title", "description", "examples"):
        if canonical_json([*getattr(old, word)]) != canonical_json(
            [*getattr(new, word)]
        ):
            yield change("wording-change", f"{word} changed", word)


def _policy_verdict(word: str, old: object, new: object) -> str:
    if word == "effect":
        worse = _BY_DANGER.index(new) > _BY_DANGER.index(old)
        return "breaking-effect" if worse else "safe-change"
    if word in ("timeout", "max_result_tokens"):
        raised = (
            isinstance(old, int | float) and isinstance(new, int | float) and new > old
        )
        if raised:
            return "safe-change"
    return "unjudged-change"


def toolset_changes(
    old: ToolsetSpec, new: ToolsetSpec | None, mark: Mark
) -> Iterator[Change]:
    lost = [name for name in old.exported if not new or name not in new.exported]
    if lost and (new or not old.tools):
        message = f"no longer defines {', '.join(lost)}, which your code may import"
        yield Change("unjudged-change", old.name, message, mark)
    for word in ("description", "keywords") if new else ():
        if getattr(old, word) != getattr(new, word):
            yield Change("wording-change", old.name, f"{word} changed", mark)
