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

    _semaphore: Semaphore
    _failed: dict[str, Invocation]
    """By tool, a call that did not succeed."""
    _doubtful: list[tuple[Entry, Call]]
    """Writes that got no clear answer, which may yet take effect."""

    def __init__(
        self, settings: Settings, calls: Iterable[Call], caller: Caller | None = None
    ) -> None:
        if isinstance(calls, Call):
            raise TypeError("expected a list of calls, as in run([call])")
        self._settings, self._caller = settings, caller or Caller()
        self.invocations: list[Invocation] = []
        for call in calls:
            self.invocations.append(Invocation(settings, self._caller, call))

    async def answer(self, driver: Driver) -> list[Result]:
        """Reads run side by side. A write waits for all before it, and runs alone."""
        invocations, shared = self.invocations, self._caller.semaphore
        if len(invocations) == 1 and shared is None:  # there is nothing to order
            return [await self._invoke(driver, invocations[0])]
        self._semaphore = shared or Semaphore(self._settings.concurrency)
        self._failed, self._doubtful = {}, []
        approvals, reads = Semaphore(1), dict[str | None, Job]()
        for each in _ordered(invocations):
            entry, each.approval_queue = each.entry, approvals
            if len(invocations) == 1 or (entry and entry.writes):
                await _join_all(driver, reads)
                await self._in_turn(driver, each)
                continue
            name = entry.tool.name if entry else None
            earlier = [reads[other] for other in _after(each) if other in reads]
            read = self._read(driver, each, earlier, reads.get(name))
            reads[name] = driver.spawn(read, copy_context())
        await _join_all(driver, reads)
        return [each.result for each in invocations if each.result]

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
        work = partial(self._invoke, driver, each)
        result = await self._semaphore.hold(driver, work, bool(entry and entry.writes))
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


async def _join_all(driver: Driver, jobs: dict[str | None, Job]) -> None:
    while jobs:
        await join(driver, jobs.popitem()[1])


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
