"""What a cache store must do."""

from abc import ABC, abstractmethod

_TEN_YEARS = 10 * 365 * 24 * 3600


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
