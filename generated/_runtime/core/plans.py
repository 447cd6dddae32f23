"""The plans that a runtime follows to decode and repair arguments. All are plain JSON.

A plan has the shape of the tool's type, since a path could not say which variant of a
union a value is in. A decode step of null, or one that is left out, keeps the value.
"""

from typing import Any, Final, Literal, NotRequired, TypeAlias, TypedDict

OMIT: Final = "__omit__"
"""What a model writes to leave out a field for which null has a meaning of its own."""


class TextStep(TypedDict):
    """The value is written as JSON text."""

    op: Literal["text"]


class RefStep(TypedDict):
    op: Literal["ref"]
    name: str
    """A key of the plan's `defs`."""


class ArrayStep(TypedDict):
    op: Literal["array"]
    prefix: NotRequired[list["Step"]]
    item: NotRequired["Step"]


class PairsStep(TypedDict):
    """The map `{"a": 1}` is written as `[{"key": "a", "value": 1}]`."""

    op: Literal["pairs"]
    value: NotRequired["Step"]


class FieldStep(TypedDict, total=False):
    name: str
    """Its name in the spec, if the model sees another."""
    absent: Literal["null", "marker"]
    """How a model leaves it out, where every key must be written.

    With "null", by null. With "marker", by OMIT, and a value is `{"value": ...}`; a bare
    null, which saved conversations still offer, leaves it out too.
    """
    step: "Step"


class ObjectStep(TypedDict):
    op: Literal["object"]
    fields: NotRequired[dict[str, FieldStep]]
    """By the name that the model sees."""
    rest: NotRequired["Step"]
    """The step for the values of other keys."""
    rest_key: NotRequired[str]
    """The field that holds the other keys, as pairs."""
    swap: NotRequired[dict[str, str]]
    """Other keys that trade places with a renamed field: as written -> in the spec."""


class Case(TypedDict):
    """A variant of a union."""

    kind: str
    """The JSON type that it is written as."""
    step: NotRequired["Step"]
    tags: NotRequired[dict[str, list[str]]]
    required: NotRequired[list[str]]
    keys: NotRequired[list[str]]
    """These three tell objects apart as written: by fixed values, and by their keys."""
    kinds: list[str]
    fits: NotRequired[dict[str, Any]]
    """For encoding: its JSON types in the spec, and its schema if another shares one."""


class UnionStep(TypedDict):
    op: Literal["union"]
    cases: list[Case]


Step: TypeAlias = (
    TextStep | RefStep | ArrayStep | PairsStep | ObjectStep | UnionStep | None
)


class DecodePlan(TypedDict):
    root: Step
    defs: NotRequired[dict[str, Step]]
    schemas: NotRequired[dict[str, Any]]
    """The definitions that the schemas of `fits` refer to."""


class EnumNode(TypedDict):
    op: Literal["enum"]
    values: NotRequired[list[Any]]
    name: NotRequired[str]
    """In place of `values`: the name of the host's list."""


class ArrayNode(TypedDict):
    op: Literal["array"]
    prefix: NotRequired[list["Node"]]
    item: "Node"


class ObjectNode(TypedDict):
    op: Literal["object"]
    fields: NotRequired[dict[str, "Node"]]
    required: NotRequired[list[str]]
    null_by_default: NotRequired[list[str]]
    """The fields for which null and leaving out mean the same."""
    rest: NotRequired["Node"]
    """The type of other keys; "any" if this is left out."""


class UnionNode(TypedDict):
    op: Literal["union"]
    variants: list["Node"]


Node: TypeAlias = str | RefStep | EnumNode | ArrayNode | ObjectNode | UnionNode
"""A string is "any", "nothing", "non-empty string", or the JSON Schema type of a scalar."""


class RepairPlan(TypedDict):
    """The type of what the model writes, in the spec's form, without its bounds."""

    root: Node
    defs: dict[str, Node]
