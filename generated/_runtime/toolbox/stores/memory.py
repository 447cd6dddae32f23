"""A cache store in this process."""

from collections import OrderedDict
from time import monotonic

from ..locks import fork_safe_lock
from .base import Store

_lock = fork_safe_lock()
_claims: set[str] = set()  # of the whole process, and never evicted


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
