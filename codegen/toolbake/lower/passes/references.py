"""Writes references out where a dialect needs it or it costs nothing, within a size budget.

Copies of a shared definition are what makes a schema grow. Three ways are tried in turn:

1. Every copy is whole.
2. Only the first copy has descriptions. The others say `Described at "spec.containers".`
3. As 2, but large shared definitions stay references. Where the dialect has none, they are
   defined once, in words, in the tool's description.
"""

from collections import Counter
from collections.abc import Collection
from dataclasses import replace
from math import inf
from typing import NamedTuple

from ...ir import Array, Enum, Object, Ref, Shape, Text, Type, Union
from ...ir.queries import kinds, references
from ...ir.rewrite import map_children, walk, with_notes, with_outer_info
from ...jsonschema.graph import components, reachable
from ...runtime.core.json_data import literal
from ..context import Context
from ..dialect_check import takes_recursion
from .merging import documentation, of_kinds

# Sizes are estimates of the characters of JSON.
GROWTH = 1.3
ALLOWANCE = 500  # besides GROWTH, so that a small tool is always written out whole
_SMALL = 120  # a definition no longer than this costs about what a reference does
_LARGEST = inf, 4000, 1000, 300  # the largest shared one to write out, by attempt


def inline_references(
    shape: Shape, context: Context, room: float = inf, cut: Collection[str] = ()
) -> Shape:
    """`room` lowers the budget, and the definitions in `cut` are given in words."""
    if not shape.defs and context.dialect.inline_depth > 16:
        return shape
    inliner = _Inliner(shape, context, cut)
    if inliner.eager and inliner.shared:
        attempts = [(inf, False), *((largest, True) for largest in _LARGEST)]
        # A failed attempt leaves no definition behind.
        named = len(context.writer.named)
        for largest, described_once in attempts:
            try:
                return inliner.run(largest, described_once, min(room, inliner.budget))
            except _OverBudget:
                del context.writer.named[named:]
    return inliner.run(0, False, inf)


def as_tree(shape: Shape) -> tuple[Shape, int] | None:
    """An object that uses no definition twice, written out, and how deeply it nests.

    That is what this pass and `flatten_root` make of most tools, whatever the dialect.
    """
    uses: Counter[str] = Counter()
    deepest = 0

    def expand(node: Type, depth: int) -> Type:
        nonlocal deepest
        while isinstance(node, Ref):
            uses[node.name] += 1
            if uses[node.name] > 1:
                raise _OverBudget
            node = with_outer_info(node.info, shape.defs[node.name])
        if isinstance(node, (Object, Array)):
            depth += 1
            deepest = max(deepest, depth)
        return map_children(node, lambda child: expand(child, depth))

    try:
        root = expand(shape.root, 0)
    except _OverBudget:
        return None
    return (Shape(root, {}), deepest) if isinstance(root, Object) else None


class _OverBudget(Exception):
    pass


class _Place(NamedTuple):
    """Where a type is being written."""

    path: tuple[str, ...] = ()
    inside: tuple[str, ...] = ()
    """The definitions that are being written out around it."""
    depth: int = 0
    bare: bool = False
    """It is in a copy that leaves descriptions out."""


def _size(node: Type) -> int:
    """Of the node itself, without its children."""
    info = node.info
    size = 24 + len(info.description) + 24 * (len(info.limits) + len(info.annotations))
    if isinstance(node, Object):
        return size + sum(len(field.name) + 8 for field in node.fields)
    return size + len(str(node.values)) if isinstance(node, Enum) else size


