"""Builds the plan by which the runtime decodes a re-encoded call, and encodes one."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, TypeVar, assert_never, cast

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
from ..ir.queries import (
    kinds,
    leaves,
    reachable_shape,
    references,
    resolved,
    tags,
    with_named_variants,
)
from ..ir.rewrite import map_children, walk, with_outer_info
from ..jsonschema.graph import components
from ..names import wire_definition
from ..runtime.core.plans import (
    ArrayStep,
    Case,
    DecodePlan,
    FieldStep,
    ObjectStep,
    PairsStep,
    Step,
    UnionStep,
)
from .dialect import ANY_SCHEMA
from .printer import Printer
from .wording import ENUM_FROM

_Record = TypeVar("_Record", bound=Mapping[str, object])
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
        named = with_named_variants(defs)
        added = {name: unencoded(named[name]) for name in named if name not in defs}
        self.defs, self._original = named, {**original, **added}
        self._fits: list[Type] = []
        self.encoded: set[str] = set()
        for names in components(named, lambda name: references(named[name])):
            if any(self.needs_step(named[name]) for name in names):
                self.encoded.update(names)

    def needs_step(self, node: Type) -> bool:
        return any(
            n.name in self.encoded if isinstance(n, Ref) else is_encoded(n)
            for n in walk(node)
        )

    def plan(self, root: Type) -> DecodePlan | None:
        if not self.needs_step(root):
            return None
        step = self.step(root)
        defs = {
            name: self.step(d) for name, d in self.defs.items() if name in self.encoded
        }
        used = reachable_shape(Union(tuple(self._fits)), self._original).defs
        schemas = {wire_definition(name): _fits_schema(d) for name, d in used.items()}
        return _compact(DecodePlan(root=step, defs=defs, schemas=schemas))

    def step(self, node: Type) -> Step:
        match node:
            case Scalar() | Enum() | Anything() | Nothing():
                return None
            case Text():
                return {"op": "text"}
            case Ref(name):
                return {"op": "ref", "name": name} if name in self.encoded else None
            case Pairs(value):
                return _compact(PairsStep(op="pairs", value=self.step(value)))
            case Array(item, prefix):
                steps, last = [self.step(member) for member in prefix], self.step(item)
                step = ArrayStep(op="array", prefix=steps, item=last)
                return _compact(step) if last or any(steps) else None
            case Object():
                return self._object(node)
            case Union():
                return self._union(node) if self.needs_step(node) else None
            case _:
                assert_never(node)

    def fields(self, node: Object) -> dict[str, FieldStep]:
        steps = {field.key: FieldStep() for field in node.fields}
        for field, step in zip(node.fields, steps.values(), strict=True):
            if field.alias is not None:
                step["name"] = field.name
            if field.absent != "omitted":
                step["absent"] = "null" if field.absent == "null" else "marker"
            if inner := self.step(field.type):
                step["step"] = inner
        return steps

    def _object(self, node: Object) -> Step:
        fields, rest_key = self.fields(node), node.rest_key or ""
        rest = None if node.rest is None else self.step(node.rest)
        if not (rest or rest_key or any(fields.values())):
            return None
        # Another key may be spelled like an alias; it is then written as the name it replaced.
        swap = {
            f.name: f.alias for f in node.fields if f.alias and has_other_keys(node)
        }
        step = ObjectStep(
            op="object", fields=fields, rest=rest, rest_key=rest_key, swap=swap
        )
        return _compact(step)

    def signature(self, node: Object) -> Case:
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
        required = [key for key in keys if key not in omitted]
        case = _compact(
            Case(kind="object", kinds=["object"], tags=texts, required=required)
        )
        return case if has_other_keys(node) else {**case, "keys": keys}

    def _union(self, node: Union) -> UnionStep:
        variants = [
            (leaf, target, unencoded(leaf))
            for leaf in leaves(node, self.defs)
            if not isinstance(target := resolved(leaf, self.defs), (Scalar, Anything))
        ]
        sharing = Counter(
            kind for *_, spec in variants for kind in kinds(spec, self._original)
        )
        objects = sum(isinstance(target, Object) for _, target, _ in variants)
        cases: list[Case] = []
        for leaf, target, spec in variants:
            meant = sorted(kinds(spec, self._original))
            case = Case(kind="", kinds=meant)
            if isinstance(target, Object) and objects > 1:
                case = {**self.signature(target), "kinds": meant}
            if step := self.step(leaf):
                case["step"] = step
            if any(sharing[kind] > 1 for kind in meant):
                self._fits.append(spec)
                case["fits"] = _fits_schema(spec)
            cases += ({**case, "kind": k} for k in sorted(kinds(leaf, self.defs)))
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


def _compact(record: _Record) -> _Record:
    """Without its empty members, which a runtime reads as missing."""
    return cast(_Record, {key: value for key, value in record.items() if value})


def decode_plan(shape: Shape, original: Shape) -> DecodePlan | None:
    return Planner(shape.defs, original.defs).plan(shape.root)
