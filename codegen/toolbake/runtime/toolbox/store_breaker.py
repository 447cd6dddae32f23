"""A circuit breaker around a cache store, which may be slow, hung or down.

No call waits long for a store. After a failure the store is left alone until a thread in
the background finds it working and has cleared what writes could not clear meanwhile.
"""

from __future__ import annotations

import os
import threading
import weakref
from collections.abc import Callable, Iterable
from time import sleep
from typing import Any, NamedTuple, cast

from ..core.calls import Result
from .driver import Driver
from .locks import fork_safe_lock
from .logs import log
from .outputs import Output
from .signals import Signal
from .stores import Memory, Store
from .workers import Job, submit

_TIMEOUT = 1
_PROBE_EVERY = 0.5
_PROBE_TIMEOUT = 30

_lock = fork_safe_lock()


class RunningRead(NamedTuple):
    """A read that identical calls wait for. It ends as None if its run is cancelled."""

    ended: Signal[tuple[Result, Output | None, str | None] | None]
    driver: Driver
    thread: int


class StoreBreaker:
    def __init__(self, store: Store) -> None:
        self.running_reads: dict[tuple[int, str, str], RunningRead] = {}
        self._store = store
        self._in_memory = type(store) is Memory
        self._to_clear: dict[str, object] = {}
        self._down_in: int | None = None  # a forked child has no thread that probes

    @staticmethod
    def of(store: Store) -> StoreBreaker:
        """One for each store, however many Toolboxes share it."""
        breaker: StoreBreaker = vars(store).setdefault(
            "_toolbake_breaker", StoreBreaker(store)
        )
        return breaker

    async def get(
        self, driver: Driver, toolset: str, key: str
    ) -> tuple[str, str | None] | None:
        reply = await self._ask(driver, self._catch_up_and_get, toolset, key)
        return cast("tuple[str, str | None] | None", reply)

    async def set(self, driver: Driver, toolset: str, *entry: Any) -> None:
        await self._ask(driver, self._store.set, toolset, *entry)

    async def claim(self, driver: Driver, key: str) -> bool | None:
        """True for the first to ask, here or in a worker that shares the store.

        None if the store cannot say. The process keeps its own list too, since two of
        its Toolboxes need not have one store.
        """
        first: bool | None = await self._ask(driver, self._store.claim, key)
        return first and Memory().claim(f"{key} here")

    def clear(self, toolsets: Iterable[str]) -> Job | None:
        """Starts at once and cannot be cancelled. No later `get` here finds old entries."""
        if self._in_memory:
            for toolset in toolsets:
                self._store.clear(toolset)
            return None
        with _lock:
            self._to_clear.update(dict.fromkeys(toolsets, object()))
            if self._down_in == os.getpid():
                return None
        job = submit(self._catch_up)
        job.then(lambda: self._value_or_trip(job))
        return job

    async def finish(self, driver: Driver, job: Job) -> Any:
        await driver.wait(job, _TIMEOUT)
        return self._value_or_trip(job)

    async def _ask(self, driver: Driver, method: Callable[..., Any], *args: Any) -> Any:
        if self._in_memory:
            return method(*args)
        if self._down_in == os.getpid():
            return None
        return await self.finish(driver, submit(method, *args))

    def _catch_up_and_get(self, toolset: str, key: str) -> tuple[str, str | None]:
        self._catch_up()
        version, text = self._store.get(toolset, key)
        return version, text

    def _catch_up(self) -> None:
        for toolset, request in self._to_clear.copy().items():
            self._store.clear(toolset)
            with _lock:
                if self._to_clear.get(toolset) is request:
                    del self._to_clear[toolset]

    def _value_or_trip(self, job: Job) -> Any:
        late = None, TimeoutError(f"no answer within {_TIMEOUT} s")
        value, error = job.value if job.done else late
        if error is not None:
            with _lock:
                known, self._down_in = self._down_in == os.getpid(), os.getpid()
            if not known:
                log.warning("the cache store failed, so calls run uncached: %r", error)
                submit(_probe_until_up, weakref.ref(self))
        return value

    def recovered(self) -> bool:
        probe = submit(self._catch_up_and_get, "_probe", "probe")
        ended = threading.Event()
        probe.then(ended.set)
        ended.wait(_PROBE_TIMEOUT)
        with _lock:
            if not probe.done or probe.value[1] is not None or self._to_clear:
                return False
            self._down_in = None
        log.info("the cache store works again")
        return True


def _probe_until_up(reference: weakref.ref[StoreBreaker]) -> None:
    while True:
        sleep(_PROBE_EVERY)
        breaker = reference()
        if breaker is None or breaker.recovered():
            return
        del breaker  # so that a store that nobody uses any more can go
