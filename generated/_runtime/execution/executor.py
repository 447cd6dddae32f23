"""All that a Toolbox was set up with."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

from ..calls import Call, Result
from .caching import Cache
from .catalogue import Catalogue
from .window import Window

Approve: TypeAlias = Callable[[Call], bool | Awaitable[bool]]
Around: TypeAlias = (
    Callable[[Call, Callable[[], Result]], Result]
    | Callable[[Call, Callable[[], Awaitable[Result]]], Awaitable[Result]]
)


@dataclass(frozen=True, slots=True)
class Executor:
    catalogue: Catalogue
    concurrency: int
    approve: Approve | None
    cache: Cache
    around: Around | None
    common_policy: Mapping[str, Any]
    """The policy overrides under "*"."""
    values: Mapping[str, Any]
    """What `Toolbox.given` supplied."""
    window: Window | None = None
    """Shared by every run; without it each run has its own."""
