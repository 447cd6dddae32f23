"""The attempts that did not pass, in lines of text."""

from collections.abc import Iterator, Sequence

from .results import Attempt

_MOST_SHOWN = 500  # characters of each text of the model's


def on_one_line(text: str, most: int = _MOST_SHOWN) -> str:
    line = " ".join(text.split())
    return line if len(line) <= most else f"{line[:most]}…"


def faults(attempts: Sequence[Attempt]) -> Iterator[str]:
    """Each distinct reason once, with what the model wrote in the first such attempt."""
    alike: dict[tuple[str, str], list[Attempt]] = {}
    for attempt in attempts:
        if attempt.outcome != "pass":
            alike.setdefault((attempt.outcome, attempt.reason), []).append(attempt)
    for (outcome, reason), (first, *more) in alike.items():
        often = f" ({1 + len(more)} of {len(attempts)})" * (len(attempts) > 1)
        yield f"{outcome}{often}: {on_one_line(reason)}"
        yield from (f"  searched: {on_one_line(query)}" for query in first.searches)
        if first.text.strip():
            yield f"  said: {on_one_line(first.text)}"
        for call in first.calls:
            yield f"  called: {on_one_line(f'{call.tool} {call.arguments}')}"
