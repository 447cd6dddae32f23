"""An enum is split by type, and values that may not be listed are given in words."""

from typing import Any

from ...ir import Enum, Info, Scalar, Shape, Text, Type, Union
from ...ir.queries import KINDS
from ...ir.rewrite import rewrite, with_notes, with_outer_info
from ...runtime.core.explain import one_of
from ...runtime.core.json_data import json_type, kind_of
from ..context import Context
from ..wording import sentence
from .merging import of_kinds


def loosen_enums(shape: Shape, context: Context) -> Shape:
    dialect = context.dialect

    def can_list(values: list[Any]) -> bool:
        return dialect.takes("enum", len(values)) and all(
            map(dialect.takes_member, values)
        )

    def group(kind: str, values: list[Any], node: Enum) -> Type:
        place = Info(where=node.info.where, mark=node.info.mark)
        if kind == "null" or (kind == "boolean" and len(values) == 2):
            return Scalar(kind, place)
        if kind in dialect.enum_kinds and can_list(values):
            return Enum(tuple(values), place)
        if dialect.typed and kind in ("object", "array"):
            return Text(Enum(tuple(values)), place)
        context.moved(node, "enum", f"the list of {kind} values")
        whole = all(kind_of(value) == "integer" for value in values)
        loose = (
            Scalar("integer", place) if whole else of_kinds(frozenset((kind,)), place)
        )
        return with_notes(loose, sentence(one_of(values)))

    def fits(node: Enum) -> bool:
        texts = all(isinstance(value, str) for value in node.values) and node.values
        typed = dialect.enum_kinds == KINDS or (
            texts and "string" in dialect.enum_kinds
        )
        return bool(typed) and can_list(list(node.values))

    def change(node: Type) -> Type:
        if not isinstance(node, Enum) or fits(node):
            return node
        by_kind: dict[str, list[Any]] = {}
        for value in node.values:
            by_kind.setdefault(json_type(kind_of(value)), []).append(value)
        variants = tuple(group(kind, values, node) for kind, values in by_kind.items())
        if len(variants) == 1:
            return with_outer_info(node.info, variants[0])
        return Union(variants, False, node.info)

    done = all(map(fits, context.nodes(shape, Enum)))
    return shape if done else rewrite(shape, change)
