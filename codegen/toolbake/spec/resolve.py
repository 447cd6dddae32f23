"""Builds a file's graph: every schema that is referred to becomes a named definition.

A `$ref` never leaves the specs folder.
"""

import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple
from urllib.parse import unquote

from ..diagnostics import did_you_mean
from ..documents import Map, plain
from ..jsonschema import keywords as k
from ..jsonschema.graph import components
from ..names import class_name, class_part
from .files import SpecFile, SpecFolder
from .graph import Graph, Node, is_reference
from .problems import Problems


@dataclass(frozen=True, eq=False)
class Scope:
    """What `#` means: a tool's `parameters` or `returns`, or an entry of a file's `$defs`."""

    file: SpecFile
    root: Any
    entry: str | None = None
    """Its name in the file's `$defs`."""


class Referent(NamedTuple):
    """What a `$ref` points at."""

    file: SpecFile
    entry: str | None
    """The entry of that file's `$defs` that holds it; None for the scope of the reference."""
    steps: tuple[str, ...]
    schema: Any


class Unresolved(Exception):
    def __init__(self, id: str, message: str, fix: str) -> None:
        self.id, self.message, self.fix = id, message, fix


def resolve(ref: str, scope: Scope, folder: SpecFolder) -> Referent:
    path, _, fragment = ref.partition("#")
    file = _file(path, scope, folder)
    fragment, defs = unquote(fragment), file.spec["$defs"]
    own = {} if path else {None: scope.root}
    if fragment and not fragment.startswith("/"):
        for entry, root in {**own, **defs}.items():
            if (anchored := _anchored(root, fragment)) is not None:
                return Referent(file, entry, *anchored)
        fix = did_you_mean(fragment, defs).replace('"', '"#/$defs/', 1)
        raise _missing(ref, fix or f"add `$anchor: {fragment}` to a schema")

    steps = tuple(
        s.replace("~1", "/").replace("~0", "~") for s in fragment.split("/")[1:]
    )
    local = scope.root.get("$defs", {}) if own and isinstance(scope.root, dict) else {}
    by_name = len(steps) > 1 and steps[0] == "$defs"
    if by_name and steps[1] not in local:
        if steps[1] not in defs:
            raise _missing(
                ref, did_you_mean(steps[1], [*local, *defs], "define it in $defs")
            )
        return Referent(
            file, steps[1], steps[2:], _follow(defs[steps[1]], steps[2:], ref)
        )
    if not own:
        raise _missing(ref, f'name one of its types: "{path}#/$defs/NAME"')
    return Referent(file, None, steps, _follow(scope.root, steps, ref))


def _file(path: str, scope: Scope, folder: SpecFolder) -> SpecFile:
    if not path:
        return scope.file
    target = scope.file.path_named_by(path)
    if re.match(r"[A-Za-z][\w+.-]*:|/|\\", path) or target.split("/")[0] == "..":
        fix = "copy the schema into a spec's $defs"
        raise Unresolved(
            "remote-reference", f'"{path}" is outside the specs folder', fix
        )
    if target not in folder.paths:
        fix = did_you_mean(
            target, folder.paths, 'a type of this file is "#/$defs/NAME"'
        )
        raise Unresolved("unresolved-reference", f'there is no spec "{target}"', fix)
    return folder.file(target)


def _missing(ref: str, fix: str) -> Unresolved:
    return Unresolved("unresolved-reference", f'"{ref}" points at no schema', fix)


def _follow(schema: Any, steps: tuple[str, ...], ref: str) -> Any:
    while steps:
        below = dict(_below(schema))
        step = next((s for s in (steps[:1], steps[:2]) if s in below), None)
        if step is None:
            known = ("/".join(s) for s in below)
            fix = 'a type is "#/$defs/NAME", and "#" is the schema that it stands in'
            raise _missing(ref, did_you_mean("/".join(steps[:2]), known, fix))
        schema, steps = below[step], steps[len(step) :]
    return schema


def _below(schema: Any) -> list[tuple[tuple[str, ...], Any]]:
    return [(tuple(map(str, steps)), child) for steps, child in k.located(schema)]


