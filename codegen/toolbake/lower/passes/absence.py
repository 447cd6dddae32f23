"""Where every field is required, the model needs a value that stands for leaving one out."""

from dataclasses import replace

from ...ir import Field, Object, Shape, Type
from ...ir.queries import kinds
from ...ir.rewrite import rewrite
from ..context import Context


def null_for_absent(shape: Shape, context: Context) -> Shape:
    """That value is null, unless the field may be null: then it is "__omit__" or `{"value": ...}`."""

    def encoded(field: Field) -> Field:
        if field.required:
            return field
        nullable = "null" in kinds(field.type, shape.defs)
        return replace(field, absent="wrapped" if nullable else "null")

    def change(node: Type) -> Type:
        if not isinstance(node, Object) or all(f.required for f in node.fields):
            return node
        return replace(node, fields=tuple(map(encoded, node.fields)))

    return rewrite(shape, change) if context.dialect.all_required else shape
