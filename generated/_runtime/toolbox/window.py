"""A fair semaphore: it admits up to `size` calls at once, or one that must run alone."""

import threading
from collections import OrderedDict
from collections.abc import Awaitable, Callable
from typing import TypeVar

from .driver import Driver
from .signals import Signal

T = TypeVar("T")


class Window:
    """Safe to share between threads and loops."""

    def __init__(self, size: int) -> None:
        self._size = self._free = size
        self._lock = threading.Lock()
        self._waiting: OrderedDict[Signal[None], int] = OrderedDict()

    async def inside(
        self, driver: Driver, work: Callable[[], Awaitable[T]], alone: bool = False
    ) -> T:
        """Do the work as soon as there is room for it."""
        ticket: Signal[None] = Signal()
        width = self._size if alone else 1
        with self._lock:
            if queued := bool(self._waiting) or width > self._free:
                self._waiting[ticket] = width
            else:
                self._free -= width
        try:
            if queued:
                await driver.wait(ticket)
            return await work()
        finally:
            with self._lock:
                if self._waiting.pop(ticket, None) is None:
                    self._free += width
                self._admit()

    def _admit(self) -> None:
        while self._waiting and next(iter(self._waiting.values())) <= self._free:
            ticket, width = self._waiting.popitem(last=False)
            self._free -= width
            ticket.send(None)