def _anchored(root: Any, anchor: str) -> tuple[tuple[str, ...], Any] | None:
    todo: list[tuple[tuple[str, ...], Any]] = [((), root)]
    for steps, schema in todo:
        if isinstance(schema, dict) and schema.get("$anchor") == anchor:
            return steps, schema
        todo += (((*steps, *step), member) for step, member in _below(schema))
    return None


MAX_IN_PLACE_DEPTH = 64
MAX_IN_PLACE_SCHEMAS = 20_000
_DROPPED = k.words("$defs $anchor $schema $comment")


class GraphBuilder:
    def __init__(
        self,
        folder: SpecFolder,
        file: SpecFile,
        reserved: Collection[str],
        problems: Problems,
    ) -> None:
        self._classes = cache(lambda path: folder.file(path).classes(reserved))
        self.classes = self._classes(file.path)
        self.graph = Graph(taken={*reserved, *self.classes.values()})
        self._folder, self._file, self._problems = folder, file, problems
        self._entries: dict[tuple[str, str], Scope] = {}
        self._names: dict[tuple[Scope, tuple[str, ...]], str] = {}
        self._targets: dict[Scope, dict[int, tuple[str, ...]]] = {}
        self._stems: dict[Scope, str] = {}
        self._pending: list[tuple[str, Scope, Any]] = []
        for entry in self.classes:
            self._entry(file, entry)

    def add_tool_part(self, schema: Any, tool: str, stem: str, *names: str) -> str:
        """Add a tool's `parameters` or `returns`, under the first free name."""
        scope = Scope(self._file, schema)
        self._stems[scope] = stem
        return self._define(scope, (), schema, self.graph.claim(*names), tool)

    def finish(self) -> Graph:
        for name, scope, schema in self._pending:  # grows meanwhile
            problems = self._problems.of(self.graph.owners.get(name, ""))
            self.graph.defs[name] = self._node(schema, scope, problems, top=True)
        self._cut_endless_references()
        return self.graph

    def _define(
        self, scope: Scope, steps: tuple[str, ...], schema: Any, name: str, tool: str
    ) -> str:
        self._names[scope, steps] = name
        self._pending.append((name, scope, schema))
        if tool:
            self.graph.owners[name] = tool
        return name

    def _entry(self, file: SpecFile, entry: str) -> Scope:
        if (file.path, entry) not in self._entries:
            scope = Scope(file, file.spec["$defs"][entry], entry)
            name = own = self._classes(file.path)[entry]
            if file.path != self._file.path:
                name = self.graph.claim(own, class_name(file.module) + own)
                self.graph.imported[name] = file.module, own
                self.graph.imported_keys[name] = f"{file.module}.{entry}"
            self._entries[file.path, entry], self._stems[scope] = scope, name
            self._define(scope, (), scope.root, name, "")
        return self._entries[file.path, entry]

    def _name(self, scope: Scope, steps: tuple[str, ...], schema: Any) -> str:
        if (scope, steps) not in self._names:
            whole = self._names[scope, ()]
            stem = self._stems[scope] if steps[0] == "$defs" else whole
            words = (s for s in steps if s not in k.BY_NAME | k.IN_LIST)
            tail = "".join(class_part("item" if s == "items" else s) for s in words)
            name = self.graph.claim(stem + tail, whole + tail)
            self._define(scope, steps, schema, name, self.graph.owners.get(whole, ""))
        return self._names[scope, steps]

    def _local_targets(self, scope: Scope) -> dict[int, tuple[str, ...]]:
        """The subschemas that the scope's own references point at."""
        if scope not in self._targets:
            targets = self._targets[scope] = {}
            for ref in {
                node["$ref"]: 0 for node in k.walk(scope.root) if "$ref" in node
            }:
                with suppress(Unresolved):  # reported where the reference is linked
                    place = resolve(ref, scope, self._folder)
                    if place.entry is None and place.steps:
                        targets[id(place.schema)] = place.steps
        return self._targets[scope]

    def _node(
        self, schema: Any, scope: Scope, problems: Problems, top: bool = False
    ) -> Any:
        if not isinstance(schema, Map):
            return schema
        closed = scope.file.spec.get("closed", False)
        if not top and (steps := self._local_targets(scope).get(id(schema))):
            return Node({"$ref": self._name(scope, steps, schema)}, schema, closed)
        node = Node({}, schema, closed)
        self.graph.has_slots |= not k.SLOTS.isdisjoint(schema)
        for key, value in schema.items():
            if key == "$ref":
                if name := self._reference(schema, scope, problems):
                    node[key] = name
            elif key in k.BY_NAME or key in k.IN_LIST or key in k.SINGLE:
                if key not in _DROPPED:
                    node[key] = k.map_under(
                        key, value, lambda s: self._node(s, scope, problems)
                    )
            elif key not in _DROPPED:
                node[key] = plain(value)
        for key in node.keys() & {
            "allOf",
            "anyOf",
        }:  # a repeated member changes nothing
            node[key] = list({repr(member): member for member in node[key]}.values())
        return node

    def _reference(self, schema: Map, scope: Scope, problems: Problems) -> str | None:
        try:
            place = resolve(schema["$ref"], scope, self._folder)
        except Unresolved as error:
            path = scope.file.path_named_by(schema["$ref"].partition("#")[0])
            if path not in self._folder.paths or self._folder.file(path).readable:
                problems.add(error.id, error.message, schema.marks["$ref"], error.fix)
            return None
        target = scope if place.entry is None else self._entry(place.file, place.entry)
        return self._name(target, place.steps, place.schema)

    def _cut_endless_references(self) -> None:
        """Report and remove references that loop without entering a value, or fan out too far."""
        defs = self.graph.defs
        applied = {
            name: list(k.walk(schema, k.IN_PLACE)) for name, schema in defs.items()
        }
        edges = {
            n: [s["$ref"] for s in nodes if "$ref" in s] for n, nodes in applied.items()
        }
        depth: dict[str, int] = {}
        count: dict[str, int] = {}
        for names in components(defs, edges.__getitem__):
            first, targets = names[0], edges[names[0]]
            depth[first] = 1 + max((depth.get(name, 0) for name in targets), default=0)
            count[first] = len(applied[first]) + sum(
                count.get(name, 0) for name in targets
            )
            if len(names) > 1 or first in targets:
                id, fix = "reference-cycle", "recurse through a property or an item"
                message = f"{' -> '.join([*names[:8], first])} never reaches a value"
            elif depth[first] > MAX_IN_PLACE_DEPTH:
                id, fix = "too-deep", "refer to the last one directly"
                message = f"{first} leads through over {MAX_IN_PLACE_DEPTH} references"
            elif count[first] > MAX_IN_PLACE_SCHEMAS + len(applied[first]):
                id, fix = "too-large", "combine fewer of them"
                message = f"{first} applies over {MAX_IN_PLACE_SCHEMAS:,} schemas to one value"
            else:
                continue
            at = next(
                s.marks.get("$ref", s.mark)
                for s in applied[first]
                if isinstance(s, Node) and "$ref" in s
            )
            self._problems.of(self.graph.owners.get(first, "")).add(
                id, message, at, fix
            )
            for name in names:
                defs[name], depth[name], count[name] = True, 0, 0


def require_object(graph: Graph, name: str, like: Any, problems: Problems) -> None:
    """Give a tool's parameters the `type: object` that the spec may leave out."""
    root = graph.defs[name]
    if isinstance(root, bool):
        root = graph.defs[name] = Node({} if root else {"not": {}}, like, False)
    target = root
    while is_reference(target):
        target = graph.defs[target["$ref"]]
    types = k.types_of(target) if isinstance(target, dict) else []
    if types and "object" not in types:
        message = f"a tool's parameters are an object, not {' or '.join(types)}"
        mark = root.marks.get("type", root.mark)
        problems.add("not-an-object", message, mark, 'put the value under "properties"')
    if types != ["object"]:
        rest = {key: value for key, value in root.items() if key != "type"}
        graph.defs[name] = Node({"type": "object", **rest}, root)
