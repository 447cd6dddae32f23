"""Keeps a union's variants apart once they are re-encoded.

A list of pairs looks like any list, and JSON text like any string. Where two variants could be
written alike and read back differently, another encoding is chosen; at worst, all is JSON text.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations

from ...ir import Anything, Array, Info, Object, Pairs, Shape, Text, Type, Union
from ...ir.queries import is_free_form, is_null, kinds, leaves, resolved
from ...ir.rewrite import rewrite, with_notes, with_outer_info
from ...runtime.core.plans import Case
from ..context import Context
from ..decode_plan import Planner, has_other_keys, unencoded
from .merging import constraints, documentation


def separate_variants(shape: Shape, context: Context) -> Shape:
    dialect = context.dialect
    can_choose = "anyOf" in dialect.keywords or dialect.type_lists
    if not context.has(shape, Union) or (can_choose and not context.is_encoded(shape)):
        return shape
    planner = Planner(shape.defs, context.original.defs)

    def change(node: Type) -> Type:
        if not isinstance(node, Union) or (can_choose and not planner.needs_step(node)):
            return node
        for variants in candidates(node.variants) if can_choose else ():
            if not _are_confusable(variants, planner):
                return (
                    replace(node, variants=variants)
                    if len(variants) > 1
                    else with_outer_info(node.info, variants[0])
                )
        nulls = tuple(variant for variant in node.variants if is_null(variant))
        others = tuple(unencoded(v) for v in node.variants if not is_null(v))
        if len(others) == 1 and not can_choose:
            return node
        text = Text(
            Union(others, False), Info(where=node.info.where, mark=node.info.mark)
        )
        return (
            Union((text, *nulls), False, node.info)
            if nulls
            else with_outer_info(node.info, text)
        )

    def candidates(variants: tuple[Type, ...]) -> Iterator[tuple[Type, ...]]:
        yield variants
        for swap in (_unchanged, _object_as_pairs, _pairs_as_text):
            swapped = tuple(map(swap, variants))
            yield swapped
            arrays = [v for v in swapped if isinstance(v, Array) and not v.prefix]
            if len(arrays) > 1 and "anyOf" in dialect.keywords:
                yield (
                    one_array(arrays),
                    *(v for v in swapped if all(v is not a for a in arrays)),
                )

    def one_array(arrays: list[Array]) -> Type:
        items = (
            (
                a.item.variants
                if isinstance(a.item, Union) and a.item.info == Info()
                else (a.item,)
            )
            for a in arrays
        )
        item = change(Union(tuple(member for members in items for member in members)))
        words = context.prose(Union(tuple(map(unencoded, arrays))))
        info = Info(where=arrays[0].info.where, mark=arrays[0].info.mark)
        return with_notes(Array(item, (), info), f"Must be {words}")

    return rewrite(shape, change)


def _unchanged(node: Type) -> Type:
    return node


def _object_as_pairs(node: Type) -> Type:
    if isinstance(node, Text) and is_free_form(node.inner):
        value = Text(
            Anything(), Info(where=f"{node.info.where}.*", mark=node.info.mark)
        )
        return Pairs(value, with_outer_info(node.info, node.inner).info)
    if (
        isinstance(node, Text)
        and isinstance(node.inner, Array)
        and isinstance(node.inner.item, Anything)
        and not node.inner.prefix
    ):
        item = Text(
            node.inner.item, Info(where=f"{node.info.where}[]", mark=node.info.mark)
        )
        return Array(item, (), with_outer_info(node.info, node.inner).info)
    return node


def _pairs_as_text(node: Type) -> Type:
    if not isinstance(node, Pairs):
        return node
    return Text(
        replace(unencoded(node), info=constraints(node.info)), documentation(node.info)
    )


def _are_confusable(variants: tuple[Type, ...], planner: Planner) -> bool:
    defs = planner.defs
    targets = [
        resolved(leaf, defs) for variant in variants for leaf in leaves(variant, defs)
    ]
    facts = [(node, kinds(node, defs), planner.step(node)) for node in targets]
    signatures = {id(n): planner.signature(n) for n in targets if isinstance(n, Object)}
    for (a, kinds_a, step_a), (b, kinds_b, step_b) in combinations(facts, 2):
        if not kinds_a & kinds_b or step_a == step_b:
            continue
        if not (isinstance(a, Object) and isinstance(b, Object)):
            return True
        if _excludes(signatures[id(a)], signatures[id(b)]) or _excludes(
            signatures[id(b)], signatures[id(a)]
        ):
            continue
        # A value may pass for both. That is harmless if the keys they share are read alike.
        if has_other_keys(a) or has_other_keys(b) or a.rest_key or b.rest_key:
            return True
        fields_a, fields_b = planner.fields(a), planner.fields(b)
        if any(
            fields_a[key] != fields_b[key] for key in fields_a.keys() & fields_b.keys()
        ):
            return True
    return False


def _excludes(a: Case, b: Case) -> bool:
    """Whether an object that matches signature `a` cannot match signature `b`."""
    tags_a, tags_b = a.get("tags", {}), b.get("tags", {})
    if any(
        not set(tags_a[key]) & set(tags_b[key]) for key in tags_a.keys() & tags_b.keys()
    ):
        return True
    return "keys" in b and not set(a.get("required", ())) <= set(b["keys"])
