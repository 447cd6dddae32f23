"""The file's `$defs`: equal definitions merged, repeated types lifted, and each named."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from ..jsonschema.graph import reachable
from ..jsonschema.keywords import map_children, walk
from ..names import RESERVED_CLASSES, class_name
from .schema import in_order
from .source_tools import Definition, mapping_of, text_of
from .upgrade import Schema

Entries = dict[str, dict[str, Any]]

_SIDES = ("parameters", "returns")
_OF_THE_USE = ("description", "default", "examples", "deprecated")
_MERGE_ROUNDS = 64
_LEAST = {"properties": 2, "enum": 4}  # anything smaller reads better in place


def referenced(schema: Any) -> Iterator[Definition]:
    if isinstance(schema, dict):
        yield from (node["$ref"] for node in walk(schema) if "$ref" in node)


def used_by(schemas: Iterable[Any]) -> list[Definition]:
    starts = (found for schema in schemas for found in referenced(schema))
    return reachable(starts, lambda definition: referenced(definition.schema))


def laid_out(entries: Entries) -> tuple[Schema, Entries]:
    """(`$defs`, the tools), as plain data whose references are text."""
    roots = [
        entry[side] for entry in entries.values() for side in _SIDES if side in entry
    ]
    twins = _merged(used_by(roots))
    lifter = _Lifter(twins)
    for definition in dict.fromkeys(twins.values()):
        lifter.count(definition.schema, definition.name, definition.name, whole=True)
    for tool, entry in entries.items():
        lifter.count(entry.get("parameters"), f"{tool} input", tool, whole=True)
        lifter.count(entry.get("returns"), _result_name(tool, entry), tool)
    tools = {
        tool: {
            key: lifter.written(value, key == "parameters") if key in _SIDES else value
            for key, value in entry.items()
        }
        for tool, entry in entries.items()
    }
    return lifter.definitions(), tools


def _result_name(tool: str, entry: dict[str, Any]) -> str:
    """An envelope that many tools return is named for its payload, which comes last."""
    fields = list(mapping_of(entry.get("returns"), "properties").values())
    if fields and isinstance(fields[-1], dict) and "$ref" in fields[-1]:
        return f"{fields[-1]['$ref'].name} response"
    return f"{tool} response"


def _text(schema: Any, label: Callable[[Definition], Any]) -> str:
    return json.dumps(schema, default=label)


def _merged(definitions: list[Definition]) -> dict[Definition, Definition]:
    """Each definition -> the first of its name that means the same.

    Definitions can be recursive, so they start out equal and are told apart in rounds.
    """
    below = {d: list(referenced(d.schema)) for d in definitions}
    keys: dict[Definition, Any] = {
        d: (d.name, _text(d.schema, lambda _: 0)) for d in definitions
    }
    groups = -1
    for _ in range(_MERGE_ROUNDS):
        first: dict[Any, Definition] = {}
        twins = {d: first.setdefault(keys[d], d) for d in definitions}
        if len(first) == groups:
            return twins
        groups = len(first)
        keys = {d: (twins[d], *(twins[b] for b in below[d])) for d in definitions}
    return {d: d for d in definitions}


class _Lifter:
    """Counts the types that are worth a name, then writes schemas with them lifted."""

    def __init__(self, twins: dict[Definition, Definition]) -> None:
        self._twins = twins
        self._uses: dict[str, list[Schema]] = {}
        self._lifted: dict[str, Definition] = {}
        self._hints: dict[str, tuple[str, str]] = {}
        self._names: dict[Definition, str] = {}
        self._taken: Counter[str] = Counter(map(str.casefold, RESERVED_CLASSES))
        self._wanted: list[Definition] = []
        self._declared = {self._key(d.schema): d for d in reversed(twins.values())}
        # Those whose names need no change choose first, and so keep them.
        for twin in sorted(twins.values(), key=lambda d: class_name(d.name) != d.name):
            self._reference(twin)

    def _key(self, schema: Any) -> str:
        return _text(schema, lambda definition: id(self._twins[definition]))

    def count(self, node: Any, hint: str, owner: str, whole: bool = False) -> None:
        if not isinstance(node, dict):
            return
        if not whole and _is_worth_a_name(node):
            key = self._key(_core(node))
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

    def written(self, node: Any, whole: bool = False) -> Any:
        if not isinstance(node, dict):
            return node
        if not whole and _is_worth_a_name(node) and (shared := self._shared(node)):
            own = {k: v for k, v in node.items() if k not in shared.schema}
            return {"$ref": self._reference(shared), **own}
        schema: Schema = map_children(node, self.written)
        if "$ref" in schema:
            return {**schema, "$ref": self._reference(self._twins[schema["$ref"]])}
        return schema

    def _shared(self, node: Schema) -> Definition | None:
        key = self._key(_core(node))
        if declared := self._declared.get(self._key(node)) or self._declared.get(key):
            return declared
        uses = self._uses.get(key, [])
        if len(uses) > 1 and key not in self._lifted:
            body = _core(node)
            if (
                len({use.get("description") for use in uses}) == 1
                and "description" in node
            ):
                body = in_order({**body, "description": node["description"]})
            self._lifted[key] = Definition(*self._hints[key], body)
        return self._lifted.get(key)

    def _reference(self, definition: Definition) -> str:
        if definition not in self._names:
            name = stem = class_name(definition.name)
            if self._taken[name.casefold()] and not name.startswith(
                class_name(definition.owner)
            ):
                name = stem = class_name(f"{definition.owner} {definition.name}")
            while self._taken[name.casefold()]:
                self._taken[stem.casefold()] += 1
                name = f"{stem}{self._taken[stem.casefold()]}"
            self._taken[name.casefold()] += 1
            self._names[definition] = name
            self._wanted.append(definition)
        return f"#/$defs/{self._names[definition]}"

    def definitions(self) -> Schema:
        # Writing one can lift another, so the list grows as it is read.
        found = {
            self._names[d]: self.written(d.schema, whole=True) for d in self._wanted
        }
        return dict(sorted(found.items()))


def _is_worth_a_name(node: Schema) -> bool:
    large = any(len(node.get(key, ())) >= least for key, least in _LEAST.items())
    return large and ("type" in node or "enum" in node)


def _core(node: Schema) -> Schema:
    return {key: value for key, value in node.items() if key not in _OF_THE_USE}
