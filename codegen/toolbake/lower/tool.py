"""Lowers one tool's parameters for one dialect."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

from ..ir import Info, Shape, ToolSpec
from ..ir.lowered import Change, LoweredTool
from ..ir.queries import reachable_shape
from ..ir.rewrite import nodes, with_info
from ..runtime.core.schema_validator import SINK_FORMATS
from .context import Context
from .decode_plan import decode_plan
from .dialect import Dialect
from .dialect_check import refusals, request_cost
from .passes.absence import null_for_absent
from .passes.constants import pool_constants
from .passes.describe import describe
from .passes.describe_encodings import describe_encodings
from .passes.enums import loosen_enums
from .passes.free_form import free_form_as_text, maps_as_pairs
from .passes.impossible import drop_impossible
from .passes.keys import rename_keys
from .passes.references import as_tree, inline_references
from .passes.root import flatten_root
from .passes.tuples import loosen_tuples
from .passes.unions import flatten_unions
from .passes.variants import separate_variants
from .passthrough import (
    depends_on_custom_formats,
    describe_custom_formats,
    tidy_schema,
    with_properties,
)
from .printer import Printer, description
from .slots import extract_slots, with_slot_limits

# Each pass reads the dialect's record, and does nothing unless the dialect needs it.
_PASSES: tuple[Callable[[Shape, Context], Shape], ...] = (
    drop_impossible,
    loosen_tuples,
    pool_constants,
    loosen_enums,
    flatten_unions,
    free_form_as_text,
    maps_as_pairs,
    null_for_absent,
    rename_keys,
    separate_variants,
)


class ToolLowerer:
    """Lowers one tool for any dialect. What all dialects have in common is done once."""

    def __init__(self, tool: ToolSpec) -> None:
        self.tool = tool

    def lower(self, dialect: Dialect) -> LoweredTool:
        if dialect.as_written and self._tidy:
            tidy, changes = self._tidy
            schema = with_properties(tidy) if dialect.needs_properties else tidy
            if not refusals(schema, dialect):
                return LoweredTool(
                    self.tool.name, _description(self.tool), schema, changes
                )
        return self._through_passes(dialect)

    @cached_property
    def _tidy(self) -> tuple[dict[str, Any], tuple[Change, ...]] | None:
        """The spec's own schema, unless no dialect can take it as it is written."""
        tool, offered, moved = self.tool, self.tool.offered, "constraint-moved"
        if tool.enum_slots or depends_on_custom_formats(offered.schema):
            return None
        schema = tidy_schema(offered.schema)
        schema.pop("title", None)  # the tool's name is its title
        schema.setdefault("properties", {})
        if not describe_custom_formats(schema):
            return schema, ()
        changes = [
            Change(moved, info.where, SINK_FORMATS[name].words, info.mark, "format")
            for info in (node.info for node in nodes(offered.shape))
            for keyword, name in info.limits
            if keyword == "format" and name in SINK_FORMATS
        ] or [Change(moved, "", "the format of some keys", tool.mark, "format")]
        return schema, tuple(changes)

    @cached_property
    def _shape(self) -> Shape:
        shape = self.tool.offered.shape
        return with_slot_limits(shape) if self.tool.enum_slots else shape

    @cached_property
    def _tree(self) -> tuple[Shape, int] | None:
        return as_tree(self._shape)

    def _through_passes(self, dialect: Dialect) -> LoweredTool:
        tool, context = self.tool, Context(dialect, self._shape)
        if self._tree and self._tree[1] < dialect.inline_depth:
            shape = self._tree[0]
        else:
            shape = inline_references(flatten_root(self._shape, context), context)
        for step in _PASSES:
            shape = step(shape, context)
        shape, plan = _without_unused_defs(shape), None
        if context.is_encoded(shape):
            plan = decode_plan(shape, self._shape)
        shape = describe(shape, context)
        shape = _without_unused_defs(
            describe_encodings(shape, context) if plan else shape
        )

        # Some servers drop a description at the root of a schema; the tool's own is always read.
        root = shape.root
        text = _description(tool, description(root.info), context.glossary())
        bare = with_info(root, Info(limits=root.info.limits, rules=root.info.rules))
        schema = Printer(dialect).document(Shape(bare, shape.defs))
        slots = extract_slots(tool, text, schema, dialect) if tool.enum_slots else ()
        spent = request_cost(schema) if dialect.has_shared_budget else {}
        return LoweredTool(
            name=tool.name,
            description=text,
            schema=schema,
            changes=tuple(dict.fromkeys(context.changes)),
            plan=plan,
            slots=slots,
            strict=dialect.plain is not None,
            cost={what: count for what, count in spent.items() if count},
            refusals=tuple(refusals(schema, dialect)),
        )


def _without_unused_defs(shape: Shape) -> Shape:
    return reachable_shape(shape.root, shape.defs) if shape.defs else shape


def _description(tool: ToolSpec, *added: str) -> str:
    notice = tool.deprecated
    if notice and "deprecated" not in notice.lower():
        notice = f"Deprecated: {notice}"
    return "\n".join(dict.fromkeys(filter(None, (notice, tool.description, *added))))
