"""The contract between the compiler and a runtime: JSON records that name no language.

The files are below a package's `_data/`. Each is `{"version": 1, "tools": {...}}`, with
one line for each tool, under the name that its spec gives it:

    tools/<toolset>.json              ToolRecord
    schemas/<toolset>.json            SchemaRecord
    targets/<target>/<toolset>.json   TargetToolRecord
    index/<toolset>.json              IndexRecord

A TargetRecord is written into the generated code. An optional member is left out where
it would be empty or false.
"""

from typing import Any, Final, Literal, NotRequired, TypeAlias, TypedDict

from .plans import DecodePlan, RepairPlan

VERSION: Final = 1
"""Goes up when a runtime could misread the records of another version."""

Schema: TypeAlias = dict[str, Any]
"""JSON Schema 2020-12, as one document: each `$ref` is `#/$defs/NAME`."""


class HostFieldRecord(TypedDict):
    """A `valueFrom` or `hidden` property."""

    path: list[str | int | None]
    """Its place in a call, ending with its key. Null stands for every item or map value."""
    value_from: NotRequired[str]
    schema: NotRequired[Schema]
    """What the host's value must meet."""
    default: NotRequired[Any]
    """The value of a hidden property. One that has none is left out of the call."""


class EnumSlotRecord(TypedDict):
    """An `enumFrom`, where it is enforced."""

    name: str
    kind: Literal["string", "integer"]
    pointer: list[str | int]
    """The steps from the offered schema to the subschema whose `enum` is to be set."""
    nullable: NotRequired[bool]


class McpRecord(TypedDict):
    name: str
    """The tool's name on the server that it is forwarded to."""


class ToolRecord(TypedDict):
    """All of a tool but its schemas, so it is quick to read for every tool."""

    description: str
    tags: NotRequired[list[str]]
    aliases: NotRequired[list[str]]
    deprecated: NotRequired[str]
    keep: NotRequired[list[list[str]]]
    http: NotRequired[Any]
    """A RequestPlan: see request_plan.py."""
    mcp: NotRequired[McpRecord]
    uses: NotRequired[list[str]]
    """The names of the values that the host must give."""
    host_fields: NotRequired[list[HostFieldRecord]]
    enum_slots: NotRequired[list[EnumSlotRecord]]


class SchemaRecord(TypedDict):
    parameters: Schema
    """What the handler gets."""
    offered: NotRequired[Schema]
    """What the model writes, if that differs: `parameters` without the host's fields."""
    returns: NotRequired[Schema]
    returns_shares_definitions: NotRequired[bool]
    """`returns` has no `$defs` here: they are in the toolset's file in `_data/definitions`."""
    repair: RepairPlan
    approval_when: NotRequired[Schema]
    """A call needs approval if it meets this, with its defaults and the host's values."""


class EnumLimits(TypedDict, total=False):
    """The lists that a provider takes as an `enum`."""

    values: int
    characters: int
    """Of all the values together."""
    refused: str
    """A regex that no string may contain a match of."""


class EntrySlot(TypedDict):
    """An `enumFrom`, where a target's model is shown it."""

    name: str
    path: list[str | int]
    """The steps from the entry to the object that gets the list."""
    words: str
    """What comes before the list when it is added to that object's description."""
    enum: NotRequired[EnumLimits]
    """Without this, the list is always put in words."""


class TargetToolRecord(TypedDict):
    """A tool as one target takes it."""

    name: str
    """As the model sees it. Always the first member, to be read without the rest."""
    wire: str
    entry: NotRequired[dict[str, Any]]
    """Its element of a request's `tools`. Python reads that from `schemas/`, so only our own
    tools, which have no file there, and TypeScript's records hold it."""
    group: NotRequired[str]
    """The key that the entries are under, in that file."""
    declaration_path: NotRequired[list[str]]
    """The steps from the entry to the object that holds `name` and `description`."""
    schema_path: NotRequired[list[str]]
    """The steps from the entry to its schema, if it has one."""
    aliases: NotRequired[list[str]]
    """How a target that renames tools spelled the tool's old names."""
    plan: NotRequired[DecodePlan]
    slots: NotRequired[list[EntrySlot]]
    strict: NotRequired[bool]
    cost: NotRequired[dict[str, int]]
    """What it takes of each of the target's limits."""
    deferred: NotRequired[bool]
    namespace: NotRequired[list[str]]
    """The name of the namespace that it is sent in, and how that one's description begins."""
    has_output_schema: NotRequired[bool]
    wrapped: NotRequired[bool]
    """Whether its structured result goes under the key "result"."""


class TargetOptions(TypedDict, total=False):
    envelope: str
    """The shape of an entry, such as "chat" or "gemini_openapi"."""
    group: str
    """A request's `tools` is `[{group: entries}]`, and not the entries themselves."""
    limits: dict[str, int]
    """The most that one request may hold: of "tools", and of each kind of cost."""
    search_tool: dict[str, Any]
    """The entry that is added after the others if one of them is deferred."""
    base_url: str
    model: str
    api_key_env: str


class TargetRecord(TargetOptions):
    name: str
    wire: str


class IndexRecord(TypedDict):
    """What a search finds a tool by, and shows. The first six are terms, with spaces between."""

    name: str
    summary: str
    """Of its description's first sentence."""
    description: str
    parameters: str
    keywords: str
    topic: str
    arguments: str
    """The names of its top fields, for an embedding model to read."""
    keyword_text: str
    action: str
    """What it does, such as "list" or "delete"; empty if its words do not say."""
    signature: str
