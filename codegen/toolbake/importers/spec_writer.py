"""Writes a source's tools as a spec that compiles, with its `$defs`, and says what was left out."""

import json
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from ..diagnostics import Diagnostic, Mark, has_errors
from ..documents.yaml_writer import yaml_text
from ..jsonschema.graph import reachable
from ..jsonschema.keywords import map_children
from ..names import class_name
from .references import DEFS
from .schema import in_order
from .source_tools import (
    SIDES,
    Definition,
    Place,
    Schema,
    SourceTool,
    SourceTools,
    has_host_field,
    mapping_of,
    referenced,
    shown,
    text_of,
    used_by,
    without,
)

Check = Callable[[str], Sequence[Diagnostic]]
"""The compiler's verdict on the text of a spec."""

# Real models mis-encode calls, and real servers break their own result schemas.
_DEFAULTS = {"repair": True, "check_returns": "warn"}
_OPTIONAL = ("examples", "returns")  # a tool still works without these
_PER_USE = ("description", "default", "examples", "deprecated")
_MERGE_ROUNDS = 64
_SMALLEST_NAMED = {"properties": 2, "enum": 4}  # anything smaller reads better in place


@dataclass(frozen=True)
class Spec:
    document: dict[str, Any]
    text: str
    """The document as YAML."""
    python_classes: dict[str, str]
    """For each name in `$defs` that was read from a Python class, its MODULE:NAME."""
    left_out: tuple[str, ...] = ()
    diagnostics: tuple[Diagnostic, ...] = ()


def write_spec(
    source: SourceTools, check: Check, reserved: Collection[str] = ()
) -> Spec:
    """The spec of the tools that compile, with no type that has a `reserved` name.

    The last call of `check` is with its text.
    """

    def draft(tools: Iterable[SourceTool]) -> Spec:
        defs, entries, classes = _with_shared_types(
            {t.name: t.entry for t in tools}, reserved
        )
        head = {
            "description": source.description,
            "closed": source.closes_arguments and "arguments",
            "defaults": {**_DEFAULTS, **source.defaults},
            "$defs": defs,
        }
        document = {
            **{k: value for k, value in head.items() if value},
            "tools": entries,
        }
        return Spec(document, yaml_text(document), classes)

    notes = list(source.notes)
    readable: dict[str, SourceTool] = {}
    uses = cache(lambda definition: list(referenced(definition.schema)))
    for tool in source.tools:
        if tool.name in readable:
            fix = "give each tool its own name"
            problem = Diagnostic("import-bad-tool", "its name is taken", tool.mark, fix)
            notes.append(_left_out(tool, problem))
        elif kept := _without_unreadable_parts(tool, notes, uses):
            readable[tool.name] = kept
    tools, spec = _compilable(list(readable.values()), draft, check, notes)
    _warn_of_unannotated(tools, Place(Mark(""), notes))
    given = Counter(tool.name for tool in source.tools)
    left_out = tuple((given - Counter(tool.name for tool in tools)).elements())
    return replace(spec, left_out=left_out, diagnostics=_summarised(notes))


def _without_unreadable_parts(
    tool: SourceTool,
    notes: list[Diagnostic],
    uses: Callable[[Definition], list[Definition]],
) -> SourceTool | None:
    """`uses` gives the definitions that one names."""
    for side, own in ("parameters", tool.notes), ("returns", tool.result_notes):
        below = reachable(referenced(tool.entry.get(side)), uses)
        of_side = [*own, *(note for definition in below for note in definition.notes)]
        errors = [note for note in of_side if note.severity == "error"]
        if errors and side == "parameters":
            notes += [_left_out(tool, error) for error in errors]
            return None
        if errors:
            tool = _without_broken(tool, side, errors[0], notes)
        else:
            notes += of_side
    return tool


