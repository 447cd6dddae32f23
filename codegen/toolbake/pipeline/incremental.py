"""Each spec file's unit: from the last build if it still holds, else compiled."""

from collections.abc import Callable, Iterator, Mapping
from typing import TypeAlias

from .. import cache
from ..ir.lowered import TargetSummary
from ..lower.toolset import contested_names
from ..names import portable_name
from .cross_toolset import ToolSummary
from .unit import Job, Unit
from .workers import compiled

Progress: TypeAlias = Callable[[int, int], None]
"""Is told how many files are done, and how many there are to compile."""


def current_units(job: Job, progress: Progress) -> dict[str, Unit]:
    stored = cache.load(job.config.root, "units", Unit, ToolSummary, TargetSummary)
    usable = isinstance(stored, dict) and stored["key"] == job.key
    units = dict(_still_fresh(stored["units"], job)) if usable else {}
    stale: dict[str, list[str]] = {path: [] for path in job.specs if path not in units}
    while stale or (stale := _with_new_clashes(units)):
        progress(0, len(stale))
        for done, (path, unit) in enumerate(compiled(job, stale), 1):
            units[path] = unit
            progress(done, len(stale))
        stale = {}
        if not all(unit.files for unit in units.values()):
            break

    return {path: units[path] for path in job.specs}


def remember(job: Job, units: Mapping[str, Unit]) -> None:
    cache.save(job.config.root, "units", {"key": job.key, "units": units})


def _still_fresh(stored: Mapping[str, Unit], job: Job) -> Iterator[tuple[str, Unit]]:
    digests = {path: cache.digest(data) for path, data in job.specs.items()}
    for path, unit in stored.items():
        if unit.reads.items() <= digests.items() and are_in_place(unit.files, job):
            yield path, unit


def are_in_place(files: Mapping[str, Mapping[str, str]], job: Job) -> bool:
    """Whether the output folders hold these files, given by language, name and digest."""
    return all(
        cache.file_digest(job.outputs[language].folder / name) == known
        for language, digests in files.items()
        for name, known in digests.items()
    )


def _with_new_clashes(units: Mapping[str, Unit]) -> dict[str, list[str]]:
    """The files to compile again, because of which wire names their tools share with other files'.

    A provider that refuses `a.b` gets `a_b`, unless some file has a tool of that name too.
    """
    contested = contested_names(m.name for unit in units.values() for m in unit.members)
    stale = {}
    for path, unit in units.items():
        names = [tool.name for tool in unit.members]
        renamed = {p for name in names if (p := portable_name(name, "tool")) != name}
        clashes = sorted(renamed & contested - contested_names(names))
        if clashes != unit.contested:
            stale[path] = clashes
    return stale
