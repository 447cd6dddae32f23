"""How a tool may be run. The spec sets it; a Toolbox can override it."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

Effect: TypeAlias = Literal["read", "idempotent", "write", "destructive"]


@dataclass(frozen=True, slots=True)
class Policy:
    """Times are in seconds. None turns off the timeout, the cache or the cutting."""

    effect: Effect = "write"
    timeout: float | None = 30
    retries: int = 2
    cache: float | None = None
    max_result_tokens: int | None = 2000
    approval: bool = False
    after: tuple[str, ...] = ()
    """Names of tools, with their prefix, whose calls of the same turn come first."""
    backoff: float = 1
    """The wait before the first retry. It doubles with each one."""
    repair: bool = False
    """Whether an invalid call that has one clear meaning is mended and run."""
    check_returns: Literal["error", "warn"] = "error"
    """With "warn", a result that breaks `returns` is logged and still delivered."""

    @property
    def needs_approval(self) -> bool:
        return self.approval or self.effect == "destructive"
