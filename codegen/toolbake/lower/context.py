"""What the passes share while one tool is lowered: the dialect, a record of changes, and words."""

from collections import Counter
from functools import cached_property
from typing import Any

from ..ir import Shape, Type
from ..ir.lowered import Change
from ..ir.queries import all_references
from .dialect import ANY_SCHEMA, Dialect
from .printer import Printer
from .schema_prose import Sketcher

_AS_SPEC = Printer(ANY_SCHEMA, pointer=str)


class Context:
    def __init__(self, dialect: Dialect, original: Shape) -> None:
        self.dialect = dialect
        self.original = original
        self.changes: list[Change] = []

    def change(self, id: str, node: Type, message: str) -> None:
        self.changes.append(Change(id, node.info.where, message, node.info.mark))

    def schema(self, node: Type) -> dict[str, Any]:
        """A type that is not re-encoded, as JSON Schema for `sketcher`."""
        return _AS_SPEC.schema(node)

    def sketch(self, node: Type) -> str:
        return self.sketcher.sketch(self.schema(node))

    @cached_property
    def sketcher(self) -> Sketcher:
        defs = self.original.defs
        uses = Counter(
            name
            for node in (self.original.root, *defs.values())
            for name in all_references(node)
        )
        return Sketcher(lambda name: self.schema(defs[name]), uses)

    def glossary(self) -> str:
        return self.sketcher.glossary() if "sketcher" in vars(self) else ""
