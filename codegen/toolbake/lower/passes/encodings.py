"""Passes that have the model write a value in another form than the spec's, and tell it how.

Some dialects want a type for every value, the keys of every object, or every field required.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations

from ...ir import (
    Anything,
    Array,
    Field,
    Info,
    Nothing,
    Object,
    Pairs,
    Scalar,
    Shape,
    Text,
    Type,
    Union,
)
from ...ir.queries import is_bare, is_free_form, is_null, kinds, leaves, resolved
from ...ir.rewrite import map_children, rewrite, with_notes, with_outer_info
from ...names import portable_name, unique
from ...runtime.core.json_data import literal
from ...runtime.core.plans import OMIT, Case
from ..context import Context
from ..decode_plan import Planner, has_other_keys, is_encoded, unencoded
from ..passthrough import repeats_name
from .merging import constraints, documentation, of_kinds


def free_form_as_text(shape: Shape, context: Context) -> Shape:
    """Any value, an object with any keys and a list of anything are each one JSON text."""
    if not context.dialect.typed:
        return shape

    def change(node: Type) -> Type:
        any_items = isinstance(node, Array) and isinstance(node.item, Anything)
        empty = (
            isinstance(node, Object)
            and not node.fields
            and isinstance(node.rest, Nothing | None)
        )
        if (
            isinstance(node, Anything)
            or is_free_form(node)
            or any_items
            or (empty and context.dialect.needs_fields)
        ):
            return Text(
                replace(node, info=constraints(node.info)), documentation(node.info)
            )
        return map_children(node, change)

    defs = {name: change(node) for name, node in shape.defs.items()}
    return Shape(map_children(shape.root, change), defs)


def maps_as_pairs(shape: Shape, context: Context) -> Shape:
    """A map is a list of pairs. An object that lists keys too gets a field for the others."""
    rests = (node.rest for node in context.nodes(shape, Object))
    if not context.dialect.typed or all(isinstance(r, Nothing | None) for r in rests):
        return shape

    def as_map(node: Type) -> Type:
        if isinstance(node, Object) and not node.fields and node.rest_key and node.rest:
            return Pairs(node.rest, node.info)
        return node

    def change(node: Type) -> Type:
        node = map_children(node, as_map)
        if not isinstance(node, Object) or isinstance(node.rest, Nothing | None):
            return node
        return replace(
            node, rest_key=unique("other_keys", {f.name for f in node.fields})
        )

    shape = rewrite(shape, change)
    return Shape(shape.root, {name: as_map(node) for name, node in shape.defs.items()})


def null_for_absent(shape: Shape, context: Context) -> Shape:
    """Where every field is required, the model needs a value that stands for leaving one out.

    That value is null, unless the field may be null: then it is "__omit__" or `{"value": ...}`.
    """

    def encoded(field: Field) -> Field:
        if field.required:
            return field
        nullable = "null" in kinds(field.type, shape.defs)
        return replace(field, absent="wrapped" if nullable else "null")

    def change(node: Type) -> Type:
        if not isinstance(node, Object) or all(f.required for f in node.fields):
            return node
        return replace(node, fields=tuple(map(encoded, node.fields)))

    return rewrite(shape, change) if context.dialect.all_required else shape


def rename_keys(shape: Shape, context: Context) -> Shape:
    """Property names that a dialect refuses get an alias."""
    takes = context.dialect.takes_key

    def change(node: Type) -> Type:
        if not isinstance(node, Object) or all(takes(f.name) for f in node.fields):
            return node
        taken = {*(field.name for field in node.fields), node.rest_key or ""}
        fields = []
        for field in node.fields:
            alias = None
            if not takes(field.name):
                stem = portable_name(field.name, "field")[:58]
                alias = unique(stem if takes(stem) else f"{stem}_", taken)
                taken.add(alias)
            fields.append(replace(field, alias=alias))
        return replace(node, fields=tuple(fields))

    fields = (field for node in context.nodes(shape, Object) for field in node.fields)
    return shape if all(takes(f.name) for f in fields) else rewrite(shape, change)


def separate_variants(shape: Shape, context: Context) -> Shape:
    """Keep a union's variants apart once they are re-encoded.

    A list of pairs looks like any list, and JSON text like any string. Where two variants could be
    written alike and read back differently, another encoding is chosen; at worst, all is JSON text.
    Where a value needs no type, the re-encoded variants are given in words, in the spec's form.
    """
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
        if can_choose and not dialect.typed:
            return map_children(node, in_words)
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

    def in_words(variant: Type) -> Type:
        if not planner.needs_step(variant):
            return variant
        context.moved(variant, "properties", "its keys, of which some are refused")
        words = f"Must be {context.prose(unencoded(variant))}"
        place = Info(notes=(words,), where=variant.info.where, mark=variant.info.mark)
        return of_kinds(kinds(variant, shape.defs), place)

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


_NULL_NOTE = "Null to leave out."
_MARKER_NOTE = f'"{OMIT}" to leave out.'
_MANY = 3  # a note that this many fields need is given once, for the whole tool


def describe_encodings(shape: Shape, context: Context) -> Shape:
    """Tell the model, in descriptions, how to write each value that is re-encoded."""
    absent = [f.absent for n in context.nodes(shape, Object) for f in n.fields]
    # Where null can also be a value, only a note on each field says which is meant.
    nullable = context.has(shape, Text) or any(
        map(is_null, context.nodes(shape, Scalar))
    )
    notes = {"null": _NULL_NOTE, "wrapped": _MARKER_NOTE}
    for_the_tool = [
        notes.pop(kind).replace("leave out", "leave a field out")
        for kind in ("null", "wrapped")
        if absent.count(kind) >= _MANY and not (kind == "null" and nullable)
    ]

    def field(field: Field) -> Field:
        texts = [notes.get(field.absent, "")]
        if field.absent == "null":
            context.change("null-for-absent", field.type, "null leaves it out")
        elif field.absent != "omitted":
            how = f'"{OMIT}" leaves it out, and a value is written as {{"value": ...}}'
            context.change("value-wrapped", field.type, how)
        if field.alias is not None:
            context.change("key-renamed", field.type, f'written as "{field.alias}"')
            if not repeats_name(field.alias, field.name):
                texts.insert(0, f"Stands for {literal(field.name)}.")
        if not any(texts):
            return field
        return replace(field, type=with_notes(field.type, *filter(None, texts)))

    def change(node: Type) -> Type:
        if isinstance(node, Text):
            context.change("value-as-text", node, "written as JSON text")
            if not _is_unconstrained(node.inner):
                context.moved(node, "", "what the JSON text must hold")
            return with_notes(node, _text_note(node.inner, context))
        if isinstance(node, Pairs):
            context.change("map-as-pairs", node, "written as a list of keys and values")
            return with_notes(node, "Write this map as a list, each key once.")
        if not (isinstance(node, Object) and is_encoded(node)):
            return node
        if node.rest_key:
            how = f'its other keys are pairs under "{node.rest_key}"'
            context.change("map-as-pairs", node, how)
        return replace(node, fields=tuple(map(field, node.fields)))

    shape = rewrite(shape, change)
    return Shape(with_notes(shape.root, *for_the_tool), shape.defs)


def _text_note(inner: Type, context: Context) -> str:
    if isinstance(inner, Anything) and is_bare(inner.info):
        return 'Any JSON value, as JSON text: 1, {"a":1} or "text" with its quotes.'
    prose = context.prose(inner)
    if prose in ("object", "array"):
        return f"JSON text of an {prose}."
    if isinstance(inner, Object) and isinstance(inner.rest, Nothing) and prose == "{}":
        return 'Always "{}".'
    quoted = "string" in kinds(inner, context.original.defs)
    return f"JSON text{' (a string with its quotes)' * quoted} of: {prose}"


def _is_unconstrained(node: Type) -> bool:
    if node.info.limits or node.info.rules:
        return False
    any_items = isinstance(node, Array) and isinstance(node.item, Anything)
    return isinstance(node, Anything) or is_free_form(node) or any_items
