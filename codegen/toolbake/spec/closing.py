"""Applies `closed`: an object that lists properties and says nothing of others refuses them.

An object is closed as a whole. Closing each member of an `allOf` would make every member refuse
the others' keys, and closing an `if` or a `not` would change what it asks.

`closed: arguments` is for schemas that were not written to be closed, such as an API's. It leaves
results as they are, and refuses no key that a schema names for the object in any way.
"""

from collections.abc import Collection, Iterator, Sequence
from functools import partial
from typing import Any

from ..jsonschema import keywords as k
from ..jsonschema.graph import reachable
from .graph import NON_VALIDATING, Graph, Node, is_reference, references

_OTHER_KEYS = k.words("additionalProperties patternProperties unevaluatedProperties")
_VALUES = k.words(
    "properties patternProperties additionalProperties unevaluatedProperties "
    "items prefixItems unevaluatedItems"
)
# Keywords that read the ones beside them, and so cannot move to another schema.
_DEPENDENT = k.words(
    "if then else items prefixItems contains minContains maxContains unevaluatedItems"
)
_HOLDERS = k.HOLDERS | {"$ref"}
_CHOICES = ("anyOf", "oneOf")
_TESTS = k.words("if not contains propertyNames contentSchema")
_ALL_OF = frozenset({"allOf"})
_ARGUMENTS = "arguments"
_MOST_MIXED = 3


def apply_closed(graph: Graph, roots: Collection[str], results: Sequence[str]) -> None:
    """`roots` are tools' parameters, which take no arguments when they list none."""
    modes = {n.closed for n in graph.defs.values() if isinstance(n, Node)}
    if _ARGUMENTS in modes:
        _set_results_apart(graph, roots, results)
    if any(modes):
        _Closer(graph).run(roots)


def _set_results_apart(
    graph: Graph, roots: Collection[str], results: Sequence[str]
) -> None:
    """Takes `closed: arguments` off results. A `Pet` that both sides use gets a `PetResult`."""
    below = {name: references(schema) for name, schema in graph.defs.items()}
    in_results = reachable(results, below.__getitem__)
    shared = {*in_results} & {*reachable(roots, below.__getitem__)}
    users: dict[str, list[str]] = {name: [] for name in shared}
    for name in shared:
        for target in below[name]:
            users[target].append(name)
    closing = (
        name
        for name in shared
        for node in k.walk(graph.defs[name])
        if getattr(node, "closed", False) == _ARGUMENTS and node.get("properties")
    )
    differing = {*reachable(closing, users.__getitem__)}
    copies = {n: graph.claim(f"{n}Result") for n in in_results if n in differing}

    def opened(node: Any) -> Any:
        if not isinstance(node, Node):
            return node
        copy = Node(k.map_children(node, opened), node, node.closed is True)
        if "$ref" in copy:
            copy["$ref"] = copies.get(copy["$ref"], copy["$ref"])
        return copy

    for name in in_results:
        if name in copies or name not in shared:
            graph.defs[copies.get(name, name)] = opened(graph.defs[name])


