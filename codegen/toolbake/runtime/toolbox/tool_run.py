"""One turn's calls, for code that needs more than `Toolbox.run`.

A Conversation, the MCP server and the framework adapters use it to stop for approval,
to watch calls as they run, and to learn how far a cancelled turn came.
"""

from collections import deque
from collections.abc import AsyncGenerator, Coroutine, Generator, Iterable, Iterator
from contextvars import copy_context
from typing import Any

from ..core.calls import Call, CallEvent, Result
from . import deciding, failures, seals
from .answer import finished, with_repairs
from .callers import Caller, new_token
from .driver import Driver, join
from .signals import Signal
from .step import Decision, Step
from .sync_driver import SyncDriver
from .toolbox import Toolbox, executor_of
from .turn import Turn, steps_of
from .workers import Job


class ToolRun:
    """With `ask=False` the Toolbox's `approve` is never asked: only `decide` approves.

    Runs with one `caller` share its cached results, its cookies and its cap.
    """

    def __init__(
        self,
        toolbox: Toolbox,
        calls: Iterable[Call],
        *,
        ask: bool = True,
        caller: Caller | None = None,
    ) -> None:
        self._executor = executor_of(toolbox)
        self._steps = steps_of(self._executor, calls, caller)
        for step in self._steps:
            step.may_ask = ask

    def approvals(self) -> dict[int, Call]:
        """The valid calls that need approval, in the spec's terms, by position."""
        driver = SyncDriver()
        return driver.run(self._approvals(driver))

    async def aapprovals(self) -> dict[int, Call]:
        from .async_driver import AsyncDriver

        driver = AsyncDriver()
        return await driver.run(self._approvals(driver))

    def seal(self, position: int, earlier: str | None = None) -> str:
        """For one of `approvals`: text to keep while a person decides. It holds no value.

        With an `earlier` seal or its claim, it is that seal again unless the call has changed.
        """
        step = self._steps[position]
        assert step.entry is not None
        return seals.seal_of(step.entry, step, seals.claim_in(earlier or new_token()))

    def decide(
        self,
        position: int,
        approved: bool,
        reason: str | None = None,
        *,
        seal: str | None = None,
    ) -> None:
        """With the `seal` of what the person saw, only that call runs, and only once."""
        step = self._steps[position]
        step.decision = Decision(approved, reason, seal)
        step.claim = seal and seals.claim_in(seal)

    def claim(self, position: int, seal: str) -> None:
        """The call runs only once under this seal, and the Toolbox's `approve` decides."""
        self._steps[position].claim = seals.claim_in(seal)

    def run(self) -> list[Result]:
        driver = SyncDriver()
        return driver.run(self._turn(driver))

    async def arun(self) -> list[Result]:
        from .async_driver import AsyncDriver

        driver = AsyncDriver()
        return await driver.run(self._turn(driver))

    def events(self) -> Generator[CallEvent, None, None]:
        """Runs the calls, and yields what happens. To close it cancels the run."""
        driver, queue = SyncDriver(), self._listen()
        job = driver.spawn(self._turn(driver), copy_context())
        try:
            while driver.run(queue.wait(driver, job), close=False):
                yield from queue.take()
        finally:
            driver.close()

    async def aevents(self) -> AsyncGenerator[CallEvent, None]:
        from .async_driver import AsyncDriver

        driver, queue = AsyncDriver(), self._listen()
        job = driver.launch(self.arun())
        try:
            while await queue.wait(driver, job):
                for event in queue.take():
                    yield event
            await join(driver, job)
        finally:
            await driver.close()

    @property
    def began(self) -> bool:
        """Whether any handler has been called, or any call has its result."""
        return any(step.began or step.result for step in self._steps)

    @property
    def results(self) -> list[Result]:
        """One for each call, even after a cancellation: it says how far the call came."""
        return [self._result_so_far(step) for step in self._steps]

    def _turn(self, driver: Driver) -> Coroutine[Any, Any, list[Result]]:
        return Turn(driver, self._executor, self._steps).run()

    def _result_so_far(self, step: Step) -> Result:
        if step.result is not None:
            return step.result
        if not step.began or step.entry is None:
            return failures.never_started(step.call)
        # What the hook has not seen must not go out: it may be there to redact.
        if step.handler_result is not None and self._executor.around is None:
            driver, result = SyncDriver(), with_repairs(
                step.entry, step, step.handler_result
            )
            step.result = driver.run(finished(driver, step.entry, step, result, result))
            return step.result
        ended = step.handler_result is not None and step.handler_result.status == "ok"
        return failures.interrupted(step.call, step.entry.writes, ended)

    async def _approvals(self, driver: Driver) -> dict[int, Call]:
        waiting = {}
        for position, step in enumerate(self._steps):
            if (entry := step.entry) is not None and entry.needs_approval:
                step.refusal = deciding.validate(
                    entry, step
                ) or await deciding.run_check(driver, entry, step)
                if step.refusal is None:
                    waiting[position] = seals.shown_for_approval(entry, step)
        return waiting

    def _listen(self) -> "_EventQueue":
        queue = _EventQueue()
        for step in self._steps:
            step.listener = queue
        return queue


class _EventQueue:
    """Events on their way from the calls, on any thread, to the one who reads them."""

    def __init__(self) -> None:
        self._events: deque[CallEvent] = deque()
        self._arrived: Signal[None] = Signal()
        self._taken: Signal[None] = Signal()
        self._watched: Job | None = None

    def emit(self, event: CallEvent) -> None:
        self._events.append(event)
        self._arrived.send(None)

    async def flush(self, driver: Driver) -> None:
        await driver.wait(self._taken)

    async def wait(self, driver: Driver, run: Job) -> bool:
        """Until there are events (True), or the run has ended and left none (False)."""
        if self._watched is None:
            self._watched = run
            run.then(lambda: self._arrived.send(None))
        self._arrived = Signal()
        if not self._events and not run.done:
            await driver.wait(self._arrived)
        return bool(self._events) or not run.done

    def take(self) -> Iterator[CallEvent]:
        taken, self._taken = self._taken, Signal()
        for _ in range(len(self._events)):
            yield self._events.popleft()
        taken.send(None)
