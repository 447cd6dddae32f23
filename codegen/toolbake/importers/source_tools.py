"""What a source holds, between reading it and writing the spec."""

import json
from collections.abc import (
    Callable,
    Collection,
    Container,
    Iterable,
    Iterator,
    Sequence,
)
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, TypeAlias

from ..diagnostics import Diagnostic, Failure, Mark, Severity
from ..diagnostics.ids import IMPORT_IDS
from ..documents import Map, Seq, plain
from ..jsonschema.graph import reachable
from ..jsonschema.keywords import IN_PLACE, map_under, walk
from ..runtime.core.schema_validator import compile_schema

Schema: TypeAlias = dict[str, Any]

SIDES = ("parameters", "returns")
"""The keys of a tool that hold a schema."""

_OF_THE_VALUE = IN_PLACE - {"not", "if"}


@dataclass(eq=False)
class Definition:
    """The target of a reference. A `$ref` holds this object until names are chosen."""

    name: str
    owner: str = ""  # a prefix for the name, if another type has taken that
    schema: Any = True
    notes: list[Diagnostic] = field(default_factory=list)
    python_class: str = ""  # MODULE:NAME of the user's class that it was read from


class TaggedBranches(list[Any]):
    """Those of a union with a `discriminator`, which says that each value has the key `tag`."""

    def __init__(self, branches: list[Any], tag: str) -> None:
        super().__init__(branches)
        self.tag = tag


def referenced(schema: Any) -> Iterator[Definition]:
    """The definitions that the schema itself names, with repeats."""
    return (node["$ref"] for node in walk(schema) if "$ref" in node)


def used_by(schemas: Iterable[Any]) -> list[Definition]:
    """Every definition that the schemas lead to, directly or not, nearest first."""
    starts = (target for schema in schemas for target in referenced(schema))
    return reachable(starts, lambda definition: referenced(definition.schema))


def applied(schema: Any) -> Iterator[Schema]:
    """The schema, and all that its references, unions and intersections lead to."""
    todo, seen = [schema], set()
    while todo:
        for node in walk(todo.pop(), _OF_THE_VALUE):
            yield node
            if "$ref" in node and node["$ref"] not in seen:
                seen.add(node["$ref"])
                todo.append(node["$ref"].schema)


def with_properties(
    schema: Any, names: Collection[str], change: Callable[[str, Any], Schema]
) -> Any:
    """A copy of an object's schema, with what `change` gives in place of each of these properties.

    A type on the way is copied too, since it may have other uses.
    """
    copies: dict[Definition, Definition] = {}

    def changed(node: Any) -> Any:
        listed = (key for each in applied(node) for key in each.get("properties", ()))
        if not any(key in names for key in listed):
            return node
        node = {
            key: map_under(key, value, changed) if key in _OF_THE_VALUE else value
            for key, value in node.items()
        }
        if target := node.get("$ref"):
            if target not in copies:
                copies[target] = replace(target, python_class="")
                copies[target].schema = changed(target.schema)
            node["$ref"] = copies[target]
        if own := node.get("properties"):
            node["properties"] = {}
            for key in own:
                node["properties"] |= (
                    change(key, own[key]) if key in names else {key: own[key]}
                )
        return node

    return changed(schema)


def nodes_of(schemas: Sequence[Any]) -> list[Schema]:
    """Every mapping in the schemas, and in the definitions that they lead to."""
    roots = (*schemas, *(definition.schema for definition in used_by(schemas)))
    return [node for root in roots for node in walk(root)]


@dataclass(frozen=True)
class SourceTool:
    """`entry` is the tool's mapping in the spec.

    An error in `notes` leaves the tool out; one in `result_notes`, only its `returns`.
    """

    name: str
    mark: Mark
    entry: dict[str, Any]
    notes: tuple[Diagnostic, ...] = ()
    result_notes: tuple[Diagnostic, ...] = ()
    is_mcp: bool = False  # so annotations were expected, to give its effect

    @property
    def tags(self) -> list[str]:
        return list(self.entry.get("tags", ()))

    @property
    def schemas(self) -> list[Any]:
        return [self.entry[side] for side in SIDES if side in self.entry]

    def without(self, *keys: str) -> "SourceTool":
        return replace(self, entry=without(self.entry, keys))


