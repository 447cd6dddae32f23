"""MCP's `outputSchema`. Clients refuse a result that breaks it, so it promises only what is sent."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ..ir import (
    Anything,
    Array,
    Defs,
    Enum,
    Field,
    Info,
    Nothing,
    Object,
    ToolSpec,
    Type,
    Union,
)
from ..ir.queries import kinds, reachable_shape, resolved
from ..ir.rewrite import map_children, rewrite
from ..jsonschema.keywords import COUNTS
from .dialect import ANY_SCHEMA
from .passes.merging import of_kinds
from .passthrough import describe_custom_formats, tidy_schema
from .printer import Printer

Paths = Sequence[tuple[str, ...]]


def output_schema(tool: ToolSpec) -> dict[str, Any] | None:
    """None under `check_returns: warn`, which delivers a result that breaks `returns`."""
    if tool.returns is None or tool.policy.check_returns == "warn":
        return None
    exact = tool.returns.schema
    if tool.keep:
        shape = rewrite(tool.returns.shape, _without_rules)
        root = _kept(shape.root, tool.keep, shape.defs, ())
        exact = Printer(ANY_SCHEMA).document(reachable_shape(root, shape.defs))
    schema: dict[str, Any] = tidy_schema(exact)
    describe_custom_formats(schema)
    return schema


def _without_rules(node: Type) -> Type:
    """A type holds every value that its rules allow, so dropping them only loosens it."""
    node = replace(node, info=replace(node.info, rules=()))
    return replace(node, exclusive=False) if isinstance(node, Union) else node


def _kept(node: Type, paths: Paths, defs: Defs, inside: tuple[Type, ...]) -> Type:
    """The type of a trimmed value: `{id, owner: {name, email}}` kept to `owner.name` gives
    `{owner: {name}}`. `inside` holds the lists and unions entered since the last key.
    """
    if () in paths:
        return node
    target = resolved(node, defs)
    info = Info(node.info.description or target.info.description)
    if any(target is outer for outer in inside):  # a list of lists, to any depth
        return Anything(info)
    if isinstance(target, Object):
        listed = {field.name: field for field in target.fields}
        fields = []
        for name in dict.fromkeys(path[0] for path in paths):
            field = listed.get(name) or Field(name, target.rest or Anything(), False)
            below = [path[1:] for path in paths if path[0] == name]
            if not isinstance(field.type, Nothing):
                kept = _kept(field.type, below, defs, ())
                fields.append(Field(name, kept, field.required))
        return Object(tuple(fields), None, info)
    if isinstance(target, (Array, Union)):
        # Trimming keeps a list's length, but can make its items equal.
        counts = tuple(limit for limit in target.info.limits if limit[0] in COUNTS)
        info = replace(info, limits=counts if isinstance(target, Array) else ())
        entered = (*inside, target)
        kept = map_children(target, lambda child: _kept(child, paths, defs, entered))
        return replace(kept, info=info)
    if isinstance(target, Enum) and kinds(target, defs) & {"object", "array"}:
        return of_kinds(kinds(target, defs), info)
    return node
