"""The calls of one turn: their order, which run side by side, and which are skipped."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextvars import copy_context
from functools import partial

from ..calls import Call, Result
from .answer import answer
from .catalogue import Entry
from .deciding import steps_for
from .driver import GRACE, Driver, join
from .executor import Executor
from .signals import Signal
from .step import Step
from .window import Window
from .workers import Job


class PreparedCalls(list[Call]):
    """Calls that carry their decisions and their listener through `Toolbox.run`."""

    def __init__(self, steps: list[Step]) -> None:
        super().__init__(step.call for step in steps)
        self.steps = steps


async def run_turn(
    driver: Driver, executor: Executor, calls: Iterable[Call]
) -> list[Result]:
    if type(calls) is PreparedCalls and calls == [step.call for step in calls.steps]:
        steps = calls.steps
    else:
        steps = steps_for(executor, calls)
    if len(steps) != 1:
        return await _Turn(driver, executor, steps).run()
    step = steps[0]
    if executor.window is None:
        return [await answer(driver, executor, step)]
    alone = step.entry is not None and step.entry.writes
    work = partial(answer, driver, executor, step)
    return [await executor.window.inside(driver, work, alone)]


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


class _Turn:
    def __init__(self, driver: Driver, executor: Executor, steps: list[Step]) -> None:
        self._driver = driver
        self._executor = executor
        self._steps = steps
        self._window = executor.window or Window(executor.concurrency)
        self._approval_queue = Window(1)
        self._results: dict[Step, Result] = {}
        # By tool: its calls that have begun and not ended, and one that did not succeed.
        self._open: Counter[str] = Counter()
        self._ended: dict[str, Signal[None]] = {}
        self._failed: dict[str, Step] = {}
        # Writes with an attempt that got no clear answer, which may yet take effect.
        self._doubtful_writes: list[tuple[Entry, Step]] = []

    async def run(self) -> list[Result]:
        reads: list[Job] = []
        for step in _ordered(self._steps):
            entry = step.entry
            if entry is not None and entry.writes:
                await self._join(reads)
                await self._answer(step, [], alone=True)
                if step.abandoned or step.outcome_unknown:
                    self._doubtful_writes.append((entry, step))
                continue
            earlier = [self._ended[n] for n in _after(step) if self._open[n]]
            if entry is not None:
                self._begin(entry.tool.name)
            reads.append(self._driver.spawn(self._read(step, earlier), copy_context()))
        await self._join(reads)
        return [self._results[step] for step in self._steps]

    def _begin(self, name: str) -> None:
        if not self._open[name]:
            self._ended[name] = Signal()
        self._open[name] += 1

    async def _join(self, jobs: list[Job]) -> None:
        while jobs:
            await join(self._driver, jobs.pop())

    async def _read(self, step: Step, earlier: list[Signal[None]]) -> None:
        await self._answer(step, earlier, alone=False)
        if step.entry is not None:
            name = step.entry.tool.name
            self._open[name] -= 1
            if not self._open[name]:
                self._ended[name].send(None)

    async def _answer(
        self, step: Step, earlier: list[Signal[None]], alone: bool
    ) -> None:
        for signal in earlier:
            await self._driver.wait(signal)
        if step.entry is not None:
            step.skip = await self._reason_to_skip(step.entry, step)
        step.approval_queue = self._approval_queue
        work = partial(answer, self._driver, self._executor, step)
        result = await self._window.inside(self._driver, work, alone)
        self._results[step] = step.result = result
        if step.entry is not None and result.status != "ok":
            self._failed[step.entry.tool.name] = step

    async def _reason_to_skip(self, entry: Entry, step: Step) -> str | None:
        for name in _after(step):
            if name in self._failed:
                seen = self._failed[name].call.name
                return f"it must come after {seen}, which did not succeed"
        for writer, write in self._doubtful_writes:
            seen, related = write.call.name, writer.toolset == entry.toolset
            if write.outcome_unknown and (related or entry.writes):
                return f"{seen} came before it, and its outcome is unknown"
            # A retry has answered, but the first attempt could still undo a new change.
            if related and entry.writes and await self._still_runs(write):
                write.outcome_unknown = True
                return f"an attempt at {seen} timed out and is still running"
        return None

    async def _still_runs(self, write: Step) -> bool:
        for job in write.abandoned:
            await self._driver.wait(job, GRACE)
        return not all(job.done for job in write.abandoned)
