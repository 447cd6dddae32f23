"""The classes and aliases of a toolset's module, in an order that Python can run."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

from ...ir import Anything, Field, Nothing, Object, Scalar, ToolsetSpec, Type
from ...ir.queries import kinds, leaves, references, resolved
from ...jsonschema.graph import components, in_cycles
from ...names import RESERVED_FIELDS, class_part, python_names
from .annotations import Annotation, Annotator
from .source_text import docstring, literal


@dataclass(frozen=True)
class Slot:
    """A field, or the value of an alias."""

    annotation: Annotation
    docstring: str = ""


@dataclass(frozen=True)
class Declaration:
    name: str
    form: str
    """A class's base. For an alias: "plain"; "opaque", which pydantic builds only once; or
    "quoted", if it uses names that are not yet defined where it stands."""
    docstring: str
    slots: tuple[Slot, ...]


class Declarer:
    def __init__(self, toolset: ToolsetSpec) -> None:
        self._toolset, self._defs = toolset, toolset.defs
        self._annotator = Annotator(toolset.defs)
        self._roots = {tool.parameters.name for tool in toolset.tools}
        results = (tool.returns.name for tool in toolset.tools if tool.returns)
        self._starts = [*toolset.exported, *self._roots, *results]
        order = {name: index for index, name in enumerate(toolset.defs)}
        self._starts.sort(key=order.__getitem__)

    def declarations(self) -> Iterator[Declaration]:
        """Each after those that it uses. In a cycle classes go first: annotations are lazy."""
        for group in components(self._starts, self._uses):
            names = [name for name in group if name not in self._toolset.imported]
            aliases = dict.fromkeys(name for name in names if not self._is_class(name))

            def eager(name: str, among: dict[str, None] = aliases) -> list[str]:
                return [used for used in self._uses(name) if used in among]

            looping = in_cycles(aliases, eager)
            ordered = (name for found in components(aliases, eager) for name in found)
            for name in (*(name for name in names if name not in aliases), *ordered):
                known = len(self._annotator.hoisted)
                made = (
                    self._alias(name, looping, len(group) > 1)
                    if name in aliases
                    else self._class(name, names)
                )
                inner = islice(self._annotator.hoisted.items(), known, None)
                lazy = (
                    self._toolset.circular or len(group) > 1 or name in self._uses(name)
                )
                for private, annotation in inner:
                    yield _alias(private, annotation, "", lazy, lazy)
                yield made

    def _uses(self, name: str) -> list[str]:
        return [] if name in self._toolset.imported else references(self._defs[name])

    def _is_class(self, name: str) -> bool:
        node = self._defs[name]
        return isinstance(node, Object) and bool(
            node.fields or name in self._roots or isinstance(node.rest, Nothing | None)
        )

    def _alias(self, name: str, looping: set[str], recurses: bool) -> Declaration:
        node, imported = self._defs[name], self._toolset.imported
        used = references(node)
        quoted = name in looping or (
            self._toolset.circular and any(n in imported for n in used)
        )
        # pydantic writes a plain alias out wherever it is used, which doubles with each level.
        aliases = (found for found in used if not self._is_class(found))
        stacked = any(
            not self._is_class(below)
            for found in aliases
            for below in references(self._defs[found])
        )
        annotation = self._annotator.annotation(node, name)
        opaque = quoted or recurses or stacked or annotation.schema == {"type": "null"}
        return _alias(
            name, annotation, docstring(node.info.description), opaque, quoted
        )

    def _class(self, name: str, cycle: list[str]) -> Declaration:
        node = self._defs[name]
        assert isinstance(node, Object)
        # A field's name would hide a type of that name from the annotations below it.
        reserved = RESERVED_FIELDS.union(references(node))
        attributes = python_names((f.name for f in node.fields), reserved, "field")
        slots = [self._field(name, f, attributes[f.name], cycle) for f in node.fields]
        if not isinstance(node.rest, Anything | Nothing | None):
            others = self._annotator.annotation(Object((), node.rest), name)
            slots.append(
                Slot(others.within("__pydantic_extra__: ", " = Field(init=False)"))
            )
        base = "Model" if isinstance(node.rest, Nothing) else "OpenModel"
        return Declaration(
            name, base, docstring(node.info.description, 4), tuple(slots)
        )

    def _field(
        self, owner: str, field: Field, attribute: str, cycle: list[str]
    ) -> Slot:
        stem = owner + (class_part(field.name) or "Field")
        found = self._annotator.annotation(field.type, stem)
        value = "" if field.required else self._default(field.type, cycle)
        if not (field.required or value):
            if "null" in kinds(field.type, self._defs):
                found, value = found.within("OrAbsent[", "]"), "ABSENT"
            else:
                found, value = found.within("Omittable[", "]"), "None"
        if attribute != field.name:
            found = found.marked(f"Field(alias={literal(field.name)})")
        statement = found.within(f"{attribute}: ", value and f" = {value}")
        return Slot(statement, docstring(field.type.info.description, 4))

    def _default(self, node: Type, cycle: list[str]) -> str:
        """The field's default as Python; empty if it has none."""
        annotations = dict(node.info.annotations)
        if "default" not in annotations:
            return ""
        value = annotations["default"]
        if isinstance(value, (dict, list)):
            # An object of the class's own kind would have this default in it again, for ever.
            if _holds_object(value) and set(references(node)).intersection(cycle):
                return ""
            return f"Field(default={literal(_whole(value))}, validate_default=True)"
        found = (resolved(leaf, self._defs) for leaf in leaves(node, self._defs))
        real = any(isinstance(n, Scalar) and n.kind == "number" for n in found)
        return literal(value if real else _whole(value))


def _alias(
    name: str, found: Annotation, text: str, opaque: bool, quoted: bool
) -> Declaration:
    form = "quoted" if quoted else "opaque" if opaque else "plain"
    return Declaration(name, form, text, (Slot(found),))


def _holds_object(value: Any) -> bool:
    return isinstance(value, dict) or (
        isinstance(value, list) and any(map(_holds_object, value))
    )


def _whole(value: Any) -> Any:
    """With each 1.0 as 1, which an `int` field takes too."""
    if isinstance(value, dict):
        return {key: _whole(member) for key, member in value.items()}
    if isinstance(value, list):
        return [_whole(member) for member in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value
