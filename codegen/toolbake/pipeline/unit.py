"""Compiles one spec file. Each is built by itself, so they can be cached and shared among cores."""

import gc
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple

from ..backends.toolset import ToolsetOnTarget, toolset_files
from ..cache import digest
from ..config import Config
from ..diagnostics import Diagnostic, has_errors
from ..ir.lowered import TargetSummary
from ..lower.targets import resolve_targets
from ..lower.toolset import Lowerer, target_diagnostics
from ..names import toolset_problem
from ..output import Output
from ..spec.files import SpecFolder, module_of
from ..spec.toolset import load_toolset
from .cross_toolset import ToolSummary, tool_summaries
from .project import allow_deep_schemas

PYTHON, TYPESCRIPT = "python", "typescript"


class Unit(NamedTuple):
    """All that is kept of a compiled file. Its text is in the output or the staging folder."""

    diagnostics: list[Diagnostic]
    reads: dict[str, str | None]
    """The digest of each spec that it depends on."""
    files: dict[str, dict[str, str]]
    """The digest of each file that it gives, by language and name."""
    tallies: Mapping[str, TargetSummary]
    members: list[ToolSummary]
    contested: list[str]
    """Its tool names that were spelled to keep clear of another file's."""


class Job(NamedTuple):
    """What the files of one build have in common."""

    config: Config
    specs: Mapping[str, bytes]
    outputs: Mapping[str, Output]
    """By language."""
    with_notes: bool


def stage_files(output: Output, files: Iterable[tuple[str, str]]) -> dict[str, str]:
    digests = {}
    for name, text in files:
        output.stage(name, data := text.encode())
        digests[name] = digest(data)
    return digests


@contextmanager
def _collected_at_the_end() -> Iterator[None]:
    """The collector would walk the growing trees again and again, for a quarter of the time."""
    gc.disable()
    gc.freeze()
    try:
        yield
    finally:
        gc.collect()
        gc.unfreeze()
        gc.enable()


class Compiler:
    def __init__(self, job: Job) -> None:
        allow_deep_schemas()
        self._job = job
        self._targets = resolve_targets(job.config.targets)
        self._folder = SpecFolder(job.config.specs, job.specs, job.specs.__getitem__)

    def unit(self, path: str, contested: Collection[str]) -> Unit:
        with _collected_at_the_end():
            return self._unit(path, contested)

    def _unit(self, path: str, contested: Collection[str]) -> Unit:
        job = self._job
        loaded = load_toolset(self._folder, path)
        self._folder.forget(path)
        diagnostics, toolset, targets = list(loaded.diagnostics), loaded.toolset, []
        if toolset:
            lowerer = Lowerer(toolset, contested)
            for target in self._targets:
                tools = lowerer.tools(target)
                diagnostics += target_diagnostics(toolset, target, tools)
                targets.append(ToolsetOnTarget(toolset, target.endpoint, tools))
        diagnostics = job.config.levels.apply(diagnostics)
        diagnostics = [
            one for one in diagnostics if job.with_notes or one.severity != "note"
        ]
        misnamed = any(toolset_problem(module_of(read)) for read in loaded.reads)
        if not toolset or misnamed or has_errors(diagnostics):
            return Unit(diagnostics, {}, {}, {}, [], [])
        files = {PYTHON: toolset_files(toolset, targets)}
        if TYPESCRIPT in job.outputs:
            from ..backends import typescript

            files[TYPESCRIPT] = typescript.toolset_files(toolset, targets)
        return Unit(
            diagnostics=diagnostics,
            reads={read: digest(job.specs[read]) for read in loaded.reads},
            files={key: stage_files(job.outputs[key], files[key]) for key in files},
            tallies={on.endpoint.name: on.tally for on in targets if toolset.tools},
            members=tool_summaries(toolset),
            contested=sorted(contested),
        )
