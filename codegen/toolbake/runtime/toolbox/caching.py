"""The cache: a read is looked up, shared while it runs, and stored; a write empties it.

An entry belongs to the version that its toolset had before the handler started, and a
write ends that version. So an answer that a write overtook is never served.
"""

from contextvars import ContextVar
from os import getpid
from threading import get_ident

from ..core.calls import Result, amended
from ..core.model import to_data, written_data
from .attempts import attempt, longest_seconds
from .cache_entries import UnknownClass, packed, unpacked
from .callers import digest
from .catalogue import Entry
from .driver import Driver
from .logs import log
from .outputs import result_of
from .signals import Signal
from .step import Step
from .store_breaker import RunningRead
from .workers import Job

_LARGEST_ENTRY = 1_000_000  # characters

has_answers: ContextVar[bool] = ContextVar("has_answers", default=False)
"""Whether handlers can `ask` for what a person has answered. Nothing is cached then."""


def empty(entry: Entry, step: Step) -> Job | None:
    """After a write, and again when an attempt that was given up ends."""
    store, toolsets = step.executor.store, {
        entry.toolset,
        *step.executor.cached_toolsets,
    }
    for job in step.abandoned:
        job.then(lambda: store.clear(toolsets))
    return store.clear(toolsets)


async def read(driver: Driver, entry: Entry, step: Step) -> Result:
    store, key = step.executor.store, _key(entry, step)
    while key and (stored := await store.get(driver, entry.toolset, key)):
        version, text = stored
        if result := _hit(entry, step, text):
            return result
        # By process: in a forked child, nothing would finish the parent's reads.
        place = getpid(), version, key
        mine = RunningRead(Signal(), driver, get_ident())
        running = store.running_reads.setdefault(place, mine)
        if running is mine:
            return await _run_and_store(mine, entry, step, place)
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
            step.output = output
            return _hit(entry, step, text) or result_of(entry, step.call, output)
    return await attempt(driver, entry, step)


async def _run_and_store(
    read: RunningRead, entry: Entry, step: Step, place: tuple[int, str, str]
) -> Result:
    store, driver, (_, version, key) = step.executor.store, read.driver, place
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


def _key(entry: Entry, step: Step) -> str | None:
    if has_answers.get():
        return None
    args, caller = step.checked.args, step.caller_key(for_cache=True)
    try:
        # A class of the user's may hide a field, as SecretStr does: so both forms count.
        data = to_data(args, True), written_data(args)
        return digest(caller, entry.toolset, entry.tool.name, data)
    except Exception as error:
        kind = type(error).__name__
        log.warning("the arguments of %s make no cache key: %s", entry.tool.name, kind)
        return None


def _hit(entry: Entry, step: Step, text: str | None) -> Result | None:
    if text is None:
        return None
    try:
        output = unpacked(entry, text)
        result, step.output = result_of(entry, step.call, output), output
        return result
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
