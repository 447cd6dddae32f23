"""One run of a framework, or one MCP client: what its calls share, and no other's do."""

from __future__ import annotations

import weakref
from collections.abc import Awaitable, Callable
from inspect import iscoroutinefunction
from typing import Any, TypeAlias, TypeVar

from ..core.calls import Call, Result
from ..toolbox.callers import Caller, digest, new_token
from ..toolbox.catalogue import Catalogue
from ..toolbox.paging import RESULTS
from ..toolbox.run import Run
from ..toolbox.stores import Memory, StoreBreaker
from ..toolbox.supervised import SupervisedRun
from ..toolbox.tasks import Driver, Job, fork_safe_lock, invoke, join
from ..toolbox.toolbox import Toolbox, settings_of

T = TypeVar("T")
ForRun: TypeAlias = Callable[[T], Toolbox | Awaitable[Toolbox]]

SEALS = "_seals"  # a section of the store
SECONDS_TO_ARRIVE = 1
"""A turn's earlier call may never come: it ended before a pause, or a middleware answers it."""

_MADE = "_toolbake_made"
_lasting = StoreBreaker.of(Memory())
_lock = fork_safe_lock()
_by_owner: dict[int, dict[object, Session]] = {}


class Session:
    def __init__(self, id: str | None = None) -> None:
        self.id = id or new_token()
        # Weak: a run's Toolbox may hold the very object whose end ends this session.
        self._toolboxes: weakref.WeakValueDictionary[tuple[Catalogue, str], Toolbox]
        self._toolboxes = weakref.WeakValueDictionary()
        self.notes: dict[object, Any] = {}
        """For an integration's own state."""
        # A Caller that no call holds holds no place of its semaphore, so the next one is as good.
        self._callers: weakref.WeakValueDictionary[tuple[str, int], Caller]
        self._callers = weakref.WeakValueDictionary()

    def caller(self, toolbox: Toolbox) -> Caller:
        """Different `given` values are different callers, and do not wait for each other."""
        settings = settings_of(toolbox)
        key = settings.values.digest, settings.concurrency
        with _lock:
            return self._callers.setdefault(key, Caller(self.id, settings.concurrency))

    def meet(self, toolbox: Toolbox) -> None:
        """Notes a Toolbox that may have cut a result for this session's model."""
        settings = settings_of(toolbox)
        if settings.catalogue.can_cut:
            self._toolboxes[settings.catalogue.whole, settings.values.digest] = toolbox

    def run_of(self, toolbox: Toolbox, call: Call, ask: bool) -> SupervisedRun:
        self.meet(toolbox)
        return SupervisedRun(
            settings_of(toolbox), [call], self.caller(toolbox), ask=ask
        )

    async def answer(self, toolbox: Toolbox, run: Run, driver: Driver) -> Result:
        """An agent has one `read_result`, so a handle is looked for in all its Toolboxes."""
        [result] = await run.answer(driver)
        if result.status != "failed":
            return result
        entry = settings_of(toolbox).catalogue.find(result.call)
        others = [
            each for each in self._toolboxes.copy().values() if each is not toolbox
        ]
        for other in others if entry is not None and entry.is_reader else ():
            run = Run(settings_of(other), [result.call], self.caller(other))
            [found] = await run.answer(driver)
            if found.status == "ok":
                return found
        return result


class Source:
    """What an adapter was given: a Toolbox, or a function that gives each run its own."""

    def __init__(
        self, given: Toolbox | ForRun[Any], *signals: type[BaseException]
    ) -> None:
        if isinstance(given, type) or not callable(given):
            settings_of(given)  # type: ignore[arg-type]  # raises for what is neither
        self.given, self.signals = given, signals
        self.fixed = given if isinstance(given, Toolbox) else None

    async def make(self, context: Any, thread: str | None, driver: Driver) -> Toolbox:
        """Calls the function. Later runs of the same `thread` can read its cut results."""
        if isinstance(function := self.given, Toolbox):
            return function
        inline = driver.blocks or iscoroutinefunction(function)
        toolbox, error = await invoke(driver, function, (context,), inline)
        if error is not None:
            raise error
        return with_handles_in(_lasting, toolbox, thread)

    async def once(
        self,
        run: object,
        part: object,
        make: Callable[[], Awaitable[T]],
        driver: Driver,
    ) -> T:
        """What `make` gave the first to ask. The framework's object for the `run` holds it."""
        job, made = Job(), vars(run).setdefault(_MADE, {})
        if (first := made.setdefault((self, part), job)) is job:
            try:
                job.resolve((await make(), None))
            except BaseException as error:
                del made[self, part]
                job.resolve((None, error))
        value: T = await join(driver, first)
        return value

    def made(self, run: object, part: object = None) -> Any:
        """What `once` holds, if it is there yet."""
        job = getattr(run, _MADE, {}).get((self, part))
        return job.value[0] if job and job.done else None

    def run_of(
        self, session: Session, toolbox: Toolbox, call: Call, ask: bool
    ) -> SupervisedRun:
        run = session.run_of(toolbox, call, ask)
        [invocation] = run.invocations
        invocation.signals = self.signals
        if self.fixed is None:
            invocation.name_tenant()
        return run


def with_handles_in(store: StoreBreaker, toolbox: Toolbox, user: str | None) -> Toolbox:
    """The Toolbox, with its cut results in a store that outlasts it, for this user alone.

    A Toolbox that is made for one request would take them with it.
    """
    own = settings_of(toolbox).store
    if own is store or not own._in_memory:
        return toolbox
    return toolbox._with(store=_HandlesElsewhere(own, store, user))


class _HandlesElsewhere(StoreBreaker):
    """Cached results stay where they are, since each Toolbox may have its own credentials."""

    def __init__(self, own: StoreBreaker, lasting: StoreBreaker, user: object) -> None:
        vars(self).update(vars(own))
        self._lasting, self._user = lasting, user

    async def get(
        self, driver: Driver, toolset: str, key: str
    ) -> tuple[str, str | None] | None:
        if toolset not in (RESULTS, SEALS):
            return await super().get(driver, toolset, key)
        return await self._lasting.get(driver, toolset, digest(key, self._user))

    async def put(
        self, driver: Driver, section: str, key: str, text: str, seconds: float
    ) -> None:
        await self._lasting.put(driver, section, digest(key, self._user), text, seconds)


def session_of(owner: object, part: object = None) -> Session:
    """It lasts as long as `owner`, an object that is made anew for each run or connection."""
    with _lock:
        if (parts := _by_owner.get(id(owner))) is None:
            # This runs before the owner's id can be used again.
            weakref.finalize(owner, _by_owner.pop, id(owner))
            parts = _by_owner[id(owner)] = {}
        return parts.get(part) or parts.setdefault(part, Session())
