"""Applies `closed: true`: an object that lists properties and says nothing of others refuses them.

An object is closed as a whole. Closing each member of an `allOf` would make every member refuse
the others' keys, and closing an `if` or a `not` would change what it asks.
"""

from collections.abc import Collection, Container, Iterator, Sequence
from functools import partial
from typing import Any

from ..jsonschema import keywords as k
from .graph import REMARKS, Graph, Node

_OTHERS = k.words("additionalProperties patternProperties unevaluatedProperties")
_VALUES = k.words(
    "properties patternProperties additionalProperties unevaluatedProperties "
    "items prefixItems unevaluatedItems"
)
# Keywords that read the ones beside them, and so cannot move to another schema.
_DEPENDENT = k.words(
    "if then else items prefixItems contains minContains maxContains unevaluatedItems"
)
_CHOICES = ("anyOf", "oneOf")
_QUESTIONS = k.words("if not contains propertyNames contentSchema")


def apply_closed(graph: Graph, roots: Container[str]) -> None:
    """`roots` are tools' parameters, which take no arguments when they list none."""
    if any(isinstance(n, Node) and n.closed for n in graph.defs.values()):
        _Closer(graph).run(roots)


class _Closer:
    def __init__(self, graph: Graph) -> None:
        self.graph, self.written = graph, dict(graph.defs)
        self.owner = self.stem = ""
        self.opened: dict[str, str] = {}
        self.composed: dict[tuple[int, ...], str | None] = {}
        self.pending: list[tuple[str, Any]] = []
        self.alive: list[Any] = []  # the keys above are ids

    def run(self, roots: Container[str]) -> None:
        for name, schema in self.written.items():
            self.owner, self.stem = self.graph.owners.get(name, ""), name
            self.composed.clear()
            self.graph.defs[name] = closed = self.whole(schema, top=True)
            bare = name in roots and schema.closed and not self.lists(schema)
            if bare and not self.speaks_of_others(schema):
                closed["additionalProperties"] = False
            while self.pending:
                made, node = self.pending.pop()
                self.graph.defs[made] = self.whole(node, top=True)

    def applied(
        self, schema: Any, under: frozenset[str] = k.IN_PLACE
    ) -> Iterator[Node]:
        """The schemas that meet the same value, through references too."""
        for node in k.walk(schema, under):
            assert isinstance(node, Node)
            yield node
            if "$ref" in node:
                yield from self.applied(self.written[node["$ref"]], under)

    def lists(self, schema: Any) -> bool:
        found = self.applied(schema, k.IN_PLACE - {"not"})
        return any(node.get("properties") for node in found)

    def speaks_of_others(self, schema: Any) -> bool:
        found = self.applied(schema, k.IN_PLACE - _QUESTIONS)
        return any(_OTHERS & node.keys() for node in found)

    def whole(self, node: Any, top: bool = False) -> Any:
        """`node` where it describes a value by itself."""
        if not isinstance(node, Node):
            return node
        sources = [
            key
            for key in ("$ref", *_CHOICES)
            if key in node and self.lists(Node({key: node[key]}, node))
        ]
        members = [m for m in node.get("allOf", ()) if self.lists(m)]
        conditions = {
            key: v
            for key, v in node.items()
            if key in k.IN_PLACE - {"allOf", *_CHOICES}
        }
        own = bool(node.get("properties")) or bool(_OTHERS & node.keys())
        if not sources and not members:
            return self.sealed(node)
        if len(sources) + len(members) + own + self.lists(Node(conditions, node)) > 1:
            return self.composition(node, top)
        return self.member(node, (), wholes=[*sources, *members])

    def sealed(self, node: Node) -> Any:
        """`node`, whose own `properties` hold all that it lists unconditionally."""
        listed = node.get("properties", {})
        below = Node({key: v for key, v in node.items() if key in k.IN_PLACE}, node)
        if not listed and not self.lists(below):  # an array, a map, or a union of such
            return self.member(
                node, (), wholes=["$ref", *_CHOICES, *node.get("allOf", ())]
            )
        found = self.member(node, ())
        if node.closed and not self.speaks_of_others(node):
            named = {n for s in self.applied(below) for n in s.get("properties", ())}
            simple = named <= listed.keys()
            if listed or any(key in node for key in _CHOICES) or "allOf" in node:
                found["additionalProperties" if simple else "unevaluatedProperties"] = (
                    False
                )
        return found

    def member(
        self, node: Any, shared: Collection[str] | None, wholes: Sequence[Any] = ()
    ) -> Any:
        """`node` left open. Its values are closed, but for those `shared` with the whole
        object; None shares them all. `wholes` are the keywords, and the members of its
        `allOf`, that describe the whole value and are closed as such."""
        if not isinstance(node, Node):
            return node
        found = Node({}, node)
        inner = None if shared is None else {*shared, *node.get("properties", ())}
        for key, value in node.items():
            if key in wholes:
                found[key] = k.map_under(key, value, self.whole)
            elif key == "allOf" and wholes:
                found[key] = [
                    self.whole(m) if m in wholes else self.member(m, inner)
                    for m in value
                ]
            elif key == "$ref":
                found[key] = self.open_reference(value)
            elif key == "properties":
                found[key] = {
                    name: self.value(child, shared is None or name in shared)
                    for name, child in value.items()
                }
            elif key in _VALUES:
                found[key] = k.map_under(
                    key, value, lambda c: self.value(c, shared is None)
                )
            else:
                kept = None if key in _QUESTIONS else inner
                found[key] = k.map_under(key, value, partial(self.member, shared=kept))
        return found

    def value(self, node: Any, shared: bool) -> Any:
        return self.member(node, None) if shared else self.whole(node)

    def open_reference(self, name: str) -> str:
        if not self.lists(self.written[name]):
            return name
        if name not in self.opened:
            made = self.opened[name] = self.graph.claim(f"{name}Open")
            self.graph.defs[made] = True
            self.graph.defs[made] = self.member(self.written[name], ())
        return self.opened[name]

    def composition(self, node: Node, top: bool) -> Any:
        """Several members list properties: they become one object, which is then closed."""
        parts = list(
            {id(p): p for p in self.applied(node, frozenset({"allOf"}))}.values()
        )
        key = tuple(
            id(part) for part in parts if part.keys() - REMARKS - {"$ref", "allOf"}
        )
        remarks = {w: v for w, v in node.items() if w in REMARKS}
        if key in self.composed and not top:  # it recurses, or is used again: name it
            made = self.composed[key]
            if made is None:
                made = self.composed[key] = self.graph.claim(f"{self.stem}Part")
                self.graph.owners.update({made: self.owner} if self.owner else {})
                self.pending.append((made, node))
            return Node({"$ref": made, **remarks}, node)
        self.composed.setdefault(key, None)
        self.alive.append(parts)
        return self.sealed(self.merged(node, parts))

    def merged(self, node: Node, parts: list[Node]) -> Node:
        declared: dict[str, list[Any]] = {}
        whole: dict[str, Any] = {}
        rest: list[Any] = []
        for part in parts:
            for name, schema in part.get("properties", {}).items():
                declared.setdefault(name, []).append(schema)
            left = {
                w: v
                for w, v in part.items()
                if w not in ("$ref", "allOf", "required", "properties")
            }
            if _OTHERS & part.keys():  # these depend on the keywords beside them
                names = (n for p in self.applied(part) for n in p.get("properties", ()))
                wide = "unevaluatedProperties" in part
                left["properties"] = dict.fromkeys(
                    names if wide else part.get("properties", ()), True
                )
            elif (
                not (left.keys() & whole.keys()) - REMARKS - _same(left, whole)
                and not _DEPENDENT & left.keys()
            ):
                whole = {**left, **whole}
                left = {}
            if left:
                rest.append(Node(left, part))
            rest += [m for m in part.get("allOf", ()) if m is False]
            if self.written.get(part.get("$ref", "")) is False:
                rest.append(False)
        whole["properties"] = {
            name: schemas[0] if len(schemas) == 1 else Node({"allOf": schemas}, node)
            for name, schemas in declared.items()
        }
        if required := [name for part in parts for name in part.get("required", ())]:
            whole["required"] = list(dict.fromkeys(required))
        return Node({**whole, "allOf": rest} if rest else whole, node)


def _same(a: dict[str, Any], b: dict[str, Any]) -> set[str]:
    return {"type"} if a.get("type") == b.get("type") else set()
