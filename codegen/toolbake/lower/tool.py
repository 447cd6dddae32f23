"""Lowers one tool's parameters for one dialect, and finds where the host's `enumFrom` lists go.

A list's name travels through the passes as the limit `enumFrom`. Where it is still a keyword after
printing, the runtime adds the values to that schema. Where it has gone into words, as inside JSON
text, the words name the list, and the runtime adds the values to the tool's description.
"""

from collections.abc import Callable, Collection, Container, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from math import inf
from operator import itemgetter
from typing import Any, NamedTuple

from ..ir import Defs, Info, Shape, ToolSpec, Type
from ..ir.lowered import Change, LoweredSlot, LoweredTool, SchemaPath
from ..ir.queries import reachable_shape
from ..ir.rewrite import nodes, rewrite, with_info
from ..jsonschema import keywords as k
from ..runtime.core.json_data import json_type, literal
from ..runtime.core.records import EnumLimits
from ..runtime.core.schema_validator import SINK_FORMATS
from ..runtime.toolbox.tokens import estimate_tokens
from .context import Context
from .decode_plan import decode_plan
from .dialect import Dialect
from .dialect_check import refusals, request_cost, schema_sizes
from .dialects import YARDSTICK
from .passes.describe import describe
from .passes.encodings import (
    describe_encodings,
    free_form_as_text,
    maps_as_pairs,
    null_for_absent,
    rename_keys,
    separate_variants,
)
from .passes.loosening import (
    drop_impossible,
    loosen_enums,
    loosen_tuples,
    pool_constants,
)
from .passes.references import as_tree, inline_references
from .passes.sharing import (
    descriptions_as_notes,
    share_unions,
    shorten_names,
    with_bases,
)
from .passes.unions import flatten_root, flatten_unions
from .passthrough import (
    depends_on_custom_formats,
    describe_custom_formats,
    tidy_schema,
    with_properties,
)
from .printer import Printer, description
from .wording import ENUM_FROM, list_name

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

_MOST_GROWTH = 1.4  # of a tool's tokens on any dialect, over those on YARDSTICK
_SMALL_TOOL = 2000  # characters; one that is no longer is left as it is
_FEW = 2  # definitions; most tools have no more, and so hardly a copy


class _Form(NamedTuple):
    """A tool's types, as the passes get them."""

    shape: Shape
    tree: tuple[Shape, int] | None = None
    """What `as_tree` makes of the shape."""
    notes: Sequence[str] = ()
    """For the tool's description."""
    room: float = inf
    """For writing references out, in characters."""
    in_words: Defs | None = None
    cut: Collection[str] = ()
    """The definitions that are only given in words."""


class ToolLowerer:
    """Lowers one tool for any dialect. What all dialects have in common is done once."""

    def __init__(self, tool: ToolSpec, declared: Container[str]) -> None:
        """`declared` has the names that the author gave to definitions."""
        self.tool, self._declared = tool, declared

    def lower(self, dialect: Dialect) -> LoweredTool:
        if dialect is YARDSTICK:
            return self._yardstick
        return self._as_written(dialect) or self._within_size(dialect)

    @cached_property
    def _yardstick(self) -> LoweredTool:
        written = self._as_written(YARDSTICK)
        return written or self._through_passes(self._form, YARDSTICK)

    def _as_written(self, dialect: Dialect) -> LoweredTool | None:
        if not (dialect.as_written and self._tidy):
            return None
        tidy, changes = self._tidy
        schema = with_properties(tidy) if dialect.needs_properties else tidy
        if refusals(schema, dialect):
            return None
        return LoweredTool(self.tool.name, _description(self.tool), schema, changes)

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
    def _named(self) -> set[str]:
        """The definitions that keep their names: the author's, and those that a rule refers to."""
        shape = self.tool.offered.shape
        rules = (rule.schema for node in nodes(shape) for rule in node.info.rules)
        in_rules = {s["$ref"] for rule in rules for s in k.walk(rule) if "$ref" in s}
        return in_rules | {name for name in shape.defs if name in self._declared}

    @cached_property
    def _form(self) -> _Form:
        shape = self.tool.offered.shape
        if self.tool.enum_slots:
            shape = _with_slot_limits(shape)
        if len(shape.defs) > _FEW:
            shape = share_unions(shape, self._named)
        tree = as_tree(shape)
        return _Form(shape if tree else shorten_names(shape, self._named), tree)

    @cached_property
    def _usual_length(self) -> int:
        return len(_text(self._yardstick))

    @cached_property
    def _usual_tokens(self) -> int:
        return estimate_tokens(_text(self._yardstick))

    @cached_property
    def _with_notes(self) -> _Form:
        written = {n.get("description", "") for n in k.walk(self.tool.offered.schema)}
        shape = shorten_names(self._form.shape, self._named)
        shape, notes = descriptions_as_notes(shape, written)
        return _Form(shape, notes=notes, room=self._usual_length)

    @cached_property
    def _with_bases(self) -> _Form:
        in_words, cut = with_bases(self._with_notes.shape.defs)
        return self._with_notes._replace(room=0, in_words=in_words, cut=cut)

    def _forms(self, dialect: Dialect) -> Iterator[_Form]:
        """Each is smaller than the one before, and less plain for a model to read."""
        yield self._form
        is_tree = self._form.tree is not None  # then no reference is copied
        if self._with_notes.notes or not is_tree:
            yield self._with_notes
        # Where every value needs a type, one in words would be JSON text.
        if not dialect.typed and (self._with_bases.cut or not is_tree):
            yield self._with_bases

    def _within_size(self, dialect: Dialect) -> LoweredTool:
        """The first form that is small enough, or else the smallest."""
        if self._form.tree and len(self._form.shape.defs) <= _FEW:
            return self._through_passes(self._form, dialect)
        tried = []
        for form in self._forms(dialect):
            lowered = self._through_passes(form, dialect)
            text = _text(lowered)
            # Tokens take long to count, and most tools hardly grow.
            if len(text) <= _SMALL_TOOL or len(text) <= 1.05 * self._usual_length:
                return lowered
            if (tokens := estimate_tokens(text)) <= _MOST_GROWTH * self._usual_tokens:
                return lowered
            tried.append((tokens, lowered))
        return min(tried, key=itemgetter(0))[1]

    def _through_passes(self, form: _Form, dialect: Dialect) -> LoweredTool:
        tool, context = self.tool, Context(dialect, form.shape, form.in_words)
        if form.tree and form.tree[1] < dialect.inline_depth:
            shape = form.tree[0]
        else:
            shape = flatten_root(form.shape, context)
            shape = inline_references(shape, context, form.room, form.cut)
        for run_pass in _PASSES:
            shape = run_pass(shape, context)
        shape, plan = _without_unused_defs(shape), None
        if context.is_encoded(shape):
            plan = decode_plan(shape, form.shape)
        shape = describe(shape, context)
        shape = _without_unused_defs(
            describe_encodings(shape, context) if plan else shape
        )

        # Some servers drop a description at the root of a schema; the tool's own is always read.
        root = shape.root
        text = _description(
            tool, description(root.info), context.glossary(), *form.notes
        )
        bare = with_info(root, Info(limits=root.info.limits, rules=root.info.rules))
        schema = Printer(dialect).document(Shape(bare, shape.defs))
        slots = _extract_slots(tool, text, schema, dialect) if tool.enum_slots else ()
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


