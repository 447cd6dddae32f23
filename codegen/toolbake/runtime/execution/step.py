"""One call on its way through a run, and what a Toolbox was set up with."""

from __future__ import annotations

import logging
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from ..calls import Call, Result
from .catalogue import Catalogue, Entry
from .window import Window
from .workers import Job

if TYPE_CHECKING:
    from .caching import Cache
    from .outputs import Output

log = logging.getLogger("toolbake")

Approve: TypeAlias = Callable[[Call], bool | Awaitable[bool]]
Around: TypeAlias = (
    Callable[[Call, Callable[[], Result]], Result]
    | Callable[[Call, Callable[[], Awaitable[Result]]], Awaitable[Result]]
)


class Executor(NamedTuple):
    catalogue: Catalogue
    concurrency: int
    approve: Approve | None
    cache: Cache
    around: Around | None
    window: Window | None = None
    """Shared by every run; without it each run has its own."""


class Step:
    args: Any = None
    output: Output | None = None
    skip: str | None = None
    """Why the call must not run."""
    outcome_unknown = False
    """It is a write whose last attempt timed out."""
    approval_queue: Window | None = None
    """Where the calls of a turn queue for approval."""

    def __init__(self, call: Call, entry: Entry | None) -> None:
        self.call = call
        self.entry = entry
        self.abandoned: list[Job] = []
