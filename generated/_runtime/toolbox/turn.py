"""The calls of one turn: their order, which run side by side, and which are skipped."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextvars import copy_context
from functools import partial

from ..core.calls import Call, Result
from .answer import answer
from .callers import Caller
from .catalogue import Entry
from .driver import Driver, join
from .executor import Executor
from .signals import Signal
from .step import Step
from .window import Window
from .workers import Job


def steps_of(
    executor: Executor, calls: Iterable[Call], caller: Caller | None = None
) -> list[Step]:
    """Finds each call's tool. Raises if one needs a value that `given` did not supply."""
    if isinstance(calls, Call):
        raise TypeError("expected a list of calls, as in run([call])")
    steps, caller = [], caller or Caller()
    for call in calls:
        step = Step(executor, caller, call)
        if (entry := step.entry) is not None and entry.slots:
            entry.compiled.host_values(executor.values)
        if entry and entry.minds_caller and (terms := getattr(call, "_terms", None)):
            step.caller, step.decision, step.claim = terms
        steps.append(step)
    return steps


def _ordered(steps: list[Step]) -> Iterable[Step]:
    """As given, but with the calls that one must come `after` moved up before it."""
    by_tool: defaultdict[str, list[Step]] = defaultdict(list)
    for step in steps:
        if step.entry is not None:
            by_tool[step.entry.tool.name].append(step)

    def placed(step: Step) -> Iterator[Step]:
        for name in _after(step):
            for earlier in by_tool.pop(name, ()):
                yield from placed(earlier)
        yield step

    return dict.fromkeys(each for step in steps for each in placed(step))


def _after(step: Step) -> list[str]:
    entry = step.entry
    return [n for n in entry.policy.after if n != entry.tool.name] if entry else []


class Turn:
    def __init__(self, driver: Driver, executor: Executor, steps: list[Step]) -> None:
        self._driver = driver
        self._steps = steps
        self._window = (steps and steps[0].caller.window) or Window(
            executor.concurrency
        )
        self._approval_queue = Window(1)
        self._results: dict[Step, Result] = {}
        self._has_after = any(step.entry and step.entry.policy.after for step in steps)
        # By tool: its calls that have begun and not ended, and one that did not succeed.
        self._open: Counter[str] = Counter()
        self._ended: dict[str, Signal[None]] = {}
        self._failed: dict[str, Step] = {}
        # Writes that got no clear answer, which may yet take effect.
        self._doubtful_writes: list[tuple[Entry, Step]] = []

    async def run(self) -> list[Result]:
        reads: list[Job] = []
        if len(self._steps) == 1 and (entry := self._steps[0].entry) is not None:
            await self._answer(self._steps[0], [], entry.writes)
            return list(self._results.values())
        for step in _ordered(self._steps) if self._has_after else self._steps:
            entry = step.entry
            if entry is not None and entry.writes:
                await self._join(reads)
                await self._answer(step, [], alone=True)
                if step.outcome_unknown:
                    self._doubtful_writes.append((entry, step))
                continue
            if entry is not None and self._has_after:
                earlier = [self._ended[n] for n in _after(step) if self._open[n]]
                self._begin(entry.tool.name)
                read = self._read(entry.tool.name, step, earlier)
            else:
                read = self._answer(step, [], alone=False)
            reads.append(self._driver.spawn(read, copy_context()))
        await self._join(reads)
        return [self._results[step] for step in self._steps]

    def _begin(self, name: str) -> None:
        if not self._open[name]:
            self._ended[name] = Signal()
        self._open[name] += 1

    async def _join(self, jobs: list[Job]) -> None:
        while jobs:
            await join(self._driver, jobs.pop())

    async def _read(self, name: str, step: Step, earlier: list[Signal[None]]) -> None:
        await self._answer(step, earlier, alone=False)
        self._open[name] -= 1
        if not self._open[name]:
            self._ended[name].send(None)

    async def _answer(
        self, step: Step, earlier: list[Signal[None]], alone: bool
    ) -> None:
        for signal in earlier:
            await self._driver.wait(signal)
        if step.entry is not None and (self._failed or self._doubtful_writes):
            step.skip = self._reason_to_skip(step.entry, step)
        step.approval_queue = self._approval_queue
        work = partial(answer, self._driver, step)
        result = await self._window.inside(self._driver, work, alone)
        self._results[step] = step.result = result
        if step.entry is not None and result.status != "ok":
            self._failed[step.entry.tool.name] = step

    def _reason_to_skip(self, entry: Entry, step: Step) -> str | None:
        for name in _after(step):
            if name in self._failed:
                seen = self._failed[name].call.name
                return f"it must come after {seen}, which did not succeed"
        for writer, write in self._doubtful_writes:
            if entry.writes or writer.toolset == entry.toolset:
                return f"{write.call.name} came before it, and its outcome is unknown"
        return None
