"""What the steps of one comparison share: its two sides, and which of them is the old one."""

from abc import ABC, abstractmethod

from ...diagnostics import Mark
from ...ir import Type
from .change import change_text
from .equivalence import Equivalence
from .mismatch import Mismatch
from .schema_version import SchemaVersion


class Comparison(ABC):
    """`forward` is true if `have` is the old side, and `results` if these are `returns`."""

    def __init__(
        self, have: SchemaVersion, want: SchemaVersion, forward: bool, results: bool
    ) -> None:
        self.have, self.want = have, want
        self.forward, self.results = forward, results
        self.same = Equivalence(have.defs, want.defs)

    @abstractmethod
    def mismatches(self, have: Type, want: Type) -> list[Mismatch]: ...

    def mark(self, have: Type, want: Type) -> Mark | None:
        """The place in the new spec."""
        return (want if self.forward else have).info.mark

    def change_text(self, what: str, have: str, want: str) -> str:
        return change_text(what, *((have, want) if self.forward else (want, have)))
