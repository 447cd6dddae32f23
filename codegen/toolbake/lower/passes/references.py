"""References are written out where a dialect needs it or it costs nothing, within a budget."""

from collections import Counter
from dataclasses import replace

from ...ir import Array, Enum, Object, Ref, Shape, Text, Type
from ...ir.queries import kinds, references
from ...ir.rewrite import map_children, merge_info, nodes, walk, with_notes
from ...jsonschema.graph import components, in_cycles
from ..context import Context
from ..dialect_check import takes_recursion
from .merging import documentation, of_kinds

# A schema may grow to this many characters or by this factor, whichever allows more.
SIZE_BUDGET = 16_000
GROWTH_BUDGET = 4
_SMALL = 120


def inline_references(shape: Shape, context: Context) -> Shape:
    if not shape.defs and context.dialect.inline_depth > 16:
        return shape
    inliner = _Inliner(shape, context)
    # How many shared definitions may be written out one inside another.
    for levels in (len(shape.defs), 6, 4, 3, 2, 1) if inliner.eager else ():
        try:
            return inliner.run(levels, limited=True)
        except _OverBudget:
            continue
    return inliner.run(0, limited=False)


class _OverBudget(Exception):
    pass


def _weight(node: Type) -> int:
    values = len(str(node.values)) if isinstance(node, Enum) else 0
    return 30 + values + len(node.info.description)


class _Inliner:
    def __init__(self, shape: Shape, context: Context) -> None:
        self.shape, self.context, dialect = shape, context, context.dialect
        defs = shape.defs
        edges = {name: references(node) for name, node in defs.items()}
        self.uses = Counter(
            [*references(shape.root), *(n for ns in edges.values() for n in ns)]
        )
        self.recursive = in_cycles(defs, edges.__getitem__)
        self.budget = max(SIZE_BUDGET, GROWTH_BUDGET * sum(map(_weight, nodes(shape))))
        # Merging a union's variants needs them written out.
        self.can_refer = {"$ref", "anyOf"} <= dialect.keywords
        self.eager = dialect.inlines or not self.can_refer
        # The definitions that lead to recursion which the dialect refuses.
        self.refused: set[str] = set()
        if self.recursive and not takes_recursion(
            {n: context.schema(d) for n, d in defs.items()}, dialect
        ):
            for names in components(defs, edges.__getitem__):
                if names[0] in self.recursive or self.refused.intersection(
                    edges[names[0]]
                ):
                    self.refused.update(names)
            self.eager = True

    def run(self, levels: int, limited: bool) -> Shape:
        self.room = self.budget if limited else float("inf")
        self.kept: dict[str, None] = {}
        self.cut: list[tuple[str, Type, str]] = []
        root, defs = self.expand(self.shape.root, (), 0, levels), {}
        while pending := [name for name in self.kept if name not in defs]:
            for name in pending:
                defs[name] = self.expand(self.shape.defs[name], (name,), 0, levels)
        for change in self.cut:
            self.context.change(*change)
        return Shape(root, defs)

    def expand(
        self, node: Type, inside: tuple[str, ...], depth: int, levels: int
    ) -> Type:
        self.room -= _weight(node)
        if self.room < 0:
            raise _OverBudget
        deep = depth >= self.context.dialect.inline_depth
        if not isinstance(node, Ref):
            nests = isinstance(node, (Object, Array))
            if nests and deep and not self.can_refer:
                return self.in_words(node)
            return map_children(
                node, lambda c: self.expand(c, inside, depth + nests, levels)
            )
        name, target = node.name, self.shape.defs[node.name]
        keeps = self.can_refer and name not in self.refused
        free = self.uses[name] == 1 or self.is_small(target)
        wanted = free or (levels > 0 and not (keeps and name in self.recursive))
        if wanted and name not in inside and not (deep and not self.is_small(target)):
            written = replace(target, info=merge_info(node.info, target.info))
            return self.expand(written, (*inside, name), depth, levels - (not free))
        if not keeps:
            return self.in_words(node)
        self.kept[name] = None
        same = node.info.description == target.info.description
        return replace(node, info=replace(node.info, description="")) if same else node

    def is_small(self, target: Type) -> bool:
        nests = any(isinstance(node, (Ref, Object, Array)) for node in walk(target))
        return not nests and sum(map(_weight, walk(target))) <= _SMALL

    def in_words(self, node: Type) -> Type:
        context, info = self.context, documentation(node.info)
        inner = replace(node, info=replace(node.info, description="", annotations=()))
        held = kinds(node, self.shape.defs)
        why = "it recurses, or is too deep or large to write out"
        self.cut.append(("reference-cut", node, f"its type is given in words: {why}"))
        if context.dialect.typed and held & {"object", "array"}:
            return Text(inner, info)
        return with_notes(of_kinds(held, info), f"Must be {context.prose(inner)}")
