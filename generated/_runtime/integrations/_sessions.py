"""One run of a framework, or one MCP client: what its calls share, and no other's do."""

from __future__ import annotations

import weakref
from typing import Any

from ..core.calls import Call, Result
from ..toolbox.callers import Caller, digest, new_token
from ..toolbox.catalogue import Catalogue
from ..toolbox.paging import RESULTS
from ..toolbox.run import Run
from ..toolbox.stores import StoreBreaker
from ..toolbox.supervised import SupervisedRun
from ..toolbox.tasks import Driver, fork_safe_lock
from ..toolbox.toolbox import Toolbox, settings_of

_lock = fork_safe_lock()
_by_owner: dict[int, dict[object, Session]] = {}


class Session:
    def __init__(self, id: str | None = None) -> None:
        self.id = id or new_token()
        self._toolboxes: dict[tuple[Catalogue, str], Toolbox] = {}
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
        if toolset != RESULTS:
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
