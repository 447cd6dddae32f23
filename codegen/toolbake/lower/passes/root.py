"""Makes the root one plain object, since most providers refuse a union or a reference there."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from ...ir import Anything, Defs, Info, Nothing, Object, Ref, Shape, Type, Union
from ...ir.queries import reachable_shape
from ...ir.rewrite import with_notes, with_outer_info
from ..context import Context
from .merging import documentation, merged_object, same_type


def flatten_root(shape: Shape, context: Context) -> Shape:
    """A union at the root is merged, and its branches are explained in words."""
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
