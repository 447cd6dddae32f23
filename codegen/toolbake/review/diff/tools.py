"""Pairs the tools of two states of the specs, and judges all that differs."""

from collections.abc import Iterator, Sequence

from ...diagnostics import Mark
from ...ir import ToolsetSpec, ToolSpec
from ...ir.http import route_changes
from ...ir.queries import canonical_json
from ...runtime.core.faults import short_json
from .change import Change, Verdict, as_texts, change_text, default_verdict
from .equivalence import constraints_text
from .guards import guard_changes
from .python_names import attribute_changes, module_changes
from .schemas import SchemaComparison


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


def tool_changes(
    was: str, old: ToolSpec, label: str, new: ToolSpec
) -> Iterator[Change]:
    """`was` and `label` are the tool's old and new `toolset.tool`."""
    if was != label:
        verb = "moved" if old.key == new.key else "renamed"
        id, consequence = _renaming(old, new)
        yield Change(id, was, f"{verb} to {label}{consequence}", new.mark)
    parts = old.offered, new.offered
    yield from SchemaComparison(
        label,
        new.mark,
        *parts,
        calls=old.examples,
        of_default=default_verdict(old, new),
    ).changes()
    verdicts = [*guard_changes(old, new), *_routes(old, new), *_other_keys(old, new)]
    if was == label:
        verdicts += attribute_changes(old.parameters, new.parameters, "parameter")
        if old.name != new.name:
            id, consequence = _renaming(old, new)
            verdicts.append(
                Verdict(id, change_text("name", old.name, new.name) + consequence)
            )
    if old.returns and new.returns:
        yield from SchemaComparison(
            label, new.mark, old.returns, new.returns, True
        ).changes()
        verdicts += attribute_changes(old.returns, new.returns, "result")
    elif old.returns:
        verdicts.append(Verdict("breaking-result", "returns is removed"))
    elif new.returns:
        verdicts.append(
            Verdict("safe-change", "returns is added", new.marks.get("returns"))
        )
    yield from (verdict.of(label, new.mark) for verdict in verdicts)


def _renaming(old: ToolSpec, new: ToolSpec) -> tuple[str, str]:
    if old.name not in new.aliases:
        return "breaking-tool", ""
    return (
        "unjudged-change",
        "; calls of the old name still run, but code must use the new",
    )


def _routes(old: ToolSpec, new: ToolSpec) -> Iterator[Verdict]:
    if old.http and new.http:
        for message in route_changes(old.http, new.http):
            yield Verdict("breaking-route", f"http: {message}", new.marks.get("http"))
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
                yield Verdict(id, message, new.marks.get("http"))
    elif old.http or new.http:
        paths = (f"{r.method} {r.path}" if r else "" for r in (old.http, new.http))
        message = change_text("http", *paths)
        yield Verdict(
            "breaking-route" if old.http else "unjudged-change",
            message,
            new.marks.get("http"),
        )
    if old.mcp != new.mcp:
        names = (
            short_json(route.name) if route else "" for route in (old.mcp, new.mcp)
        )
        id = "breaking-route" if old.mcp else "unjudged-change"
        yield Verdict(id, change_text("mcp", *names), new.marks.get("mcp"))


def _other_keys(old: ToolSpec, new: ToolSpec) -> Iterator[Verdict]:
    def verdict(
        id: str, word: str, message: str, texts: tuple[str, str] = ("", "")
    ) -> Verdict:
        return Verdict(id, message, new.marks.get(word), texts=texts)

    for alias in old.aliases:
        if alias not in (new.name, *new.aliases):
            yield verdict("breaking-tool", "aliases", f'alias "{alias}" is removed')
    for alias in new.aliases:
        if alias not in (old.name, *old.aliases):
            yield verdict("safe-change", "aliases", f'alias "{alias}" is added')
    if set(old.tags) != set(new.tags):
        message = change_text("tags", short_json(old.tags), short_json(new.tags))
        yield verdict(
            "unjudged-change", "tags", f"{message}, which alters who gets it by `only`"
        )
    if old.defer != new.defer:
        message = change_text("defer", short_json(old.defer), short_json(new.defer))
        yield verdict("unjudged-change", "defer", message)
    for word in ("title", "description", "examples", "deprecated"):
        before, after = getattr(old, word), getattr(new, word)
        if word == "deprecated" and after and not before:
            yield verdict("deprecated-change", word, "deprecated", ("", after))
        elif canonical_json([*before]) != canonical_json([*after]):
            yield verdict(
                "wording-change", word, f"{word} changed", as_texts(before, after)
            )


def toolset_changes(
    old: ToolsetSpec, new: ToolsetSpec | None, mark: Mark
) -> Iterator[Change]:
    lost = [name for name in old.exported if not new or name not in new.exported]
    if lost and (new or not old.tools):
        message = f"no longer defines {', '.join(lost)}, which your code may import"
        yield Change("unjudged-change", old.name, message, mark)
    if new is None:
        return
    yield from (verdict.of(old.name, mark) for verdict in module_changes(old, new))
    for word in ("description", "keywords"):
        before, after = getattr(old, word), getattr(new, word)
        if before != after:
            yield Change(
                "wording-change",
                old.name,
                f"{word} changed",
                mark,
                texts=as_texts(before, after),
            )
