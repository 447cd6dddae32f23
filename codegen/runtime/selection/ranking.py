"""A Toolbox's tools in order of relevance to a request. What is learnt of them is kept."""

from __future__ import annotations

from collections.abc import Iterable
from threading import Lock
from typing import Any

from ..tool import Tool
from .lexical import Lexicon
from .terms import spaced
from .vectors import Embed, Vectors

_LEXICAL_SHARE = 0.4  # of a score that is fused with an embedding's
_RELEVANT = 0.2  # a tool that scores less than this part of the best is left out


class Ranking:
    def __init__(self, tools: Iterable[Tool[Any, Any]]) -> None:
        self._tools = list(tools)
        self._lexicon = Lexicon([_fields(tool) for tool in self._tools])
        self._vectors: Vectors | None = None
        self._embedding = Lock()

    def relevant(self, text: str, embed: Embed | None) -> list[Tool[Any, Any]]:
        """The best first, and equals in the Toolbox's order. Empty if nothing matches."""
        if not self._tools or not text.strip():
            return []
        scores = self._lexicon.scores(text)
        if embed is not None:
            best = max(scores) or 1
            nearness = self._vectors_by(embed).scores(text)
            scores = [
                _LEXICAL_SHARE * score / best + (1 - _LEXICAL_SHARE) * near
                for score, near in zip(scores, nearness, strict=True)
            ]
        least = _RELEVANT * max(scores)
        found = [number for number, score in enumerate(scores) if score > least]
        found.sort(key=scores.__getitem__, reverse=True)
        return [self._tools[number] for number in found]

    def _vectors_by(self, embed: Embed) -> Vectors:
        with self._embedding:
            if self._vectors is None or self._vectors.embed != embed:
                self._vectors = Vectors(embed, [_summary(t) for t in self._tools])
            return self._vectors


def _fields(tool: Tool[Any, Any]) -> dict[str, str]:
    index = tool._toolset.read("_data/index")
    return {**index["toolset"], **index["tools"][tool.name]}


def _summary(tool: Tool[Any, Any]) -> str:
    return f"{spaced(tool.name)}: {tool.description} {_fields(tool)['arguments']}"
