"""Passes that restate or loosen the types that a dialect has no keyword for, and say the rest in words."""

from dataclasses import replace
from typing import Any

from ...ir import Array, Enum, Info, Nothing, Object, Scalar, Shape, Text, Type, Union
from ...ir.queries import KINDS, are_disjoint, distinct
from ...ir.rewrite import map_children, rewrite, with_info, with_notes, with_outer_info
from ...runtime.core.explain import one_of
from ...runtime.core.json_data import json_type, kind_of, literal
from ..context import Context
from ..decode_plan import unencoded
from ..wording import annotation_phrases, sentence
from .merging import any_of, constraints, of_kinds

_ORDER = "Items, in order: "


def drop_impossible(shape: Shape, context: Context) -> Shape:
    """Remove types that no value satisfies, such as `false`: few providers can express them."""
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


def loosen_tuples(shape: Shape, context: Context) -> Shape:
    """Where `prefixItems` is refused, a tuple is a list of any of its members, in a stated order."""

    def change(node: Type) -> Type:
        if not isinstance(node, Array) or not node.prefix:
            return node
        context.moved(node, "prefixItems", "the order of the tuple's items")
        words = [context.prose(unencoded(member)) for member in node.prefix]
        if not isinstance(node.item, Nothing):
            words.append(f"then any number of {context.prose(unencoded(node.item))}")
        members = [
            _without_orders(replace(m, info=constraints(m.info)))
            for m in (*node.prefix, node.item)
        ]
        return with_notes(
            Array(any_of(members), (), node.info),
            _ORDER + ", ".join(words),
        )

    tuples = any(node.prefix for node in context.nodes(shape, Array))
    refused = "prefixItems" not in context.dialect.keywords
    return rewrite(shape, change) if tuples and refused else shape


def _without_orders(node: Type) -> Type:
    """The outer tuple's note has them. Said twice, the words would double at each level."""
    notes = tuple(note for note in node.info.notes if not note.startswith(_ORDER))
    if notes != node.info.notes:
        node = with_info(node, replace(node.info, notes=notes))
    return map_children(node, _without_orders)


def pool_constants(shape: Shape, context: Context) -> Shape:
    """A choice of constants becomes one enum, with what each value means in its description."""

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


def loosen_enums(shape: Shape, context: Context) -> Shape:
    """An enum is split by type, and values that may not be listed are given in words."""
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
