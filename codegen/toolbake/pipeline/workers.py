"""Shares the files of a build among the cores."""

import gc
import importlib
import os
import signal
import threading
from collections.abc import Iterator, Mapping
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor, as_completed
from multiprocessing import parent_process

from ..diagnostics import Diagnostic, Failure
from .memo import LARGE_SPEC
from .unit import BUILTIN, Compiler, Job, Unit

# Each worker holds its own copy of the libraries, and takes most of a second to load them.
_MAX_WORKERS = 8
_BYTES_PER_WORKER = 20_000

_compiler: Compiler


def compiled(job: Job, wanted: Mapping[str, list[str]]) -> Iterator[tuple[str, Unit]]:
    """Each of these files, given its contested names, as it is finished."""
    sizes = {path: len(job.specs.get(path, b"")) for path in wanted}
    total = sum(sizes.values())
    cores = min(_cores(), _MAX_WORKERS, total // _BYTES_PER_WORKER)
    # A file that is more than one core's share is compiled here, with the workers' help.
    shared = [p for p in wanted if sizes[p] > max(LARGE_SPEC, total / max(cores, 1))]
    others = sorted(wanted.keys() - shared, key=lambda path: (-sizes[path], path))
    count = cores - 1 if shared else min(cores, len({*others} - {BUILTIN}))
    if count < 2 and not shared:
        compiler, failed = Compiler(job), False
        for path in wanted:
            if path != BUILTIN or not failed:  # errors need not wait for it
                yield path, (unit := compiler.unit(path, wanted[path]))
                failed |= not unit.files
        return
    pool = ProcessPoolExecutor(count, initializer=_start, initargs=(job,))
    try:
        # This also starts the workers, while this process is small.
        pool.submit(_load_libraries)
        paths = {pool.submit(_unit, path, wanted[path]): path for path in others}
        yield from ((p, Compiler(job).unit(p, wanted[p], pool)) for p in shared)
        yield from ((paths[done], done.result()) for done in as_completed(paths))
    except BrokenExecutor:
        message, fix = "a worker process was killed", "free some memory, and try again"
        raise Failure(Diagnostic("build-failed", message, None, fix)) from None
    finally:
        pool.shutdown(cancel_futures=True)


def _load_libraries() -> None:
    for name in ("black", "datamodel_code_generator.parser.jsonschema"):
        importlib.import_module(name)


def _cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def _start(job: Job) -> None:
    global _compiler
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    gc.set_threshold(100_000)  # by default it would run far too often
    _compiler = Compiler(job)


def _end_with_parent() -> None:
    """A worker that outlived a killed build would keep its lock."""
    if parent := parent_process():
        parent.join()
        os._exit(1)


def _unit(path: str, contested: list[str]) -> Unit:
    return _compiler.unit(path, contested)