@dataclass(frozen=True)
class SourceTools:
    tools: tuple[SourceTool, ...]
    notes: tuple[Diagnostic, ...] = ()
    description: str = ""
    name: str = ""  # the toolset's, if the user gives none
    closes_arguments: bool = False  # its server may ignore a misspelt key
    defaults: Schema = field(default_factory=dict)  # policy that its tools share


class Place(NamedTuple):
    """A position in the source. `say` adds a message about it to its tool's `notes`."""

    mark: Mark
    notes: list[Diagnostic]
    trail: tuple[str, ...] = ()

    def at(self, container: Any, key: Any) -> "Place":
        """The place of `container[key]`. Values built in memory keep the outer mark."""
        mark = self.mark
        if isinstance(container, Map):
            mark = container.key_marks.get(key, mark)
        elif isinstance(container, Seq):
            mark = container.marks[key]
        return Place(mark, self.notes, (*self.trail, str(key)))

    def say(self, id: str, message: str, fix: str = "") -> None:
        severity: Severity = IMPORT_IDS[id][0]
        if severity == "error" and self.trail:
            message = f"{message} (at {'/'.join(self.trail[-6:])})"
        self.notes.append(Diagnostic(id, message, self.mark, fix, severity))


def bad_source(message: str, mark: Mark | None, fix: str) -> Failure:
    return Failure(Diagnostic("import-bad-source", message, mark, fix))


def bad_record(message: str, mark: Mark | None, fix: str) -> Failure:
    return Failure(Diagnostic("import-bad-record", message, mark, fix))


def shown(value: Any) -> str:
    """A value as a message quotes it: short, whatever its size."""
    if isinstance(value, dict | list):
        return "a mapping" if isinstance(value, dict) else "a list"
    if isinstance(value, str):
        return f'"{value[:77]}..."' if len(value) > 80 else f'"{value}"'
    return "null" if value is None else str(value).lower()[:80]


def text_of(container: Any, key: str) -> str:
    """`container[key]` if that is text, else nothing."""
    value = container.get(key) if isinstance(container, dict) else None
    return value if isinstance(value, str) else ""


def mapping_of(container: Any, key: str) -> dict[str, Any]:
    """`container[key]` if that is a mapping, else an empty one."""
    value = container.get(key) if isinstance(container, dict) else None
    return value if isinstance(value, dict) else {}


def list_of(container: Any, key: str) -> list[Any]:
    """`container[key]` if that is a list, else an empty one."""
    value = container.get(key) if isinstance(container, dict) else None
    return value if isinstance(value, list) else []


def without(mapping: dict[str, Any], keys: Container[str]) -> dict[str, Any]:
    return {key: value for key, value in mapping.items() if key not in keys}


def scalars_in(value: Any) -> Iterator[Any]:
    """The keys and the plain values of JSON data, at any depth."""
    if isinstance(value, dict | list):
        for part in (*value, *value.values()) if isinstance(value, dict) else value:
            yield from scalars_in(part)
    else:
        yield value


def valid_default(schema: Any) -> tuple[Any] | tuple[()]:
    """The schema's default, or its target's, if there is one and the schema takes it."""
    if not isinstance(schema, dict):
        return ()
    target = schema["$ref"].schema if "$ref" in schema else {}
    holder = schema if "default" in schema else target
    if not isinstance(holder, dict) or "default" not in holder:
        return ()
    names = {each: str(n) for n, each in enumerate(used_by([schema]))}
    whole = {**schema, "$defs": {name: each.schema for each, name in names.items()}}
    text = json.dumps(whole, default=lambda each: f"#/$defs/{names[each]}")
    try:
        is_valid = compile_schema(json.loads(text)).is_valid(plain(holder["default"]))
    except ValueError:  # the schema is malformed, which the reader has reported
        return ()
    return (holder["default"],) if is_valid else ()


def has_host_field(schema: Schema) -> bool:
    """Whether one of the object's properties is the host's to give, or hidden."""
    fields = schema.get("properties", {}).values()
    return any(
        isinstance(each, dict) and ("valueFrom" in each or "hidden" in each)
        for each in fields
    )
