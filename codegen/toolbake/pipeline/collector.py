"""Keeps the garbage collector from walking the growing trees, for a quarter of a build's time."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collector_paused(collect: bool = True) -> Iterator[None]:
    """Afterwards, collect among the objects that were made meanwhile.

    Without `collect` they are left for the next time, which a process that ends is spared.
    """
    was_enabled = gc.isenabled()
    if not collect and gc.get_freeze_count():
        gc.unfreeze()
        gc.collect()
    gc.disable()
    gc.freeze()
    try:
        yield
    finally:
        if collect:
            gc.collect()
        else:
            gc.freeze()
        if was_enabled and collect:
            gc.unfreeze()
        if was_enabled:
            gc.enable()
