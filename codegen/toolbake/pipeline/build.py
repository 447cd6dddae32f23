"""A build: every spec compiled, or taken from the cache, and the difference staged.

`generate` then publishes that difference, and `drift` describes it.
"""

import difflib
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import islice
from os.path import commonprefix
from pathlib import Path
from typing import TypeAlias

from filelock import FileLock

from .. import cache
from ..backends.python.naming import toolset_problem
from ..backends.python.package import OWN_RUNTIME, package_files
from ..backends.python.real_types import unknown_toolsets
from ..config import Config, PythonSettings, load_config
from ..diagnostics import Diagnostic, Failure, Mark, has_errors
from ..ir.lowered import Endpoint, TargetSummary
from ..lower.targets import resolve_targets
from ..lower.toolset import contested_names
from ..names import portable_name
from ..output import MANIFEST, Output
from ..spec.files import SpecFolder, broken_links, module_of
from ..spec.keys import editor_schema
from ..text import decode_text
from .builtin import builtin_typescript_files
from .project import ToolSummary, across_toolsets, final_diagnostics, spec_folder
from .unit import BUILTIN, PYTHON, TYPESCRIPT, Job, Unit, stage_files
from .workers import compiled

Progress: TypeAlias = Callable[[int, int], None]
"""Is told how many files are done, and how many there are to compile."""


@dataclass(frozen=True)
class Build:
    outputs: Mapping[str, Output]
    """By language."""
    files: Mapping[str, Mapping[str, str]]
    """By language, the digest of each file that its folder should hold."""
    stamp: cache.Stamp


def generate(
    root: Path, progress: Progress, with_notes: bool
) -> tuple[cache.Outcome, int, int]:
    """Bring the output up to date. Also gives how many files were written and removed."""
    config = load_config(root)
    spec_folder(config)  # a folder that is no project gets no cache
    staging = cache.prepared(root) / "staging"
    with FileLock(staging.with_name("lock")):
        shutil.rmtree(staging, ignore_errors=True)
        try:
            build = _build(config, spec_folder(config), staging, progress, with_notes)
            written, removed = _publish(build)
        finally:
            shutil.rmtree(staging, ignore_errors=True)
        if not with_notes:
            cache.save(root, "stamp", build.stamp)
    return build.stamp.outcome, written, removed


def _publish(build: Build) -> tuple[int, int]:
    folders = [(output, build.files[key]) for key, output in build.outputs.items()]
    if obstacles := [d for output, files in folders for d in output.obstacles(files)]:
        raise Failure(*obstacles)
    written, removed = zip(*(o.publish(files) for o, files in folders), strict=True)
    return sum(written), sum(removed)


@contextmanager
def dry_run(root: Path, progress: Progress) -> Iterator[Build]:
    """A build that leaves the output folders alone."""
    with tempfile.TemporaryDirectory() as staging:
        config = load_config(root)
        build = _build(config, spec_folder(config), Path(staging), progress, False)
        if not any(
            output.staged() or output.orphans(build.files[language])
            for language, output in build.outputs.items()
        ):
            cache.save(root, "stamp", build.stamp)
        yield build


def build_elsewhere(config: Config, folder: SpecFolder, place: Path) -> Path:
    """Writes a package below `place`, and gives its folder. The project is not touched.

    It runs on the compiler's own runtime, and uses none of the user's classes.
    """
    python = PythonSettings(runtime=OWN_RUNTIME)
    output = place / "package"
    config = replace(config, root=place, output=output, python=python, typescript=None)
    _publish(_build(config, folder, place / "staging", lambda *_: None, False))
    return output


def _build(
    config: Config,
    folder: SpecFolder,
    staging: Path,
    progress: Progress,
    with_notes: bool,
) -> Build:
    endpoints = [target.endpoint for target in resolve_targets(config.targets)]
    specs = {path: folder.read(path) for path in folder.paths}
    folders = {PYTHON: config.output, TYPESCRIPT: config.typescript}
    outputs = {
        key: Output(path, staging / key) for key, path in folders.items() if path
    }
    digests = {
        file: None if data is None else cache.digest(data)
        for file, data in config.sources.items()
    }
    toolchain = cache.toolchain()
    key = cache.digest(ascii((toolchain, config.root, digests, with_notes)).encode())
    job = Job(config, specs, outputs, with_notes, key)

    units = _current_units(job, progress)
    diagnostics = [
        *folder.name_problems(toolset_problem),
        *broken_links(config.specs),
        *(d for unit in units.values() for d in unit.diagnostics),
    ]
    if not has_errors(diagnostics):
        tools = [tool for unit in units.values() for tool in unit.members]
        diagnostics += across_toolsets(tools, config)
        diagnostics += unknown_toolsets(config.python, list(map(module_of, specs)))
    diagnostics = final_diagnostics(config, diagnostics)
    if has_errors(diagnostics):
        raise Failure(*diagnostics)
    cache.save(config.root, "units", {"key": key, "units": units})

    digests |= {str(config.specs / p): cache.digest(data) for p, data in specs.items()}
    modules = (path for path in specs if units[path].files[PYTHON])
    toolsets = {module_of(path): bool(units[path].members) for path in modules}
    files = _stage_package(job, toolsets, endpoints)
    for language, output in outputs.items():
        own = files[language]
        own |= (
            f for unit in units.values() for f in unit.files.get(language, {}).items()
        )
        manifest = cache.digest(output.stage_manifest(own))
        for name, digest in {**own, MANIFEST: manifest}.items():
            digests[str(output.folder / name)] = digest
    tallies = {
        module_of(path): {target: list(tally) for target, tally in unit.tallies.items()}
        for path, unit in units.items()
        if unit.members
    }
    shown = [str(output.folder) for output in outputs.values()]
    stamp = cache.Stamp(
        toolchain=toolchain,
        root=str(config.root),
        specs=str(config.specs),
        spec_files=list(specs),
        files=digests,
        outcome=cache.Outcome(diagnostics, tallies, bool(config.python.types), shown),
    )
    return Build(outputs, files, stamp)


