"""The cache: a read is looked up, shared while it runs, and stored; a write empties it.

An entry belongs to the version that its toolset had before the handler started, and a
write ends that version. So an answer that a write overtook is never served.
"""

import json
from collections.abc import Callable, Iterable, Mapping
from hashlib import sha256
from os import getpid
from threading import get_ident
from typing import Any, TypeAlias

from ..arguments.model import to_data
from ..arguments.spellings import written_data
from ..calls import Result, amended
from ..stores import Memory, Store
from .attempts import attempt, longest_seconds
from .cache_entries import UnknownClass, packed, unpacked
from .catalogue import Entry
from .driver import Driver
from .outputs import result_of
from .signals import Signal
from .step import Step, log
from .store_breaker import RunningRead, StoreBreaker

Scope: TypeAlias = str | int | Callable[[], str | int | None] | None

_LARGEST_ENTRY = 1_000_000  # characters
_canonical_json = json.JSONEncoder(sort_keys=True).encode


class Cache:
    def __init__(self, store: Store, scope: Scope, entries: Iterable[Entry]) -> None:
        self._store = breaker = StoreBreaker.of(store)
        self._scope = scope
        if scope is not None or breaker.warned_of_scope:
            return
        cached = (e for e in entries if e.policy.cache and not e.writes)
        if not all(entry.takes_host_value for entry in cached):  # it is in the key
            if breaker.has_unscoped_user or type(store) is not Memory:
                breaker.warned_of_scope = True
                log.warning(
                    "a shared cache store has no `cache_scope`, so one user's results "
                    "are served to all; give the user's id, or cache_scope='everyone'"
                )
            breaker.has_unscoped_user = True

    async def write(self, driver: Driver, entry: Entry, step: Step) -> Result:
        store, toolset = self._store, entry.toolset
        try:
            result = await attempt(driver, entry, step)
        finally:
            clearing = store.clear(toolset)
            for job in step.abandoned:
                job.then(lambda: store.clear(toolset))
        if clearing is not None:
            await store.finish(driver, clearing, toolset)
        return result

    async def read(
        self, driver: Driver, entry: Entry, step: Step, values: Mapping[str, Any]
    ) -> Result:
        store, key = self._store, self._key(entry, step, values)
        while key and (stored := await store.get(driver, entry.toolset, key)):
            version, text = stored
            if result := _hit(entry, step, text):
                return result
            # By process: in a forked child, nothing would finish the parent's reads.
            place = getpid(), version, key
            mine = RunningRead(Signal(), driver, get_ident())
            running = store.running_reads.setdefault(place, mine)
            if running is mine:
                return await self._run_and_store(mine, entry, step, place)
            nested = running.thread == mine.thread and running.driver is not driver
            if nested and driver.blocks:
                break  # this run blocks the very thread that it would wait for
            await driver.wait(running.ended, longest_seconds(entry.policy))
            if not running.ended.done:
                break
            if outcome := running.ended.value:
                shared, output, text = outcome
                if output is None:
                    return amended(shared, call=step.call, attempts=0)
                return _hit(entry, step, text) or result_of(entry, step.call, output)
        return await attempt(driver, entry, step)

    async def _run_and_store(
        self, read: RunningRead, entry: Entry, step: Step, place: tuple[int, str, str]
    ) -> Result:
        store, driver, (_, version, key) = self._store, read.driver, place
        outcome = None
        try:
            # An identical read may have ended since the look-up.
            stored = await store.get(driver, entry.toolset, key)
            if result := _hit(entry, step, stored and stored[1]):
                return result
            result = await attempt(driver, entry, step)
            if text := _storable(entry, step):
                seconds = entry.policy.cache
                await store.set(driver, entry.toolset, version, key, text, seconds)
            outcome = result, step.output, text
            return result
        finally:
            del store.running_reads[place]
            read.ended.send(outcome)

    def _key(self, entry: Entry, step: Step, values: Mapping[str, Any]) -> str | None:
        """None if the user is not known: to guess could show one user another's data."""
        try:
            scope = self._scope() if callable(self._scope) else self._scope
            if scope is None and self._scope is not None:
                return None
            args = step.checked.args
            parts = [scope, entry.toolset, entry.tool.name, to_data(args, True)]
            # A class of the user's may hide a field, as SecretStr does.
            if (written := written_data(args)) is not None:
                parts.append(written)
            if entry.slots:
                parts.append(entry.compiled.host_values(values))
            text = _canonical_json(parts)
        except Exception:
            log.exception("`cache_scope` failed, so %s runs uncached", entry.tool.name)
            return None
        return sha256(text.encode()).hexdigest()


def _hit(entry: Entry, step: Step, text: str | None) -> Result | None:
    if text is None:
        return None
    try:
        return result_of(entry, step.call, unpacked(entry, text))
    except UnknownClass:
        return None
    except Exception as error:
        kind = type(error).__name__
        log.warning("a cache entry of %s is ignored: %s", entry.tool.name, kind)
        return None


def _storable(entry: Entry, step: Step) -> str | None:
    if step.output is None:
        return None
    try:
        text = packed(entry, step.output)
    except Exception as error:
        kind = type(error).__name__
        log.warning("the value of %s cannot be cached: %s", entry.tool.name, kind)
        return None
    return text if len(text) <= _LARGEST_ENTRY else None
