"""Questions about types that more than one stage asks."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any, assert_never

from ..jsonschema import keywords
from ..jsonschema.graph import components, reachable
from ..runtime.core.json_data import json_type, kind_of
from . import (
    NO_INFO,
    Anything,
    Array,
    Defs,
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
from .rewrite import walk

KINDS = frozenset(("string", "number", "boolean", "object", "array", "null"))


def canonical_json(value: Any) -> str:
    """Text that is the same for equal JSON values: 1.0 is 1, and true is not."""
    if isinstance(value, dict):
        pairs = sorted(
            f"{json.dumps(key)}:{canonical_json(v)}" for key, v in value.items()
        )
        return f"{{{','.join(pairs)}}}"
    if isinstance(value, list):
        return f"[{','.join(map(canonical_json, value))}]"
    return json.dumps(int(value) if kind_of(value) == "integer" else value)


def distinct(values: Iterable[Any]) -> tuple[Any, ...]:
    by_json: dict[str, Any] = {}
    for value in values:
        by_json.setdefault(canonical_json(value), value)
    return tuple(by_json.values())


def is_bare(info: Info) -> bool:
    return info == NO_INFO


def is_null(node: Type) -> bool:
    return isinstance(node, Scalar) and node.kind == "null"


def is_free_form(node: Type) -> bool:
    """An object that says nothing of its keys or values."""
    return (
        isinstance(node, Object) and not node.fields and isinstance(node.rest, Anything)
    )


def resolved(node: Type, defs: Defs) -> Type:
    while isinstance(node, Ref):
        node = defs[node.name]
    return node


def leaves(node: Type, defs: Defs) -> Iterator[Type]:
    """The alternatives of a type, with unions flattened. A reference to any other type is kept."""
    target = resolved(node, defs)
    if isinstance(target, Union):
        for variant in target.variants:
            yield from leaves(variant, defs)
    else:
        yield node


def with_named_variants(defs: Defs) -> Defs:
    """The same types, in which a walk that calls `leaves` and stops at references always ends.

    `Tree = string | list[Tree | null]` becomes `Tree = string | Tree.1` and
    `Tree.1 = list[Tree | null]`.
    """
    changed: dict[str, Type] = {}

    def named(node: Type, owner: str, cycle: set[str]) -> Type:
        if isinstance(node, Union):
            variants = tuple(named(each, owner, cycle) for each in node.variants)
            return replace(node, variants=variants)
        if isinstance(node, Ref) or cycle.isdisjoint(references(node)):
            return node
        changed[name := f"{owner}.{len(changed) + 1}"] = node
        return Ref(name)

    # Only a union or a bare reference is entered by `leaves`; any other name ends the walk.
    entered = {n: node for n, node in defs.items() if isinstance(node, Union | Ref)}
    for cycle in components(
        entered, lambda name: [r for r in references(defs[name]) if r in entered]
    ):
        for name in cycle:
            changed[name] = named(defs[name], name, set(cycle))
    return {**defs, **changed}


def kinds(node: Type, defs: Defs) -> frozenset[str]:
    """The JSON types in which a value of `node` is written. An integer is a number."""
    match node:
        case Scalar(kind):
            return frozenset((json_type(kind),))
        case Enum(values):
            return frozenset(json_type(kind_of(value)) for value in values)
        case Object():
            return frozenset(("object",))
        case Array() | Pairs():
            return frozenset(("array",))
        case Text():
            return frozenset(("string",))
        case Union(variants):
            return frozenset().union(*(kinds(variant, defs) for variant in variants))
        case Ref(name):
            return kinds(defs[name], defs)
        case Anything():
            return KINDS
        case Nothing():
            return frozenset()
        case _:
            assert_never(node)


def tags(node: Object, defs: Defs) -> dict[str, tuple[Any, ...]]:
    """The required fields that list their scalar values, by their keys on the wire."""
    return {
        field.key: target.values
        for field in node.fields
        if field.required
        and isinstance(target := resolved(field.type, defs), Enum)
        and not kinds(target, defs) & {"object", "array"}
    }


def are_disjoint(variants: Iterable[Type], defs: Defs) -> bool:
    """Whether no value can be of two of them, as far as types, tags and keys show."""
    alternatives = [resolved(leaf, defs) for v in variants for leaf in leaves(v, defs)]
    enums = [node for node in alternatives if isinstance(node, Enum)]
    values = [canonical_json(value) for enum in enums for value in enum.values]
    if len(set(values)) < len(values):
        return False
    others = [node for node in alternatives if not isinstance(node, Enum)]
    if discriminator([n for n in others if isinstance(n, Object)], defs) is not None:
        others = [Object((), None), *(n for n in others if not isinstance(n, Object))]
    pooled = [Enum(tuple(value for enum in enums for value in enum.values))]
    facts = [(n, kinds(n, defs), _tag_sets(n, defs)) for n in (*others, *pooled)]
    return all(
        not kinds_a & kinds_b
        or any(not tags_a[key] & tags_b[key] for key in tags_a.keys() & tags_b.keys())
        or _requires_refused_key(a, b)
        or _requires_refused_key(b, a)
        for (a, kinds_a, tags_a), (b, kinds_b, tags_b) in combinations(facts, 2)
    )


def discriminator(objects: Sequence[Object], defs: Defs) -> str | None:
    """The first required key whose listed values tell all these objects apart, such as `kind`."""
    tag_sets = [_tag_sets(node, defs) for node in objects]
    for key in tag_sets[0] if tag_sets else ():
        values = [value for own in tag_sets for value in own.get(key, ())]
        if all(key in own for own in tag_sets) and len(set(values)) == len(values):
            return key
    return None


def _requires_refused_key(node: Type, closed: Type) -> bool:
    if not (isinstance(node, Object) and isinstance(closed, Object)):
        return False
    required = {field.key for field in node.fields if field.required}
    listed = {field.key for field in closed.fields}
    return isinstance(closed.rest, Nothing) and not required <= listed


def _tag_sets(node: Type, defs: Defs) -> Mapping[str, set[str]]:
    listed = tags(node, defs) if isinstance(node, Object) else {}
    return {key: set(map(canonical_json, values)) for key, values in listed.items()}


def references(node: Type) -> list[str]:
    """The name in each reference of a type, once for each use."""
    return [inner.name for inner in walk(node) if isinstance(inner, Ref)]


def all_references(node: Type) -> list[str]:
    """As `references`, with those in its rules."""
    inside = list(walk(node))
    rules = [rule.schema for inner in inside for rule in inner.info.rules]
    in_rules = [s["$ref"] for rule in rules for s in keywords.walk(rule) if "$ref" in s]
    return [inner.name for inner in inside if isinstance(inner, Ref)] + in_rules


def reachable_shape(root: Type, defs: Defs) -> Shape:
    """`root` with just the definitions that its references reach."""
    names = reachable(references(root), lambda name: references(defs[name]))
    return Shape(root, {name: defs[name] for name in names})
