"""The result of lowering, which the back ends read: targets, and each tool as a target takes it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, TypeAlias

from ..diagnostics import Mark
from ..runtime.core.plans import DecodePlan
from ..runtime.core.records import EnumLimits

Status: TypeAlias = Literal["exact", "re-encoded", "local"]
SchemaPath: TypeAlias = tuple[str | int, ...]

_LOCAL = {"constraint-moved", "union-flattened", "reference-cut"}
RE_ENCODINGS = {
    "tool-renamed",
    "key-renamed",
    "null-for-absent",
    "value-wrapped",
    "map-as-pairs",
    "value-as-text",
}


@dataclass(frozen=True)
class Endpoint:
    """What the generated code knows about a target."""

    name: str
    wire: str
    envelope: str
    """The shape of one entry of the request's `tools`."""
    group: str | None
    """The key under which all entries are grouped, as in `[{"functionDeclarations": [...]}]`."""
    limits: Mapping[str, int]
    search_tool: Mapping[str, Any] | None
    base_url: str | None
    model: str | None
    api_key_env: str | None


class Change(NamedTuple):
    """One thing that lowering did to a tool."""

    id: str
    """A diagnostic id."""
    where: str
    """The field's path; empty for the tool as a whole."""
    message: str
    mark: Mark | None = None
    keyword: str = ""
    """The keyword that was put in words, if one was."""


class LoweredSlot(NamedTuple):
    """A place where the runtime puts one of the host's `enumFrom` lists."""

    name: str
    path: SchemaPath | None
    """To a subschema of the parameters; None for the tool's description."""
    words: str
    """What precedes the values when they are given in words."""
    enum: EnumLimits | None
    """None if they cannot be an enum here."""


class Namespace(NamedTuple):
    """The group that a deferred tool is sent in."""

    name: str
    about: str
    """What its description says before the names of its tools."""
    is_first: bool
    """Whether this tool is the first in it."""


@dataclass(frozen=True)
class LoweredTool:
    name: str
    description: str
    schema: dict[str, Any]
    changes: tuple[Change, ...] = ()
    plan: DecodePlan | None = None
    """How the runtime decodes a call; None if nothing is re-encoded."""
    slots: tuple[LoweredSlot, ...] = ()
    strict: bool = False
    cost: Mapping[str, int] = field(default_factory=dict)
    """How much it uses of each limit on a whole request."""
    output: dict[str, Any] | None = None
    """The schema of its result, where the target takes one."""
    refusals: tuple[str, ...] = ()
    """Why the provider would still refuse it."""
    namespace: Namespace | None = None

    @property
    def status(self) -> Status:
        """`local` means that some constraint is given only in words, and so checked only by us."""
        ids = {change.id for change in self.changes}
        return (
            "local" if ids & _LOCAL else "re-encoded" if ids & RE_ENCODINGS else "exact"
        )


class TargetSummary(NamedTuple):
    """How many of a toolset's tools have each status on a target, and their tokens."""

    exact: int
    re_encoded: int
    local: int
    tokens: int
