"""What a provider accepts in a schema, as a record."""

from __future__ import annotations

import re
import warnings
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from math import inf
from typing import Any, Literal

from ..ir.queries import KINDS
from ..jsonschema.keywords import KEYWORDS, NUMBER_LIMITS, words
from ..runtime.core.schema_validator import SINK_FORMATS

EVERY_KEYWORD = KEYWORDS - words("$anchor $schema $comment errorMessage")
# No tool can be described without these, so config cannot drop them.
ESSENTIAL_KEYWORDS = words("type description properties required items")

LOOKAROUND = r"\(\?<?[=!]"
BACKREFERENCE = r"\\[1-9]|\\k<"
WORD_BOUNDARY = r"\\[bB]"
UNICODE_CLASS = r"\\[pP]\{"
INLINE_FLAGS = r"\(\?[a-z-]+[:)]"
LARGE_REPEAT = r"\{[0-9]*,?[0-9]{3,},?\}"
INNER_ANCHOR = r"^\^?+(?:\\.|\[(?:\\.|[^\]\\])*\]|[^\\\[^$])*+(?:\^|\$(?!\Z))"
# Escapes such as \cA, the class [^], operators such as [a&&b], and a brace that is no count.
SYNTAX_THAT_RUST_READS_OTHERWISE = r"\\[cAZz<>]|\\u[dD][89a-fA-F]|\[\^?\]|\[[^\]]*(?:&&|~~|--|\\b)|(?<![\\pPu])\{(?!\d+,?\d*\})"
REPEATED_GROUP = r"\)[*+{]"
REPEAT_OF_A_REPEAT_OR_ANCHOR = r"^(?:\^[*+?{]|(?:\\.|\[(?:\\.|[^\]\\])*\]|[^\\\[])*?(?:[*+?]|\{[\d,]+\})(?:[*+{]|\?\?))"
# In a class it reads \x41a or \u00e9a as one character, and an escaped ^ at the start as "not".
ESCAPE_THAT_XGRAMMAR_MISREADS = r"\\[xU]|\\u00|\[\\\^"
NUL_ESCAPE = r"\\0"
BARE_BRACKET_IN_A_CLASS = (
    r"^(?:\\.|[^\\\[]|\[(?:\\.|[^\\\[\]])*\])*\[(?:\\.|[^\\\[\]])*\["
)
_BOUNDS = NUMBER_LIMITS - {"multipleOf"}
# A class, an escape or a character of a pattern.
_ATOM = re.compile(r"\[(?:\\.|[^\]\\])*\]|\\u\w{4}|\\x\w{2}|\\.|[^^$|()*+?{}]", re.S)
_ESCAPED_IN_JSON = '"\\' + "".join(map(chr, range(32)))


