"""A value that arrives once, from any thread.

`concurrent.futures.Future` does this too, but its lock would be a tenth of a call's cost.
"""

from collections.abc import Callable
from typing import Generic, TypeVar

T = TypeVar("T")


class Signal(Generic[T]):
    done = False
    value: T

    def __init__(self) -> None:
        self._listeners: list[Callable[[], object]] = []

    def send(self, value: T) -> None:
        self.value = value
        self.done = True
        if self._listeners:
            self._notify()

    def then(self, listener: Callable[[], object]) -> None:
        """Call it once the value is there, on whichever thread finds that out."""
        self._listeners.append(listener)
        if self.done:
            self._notify()

    def _notify(self) -> None:
        while self._listeners:
            try:
                listener = self._listeners.pop(0)
            except IndexError:  # another thread took the last one
                return
            listener()
