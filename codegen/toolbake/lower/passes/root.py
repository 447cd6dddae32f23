"""The root becomes one plain object."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from ...ir import Anything, Defs, Info, Nothing, Object, Ref, Shape, Type, Union
from ...ir.queries import reachable_shape
from ...ir.rewrite import merge_info, with_notes, with_outer_info
from ..context import Context
from .merging import merged_object, same, told


def flatten_root(shape: Shape, context: Context) -> Shape:
    """A union at the root is merged, and its branches are explained in words."""
    root = _written_out(shape.root, shape.defs)
    if isinstance(root, Object):
        return reachable_shape(root, shape.defs)
    branches = list(_branches(replace(root, info=Info()), shape.defs))
    if not branches:
        return Shape(
            with_notes(Object((), Nothing(), root.info), "No call is valid."), {}
        )
    objects = [b if isinstance(b, Object) else Object((), Anything()) for b in branches]
    whole = merged_object(objects)
    forms = (context.sketcher.sketch(_form(b, whole, context)) for b in branches)
    count = "exactly one" if isinstance(root, Union) and root.exclusive else "one"
    words = "\n- ".join((f"The arguments take {count} of these forms:", *forms))
    context.change(
        "union-flattened", root, f"{len(branches)} branches merged into one object"
    )
    return reachable_shape(
        with_notes(with_outer_info(root.info, whole), words), shape.defs
    )


def _written_out(node: Type, defs: Defs) -> Type:
    while isinstance(node, Ref):
        target = defs[node.name]
        node = replace(target, info=merge_info(node.info, target.info))
    return node


def _branches(node: Type, defs: Defs) -> Iterator[Type]:
    node = _written_out(node, defs)
    if isinstance(node, Union):
        for variant in node.variants:
            yield from _branches(with_outer_info(node.info, variant), defs)
    elif not isinstance(node, Nothing):
        yield node


def _form(branch: Type, whole: Object, context: Context) -> dict[str, Any]:
    """A branch, with types only for the fields of which it says more than the merged object."""
    schema = context.schema(branch)
    if isinstance(branch, Object):
        merged = {field.name: field.type for field in whole.fields}
        for field in branch.fields:
            schema["properties"][field.name] = _beyond(
                field.type, merged[field.name], context
            )
    return schema


def _beyond(own: Type, merged: Type, context: Context) -> Any:
    if same(own, merged):
        return True
    said = context.schema(Anything(told(merged.info)))
    return {key: value for key, value in context.schema(own).items() if key not in said}
