"""From attempts to rates, confused pairs, and the comparison of two revisions."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from math import comb, sqrt
from statistics import NormalDist
from typing import Literal

from .results import Attempt, CaseResult, Comparison, Confusion, Rate, RateName

_LEVEL = 0.05
_Z = NormalDist().inv_cdf(1 - _LEVEL / 2)
_NEGLIGIBLE = 1e-18

# What an attempt counts as, given its case's tool. None leaves it out of that rate.
_COUNTS: dict[RateName, Callable[[Attempt, str | None], bool | None]] = {
    "passed": lambda a, tool: a.outcome == "pass",
    "right_tool": lambda a, tool: a.right_tool,
    "right_arguments": lambda a, tool: (
        a.right_arguments if tool and a.right_tool else None
    ),
    "invalid": lambda a, tool: a.invalid if a.calls or a.invalid else None,
    "repaired": lambda a, tool: a.repaired if a.calls or a.invalid else None,
}


def tally(attempts: Iterable[Attempt]) -> tuple[int, int]:
    """How many passed, and how many were judged."""
    outcomes = [attempt.outcome for attempt in attempts if attempt.outcome != "error"]
    return outcomes.count("pass"), len(outcomes)


def rates(
    cases: Sequence[tuple[str | None, Sequence[Attempt]]], by_a_model: bool
) -> dict[RateName, Rate]:
    """Takes each case's tool, with its attempts."""
    found = {}
    for name, counts in _COUNTS.items():
        marks = [
            [
                m
                for a in attempts
                if a.outcome != "error" and (m := counts(a, tool)) is not None
            ]
            for tool, attempts in cases
        ]
        if any(marks) and (by_a_model or name == "passed"):
            found[name] = _rate([each for each in marks if each])
    return found


def _rate(cases: Sequence[Sequence[bool]]) -> Rate:
    """Wilson's interval, for as many trials as there are cases: repeats of one go alike."""
    count, total, n = sum(map(sum, cases)), sum(map(len, cases)), len(cases)
    share, weight = count / total, _Z**2 / n
    centre = (share + weight / 2) / (1 + weight)
    half = sqrt(weight * share * (1 - share) + weight**2 / 4) / (1 + weight)
    low, high = (min(max(round(centre + d, 4), 0.0), 1.0) for d in (-half, half))
    return Rate(count=count, total=total, low=low, high=high)


def confusions(cases: Iterable[CaseResult]) -> list[Confusion]:
    """The commonest first."""
    pairs = Counter(
        (case.tool, attempt.confused_with)
        for case in cases
        for attempt in case.attempts
        if attempt.outcome in ("wrong-tool", "forbidden")
        and case.tool != attempt.confused_with
    )
    return [
        Confusion(expected=a, called=b, count=n) for (a, b), n in pairs.most_common()
    ]


def change(
    now: Sequence[Attempt], before: Sequence[Attempt]
) -> Literal["better", "worse"] | None:
    (passed, judged), (passed_before, judged_before) = tally(now), tally(before)
    gain = passed * judged_before - passed_before * judged
    return "better" if gain > 0 else "worse" if gain < 0 else None


def comparison(
    cases: Sequence[CaseResult], revision: str, by_a_model: bool
) -> Comparison:
    pairs = [(case, case.before) for case in cases if case.before is not None]
    changes = Counter(case.change for case in cases)
    chance = p_value([(*tally(case.attempts), *tally(old)) for case, old in pairs])
    return Comparison(
        revision=revision,
        rates=rates([(case.tool, old) for case, old in pairs], by_a_model),
        better=changes["better"],
        worse=changes["worse"],
        p_value=chance,
        could_be_chance=chance >= _LEVEL,
    )


def p_value(cases: Iterable[tuple[int, int, int, int]]) -> float:
    """An exact two-sided test, in which each case's passes are dealt anew between the revisions.

    Takes each case's passed and judged attempts, now and before. With one attempt on each side
    it is the sign test; with more, the exact Cochran-Mantel-Haenszel test.
    """
    odds, observed, expected = {0: 1.0}, 0, Fraction()  # of today's number of passes
    for passed, judged, passed_before, judged_before in cases:
        passes, total = passed + passed_before, judged + judged_before
        if not (judged and judged_before and 0 < passes < total):
            continue
        observed += passed
        expected += Fraction(passes * judged, total)
        combined: defaultdict[int, float] = defaultdict(float)
        for own in range(min(passes, judged) + 1):
            ways = comb(judged, own) * comb(judged_before, passes - own)
            share = ways / comb(total, passes)
            for others, chance in odds.items():
                combined[others + own] += chance * share
        odds = {n: chance for n, chance in combined.items() if chance > _NEGLIGIBLE}
    gap = abs(observed - expected)
    return min(sum((odds[n] for n in odds if abs(n - expected) >= gap), 0.0), 1.0)
