"""One measurement beside its peer's."""

from typing import NamedTuple

HEADING = "| Work | toolbake | Peer | Ratio | Goal |\n|---|--:|---|--:|---|"


class Row(NamedTuple):
    work: str
    ours: float
    peer: float
    unit: str
    peer_name: str
    goal: float | None = None
    """The highest ratio of ours to the peer's that meets the goal."""

    def __str__(self) -> str:
        ratio = self.ours / self.peer
        cells = (
            self.work,
            f"{_short(self.ours)} {self.unit}",
            f"{_short(self.peer)} {self.unit}, {self.peer_name}",
            _short(ratio),
            (
                ""
                if self.goal is None
                else f"{self.goal:g}, {'met' if ratio <= self.goal else 'missed'}"
            ),
        )
        return f"| {' | '.join(cells)} |"


def _short(number: float) -> str:
    return f"{number:,.0f}" if number >= 100 else f"{number:.3g}"
