"""Writes that timed out or were cancelled, and are still running in this process.

One could yet undo a later change, so its caller's writes to that toolset must not pass it.
"""

import os
from functools import partial
from typing import NamedTuple

from .callers import Caller
from .catalogue import Entry
from .driver import GRACE, Driver
from .step import Step
from .workers import Job


class _LateWrite(NamedTuple):
    name: str
    caller_id: str
    place: tuple[str, str]
    """The caller's key, and the toolset."""


running: dict[Job, _LateWrite] = {}
if hasattr(os, "register_at_fork"):  # a child has none of its parent's threads
    os.register_at_fork(after_in_child=running.clear)


def remember(entry: Entry, step: Step) -> None:
    for job in step.abandoned:
        place = step.caller_key(), entry.toolset
        running[job] = _LateWrite(step.call.name, step.caller.id, place)
        job.then(partial(running.pop, job, None))


def has_any(caller: Caller) -> bool:
    return any(write.caller_id == caller.id for write in running.copy().values())


async def reason_to_skip(driver: Driver, entry: Entry, step: Step) -> str | None:
    """Why this write must not run now. A cancelled handler is given a moment to end."""
    place = step.caller_key(), entry.toolset
    for job, write in running.copy().items():
        if write.place == place:
            await driver.wait(job, GRACE)
            if not job.done:
                return f"an earlier attempt at {write.name} is still running"
    return None
