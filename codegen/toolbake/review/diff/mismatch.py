"""A place where one type may allow a value that another refuses."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from ...diagnostics import Mark
from ...ir import Array, Object
from .schema_version import Leaf


class Step(NamedTuple):
    holder: Object | Array
    key: str | int
    label: str
    """As a path spells it: `.name`, `.*`, `[]` or `[0]`."""


@dataclass(frozen=True)
class Mismatch:
    message: str
    """Always worded from old to new: "maximum changed from 7 to 6"."""
    mark: Mark | None
    """In the new spec."""
    certain: bool
    """False if such a value may not exist, as when a pattern changed."""
    leaves: tuple[Leaf, ...]
    """The alternatives that allow the value."""
    against: tuple[Leaf, ...]
    """The alternatives that refuse it."""
    is_example: Callable[[Any], bool] = lambda _: True
    """Whether a value of `leaves` shows this mismatch."""
    field: str | None = None
    """The key that the message is about, if the value is the object around it."""
    steps: tuple[Step, ...] = ()
    description: str = ""
    """Of a field that is added: new text for the model to obey."""

    @property
    def labels(self) -> list[str]:
        own = [] if self.field is None else [f".{self.field}"]
        return [*(step.label for step in self.steps), *own]

    @property
    def where(self) -> str:
        return "".join(self.labels).removeprefix(".")

    def inside(self, step: Step) -> "Mismatch":
        return replace(self, steps=(step, *self.steps))


def deduplicated(mismatches: Iterable[Mismatch]) -> list[Mismatch]:
    """A change to a shared type is listed once for each field name, at its shortest path."""
    shortest: dict[Any, Mismatch] = {}
    for mismatch in mismatches:
        names = [label for label in mismatch.labels if label.startswith(".")]
        key = mismatch.message, mismatch.mark, *names[-1:]
        if key not in shortest or len(mismatch.steps) < len(shortest[key].steps):
            shortest[key] = mismatch
    return list(shortest.values())
