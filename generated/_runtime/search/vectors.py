"""How near a request is to each tool, by the user's embedding function."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from math import dist, hypot, isfinite
from typing import SupportsFloat, TypeAlias

Embed: TypeAlias = Callable[[list[str]], Iterable[Iterable[SupportsFloat]]]


class Vectors:
    def __init__(self, embed: Embed, texts: list[str]) -> None:
        self.embed = embed
        self._vectors = _unit_vectors(embed, texts)

    def scores(self, text: str) -> list[float]:
        """From 0 for the farthest to 1 for the nearest: models differ in their scales."""
        (request,) = _unit_vectors(self.embed, [text])
        if any(len(vector) != len(request) for vector in self._vectors):
            raise ValueError("embed must return vectors of one length")
        # Between unit vectors this falls as the cosine rises, and it is computed in C.
        gaps = [dist(request, vector) ** 2 for vector in self._vectors]
        nearest, farthest = min(gaps), max(gaps)
        return [(farthest - gap) / (farthest - nearest or 1) for gap in gaps]


def _unit_vectors(embed: Embed, texts: list[str]) -> list[tuple[float, ...]]:
    answer = embed(list(texts))
    try:
        vectors = [tuple(map(float, vector)) for vector in answer]
    except TypeError as error:
        raise TypeError(
            "embed must be a plain function that returns a vector of numbers for each "
            f"text of a list; it returned a {type(answer).__name__}"
        ) from error
    if len(vectors) != len(texts):
        raise ValueError(f"embed gave {len(vectors)} vectors for {len(texts)} texts")
    lengths = [hypot(*vector) for vector in vectors]
    if not all(map(isfinite, lengths)):
        raise ValueError("embed gave a vector that holds NaN or infinity")
    return [
        tuple(number / (length or 1) for number in vector)
        for vector, length in zip(vectors, lengths, strict=True)
    ]
