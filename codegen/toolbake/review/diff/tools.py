"""Pairs the tools of two states of the specs, and judges all that differs in each."""

from collections.abc import Iterator, Sequence
from dataclasses import fields
from typing import Any, get_args

from ...backends.python.naming import RESERVED_FIELDS, attribute_names, methods
from ...ir import Defs, Field, HostField, Object, Part, ToolsetSpec, ToolSpec
from ...ir.http import route_changes
from ...ir.queries import canonical_json, kinds, references
from ...runtime.core.faults import short_json
from ...runtime.core.policy import Effect, policy_in_words
from ...runtime.core.schema_validator import SINK_FORMATS
from .approval import approval_changes
from .change import Change, as_texts, change_text, default_verdict
from .schemas import SchemaComparison, counterparts
from .subtyping import constraints_text
from .values import Leaf, kind_of_leaf

_BY_DANGER = get_args(Effect)
# What each effect takes away, when a tool moves down to it.
_RELAXED = {
    "write": "it needs approval only if `approval` says so",
    "idempotent": "it is retried after an error",
    "read": "it is retried, runs beside other calls, and MCP clients may not ask first",
}


def tools_by_label(toolsets: Sequence[ToolsetSpec]) -> dict[str, ToolSpec]:
    return {f"{ts.name}.{tool.key}": tool for ts in toolsets for tool in ts.tools}


def new_labels(old: dict[str, ToolSpec], new: dict[str, ToolSpec]) -> dict[str, str]:
    """The new label of each old tool that is still there, perhaps renamed or moved."""
    labels = {label: label for label in old if label in new}
    aliased = {
        a: label
        for label, tool in new.items()
        if label not in old
        for a in tool.aliases
    }
    for label, tool in old.items():
        if label not in labels and tool.name in aliased:
            labels[label] = aliased[tool.name]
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


def new_tools(tools: dict[str, ToolSpec]) -> Iterator[Change]:
    """The most dangerous first."""
    for label in sorted(tools, key=lambda k: -_BY_DANGER.index(tools[k].policy.effect)):
        tool, policy = tools[label], tools[label].policy
        message = f"added ({policy_in_words(policy)})"
        texts = "", tool.description
        yield Change("safe-change", message, texts=texts, effect=policy.effect).of(
            label, tool.mark
        )


def _has_handler(tool: ToolSpec) -> bool:
    """A tool that is sent on, by HTTP or MCP, has no code that reads its Python names."""
    return not (tool.http or tool.mcp)


def tool_changes(
    was: str, old: ToolSpec, label: str, new: ToolSpec
) -> Iterator[Change]:
    """`was` and `label` are the tool's old and new `toolset.tool`."""
    if was != label:
        verb = "moved" if old.key == new.key else "renamed"
        id, consequence = _renaming(old, new)
        yield Change(id, f"{verb} to {label}{consequence}").of(was, new.mark)
    for change in _changes(old, new, is_in_place=was == label):
        yield change.of(label, new.mark)


def _changes(old: ToolSpec, new: ToolSpec, is_in_place: bool) -> Iterator[Change]:
    yield from SchemaComparison(
        old.offered,
        new.offered,
        calls=old.examples,
        of_default=default_verdict(old, new),
    ).changes()
    if old.returns and new.returns:
        yield from SchemaComparison(old.returns, new.returns, results=True).changes()
    yield from _guard_changes(old, new)
    yield from _routes(old, new)
    yield from _other_keys(old, new)
    has_handler = _has_handler(old) or _has_handler(new)
    if is_in_place:
        if has_handler:
            yield from _attribute_changes(old.parameters, new.parameters, "parameter")
        if old.name != new.name:
            id, consequence = _renaming(old, new)
            yield Change(id, change_text("name", old.name, new.name) + consequence)
    if old.returns and new.returns:
        if has_handler:
            yield from _attribute_changes(old.returns, new.returns, "result")
    elif old.returns:
        yield Change("breaking-result", "returns is removed")
    elif new.returns:
        yield Change("safe-change", "returns is added", new.marks.get("returns"))


def _renaming(old: ToolSpec, new: ToolSpec) -> tuple[str, str]:
    if old.name not in new.aliases:
        return "breaking-tool", ""
    return (
        "unjudged-change",
        "; calls of the old name still run, but code must use the new",
    )