class _Closer:
    def __init__(self, graph: Graph) -> None:
        self.graph, self.original = graph, dict(graph.defs)
        self.owner = self.stem = ""
        self.opened: dict[tuple[str, frozenset[str]], str] = {}
        self.composed: dict[tuple[int, ...], str | None] = {}
        self.pending: list[tuple[str, Any]] = []
        self.alive: list[Any] = []  # keeps the objects whose ids are keys above

    def run(self, roots: Collection[str]) -> None:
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

    def fields(
        self, schema: Any, under: frozenset[str] = k.IN_PLACE
    ) -> Iterator[tuple[str, Any]]:
        for part in self.applied(schema, under):
            yield from part.get("properties", {}).items()

    def keys_within(self, schema: Any) -> set[str]:
        """The keys that a value's schema lists, for itself and for its items and members."""
        nodes = (n for part in self.applied(schema) for n in k.walk(part))
        return {name for node in nodes for name, _ in self.fields(node)}

    def speaks_of_keys(self, schema: Any) -> bool:
        return bool(self.keys_within(schema)) or self.limits_other_keys(schema)

    def with_required_listed(self, node: Node) -> Node:
        """`{required: [a, b], properties: {a: ...}}` gains `b: true`, or no value would fit."""
        under = k.IN_PLACE if node.get("properties") else k.IN_PLACE - {*_CHOICES}
        required = [
            name
            for part in self.applied(node, under)
            for names in (
                part.get("required", ()),
                part.get("dependentRequired", ()),
                *part.get("dependentRequired", {}).values(),
            )
            for name in names
        ]
        listed = dict(self.fields(node)) if required else {}
        unlisted = {name: True for name in required if name not in listed}
        if not listed or not unlisted or self.limits_other_keys(node):
            return node
        return Node({**node, "properties": node.get("properties", {}) | unlisted}, node)

    def members_differ(self, node: Node) -> bool:
        """Whether the parts of an `allOf` list different keys for its items or members."""
        inner = (
            frozenset(self.keys_within(child))
            for part in self.applied(node, _ALL_OF)
            for child in k.children(part, k.OTHER_MEMBERS)
        )
        return len({*filter(None, inner)}) > 1

    def may_mix(self, branches: Sequence[Any]) -> bool:
        """Whether one value may hold the keys of several of these branches of an `anyOf`."""
        silent = []
        for branch in branches:
            types = {name for s in self.applied(branch) for name in k.types_of(s)}
            if not self.lists_properties(branch):
                if "object" in types or not types:
                    return False  # this one takes any keys
            elif not self.limits_other_keys(branch):
                silent.append(branch)
        if self.are_alternatives(silent):
            return False
        tags = [self.tags(branch) for branch in silent]
        keys = [dict(self.fields(branch)).keys() for branch in silent]
        sure = [dict(self.fields(branch, _ALL_OF)).keys() for branch in silent]
        return any(
            not (keys[a] <= sure[b] or keys[b] <= sure[a])
            and all(tags[a][n] & tags[b][n] for n in tags[a].keys() & tags[b].keys())
            for b in range(len(silent))
            for a in range(b)
        )

    def are_alternatives(self, branches: Sequence[Any]) -> bool:
        """Many named types, or one with objects inside, are how a generator writes a union.

        To let them mix, most targets would be told all that they hold a second time, in words.
        """
        named = [branch for branch in branches if is_reference(branch)]
        nested = (self.keys_within(field) for b in named for _, field in self.fields(b))
        return len(named) > _MOST_MIXED or any(nested)

    def tags(self, branch: Any) -> dict[str, set[str]]:
        """The values of each property that has only a few."""
        tags: dict[str, set[str]] = {}
        for part in self.applied(branch, _ALL_OF):
            for name, field in part.get("properties", {}).items():
                for rule in self.applied(field, _ALL_OF):
                    values = (
                        [rule["const"]] if "const" in rule else rule.get("enum", ())
                    )
                    if allowed := set(map(repr, values)):
                        tags[name] = tags.get(name, allowed) & allowed
        return tags

    def close(self, node: Any, top: bool = False) -> Any:
        """Close a schema that is the whole description of a value, such as a property's."""
        if not isinstance(node, Node):
            return node
        holders = _HOLDERS.intersection(node)
        if not holders or (not node.closed and holders <= _VALUES):  # as most are
            return Node(k.map_children(node, self.close), node)
        if node.closed == _ARGUMENTS and not is_reference(node):
            node = self.with_required_listed(node)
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
        unlisting = [m for m in node.get("allOf", ()) if m not in members]
        if "$ref" in node and "$ref" not in sources:
            unlisting.append(self.original[node["$ref"]])
        if node.closed == _ARGUMENTS and any(map(self.limits_other_keys, unlisting)):
            return self.leave_open(node, ())
        is_union = node.closed == _ARGUMENTS and sources == ["anyOf"]
        if is_union and self.may_mix(node["anyOf"]):
            return Node(
                {**self.leave_open(node, ()), "unevaluatedProperties": False}, node
            )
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
            if node.closed == _ARGUMENTS and self.members_differ(node):
                return self.leave_open(node, None)
            return self.leave_open(
                node, (), to_close=["$ref", *_CHOICES, *node.get("allOf", ())]
            )
        # A branch or a condition may give one of the properties further keys.
        extended = {
            name
            for name, field in self.fields(below)
            if node.closed == _ARGUMENTS
            and name in listed
            and self.speaks_of_keys(listed[name])
            and self.keys_within(field) - self.keys_within(listed[name])
        }
        copy = self.leave_open(node, extended)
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
        own = node.get("properties", {})
        if (
            node.closed == _ARGUMENTS
            and shared is not None
            and k.IN_PLACE & node.keys()
        ):
            # A branch may close what the object itself gives only as `{type: object}`.
            own = [name for name, field in own.items() if self.speaks_of_keys(field)]
        inner = None if shared is None else {*shared, *own}
        for key, value in node.items():
            if key in to_close:
                copy[key] = k.map_under(key, value, self.close)
            elif key == "allOf" and to_close:
                copy[key] = [
                    self.close(m) if m in to_close else self.leave_open(m, inner)
                    for m in value
                ]
            elif key == "$ref":
                copy[key] = self.open_reference(value, inner)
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

    def open_reference(self, name: str, shared: Collection[str] | None) -> str:
        target = self.original[name]
        if not self.lists_properties(target):
            return name
        left_open = frozenset(
            key
            for key, field in self.fields(target)
            if (shared is None or key in shared) and self.keys_within(field)
        )
        if (name, left_open) not in self.opened:
            made = self.opened[name, left_open] = self.graph.claim(f"{name}Open")
            self.graph.defs[made] = True
            self.graph.defs[made] = self.leave_open(target, left_open)
        return self.opened[name, left_open]

    def close_merged(self, node: Node, top: bool) -> Any:
        """Close an `allOf` whose members each list properties, by merging them into one object."""
        parts = list({id(p): p for p in self.applied(node, _ALL_OF)}.values())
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
