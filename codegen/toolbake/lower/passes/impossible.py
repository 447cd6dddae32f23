"""Removes types that no value satisfies, such as `false`: few providers can express them."""

from dataclasses import replace

from ...ir import Array, Nothing, Object, Scalar, Shape, Type, Union
from ...ir.rewrite import rewrite, with_notes
from ...runtime.core.json_data import literal
from ..context import Context


def drop_impossible(shape: Shape, context: Context) -> Shape:
    # Most are only the `additionalProperties: false` of an object, which stays.
    closed = sum(isinstance(n.rest, Nothing) for n in context.nodes(shape, Object))
    if len(context.nodes(shape, Nothing)) == closed:
        return shape

    def placeholder(node: Type) -> Type:
        if not isinstance(node, Nothing):
            return node
        context.moved(node, "not", "no value is allowed")
        return with_notes(Scalar("null", node.info), "No value is allowed.")

    def change(node: Type) -> Type:
        if isinstance(node, Union):
            variants = tuple(v for v in node.variants if not isinstance(v, Nothing))
            return replace(node, variants=variants) if variants else Nothing(node.info)
        if (
            isinstance(node, Array)
            and isinstance(node.item, Nothing)
            and not node.prefix
        ):
            limits = tuple({**dict(node.info.limits), "maxItems": 0}.items())
            return Array(Scalar("string"), (), replace(node.info, limits=limits))
        if isinstance(node, Array):
            return (
                replace(node, prefix=tuple(map(placeholder, node.prefix)))
                if node.prefix
                else node
            )
        if not isinstance(node, Object) or not any(
            isinstance(f.type, Nothing) for f in node.fields
        ):
            return node
        never = [
            f for f in node.fields if isinstance(f.type, Nothing) and not f.required
        ]
        for field in never:
            context.moved(field.type, "not", "it may never be given")
        fields = (
            replace(f, type=placeholder(f.type)) for f in node.fields if f not in never
        )
        notes = (f"Never give {literal(field.name)}." for field in never)
        return with_notes(replace(node, fields=tuple(fields)), *notes)

    shape = rewrite(shape, change)
    return Shape(shape.root, {name: placeholder(d) for name, d in shape.defs.items()})
