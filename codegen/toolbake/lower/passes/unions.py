"""Passes that flatten unions: the one at the root, and those that a dialect cannot take below it."""

from collections.abc import Iterator
from dataclasses import replace
from functools import reduce
from typing import Any

from ...ir import (
    Anything,
    Array,
    Defs,
    Enum,
    Info,
    Nothing,
    Object,
    Ref,
    Scalar,
    Shape,
    Type,
    Union,
)
from ...ir.queries import (
    are_disjoint,
    distinct,
    is_bare,
    is_null,
    kinds,
    reachable_shape,
)
from ...ir.rewrite import map_children, merge_info, rewrite, with_notes, with_outer_info
from ..context import Context
from ..decode_plan import unencoded
from ..wording import ENUM_FROM
from .merging import (
    any_of,
    constraints,
    documentation,
    merged_object,
    of_kinds,
    same_type,
)


def flatten_root(shape: Shape, context: Context) -> Shape:
    """Make the root one plain object, since most providers refuse a union or a reference there.

    A union is merged, and its branches are explained in words.
    """
    root = _dereferenced(shape.root, shape.defs)
    if isinstance(root, Object):
        return reachable_shape(root, shape.defs)
    branches = list(_branches(replace(root, info=Info()), shape.defs))
    if not branches:
        return Shape(
            with_notes(Object((), Nothing(), root.info), "No call is valid."), {}
        )
    objects = [b if isinstance(b, Object) else Object((), Anything()) for b in branches]
    whole = merged_object(objects)
    forms = (context.writer.prose(_branch_schema(b, whole, context)) for b in branches)
    count = "exactly one" if isinstance(root, Union) and root.exclusive else "one"
    words = "\n- ".join((f"The arguments take {count} of these forms:", *forms))
    context.change(
        "union-flattened", root, f"{len(branches)} branches merged into one object"
    )
    return reachable_shape(
        with_notes(with_outer_info(root.info, whole), words), shape.defs
    )


def _dereferenced(node: Type, defs: Defs) -> Type:
    while isinstance(node, Ref):
        node = with_outer_info(node.info, defs[node.name])
    return node


def _branches(node: Type, defs: Defs) -> Iterator[Type]:
    node = _dereferenced(node, defs)
    if isinstance(node, Union):
        for variant in node.variants:
            yield from _branches(with_outer_info(node.info, variant), defs)
    elif not isinstance(node, Nothing):
        yield node


def _branch_schema(branch: Type, whole: Object, context: Context) -> dict[str, Any]:
    """A branch as a schema that repeats nothing that the merged object already says."""
    schema = context.schema(branch)
    if isinstance(branch, Object):
        merged = {field.name: field.type for field in whole.fields}
        for field in branch.fields:
            schema["properties"][field.name] = _difference(
                field.type, merged[field.name], context
            )
    return schema


def _difference(own: Type, merged: Type, context: Context) -> Any:
    if same_type(own, merged):
        return True
    said = context.schema(Anything(documentation(merged.info)))
    return {key: value for key, value in context.schema(own).items() if key not in said}


def flatten_unions(shape: Shape, context: Context) -> Shape:
    """Unions are made flat and, where `anyOf` is refused, merged to one variant of each type."""

    def in_words(node: Union, loose: Type, id: str) -> Type:
        context.change(id, node, "the alternatives are given in words", "anyOf")
        words = context.prose(unencoded(replace(node, info=Info())))
        count = "exactly one of " if node.exclusive else ""
        return with_notes(with_outer_info(node.info, loose), f"Must be {count}{words}")

    def change(node: Type) -> Type:
        if not isinstance(node, Union):
            return node
        if any(isinstance(variant, Anything) for variant in node.variants):
            return in_words(node, Anything(), "constraint-moved")
        if node.exclusive and not are_disjoint(node.variants, shape.defs):
            context.moved(node, "oneOf", "that only one alternative may match")
            node = with_notes(
                replace(node, exclusive=False), "Only one alternative may match."
            )
        node = _flattened(node)
        if len(node.variants) == 1:
            return with_outer_info(node.info, node.variants[0])
        if "anyOf" in context.dialect.keywords:
            return node
        merged, exact = _merged(node)
        merged = map_children(merged, revisit)
        return (
            with_outer_info(node.info, merged)
            if exact
            else in_words(node, merged, "union-flattened")
        )

    def revisit(node: Type) -> Type:
        return change(map_children(node, revisit))

    return rewrite(shape, change) if context.has(shape, Union) else shape


def _flattened(node: Union) -> Union:
    info = node.info
    variants: list[Type] = []
    alone = sum(not is_null(variant) for variant in node.variants) == 1
    for variant in node.variants:
        if not isinstance(variant, Union):
            variants.append(variant)
            continue
        inner = [
            with_outer_info(constraints(variant.info), v) for v in variant.variants
        ]
        if alone:
            info = merge_info(info, documentation(variant.info))
        else:
            inner[0] = with_outer_info(documentation(variant.info), inner[0])
        variants += inner
    nulls = [variant for variant in variants if is_null(variant)]
    kept: list[Type] = []
    plain: set[str] = set()
    for variant in (variant for variant in variants if not is_null(variant)):
        if not (isinstance(variant, Scalar) and is_bare(variant.info)):
            kept.append(variant)
        elif variant.kind not in plain:
            kept.append(variant)
            plain.add(variant.kind)
    if nulls:
        kept.append(Scalar("null", reduce(merge_info, (null.info for null in nulls))))
    return Union(tuple(kept), node.exclusive, info)


def _merged(node: Union) -> tuple[Type, bool]:
    """The union with at most one variant of each JSON type, and whether nothing was lost."""
    variants = node.variants
    if all(isinstance(variant, Enum) or is_null(variant) for variant in variants):
        values = (
            v for n in variants for v in (n.values if isinstance(n, Enum) else [None])
        )
        return Enum(distinct(values)), all(
            variant.info == Info() for variant in variants
        )
    by_kind: dict[str, list[Type]] = {}
    for variant in variants:
        for kind in sorted(kinds(variant, {})):
            by_kind.setdefault(kind, []).append(variant)
    exact = all(
        len(group) == 1 and _fits_a_type_list(group[0]) for group in by_kind.values()
    )
    merged = tuple(
        group[0] if exact else _merged_kind(kind, group)
        for kind, group in by_kind.items()
    )
    if len(merged) == 1:
        return merged[0], exact
    info = reduce(merge_info, (documentation(variant.info) for variant in merged))
    return (
        Union(tuple(replace(v, info=constraints(v.info)) for v in merged), False, info),
        exact,
    )


def _fits_a_type_list(node: Type) -> bool:
    """An enum or a rule would bind the other types of the list too."""
    listed = isinstance(node, Enum) or ENUM_FROM in dict(node.info.limits)
    return not (listed or node.info.rules)


def _merged_kind(kind: str, group: list[Type]) -> Type:
    if objects := [node for node in group if isinstance(node, Object)]:
        return merged_object(
            objects
            if len(objects) == len(group)
            else [*objects, Object((), Anything())]
        )
    if all(isinstance(node, Array) for node in group):
        arrays = (node for node in group if isinstance(node, Array))
        return Array(any_of([member for a in arrays for member in (*a.prefix, a.item)]))
    if all(isinstance(node, Scalar) and node.kind == "integer" for node in group):
        return Scalar("integer")
    return of_kinds(frozenset((kind,)), Info())
