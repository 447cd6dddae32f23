"""What a spec means, as closed unions of frozen values.

A `Type` holds every value that its schema allows. Whatever else the schema demands stays with
it, in `Info.limits` and `Info.rules`, so that it can be printed, put in words or enforced.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

from ..diagnostics import Mark
from ..runtime.core.policy import Policy
from .cases import Case
from .http import HttpRoute

Keywords: TypeAlias = tuple[tuple[str, Any], ...]
PathStep: TypeAlias = str | int | None
"""Into a value: a key, a position in a tuple, or None for every member of a list or a map."""

DEPRECATED = "This tool is deprecated."


@dataclass(frozen=True, slots=True)
class Rule:
    """A demand that no type expresses, such as `if` or `not`. Its `$ref`s are definition names."""

    schema: dict[str, Any]
    standalone: bool = True
    """False if its meaning depends on the keywords that stood beside it."""


@dataclass(frozen=True, slots=True)
class Host:
    """Marks the type of a field that the model neither sees nor sets."""

    value_from: str | None = None
    """The name under which the host gives the value; None if the field is just `hidden`."""


@dataclass(frozen=True, slots=True)
class Info:
    """All that a schema says of a value besides its type."""

    description: str = ""
    annotations: Keywords = ()
    """title, default, examples, deprecated, readOnly, writeOnly."""
    limits: Keywords = ()
    """Bounds, patterns and formats. A keyword may come more than once."""
    rules: tuple[Rule, ...] = ()
    notes: tuple[str, ...] = ()
    """Sentences that lowering adds to the description."""
    where: str = field(default="", compare=False)
    """The field's path, for reports: `filter.tags[]`."""
    mark: Mark | None = field(default=None, compare=False, repr=False)
    enum_from: str = ""
    """On a string or an integer: the name under which the host lists its values."""
    host: Host | None = None


NO_INFO = Info()


@dataclass(frozen=True, slots=True)
class Anything:
    info: Info = NO_INFO


@dataclass(frozen=True, slots=True)
class Nothing:
    info: Info = NO_INFO
    forbidden: bool = False
    """The spec says so outright, with `false`."""


@dataclass(frozen=True, slots=True)
class Scalar:
    kind: str
    """string, integer, number, boolean or null."""
    info: Info = NO_INFO


@dataclass(frozen=True, slots=True)
class Enum:
    values: tuple[Any, ...]
    info: Info = NO_INFO


@dataclass(frozen=True, slots=True)
class Array:
    item: Type
    prefix: tuple[Type, ...] = ()
    info: Info = NO_INFO


@dataclass(frozen=True, slots=True)
class Field:
    name: str
    type: Type
    required: bool
    alias: str | None = None
    """Lowered: its name on the wire, if that differs."""
    absent: Literal["omitted", "null", "wrapped"] = "omitted"
    """Lowered: how the model says that it is left out."""

    @property
    def key(self) -> str:
        return self.name if self.alias is None else self.alias

    @property
    def host(self) -> Host | None:
        return self.type.info.host


@dataclass(frozen=True, slots=True)
class Object:
    fields: tuple[Field, ...]
    rest: Type | None
    """The type of other keys; None if the schema lists its keys and is silent on others."""
    info: Info = NO_INFO
    rest_key: str | None = None
    """Lowered: the field that carries the other keys as pairs."""


@dataclass(frozen=True, slots=True)
class Union:
    variants: tuple[Type, ...]
    exclusive: bool = False
    info: Info = NO_INFO


@dataclass(frozen=True, slots=True)
class Ref:
    name: str
    info: Info = NO_INFO


@dataclass(frozen=True, slots=True)
class Text:
    """Lowered: a value written as JSON text. `inner` stays as the spec has it."""

    inner: Type
    info: Info = NO_INFO


@dataclass(frozen=True, slots=True)
class Pairs:
    """Lowered: a map written as a list of keys and values."""

    value: Type
    info: Info = NO_INFO


Type: TypeAlias = (
    Anything | Nothing | Scalar | Enum | Array | Object | Union | Ref | Text | Pairs
)
Defs: TypeAlias = Mapping[str, Type]


@dataclass(frozen=True, slots=True)
class Shape:
    """A type with the definitions that it refers to. Each object that lists keys is a definition."""

    root: Type
    defs: Defs


@dataclass(frozen=True, slots=True)
class Part:
    """A tool's `parameters` or `returns`."""

    name: str
    """The name of its definition, which is also its class's."""
    shape: Shape
    schema: dict[str, Any]
    """The exact meaning, as one document: `closed` applied, every `$ref` into its own `$defs`."""
    shares_definitions: bool = False
    """Whether its `$defs` are the same in every such part of the toolset, and are stored once."""


@dataclass(frozen=True, slots=True)
class HostField:
    """A `valueFrom` or `hidden` property, by its place in a call."""

    path: tuple[PathStep, ...]
    """It ends with the property's key."""
    value_from: str | None
    default: tuple[Any] | tuple[()]
    """The value of a hidden property, if it has one."""
    schema: dict[str, Any]
    """What the value must meet, as one document."""


@dataclass(frozen=True, slots=True)
class EnumSlot:
    """An `enumFrom`, by its place in the offered schema."""

    name: str
    kind: Literal["string", "integer"]
    nullable: bool
    pointer: tuple[str | int, ...]
    """The steps to its subschema, such as `("properties", "category")`."""


@dataclass(frozen=True, slots=True)
class McpRoute:
    name: str
    """The tool's name on the server that calls are forwarded to."""


@dataclass(frozen=True, slots=True)
class ToolSpec:
    key: str
    """As the spec lists it."""
    name: str
    """With the file's prefix."""
    title: str
    description: str
    parameters: Part
    """What the handler gets."""
    offered: Part
    """What the model sees and writes: `parameters` without the host's fields."""
    returns: Part | None
    examples: tuple[Any, ...]
    policy: Policy
    defer: bool
    mark: Mark
    marks: Mapping[str, Mark]
    """Where each key that the spec gave, itself or in `defaults`, stands."""
    tags: tuple[str, ...] = ()
    aliases: tuple[str, ...] = ()
    """Old names, with the file's prefix."""
    deprecated: str = ""
    keep: tuple[tuple[str, ...], ...] = ()
    """The paths of a result that the model gets; none means all of it."""
    http: HttpRoute | None = None
    mcp: McpRoute | None = None
    host_fields: tuple[HostField, ...] = ()
    enum_slots: tuple[EnumSlot, ...] = ()
    approval_when: dict[str, Any] | None = None
    """The calls that need approval, as one document, if the policy's `approval` is "when"."""


@dataclass(frozen=True, slots=True)
class ToolsetSpec:
    """A spec file. One with no tools only shares types."""

    name: str
    file: str
    """Its path below the specs folder."""
    description: str
    keywords: tuple[str, ...]
    tools: tuple[ToolSpec, ...]
    defs: Defs
    """By class name."""
    offered_defs: Defs
    """The same, without the host's fields."""
    exported: tuple[str, ...]
    """The file's own `$defs`."""
    definitions: Mapping[str, str]
    """The name in `defs` of each of the file's own `$defs`."""
    imported: Mapping[str, tuple[str, str]]
    """Definitions of other files: the name here -> the module and the name there."""
    imported_keys: Mapping[str, str]
    """The same definitions as config names them, such as `common.Order`."""
    circular: bool
    """Whether a file that it refers to leads back to it."""
    source: Mapping[str, Any] = field(default_factory=dict)
    """Where `toolbake import` read it from, and how."""
    cases: tuple[Case, ...] = ()
