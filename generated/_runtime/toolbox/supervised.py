"""A run that someone supervises: it can stop for approval, be watched, and be cancelled.

A Conversation, the MCP server and the adapters use it. Its calls take the path of any Run.
"""

from collections import deque
from collections.abc import AsyncGenerator, Generator, Iterable, Iterator
from contextvars import copy_context

from ..core.calls import (
    Call,
    CallEvent,
    CallFinished,
    CallStarted,
    Progress,
    Result,
    amended,
    progress_listener,
)
from .arguments import claim_in
from .callers import Caller, new_token
from .catalogue import Settings
from .invocation import Decision, Invocation
from .run import Run
from .scheduler import SyncDriver, run_blocking, run_on_loop
from .tasks import Driver, Future, Job, join


class SupervisedRun(Run):
    """With `ask=False` the Toolbox's `approve` is never asked: only `decide` approves."""

    def __init__(
        self,
        settings: Settings,
        calls: Iterable[Call],
        caller: Caller | None = None,
        *,
        ask: bool = True,
    ) -> None:
        super().__init__(settings, calls, caller)
        self._queue: _EventQueue | None = None
        for each in self.invocations:
            each.may_ask = ask

    async def approvals(self, driver: Driver) -> dict[int, Call]:
        """The valid calls that need approval, as a person is to see them, by position."""
        return {
            position: each.shown()
            for position, each in enumerate(self.invocations)
            if await each.awaits_approval(driver)
        }

    def shown(self, position: int) -> Call | None:
        """A call as a person is to see it, whether or not it needs approval. None if invalid."""
        each = self.invocations[position]
        is_valid = each.entry is not None and each.validate(each.entry) is None
        return each.shown() if is_valid else None

    def seal(self, position: int, earlier: str | None = None) -> str:
        """For one of `approvals`: text to keep while a person decides. It holds no value.

        With an `earlier` seal or its claim, it is that seal again unless the call has changed.
        """
        return self.invocations[position].seal(earlier or new_token())

    def decide(
        self,
        position: int,
        approved: bool,
        reason: str | None = None,
        *,
        seal: str | None = None,
    ) -> None:
        """With the `seal` of what the person saw, only that call runs, and only once."""
        invocation = self.invocations[position]
        invocation.decision = Decision(approved, reason, seal)
        invocation.claim = seal and claim_in(seal)

    def claim(self, position: int, seal: str) -> None:
        """The call runs only once under this seal, and the Toolbox's `approve` decides."""
        self.invocations[position].claim = claim_in(seal)

    def events(self) -> Generator[CallEvent, None, None]:
        """Runs the calls, and yields what happens. To close it cancels the run."""
        driver = SyncDriver()
        job = driver.spawn(self.answer(driver), copy_context())
        queue = self._queue = _EventQueue(job)
        try:
            while driver.run(queue.wait(driver), close=False):
                yield from queue.take()
        finally:
            driver.close()

    async def aevents(self) -> AsyncGenerator[CallEvent, None]:
        from .aio import AsyncDriver

        async def answer() -> None:
            await run_on_loop(self.answer)

        driver = AsyncDriver()
        job = driver.launch(answer())
        queue = self._queue = _EventQueue(job)
        try:
            while await queue.wait(driver):
                for event in queue.take():
                    yield event
            await join(driver, job)
        finally:
            await driver.close()

    @property
    def results(self) -> list[Result]:
        """One for each call, even after a cancellation: it says how far the call came."""
        return [e.result or run_blocking(e.result_so_far) for e in self.invocations]

    async def _invoke(self, driver: Driver, each: Invocation) -> Result:
        if (queue := self._queue) is None:
            return await each.answer(driver)

        def report(done: float, total: float | None, message: str | None) -> None:
            if each.result is None:  # a handler can outlive its timeout
                queue.put(Progress(each.call, done, total, message))

        queue.put(CallStarted(each.call))
        await driver.wait(queue.taken)
        progress_listener.set(report)  # a run with events has a context of its own
        result = await each.answer(driver)
        is_carried = each.call is not each.written
        queue.put(
            CallFinished(amended(result, call=each.call) if is_carried else result)
        )
        return result


class _EventQueue:
    """Events on their way from the calls, on any thread, to the one who reads them."""

    def __init__(self, run: Job) -> None:
        self._run = run
        self._events: deque[CallEvent] = deque()
        self._arrived: Future[None] = Future()
        self.taken: Future[None] = Future()
        """Done once the events so far have been read."""
        run.then(lambda: self._arrived.resolve(None))

    def put(self, event: CallEvent) -> None:
        self._events.append(event)
        self._arrived.resolve(None)

    async def wait(self, driver: Driver) -> bool:
        """Until there are events (True), or the run has ended and left none (False)."""
        self._arrived = Future()
        if not self._events and not self._run.done:
            await driver.wait(self._arrived)
        return bool(self._events) or not self._run.done

    def take(self) -> Iterator[CallEvent]:
        taken, self.taken = self.taken, Future()
        for _ in range(len(self._events)):
            yield self._events.popleft()
        taken.resolve(None)
