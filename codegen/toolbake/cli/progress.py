"""A progress bar on a terminal, for a build of many files."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_FEW_FILES = 4


@contextmanager
def progress_bar() -> Iterator[Callable[[int, int], None]]:
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return

    from rich.console import Console
    from rich.progress import Progress

    # No refreshing thread: the build forks its workers meanwhile.
    with Progress(
        console=Console(stderr=True), transient=True, auto_refresh=False
    ) as bar:
        task = bar.add_task("Compiling", visible=False)
        yield lambda done, total: bar.update(
            task, completed=done, total=total, visible=total > _FEW_FILES, refresh=True
        )
