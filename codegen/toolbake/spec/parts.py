"""Cuts each tool's `parameters` and `returns` out of a toolset's definitions."""

from functools import cache
from typing import NamedTuple

from ..ir import Defs, EnumSlot, HostField, Part, Ref, Shape
from ..ir.queries import all_references
from ..jsonschema.graph import reachable
from ..jsonschema.keywords import SLOTS, walk
from .graph import Graph, is_reference
from .offered import (
    enum_slots,
    offered_definitions,
    without_paths,
    without_slot_keywords,
)
from .slots import host_fields

# In an API such as Stripe's, nearly every result leads to the same hundreds of types.
_MOST_OWN_DEFINITIONS = 50


class ToolSchemas(NamedTuple):
    """The fields of a ToolSpec that come from its schemas."""

    parameters: Part
    offered: Part
    returns: Part | None
    host_fields: tuple[HostField, ...] = ()
    enum_slots: tuple[EnumSlot, ...] = ()


class TypedGraph:
    """A toolset's definitions, both as schemas and as types."""

    def __init__(self, graph: Graph, defs: Defs) -> None:
        self._graph, self._defs = graph, defs
        self.offered_defs = offered_definitions(defs) if graph.has_slots else defs
        self._references = cache(lambda name: all_references(defs[name]))
        self._slotted = {
            name
            for name, schema in graph.defs.items()
            if graph.has_slots and any(not SLOTS.isdisjoint(n) for n in walk(schema))
        }
        self._parts: dict[tuple[str, bool], Part] = {}  # many tools may return one type

    def tool_schemas(self, arguments: str, result: str | None) -> ToolSchemas:
        """Takes the names of the tool's two definitions. Raises Failure for a bad slot."""
        graph = self._graph
        if result and is_reference(graph.defs[result]):
            result = graph.defs[result]["$ref"]
        returns = self._part(result, is_result=True) if result else None
        offered = parameters = self._part(arguments)
        if not self._has_slots(arguments):
            return ToolSchemas(parameters, offered, returns)
        hidden = host_fields(parameters, graph)
        paths = [field.path for field in hidden]
        document = graph.document(without_paths({"$ref": arguments}, paths, graph))
        if hidden:
            defs = self.offered_defs
            names = reachable([arguments], lambda name: all_references(defs[name]))
            shape = Shape(Ref(arguments), {name: defs[name] for name in names})
            offered = Part(arguments, shape, without_slot_keywords(document))
        slots = tuple(enum_slots(document))
        return ToolSchemas(parameters, offered, returns, hidden, slots)

    def _has_slots(self, name: str) -> bool:
        return bool(self._slotted) and not self._slotted.isdisjoint(
            self._graph.reach([name])
        )

    def _part(self, name: str, is_result: bool = False) -> Part:
        if (name, is_result) not in self._parts:
            self._parts[name, is_result] = self._new_part(name, is_result)
        return self._parts[name, is_result]

    def _new_part(self, name: str, is_result: bool) -> Part:
        graph, names = self._graph, reachable([name], self._references)
        shape = Shape(Ref(name), {used: self._defs[used] for used in names})
        if self._has_slots(name):
            schema = without_slot_keywords(graph.document({"$ref": name}))
            return Part(name, shape, schema)
        if is_result and len(graph.reach([name])) > _MOST_OWN_DEFINITIONS:
            schema = graph.shared_document(name)
            return Part(name, shape, schema, shares_definitions=True)
        return Part(name, shape, graph.document({"$ref": name}))
