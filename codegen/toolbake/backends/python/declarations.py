"""A toolset's classes and aliases, as JSON Schemas that datamodel-code-generator annotates exactly.

The generator sees none of the user's keywords but those that pydantic checks exactly, and it has
no name to choose: another type is given by its name, never by `$ref`.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import islice
from typing import Any, NamedTuple, assert_never

from ...ir import (
    Anything,
    Array,
    Defs,
    Enum,
    Field,
    Nothing,
    Object,
    Pairs,
    Ref,
    Scalar,
    Text,
    ToolsetSpec,
    Type,
    Union,
)
from ...ir.queries import (
    discriminator,
    distinct,
    is_null,
    kinds,
    leaves,
    references,
    resolved,
)
from ...jsonschema.graph import components, in_cycles
from ...names import class_part, unique
from ...runtime.core.json_data import json_type, kind_of
from .exactness import checked_limits, is_literal, is_tuple
from .naming import RESERVED_FIELDS, attribute_names
from .package import prelude_names
from .real_types import RealTypes
from .source_text import literal

# The type of an enum's members that `Literal` cannot hold, by their JSON type.
_WIDER_TYPES: dict[str, Type] = {
    "integer": Scalar("integer"),
    "number": Scalar("number"),
    "object": Object((), Anything()),
    "array": Array(Anything()),
}


HELPERS = frozenset([*prelude_names(), "_Checks", "_HOMES", "_TOOLSET", "_Tools"])
"""The private names that a toolset's module uses for itself."""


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


class TypeDeclaration(NamedTuple):
    """One class or alias, for datamodel-code-generator. It is all JSON data."""

    name: str
    schema: dict[str, Any]
    attributes: dict[str, str]
    """The attribute of each property that cannot keep its name."""
    template_data: dict[str, Any]
    """What templates/models needs besides the schema."""


