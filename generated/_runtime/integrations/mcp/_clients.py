"""Whose request it is, and how many calls each client has under way."""

# The package is type-checked also where this library is not installed.
# mypy: disable-error-code="import-not-found"

from __future__ import annotations

from collections import Counter
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from contextvars import ContextVar
from dataclasses import replace
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

from mcp.server import ServerRequestContext
from mcp.server.auth.middleware.auth_context import get_access_token
from mcp.server.auth.provider import principal_components
from mcp.server.lowlevel import Server

from ...toolbox.callers import digest, new_token
from ...toolbox.toolbox import Toolbox, settings_of
from .._sessions import Session, session_of
from ._questions import is_stateless


class _Lifespan(NamedTuple):
    session: Session
    value: Any
    """What the user's lifespan yielded, which may be one object for all."""


_of_lifespan: ContextVar[Session | None] = ContextVar("of_lifespan", default=None)


def mark_connections(server: Server[Any]) -> None:
    """Except over HTTP, the SDK enters the lifespan once for each connection.

    On the stateless protocol it shows a handler nothing else of the connection.
    """
    lifespan = server.lifespan

    @asynccontextmanager
    async def marked(server: Server[Any]) -> AsyncIterator[_Lifespan]:
        async with lifespan(server) as value:
            yield _Lifespan(Session(), value)

    async def unmark(ctx: ServerRequestContext[Any, Any], call_next: Any) -> Any:
        session, value = None, ctx.lifespan_context
        if isinstance(value, _Lifespan):
            session, value = value
        token = _of_lifespan.set(session)
        try:
            return await call_next(replace(ctx, lifespan_context=value))
        finally:
            _of_lifespan.reset(token)

    server.lifespan = marked
    server.middleware.insert(0, unmark)


class Clients:
    def __init__(self) -> None:
        self._salt = new_token()  # another server may give one name to another user
        self._signed_in: WeakValueDictionary[str, Session] = WeakValueDictionary()

    def session(self, context: ServerRequestContext[Any, Any]) -> Session:
        """The connection's; or else the signed-in user's; or else this request's own."""
        if connection := _connection(context):
            return connection
        if identity := self._identity(context):
            return self._signed_in.setdefault(identity, Session(identity))
        return Session()

    def name(self, context: ServerRequestContext[Any, Any], toolbox: Toolbox) -> str:
        """Whom a call counts against. To open more connections gains a user nothing."""
        if identity := self._identity(context):
            return identity
        if connection := _connection(context):
            return connection.id
        peer = getattr(context.request, "client", None)
        return digest(peer and peer.host, settings_of(toolbox).values.digest)

    def _identity(self, context: ServerRequestContext[Any, Any]) -> str | None:
        if context.request is None or (token := get_access_token()) is None:
            return None
        # With no subject, two users of one application differ only in their tokens.
        user = token.subject or token.token
        return digest(self._salt, principal_components(token), user)


def _connection(context: ServerRequestContext[Any, Any]) -> Session | None:
    handshake = None if is_stateless(context) else context.session.client_params
    if handshake is not None:
        return session_of(handshake)
    return _of_lifespan.get() if context.request is None else None


class Load:
    """A client may take a place while it holds fewer than are free: alone, half of them."""

    def __init__(self, places: int) -> None:
        if type(places) is not int or places < 1:
            raise ValueError(f"max_calls must be 1 or more, not {places!r}")
        self._free = places
        self._held: Counter[str] = Counter()

    @contextmanager
    def place_for(self, client: str) -> Iterator[bool]:
        if self._held[client] >= self._free:
            yield False
            return
        self._free -= 1
        self._held[client] += 1
        try:
            yield True
        finally:
            self._free += 1
            self._held[client] -= 1
            if not self._held[client]:
                del self._held[client]
