"""Finds tools whose names and descriptions are so alike that a model may mix them up."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from ...diagnostics import Diagnostic
from ...jsonschema.keywords import words
from .parameters import LintedTool, words_of

_FILLER = words(
    "a an the of for to in on at by with from and or this that its their your it is are be "
    "use used using tool given specific specified about"
)
_SYNONYMS = {
    word: group.split()[0]
    for group in (
        "get fetch retrieve read return obtain load lookup",
        "search find query",
        "create make",
        "delete remove erase",
        "update edit modify change",
        "info information detail data",
        "run execute",
    )
    for word in group.split()
}
_TELLING = words("all multiple not only without")
_SHARED_WORDS = 0.75  # of two descriptions, of which one only adds words to the other


class _Wording(NamedTuple):
    """The words of a tool's name and description, with synonyms made one."""

    linted: LintedTool
    name: frozenset[str]
    text: frozenset[str]
    direction: list[str]
    """The word after each "to" or "from": A to B is not B to A."""


def similar_tools(tools: Sequence[LintedTool]) -> Iterator[Diagnostic]:
    """Tools of two files count if their descriptions are the same: a Toolbox may hold both."""
    groups: dict[Any, list[_Wording]] = defaultdict(list)
    for linted in tools:
        tool, toolset = linted.tool, linted.label.partition(".")[0]
        wording = _wording(linted)
        arguments = frozenset(p.name for p in linted.parameters if p.depth == 1)
        near = (
            groups["text", wording.text],
            groups[toolset, "name", wording.name],
            groups[toolset, "arguments", arguments],
        )
        if other := next((o for g in near for o in g if _confusable(o, wording)), None):
            name = other.linted.label.removeprefix(f"{toolset}.")
            message = f'"{tool.key}" reads much like "{name}"'
            fix = "merge them, or say in each description when to use it and not the other"
            yield linted.finding("similar-tools", message, tool.mark, fix)
        for group in near:
            group.append(wording)


def _confusable(one: _Wording, other: _Wording) -> bool:
    a, b = one.linted.tool, other.linted.tool
    if (
        a.name == b.name
        or not (one.text and other.text)
        or one.direction != other.direction
    ):
        return False  # the first two have diagnostics of their own
    if one.text == other.text:
        return True
    shared = len(one.text & other.text) / len(one.text | other.text)
    if one.name == other.name:
        return shared >= 0.5
    nested = one.text < other.text or other.text < one.text
    # Words that one description adds are no help if the names do not stress them too.
    starts = tuple(_stem(word)[:5] for word in one.name ^ other.name)
    stressed = any(w in _TELLING or w.startswith(starts) for w in one.text ^ other.text)
    return nested and shared >= _SHARED_WORDS and not stressed


def _wording(linted: LintedTool) -> _Wording:
    tool = linted.tool
    name = [word for word in words_of(tool.name) if word not in _FILLER]
    text = [w for w in words_of(tool.description) if w not in ("a", "an", "the")]
    return _Wording(
        linted,
        frozenset(_SYNONYMS.get(word, word) for word in name),  # a plural tells much
        frozenset(_stem(word) for word in text if word not in _FILLER),
        [_stem(b) for a, b in pairwise(text) if a in ("to", "into", "from")],
    )


def _stem(word: str) -> str:
    if word.endswith(("ches", "shes")):
        word = word[:-2]
    word = word.removesuffix("s")
    return _SYNONYMS.get(word, word)
