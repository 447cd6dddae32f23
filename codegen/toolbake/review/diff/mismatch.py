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
class Gap:
    message: str
    """From old to new, so that it reads the same whichever way the gap was found."""
    mark: Mark | None
    """In the new spec."""
    sure: bool
    """False if it is only that nothing rules such a value out."""
    leaves: tuple[Leaf, ...]
    """What the value is one of."""
    against: tuple[Leaf, ...]
    """What refuses it."""
    shows: Callable[[Any], bool] = lambda _: True
    """Whether a value of `leaves` is one that falls in this gap."""
    field: str | None = None
    """The key that the message is about, if the value is the object around it."""
    trail: tuple[Step, ...] = ()

    @property
    def labels(self) -> list[str]:
        own = [] if self.field is None else [f".{self.field}"]
        return [*(step.label for step in self.trail), *own]

    @property
    def where(self) -> str:
        return "".join(self.labels).removeprefix(".")

    def behind(self, step: Step) -> "Gap":
        return replace(self, trail=(step, *self.trail))


def once(gaps: Iterable[Gap]) -> list[Gap]:
    """A change to a shared type is kept for the shortest path of each name that it has."""
    found: dict[Any, Gap] = {}
    for gap in gaps:
        names = [label for label in gap.labels if label.startswith(".")]
        key = gap.message, gap.mark, *names[-1:]
        if key not in found or len(gap.trail) < len(found[key].trail):
            found[key] = gap
    return list(found.values())
