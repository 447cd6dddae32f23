"""A build: every spec compiled, or taken from the cache, and the difference staged."""

import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from .. import cache
from ..backends.python.package import package_files
from ..backends.toolset import json_text
from ..config import Config, load_config
from ..diagnostics import Failure, has_errors
from ..lower.targets import resolve_targets
from ..output import MANIFEST, Output
from ..spec.editor_schema import editor_schema
from ..spec.files import module_of
from .cross_toolset import across_toolsets
from .incremental import Progress, current_units, remember
from .project import final_diagnostics, spec_folder
from .unit import Job, stage_files


@dataclass(frozen=True)
class Build:
    output: Output
    files: Mapping[str, str]
    """The digest of each file that the output folder should hold."""
    stamp: cache.Stamp


def generate(
    root: Path, progress: Progress, with_notes: bool
) -> tuple[cache.Outcome, int, int]:
    """Bring the output up to date; gives also how many files were written and removed."""
    config = load_config(root)
    spec_folder(config)  # a folder that is no project gets no cache
    staging = cache.prepared(root) / "staging"
    with FileLock(staging.with_name("lock")):
        shutil.rmtree(staging, ignore_errors=True)
        try:
            build = _build(config, staging, progress, with_notes)
            written, removed = build.output.publish(build.files)
        finally:
            shutil.rmtree(staging, ignore_errors=True)
        if not with_notes:
            cache.save(root, "stamp", build.stamp)
    return build.stamp.outcome, written, removed


@contextmanager
def dry_run(root: Path, progress: Progress) -> Iterator[Build]:
    """A build that leaves the output folder alone."""
    with tempfile.TemporaryDirectory() as staging:
        build = _build(load_config(root), Path(staging), progress, with_notes=False)
        if not (build.output.staged() or build.output.orphans(build.files)):
            cache.save(root, "stamp", build.stamp)
        yield build


def _build(
    config: Config, staging: Path, progress: Progress, with_notes: bool
) -> Build:
    endpoints = [target.endpoint for target in resolve_targets(config.targets)]
    folder = spec_folder(config)
    specs = {path: folder.read(path) for path in folder.paths}
    job = Job(config, specs, Output(config.output, staging), with_notes)
    inputs = {
        str(config.specs / path): cache.digest(data) for path, data in specs.items()
    }
    settings = {
        f: None if d is None else cache.digest(d) for f, d in config.sources.items()
    }
    key = [cache.toolchain(), str(config.root), settings, with_notes]

    units = current_units(job, key, progress)
    diagnostics = [
        *folder.name_problems(),
        *(d for u in units.values() for d in u.diagnostics),
    ]
    if not has_errors(diagnostics):
        diagnostics += across_toolsets(
            [m for u in units.values() for m in u.members], config
        )
    diagnostics = final_diagnostics(config, diagnostics)
    if has_errors(diagnostics):
        raise Failure(*diagnostics)
    remember(job, key, units)

    shared = package_files(map(module_of, specs), endpoints)
    files = stage_files(
        job.output, [*shared, ("spec.schema.json", json_text(editor_schema()))]
    )
    files |= (file for unit in units.values() for file in unit.files.items())
    manifest = job.output.stage_manifest(files)
    outputs = {**files, MANIFEST: cache.digest(manifest)}
    tallies = {
        module_of(path): {target: list(tally) for target, tally in unit.tallies.items()}
        for path, unit in units.items()
        if unit.members
    }
    stamp = cache.Stamp(
        toolchain=str(key[0]),
        root=str(config.root),
        specs=str(config.specs),
        spec_files=list(specs),
        files={
            **settings,
            **inputs,
            **{str(config.output / n): d for n, d in outputs.items()},
        },
        outcome=cache.Outcome(diagnostics, tallies, str(config.output)),
    )
    return Build(job.output, files, stamp)