def _compilable(
    tools: list[SourceTool],
    draft: Callable[[Iterable[SourceTool]], Spec],
    check: Check,
    notes: list[Diagnostic],
) -> tuple[list[SourceTool], Spec]:
    """The tools that compile together, and their spec."""

    def errors(chosen: list[SourceTool]) -> list[Diagnostic]:
        return [each for each in check(draft(chosen).text) if each.severity == "error"]

    def without_faults(chosen: list[SourceTool]) -> list[SourceTool]:
        # A fault in a shared type names no tool, so the culprits are found by halving.
        if not chosen or not (faults := errors(chosen)):
            return chosen
        if len(chosen) > 1:
            half = len(chosen) // 2
            return without_faults(chosen[:half]) + without_faults(chosen[half:])
        tool = chosen[0]
        if any(fault.id == "bad-condition" for fault in faults):
            message = f"the condition of tool {shown(tool.name)} does not compile, so every call needs approval"
            Place(tool.mark, notes).say(
                "import-guard", message, "write `approval.when`"
            )
            tool = replace(tool, entry={**tool.entry, "approval": True})
        bare = tool.without(*_OPTIONAL)
        if faults := errors([bare]):
            notes.extend(_left_out(tool, f._replace(mark=tool.mark)) for f in faults)
            return []
        for key in (key for key in _OPTIONAL if key in tool.entry):
            entry = {**bare.entry, key: tool.entry[key]}
            if faults := errors([replace(tool, entry=entry)]):
                tool = _without_broken(
                    tool, key, faults[0]._replace(mark=tool.mark), notes
                )
        return [tool]

    spec = draft(tools)
    if not tools or not has_errors(check(spec.text)):
        return tools, spec
    tools = without_faults(tools)
    while tools and (faults := errors(tools)):  # each is sound, but together they clash
        named = [t for t in tools if faults[0].tool.partition(".")[2] == t.name]
        for tool in named or tools:
            notes.append(_left_out(tool, faults[0]._replace(mark=tool.mark)))
        tools = [tool for tool in tools if named and tool is not named[0]]
    return tools, draft(tools)


def _left_out(tool: SourceTool, error: Diagnostic) -> Diagnostic:
    name = f"tool {shown(tool.name)}" if tool.name else "a tool"
    return error._replace(message=f"left out {name}: {error.message}", tool="")


def _without_broken(
    tool: SourceTool, key: str, error: Diagnostic, notes: list[Diagnostic]
) -> SourceTool:
    message = f'left out "{key}" of tool {shown(tool.name)}: {error.message}'
    Place(error.mark or tool.mark, notes).say("import-incomplete", message, error.fix)
    return tool.without(key)


def _summarised(notes: list[Diagnostic]) -> tuple[Diagnostic, ...]:
    """Each message once, at its first place and with a count. Errors are listed last."""
    distinct = list({id(note): note for note in notes}.values())
    counts = Counter(note.message for note in distinct)
    first = {note.message: note for note in reversed(distinct)}
    for message, count in counts.items():
        if count > 1:
            first[message] = first[message]._replace(
                message=f"{message} ({count} places)"
            )
    rank = ("note", "warning", "error").index
    return tuple(sorted(map(first.__getitem__, counts), key=lambda n: rank(n.severity)))


def _warn_of_unannotated(tools: Sequence[SourceTool], place: Place) -> None:
    """One warning that names every MCP tool whose effect is unknown."""
    said = {"effect", "approval"}
    unknown = [tool for tool in tools if tool.is_mcp and not said & tool.entry.keys()]
    if not unknown:
        return
    names = ", ".join(shown(tool.name) for tool in unknown)
    forwarded = any("mcp" in tool.entry for tool in unknown)
    rule = "needs approval" if forwarded else "needs no approval"
    message = f'with no annotations, a tool counts as a "write" and {rule}: {names}'
    fix = "give each an `effect` in the spec: read, idempotent, write or destructive"
    place._replace(mark=unknown[0].mark).say("import-no-annotations", message, fix)


def _with_shared_types(
    entries: dict[str, Schema], reserved: Collection[str]
) -> tuple[Schema, dict[str, Schema], dict[str, str]]:
    """The `$defs` and the tools as plain data: each `$ref` becomes "#/$defs/Name".

    Equal definitions become one, and repeated types get a name. No type gets a `reserved` name.
    The third value gives the Python class of each name that has one.
    """
    roots = [
        entry[side] for entry in entries.values() for side in SIDES if side in entry
    ]
    canonical = _canonical(used_by(roots))
    namer = _TypeNamer(canonical, reserved)
    for definition in dict.fromkeys(canonical.values()):
        namer.count(definition.schema, definition.name, definition.name, is_root=True)
    for tool, entry in entries.items():
        namer.count(entry.get("parameters"), f"{tool} input", tool, is_root=True)
        namer.count(entry.get("returns"), _result_name(tool, entry), tool)
    tools = {
        tool: {
            key: namer.rewrite(value, key == "parameters") if key in SIDES else value
            for key, value in entry.items()
        }
        for tool, entry in entries.items()
    }
    defs = namer.definitions()
    classes = {
        name: d.python_class for d, name in namer.names.items() if d.python_class
    }
    return defs, tools, classes


def _result_name(tool: str, entry: dict[str, Any]) -> str:
    """A name for a tool's result: `{links, droplet: Droplet}` is "Droplet response"."""
    fields = list(mapping_of(entry.get("returns"), "properties").values())
    if fields and isinstance(fields[-1], dict) and "$ref" in fields[-1]:
        return f"{fields[-1]['$ref'].name} response"
    return f"{tool} response"


def _fingerprint(schema: Any, label: Callable[[Definition], Any]) -> str:
    return json.dumps(schema, default=label)


