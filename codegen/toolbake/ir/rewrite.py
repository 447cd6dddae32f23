"""Walking and rebuilding types. Neither follows a reference, nor enters JSON text."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, TypeVar, assert_never, cast

from . import (
    NO_INFO,
    Anything,
    Array,
    Enum,
    Info,
    Nothing,
    Object,
    Pairs,
    Ref,
    Scalar,
    Shape,
    Text,
    Type,
    Union,
)

_T = TypeVar("_T", bound=Type)
_LEAVES = Scalar, Ref, Enum, Anything, Nothing, Text


def children(node: Type) -> tuple[Type, ...]:
    if isinstance(node, _LEAVES):
        return ()
    match node:
        case Object(fields, rest):
            types = tuple([field.type for field in fields])
            return types if rest is None else (*types, rest)
        case Array(item, prefix):
            return (*prefix, item)
        case Union(variants):
            return variants
        case Pairs(value):
            return (value,)
        case _:
            assert_never(node)


def walk(*roots: Type) -> Iterator[Type]:
    todo = list(reversed(roots))
    while todo:
        yield (node := todo.pop())
        if not isinstance(node, _LEAVES):
            todo += reversed(children(node))


def nodes(shape: Shape) -> Iterator[Type]:
    return walk(shape.root, *shape.defs.values())


def map_children(node: Type, change: Callable[[Type], Type]) -> Type:
    """`node` with each child changed; the same object if none is."""
    old = children(node)
    if not old:
        return node
    new = [change(child) for child in old]
    if all(a is b for a, b in zip(old, new, strict=True)):
        return node
    match node:
        case Object(fields, rest):
            changed = tuple(
                field if field.type is type else replace(field, type=type)
                for field, type in zip(fields, new, strict=False)
            )
            return replace(node, fields=changed, rest=None if rest is None else new[-1])
        case Array():
            return Array(new[-1], tuple(new[:-1]), node.info)
        case Union():
            return Union(tuple(new), node.exclusive, node.info)
        case Pairs():
            return Pairs(new[0], node.info)
        case Scalar() | Enum() | Ref() | Anything() | Nothing() | Text():
            return node
        case _:
            assert_never(node)


def rewrite(shape: Shape, change: Callable[[Type], Type]) -> Shape:
    """The shape with every node changed, children first."""

    def visit(node: Type) -> Type:
        return change(map_children(node, visit))

    return Shape(visit(shape.root), {name: visit(d) for name, d in shape.defs.items()})


def with_info(node: _T, info: Info) -> _T:
    """As `dataclasses.replace(node, info=info)`, which takes three times as long."""
    cls: Any = type(node)
    fields = [info if name == "info" else getattr(node, name) for name in cls.__slots__]
    return cast(_T, cls(*fields))


def with_notes(node: _T, *notes: str) -> _T:
    return with_info(node, replace(node.info, notes=(*node.info.notes, *notes)))


def merge_info(outer: Info, inner: Info) -> Info:
    """Combine two Infos of one value. Descriptions and limits add up; the outer's annotations win."""
    if inner is NO_INFO:
        return outer
    said = f"\n{inner.description}\n" in f"\n{outer.description}\n"
    texts = filter(None, (outer.description, "" if said else inner.description))
    return Info(
        "\n".join(texts),
        tuple(dict(inner.annotations + outer.annotations).items()),
        _once(outer.limits + inner.limits),
        outer.rules + tuple([rule for rule in inner.rules if rule not in outer.rules]),
        _once(outer.notes + inner.notes),
        outer.where or inner.where,
        outer.mark or inner.mark,
        outer.enum_from or inner.enum_from,
        outer.host or inner.host,
    )


def with_outer_info(outer: Info, node: _T) -> _T:
    """Add to a type the Info of the place that uses it, such as the description beside a `$ref`."""
    return with_info(node, merge_info(outer, node.info))


_Item = TypeVar("_Item")


def _once(items: tuple[_Item, ...]) -> tuple[_Item, ...]:
    return tuple(dict.fromkeys(items)) if len(items) > 1 else items
