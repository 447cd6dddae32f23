"""What the passes share while one tool is lowered: the dialect, a log of changes, and prose."""

from collections import Counter, defaultdict
from functools import cached_property
from typing import Any, TypeVar

from ..ir import Defs, Object, Pairs, Shape, Text, Type
from ..ir.lowered import Change
from ..ir.queries import all_references
from ..ir.rewrite import nodes
from .decode_plan import is_encoded
from .dialect import ANY_SCHEMA, Dialect
from .printer import Printer
from .wording import ProseWriter

_T = TypeVar("_T")
_PRINTER = Printer(ANY_SCHEMA, pointer=str)


class Context:
    """`in_words` are the definitions as prose gives them, if that differs from `original`."""

    def __init__(
        self, dialect: Dialect, original: Shape, in_words: Defs | None = None
    ) -> None:
        self.dialect = dialect
        self.original = original
        self._in_words = in_words or original.defs
        self.changes: list[Change] = []
        self._walked: tuple[Shape, defaultdict[type, list[Any]]] | None = None

    def nodes(self, shape: Shape, kind: type[_T]) -> list[_T]:
        """The shape's nodes of a class, so that a pass can return early if it has no work."""
        if self._walked is None or self._walked[0] is not shape:
            self._walked = shape, defaultdict(list)
            for node in nodes(shape):
                self._walked[1][type(node)].append(node)
        return self._walked[1][kind]

    def has(self, shape: Shape, *kinds: type) -> bool:
        return any(self.nodes(shape, kind) for kind in kinds)

    def is_encoded(self, shape: Shape) -> bool:
        objects = self.nodes(shape, Object)
        return self.has(shape, Text, Pairs) or any(map(is_encoded, objects))

    def change(self, id: str, node: Type, message: str, keyword: str = "") -> None:
        self.changes.append(
            Change(id, node.info.where, message, node.info.mark, keyword)
        )

    def moved(self, node: Type, keyword: str, message: str) -> None:
        """Logs that a constraint is given in words instead of as `keyword`."""
        self.change("constraint-moved", node, message, keyword)

    def schema(self, node: Type) -> dict[str, Any]:
        """A type in the spec's form, as the JSON Schema that `writer` reads."""
        return _PRINTER.schema(node)

    def prose(self, node: Type) -> str:
        return self.writer.prose(self.schema(node))

    @cached_property
    def writer(self) -> ProseWriter:
        defs = self._in_words
        uses = Counter(
            name
            for node in (self.original.root, *defs.values())
            for name in all_references(node)
        )
        return ProseWriter(lambda name: self.schema(defs[name]), uses)

    def glossary(self) -> str:
        return self.writer.glossary() if "writer" in vars(self) else ""
