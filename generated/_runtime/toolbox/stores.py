"""Where a Toolbox keeps cached results: `Toolbox(..., cache=store)`."""

from __future__ import annotations

import inspect
import logging
import math
import os
import threading
import weakref
from abc import ABC, abstractmethod
from collections import OrderedDict
from collections.abc import Callable, Iterable
from time import monotonic, sleep
from typing import Any, cast

from .tasks import Driver, Job, fork_safe_lock, submit

__all__ = ["Memory", "Redis", "Store"]

_TEN_YEARS = 10 * 365 * 24 * 3600
_TIMEOUT = 1
_PROBE_EVERY = 0.5
_PROBE_TIMEOUT = 30

_log = logging.getLogger("toolbake")
_lock = fork_safe_lock()
_claims: set[str] = set()  # of the whole process, and never evicted


class Store(ABC):
    """Subclass this for a store of your own. Its methods are called from many threads.

    They may block and they may raise; reads then run uncached, and approved calls do not run.
    """

    @abstractmethod
    def get(self, toolset: str, key: str) -> tuple[str, str | None]:
        """The toolset's version now, and the key's value if it was set at that version."""

    @abstractmethod
    def set(
        self, toolset: str, version: str, key: str, value: str, seconds: float
    ) -> None:
        """Keep a value for so long. `version` is from `get`, and may have ended since."""

    @abstractmethod
    def clear(self, toolset: str) -> None:
        """Move the toolset to a version that it has never had."""

    def claim(self, key: str) -> bool:
        """True the first time that it is asked for a key, and False ever after.

        An approved call runs only on True. This reads and then writes, so two workers can
        both get True in one instant: override it with your store's "set if absent".
        """
        version, taken = self.get("_claims", key)
        if taken is None:
            self.set("_claims", version, key, "1", _TEN_YEARS)
        return taken is None


class Memory(Store):
    """Past either bound, the entries that were used longest ago go first."""

    def __init__(
        self, *, max_entries: int = 1000, max_characters: int = 32_000_000
    ) -> None:
        if max_entries < 1 or max_characters < 1:
            raise ValueError("max_entries and max_characters must be at least 1")
        self._max_entries = max_entries
        self._max_characters = max_characters
        self._characters = 0
        self._versions: dict[str, int] = {}
        self._entries: OrderedDict[tuple[str, str], tuple[str, float, str]]
        self._entries = OrderedDict()

    def get(self, toolset: str, key: str) -> tuple[str, str | None]:
        with _lock:
            now, place = self._version(toolset), (toolset, key)
            version, expires, value = self._entries.get(place, ("", 0, ""))
            if version != now or expires <= monotonic():
                self._drop(place)
                return now, None
            self._entries.move_to_end(place)
            return now, value

    def set(
        self, toolset: str, version: str, key: str, value: str, seconds: float
    ) -> None:
        with _lock:
            if version != self._version(toolset) or len(value) > self._max_characters:
                return
            self._drop((toolset, key))
            self._entries[toolset, key] = version, monotonic() + seconds, value
            self._characters += len(value)
            while (
                len(self._entries) > self._max_entries
                or self._characters > self._max_characters
            ):
                self._drop(next(iter(self._entries)))

    def clear(self, toolset: str) -> None:
        with _lock:
            self._versions[toolset] = self._versions.get(toolset, 0) + 1

    def claim(self, key: str) -> bool:
        with _lock:
            is_first = key not in _claims
            _claims.add(key)
        return is_first

    def _version(self, toolset: str) -> str:
        return str(self._versions.get(toolset, 0))

    def _drop(self, place: tuple[str, str]) -> None:
        if dropped := self._entries.pop(place, None):
            self._characters -= len(dropped[2])


class Redis(Store):
    """`client` is a `redis.Redis`. Toolboxes with one `prefix` share their entries.

    A toolset's version is a random token, and each value starts with the token that it was
    read under. To clear is to delete the token, which works even when Redis is full, and an
    evicted token only empties the cache. Values of an old version expire by themselves.
    """

    def __init__(self, client: Any, *, prefix: str = "toolbake") -> None:
        execute = getattr(client, "execute_command", None)
        if execute is None or inspect.iscoroutinefunction(execute):
            raise TypeError(
                f"expected a sync client such as redis.Redis(), not a {type(client)}; "
                "an async run calls it from a thread"
            )
        self._client = client
        self._prefix = prefix

    def get(self, toolset: str, key: str) -> tuple[str, str | None]:
        names = [self._name(toolset, "version"), self._name(toolset, key)]
        version, stored = map(_text, self._client.mget(names))
        if not version:
            fresh = os.urandom(16).hex()
            self._client.set(names[0], fresh, nx=True)
            return _text(self._client.get(names[0])) or fresh, None
        read_under, _, value = stored.partition(" ")
        return version, value if read_under == version else None

    def set(
        self, toolset: str, version: str, key: str, value: str, seconds: float
    ) -> None:
        name = self._name(toolset, key)
        self._client.set(name, f"{version} {value}", px=math.ceil(seconds * 1000))

    def clear(self, toolset: str) -> None:
        self._client.delete(self._name(toolset, "version"))

    def claim(self, key: str) -> bool:
        """It has no expiry, since a save can be loaded at any time."""
        return bool(self._client.set(self._name("_claims", key), "1", nx=True))

    def _name(self, toolset: str, key: str) -> str:
        """1 is the format's version. The braces keep a toolset in one cluster slot."""
        return f"{self._prefix}:1:{{{toolset}}}:{key}"


def _text(reply: bytes | str | None) -> str:
    return reply.decode(errors="replace") if isinstance(reply, bytes) else reply or ""


class StoreBreaker:
    """A circuit breaker around a store, which may be slow, hung or down.

    No call waits long for a store. After a failure the store is left alone until a thread in
    the background finds it working and has cleared what writes could not clear meanwhile.
    """

    def __init__(self, store: Store) -> None:
        self.running_reads: dict[object, Any] = {}
        """The cached reads that are under way, for identical calls to wait for."""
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

    async def put(
        self, driver: Driver, section: str, key: str, text: str, seconds: float
    ) -> None:
        """For a section that no write empties, so that any version will do."""
        if found := await self.get(driver, section, key):
            await self.set(driver, section, found[0], key, text, seconds)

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

    async def finish(self, driver: Driver, job: Job | None) -> Any:
        if job is None:
            return None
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
                _log.warning("the cache store failed, so calls run uncached: %r", error)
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
        _log.info("the cache store works again")
        return True


def _probe_until_up(reference: weakref.ref[StoreBreaker]) -> None:
    while True:
        sleep(_PROBE_EVERY)
        breaker = reference()
        if breaker is None or breaker.recovered():
            return
        del breaker  # so that a store that nobody uses any more can go
