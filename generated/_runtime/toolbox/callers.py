"""Whose call it is. What belongs to one caller is filed under a key that no other has.

A caller is a Conversation, an MCP connection, a framework's run or one bare `Toolbox.run`.
`cache_scope` names a wider one, and different `given` values always make different ones.
"""

import json
import os
from collections.abc import Callable
from functools import cached_property
from hashlib import sha256
from typing import Any, TypeAlias

from .tasks import Semaphore, fork_safe_lock

Scope: TypeAlias = str | int | Callable[[], str | int | None] | None

EVERYONE = "everyone"
"""The scope under which all callers share cached results, and nothing else."""

_naming = fork_safe_lock()
_canonical_json = json.JSONEncoder(sort_keys=True).encode


def new_token() -> str:
    """A name that nobody can guess, and that nothing else has."""
    return os.urandom(16).hex()


def digest(*parts: Any) -> str:
    return sha256(_canonical_json(parts).encode()).hexdigest()


class Caller:
    """Give `concurrency` if it passes a turn's calls one at a time, in simultaneous runs.

    Those runs then share that cap, and a write runs alone among all of them.
    """

    __slots__ = ("__weakref__", "_id", "semaphore")

    def __init__(self, id: str | None = None, concurrency: int | None = None) -> None:
        self._id = id
        self.semaphore = None if concurrency is None else Semaphore(concurrency)

    @property
    def id(self) -> str:
        """Made on first use, which most bare runs never come to."""
        if self._id is None:
            with _naming:
                self._id = self._id or new_token()
        return self._id


class GivenValues(dict[str, Any]):
    """What `Toolbox.given` supplied. It does not change."""

    @cached_property
    def data(self) -> dict[str, Any]:
        """As JSON data. A value that has none stands for a caller of its own."""
        from ..core.model import plain_data

        data = {}
        for name, value in self.items():
            try:
                data[name] = plain_data(value)
            except (TypeError, ValueError, RecursionError):
                data[name] = new_token()
        return data

    @cached_property
    def digest(self) -> str:
        return digest(self.data) if self else ""
