"""Where a Toolbox keeps cached results: `Toolbox(..., cache=store)`."""

from .base import Store
from .memory import Memory
from .redis import Redis

__all__ = ["Memory", "Redis", "Store"]
