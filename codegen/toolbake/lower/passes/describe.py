"""Moves each keyword that the dialect refuses into the description, as words."""

import re
from dataclasses import replace
from typing import Any

from ...ir import (
    Anything,
    Info,
    Keywords,
    Nothing,
    Object,
    Pairs,
    Rule,
    Scalar,
    Shape,
    Text,
    Type,
    Union,
)
from ...ir.queries import are_disjoint, is_bare, is_null
from ...ir.rewrite import map_children, with_info, with_notes
from ...jsonschema import keywords as k
from ...jsonschema.formats import CHECKED_FORMATS
from ..context import Context
from ..decode_plan import is_encoded, unencoded
from ..dialect_check import fragment_refusals
from ..passthrough import (
    describe_custom_formats,
    repeats_name,
    tidy_schema,
    with_properties,
)
from ..wording import (
    ENUM_FROM,
    annotation_phrase,
    is_informative,
    limit_phrase,
    limit_phrases,
    sentence,
)

_ANY_TEXT = r"[\s\S]*"


def describe(shape: Shape, context: Context) -> Shape:
    describer = _Describer(context, shape)
    defs = {name: describer.node(node) for name, node in shape.defs.items()}
    return Shape(describer.node(shape.root, root=True), defs)


class _Describer:
    def __init__(self, context: Context, shape: Shape) -> None:
        self.context, self.dialect, self.defs = context, context.dialect, shape.defs
        self.encoded = context.is_encoded(shape)
        rests = [node.rest for node in context.nodes(shape, Object)]
        # "No other keys" is then said once, for the whole tool.
        self.all_closed = (
            len(rests) > 1
            and "additionalProperties" not in self.dialect.keywords
            and all(isinstance(rest, Nothing) for rest in rests)
            and isinstance(shape.root, Object)
            and bool(shape.root.fields)
            and not context.has(shape, Text, Pairs, Anything)
        )

    def node(self, node: Type, root: bool = False) -> Type:
        if isinstance(node, Object):
            node = self.other_keys(node, root)
        node = map_children(node, self.node)
        if (
            isinstance(node, Union)
            and node.exclusive
            and not are_disjoint(node.variants, self.defs)
        ):
            node = replace(node, exclusive=False)  # loosening has made them overlap
        info = node.info
        if not (info.limits or info.rules or info.annotations):
            return node
        notes: list[str] = []
        info = Info(
            info.description,
            limits=self.limits(node, root, notes),
            rules=self.rules(node, root, notes),
            annotations=self.annotations(node, root, notes),
            notes=(*info.notes, *notes),
            where=info.where,
            mark=info.mark,
        )
        return node if info == node.info else with_info(node, info)

    def other_keys(self, node: Object, root: bool) -> Object:
        rest = node.rest
        if (
            rest is None
            or node.rest_key
            or self.dialect.takes("additionalProperties", rest, root)
        ):
            return node
        if isinstance(rest, Nothing) and node.fields:
            words = "No other arguments." if root else "No other keys."
        elif isinstance(rest, Nothing):
            words = "" if root else "Always {}."
        elif isinstance(rest, Anything) and is_bare(rest.info):
            words = "Other keys are allowed." if node.fields or root else ""
        else:
            whose = "Values of other keys" if node.fields else "Values"
            words = f"{whose}: {self.context.prose(unencoded(rest))}"
        if words:
            self.context.moved(node, "additionalProperties", words)
            if not (self.all_closed and node.fields):
                node = with_notes(node, words)
            elif root:
                node = with_notes(node, "No keys but those listed, at any level.")
        return replace(node, rest=None)

    def limits(self, node: Type, root: bool, notes: list[str]) -> Keywords:
        """The limits that stay keywords. Like the next two, it adds the rest to `notes`."""
        kept: dict[str, Any] = {}
        written: dict[str, Any] = {}  # the same limits, as the spec has them
        moved = []
        takes_limits = not (isinstance(node, Union) or is_encoded(node))
        numeric = isinstance(node, Scalar) and node.kind != "string"
        for keyword, value in node.info.limits if takes_limits else ():
            if (
                keyword not in kept
                and (sent := self.as_sent(keyword, value, root)) is not None
            ):
                kept[keyword], written[keyword] = sent, value
        types = [node.kind] if isinstance(node, Scalar) else []
        for keyword in self.dialect.refused_together(types, kept):
            del kept[keyword], written[keyword]
        for keyword, value in node.info.limits:
            if written.get(keyword) != value and is_informative(
                keyword, value, numeric
            ):
                moved.append((keyword, value))
                unchecked = keyword == "format" and value not in CHECKED_FORMATS
                kind = (
                    "annotation" if unchecked or "content" in keyword else "constraint"
                )
                self.context.change(
                    f"{kind}-moved", node, limit_phrase(keyword, value), keyword
                )
        if moved:
            words = "; ".join(limit_phrases(moved))
            if isinstance(node, Object) and any(
                f.absent != "omitted" for f in node.fields
            ):
                words += ", not counting those left out"
            notes.append(sentence(words))
        return tuple(kept.items())

    def as_sent(self, keyword: str, value: Any, root: bool) -> Any:
        """A limit's value as the dialect takes it, or None."""
        sent = self.pattern(value) if keyword == "pattern" else value
        fits = sent is not None and self.dialect.takes(keyword, sent, root)
        return sent if fits or keyword == ENUM_FROM else None

    def rules(self, node: Type, root: bool, notes: list[str]) -> tuple[Rule, ...]:
        kept: list[Rule] = []
        for rule in node.info.rules:
            if as_keywords := self.rule(rule, root, kept):
                kept.append(as_keywords)
            elif words := self.context.writer.rule(rule.schema):
                notes.append(words)
                keyword = next(iter(rule.schema))
                self.context.moved(node, keyword, f'the rule "{keyword}"')
        return tuple(kept)

    def annotations(self, node: Type, root: bool, notes: list[str]) -> Keywords:
        info, kept = node.info, []
        is_object = isinstance(node.inner if isinstance(node, Text) else node, Object)
        for keyword, value in info.annotations:
            name = info.where.rpartition(".")[2]
            if keyword == "title" and (root or repeats_name(value, name)):
                continue
            if not root and self.takes_annotation(node, keyword, value):
                kept.append((keyword, value))
            elif words := annotation_phrase(
                keyword, value, info.description, is_object
            ):
                notes.append(sentence(words))
                self.context.change("annotation-moved", node, f'"{keyword}"', keyword)
        return tuple(kept)

    def pattern(self, pattern: str) -> str | None:
        """The pattern for the dialect. Where it must match the whole string, `^a` gives `^a[\\s\\S]*`."""
        if not self.dialect.whole_match:
            return pattern
        outside = re.sub(r"\\.|\[(?:\\.|[^\]\\])*\]", "x", pattern)
        while (less := re.sub(r"\([^()]*\)", "x", outside)) != outside:
            outside = less
        if "|" in outside:
            return None
        return (
            _ANY_TEXT * (outside[:1] != "^")
            + pattern
            + _ANY_TEXT * (outside[-1:] != "$")
        )

    def rule(self, rule: Rule, root: bool, kept: list[Rule]) -> Rule | None:
        """The rule as keywords, or None. It describes the spec's form, so never on a re-encoded tool."""
        if self.encoded or not rule.standalone or not self.dialect.as_written:
            return None
        taken = {
            "properties",
            "additionalProperties",
            *(key for r in kept for key in r.schema),
        }
        nests = "allOf" in self.dialect.keywords and not root
        if (taken & rule.schema.keys() and not nests) or (
            root and self.dialect.not_at_root & rule.schema.keys()
        ):
            return None
        schema = tidy_schema(rule.schema)
        if self.dialect.needs_properties:
            schema = with_properties(schema)
        if any("$ref" in node for node in k.walk(schema)) or describe_custom_formats(
            schema
        ):
            return None
        return None if any(fragment_refusals(schema, self.dialect)) else Rule(schema)

    def takes_annotation(self, node: Type, keyword: str, value: Any) -> bool:
        variants = node.variants if isinstance(node, Union) else ()
        if self.dialect.bare_unions and sum(not is_null(v) for v in variants) > 1:
            return False
        # A default or an example is in the spec's form, which is not the wire's.
        values = value if keyword == "examples" else [value] * (keyword == "default")
        nested = any(isinstance(member, (dict, list)) for member in values)
        texts = any(isinstance(n, Text) for n in (node, *variants))
        return keyword in self.dialect.keywords and not (
            self.encoded and values and (nested or texts)
        )