class _Inliner:
    def __init__(self, shape: Shape, context: Context, cut: Collection[str]) -> None:
        self.shape, self.context, dialect = shape, context, context.dialect
        self.must_cut = cut
        parts = {name: list(walk(node)) for name, node in shape.defs.items()}
        self.edges = {
            name: [node.name for node in nodes if isinstance(node, Ref)]
            for name, nodes in parts.items()
        }
        self.sizes = {name: sum(map(_size, nodes)) for name, nodes in parts.items()}
        self.small = {
            name
            for name, nodes in parts.items()
            if self.sizes[name] <= _SMALL
            and not any(isinstance(node, (Ref, Object, Array)) for node in nodes)
        }
        uses = Counter(references(shape.root))
        uses.update(name for names in self.edges.values() for name in names)
        self.shared = {name for name in parts if uses[name] > 1} - self.small
        own_size = sum(map(_size, walk(shape.root))) + sum(self.sizes.values())
        self.budget = GROWTH * own_size + ALLOWANCE

        self.recursive: set[str] = set()
        self.full_sizes: dict[str, float] = {}  # with every reference written out
        self.texts: dict[str, float] = {}  # the same, of descriptions alone
        for names in components(parts, self.edges.__getitem__):
            if len(names) > 1 or names[0] in self.edges[names[0]]:
                self.recursive.update(names)
            for name in names:
                below = self.edges[name]
                full = (self.full_sizes.get(other, inf) for other in below)
                self.full_sizes[name] = self.sizes[name] + sum(full)
                text = sum(len(node.info.description) for node in parts[name])
                self.texts[name] = text + sum(self.texts.get(n, 0) for n in below)

        # Merging a union's variants needs them written out.
        self.can_refer = {"$ref", "anyOf"} <= dialect.keywords
        # The definitions that lead to recursion which the dialect refuses.
        self.refused: set[str] = set()
        if self.recursive and self.can_refer and dialect.recursion != "any":
            printed = {name: context.schema(d) for name, d in shape.defs.items()}
            if not takes_recursion(printed, dialect):
                self.refused = {n for n in parts if self.full_sizes[n] == inf}
        self.eager = dialect.inlines or not self.can_refer or bool(self.refused)

    def run(self, largest: float, described_once: bool, room: float) -> Shape:
        self.largest, self.described_once, self.room = largest, described_once, room
        self.kept: dict[str, None] = {}
        self.first_copies: dict[str, tuple[str, ...]] = {}
        self.in_glossary: set[str] = set()
        self.cut: list[Type] = []
        root, defs = self.expand(self.shape.root, _Place()), {}
        while pending := [name for name in self.kept if name not in defs]:
            for name in pending:
                place = _Place((name,), (name,))
                defs[name] = self.expand(self.shape.defs[name], place)
        for node in self.cut:
            why = "its type is given in words: it recurses, or is too deep or large to write out"
            self.context.change("reference-cut", node, why)
        return Shape(root, defs)

    def spend(self, size: float) -> None:
        self.room -= size
        if self.room < 0:
            raise _OverBudget

    def expand(self, node: Type, place: _Place) -> Type:
        if place.bare and node.info.description:
            node = replace(node, info=replace(node.info, description=""))
        if isinstance(node, Ref):
            return self.reference(node, place)
        if isinstance(node, Union) and sum(map(self.is_cut, node.variants)) > 1:
            return self.in_words(node)
        self.spend(_size(node))
        if isinstance(node, (Object, Array)):
            if place.depth >= self.context.dialect.inline_depth and not self.can_refer:
                return self.in_words(node)
            place = place._replace(depth=place.depth + 1)
        if not (isinstance(node, Object) and self.described_once):
            return map_children(node, lambda child: self.expand(child, place))
        keys = iter([*(field.name for field in node.fields), "*"])
        return map_children(
            node,
            lambda child: self.expand(
                child, place._replace(path=(*place.path, next(keys)))
            ),
        )

    def is_cut(self, node: Type) -> bool:
        return isinstance(node, Ref) and node.name in self.must_cut

    def reference(self, node: Ref, place: _Place) -> Type:
        if self.is_cut(node):
            return self.in_words(node)
        name, target = node.name, self.shape.defs[node.name]
        can_keep = self.can_refer and name not in self.refused
        wanted = name not in self.shared or (
            self.full_sizes[name] <= self.largest
            and not (can_keep and name in self.recursive)
            and (self.context.dialect.inlines or not can_keep)
        )
        deep = place.depth >= self.context.dialect.inline_depth
        if wanted and name not in place.inside and (name in self.small or not deep):
            return self.written_out(node, place)
        if not can_keep:
            return self.in_words(node)
        self.spend(_size(node))
        self.kept[name] = None
        same = node.info.description == target.info.description
        return replace(node, info=replace(node.info, description="")) if same else node

    def written_out(self, node: Ref, place: _Place) -> Type:
        name, target = node.name, self.shape.defs[node.name]
        place = place._replace(inside=(*place.inside, name))
        if self.described_once and not place.bare and self.texts[name] > _SMALL:
            first = self.first_copies.setdefault(name, place.path)
            if first != place.path:
                note = f"Described at {literal('.'.join(first))}."
                self.spend(len(note) + len(node.info.description))
                copy = self.expand(target, place._replace(bare=True))
                copy = with_outer_info(node.info, copy)
                return with_notes(copy, note)
        merged = with_outer_info(node.info, target)
        return self.expand(merged, place)

    def in_words(self, node: Type) -> Type:
        """A loose type whose description holds the real one, as in `Must be Filter`."""
        named = set(references(node)) - self.in_glossary
        named = set(reachable(named, self.edges.__getitem__)) - self.in_glossary
        self.in_glossary |= named
        self.spend(2 * _size(node) + sum(self.sizes[name] for name in named))
        self.cut.append(node)
        info, held = documentation(node.info), kinds(node, self.shape.defs)
        inner = replace(node, info=replace(node.info, description="", annotations=()))
        if self.context.dialect.typed and held & {"object", "array"}:
            return Text(inner, info)
        return with_notes(of_kinds(held, info), f"Must be {self.context.prose(inner)}")
