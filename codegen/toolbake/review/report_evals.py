"""The results of evals, as the report page's script takes them.

The page holds what a model wrote only where an attempt did not pass, and each such answer once.
"""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..evaluation.results import Attempt, CaseResult, Results

MAX_TEXT = 4000
"""Of one text, in characters: a model that loops may write without end."""


def evals_data(evals: Mapping[Path, Results]) -> list[dict[str, Any]]:
    return [
        {
            **results.model_dump(exclude={"cases", "confused"}),
            "name": name,
            "file": path.name,
            "cases": [_case(case) for case in results.cases],
            "confused": [
                pair.model_dump()
                for pair in sorted(results.confused, key=lambda pair: -pair.count)
            ],
        }
        for name, (path, results) in zip(_names(evals), evals.items(), strict=True)
    ]


def _names(evals: Mapping[Path, Results]) -> list[str]:
    """A heading for each eval's column: whatever tells them all apart."""
    targets = [results.target or "search" for results in evals.values()]
    models = [results.model or "search" for results in evals.values()]
    for names in (targets, models, [path.stem for path in evals]):
        if len(set(names)) == len(names):
            return names
    return [f"{target} {number}" for number, target in enumerate(targets, 1)]


def _case(case: CaseResult) -> dict[str, Any]:
    """A case passes if each attempt that the provider answered passes."""
    judged = {attempt.outcome for attempt in case.attempts} - {"error"}
    data: dict[str, Any] = {
        "place": case.place,
        "prompt": _cut(case.prompt),
        "tool": case.tool,
        "verdict": "pass" if judged == {"pass"} else "fail" if judged else "error",
        "attempts": len(case.attempts),
        "answers": _answers(case.attempts),
    }
    if case.change:
        data["change"] = case.change
    if case.change == "better" and case.before:
        data |= {"attempts_before": len(case.before), "before": _answers(case.before)}
    return data


def _answers(attempts: list[Attempt]) -> list[dict[str, Any]]:
    times = Counter(
        (a.outcome, a.reason, a.text, tuple(a.calls), tuple(a.searches))
        for a in attempts
        if a.outcome != "pass"
    )
    return [
        {
            "outcome": outcome,
            "reason": _cut(reason),
            "text": _cut(text),
            "calls": [
                {"tool": _cut(call.tool), "arguments": _cut(call.arguments)}
                for call in calls
            ],
            "searches": [_cut(query) for query in searches],
            "times": count,
        }
        for (outcome, reason, text, calls, searches), count in times.most_common()
    ]


def _cut(text: str) -> str:
    if len(text) <= MAX_TEXT:
        return text
    return f"{text[:MAX_TEXT]}… ({len(text):,} characters in all)"
