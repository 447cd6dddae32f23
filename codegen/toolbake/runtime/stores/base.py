"""What a cache store must do."""

from abc import ABC, abstractmethod


class Store(ABC):
    """Subclass this for a store of your own. Its methods are called from many threads.

    They may block and they may raise; calls then run uncached.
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
