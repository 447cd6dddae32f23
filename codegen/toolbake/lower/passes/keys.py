"""Property names that a dialect refuses get an alias."""

from dataclasses import replace

from ...ir import Object, Shape, Type
from ...ir.rewrite import rewrite
from ...names import portable_name, unique
from ..context import Context


def rename_keys(shape: Shape, context: Context) -> Shape:
    takes = context.dialect.takes_key

    def change(node: Type) -> Type:
        if not isinstance(node, Object) or all(takes(f.name) for f in node.fields):
            return node
        taken = {*(field.name for field in node.fields), node.rest_key or ""}
        fields = []
        for field in node.fields:
            alias = None
            if not takes(field.name):
                stem = portable_name(field.name, "field")[:58]
                alias = unique(stem if takes(stem) else f"{stem}_", taken)
                taken.add(alias)
            fields.append(replace(field, alias=alias))
        return replace(node, fields=tuple(fields))

    fields = (field for node in context.nodes(shape, Object) for field in node.fields)
    return shape if all(takes(f.name) for f in fields) else rewrite(shape, change)
