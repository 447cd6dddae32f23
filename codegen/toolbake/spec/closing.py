"""Applies `closed: true`: an object that lists properties and says nothing of others refuses them.

An object is closed as a whole. Closing each member of an `allOf` would make every member refuse
the others' keys, and closing an `if` or a `not` would change what it asks.
"""

from collections.abc import Collection, Container, Iterator, Sequence
from functools import partial
from typing import Any

from ..jsonschema import keywords as k
from .graph import NON_VALIDATING, Graph, Node

_OTHER_KEYS = k.words("additionalProperties patternProperties unevaluatedProperties")
_VALUES = k.words(
    "properties patternProperties additionalProperties unevaluatedProperties "
    "items prefixItems unevaluatedItems"
)
# Keywords that read the ones beside them, and so cannot move to another schema.
_DEPENDENT = k.words(
    "if then else items prefixItems contains minContains maxContains unevaluatedItems"
)
_CHOICES = ("anyOf", "oneOf")
_TESTS = k.words("if not contains propertyNames contentSchema")


def apply_closed(graph: Graph, roots: Container[str]) -> None:
    """`roots` are tools' parameters, which take no arguments when they list none."""
    if any(isinstance(n, Node) and n.closed for n in graph.defs.values()):
        _Closer(graph).run(roots)