def _text(lowered: LoweredTool) -> str:
    return literal([lowered.description, lowered.schema])


def _without_unused_defs(shape: Shape) -> Shape:
    return reachable_shape(shape.root, shape.defs) if shape.defs else shape


def _description(tool: ToolSpec, *added: str) -> str:
    notice = tool.deprecated
    if notice and "deprecated" not in notice.lower():
        notice = f"Deprecated: {notice}"
    return "\n".join(dict.fromkeys(filter(None, (notice, tool.description, *added))))


def _with_slot_limits(shape: Shape) -> Shape:
    def change(node: Type) -> Type:
        if not node.info.enum_from:
            return node
        limits = (*node.info.limits, (ENUM_FROM, node.info.enum_from))
        return replace(node, info=replace(node.info, limits=limits, enum_from=""))

    return rewrite(shape, change)


def _extract_slots(
    tool: ToolSpec, description: str, schema: dict[str, Any], dialect: Dialect
) -> tuple[LoweredSlot, ...]:
    """The slots of a printed schema, from which it removes the `enumFrom` keywords."""
    places = [(path, node) for path, node in _paths(schema, ()) if ENUM_FROM in node]
    limits = _enum_limits(schema, dialect, len(places))
    slots = []
    for path, node in places:
        listable = (
            "enum" in dialect.keywords and json_type(node["type"]) in dialect.enum_kinds
        )
        enum = limits if listable else None
        slots.append(LoweredSlot(node.pop(ENUM_FROM), path, "One of ", enum))
    texts = [description, *(node.get("description", "") for node in k.walk(schema))]
    for name in dict.fromkeys(slot.name for slot in tool.enum_slots):
        if any(list_name(name) in text for text in texts):
            slots.append(LoweredSlot(name, None, f"The {list_name(name)} is: ", None))
    return tuple(slots)


def _paths(schema: Any, path: SchemaPath) -> Iterator[tuple[SchemaPath, Any]]:
    if isinstance(schema, dict):
        yield path, schema
        for steps, child in k.located(schema):
            yield from _paths(child, (*path, *steps))


def _enum_limits(schema: dict[str, Any], dialect: Dialect, places: int) -> EnumLimits:
    """What each place may hold: an equal share of the room that the schema leaves."""
    limits: EnumLimits = {}
    used, most = schema_sizes(schema), dialect.schema_limits

    def share(what: str) -> int:
        return max(most[what] - used[what], 0) // max(places, 1)

    if "enum values" in most:
        limits["values"] = share("enum values")
    elif "enum" in dialect.ceilings:
        limits["values"] = dialect.ceilings["enum"]
    if (total := "characters of names and values") in most:
        in_one = most.get("characters in an enum of over 250 values", most[total])
        limits["characters"] = min(share(total), in_one)
    if dialect.refused_member:
        limits["refused"] = dialect.refused_member
    return limits
