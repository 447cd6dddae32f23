"""Lowers one tool's parameters for one dialect."""

from collections.abc import Callable
from dataclasses import replace

from ..ir import Info, Shape, ToolSpec
from ..ir.lowered import Change, LoweredTool
from ..ir.queries import reachable_shape
from ..ir.rewrite import nodes
from ..runtime.arguments.formats import SINK_FORMATS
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
from .passes.references import inline_references
from .passes.root import flatten_root
from .passes.tuples import loosen_tuples
from .passes.unions import flatten_unions
from .passes.variants import separate_variants
from .passthrough import depends_on_custom_formats, describe_custom_formats, tidy_schema
from .printer import Printer, description
from .slots import extract_slots, with_slot_limits

# Each pass reads the dialect's record, and does nothing unless the dialect needs it.
_PASSES: tuple[Callable[[Shape, Context], Shape], ...] = (
    flatten_root,
    inline_references,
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


def lower_tool(tool: ToolSpec, dialect: Dialect) -> LoweredTool:
    if (
        dialect.as_written
        and not tool.enum_slots
        and not depends_on_custom_formats(tool.offered.schema)
    ):
        written = _as_written(tool, dialect)
        if not written.refusals:
            return written

    shape = tool.offered.shape
    original = shape = with_slot_limits(shape) if tool.enum_slots else shape
    context = Context(dialect, original)
    for step in _PASSES:
        shape = step(shape, context)
    plan = decode_plan(shape := reachable_shape(shape.root, shape.defs), original)
    shape = describe_encodings(describe(shape, context), context)
    shape = reachable_shape(shape.root, shape.defs)

    # Some servers drop a description at the root of a schema; the tool's own is always read.
    root = shape.root
    text = _description(tool, description(root.info), context.glossary())
    bare = replace(root, info=Info(limits=root.info.limits, rules=root.info.rules))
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


def _as_written(tool: ToolSpec, dialect: Dialect) -> LoweredTool:
    schema = tidy_schema(tool.offered.schema, dialect.needs_properties)
    schema.pop("title", None)  # the tool's name is its title
    schema.setdefault("properties", {})
    changes, moved = [], "constraint-moved"
    if describe_custom_formats(schema):
        changes = [
            Change(moved, info.where, SINK_FORMATS[name].words, info.mark, "format")
            for info in (node.info for node in nodes(tool.offered.shape))
            for keyword, name in info.limits
            if keyword == "format" and name in SINK_FORMATS
        ] or [Change(moved, "", "the format of some keys", tool.mark, "format")]
    refused = tuple(refusals(schema, dialect))
    return LoweredTool(
        tool.name, _description(tool), schema, tuple(changes), refusals=refused
    )


def _description(tool: ToolSpec, *added: str) -> str:
    notice = tool.deprecated
    if notice and "deprecated" not in notice.lower():
        notice = f"Deprecated: {notice}"
    return "\n".join(dict.fromkeys(filter(None, (notice, tool.description, *added))))
