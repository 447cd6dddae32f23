"""The root becomes one plain object."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from ...ir import Anything, Defs, Info, Nothing, Object, Ref, Shape, Type, Union
from ...ir.queries import trimmed
from ...ir.rewrite import joined, noted, under
from ..context import Context
from .merging import demanded, merged_object, same


def flatten_root(shape: Shape, context: Context) -> Shape:
    """A union at the root is merged, and its branches are explained in words."""
    root = _written_out(shape.root, shape.defs)
    if isinstance(root, Object):
        return trimmed(root, shape.defs)
    branches = list(_branches(replace(root, info=Info()), shape.defs))
    if not branches:
        return Shape(noted(Object((), Nothing(), root.info), "No call is valid."), {})
    objects = [b if isinstance(b, Object) else Object((), Anything()) for b in branches]
    whole = merged_object(objects)
    forms = (context.sketcher.sketch(_form(b, objects, context)) for b in branches)
    count = "exactly one" if isinstance(root, Union) and root.exclusive else "one"
    words = "\n- ".join((f"The arguments take {count} of these forms:", *forms))
    context.change(
        "union-flattened", root, f"{len(branches)} branches merged into one object"
    )
    return trimmed(noted(under(root.info, whole), words), shape.defs)


def _written_out(node: Type, defs: Defs) -> Type:
    while isinstance(node, Ref):
        target = defs[node.name]
        node = replace(target, info=joined(node.info, target.info))
    return node


def _branches(node: Type, defs: Defs) -> Iterator[Type]:
    node = _written_out(node, defs)
    if isinstance(node, Union):
        for variant in node.variants:
            yield from _branches(under(node.info, variant), defs)
    elif not isinstance(node, Nothing):
        yield node


def _form(branch: Type, objects: list[Object], context: Context) -> dict[str, Any]:
    """A branch with types only for the fields in which the branches differ."""
    if not isinstance(branch, Object):
        return context.schema(branch)
    bare = {f.name: replace(f.type, info=demanded(f.type.info)) for f in branch.fields}
    differing = {
        field.name
        for other in objects
        for field in other.fields
        if field.name in bare
        and not same(
            bare[field.name], replace(field.type, info=demanded(field.type.info))
        )
    }
    schema = context.schema(branch)
    schema["properties"] = {
        name: context.schema(type) if name in differing else True
        for name, type in bare.items()
    }
    return schema
