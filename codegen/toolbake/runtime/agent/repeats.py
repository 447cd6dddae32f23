"""Tells a model that is stuck in a loop: same call, same result, three times in a row."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Mapping

from ..core.calls import Result, amended
from .handles import HANDLE
from .notes import REPEATED
from .wires.fragments import canonical

_TOLD_FROM = 3


def note_repeats(
    results: Iterable[Result], earlier: Mapping[str, int]
) -> tuple[list[Result], dict[str, int]]:
    """The results, with a note on each that repeats, and the counts for the next turn."""
    noted, counts = [], dict[str, int]()
    for result in results:
        key = _digest(result)
        times = counts[key] = counts.get(key, earlier.get(key, 0)) + 1
        if times >= _TOLD_FROM:
            content = f"{result.content}\n\n{REPEATED.format(times)}"
            result = amended(result, content=content)
        noted.append(result)
    return noted, counts


def _digest(result: Result) -> str:
    call, content = result.call, HANDLE.sub("", result.content)
    text = ascii((call.name, canonical(call.arguments), result.status, content))
    digest = hashlib.sha256(text.encode())
    for image in result.images:
        digest.update(image.data)
    return digest.hexdigest()[:16]
