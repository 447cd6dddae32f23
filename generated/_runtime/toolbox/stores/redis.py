"""A cache store that many workers share, on the user's own Redis client.

A toolset's version is a random token, and each value starts with the token that it was
read under. To clear is to delete the token, which works even when Redis is full, and an
evicted token only empties the cache. Values of an old version expire by themselves.
"""

import inspect
import math
import os
from typing import Any

from .base import Store


class Redis(Store):
    """`client` is a `redis.Redis`. Toolboxes with one `prefix` share their entries."""

    def __init__(self, client: Any, *, prefix: str = "toolbake") -> None:
        execute = getattr(client, "execute_command", None)
        if execute is None or inspect.iscoroutinefunction(execute):
            raise TypeError(
                f"expected a sync client such as redis.Redis(), not a {type(client)}; "
                "an async run calls it from a thread"
            )
        self._client = client
        self._prefix = prefix

    def get(self, toolset: str, key: str) -> tuple[str, str | None]:
        names = [self._name(toolset, "version"), self._name(toolset, key)]
        version, stored = map(_text, self._client.mget(names))
        if not version:
            fresh = os.urandom(16).hex()
            self._client.set(names[0], fresh, nx=True)
            return _text(self._client.get(names[0])) or fresh, None
        read_under, _, value = stored.partition(" ")
        return version, value if read_under == version else None

    def set(
        self, toolset: str, version: str, key: str, value: str, seconds: float
    ) -> None:
        name = self._name(toolset, key)
        self._client.set(name, f"{version} {value}", px=math.ceil(seconds * 1000))

    def clear(self, toolset: str) -> None:
        self._client.delete(self._name(toolset, "version"))

    def claim(self, key: str) -> bool:
        """It has no expiry, since a save can be loaded at any time."""
        return bool(self._client.set(self._name("_claims", key), "1", nx=True))

    def _name(self, toolset: str, key: str) -> str:
        """1 is the format's version. The braces keep a toolset in one cluster slot."""
        return f"{self._prefix}:1:{{{toolset}}}:{key}"


def _text(reply: bytes | str | None) -> str:
    return reply.decode(errors="replace") if isinstance(reply, bytes) else reply or ""