def _routes(old: ToolSpec, new: ToolSpec) -> Iterator[Change]:
    mark = new.marks.get("http")
    if old.http and new.http:
        for message in route_changes(old.http, new.http):
            yield Change("breaking-route", f"http: {message}", mark)
        before, after = (
            {*map(str.lower, r.response_headers)} for r in (old.http, new.http)
        )
        for id, verb, headers in (
            ("breaking-result", "no longer reads", before - after),
            ("unjudged-change", "now reads", after - before),
        ):
            if headers:
                message = (
                    f"http: the model {verb} the header {', '.join(sorted(headers))}"
                )
                yield Change(id, message, mark)
    elif old.http or new.http:
        paths = (f"{r.method} {r.path}" if r else "" for r in (old.http, new.http))
        id = "breaking-route" if old.http else "unjudged-change"
        yield Change(id, change_text("http", *paths), mark)
    if old.mcp != new.mcp:
        names = (
            short_json(route.name) if route else "" for route in (old.mcp, new.mcp)
        )
        id = "breaking-route" if old.mcp else "unjudged-change"
        yield Change(id, change_text("mcp", *names), new.marks.get("mcp"))


def _other_keys(old: ToolSpec, new: ToolSpec) -> Iterator[Change]:
    def change(
        id: str, word: str, message: str, texts: tuple[str, str] = ("", "")
    ) -> Change:
        return Change(id, message, new.marks.get(word), texts=texts)

    for alias in old.aliases:
        if alias not in (new.name, *new.aliases):
            yield change("breaking-tool", "aliases", f'alias "{alias}" is removed')
    for alias in new.aliases:
        if alias not in (old.name, *old.aliases):
            yield change("safe-change", "aliases", f'alias "{alias}" is added')
    if set(old.tags) != set(new.tags):
        message = change_text("tags", short_json(old.tags), short_json(new.tags))
        yield change(
            "unjudged-change", "tags", f"{message}, which alters who gets it by `only`"
        )
    if old.defer != new.defer:
        message = change_text("defer", short_json(old.defer), short_json(new.defer))
        yield change("unjudged-change", "defer", message)
    for word in ("title", "description", "examples", "deprecated"):
        before, after = getattr(old, word), getattr(new, word)
        if word == "deprecated" and after and not before:
            yield change("deprecated-change", word, "deprecated", ("", after))
        elif canonical_json([*before]) != canonical_json([*after]):
            yield change(
                "wording-change", word, f"{word} changed", as_texts(before, after)
            )


def toolset_changes(
    old: ToolsetSpec, new: ToolsetSpec | None, project: Sequence[ToolsetSpec]
) -> Iterator[Change]:
    """`project` has the old toolsets, whose handlers may use this one's types."""
    in_code = _classes_in_code(old, project)
    lost = [name for name in in_code if not new or name not in new.exported]
    if lost and (new or not old.tools):
        message = f"no longer defines {', '.join(lost)}, which your code may import"
        yield Change("unjudged-change", message)
    if new is None:
        return
    yield from _module_changes(old, new, set(in_code))
    for word in ("description", "keywords"):
        before, after = getattr(old, word), getattr(new, word)
        if before != after:
            texts = as_texts(before, after)
            yield Change("wording-change", f"{word} changed", texts=texts)


def _classes_in_code(toolset: ToolsetSpec, project: Sequence[ToolsetSpec]) -> list[str]:
    """The exported classes, but for those that only tools with no handler use."""
    used: dict[bool, set[str]] = {}
    for tool in toolset.tools:
        parts = (part for part in (tool.parameters, tool.returns) if part)
        names = (name for part in parts for name in part.shape.defs)
        used.setdefault(_has_handler(tool), set()).update(names)
    unread = {*toolset.exported} if used.keys() == {False} else used.get(False, set())
    unread -= used.get(True, set())
    for other in (each for each in project if any(map(_has_handler, each.tools))):
        unread -= {
            name for module, name in other.imported.values() if module == toolset.name
        }
    return [name for name in toolset.exported if name not in unread]


def _guard_changes(old: ToolSpec, new: ToolSpec) -> Iterator[Change]:
    """Changes to what holds a model back: approval, effect, the host's values and what it is shown.

    Every old call still passes when a guard is weakened, so no comparison of schemas would object.
    """
    has_when = "when" in (old.policy.approval, new.policy.approval)
    if has_when:
        yield from approval_changes(old, new)
    for word in (field.name for field in fields(old.policy)):
        before, after = getattr(old.policy, word), getattr(new.policy, word)
        if before != after and not (has_when and word == "approval"):
            id, consequence = _policy_verdict(word, before, after)
            message = change_text(word, short_json(before), short_json(after))
            yield Change(id, message + consequence, new.marks.get(word))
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


