"""What `eval` prints: the requests to come, its progress, and its results."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from ...evaluation.asking import MOST_REQUESTS, Model
from ...evaluation.replies import NOT_ASKED
from ...evaluation.results import Attempt, CaseResult, Comparison, RateName, Results
from ...evaluation.run import Run
from ...evaluation.scores import tally
from ...evaluation.wording import faults, on_one_line
from ..printing import paint, printable, progress_bar

_RATES: dict[RateName, tuple[str, str]] = {
    "passed": ("Passed", ""),
    "right_tool": ("Right tool", ""),
    "right_arguments": ("Right arguments", "with the right tool"),
    "invalid": ("Invalid calls", "with a call"),
    "repaired": ("Repaired calls", "with a call"),
}
_MOST_PAIRS = 10


def tell(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def announce(model: Model, run: Run, cases: int) -> None:
    channel, requests = model.channel, _count(run.requests, "request")
    if model.searches and run.requests:
        requests = f"{run.requests:,} to {run.requests * MOST_REQUESTS:,} requests"
    kept = f", as the replies to {_count(run.kept, 'attempt')} are kept" * bool(
        run.kept
    )
    asked = f"{channel.model} on {channel.endpoint.name}"
    print(
        printable(f"{_count(cases, 'case')} for {asked}: {requests}{kept}.\n"),
        flush=True,
    )


@contextmanager
def asking_progress() -> Iterator[Callable[[int, int], None]]:
    """A bar on a terminal. A log gets a line for each tenth."""

    def line(done: int, total: int) -> None:
        if 0 < done < total and done * 10 // total > (done - 1) * 10 // total:
            tell(f"Asked {done:,} of {total:,}.")

    with progress_bar("Asking", least=1) as bar:
        yield bar if sys.stderr.isatty() else line


def print_results(results: Results, paid: int | None) -> None:
    """`paid` is the number of replies that this run got from the endpoint."""
    unanswered = 0
    for case in results.cases:
        passed, judged = tally(case.attempts)
        unanswered += len(case.attempts) - judged
        is_unasked = all(a.reason == NOT_ASKED for a in case.attempts)
        if passed < len(case.attempts) and not is_unasked:
            mark = ("FAIL", "error") if passed < judged else ("ERROR", "warning")
            print(paint(*mark, sys.stdout), _named(case))
            _print_lines(faults(case.attempts))
            print()
    for name, rate in results.rates.items():
        label, among = _RATES[name]
        label = label if results.target else "Found by search"
        share, counts = (
            rate.count / rate.total,
            f"{rate.count:,} of {rate.total:,} {among}",
        )
        interval = f"95% interval {rate.low:.0%} to {rate.high:.0%}"
        print(f"{label:16}{share:5.0%}  ({counts.strip()}; {interval})")
    if unanswered:
        print(
            f"{'Not answered':16}{unanswered:5,}  (counted in no rate; run again to ask)"
        )
    if paid is not None:
        counts = f"{results.input_tokens:,} in, {results.output_tokens:,} out"
        print(f"{'Tokens':18}{counts}; {_count(paid, 'new reply', 'new replies')}")
    if results.confused:
        print("\n" + paint("Confused (expected, and then chosen)", "bold", sys.stdout))
        _print_lines(
            f"{pair.count:3,}  {pair.expected or 'no call'} -> {pair.called or 'no call'}"
            for pair in results.confused[:_MOST_PAIRS]
        )
    if results.against:
        _print_comparison(results, results.against)


def _print_comparison(results: Results, against: Comparison) -> None:
    print("\n" + paint(printable(f"Against {against.revision}"), "bold", sys.stdout))
    now: list[Attempt] = []
    before: list[Attempt] = []
    for case in results.cases:
        if case.before is None:
            print(f"  new     {_named(case)}  (it does not fit the tools of then)")
        elif tally(case.attempts)[1] and tally(case.before)[1]:
            now, before = now + case.attempts, before + case.before
        if case.change and case.before:
            counts = "{} of {} -> {} of {}".format(
                *tally(case.before), *tally(case.attempts)
            )
            style = "good" if case.change == "better" else "error"
            print(
                f"  {paint(f'{case.change:6}', style, sys.stdout)}  {_named(case)}  ({counts})"
            )
    print("  Passed: {:,} of {:,} -> {:,} of {:,}".format(*tally(before), *tally(now)))
    if results.target:
        sent = [sum(attempt.input_tokens for attempt in side) for side in (before, now)]
        print("  Input tokens: {:,} -> {:,}".format(*sent))
    if not (against.better or against.worse):
        print("  No case changed.")
        return
    verdict = "could be chance" if against.could_be_chance else "is significant"
    level = f"p = {against.p_value:.2g}" if against.p_value >= 0.001 else "p < 0.001"
    print(
        f"  {against.better} better, {against.worse} worse. The difference {verdict} ({level})."
    )


def _named(case: CaseResult) -> str:
    return printable(f"{case.place}  {on_one_line(case.prompt, 200)}")


def _print_lines(lines: Iterable[str]) -> None:
    for line in lines:
        print(printable(f"  {line}"))


def _count(number: int, one: str, several: str = "") -> str:
    return f"{number:,} {one if number == 1 else several or one + 's'}"