def _canonical(definitions: list[Definition]) -> dict[Definition, Definition]:
    """Maps each definition to the first one that has its name and its meaning.

    Definitions can be recursive, so they start out equal and are told apart in rounds.
    """
    below = {d: list(referenced(d.schema)) for d in definitions}
    keys: dict[Definition, Any] = {
        d: (d.name, d.python_class, _fingerprint(d.schema, lambda _: 0))
        for d in definitions
    }
    groups = -1
    for _ in range(_MERGE_ROUNDS):
        first: dict[Any, Definition] = {}
        canonical = {d: first.setdefault(keys[d], d) for d in definitions}
        if len(first) == groups:
            return canonical
        groups = len(first)
        keys = {
            d: (canonical[d], *(canonical[b] for b in below[d])) for d in definitions
        }
    return {d: d for d in definitions}


class _TypeNamer:
    """Call `count` on every schema; `rewrite` then turns each repeated type into a `$ref`."""

    def __init__(
        self, canonical: dict[Definition, Definition], reserved: Collection[str]
    ) -> None:
        self._canonical = canonical
        self._uses: dict[str, list[Schema]] = {}
        self._repeated: dict[str, Definition] = {}
        self._hints: dict[str, tuple[str, str]] = {}
        self.names: dict[Definition, str] = {}
        self._taken: Counter[str] = Counter(map(str.casefold, reserved))
        self._wanted: list[Definition] = []
        self._declared = {
            self._key(d.schema): d
            for d in reversed(canonical.values())
            if not d.python_class
        }
        # Those whose names need no change choose first, and so keep them.
        for definition in sorted(
            canonical.values(), key=lambda d: class_name(d.name) != d.name
        ):
            self._reference(definition)

    def _key(self, schema: Any) -> str:
        return _fingerprint(schema, lambda definition: id(self._canonical[definition]))

    def count(self, node: Any, hint: str, owner: str, is_root: bool = False) -> None:
        if not isinstance(node, dict):
            return
        if not is_root and _is_worth_a_name(node):
            key = self._key(without(node, _PER_USE))
            if key in self._declared or self._key(node) in self._declared:
                return
            self._hints.setdefault(key, (text_of(node, "title") or hint, owner))
            self._uses.setdefault(key, []).append(node)
            if len(self._uses[key]) > 1:
                return  # its parts are written once, so they are counted once
        names = {id(v): k for k, v in node.get("properties", {}).items()}
        names.setdefault(id(node.get("items")), f"{hint} item")
        map_children(
            node, lambda child: self.count(child, names.get(id(child), hint), owner)
        )

    def rewrite(self, node: Any, is_root: bool = False) -> Any:
        if not isinstance(node, dict):
            return node
        if not is_root and _is_worth_a_name(node) and (shared := self._shared(node)):
            return {"$ref": self._reference(shared), **without(node, shared.schema)}
        schema: Schema = map_children(node, self.rewrite)
        if "$ref" in schema:
            return {**schema, "$ref": self._reference(self._canonical[schema["$ref"]])}
        return schema

    def _shared(self, node: Schema) -> Definition | None:
        key = self._key(without(node, _PER_USE))
        if declared := self._declared.get(self._key(node)) or self._declared.get(key):
            return declared
        uses = self._uses.get(key, [])
        if len(uses) > 1 and key not in self._repeated:
            body = without(node, _PER_USE)
            descriptions = {use.get("description") for use in uses}
            if len(descriptions) == 1 and "description" in node:
                body = in_order({**body, "description": node["description"]})
            self._repeated[key] = Definition(*self._hints[key], body)
        return self._repeated.get(key)

    def _reference(self, definition: Definition) -> str:
        if definition not in self.names:
            name = stem = class_name(definition.name)
            if self._taken[name.casefold()] and not name.startswith(
                class_name(definition.owner)
            ):
                name = stem = class_name(f"{definition.owner} {definition.name}")
            while self._taken[name.casefold()]:
                self._taken[stem.casefold()] += 1
                name = f"{stem}{self._taken[stem.casefold()]}"
            self._taken[name.casefold()] += 1
            self.names[definition] = name
            self._wanted.append(definition)
        return DEFS + self.names[definition]

    def definitions(self) -> Schema:
        # Rewriting one can name another, so the list grows as it is read.
        named = {self.names[d]: self.rewrite(d.schema, True) for d in self._wanted}
        return dict(sorted(named.items()))


def _is_worth_a_name(node: Schema) -> bool:
    large = any(
        len(node.get(key, ())) >= least for key, least in _SMALLEST_NAMED.items()
    )
    # A field from the host is filled by its position in the tool, so it stays there.
    return large and ("type" in node or "enum" in node) and not has_host_field(node)
