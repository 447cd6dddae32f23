"""Tells the model, in descriptions, how to write each value that is re-encoded."""

from dataclasses import replace

from ...ir import (
    Anything,
    Array,
    Field,
    Nothing,
    Object,
    Pairs,
    Scalar,
    Shape,
    Text,
    Type,
)
from ...ir.queries import is_bare, is_free_form, is_null, kinds
from ...ir.rewrite import rewrite, with_notes
from ...runtime.core.json_data import literal
from ...runtime.core.plans import OMIT
from ..context import Context
from ..decode_plan import is_encoded
from ..passthrough import repeats_name

_NULL_NOTE = "Null to leave out."
_MARKER_NOTE = f'"{OMIT}" to leave out.'
_MANY = 3  # a note that this many fields need is given once, for the whole tool


def describe_encodings(shape: Shape, context: Context) -> Shape:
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
