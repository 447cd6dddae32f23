"""Lowers one tool's parameters for one dialect."""

from dataclasses import replace
from typing import Any

from ..ir import Info, Part, Shape, ToolSpec
from ..ir.lowered import Change, LoweredTool
from ..ir.queries import reachable_shape
from ..ir.rewrite import nodes
from ..runtime.arguments.formats import SINK_FORMATS
from .as_written import needs_its_sinks, tidied, with_sinks_in_words
from .check import cost, refusals
from .context import Context
from .dialect import Dialect, Pass
from .passes.constants import pool_constants
from .passes.describe import describe
from .passes.enums import loosen_enums
from .passes.impossible import drop_impossible
from .passes.keys import rename_keys
from .passes.references import inline_references
from .passes.root import flatten_root
from .passes.tuples import loosen_tuples
from .passes.unions import flatten_unions
from .passes.variants import separate_variants
from .plan import plan_of
from .printer import Printer, description

# These do what the dialect's record calls for, and nothing where it calls for nothing.
_LOOSENING: tuple[Pass, ...] = (
    flatten_root,
    inline_references,
    drop_impossible,
    loosen_tuples,
    pool_constants,
    loosen_enums,
    flatten_unions,
)


def lower_tool(tool: ToolSpec, dialect: Dialect) -> LoweredTool:
    if dialect.as_written and not needs_its_sinks(tool.parameters.schema):
        written = _as_written(tool, dialect)
        if not written.refusals:
            return written

    original = shape = tool.parameters.shape
    context = Context(dialect, original)
    for step in (*_LOOSENING, *dialect.passes, rename_keys, separate_variants):
        shape = step(shape, context)
    plan = plan_of(shape := reachable_shape(shape.root, shape.defs), original)
    shape = describe(shape, context)
    shape = reachable_shape(shape.root, shape.defs)

    # Some servers drop a description at the root of a schema; the tool's own is always read.
    root, texts = shape.root, (
        tool.description,
        description(shape.root.info),
        context.glossary(),
    )
    bare = replace(root, info=Info(limits=root.info.limits, rules=root.info.rules))
    schema = Printer(dialect).document(Shape(bare, shape.defs))
    strict = dialect.plain is not None
    spent = cost(schema) if strict and dialect.request_limits else {}
    return LoweredTool(
        name=tool.name,
        description="\n".join(dict.fromkeys(filter(None, texts))),
        schema=schema,
        changes=tuple(dict.fromkeys(context.changes)),
        plan=plan,
        strict=strict,
        cost={what: count for what, count in spent.items() if count},
        refusals=tuple(refusals(schema, dialect)),
    )


def _as_written(tool: ToolSpec, dialect: Dialect) -> LoweredTool:
    schema = tidied(tool.parameters.schema, dialect.needs_properties)
    schema.pop("title", None)  # the tool's name is its title
    schema.setdefault("properties", {})
    changes = []
    if with_sinks_in_words(schema):
        changes = [
            Change(
                "constraint-moved",
                node.info.where,
                SINK_FORMATS[name].words,
                node.info.mark,
            )
            for node in nodes(tool.parameters.shape)
            for keyword, name in node.info.limits
            if keyword == "format" and name in SINK_FORMATS
        ] or [Change("constraint-moved", "", "the format of some keys", tool.mark)]
    found = tuple(refusals(schema, dialect))
    return LoweredTool(
        tool.name, tool.description, schema, tuple(changes), refusals=found
    )


def output_schema(returns: Part) -> dict[str, Any]:
    schema: dict[str, Any] = tidied(returns.schema)
    with_sinks_in_words(schema)
    return schema
