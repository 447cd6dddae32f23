"""The last pass: adds to descriptions each keyword that the dialect refuses, and each re-encoding."""

import re
from dataclasses import replace
from typing import Any

from ...ir import (
    Anything,
    Array,
    Info,
    Nothing,
    Object,
    Pairs,
    Rule,
    Shape,
    Text,
    Type,
    Union,
)
from ...ir.queries import are_disjoint, is_bare, is_free_form, is_null, kinds
from ...ir.rewrite import map_children, nodes, with_notes
from ...jsonschema import keywords as k
from ...jsonschema.formats import CHECKED_FORMATS
from ...runtime.arguments.phrases import literal, phrase
from ..context import Context
from ..decode_plan import is_encoded, unencoded
from ..dialect_check import fragment_refusals
from ..passthrough import describe_custom_formats, repeats_name, tidy_schema
from ..schema_prose import annotation_phrase, sentence

_ANY_TEXT = r"[\s\S]*"


def describe(shape: Shape, context: Context) -> Shape:
    describer = _Describer(context, shape)
    defs = {name: describer.node(node) for name, node in shape.defs.items()}
    return Shape(describer.node(shape.root, root=True), defs)


class _Describer:
    def __init__(self, context: Context, shape: Shape) -> None:
        self.context, self.dialect, self.defs = context, context.dialect, shape.defs
        self.encoded = any(map(is_encoded, nodes(shape)))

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
        if info.limits or info.rules or info.annotations:
            node = replace(node, info=self.info(node, root))
        return self.encoding(node) if is_encoded(node) else node

    def other_keys(self, node: Object, root: bool) -> Object:
        rest = node.rest
        if (
            rest is None
            or node.rest_key
            or self.dialect.takes("additionalProperties", rest, root)
        ):
            return node
        if isinstance(rest, Nothing):
            words = "No other keys." if node.fields else "No keys."
        elif isinstance(rest, Anything) and is_bare(rest.info):
            words = "Other keys are allowed." if node.fields or root else ""
        else:
            words = f"Each {'other ' * bool(node.fields)}key holds {self.context.prose(unencoded(rest))}"
        if words and not (root and isinstance(rest, Nothing) and not node.fields):
            self.context.moved(node, "additionalProperties", words)
            node = with_notes(node, words)
        return replace(node, rest=None)

    def info(self, node: Type, root: bool) -> Info:
        info, phrases = node.info, []
        limits: dict[str, Any] = {}
        for keyword, value in info.limits:
            kept = value if keyword != "pattern" else self.pattern(value)
            fits = kept is not None and self.dialect.takes(keyword, value, root)
            if (
                fits
                and keyword not in limits
                and not (isinstance(node, Union) or is_encoded(node))
            ):
                limits[keyword] = kept
                continue
            phrases.append(phrase(keyword, value))
            if isinstance(node, Object) and any(
                f.absent != "omitted" for f in node.fields
            ):
                phrases[-1] += ", not counting those left out with null"
            asserts = (
                value in CHECKED_FORMATS
                if keyword == "format"
                else "content" not in keyword
            )
            self.context.change(
                "constraint-moved" if asserts else "annotation-moved",
                node,
                phrases[-1],
                keyword,
            )
        phrases.sort(key=lambda text: "regex " in text)  # a regex ends its line
        notes = [sentence("; ".join(phrases))]

        rules: list[Rule] = []
        for rule in info.rules:
            if kept_rule := self.rule(rule, root, rules):
                rules.append(kept_rule)
            elif words := self.context.writer.rule(rule.schema):
                notes.append(words)
                keyword = next(iter(rule.schema))
                self.context.moved(node, keyword, f'the rule "{keyword}"')

        annotations = []
        for keyword, value in info.annotations:
            if keyword == "title" and (
                root or repeats_name(value, info.where.rpartition(".")[2])
            ):
                continue
            if not root and self.takes_annotation(node, keyword, value):
                annotations.append((keyword, value))
            elif words := annotation_phrase(keyword, value):
                notes.append(sentence(words))
                self.context.change("annotation-moved", node, f'"{keyword}"', keyword)
        notes = [*info.notes, *filter(None, notes)]
        return replace(
            info,
            limits=tuple(limits.items()),
            rules=tuple(rules),
            annotations=tuple(annotations),
            notes=tuple(notes),
        )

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
        schema = tidy_schema(rule.schema, self.dialect.needs_properties)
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

    def encoding(self, node: Type) -> Type:
        change = self.context.change
        if isinstance(node, Text):
            change("value-as-text", node, "written as JSON text")
            if (
                node.inner.info.limits
                or node.inner.info.rules
                or not _is_any(node.inner)
            ):
                change("constraint-moved", node, "what the JSON text must hold")
            return with_notes(node, self.text_words(node.inner))
        if isinstance(node, Pairs):
            change("map-as-pairs", node, "written as a list of keys and values")
            return with_notes(
                node, "A map, as a list of distinct keys with their values."
            )
        assert isinstance(node, Object)
        if node.rest_key:
            change(
                "map-as-pairs",
                node,
                f'its other keys are pairs under "{node.rest_key}"',
            )
        fields = []
        for field in node.fields:
            if field.absent == "null":
                change("null-for-absent", field.type, "null leaves it out")
            elif field.absent == "wrapped":
                change(
                    "value-wrapped",
                    field.type,
                    'null leaves it out; a value is {"value": ...}',
                )
            if field.alias is not None:
                change("key-renamed", field.type, f'written as "{field.alias}"')
                field = replace(
                    field,
                    type=with_notes(field.type, f"Stands for {literal(field.name)}."),
                )
            fields.append(field)
        return replace(node, fields=tuple(fields))

    def text_words(self, inner: Type) -> str:
        if isinstance(inner, Anything) and is_bare(inner.info):
            return 'Any JSON value, as JSON text: 1, {"a":1} or "text" with its quotes.'
        quoted = "string" in kinds(inner, self.context.original.defs)
        return f"JSON text{' (a string with its quotes)' * quoted} of: {self.context.prose(inner)}"


def _is_any(node: Type) -> bool:
    any_items = isinstance(node, Array) and isinstance(node.item, Anything)
    return isinstance(node, Anything) or is_free_form(node) or any_items
