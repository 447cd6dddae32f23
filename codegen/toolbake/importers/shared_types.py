"""Builds a spec's `$defs`: equal definitions become one, and repeated types get a name."""

import json
from collections import Counter
from collections.abc import Callable, Collection
from typing import Any

from ..jsonschema.keywords import map_children
from ..names import class_name
from .definitions import referenced, used_by
from .schema import in_order
from .source_tools import Definition, mapping_of, text_of
from .upgrade import Schema

Entries = dict[str, dict[str, Any]]

_SIDES = ("parameters", "returns")
_PER_USE = ("description", "default", "examples", "deprecated")
_MERGE_ROUNDS = 64
_SMALLEST_NAMED = {"properties": 2, "enum": 4}  # anything smaller reads better in place


def with_shared_types(
    entries: Entries, reserved: Collection[str]
) -> tuple[Schema, Entries, dict[str, str]]:
    """The `$defs` and the tools as plain data: each `$ref` becomes "#/$defs/Name".

    No type gets a `reserved` name. The third value gives the Python class of each name that has one.
    """
    roots = [
        entry[side] for entry in entries.values() for side in _SIDES if side in entry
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
            key: namer.rewrite(value, key == "parameters") if key in _SIDES else value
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
            key = self._key(_without_annotations(node))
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
            own = {k: v for k, v in node.items() if k not in shared.schema}
            return {"$ref": self._reference(shared), **own}
        schema: Schema = map_children(node, self.rewrite)
        if "$ref" in schema:
            return {**schema, "$ref": self._reference(self._canonical[schema["$ref"]])}
        return schema

    def _shared(self, node: Schema) -> Definition | None:
        key = self._key(_without_annotations(node))
        if declared := self._declared.get(self._key(node)) or self._declared.get(key):
            return declared
        uses = self._uses.get(key, [])
        if len(uses) > 1 and key not in self._repeated:
            body = _without_annotations(node)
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
        return f"#/$defs/{self.names[definition]}"

    def definitions(self) -> Schema:
        # Rewriting one can name another, so the list grows as it is read.
        named = {self.names[d]: self.rewrite(d.schema, True) for d in self._wanted}
        return dict(sorted(named.items()))


def _is_worth_a_name(node: Schema) -> bool:
    large = any(
        len(node.get(key, ())) >= least for key, least in _SMALLEST_NAMED.items()
    )
    # Such a field is filled by its position in the tool, so it stays there.
    fields = node.get("properties", {}).values()
    if large and any(isinstance(f, dict) and "valueFrom" in f for f in fields):
        return False
    return large and ("type" in node or "enum" in node)


def _without_annotations(node: Schema) -> Schema:
    return {key: value for key, value in node.items() if key not in _PER_USE}
