"""Merges several types into one that holds the values of each, for the passes that flatten."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce

from ...ir import (
    Anything,
    Array,
    Enum,
    Field,
    Info,
    Nothing,
    Object,
    Scalar,
    Type,
    Union,
)
from ...ir.queries import canonical_json, distinct
from ...ir.rewrite import merge_info, walk


def documentation(info: Info) -> Info:
    """The description, annotations and notes, without the constraints."""
    return replace(info, limits=(), rules=())


def constraints(info: Info) -> Info:
    return Info(limits=info.limits, rules=info.rules, where=info.where, mark=info.mark)


def same_type(a: Type, b: Type) -> bool:
    """Equality that tells `enum: [1]` from `enum: [true]`, which Python's does not."""
    return a == b and _values(a) == _values(b)


def _values(node: Type) -> list[str]:
    return [
        canonical_json(v) for n in walk(node) if isinstance(n, Enum) for v in n.values
    ]


def any_of(types: Sequence[Type]) -> Type:
    """Their union, with duplicates removed and enums pooled: `"a"`, `"b"`, `"a"` give `"a" | "b"`.

    It keeps only the description and annotations that all share; the caller describes the rest.
    """
    possible = [node for node in types if not isinstance(node, Nothing)] or types[:1]
    info = reduce(
        _common_documentation, (documentation(node.info) for node in possible)
    )
    variants: list[Type] = []
    for node in (replace(node, info=constraints(node.info)) for node in possible):
        pools = (
            (index, other)
            for index, other in enumerate(variants)
            if isinstance(other, Enum) and other.info == node.info
        )
        if isinstance(node, Enum) and (pool := next(pools, None)):
            variants[pool[0]] = Enum(
                distinct((*pool[1].values, *node.values)), node.info
            )
        elif not any(same_type(node, other) for other in variants):
            variants.append(node)
    if len(variants) > 1:
        return Union(tuple(variants), False, info)
    return replace(variants[0], info=merge_info(info, variants[0].info))


def _common_documentation(a: Info, b: Info) -> Info:
    alike = {(key, canonical_json(value)) for key, value in b.annotations}
    return replace(
        merge_info(a, b),
        description=a.description if a.description == b.description else "",
        annotations=tuple(
            pair
            for pair in a.annotations
            if (pair[0], canonical_json(pair[1])) in alike
        ),
    )


def merged_object(objects: Sequence[Object]) -> Object:
    """All their fields; required are only those that each of them requires."""
    listed = [{field.name: field for field in node.fields} for node in objects]
    rests = [node.rest for node in objects if not isinstance(node.rest, Nothing | None)]
    fields = []
    for name in dict.fromkeys(name for own in listed for name in own):
        types = [own[name].type for own in listed if name in own]
        lacking = (
            n.rest for n, own in zip(objects, listed, strict=True) if name not in own
        )
        types += (rest for rest in lacking if not isinstance(rest, Nothing | None))
        required = all(name in own and own[name].required for own in listed)
        fields.append(Field(name, any_of(types), required))
    closed = all(isinstance(node.rest, Nothing) for node in objects)
    return Object(
        tuple(fields), any_of(rests) if rests else Nothing() if closed else None
    )


def of_kinds(kinds: frozenset[str], info: Info) -> Type:
    """Any value of these JSON types."""
    containers: dict[str, Type] = {
        "object": Object((), Anything()),
        "array": Array(Anything()),
    }
    variants = tuple(containers.get(kind) or Scalar(kind) for kind in sorted(kinds))
    if len(variants) == 1:
        return replace(variants[0], info=info)
    return Union(variants, False, info) if variants else Nothing(info)
