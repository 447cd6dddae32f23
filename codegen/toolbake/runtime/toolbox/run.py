"""The calls of one turn: their order, which run side by side, and which are skipped.

Every way in makes a Run: a Toolbox, a Conversation, the MCP server and the adapters.
"""

from collections import defaultdict
from collections.abc import Awaitable, Iterable, Iterator
from contextvars import copy_context
from functools import partial

from ..core.calls import Call, Result
from .callers import Caller
from .catalogue import Entry, Settings
from .invocation import Invocation
from .tasks import Driver, Job, Semaphore, join


class Run:
    """Runs with one `caller` share its cached results, its cookies and its cap."""

    def __init__(
        self, settings: Settings, calls: Iterable[Call], caller: Caller | None = None
    ) -> None:
        if isinstance(calls, Call):
            raise TypeError("expected a list of calls, as in run([call])")
        caller = caller or Caller()
        self.invocations = [Invocation(settings, caller, call) for call in calls]
        self._order: Iterable[Invocation] = self.invocations
        self._semaphore = caller.semaphore
        self._overlaps = len(self.invocations) > 1
        if self._overlaps:
            self._order = _ordered(self.invocations)
            self._semaphore = caller.semaphore or Semaphore(settings.concurrency)
            queue = Semaphore(1)
            for each in self.invocations:
                each.approval_queue = queue
        self._failed: dict[str, Invocation] = {}
        """By tool, a call that did not succeed."""
        self._doubtful: list[tuple[Entry, Call]] = []
        """Writes that got no clear answer, which may yet take effect."""

    async def answer(self, driver: Driver) -> list[Result]:
        """Reads run side by side. A write waits for all before it, and runs alone."""
        reads: dict[str | None, Job] = {}
        for each in self._order:
            entry = each.entry
            if self._overlaps and not (entry and entry.writes):
                name = entry.tool.name if entry else None
                earlier = [reads[other] for other in _after(each) if other in reads]
                read = self._read(driver, each, earlier, reads.get(name))
                reads[name] = driver.spawn(read, copy_context())
                continue
            while reads:
                await join(driver, reads.popitem()[1])
            await self._in_turn(driver, each)
        while reads:
            await join(driver, reads.popitem()[1])
        return [each.result for each in self.invocations if each.result]

    async def _read(
        self, driver: Driver, read: Invocation, earlier: list[Job], previous: Job | None
    ) -> None:
        """It ends after the `previous` read of its tool, so a tool's last job stands for all."""
        for job in earlier:
            await driver.wait(job)
        await self._in_turn(driver, read)
        if previous is not None:
            await join(driver, previous)

    async def _in_turn(self, driver: Driver, each: Invocation) -> None:
        entry = each.entry
        if entry is not None and (self._failed or self._doubtful):
            each.skip = self._reason_to_skip(entry, each)
        if self._semaphore is None:
            result = await self._invoke(driver, each)
        else:
            work = partial(self._invoke, driver, each)
            result = await self._semaphore.hold(
                driver, work, bool(entry and entry.writes)
            )
        if entry is not None and result.status != "ok":
            self._failed[entry.tool.name] = each
        if entry is not None and each.outcome_unknown:
            self._doubtful.append((entry, each.call))

    def _invoke(self, driver: Driver, each: Invocation) -> Awaitable[Result]:
        """A run that is watched sends its events from here."""
        return each.answer(driver)

    def _reason_to_skip(self, entry: Entry, each: Invocation) -> str | None:
        for name in _after(each):
            if name in self._failed:
                seen = self._failed[name].call.name
                return f"it must come after {seen}, which did not succeed"
        for writer, write in self._doubtful:
            if entry.writes or writer.toolset == entry.toolset:
                return f"{write.name} came before it, and its outcome is unknown"
        return None


def _ordered(invocations: list[Invocation]) -> Iterable[Invocation]:
    """As given, but with the calls that one must come `after` moved up before it."""
    by_tool: defaultdict[str, list[Invocation]] = defaultdict(list)
    for each in invocations:
        if each.entry is not None:
            by_tool[each.entry.tool.name].append(each)

    def placed(each: Invocation) -> Iterator[Invocation]:
        for name in _after(each):
            for earlier in by_tool.pop(name, ()):
                yield from placed(earlier)
        yield each

    return dict.fromkeys(each for first in invocations for each in placed(first))


def _after(invocation: Invocation) -> list[str]:
    entry = invocation.entry
    return [n for n in entry.policy.after if n != entry.tool.name] if entry else []
