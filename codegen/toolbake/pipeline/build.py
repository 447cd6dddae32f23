"""A build: every spec compiled, or taken from the cache, and the difference staged."""

import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from .. import cache
from ..backends.python.mapped import unknown_toolsets
from ..backends.python.naming import toolset_problem
from ..backends.python.package import package_files
from ..config import Config, load_config
from ..diagnostics import Failure, has_errors
from ..ir.lowered import Endpoint
from ..lower.targets import resolve_targets
from ..output import MANIFEST, Output
from ..spec.files import broken_links, module_of
from ..spec.keys import editor_schema
from .builtin import builtin_files
from .cross_toolset import across_toolsets
from .incremental import Progress, are_in_place, current_units, remember
from .project import final_diagnostics, spec_folder
from .unit import PYTHON, TYPESCRIPT, Job, stage_files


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
            build = _build(config, staging, progress, with_notes)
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
        build = _build(load_config(root), Path(staging), progress, with_notes=False)
        if not any(
            output.staged() or output.orphans(build.files[language])
            for language, output in build.outputs.items()
        ):
            cache.save(root, "stamp", build.stamp)
        yield build


def _build(
    config: Config, staging: Path, progress: Progress, with_notes: bool
) -> Build:
    endpoints = [target.endpoint for target in resolve_targets(config.targets)]
    folder = spec_folder(config)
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

    units = current_units(job, progress)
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
    remember(job, units)

    digests |= {str(config.specs / p): cache.digest(data) for p, data in specs.items()}
    toolsets = {module_of(path): bool(unit.members) for path, unit in units.items()}
    files = _stage_package(job, toolsets, endpoints)
    for language, output in outputs.items():
        own = files[language]
        own |= (f for unit in units.values() for f in unit.files[language].items())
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
    if stored and stored["key"] == key and are_in_place(stored["files"], job):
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
    else:
        yield from package_files(toolsets, endpoints, config.python)
        yield from builtin_files(config)
        yield "spec.schema.json", editor_schema()
