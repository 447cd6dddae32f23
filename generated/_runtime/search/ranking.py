"""A Toolbox's tools in order of relevance to a request. Indexes are built once."""

from __future__ import annotations

from collections.abc import Iterable
from threading import Lock
from typing import Any

from ..core.records import IndexRecord
from ..core.tool import Tool, compiled
from .lexical import Lexicon
from .terms import spaced
from .vectors import Embed, Vectors

_LEXICAL_SHARE = 0.4  # of a score that is fused with an embedding's
# A tool is relevant by its words or by its meaning.
_RELEVANT = 0.2  # this part of the best lexical score
_NEAR = 0.6  # this part of the way from the farthest tool to the nearest


class Ranking:
    def __init__(self, tools: Iterable[Tool[Any, Any]]) -> None:
        self._tools = list(tools)
        self._lexicon = Lexicon([_index_record(tool) for tool in self._tools])
        self._vectors: Vectors | None = None
        self._embedding = Lock()

    def relevant(self, text: str, embed: Embed | None) -> list[Tool[Any, Any]]:
        """The best first, and equals in the Toolbox's order. Empty if nothing matches."""
        if not self._tools or not text.strip():
            return []
        scores = self._lexicon.scores(text)
        best = max(scores) or 1
        picked = {n for n, score in enumerate(scores) if score > _RELEVANT * best}
        if embed is not None:
            nearness = self._vectors_by(embed).scores(text)
            picked.update(n for n, near in enumerate(nearness) if near > _NEAR)
            scores = [
                _LEXICAL_SHARE * score / best + (1 - _LEXICAL_SHARE) * near
                for score, near in zip(scores, nearness, strict=True)
            ]
        return [self._tools[n] for n in sorted(picked, key=lambda n: (-scores[n], n))]

    def _vectors_by(self, embed: Embed) -> Vectors:
        with self._embedding:
            if self._vectors is None or self._vectors.embed != embed:
                self._vectors = Vectors(embed, [_summary(t) for t in self._tools])
            return self._vectors


def _index_record(tool: Tool[Any, Any]) -> IndexRecord:
    return compiled(tool).toolset.index[tool.name]


def _summary(tool: Tool[Any, Any]) -> str:
    fields = _index_record(tool)
    parts = tool.description, fields["arguments"], fields["keyword_text"]
    return f"{spaced(tool.name)}: {' '.join(filter(None, parts))}"