def _keep(old: ToolSpec, new: ToolSpec) -> Iterator[Change]:
    def outside(one: ToolSpec, other: ToolSpec) -> str:
        """The paths that `one` keeps and `other` does not."""
        kept = other.keep or ((),)
        paths = (
            p for p in one.keep or ((),) if not any(p[: len(k)] == k for k in kept)
        )
        return ", ".join(".".join(path) or "every other field" for path in paths)

    mark = new.marks.get("keep")
    if more := outside(new, old):
        yield Change("breaking-guard", f"keep now lets the model see {more}", mark)
    if less := outside(old, new):
        yield Change("breaking-result", f"keep now drops {less}", mark)


def _host_fields(old: ToolSpec, new: ToolSpec) -> Iterator[Change]:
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
            yield Change("breaking-guard", f"{name}: {text}")
        elif now and now.value_from and not was:
            message = f"{name}: {source(now)} is added, which the host must now give"
            yield Change("breaking-code", message)
        elif value(was) != value(now):
            yield Change(default_verdict(old, new), f"{name}: the hidden value changed")
        elif was is None or now is None or was.schema != now.schema:
            yield Change("unjudged-change", f"{name}: the hidden field changed")


def _restricted_values(old: ToolSpec, new: ToolSpec) -> Iterator[Change]:
    for pair in counterparts(old.offered, new.offered):
        name, mark = f'parameter "{pair.where()}"', pair.new.info.mark
        was, now = pair.old.info.enum_from, pair.new.info.enum_from
        if was != now:
            message = change_text(
                "enumFrom", was and short_json(was), now and short_json(now)
            )
            yield Change(
                "breaking-guard" if was else "breaking-call", f"{name}: {message}", mark
            )
        if kind_of_leaf(pair.new) == "string":
            for lost in sorted(_sink_formats(pair.old) - _sink_formats(pair.new)):
                yield Change(
                    "breaking-guard", f'{name}: format "{lost}" is removed', mark
                )


def _sink_formats(leaf: Leaf) -> set[str]:
    return {
        value for word, value in leaf.info.limits if word == "format"
    } & SINK_FORMATS.keys()


def _attribute_changes(old: Part, new: Part, noun: str) -> Iterator[Change]:
    """Changes after which old Python code, unedited, reads another field or another value.

    For example `_id` is the attribute `id`, until a field `id` is added and takes that name.
    `noun` is "parameter" or "result".
    """
    if old.name != new.name and noun == "parameter":
        yield Change("breaking-code", f"the class {old.name} is now called {new.name}")
    for pair in counterparts(old, new) if old.shape != new.shape else ():
        if not (isinstance(pair.old, Object) and isinstance(pair.new, Object)):
            continue
        before, after = _attributes(pair.old), _attributes(pair.new)
        fields = {field.name: field for field in pair.new.fields}
        for was in (field for field in pair.old.fields if field.name in fields):
            now, name = fields[was.name], f'{noun} "{pair.where(was.name)}"'
            if before[was.name] != after[was.name]:
                message = f"{name}: its Python attribute .{before[was.name]} is now .{after[was.name]}"
                yield Change("breaking-code", message, now.type.info.mark)
            absent = _when_left_out(was, old.shape.defs), _when_left_out(
                now, new.shape.defs
            )
            if noun == "parameter" and set(absent) == {"None", "ABSENT"}:
                message = f"{name}: left out, it reads as {absent[1]} in Python, no longer as {absent[0]}"
                yield Change("breaking-code", message, now.type.info.mark)


def _attributes(node: Object) -> dict[str, str]:
    reserved = RESERVED_FIELDS.union(references(node))
    return attribute_names((field.name for field in node.fields), reserved, "field")


def _when_left_out(field: Field, defs: Defs) -> str:
    if field.required or "default" in dict(field.type.info.annotations):
        return ""
    return "ABSENT" if "null" in kinds(field.type, defs) else "None"


def _module_changes(
    old: ToolsetSpec, new: ToolsetSpec, in_code: set[str]
) -> Iterator[Change]:
    """Names of handler methods and of `$defs` classes that went to another tool or type."""
    before = {m.tool.key: m.name for m in methods(old) if _has_handler(m.tool)}
    after = {m.tool.key: m.name for m in methods(new)}
    classes = {key: name for key, name in old.definitions.items() if name in in_code}
    for what, was, now in (
        ("handler method", before, after),
        ("class", classes, new.definitions),
    ):
        for key in (key for key in was if was[key] != now.get(key, was[key])):
            message = f'the {what} of "{key}" was {was[key]}, and is now {now[key]}'
            yield Change("breaking-code", message)
