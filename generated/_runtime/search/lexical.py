"""BM25F over the terms that were indexed at build time, with some credit for near misses."""

from __future__ import annotations

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from math import log
from typing import Any, NamedTuple

from .actions import actions_of_request, agreement
from .terms import request_terms, stem

# By field: what a term in it weighs, and how far a long field dilutes its terms.
_FIELDS = {
    "name": (2.5, 0.5),
    "keywords": (2.0, 0.0),
    "summary": (1.0, 0.5),
    "description": (1.5, 0.5),
    "parameters": (0.8, 0.5),
    "topic": (0.5, 0.0),
}
_SATURATION = 1.5
_NEAR = 0.5  # what a similar term is worth beside the term itself
_CHARACTER = 0.3  # what one character of an unspaced script is worth beside a pair
_VERB_ALONE = 0.4  # what is left to a tool that shares only a general verb
_UNCOVERED = 0.6  # what is left to a tool of whose name the request says nothing
_SHORTEST_PREFIX = 4
_MISSPELT = range(5, 25)  # the lengths of words in which one typo is forgiven

# Verbs that any tool may have in its name. Those of one line stand in for each other.
_VERB_GROUPS = """
get fetch retrieve read show display view give tell provide info details
list show enumerate
search find lookup locate look
create make add new insert
update edit modify change set
delete remove erase drop clear
run execute launch start
stop kill terminate cancel
calculate compute
check verify validate
help use know
"""


def _verb_synonyms() -> dict[str, list[str]]:
    synonyms: dict[str, list[str]] = {}
    for line in _VERB_GROUPS.splitlines():
        stems = [stem(verb) for verb in line.split()]
        for verb in stems:
            synonyms.setdefault(verb, []).extend(stems)
    return synonyms


_VERBS = _verb_synonyms()
"""The stem of a general verb -> the stems of those that mean much the same."""


class Scores(NamedTuple):
    """One of each for each document."""

    topic: list[float]
    """How much it has to do with the request. All are 0 if no match says what that is about."""
    fit: list[float]
    """The same, lowered if it does another thing, or does it to something else."""


class Lexicon:
    """Built once for a Toolbox and never changed, so threads can share it."""

    def __init__(self, documents: Sequence[Mapping[str, Any]]) -> None:
        self._size = len(documents)
        counts: dict[str, dict[int, float]] = defaultdict(dict)
        for field, (weight, dilution) in _FIELDS.items():
            texts = [document[field].split() for document in documents]
            usual = sum(map(len, texts)) / (self._size or 1) or 1
            for number, text in enumerate(texts):
                each = weight / (1 - dilution + dilution * len(text) / usual)
                for term in text:
                    counts[term][number] = counts[term].get(number, 0) + each
        self._counts = dict(counts)
        self._sorted = sorted(counts)
        self._keywords = {term for d in documents for term in d["keywords"].split()}
        self._actions = [document["action"] for document in documents]
        self._labels = [
            [self._shares(document[field]) for field in ("name", "summary")]
            for document in documents
        ]

    def _shares(self, label: str) -> dict[str, float]:
        """How much of a name's topic each of its terms is. A rare one is more."""
        terms = label.split()
        verb = next((term for term in terms if term in _VERBS), None)
        terms = [term for term in terms if term != verb]  # a later one is a noun
        worths = {term: self._worth(len(self._counts[term])) for term in terms}
        total = sum(worths.values())
        return {term: worth / total for term, worth in worths.items()}

    def _worth(self, holders: int) -> float:
        return log(1 + (self._size - holders + 0.5) / (holders + 0.5))

    def scores(self, text: str) -> Scores:
        scores = [0.0] * self._size
        on_topic: set[int] = set()
        named: set[int] = set()
        nouns: set[int] = set()
        said, verb = set[str](), ""
        for term in request_terms(text):
            others = {term, *self._similar(term)} & self._counts.keys()
            said |= others
            matches = self._matches(term, others)
            for number, score in matches.items():
                scores[number] += score
            if term in self._keywords or (len(term) > 1 and term not in _VERBS):
                on_topic.update(matches)
            elif term in _VERBS:
                named.update(self._counts.get(term, ()))
                if verb and term not in _VERBS[verb]:
                    nouns.update(self._counts.get(term, ()))
                verb = verb or term
        # A synonym of a general verb, or a lone character, only reorders other matches.
        shares = dict.fromkeys(named if on_topic else (), _VERB_ALONE)
        shares |= dict.fromkeys(on_topic, 1.0)
        topic = [score * shares.get(number, 0) for number, score in enumerate(scores)]
        fit, wanted = [0.0] * self._size, actions_of_request(text)
        # A general verb may be the topic: the runs of "list runs", or of "runs" alone.
        shares |= dict.fromkeys(nouns if shares else named, 1.0)
        for number, share in shares.items():
            fit[number] = scores[number] * share
            fit[number] *= agreement(wanted, self._actions[number])
            fit[number] *= _UNCOVERED + (1 - _UNCOVERED) * self._covered(number, said)
        return Scores(topic, fit)

    def _covered(self, number: int, said: set[str]) -> float:
        """How much of its name or summary was said: "an issue" is not "an issue's comment"."""
        return max(
            sum([share for term, share in label.items() if term in said])
            for label in self._labels[number]
        )

    def _matches(self, term: str, others: set[str]) -> dict[int, float]:
        """For each document, its best match: many similar terms do not add up."""
        best: dict[int, float] = {}
        own = len(self._counts.get(term, ()))
        for other in others:
            counts = self._counts[other]
            worth = self._worth(max(len(counts), own))  # no rarer than the term itself
            if other != term:
                worth *= _NEAR
            elif len(term) == 1 and term not in self._keywords:
                worth *= _CHARACTER
            for number, count in counts.items():
                score = worth * count / (count + _SATURATION)
                if score > best.get(number, 0):
                    best[number] = score
        return best

    def _similar(self, term: str) -> Iterator[str]:
        """Synonyms of a verb, longer and shorter forms (`repo`, `repository`), and typos."""
        yield from _VERBS.get(term, ())
        if len(term) >= _SHORTEST_PREFIX:
            yield from self._starting(term)
            ends = range(_SHORTEST_PREFIX, min(len(term), _MISSPELT.stop))
            yield from (term[:end] for end in ends)
        if len(term) in _MISSPELT and term not in self._counts:
            shortened = _less_one_letter(term)
            for other in self._starting(term[:2]):
                close = abs(len(other) - len(term)) < 2
                if close and not shortened.isdisjoint(_less_one_letter(other)):
                    yield other

    def _starting(self, prefix: str) -> list[str]:
        first = bisect_left(self._sorted, prefix)
        return self._sorted[first : bisect_left(self._sorted, prefix + "\U0010ffff")]


def _less_one_letter(word: str) -> set[str]:
    """Two words share one of these if a letter was added, lost, changed or swapped."""
    return {word, *(word[:at] + word[at + 1 :] for at in range(len(word)))}
