"""A choice of constants becomes one enum, with what each value means in its description."""

from dataclasses import replace

from ...ir import Enum, Info, Shape, Type, Union
from ...ir.queries import are_disjoint, distinct
from ...ir.rewrite import rewrite, with_notes, with_outer_info
from ...runtime.core.json_data import literal
from ..context import Context
from ..wording import annotation_phrases


def pool_constants(shape: Shape, context: Context) -> Shape:
    def is_plain(node: Type) -> bool:
        return isinstance(node, Enum) and not (
            node.info.limits or node.info.rules or node.info.notes
        )

    def change(node: Type) -> Type:
        if not isinstance(node, Union):
            return node
        enums = [v for v in node.variants if isinstance(v, Enum) and is_plain(v)]
        if len(enums) < 2 or (node.exclusive and not are_disjoint(enums, {})):
            return node
        lines = [
            f"{', '.join(map(literal, enum.values))}: {words}"
            for enum in enums
            if (words := "; ".join(annotation_phrases(context.schema(enum))))
        ]
        if lines:
            context.change("annotation-moved", node, "what each value means", "const")
        values = distinct(value for enum in enums for value in enum.values)
        pooled = with_notes(
            Enum(values, Info(where=node.info.where, mark=node.info.mark)), *lines
        )
        if others := [variant for variant in node.variants if not is_plain(variant)]:
            return replace(node, variants=(pooled, *others))
        return with_outer_info(node.info, pooled)

    variants = (v for union in context.nodes(shape, Union) for v in union.variants)
    return rewrite(shape, change) if sum(map(is_plain, variants)) > 1 else shape
