"""A type of the IR as a JSON Schema that datamodel-code-generator annotates exactly.

The generator sees none of the user's keywords but those that pydantic checks exactly, and it has
no name to choose: another type is given by its name, never by `$ref`.
"""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple, assert_never

from ...ir import (
    Anything,
    Array,
    Defs,
    Enum,
    Nothing,
    Object,
    Pairs,
    Ref,
    Scalar,
    Text,
    Type,
    Union,
)
from ...ir.queries import discriminator, distinct, is_null, kinds
from ...names import unique
from ...runtime.core.json_types import json_type, kind_of
from .exactness import checked_limits, is_literal, is_tuple
from .naming import HELPERS, RESERVED_FIELDS
from .real_types import RealTypes
from .source_text import literal

# The type of an enum's members that `Literal` cannot hold, by their JSON type.
_WIDER_TYPES: dict[str, Type] = {
    "integer": Scalar("integer"),
    "number": Scalar("number"),
    "object": Object((), Anything()),
    "array": Array(Anything()),
}


class Annotation(NamedTuple):
    """A schema, and the two things that the generator cannot be told through one."""

    schema: dict[str, Any]
    metadata: str = ""
    """One more argument of `Annotated`, such as `_NotBoolean`."""
    or_none: bool = False
    """Whether `| None` follows. The generator would put it inside the constraints."""
    constrained: bool = False
    """Whether the schema has keywords that become arguments of `Field`."""

    @property
    def is_plain(self) -> bool:
        return not (self.metadata or self.constrained)


class Annotator:
    def __init__(self, defs: Defs, real: RealTypes) -> None:
        self._defs, self._real = defs, real
        self._taken = {*HELPERS, *real.private_names()}
        self.private_aliases: dict[str, Annotation] = {}
        """The inner types that have checks of their own, such as `_TagsItem`."""

    def annotation(self, node: Type, name: str) -> Annotation:
        """`name` is the stem for the aliases that its inner types need."""
        match node:
            case Scalar() if converter := self._real.format_type(node):
                return Annotation(named(converter))
            case Scalar(kind):
                base = named("_Number", kind) if kind == "number" else {"type": kind}
                limits = dict(checked_limits(node))
                return Annotation(base | limits, constrained=bool(limits))
            case Ref(target):
                return Annotation(named(self._real.field_type(target)))
            case Anything():
                return Annotation({})
            case Nothing():
                return Annotation({"type": "null"})
            case Enum(values):
                return self._enum(values, name)
            case Array():
                return self._array(node, name)
            case Object(_, rest):
                held = self._inner(rest or Anything(), f"{name}Value")
                # Given `true` for the values, the generator would write a class.
                typed = held or {"type": "string", "customTypePath": "typing.Any"}
                return Annotation({"type": "object", "additionalProperties": typed})
            case Union():
                return self._union(node, name)
            case Text() | Pairs():
                raise AssertionError("models are made from types that are not lowered")
            case _:
                assert_never(node)

    def aliased(self, annotation: Annotation, name: str) -> dict[str, Any]:
        """The schema that names a new private alias of `annotation`."""
        name = unique(f"_{name}", self._taken, "")
        self._taken.add(name)
        self.private_aliases[name] = annotation
        return named(name)

    def _inner(self, node: Type, name: str) -> dict[str, Any]:
        inner = self.annotation(node, name)
        return inner.schema if inner.is_plain else self.aliased(inner, name)

    def _enum(self, values: tuple[Any, ...], name: str) -> Annotation:
        # pydantic's Literal takes true for 1 and 1 for true, so the two never share one.
        flags = tuple(value for value in values if isinstance(value, bool))
        listed = tuple(v for v in values if is_literal(v) and not isinstance(v, bool))
        if listed == values and listed != (None,):
            check = "_NotBoolean" if {0, 1} & set(values) else ""
            return Annotation({"enum": list(values)}, check)
        if flags == values and len(flags) == 1:
            return Annotation({"enum": list(flags)}, "_OnlyBoolean")
        wider = (
            kind_of(v) if type(v) is int else json_type(kind_of(v))
            for v in values
            if not is_literal(v)
        )
        variants = [_WIDER_TYPES[kind] for kind in dict.fromkeys(wider)]
        if listed:
            variants.append(Scalar("null") if listed == (None,) else Enum(listed))
        if flags:
            variants.append(Enum(flags) if len(flags) == 1 else Scalar("boolean"))
        return self._union(Union(tuple(variants)), name, join_enums=False)

    def _array(self, node: Array, name: str) -> Annotation:
        limits = dict(checked_limits(node))
        schema = {"type": "array", **limits}
        if is_tuple(node):
            members = enumerate(node.prefix, 1)
            prefix = [self._inner(member, f"{name}Item{n}") for n, member in members]
            # JSON gives a tuple as a list.
            return Annotation({**schema, "prefixItems": prefix}, "Field(strict=False)")
        item = Union((*node.prefix, node.item)) if node.prefix else node.item
        schema["items"] = self._inner(item, f"{name}Item")
        return Annotation(schema, constrained=bool(limits))

    def _union(self, node: Union, name: str, join_enums: bool = True) -> Annotation:
        variants = [v for v in node.variants if not isinstance(v, Nothing)]
        enums = [v for v in variants if isinstance(v, Enum)]
        if len(enums) > 1 and join_enums:
            joined = Enum(distinct(value for enum in enums for value in enum.values))
            variants = [joined, *(v for v in variants if not isinstance(v, Enum))]
        others = [variant for variant in variants if not is_null(variant)]
        if any(isinstance(variant, Anything) for variant in others):
            return Annotation({})
        if len(others) < 2:
            union = self.annotation(others[0] if others else Nothing(), name)
        else:
            tag = self._tag(others)
            union = Annotation(
                {"anyOf": [self._inner(variant, name) for variant in others]},
                f"Field(discriminator={literal(tag)})" if tag else "",
            )
        if len(others) in (0, len(variants)):
            return union
        if not union.is_plain:
            return union._replace(or_none=True)
        members = union.schema.get("anyOf", [union.schema])
        return Annotation({"anyOf": [*members, {"type": "null"}]})

    def _tag(self, variants: Sequence[Type]) -> str | None:
        """The field that tells these classes apart, so that pydantic tries only one."""
        if any(isinstance(v, Ref) and v.name in self._real.classes for v in variants):
            return None
        nodes = [self._defs[v.name] if isinstance(v, Ref) else v for v in variants]
        classes = [node for node in nodes if isinstance(node, Object)]
        key = discriminator(classes, self._defs) if len(classes) == len(nodes) else None
        if (
            not key
            or key in RESERVED_FIELDS
            or not re.fullmatch(r"[a-z]\w{,60}", key, re.A)
        ):
            return None  # pydantic wants the attribute, and this key may be spelled otherwise
        types = (f.type for node in classes for f in node.fields if f.name == key)
        texts = (
            isinstance(t, Enum) and kinds(t, self._defs) == {"string"} for t in types
        )
        return key if all(texts) else None


def named(name: str, kind: str = "string") -> dict[str, Any]:
    """The schema that the generator annotates as `name`."""
    return {"type": kind, "customTypePath": f"types.{name}"}
