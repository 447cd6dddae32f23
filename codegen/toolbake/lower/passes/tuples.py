"""Where `prefixItems` is refused, a tuple is a list of any of its members, in a stated order."""

from dataclasses import replace

from ...ir import Array, Nothing, Shape, Type
from ...ir.rewrite import rewrite, with_notes
from ..context import Context
from ..decode_plan import unencoded
from .merging import any_of, constraints


def loosen_tuples(shape: Shape, context: Context) -> Shape:
    def change(node: Type) -> Type:
        if not isinstance(node, Array) or not node.prefix:
            return node
        context.moved(node, "prefixItems", "the order of the tuple's items")
        words = [context.prose(unencoded(member)) for member in node.prefix]
        if not isinstance(node.item, Nothing):
            words.append(f"then any number of {context.prose(unencoded(node.item))}")
        members = [
            replace(m, info=constraints(m.info)) for m in (*node.prefix, node.item)
        ]
        return with_notes(
            Array(any_of(members), (), node.info),
            f"Items, in order: {', '.join(words)}",
        )

    tuples = any(node.prefix for node in context.nodes(shape, Array))
    refused = "prefixItems" not in context.dialect.keywords
    return rewrite(shape, change) if tuples and refused else shape
