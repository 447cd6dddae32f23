"""Re-encodings for dialects in which every value has a type and every object lists its keys."""

from dataclasses import replace

from ...ir import Anything, Array, Nothing, Object, Pairs, Shape, Text, Type
from ...ir.queries import is_free_form
from ...ir.rewrite import map_children, rewrite
from ...names import unique
from ..context import Context
from .merging import constraints, documentation


def free_form_as_text(shape: Shape, context: Context) -> Shape:
    """Any value, an object with any keys and a list of anything are each one JSON text."""
    if not context.dialect.typed:
        return shape

    def change(node: Type) -> Type:
        any_items = isinstance(node, Array) and isinstance(node.item, Anything)
        empty = (
            isinstance(node, Object)
            and not node.fields
            and isinstance(node.rest, Nothing | None)
        )
        if (
            isinstance(node, Anything)
            or is_free_form(node)
            or any_items
            or (empty and context.dialect.needs_fields)
        ):
            return Text(
                replace(node, info=constraints(node.info)), documentation(node.info)
            )
        return map_children(node, change)

    defs = {name: change(node) for name, node in shape.defs.items()}
    return Shape(map_children(shape.root, change), defs)


def maps_as_pairs(shape: Shape, context: Context) -> Shape:
    """A map is a list of pairs. An object that lists keys too gets a field for the others."""
    rests = (node.rest for node in context.nodes(shape, Object))
    if not context.dialect.typed or all(isinstance(r, Nothing | None) for r in rests):
        return shape

    def as_map(node: Type) -> Type:
        if isinstance(node, Object) and not node.fields and node.rest_key and node.rest:
            return Pairs(node.rest, node.info)
        return node

    def change(node: Type) -> Type:
        node = map_children(node, as_map)
        if not isinstance(node, Object) or isinstance(node.rest, Nothing | None):
            return node
        return replace(
            node, rest_key=unique("other_keys", {f.name for f in node.fields})
        )

    shape = rewrite(shape, change)
    return Shape(shape.root, {name: as_map(node) for name, node in shape.defs.items()})
