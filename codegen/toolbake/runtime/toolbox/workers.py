"""Daemon threads that are reused. A job never queues, so a hung one holds up no other.

The standard thread pool will not do: it is bounded, and joins its threads at exit.
"""

import os
import threading
from collections.abc import Callable
from contextvars import copy_context
from queue import Empty, SimpleQueue
from typing import Any, TypeAlias

from .signals import Signal

Ended: TypeAlias = tuple[Any, BaseException | None]
"""What a user's function returned, or else what it raised."""

_IDLE_SECONDS = 30

# The inboxes of the idle threads, last used last. Whoever removes one owns its thread.
_idle: dict[SimpleQueue[Any], bool] = {}
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_idle.clear)


class Job(Signal[Ended]):
    """Work that goes on elsewhere."""

    def stop(self) -> None:
        """Ask it to end. A thread cannot be stopped, so this one runs on."""


def _capture(function: Callable[..., Any], args: tuple[Any, ...]) -> Ended:
    try:
        return function(*args), None
    except BaseException as error:
        return None, error


def submit(function: Callable[..., Any], *args: Any) -> Job:
    """Call a function on a worker thread, with the current context variables."""
    job = Job()
    try:
        inbox, _ = _idle.popitem()
    except KeyError:
        inbox = SimpleQueue()
        try:
            threading.Thread(
                target=_serve, args=(inbox,), name="toolbake-worker", daemon=True
            ).start()
        except RuntimeError as error:  # the system has no thread left
            job.send((None, error))
            return job
    inbox.put((job, copy_context(), function, args))
    return job


def _serve(inbox: SimpleQueue[Any]) -> None:
    while True:
        try:
            job, context, function, args = inbox.get(timeout=_IDLE_SECONDS)
        except Empty:
            if _idle.pop(inbox, False):
                return
            continue
        ended = context.run(_capture, function, args)
        _idle[inbox] = True  # first, so that the caller's next job finds this thread
        job.send(ended)
        del job, context, function, args, ended