class Declarer:
    def __init__(self, toolset: ToolsetSpec, real: RealTypes) -> None:
        self._toolset, self._defs = toolset, toolset.defs
        self._annotator = Annotator(toolset.defs, real)
        self._real = real
        self._parameters = {tool.parameters.name for tool in toolset.tools}
        self._references = cache(lambda name: references(self._defs[name]))

    def declarations(self) -> Iterator[TypeDeclaration]:
        """Each after those that it uses. In a cycle classes go first: annotations are lazy."""
        toolset = self._toolset
        results = (tool.returns.name for tool in toolset.tools if tool.returns)
        wanted = {*toolset.exported, *self._parameters, *results}
        for group in components((n for n in self._defs if n in wanted), self._uses):
            names = [name for name in group if name not in toolset.imported]
            aliases = dict.fromkeys(name for name in names if not self._is_class(name))

            def aliases_used(name: str, among: dict[str, None] = aliases) -> list[str]:
                return [used for used in self._uses(name) if used in among]

            looping = in_cycles(aliases, aliases_used)
            ordered = (n for cycle in components(aliases, aliases_used) for n in cycle)
            for name in (*(name for name in names if name not in aliases), *ordered):
                private = self._annotator.private_aliases
                known = len(private)
                declaration = (
                    self._alias(name, name in looping, len(group) > 1)
                    if name in aliases
                    else self._class(name, names)
                )
                lazy = toolset.circular or len(group) > 1 or name in self._uses(name)
                for inner in reversed(
                    [*islice(reversed(private), len(private) - known)]
                ):
                    yield _alias(inner, private[inner], "quoted" if lazy else "plain")
                yield declaration._replace(name=self._real.declared_name(name))

    def _uses(self, name: str) -> list[str]:
        return [] if name in self._toolset.imported else self._references(name)

    def _is_class(self, name: str) -> bool:
        node = self._defs[name]
        return isinstance(node, Object) and bool(
            node.fields
            or name in self._parameters
            or isinstance(node.rest, Nothing | None)
        )

    def _alias(self, name: str, looping: bool, in_cycle: bool) -> TypeDeclaration:
        node, used = self._defs[name], self._references(name)
        annotation = self._annotator.annotation(node, name)
        # pydantic writes a plain alias out wherever it is used, which doubles with each level.
        stacked = any(
            not self._is_class(below)
            for alias in used
            if not self._is_class(alias)
            for below in self._references(alias)
        )
        if looping or (self._toolset.circular and self._toolset.imported.keys() & used):
            form = "quoted"
        elif in_cycle or stacked or annotation.schema == {"type": "null"}:
            form = "opaque"
        else:
            form = "plain"
        return _alias(name, annotation, form, node.info.description)

    def _class(self, name: str, cycle: list[str]) -> TypeDeclaration:
        node = self._defs[name]
        assert isinstance(node, Object)
        # A field's name would hide a type of that name from the annotations below it.
        reserved = RESERVED_FIELDS.union(self._references(name))
        attributes = attribute_names((f.name for f in node.fields), reserved, "field")
        renamed = {key: value for key, value in attributes.items() if key != value}
        properties, extras = {}, {}
        for field in node.fields:
            properties[field.name], extras[field.name] = self._field(
                name, field, field.name in renamed, cycle
            )
        data: dict[str, Any] = {"extras": extras}
        if not isinstance(node.rest, Anything | Nothing | None):
            others = self._annotator.annotation(Object((), node.rest), name)
            key = _unused_key(attributes)
            properties[key], extras[key] = others.schema, {"other_keys": True}
        data["has_host_fields"] = any(field.host for field in node.fields)
        open_base = "_AliasedModel" if renamed else "_OpenModel"
        base = "_Model" if isinstance(node.rest, Nothing) else open_base
        schema = {
            "type": "object",
            "description": node.info.description,
            "customBasePath": f"types.{base}",
            "properties": properties,
        }
        return TypeDeclaration(name, schema, renamed, data)

    def _field(
        self, owner: str, field: Field, renamed: bool, cycle: list[str]
    ) -> tuple[dict[str, Any], dict[str, Any]]:
        """Its schema, and what the template adds to it."""
        node, stem = field.type, owner + (class_part(field.name) or "Field")
        annotation = self._annotator.annotation(node, stem)
        default = {} if field.required else self._default(node, cycle)
        wrapper = ""
        if not (field.required or default):
            nullable = "null" in kinds(node, self._defs)
            wrapper = "_OrAbsent" if nullable else "_Omittable"
        # pydantic reads `alias` and `repr` only outside a wrapper, and constraints only inside.
        # The generator writes them all in one `Field`, so the constraints move to an alias.
        outside = bool((renamed or field.host) and (wrapper or annotation.or_none))
        if outside and annotation.constrained:
            annotation = Annotation(self._annotator.aliased(annotation, stem))
        schema = {**annotation.schema, **default, "description": node.info.description}
        if field.host:
            schema["repr"] = False
        extra = {**_additions(annotation), "wrapper": wrapper, "outside": outside}
        if default:
            value = default["default"]
            converted = value is not None and self._real.converts(node)
            validated = converted or isinstance(value, (dict, list))
            extra["default"] = "validated" if validated else "plain"
        return schema, {key: value for key, value in extra.items() if value}

    def _default(self, node: Type, cycle: list[str]) -> dict[str, Any]:
        """`{"default": value}`; empty if the field has none that a class can hold."""
        annotations = dict(node.info.annotations)
        if "default" not in annotations:
            return {}
        value = annotations["default"]
        if isinstance(value, (dict, list)):
            # An object of the class's own kind would have this default in it again, for ever.
            endless = _holds_object(value) and set(references(node)).intersection(cycle)
            return {} if endless else {"default": _with_ints(value)}
        types = (resolved(leaf, self._defs) for leaf in leaves(node, self._defs))
        real = any(isinstance(n, Scalar) and n.kind == "number" for n in types)
        return {"default": value if real else _with_ints(value)}


def _alias(
    name: str, annotation: Annotation, form: str, description: str = ""
) -> TypeDeclaration:
    """`form` is "plain"; "opaque", which pydantic builds only once; or "quoted", which may use
    names that are not yet defined where it stands."""
    schema = {**annotation.schema, "description": description}
    return TypeDeclaration(
        name, schema, {}, {"form": form, "extra": _additions(annotation)}
    )


def _additions(annotation: Annotation) -> dict[str, Any]:
    return {"metadata": annotation.metadata, "or_none": annotation.or_none}


def _unused_key(attributes: dict[str, str]) -> str:
    return unique("other_keys", {*attributes, *attributes.values()})


def _holds_object(value: Any) -> bool:
    return isinstance(value, dict) or (
        isinstance(value, list) and any(map(_holds_object, value))
    )


def _with_ints(value: Any) -> Any:
    """With each 1.0 as 1, which an `int` field takes too."""
    if isinstance(value, dict):
        return {key: _with_ints(member) for key, member in value.items()}
    if isinstance(value, list):
        return [_with_ints(member) for member in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value
