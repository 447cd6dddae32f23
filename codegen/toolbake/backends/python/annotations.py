"""A type as the schema that datamodel-code-generator turns into an annotation.

It sees no user's schema, no `$ref` and no name to choose: every other type is named for it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, assert_never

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
from ...ir.queries import distinct, is_null
from ...names import RESERVED_FIELDS, unique
from ...runtime.arguments.json_types import json_type, kind_of
from .checkable import checked_limits, is_literal, is_tuple
from .source_text import literal

_LOOSE: dict[str, Type] = {
    "number": Scalar("number"),
    "object": Object((), Anything()),
    "array": Array(Anything()),
}


@dataclass(frozen=True)
class Annotation:
    """The generator's annotation for `schema`, between two pieces of text."""

    schema: dict[str, Any]
    before: str = ""
    after: str = ""

    def within(self, before: str, after: str = "") -> "Annotation":
        return Annotation(self.schema, before + self.before, self.after + after)

    def marked(self, metadata: str) -> "Annotation":
        return self.within("Annotated[", f", {metadata}]")


class Annotator:
    """An inner type with checks of its own becomes a private alias, which `hoisted` holds."""

    def __init__(self, defs: Defs) -> None:
        self._defs = defs
        self.hoisted: dict[str, Annotation] = {}

    def annotation(self, node: Type, name: str) -> Annotation:
        """`name` is the stem for the aliases that its inner types need."""
        match node:
            case Anything():
                return Annotation({})
            case Nothing():
                return Annotation({"type": "null"})
            case Ref(target):
                return Annotation(_named(target))
            case Scalar(kind):
                base = _named("Number", kind) if kind == "number" else {"type": kind}
                return Annotation({**base, **dict(checked_limits(node))})
            case Enum(values):
                return self._enum(values, name)
            case Array():
                return self._array(node, name)
            case Object(_, rest):
                held = self._inner(rest or Anything(), f"{name}Value")
                return Annotation(
                    {"type": "object", "additionalProperties": held or True}
                )
            case Union():
                return self._union(node, name)
            case Text() | Pairs():
                raise AssertionError("models are made from types that are not lowered")
            case _:
                assert_never(node)

    def _inner(self, node: Type, name: str) -> dict[str, Any]:
        found = self.annotation(node, name)
        if not (found.before or found.after or checked_limits(node)):
            return found.schema
        name = unique(f"_{name}", self.hoisted, "")
        self.hoisted[name] = found
        return _named(name)

    def _enum(self, values: tuple[Any, ...], name: str) -> Annotation:
        # pydantic's Literal takes true for 1 and 1 for true, so the two never share one.
        flags = tuple(value for value in values if isinstance(value, bool))
        listed = tuple(v for v in values if is_literal(v) and not isinstance(v, bool))
        kinds = dict.fromkeys(
            json_type(kind_of(v)) for v in values if not is_literal(v)
        )
        if listed == values and listed != (None,):
            found = Annotation({"enum": list(values)})
            return found.marked("NotBoolean") if {0, 1} & set(values) else found
        if flags == values and len(flags) == 1:
            return Annotation({"enum": list(flags)}).marked("OnlyBoolean")
        variants = [_LOOSE[kind] for kind in kinds]
        if listed:
            variants.append(Scalar("null") if listed == (None,) else Enum(listed))
        if flags:
            variants.append(Enum(flags) if len(flags) == 1 else Scalar("boolean"))
        return self._union(Union(tuple(variants)), name, pool=False)

    def _array(self, node: Array, name: str) -> Annotation:
        schema = {"type": "array", **dict(checked_limits(node))}
        if is_tuple(node):
            members = enumerate(node.prefix, 1)
            prefix = [self._inner(member, f"{name}Item{n}") for n, member in members]
            found = Annotation({**schema, "prefixItems": prefix})
            return found.marked("Field(strict=False)")  # JSON gives it as a list
        item = Union((*node.prefix, node.item)) if node.prefix else node.item
        return Annotation({**schema, "items": self._inner(item, f"{name}Item")})

    def _union(self, node: Union, name: str, pool: bool = True) -> Annotation:
        variants = [v for v in node.variants if not isinstance(v, Nothing)]
        enums = [v for v in variants if isinstance(v, Enum)]
        if len(enums) > 1 and pool:
            pooled = Enum(distinct(value for enum in enums for value in enum.values))
            variants = [pooled, *(v for v in variants if not isinstance(v, Enum))]
        others = [variant for variant in variants if not is_null(variant)]
        if any(isinstance(variant, Anything) for variant in others):
            return Annotation({})
        if len(others) < 2:
            found = self.annotation(others[0] if others else Nothing(), name)
        else:
            schemas = [self._inner(variant, name) for variant in others]
            found = Annotation({"anyOf": schemas})
            if tag := self._tag(others):
                found = found.marked(f"Field(discriminator={literal(tag)})")
        if len(others) in (0, len(variants)):
            return found
        if found.before or found.after or checked_limits(others[0]):
            return found.within("", " | None")
        return Annotation(
            {"anyOf": [*found.schema.get("anyOf", [found.schema]), {"type": "null"}]}
        )

    def _tag(self, variants: Sequence[Type]) -> str | None:
        """The field that tells these classes apart, so that pydantic tries only one."""
        defs = self._defs
        classes = [defs[v.name] if isinstance(v, Ref) else v for v in variants]
        if not all(isinstance(node, Object) for node in classes):
            return None
        found = [
            {
                field.name: field.type.values
                for field in node.fields
                if field.required and isinstance(field.type, Enum)
            }
            for node in classes
            if isinstance(node, Object)
        ]
        for key in found[0]:
            values = [value for own in found for value in own.get(key, [None])]
            texts = all(isinstance(value, str) for value in values)
            plain = key.isascii() and key.isidentifier() and key[0].islower()
            if (
                texts
                and plain
                and key not in RESERVED_FIELDS
                and len(set(values)) == len(values)
            ):
                return key
        return None


def _named(name: str, kind: str = "string") -> dict[str, Any]:
    return {"type": kind, "customTypePath": f"types.{name}"}
