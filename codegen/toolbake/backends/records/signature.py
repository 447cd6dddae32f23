"""A tool in a few lines, as `search_tools` shows it after its name and effect:

    Find a customer's orders.
    {customer: integer (The customer's id), status?: "open" | "paid", filter?: {…}}

It says as much as fits in a fixed number of tokens. A `…` marks what is left out.
"""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple, assert_never

from ... import ir
from ...ir.queries import discriminator, leaves, resolved, tags
from ...runtime.core.explain import phrase
from ...runtime.core.json_data import literal
from ...runtime.toolbox.tokens import estimate_tokens

_ROOM = 190  # tokens, so that five tools with their names take about 1,000
_LONGEST = 6 * _ROOM  # characters, past which a try is given up without a count
_SUMMARY, _NOTE = 160, 90  # characters of a tool's description, and of a field's
_MOST_VALUES = 12
_BOUNDS = "minimum", "maximum"
_LARGEST_BOUND = 2**31 - 1  # a larger one only names the machine's type
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\.\w\.)\s+|(?<=[。！？])|\n\s*\n")
_LINK = re.compile(r"\[([^\[\]]*)\]\([^()\s]*\)")


class _Detail(NamedTuple):
    depth: int
    """How many levels of objects show their fields."""
    notes: int
    """How many of those show descriptions and bounds."""
    optional: int = _LONGEST
    """The most optional fields that an object shows."""


# From the most that could be said to the least. The first that fits is taken.
_DETAILS = (
    _Detail(4, 4),
    _Detail(3, 2),
    _Detail(3, 1),
    _Detail(3, 0),
    _Detail(2, 0),
    _Detail(2, 0, 12),
    _Detail(2, 0, 5),
    _Detail(1, 0, 12),
    _Detail(1, 0, 0),
)


def signature(tool: ir.ToolSpec) -> str:
    description = tool.description.replace(ir.DEPRECATED, "")
    summary = opening(description) or opening(tool.title)
    head = f"{'Deprecated. ' * bool(tool.deprecated)}{summary}".strip()
    shape, room = tool.offered.shape, _ROOM - estimate_tokens(head)
    for detail in _DETAILS:
        text = ""
        for piece in _Writer(shape.defs, detail).type(shape.root, 0):
            if len(text := text + piece) > _LONGEST:
                break
        else:
            if estimate_tokens(text) <= room:
                return f"{head}\n{text}"
    return f"{head}\n{text[: 2 * _ROOM]}…"


@lru_cache(maxsize=4096)
def opening(text: str, most: int = _SUMMARY, sentences: int = 2) -> str:
    """The first sentences that fit, on one line and without the addresses of links."""
    parts = _SENTENCE_END.split(_LINK.sub(r"\1", text.strip()[: 4 * most]), sentences)
    first, *others = (" ".join(part.split()) for part in parts[:sentences])
    if len(first) > most:
        return f"{first[:most].rsplit(' ', 1)[0]}…"
    joined = " ".join([first if first[-1:] in ".!?:。！？" else f"{first}.", *others])
    return joined.strip() if len(joined) <= most else first


def _values(values: Sequence[object]) -> str:
    more = ["…"] * (len(values) > _MOST_VALUES)
    return " | ".join([*map(literal, values[:_MOST_VALUES]), *more])


class _Writer(NamedTuple):
    """It yields pieces, since a recursive type can be far too long to write out."""

    defs: ir.Defs
    detail: _Detail

    def type(
        self, node: ir.Type, level: int, via: tuple[str, ...] = ()
    ) -> Iterator[str]:
        """`via` names the references that led here, so that a circle is seen."""
        match node:
            case ir.Ref(name) if name in via:
                yield "…"
            case ir.Ref(name):
                yield from self.type(self.defs[name], level, (*via, name))
            case ir.Scalar(kind):
                listed = node.info.enum_from
                yield f"one of list {literal(listed)}" if listed else kind
            case ir.Enum(values):
                yield _values(values)
            case ir.Array(item, prefix):
                yield "["
                for member in prefix:
                    yield from self.type(member, level, via)
                    yield ", "
                if not isinstance(item, ir.Nothing):
                    yield from self.type(item, level, via)
                yield "]"
            case ir.Union():
                yield from self._union(node, level, via)
            case ir.Object() if self._is_cut(node, level):
                yield "{…}"
            case ir.Object():
                yield from self._object(node, level, via)
            case ir.Nothing():
                yield "never"
            case ir.Anything() | ir.Text() | ir.Pairs():
                yield "any"
            case _:
                assert_never(node)

    def _is_cut(self, node: ir.Object, level: int) -> bool:
        return level >= self.detail.depth and bool(node.fields)

    def _union(self, node: ir.Union, level: int, via: tuple[str, ...]) -> Iterator[str]:
        variants: list[ir.Type] = []
        objects: list[ir.Object] = []
        for leaf in leaves(node, self.defs):
            target = resolved(leaf, self.defs)
            if isinstance(target, ir.Object) and self._is_cut(target, level):
                objects.append(target)
            elif leaf not in variants:
                variants.append(leaf)
        if objects:  # they would all read the same, but for their tags
            key = discriminator(objects, self.defs) if objects[1:] else None
            kinds = [v for o in objects for v in tags(o, self.defs)[key]] if key else []
            yield f"{{{key}: {_values(kinds)}, …}}" if key else "{…}"
        for index, variant in enumerate(variants):
            yield " | " * bool(index or objects)
            yield from self.type(variant, level, via)

    def _object(
        self, node: ir.Object, level: int, via: tuple[str, ...]
    ) -> Iterator[str]:
        optional = [field.name for field in node.fields if not field.required]
        hidden = set(optional[self.detail.optional :])
        lead = "{"
        for field in node.fields:
            if field.name in hidden or isinstance(field.type, ir.Nothing):
                continue
            name = field.name if field.name.isidentifier() else literal(field.name)
            yield f"{lead}{name}{'?' * (not field.required)}: "
            yield from self.type(field.type, level + 1, via)
            if facts := "; ".join(self._facts(field.type, level < self.detail.notes)):
                yield f" ({facts})"
            lead = ", "
        if hidden:
            yield f"{lead}… {len(hidden)} more}}"
        elif node.rest is None or isinstance(node.rest, ir.Nothing):
            yield "}" if lead == ", " else "{}"
        else:
            yield f"{lead}any key: "
            yield from self.type(node.rest, level + 1, via)
            yield "}"

    def _facts(self, node: ir.Type, with_notes: bool) -> Iterator[str]:
        target = resolved(node, self.defs)
        if with_notes and (text := node.info.description or target.info.description):
            yield opening(text, _NOTE, 1).removesuffix(".")
        for keyword, value in target.info.limits:
            if keyword == "format" and getattr(target, "kind", "") == "string":
                yield value
            elif with_notes and keyword in _BOUNDS and abs(value) < _LARGEST_BOUND:
                yield phrase(keyword, value)
        default = dict(target.info.annotations + node.info.annotations).get("default")
        if default is not None and len(written := literal(default)) <= _NOTE:
            yield f"default {written}"
