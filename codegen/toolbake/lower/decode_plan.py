"""Builds the plan by which the runtime decodes a re-encoded call, and encodes one."""

from collections import Counter
from dataclasses import replace
from typing import Any, assert_never

from ..ir import (
    Anything,
    Array,
    Defs,
    Enum,
    Field,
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
from ..ir.queries import kinds, leaves, reachable_shape, references, resolved, tags
from ..ir.rewrite import map_children, walk, with_outer_info
from ..jsonschema.graph import components
from ..names import wire_definition
from .dialect import ANY_SCHEMA
from .printer import Printer
from .wording import ENUM_FROM

_CLOSED_PRINTER = Printer(replace(ANY_SCHEMA, closes_objects=True))


def is_encoded(node: Type) -> bool:
    """Whether this node itself is written in another form than the spec's."""
    if isinstance(node, Object):
        changed = (f.alias is not None or f.absent != "omitted" for f in node.fields)
        return node.rest_key is not None or any(changed)
    return isinstance(node, (Text, Pairs))


def unencoded(node: Type) -> Type:
    """A lowered type with its re-encodings undone: `Pairs(integer)` gives a map of integers."""
    node = map_children(node, unencoded)
    if isinstance(node, Text):
        return with_outer_info(node.info, node.inner)
    if isinstance(node, Pairs):
        return Object((), node.value, node.info)
    if isinstance(node, Object):
        fields = tuple(Field(f.name, f.type, f.required) for f in node.fields)
        return Object(fields, node.rest, node.info)
    return node


def has_other_keys(node: Object) -> bool:
    """Whether the model may write unlisted keys directly in this object, and not as pairs."""
    return node.rest_key is None and not isinstance(node.rest, Nothing | None)


class Planner:
    def __init__(self, defs: Defs, original: Defs) -> None:
        self.defs, self._original = defs, original
        self._fits: list[Type] = []
        self.encoded: set[str] = set()
        for names in components(defs, lambda name: references(defs[name])):
            if any(self.needs_step(defs[name]) for name in names):
                self.encoded.update(names)

    def needs_step(self, node: Type) -> bool:
        return any(
            n.name in self.encoded if isinstance(n, Ref) else is_encoded(n)
            for n in walk(node)
        )

    def plan(self, root: Type) -> dict[str, Any] | None:
        if not self.needs_step(root):
            return None
        step = self.step(root)
        defs = {
            name: self.step(d) for name, d in self.defs.items() if name in self.encoded
        }
        used = reachable_shape(Union(tuple(self._fits)), self._original).defs
        schemas = {wire_definition(name): _fits_schema(d) for name, d in used.items()}
        return _without_empty(root=step, defs=defs, schemas=schemas)

    def step(self, node: Type) -> dict[str, Any] | None:
        match node:
            case Scalar() | Enum() | Anything() | Nothing():
                return None
            case Text():
                return {"op": "text"}
            case Ref(name):
                return {"op": "ref", "name": name} if name in self.encoded else None
            case Pairs(value):
                return _without_empty(op="pairs", value=self.step(value))
            case Array(item, prefix):
                steps, last = [self.step(member) for member in prefix], self.step(item)
                return (
                    _without_empty(op="array", prefix=steps, item=last)
                    if last or any(steps)
                    else None
                )
            case Object():
                return self._object(node)
            case Union():
                return self._union(node) if self.needs_step(node) else None
            case _:
                assert_never(node)

    def fields(self, node: Object) -> dict[str, dict[str, Any]]:
        return {
            field.key: {
                **({} if field.alias is None else {"name": field.name}),
                **_without_empty(
                    absent=field.absent != "omitted" and field.absent,
                    step=self.step(field.type),
                ),
            }
            for field in node.fields
        }

    def _object(self, node: Object) -> dict[str, Any] | None:
        fields = self.fields(node)
        rest = None if node.rest is None else self.step(node.rest)
        if not (rest or node.rest_key or any(fields.values())):
            return None
        # Another key may be spelled like an alias; it is then written as the name it replaced.
        renamed = (
            f for f in node.fields if f.alias is not None and has_other_keys(node)
        )
        swap = {field.name: field.alias for field in renamed}
        return _without_empty(
            op="object", fields=fields, rest=rest, rest_key=node.rest_key, swap=swap
        )

    def signature(self, node: Object) -> dict[str, Any]:
        """The tags and keys by which the decoder tells this object from a union's other variants."""
        keys = [*(field.key for field in node.fields), *filter(None, [node.rest_key])]
        omitted = {
            f.key for f in node.fields if not f.required and f.absent == "omitted"
        }
        texts = {
            key: list(values)
            for key, values in tags(node, self.defs).items()
            if all(isinstance(value, str) for value in values)
        }
        signature = _without_empty(
            tags=texts, required=[key for key in keys if key not in omitted]
        )
        return signature if has_other_keys(node) else {**signature, "keys": keys}

    def _union(self, node: Union) -> dict[str, Any]:
        variants = [
            (leaf, target, unencoded(leaf))
            for leaf in leaves(node, self.defs)
            if not isinstance(target := resolved(leaf, self.defs), (Scalar, Anything))
        ]
        sharing = Counter(
            kind for *_, spec in variants for kind in kinds(spec, self._original)
        )
        objects = sum(isinstance(target, Object) for _, target, _ in variants)
        cases: list[dict[str, Any]] = []
        for leaf, target, spec in variants:
            meant = sorted(kinds(spec, self._original))
            case = _without_empty(step=self.step(leaf))
            if isinstance(target, Object) and objects > 1:
                case |= self.signature(target)
            if any(sharing[kind] > 1 for kind in meant):
                self._fits.append(spec)
                case["fits"] = _fits_schema(spec)
            cases += (
                {"kind": k, "kinds": meant, **case}
                for k in sorted(kinds(leaf, self.defs))
            )
        return {"op": "union", "cases": cases}


def _fits_schema(node: Type) -> dict[str, Any]:
    """The schema by which the encoder tests whether a value can be written as this variant."""

    def bare(part: Type) -> Type:
        part = map_children(part, bare)
        if isinstance(part, Union):
            part = replace(part, exclusive=False)
        limits = tuple(limit for limit in part.info.limits if limit[0] != ENUM_FROM)
        return replace(part, info=Info(limits=limits))

    return _CLOSED_PRINTER.schema(bare(node))


def _without_empty(**members: Any) -> dict[str, Any]:
    return {key: value for key, value in members.items() if value}


def decode_plan(shape: Shape, original: Shape) -> dict[str, Any] | None:
    return Planner(shape.defs, original.defs).plan(shape.root)