@dataclass(frozen=True, eq=False)
class Dialect:
    """The defaults describe a provider that takes any JSON Schema below an object root."""

    name: str
    sources: tuple[tuple[str, str], ...]
    """Links to the evidence, each with the date of the version that was read."""
    keywords: frozenset[str] = EVERY_KEYWORD
    """The allow-list. Any other keyword is restated or put in words."""
    not_at_root: frozenset[str] = words(
        "$ref anyOf oneOf allOf enum const not if then else"
    )
    as_written: bool = False
    """Send the spec's own schema, with no pass run, if the provider would accept it."""

    tool_name: str = r"(?s).+"
    key_name: str = r"(?s).*"
    formats: frozenset[str] | None = None
    """None takes any."""
    refused_regex: tuple[str, ...] = ()
    python_regex: bool = False
    """A pattern must compile with Python's `re`."""
    regex_subset: str | None = None
    """A regex that describes all the patterns that are taken, where few are."""
    refused_beside_length: str | None = None
    """A regex that finds the patterns beside which `minLength` and `maxLength` are refused."""
    whole_match: bool = False
    """A pattern must match the whole string."""
    escapes_in_patterns: bool = True
    """False where a pattern is held against JSON text, so that it cannot match `\\n` or `\\"`."""
    ceilings: Mapping[str, int] = field(default_factory=dict)
    """The highest value that a keyword may have."""
    short_numbers: bool = False
    """A bound has at most 16 digits and one decimal, and `multipleOf` is a whole number.
    A number in an enum is at most 2**53 in size."""
    whole_ranges: bool = False
    """Only an integer has bounds, which are whole. No range, of integers or of items, is empty."""
    enum_kinds: frozenset[str] = KINDS
    refused_member: str | None = None
    """A regex, valid in JavaScript too, that finds the strings that no enum may hold."""

    type_lists: bool = True
    bare_unions: bool = False
    """No other keyword is allowed beside `anyOf`."""
    bare_references: bool = False
    """No other keyword is allowed beside `$ref`."""
    inlines: bool = False
    """Its models read references badly: write them out, within the size budget."""
    recursion: Literal["any", "optional", "none"] = "any"
    inline_depth: int = 24
    """References nested in more objects and arrays than this are not written out."""

    typed: bool = False
    """Every value needs a type and every object its keys: maps and free-form values are re-encoded."""
    lists_any_type: bool = False
    """A value of any type is written with a list of all types, since `{}` is misread."""
    needs_items: bool = False
    boolean_items: bool = True
    """`items` may be `true` or `false`, as in a tuple that allows no further item."""
    needs_properties: bool = False
    """Every object has a `properties` key."""
    needs_fields: bool = False
    """An object below the root that lists no property arrives empty."""
    needs_declared: bool = True
    """`required` may name only listed properties."""
    closed_by_default: bool = False
    closes_objects: bool = False
    """Every object has `additionalProperties: false`."""
    all_required: bool = False
    """Every property is required, so leaving one out is re-encoded."""

    schema_limits: Mapping[str, int] = field(default_factory=dict)
    """Limits on one schema, named as in `dialect_check.schema_sizes`."""
    request_limits: Mapping[str, int] = field(default_factory=dict)
    """Limits on a whole request: "tools", and those of `dialect_check.request_cost`."""
    plain: Dialect | None = None
    """Set on a strict mode: the dialect of a tool that cannot be strict."""

    @property
    def has_shared_budget(self) -> bool:
        """Whether one tool being strict can leave no room for another to be."""
        return self.plain is not None and bool(self.request_limits)

    def without(self, dropped: frozenset[str]) -> Dialect:
        if "$defs" in dropped or "$ref" in dropped:
            dropped |= {"$defs", "$ref"}
        plain = self.plain and self.plain.without(dropped)
        return replace(self, keywords=self.keywords - dropped, plain=plain)

    @cached_property
    def takes_with_any_value(self) -> frozenset[str]:
        numbers = NUMBER_LIMITS if self.short_numbers else ()
        return self.keywords - {"format", "pattern", *self.ceilings, *numbers}

    @cached_property
    def _key_name(self) -> re.Pattern[str]:
        return re.compile(self.key_name)

    def takes(self, keyword: str, value: Any, root: bool = False) -> bool:
        """Whether the provider accepts this keyword with this value. Subschemas are not checked."""
        if keyword not in self.keywords or (root and keyword in self.not_at_root):
            return False
        if keyword == "format":
            return value not in SINK_FORMATS and (
                self.formats is None or value in self.formats
            )
        if keyword == "pattern":
            refused = any(re.search(feature, value) for feature in self.refused_regex)
            if self.regex_subset and not re.fullmatch(self.regex_subset, value):
                return False
            if not self.escapes_in_patterns and _may_match_an_escape(value):
                return False
            return not refused and (not self.python_regex or _python_compiles(value))
        if self.short_numbers and keyword in NUMBER_LIMITS:
            decimals = int(keyword != "multipleOf")
            if abs(value) >= 10**16 or round(value, decimals) != value:
                return False
        return keyword not in self.ceilings or bool(value <= self.ceilings[keyword])

    def refused_together(
        self, types: Collection[str], limits: Mapping[str, Any]
    ) -> set[str]:
        """Of limits that `takes` allows one by one, those refused on these types or side by side."""
        refused: set[str] = set()
        beside = self.refused_beside_length
        if beside and "pattern" in limits and re.search(beside, limits["pattern"]):
            refused |= {"minLength", "maxLength"}
        if self.whole_ranges:
            bounds = {key: limits[key] for key in limits.keys() & _BOUNDS}
            if bounds and ("integer" not in types or not _is_whole_range(bounds)):
                refused |= _BOUNDS
            if limits.get("minItems", 0) > limits.get("maxItems", inf):
                refused |= {"minItems", "maxItems"}
        return refused & limits.keys()

    def takes_member(self, value: Any) -> bool:
        if self.short_numbers and isinstance(value, int | float):
            return abs(value) <= 2**53
        refused = self.refused_member
        return refused is None or not (
            isinstance(value, str) and re.search(refused, value)
        )

    def takes_key(self, name: str) -> bool:
        return bool(self._key_name.fullmatch(name))


def _is_whole_range(bounds: Mapping[str, float]) -> bool:
    """Whether the bounds are whole numbers, and some integer meets them all."""
    least = max(bounds.get("minimum", -inf), bounds.get("exclusiveMinimum", -inf) + 1)
    most = min(bounds.get("maximum", inf), bounds.get("exclusiveMaximum", inf) - 1)
    return least <= most and all(bound % 1 == 0 for bound in bounds.values())


@lru_cache(maxsize=1024)
def _may_match_an_escape(pattern: str) -> bool:
    """Whether a part of the pattern matches a character that JSON escapes, or cannot be read.

    `.`, `\\s`, `[^/]` and `[ -~]` do; `\\w` and `[a-z.]` do not.
    """
    with warnings.catch_warnings(action="ignore"):
        return any(
            not _python_compiles(atom) or re.search(atom, _ESCAPED_IN_JSON)
            for atom in _ATOM.findall(pattern)
        )


@lru_cache(maxsize=1024)
def _python_compiles(pattern: str) -> bool:
    with warnings.catch_warnings(action="ignore"):
        try:
            re.compile(pattern)
        except (re.error, OverflowError, RecursionError):
            return False
    return True


ANY_SCHEMA = Dialect("any", (), not_at_root=frozenset(), needs_declared=False)
"""For schemas that no provider sees."""
