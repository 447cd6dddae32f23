"""All that a Toolbox was set up with."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

from ..core.calls import Call, Result
from .callers import GivenValues, Scope
from .catalogue import Catalogue
from .store_breaker import StoreBreaker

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
    store: StoreBreaker
    scope: Scope
    cached_toolsets: frozenset[str]
    """Those whose reads the store may hold."""
    around: Around | None
    common_policy: Mapping[str, Any]
    """The policy overrides under "*"."""
    values: GivenValues
