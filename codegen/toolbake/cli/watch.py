"""Runs a build again whenever its inputs change."""

import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from ..config import load_config
from ..diagnostics import Failure
from ..locate import CONFIG_FILE, spec_files
from .printing import print_failure

# There are few inputs, and polling sees them on network and container mounts too.
_PAUSE = 0.25


def watch(root: Path, build: Callable[[], None]) -> NoReturn:
    built = None
    while True:
        if (inputs := _inputs(root)) != built:
            built = inputs
            try:
                build()
            except (Failure, OSError) as error:
                print_failure(error)
            print("Watching for changes; Ctrl-C stops.", flush=True)
        time.sleep(_PAUSE)


def _inputs(root: Path) -> dict[Path, tuple[int, int]]:
    """The size and time of each input."""
    files, stats = [root / CONFIG_FILE], {}
    with suppress(Failure, OSError):  # the build reports it
        config = load_config(root)
        files += map(Path, config.sources)
        files += (config.specs / name for name in spec_files(config.specs))
    for file in files:
        with suppress(OSError):
            stat = file.stat()
            stats[file] = stat.st_size, stat.st_mtime_ns
    return stats
