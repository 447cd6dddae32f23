"""Changes to what holds a model back: approval, effect, the host's values and what it is shown.

Every old call still passes when a guard is weakened, so no comparison of schemas would object.
"""

from collections.abc import Iterator
from dataclasses import fields
from typing import Any, get_args

from ...ir import HostField, ToolSpec
from ...ir.queries import canonical_json
from ...runtime.core.faults import short_json
from ...runtime.core.policy import Effect
from ...runtime.core.schema_validator import SINK_FORMATS
from .change import Verdict, change_text, default_verdict
from .pairing import pairs
from .schema_version import Leaf, kind_of_leaf

_BY_DANGER = get_args(Effect)
# What each effect takes away, when a tool moves down to it.
_RELAXED = {
    "write": "it needs approval only if `approval` says so",
    "idempotent": "it is retried after an error",
    "read": "it is retried, runs beside other calls, and MCP clients may not ask first",
}


def guard_changes(old: ToolSpec, new: ToolSpec) -> Iterator[Verdict]:
    for word in (field.name for field in fields(old.policy)):
        before, after = getattr(old.policy, word), getattr(new.policy, word)
        if before != after:
            id, consequence = _policy_verdict(word, before, after)
            message = change_text(word, short_json(before), short_json(after))
            yield Verdict(id, message + consequence, new.marks.get(word))
    yield from _keep(old, new)
    yield from _host_fields(old, new)
    if old.offered.schema != new.offered.schema or old.enum_slots != new.enum_slots:
        yield from _restricted_values(old, new)


def _policy_verdict(word: str, old: Any, new: Any) -> tuple[str, str]:
    if word == "effect" and _BY_DANGER.index(new) > _BY_DANGER.index(old):
        return "breaking-effect", ""
    if word == "effect":
        return "breaking-guard", f", so {_RELAXED[new]}"
    if (word, new) in (("approval", False), ("check_returns", "warn")):
        return "breaking-guard", ""
    if word in ("timeout", "max_result_tokens") and old and new and new > old:
        return "safe-change", ""
    return "unjudged-change", ""


def _keep(old: ToolSpec, new: ToolSpec) -> Iterator[Verdict]:
    def outside(one: ToolSpec, other: ToolSpec) -> str:
        """The paths that `one` keeps and `other` does not."""
        kept = other.keep or ((),)
        paths = (
            p for p in one.keep or ((),) if not any(p[: len(k)] == k for k in kept)
        )
        return ", ".join(".".join(path) or "every other field" for path in paths)

    mark = new.marks.get("keep")
    if more := outside(new, old):
        yield Verdict("breaking-guard", f"keep now lets the model see {more}", mark)
    if less := outside(old, new):
        yield Verdict("breaking-result", f"keep now drops {less}", mark)


def _host_fields(old: ToolSpec, new: ToolSpec) -> Iterator[Verdict]:
    def source(field: HostField | None) -> str:
        if field is None:
            return ""
        return f'valueFrom "{field.value_from}"' if field.value_from else "hidden"

    def value(field: HostField | None) -> str:
        return canonical_json([*field.default] if field else [])

    before, after = ({f.path: f for f in tool.host_fields} for tool in (old, new))
    for path in {**before, **after}:
        was, now = before.get(path), after.get(path)
        name = f'parameter "{".".join("*" if s is None else str(s) for s in path)}"'
        if was and source(was) != source(now):
            text = (
                f"{source(was)} changed to {source(now)}"
                if now
                else f"{source(was)} is removed"
            )
            yield Verdict("breaking-guard", f"{name}: {text}")
        elif now and now.value_from and not was:
            message = f"{name}: {source(now)} is added, which the host must now give"
            yield Verdict("breaking-code", message)
        elif value(was) != value(now):
            yield Verdict(
                default_verdict(old, new), f"{name}: the hidden value changed"
            )
        elif was is None or now is None or was.schema != now.schema:
            yield Verdict("unjudged-change", f"{name}: the hidden field changed")


def _restricted_values(old: ToolSpec, new: ToolSpec) -> Iterator[Verdict]:
    for pair in pairs(old.offered, new.offered):
        name, mark = f'parameter "{pair.where()}"', pair.new.info.mark
        was, now = pair.old.info.enum_from, pair.new.info.enum_from
        if was != now:
            message = change_text(
                "enumFrom", was and short_json(was), now and short_json(now)
            )
            yield Verdict(
                "breaking-guard" if was else "breaking-call", f"{name}: {message}", mark
            )
        if kind_of_leaf(pair.new) == "string":
            for lost in sorted(_sink_formats(pair.old) - _sink_formats(pair.new)):
                yield Verdict(
                    "breaking-guard", f'{name}: format "{lost}" is removed', mark
                )


def _sink_formats(leaf: Leaf) -> set[str]:
    return {
        value for word, value in leaf.info.limits if word == "format"
    } & SINK_FORMATS.keys()
