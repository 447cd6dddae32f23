"""The cookies that a server sets, kept apart by caller. The client's own jar is only read."""

from collections import OrderedDict
from functools import cache
from typing import Any
from weakref import WeakKeyDictionary

from ...toolbox.tasks import fork_safe_lock

_MOST_CALLERS = 10_000  # of one client; the one that called longest ago goes first
_MOST_COOKIES = 50  # of one caller
_MOST_CHARACTERS = 16_384  # of one caller

_lock = fork_safe_lock()
_jars: WeakKeyDictionary[Any, OrderedDict[str, Any]] = WeakKeyDictionary()


def client_for(client: Any, caller: str) -> Any:
    """The same client, with its pool and all its state, but for `cookies`: the caller's."""
    view: Any = object.__new__(_with_own_jar(client.__class__))
    view.__dict__ = client.__dict__
    with _lock:
        cookies = _jars.get(client, OrderedDict()).get(caller)
    if cookies is None:
        cookies = type(client.cookies)()
        cookies.jar.set_policy(client.cookies.jar._policy)
    view.cookies = cookies
    return view


@cache
def _with_own_jar(kind: type) -> type:
    """httpx files every reply's cookies under `self.cookies`, and has no option not to."""
    # Some subclasses close their pool when they are collected.
    members = {"__slots__": ("cookies",), "__del__": lambda view: None}
    return type(kind.__name__, (kind,), members)


def keep_cookies(client: Any, caller: str, cookies: Any) -> None:
    """For the caller's later calls on this client."""
    if not cookies:
        return
    with _lock:
        jars = _jars.setdefault(client, OrderedDict())
        kept = jars.setdefault(caller, cookies)
        jars.move_to_end(caller)
        if len(jars) > _MOST_CALLERS:
            jars.popitem(last=False)
    with kept.jar._cookies_lock:  # the caller's other calls use it too
        if kept is not cookies:
            kept.update(cookies)
        kept.jar.clear_expired_cookies()
        size = 0
        for count, cookie in enumerate(sorted(kept.jar, key=_size), 1):
            size += _size(cookie)
            if count > _MOST_COOKIES or size > _MOST_CHARACTERS:
                kept.jar.clear(cookie.domain, cookie.path, cookie.name)


def _size(cookie: Any) -> int:
    return len(f"{cookie.name}{cookie.value}{cookie.path}")
