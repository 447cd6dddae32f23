"""A Toolbox's tools in order of relevance to a request, by words and by embeddings.

The index of words, and the tools' vectors, are each built once.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from math import dist, hypot, isfinite
from threading import Lock
from typing import Any, SupportsFloat, TypeAlias

from ..core.records import IndexRecord
from ..core.tool import Tool, compiled
from ..toolbox.catalogue import Catalogue
from .lexical import Lexicon
from .terms import spaced

Embed: TypeAlias = Callable[[list[str]], Iterable[Iterable[SupportsFloat]]]

_LEXICAL_SHARE = 0.4  # of a score that is fused with an embedding's
# A tool is relevant by its words or by its meaning.
_RELEVANT = 0.2  # this part of the best lexical score
_NEAR = 0.6  # this part of the way from the farthest tool to the nearest


def ranking_of(catalogue: Catalogue) -> Ranking:
    if catalogue.ranking is None:
        catalogue.ranking = Ranking(catalogue.tools.values())
    ranking: Ranking = catalogue.ranking
    return ranking


class Ranking:
    def __init__(self, tools: Iterable[Tool[Any, Any]]) -> None:
        self._tools = list(tools)
        self._lexicon = Lexicon([_index_record(tool) for tool in self._tools])
        self._vectors: _Vectors | None = None
        self._embedding = Lock()

    def ranked(self, text: str) -> list[Tool[Any, Any]]:
        """All that match by words, however weakly, with the best first."""
        scores = self._lexicon.scores(text).fit
        order = sorted((-score, n) for n, score in enumerate(scores) if score)
        return [self._tools[n] for _, n in order]

    def relevant(self, text: str, embed: Embed | None) -> list[Tool[Any, Any]]:
        """The best first, and equals in the Toolbox's order. Empty if nothing matches."""
        if not self._tools or not text.strip():
            return []
        topic, scores = self._lexicon.scores(text)
        best, least = max(scores) or 1, _RELEVANT * max(topic)
        picked = {n for n, score in enumerate(topic) if score > least}
        if embed is not None:
            nearness = self._vectors_by(embed).scores(text)
            picked.update(n for n, near in enumerate(nearness) if near > _NEAR)
            scores = [
                _LEXICAL_SHARE * score / best + (1 - _LEXICAL_SHARE) * near
                for score, near in zip(scores, nearness, strict=True)
            ]
        return [self._tools[n] for n in sorted(picked, key=lambda n: (-scores[n], n))]

    def _vectors_by(self, embed: Embed) -> _Vectors:
        with self._embedding:
            if self._vectors is None or self._vectors.embed != embed:
                self._vectors = _Vectors(embed, [_summary(t) for t in self._tools])
            return self._vectors


def _index_record(tool: Tool[Any, Any]) -> IndexRecord:
    return compiled(tool).toolset.index[tool.name]


def _summary(tool: Tool[Any, Any]) -> str:
    fields = _index_record(tool)
    parts = tool.description, fields["arguments"], fields["keyword_text"]
    return f"{spaced(tool.name)}: {' '.join(filter(None, parts))}"


class _Vectors:
    """How near a request is to each tool, by the user's embedding function."""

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