class _Closer:
    def __init__(self, graph: Graph) -> None:
        self.graph, self.original = graph, dict(graph.defs)
        self.owner = self.stem = ""
        self.opened: dict[str, str] = {}
        self.composed: dict[tuple[int, ...], str | None] = {}
        self.pending: list[tuple[str, Any]] = []
        self.alive: list[Any] = []  # keeps the objects whose ids are keys above

    def run(self, roots: Container[str]) -> None:
        for name, schema in self.original.items():
            self.owner, self.stem = self.graph.owners.get(name, ""), name
            self.composed.clear()
            self.graph.defs[name] = closed = self.close(schema, top=True)
            bare = name in roots and schema.closed and not self.lists_properties(schema)
            if bare and not self.limits_other_keys(schema):
                closed["additionalProperties"] = False
            while self.pending:
                made, node = self.pending.pop()
                self.graph.defs[made] = self.close(node, top=True)

    def applied(self, schema: Any, under: frozenset[str] = k.IN_PLACE) -> Iterator[Any]:
        return k.applied(schema, self.original.__getitem__, under)

    def lists_properties(self, schema: Any) -> bool:
        applied = self.applied(schema, k.IN_PLACE - {"not"})
        return any(node.get("properties") for node in applied)

    def limits_other_keys(self, schema: Any) -> bool:
        applied = self.applied(schema, k.IN_PLACE - _TESTS)
        return any(_OTHER_KEYS & node.keys() for node in applied)

    def close(self, node: Any, top: bool = False) -> Any:
        """Close a schema that is the whole description of a value, such as a property's."""
        if not isinstance(node, Node):
            return node
        sources = [
            key
            for key in ("$ref", *_CHOICES)
            if key in node and self.lists_properties(Node({key: node[key]}, node))
        ]
        members = [m for m in node.get("allOf", ()) if self.lists_properties(m)]
        conditions = {
            key: v
            for key, v in node.items()
            if key in k.IN_PLACE - {"allOf", *_CHOICES}
        }
        own = bool(node.get("properties")) or bool(_OTHER_KEYS & node.keys())
        if not sources and not members:
            return self.close_listed(node)
        if (
            len(sources)
            + len(members)
            + own
            + self.lists_properties(Node(conditions, node))
            > 1
        ):
            return self.close_merged(node, top)
        return self.leave_open(node, (), to_close=[*sources, *members])

    def close_listed(self, node: Node) -> Any:
        """Close a schema whose own `properties` list all its unconditional keys.

        `{properties: {a: {}}}` gains `additionalProperties: false`.
        """
        listed = node.get("properties", {})
        below = Node({key: v for key, v in node.items() if key in k.IN_PLACE}, node)
        if not listed and not self.lists_properties(
            below
        ):  # an array, a map, or a union of such
            return self.leave_open(
                node, (), to_close=["$ref", *_CHOICES, *node.get("allOf", ())]
            )
        copy = self.leave_open(node, ())
        if node.closed and not self.limits_other_keys(node):
            named = {n for s in self.applied(below) for n in s.get("properties", ())}
            simple = named <= listed.keys()
            if listed or any(key in node for key in _CHOICES) or "allOf" in node:
                copy["additionalProperties" if simple else "unevaluatedProperties"] = (
                    False
                )
        return copy

    def leave_open(
        self, node: Any, shared: Collection[str] | None, to_close: Sequence[Any] = ()
    ) -> Any:
        """Copy a schema without closing it, as for one member of an `allOf`.

        Its properties' schemas are closed, except those named in `shared`, which other members
        describe too (None: all are). `to_close` lists keywords and `allOf` members to close.
        """
        if not isinstance(node, Node):
            return node
        copy = Node({}, node)
        inner = None if shared is None else {*shared, *node.get("properties", ())}
        for key, value in node.items():
            if key in to_close:
                copy[key] = k.map_under(key, value, self.close)
            elif key == "allOf" and to_close:
                copy[key] = [
                    self.close(m) if m in to_close else self.leave_open(m, inner)
                    for m in value
                ]
            elif key == "$ref":
                copy[key] = self.open_reference(value)
            elif key == "properties":
                copy[key] = {
                    name: self.close_value(child, shared is None or name in shared)
                    for name, child in value.items()
                }
            elif key in _VALUES:
                copy[key] = k.map_under(
                    key, value, lambda c: self.close_value(c, shared is None)
                )
            else:
                kept = None if key in _TESTS else inner
                copy[key] = k.map_under(
                    key, value, partial(self.leave_open, shared=kept)
                )
        return copy

    def close_value(self, node: Any, shared: bool) -> Any:
        return self.leave_open(node, None) if shared else self.close(node)

    def open_reference(self, name: str) -> str:
        if not self.lists_properties(self.original[name]):
            return name
        if name not in self.opened:
            made = self.opened[name] = self.graph.claim(f"{name}Open")
            self.graph.defs[made] = True
            self.graph.defs[made] = self.leave_open(self.original[name], ())
        return self.opened[name]

    def close_merged(self, node: Node, top: bool) -> Any:
        """Close an `allOf` whose members each list properties, by merging them into one object."""
        parts = list(
            {id(p): p for p in self.applied(node, frozenset({"allOf"}))}.values()
        )
        key = tuple(
            id(part)
            for part in parts
            if part.keys() - NON_VALIDATING - {"$ref", "allOf"}
        )
        annotations = {w: v for w, v in node.items() if w in NON_VALIDATING}
        if key in self.composed and not top:  # it recurses, or is used again: name it
            made = self.composed[key]
            if made is None:
                made = self.composed[key] = self.graph.claim(f"{self.stem}Part")
                self.graph.owners.update({made: self.owner} if self.owner else {})
                self.pending.append((made, node))
            return Node({"$ref": made, **annotations}, node)
        self.composed.setdefault(key, None)
        self.alive.append(parts)
        return self.close_listed(self.merge(node, parts))

    def merge(self, node: Node, parts: list[Node]) -> Node:
        declared: dict[str, list[Any]] = {}
        merged: dict[str, Any] = {}
        rest: list[Any] = []
        for part in parts:
            for name, schema in part.get("properties", {}).items():
                declared.setdefault(name, []).append(schema)
            left = {
                w: v
                for w, v in part.items()
                if w not in ("$ref", "allOf", "required", "properties")
            }
            if _OTHER_KEYS & part.keys():  # these depend on the keywords beside them
                names = (n for p in self.applied(part) for n in p.get("properties", ()))
                wide = "unevaluatedProperties" in part
                left["properties"] = dict.fromkeys(
                    names if wide else part.get("properties", ()), True
                )
            elif (
                not (left.keys() & merged.keys()) - NON_VALIDATING - _same(left, merged)
                and not _DEPENDENT & left.keys()
            ):
                merged = {**left, **merged}
                left = {}
            if left:
                rest.append(Node(left, part))
            rest += [m for m in part.get("allOf", ()) if m is False]
            if self.original.get(part.get("$ref", "")) is False:
                rest.append(False)
        merged["properties"] = {
            name: schemas[0] if len(schemas) == 1 else Node({"allOf": schemas}, node)
            for name, schemas in declared.items()
        }
        if required := [name for part in parts for name in part.get("required", ())]:
            merged["required"] = list(dict.fromkeys(required))
        return Node({**merged, "allOf": rest} if rest else merged, node)


def _same(a: dict[str, Any], b: dict[str, Any]) -> set[str]:
    return {"type"} if a.get("type") == b.get("type") else set()
