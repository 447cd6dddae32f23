"""A toolset's schemas as named definitions. Here a `$ref` is just a definition's name."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from ..diagnostics import Mark
from ..jsonschema import keywords as k
from ..jsonschema.graph import reachable
from ..names import definition_pointer, unique, wire_definition

# Keywords that demand nothing of a value.
NON_VALIDATING = k.ANNOTATIONS | {
    "errorMessage",
    "contentSchema",
    "valueFrom",
    "hidden",
}
_INLINED_DEPTH = 16


class Node(dict[str, Any]):
    """A schema that knows its place, and its file's value of `closed`."""

    __slots__ = ("closed", "mark", "marks")

    def __init__(
        self, keywords: dict[str, Any], like: Any, closed: bool | str | None = None
    ):
        super().__init__(keywords)
        self.mark: Mark = like.mark
        self.marks: dict[str, Mark] = like.marks
        self.closed: bool | str = like.closed if closed is None else closed


def is_reference(schema: Any) -> bool:
    """Whether a schema is just a `$ref`, perhaps with annotations."""
    return isinstance(schema, dict) and schema.keys() - NON_VALIDATING == {"$ref"}


def references(schema: Any) -> list[str]:
    return [node["$ref"] for node in k.walk(schema) if "$ref" in node]


@dataclass
class Graph:
    defs: dict[str, Any] = field(default_factory=dict)
    owners: dict[str, str] = field(default_factory=dict)
    """The tool that a definition belongs to, as `toolset.tool`; none for a file's own."""
    imported: dict[str, tuple[str, str]] = field(default_factory=dict)
    imported_keys: dict[str, str] = field(default_factory=dict)
    has_slots: bool = False
    """Whether any schema has `valueFrom`, `hidden` or `enumFrom`."""
    taken: set[str] = field(default_factory=set)
    _references: dict[str, list[str]] = field(default_factory=dict)
    _shared: dict[str, Any] = field(default_factory=dict)

    def claim(self, *wanted: str) -> str:
        """The first of these class names that is free, or else the last with a number."""
        free = (name for name in wanted if name not in self.taken)
        name = next(free, None) or unique(wanted[-1], self.taken, "")
        self.taken.add(name)
        return name

    def references_of(self, name: str) -> list[str]:
        """Ask only once `closed` is applied, as the answer is kept."""
        if name not in self._references:
            self._references[name] = references(self.defs[name])
        return self._references[name]

    def reach(self, names: Iterable[str]) -> list[str]:
        return reachable(names, self.references_of)

    def applied(
        self, schema: Any, under: frozenset[str] = k.IN_PLACE
    ) -> Iterator[dict[str, Any]]:
        """The schemas that apply to the same value as `schema`, through references too."""
        return k.applied(schema, self.defs.__getitem__, under)

    def document(self, schema: Any) -> dict[str, Any]:
        """`schema` as self-contained JSON Schema. A definition that it uses once is inlined."""
        uses = Counter(references(schema))
        for name in self.reach(list(uses)):
            uses.update(self.references_of(name))
        referenced: list[str] = []

        def plain(node: Any, depth: int) -> Any:
            if isinstance(node, bool):
                return node
            if "$ref" in node and is_reference(node) and depth < _INLINED_DEPTH:
                target = self.defs[node["$ref"]]
                if isinstance(target, dict) and (uses[node["$ref"]] == 1 or not depth):
                    if uses[node["$ref"]] > 1:  # the root, which is also used below
                        uses.update(references(target))
                    return plain(beside_reference(target, node), depth)
            copy = k.map_children(node, lambda child: plain(child, depth + 1))
            if "$ref" in copy:
                referenced.append(copy["$ref"])
                copy["$ref"] = definition_pointer(copy["$ref"])
            return copy

        root = plain(schema, 0)
        root = {} if root is True else {"not": {}} if root is False else root
        defs: dict[str, Any] = {}
        for name in referenced:  # grows meanwhile
            if wire_definition(name) not in defs:
                defs[wire_definition(name)] = plain(self.defs[name], 1)
        return {**root, "$defs": defs} if defs else root

    def shared_document(self, name: str) -> dict[str, Any]:
        """A definition as self-contained JSON Schema, with nothing inlined.

        So all such documents can hold the same objects in their `$defs`.
        """
        root = self.defs[name]
        while is_reference(root):
            root = beside_reference(self.defs[root["$ref"]], root)
        used = self.reach(references(root))
        for each in used:
            if each not in self._shared:
                self._shared[each] = _with_pointers(self.defs[each])
        defs = {wire_definition(each): self._shared[each] for each in used}
        return {**_with_pointers(root), "$defs": defs}


def _with_pointers(schema: Any) -> Any:
    """`{"$ref": "Order"}` becomes `{"$ref": "#/$defs/Order"}`, at any depth."""
    if isinstance(schema, bool):
        return schema
    copy = k.map_children(schema, _with_pointers)
    if "$ref" in copy:
        copy["$ref"] = definition_pointer(copy["$ref"])
    return copy


def beside_reference(
    target: dict[str, Any], reference: dict[str, Any]
) -> dict[str, Any]:
    """The target of a reference, with the annotations that stood beside the reference."""
    annotations = {key: value for key, value in reference.items() if key != "$ref"}
    texts = dict.fromkeys(
        n["description"] for n in (reference, target) if n.get("description")
    )
    if texts:
        annotations["description"] = "\n".join(texts)
    return {**target, **annotations}
