"""The classes and aliases of a toolset, as named schemas, in an order that Python can run."""

from collections.abc import Iterator
from functools import cache
from itertools import islice
from typing import Any, NamedTuple

from ...ir import Anything, Field, Nothing, Object, Scalar, ToolsetSpec, Type
from ...ir.queries import kinds, leaves, references, resolved
from ...jsonschema.graph import components, in_cycles
from ...names import class_part, unique
from .annotations import Annotation, Annotator
from .naming import RESERVED_FIELDS, attribute_names
from .real_types import RealTypes


class Declaration(NamedTuple):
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

    def declarations(self) -> Iterator[Declaration]:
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

    def _alias(self, name: str, looping: bool, in_cycle: bool) -> Declaration:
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

    def _class(self, name: str, cycle: list[str]) -> Declaration:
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
            data["other_keys"] = key = _unused_key(attributes)
            properties[key] = others.schema
        data["has_host_fields"] = any(field.host for field in node.fields)
        open_base = "_AliasedModel" if renamed else "_OpenModel"
        base = "_Model" if isinstance(node.rest, Nothing) else open_base
        schema = {
            "type": "object",
            "description": node.info.description,
            "customBasePath": f"types.{base}",
            "properties": properties,
        }
        return Declaration(name, schema, renamed, data)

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
) -> Declaration:
    """`form` is "plain"; "opaque", which pydantic builds only once; or "quoted", which may use
    names that are not yet defined where it stands."""
    schema = {**annotation.schema, "description": description}
    return Declaration(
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