def _stage_package(
    job: Job, toolsets: Mapping[str, bool], endpoints: Sequence[Endpoint]
) -> dict[str, dict[str, str]]:
    """Stage the files that belong to no one toolset. `toolsets` says which have tools."""
    key = repr((job.key, toolsets))
    stored = cache.load(job.config.root, "package")
    if stored and stored["key"] == key and _are_in_place(stored["files"], job):
        return dict(stored["files"])
    files = {
        language: stage_files(
            output, _package_files(language, toolsets, endpoints, job.config)
        )
        for language, output in job.outputs.items()
    }
    cache.save(job.config.root, "package", {"key": key, "files": files})
    return files


def _package_files(
    language: str,
    toolsets: Mapping[str, bool],
    endpoints: Sequence[Endpoint],
    config: Config,
) -> Iterator[tuple[str, str | bytes]]:
    if language == TYPESCRIPT:
        from ..backends import typescript

        with_tools = [name for name in toolsets if toolsets[name]]
        yield from typescript.package_files(list(toolsets), with_tools, endpoints)
        yield from builtin_typescript_files(config)
    else:
        yield from package_files(toolsets, endpoints, config.python)
        yield "spec.schema.json", editor_schema()


def _current_units(job: Job, progress: Progress) -> dict[str, Unit]:
    """Each spec file's unit: from the last build if it still holds, else compiled."""
    stored = cache.load(job.config.root, "units", Unit, ToolSummary, TargetSummary)
    usable = isinstance(stored, dict) and stored["key"] == job.key
    units = dict(_still_fresh(stored["units"], job)) if usable else {}
    paths = *job.specs, BUILTIN
    stale: dict[str, list[str]] = {path: [] for path in paths if path not in units}
    while stale or (stale := _with_new_clashes(units)):
        progress(0, len(stale))
        for done, (path, unit) in enumerate(compiled(job, stale), 1):
            units[path] = unit
            progress(done, len(stale))
        stale = {}
        if not all(unit.files for unit in units.values()):
            break

    return {path: units[path] for path in paths if path in units}


def _still_fresh(stored: Mapping[str, Unit], job: Job) -> Iterator[tuple[str, Unit]]:
    digests = {path: cache.digest(data) for path, data in job.specs.items()}
    for path, unit in stored.items():
        if unit.reads.items() <= digests.items() and _are_in_place(unit.files, job):
            yield path, unit


def _are_in_place(files: Mapping[str, Mapping[str, str]], job: Job) -> bool:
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


_SHOWN_LINES = 60
_SHOWN_COLUMNS = 200
_COMPARED_LINES = 1000  # difflib takes quadratic time


def drift(build: Build) -> Iterator[tuple[Diagnostic, str]]:
    """Each changed, missing or orphaned file, with the start of its diff."""
    for language, output in build.outputs.items():
        yield from _drift(output, build.files[language])


def _drift(output: Output, wanted: Iterable[str]) -> Iterator[tuple[Diagnostic, str]]:
    for name in (*output.staged(), *output.orphans(wanted)):
        path, staged = output.folder / name, output.staging / name
        if not staged.exists():
            message = "orphaned: no spec gives this file"
        else:
            message = (
                "changed: not what the specs give" if path.is_file() else "missing"
            )
        fix = "run `toolbake generate` and commit the result"
        diagnostic = Diagnostic("stale-output", message, Mark(path.as_posix()), fix)
        yield diagnostic, _diff(_lines(path), _lines(staged), path.as_posix())


def _lines(path: Path) -> list[str]:
    if not path.is_file():
        return []
    return decode_text(path.read_bytes(), "replace").split("\n")


def _diff(old: list[str], new: list[str], name: str) -> str:
    end = len(commonprefix([old, new])) + _COMPARED_LINES
    lines = difflib.unified_diff(
        old[:end], new[:end], f"a/{name}", f"b/{name}", lineterm=""
    )
    shown = [line[:_SHOWN_COLUMNS] for line in islice(lines, _SHOWN_LINES)]
    return "\n".join(shown + ["..."] * any(lines))
