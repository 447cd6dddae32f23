"""The cache: a read is looked up, shared while it runs, and stored; a write empties it.

An entry belongs to the version that its toolset had before the handler started, and a
write ends that version. So an answer that a write overtook is never served.
"""

import json
from collections.abc import Callable
from dataclasses import replace
from hashlib import sha256
from threading import get_ident
from typing import TypeAlias

from ..arguments.model import to_data
from ..calls import Result
from ..stores import Store
from .attempts import attempt, longest_seconds
from .catalogue import Entry
from .driver import Driver
from .outputs import packed, result_of, unpacked
from .signals import Signal
from .step import Step, log
from .store_breaker import RunningRead, StoreBreaker

Scope: TypeAlias = str | int | Callable[[], str | int | None] | None

_LARGEST_ENTRY = 1_000_000  # characters


class Cache:
    def __init__(self, store: Store, scope: Scope) -> None:
        self._breaker = StoreBreaker.of(store)
        self._scope = scope

    async def write(self, driver: Driver, entry: Entry, step: Step) -> Result:
        breaker, toolset = self._breaker, entry.toolset
        try:
            result = await attempt(driver, entry, step)
        finally:
            clearing = breaker.clear(toolset)
            for job in step.abandoned:
                job.then(lambda: breaker.clear(toolset))
        if clearing is not None:
            await breaker.finish(driver, clearing, toolset)
        return result

    async def read(
        self, driver: Driver, entry: Entry, step: Step, seconds: float
    ) -> Result:
        breaker, key = self._breaker, self._key(entry, step)
        while key and (stored := await breaker.get(driver, entry.toolset, key)):
            version, text = stored
            if result := _hit(entry, step, text):
                return result
            mine = RunningRead(Signal(), driver, get_ident())
            flight = breaker.running_reads.setdefault((version, key), mine)
            if flight is mine:
                return await self._lead(mine, entry, step, (version, key), seconds)
            nested = flight.thread == mine.thread and flight.driver is not driver
            if nested and driver.blocks:
                break  # this run blocks the very thread that it would wait for
            await driver.wait(flight.ended, longest_seconds(entry.policy))
            if not flight.ended.done:
                break
            if ended := flight.ended.value:
                shared, output, text = ended
                if output is None:
                    return replace(shared, call=step.call, attempts=0)
                return _hit(entry, step, text) or result_of(entry, step.call, output)
        return await attempt(driver, entry, step)

    async def _lead(
        self,
        flight: RunningRead,
        entry: Entry,
        step: Step,
        place: tuple[str, str],
        seconds: float,
    ) -> Result:
        breaker, driver, (version, key) = self._breaker, flight.driver, place
        ended = None
        try:
            # Another flight may have ended since the look-up.
            stored = await breaker.get(driver, entry.toolset, key)
            if result := _hit(entry, step, stored and stored[1]):
                return result
            result = await attempt(driver, entry, step)
            if text := _storable(entry, step):
                await breaker.set(driver, entry.toolset, version, key, text, seconds)
            ended = result, step.output, text
            return result
        finally:
            del breaker.running_reads[place]
            flight.ended.send(ended)

    def _key(self, entry: Entry, step: Step) -> str | None:
        """None if the user is not known: to guess could show one user another's data."""
        try:
            scope = self._scope() if callable(self._scope) else self._scope
            if scope is None and self._scope is not None:
                return None
            args = to_data(step.args, defaults=True)
            parts = [scope, entry.toolset, entry.tool.name, args]
            text = json.dumps(parts, sort_keys=True)
        except Exception:
            log.exception("`cache_scope` failed, so %s runs uncached", entry.tool.name)
            return None
        return sha256(text.encode()).hexdigest()


def _hit(entry: Entry, step: Step, text: str | None) -> Result | None:
    if text is None:
        return None
    try:
        return result_of(entry, step.call, unpacked(entry, text))
    except Exception as error:
        kind = type(error).__name__
        log.warning("a cache entry of %s is ignored: %s", entry.tool.name, kind)
        return None


def _storable(entry: Entry, step: Step) -> str | None:
    if step.output is None:
        return None
    try:
        text = packed(step.output)
    except Exception:
        log.exception("the value of %s cannot be cached", entry.tool.name)
        return None
    return text if len(text) <= _LARGEST_ENTRY else None
