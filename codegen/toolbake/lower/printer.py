"""Prints a lowered type as JSON Schema, in a dialect's spelling. It drops nothing: passes do."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, assert_never

from ..ir import (
    NO_INFO,
    Anything,
    Array,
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
from ..ir.queries import KINDS, is_null
from ..ir.rewrite import merge_info, with_notes, with_outer_info
from ..names import definition_pointer, wire_definition
from ..runtime.core.explain import LIMITS
from ..runtime.core.json_data import kind_of
from ..runtime.core.plans import OMIT
from .dialect import Dialect

_NULL = Scalar("null")


def description(info: Info) -> str:
    if not info.notes:
        return info.description
    return "\n".join(filter(None, (info.description, *info.notes)))


@dataclass(frozen=True)
class Printer:
    dialect: Dialect
    pointer: Callable[[str], str] = definition_pointer

    def document(self, shape: Shape) -> dict[str, Any]:
        schema = self.schema(shape.root)
        if isinstance(shape.root, Object):
            schema.setdefault("properties", {})
        defs = {wire_definition(name): self.schema(d) for name, d in shape.defs.items()}
        return {**schema, "$defs": defs} if defs else schema

    def schema(self, node: Type) -> dict[str, Any]:
        match node:
            case Anything():
                listed = self.dialect.lists_any_type
                schema: dict[str, Any] = {"type": sorted(KINDS)} if listed else {}
            case Nothing():
                schema = {"not": {}}
            case Scalar(kind):
                schema = {"type": kind}
            case Text():
                schema = {"type": "string"}
            case Enum(values):
                schema = self._enum(values)
            case Array():
                schema = self._array(node)
            case Pairs(value):
                pair = (
                    Field("key", Scalar("string"), True),
                    Field("value", value, True),
                )
                schema = self._array(Array(Object(pair, None)))
            case Object():
                schema = self._object(node)
            case Union():
                return self._union(node)
            case Ref(name):
                schema = {"$ref": self.pointer(name)}
                if self.dialect.bare_references and node.info != NO_INFO:
                    schema = {"anyOf": [schema]}
            case _:
                assert_never(node)
        return _with_info(schema, node.info)

    def _enum(self, values: tuple[Any, ...]) -> dict[str, Any]:
        kinds = set(map(kind_of, values))
        kinds -= {"integer"} if "number" in kinds else set()
        # A container's type would call for `items` or `properties` too.
        typed = len(kinds) == 1 and not kinds & {"object", "array"}
        schema: dict[str, Any] = {"type": kinds.pop()} if typed else {}
        # `enum` is understood wherever `const` is, and in more places.
        single = len(values) == 1 and "enum" not in self.dialect.keywords
        return (
            {**schema, "const": values[0]}
            if single
            else {**schema, "enum": list(values)}
        )

    def _array(self, node: Array) -> dict[str, Any]:
        schema: dict[str, Any] = {"type": "array"}
        if node.prefix:
            schema["prefixItems"] = [self.schema(member) for member in node.prefix]
        # A tuple that allows no further item has a `maxItems` that says so.
        items = {} if isinstance(node.item, Nothing) else self._member(node.item)
        return (
            {**schema, "items": items} if items or self.dialect.needs_items else schema
        )

    def _member(self, node: Type) -> dict[str, Any]:
        """Of a list's items or a map's values, where any value needs no schema."""
        return {} if node == Anything() else self.schema(node)

    def _object(self, node: Object) -> dict[str, Any]:
        dialect, fields, rest = self.dialect, node.fields, node.rest
        if node.rest_key is not None and rest is not None:
            others = with_notes(Pairs(rest), "Any other keys, each with its value.")
            fields, rest = (*fields, Field(node.rest_key, others, True)), None
        schema: dict[str, Any] = {"type": "object"}
        if fields or dialect.needs_properties:
            schema["properties"] = {
                field.key: self.schema(_wire_type(field)) for field in fields
            }
        required = [f.key for f in fields if f.required or f.absent != "omitted"]
        if required or dialect.all_required:
            schema["required"] = required
        if isinstance(rest, Nothing) or (rest is None and dialect.closes_objects):
            schema["additionalProperties"] = False
        elif rest is not None and "additionalProperties" in dialect.keywords:
            values = self._member(rest)
            if values or fields or dialect.closed_by_default:
                schema["additionalProperties"] = values or True
        return schema

    def _union(self, node: Union) -> dict[str, Any]:
        dialect, info = self.dialect, node.info
        variants = [variant for variant in node.variants if not is_null(variant)]
        nulls = [variant for variant in node.variants if is_null(variant)]
        if "nullable" in dialect.keywords and nulls and variants:
            info = merge_info(info, nulls[0].info)
        else:
            variants, nulls = list(node.variants), []
        if len(variants) == 1 or dialect.bare_unions:
            variants[0], info = with_outer_info(info, variants[0]), NO_INFO
        printed = [self.schema(variant) for variant in variants]
        if nulls:
            printed[0]["nullable"] = True
        if len(printed) == 1:
            return printed[0]
        if "anyOf" not in dialect.keywords or (
            dialect.type_lists and _fit_a_type_list(printed)
        ):
            merged = {key: value for schema in printed for key, value in schema.items()}
            return _with_info({**merged, "type": [s["type"] for s in printed]}, info)
        exclusive = node.exclusive and "oneOf" in dialect.keywords
        return _with_info({"oneOf" if exclusive else "anyOf": printed}, info)


def _wire_type(field: Field) -> Type:
    """A field's type, widened by the value that the model writes to leave it out."""
    node = field.type
    if field.absent == "omitted":
        return node
    docs = Info(node.info.description, node.info.annotations, notes=node.info.notes)
    node = replace(node, info=Info(limits=node.info.limits, rules=node.info.rules))
    if field.absent == "wrapped":
        wrapper = Object((Field("value", node, True),), None)
        return Union((wrapper, Enum((OMIT,))), False, docs)
    variants = (
        node.variants if isinstance(node, Union) and node.info == NO_INFO else (node,)
    )
    return Union((*variants, _NULL), False, docs)


def _fit_a_type_list(printed: list[dict[str, Any]]) -> bool:
    """Whether variants can be one schema, as in `{type: [string, "null"], maxLength: 4}`."""
    types = [schema.get("type") for schema in printed]
    scalars = {"string", "integer", "number", "boolean", "null"}
    if not all(isinstance(t, str) and t in scalars for t in types) or len(
        set(types)
    ) < len(types):
        return False
    constrained = [schema for schema in printed if len(schema) > 1]
    if not constrained:
        return True
    own = constrained[0].keys() - {"type"}
    return (
        len(constrained) == 1 and len(types) == 2 and "null" in types and own <= LIMITS
    )


def _with_info(schema: dict[str, Any], info: Info) -> dict[str, Any]:
    if text := description(info):
        text = "\n".join(filter(None, (text, schema.pop("description", ""))))
        first = {"type": schema["type"]} if "type" in schema else {}
        schema = {**first, "description": text, **schema}
    for extra in (
        *({key: value} for key, value in info.limits),
        *(r.schema for r in info.rules),
    ):
        if schema.keys() & extra.keys():
            schema["allOf"] = [*schema.get("allOf", ()), extra]
        else:
            schema.update(extra)
    schema.update(info.annotations)
    return schema
